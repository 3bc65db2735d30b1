"""Turns a function into segments of steps over a list of registers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from drylane.diagnostics import DrylaneError
from drylane.dialects.intrinsics import intrinsic_call
from drylane.ir.core import Block, Operation, Value
from drylane.simulator.encoding import stored_size
from drylane.simulator.flow import Loop, block_order, enclosing
from drylane.simulator.machine import Machine
from drylane.simulator.ops import CONSTANTS
from drylane.simulator.sites import Site, Step, step_for
from drylane.simulator.values import Held

Fetch = Callable[[list[Held]], Sequence[Held]]
_DISCARD = 0
"""The register for results that nothing uses."""


class Edge:
    """`enters` has the loops that it leads into from outside."""

    def __init__(self, target: Segment, passed: Sequence[Value] = (), to: Sequence[Value] = ()):
        self.target = target
        self.passed = passed
        self.received = to
        self.enters: list[Loop] = []
        self.moves: list[tuple[int, int]] = []


class Segment:
    """Ops that run without a pause, and `exit`: a terminator, a call, or a barrier that has run.

    One with no exit is the end of a loop's body.
    """

    def __init__(self, rank: int, loop: Loop | None) -> None:
        self.rank = rank
        self.loop = loop
        self.sites: list[tuple[Site, Step]] = []
        self.exit: Operation | None = None
        self.exit_operands: Sequence[Value] = ()
        self.callee: Function | None = None
        self.edges: list[Edge] = []
        self.steps: list[tuple[Step, Fetch, int, Operation]] = []
        self.cost = 1
        self.fetch: Fetch = _fetcher([])
        self.live_bits = 0

    @cached_property
    def live(self) -> set[int]:
        """The registers that matter on entry."""
        return {i for i, bit in enumerate(reversed(f"{self.live_bits:b}")) if bit == "1"}


class Function:
    def __init__(self, op: Operation) -> None:
        self.op = op
        self.segments: list[Segment] = []
        self.registers: list[Held] = [None]
        """The constants, and None for the rest."""
        self.parameters: list[int] = []
        self.bytes_per_lane = 0


class Code:
    """A kernel and the functions that it may call. What is not modelled is refused here."""

    def __init__(self, machine: Machine, symbols: dict[str, Operation], kernel: Operation) -> None:
        self._machine = machine
        self._symbols = symbols
        self.kernel = Function(kernel)
        self.functions = [self.kernel]
        self._by_op = {kernel: self.kernel}
        for function in self.functions:  # it grows
            self._split(function)
            _Registers(machine, function).assign()

    def _split(self, function: Function) -> None:
        segments = function.segments
        first: dict[Block | Loop, Segment] = {}
        for item, loop in block_order(function.op.body):
            segments.append(first.setdefault(item, Segment(len(segments), loop)))
            if isinstance(item, Loop):
                segments[-1].edges = [Edge(first[item.header])]
                continue
            for op in item.ops[:-1]:
                if self._add(segments[-1], op):
                    following = Segment(len(segments), loop)
                    results = op.results if segments[-1].callee else ()
                    segments[-1].exit = op
                    segments[-1].edges = [Edge(following, to=results)]
                    segments.append(following)
            end = segments[-1].exit = item.ops[-1]
            segments[-1].exit_operands = () if end.name == "llvm.br" else end.operands[:1]
        for segment in segments:
            if segment.exit and segment.exit.successors:
                segment.edges = [_edge(segment, first, *edge) for edge in segment.exit.edges()]

    def _add(self, segment: Segment, op: Operation) -> bool:
        """Returns whether the op ends the segment."""
        if op.name in CONSTANTS:
            return False
        name, operands = intrinsic_call(op) or (op.name, op.operands)
        if op.name == "llvm.call":
            if (name := op["callee"]) is None:
                raise DrylaneError("the simulator does not model calls through a pointer", op.loc)
            if (callee := self._symbols[name]).regions[0].blocks:
                if callee not in self._by_op:
                    self.functions.append(self._by_op.setdefault(callee, Function(callee)))
                segment.callee, segment.exit_operands = self._by_op[callee], operands
                return True
        site = Site(self._machine, op, name, operands)
        if step := build(site):
            segment.sites.append((site, step))
            segment.cost += site.cost
        return site.may_block


def build(site: Site) -> Step | None:
    try:
        return step_for(site)
    except DrylaneError as error:
        raise error.located(site.op.loc) from None
    except (IndexError, AttributeError):
        if is_unverified(site.op):
            raise wrong_arguments(site.op) from None
        raise


def is_unverified(op: Operation) -> bool:
    """Whether its types may be any, so that a failure in its model is the input's fault."""
    return op.name in ("llvm.call", "llvm.call_intrinsic")


def wrong_arguments(op: Operation) -> DrylaneError:
    name = op.props.get("callee") or op["intrin"]
    return op.error(f"does not have the arguments and result that '{name}' has")


def _edge(
    source: Segment, first: dict[Block | Loop, Segment], block: Block, passed: Sequence[Value]
) -> Edge:
    around = list(enclosing(source.loop))
    repeated = next((loop for loop in around if loop.header is block), None)
    edge = Edge(first[repeated or block], passed, block.arguments)
    edge.enters = [loop for loop in enclosing(edge.target.loop) if loop not in around]
    return edge


def _fetcher(registers: list[int]) -> Fetch:
    if len(registers) > 1:
        return itemgetter(*registers)
    return itemgetter(slice(registers[0], registers[0] + 1) if registers else slice(0))


class _Registers:
    """A value that outlives its segment has its own register. The others share a few."""

    def __init__(self, machine: Machine, function: Function) -> None:
        self._machine = machine
        self._function = function
        self._of: dict[Value, int] = {}
        self._sizes: dict[int, int] = {}
        self._shared: list[int] = []

    def assign(self) -> None:
        function = self._function
        uses = {segment: self._outside_uses(segment) for segment in function.segments}
        lasting = [*function.op.body.arguments]
        for segment, values in uses.items():
            lasting += [*values, *(value for edge in segment.edges for value in edge.received)]
        for value in lasting:
            if value not in self._of:
                self._of[value] = self._new(value)
        function.parameters = [self._of[value] for value in function.op.body.arguments]
        for segment, values in uses.items():
            segment.live_bits = _bits(self._of[v] for v in values if not _is_constant(v))
        self._find_live({segment: _bits(self._write(segment)) for segment in function.segments})
        function.bytes_per_lane = sum(self._sizes.values())

    def _outside_uses(self, segment: Segment) -> list[Value]:
        own = {result for site, _ in segment.sites for result in site.op.results}
        used = [value for site, _ in segment.sites for value in site.operands]
        return [value for value in [*used, *_at_exit(segment)] if value not in own]

    def _new(self, value: Value) -> int:
        registers = self._function.registers
        constant = None
        if value.op and _is_constant(value):
            step = build(Site(self._machine, value.op, value.op.name, ()))
            constant = step and step()
        else:
            self._sizes[len(registers)] = stored_size(value.type)
        registers.append(constant)
        return len(registers) - 1

    def _write(self, segment: Segment) -> set[int]:
        """Fill in the steps, and return the lasting registers that they set."""
        of, free, written = self._of, self._shared[::-1], set()
        last_use: dict[Value, Any] = {v: site for site, _ in segment.sites for v in site.operands}
        last_use.update(dict.fromkeys(_at_exit(segment)))
        borrowed: set[Value] = set()
        for site, step in segment.sites:
            fetch = _fetcher([of[value] for value in site.operands])
            done = {v for v in site.operands if v in borrowed and last_use[v] is site}
            free += sorted(of[value] for value in done)
            register = _DISCARD
            for result in site.op.results:
                if result in of:
                    written.add(of[result])
                elif result in last_use:
                    if not free:
                        free.append(self._new(result))
                        self._shared.append(free[0])
                    of[result] = free.pop()
                    self._sizes[of[result]] = max(self._sizes[of[result]], stored_size(result.type))
                    borrowed.add(result)
                register = of.get(result, _DISCARD)
            segment.steps.append((step, fetch, register, site.op))
        segment.fetch = _fetcher([of[value] for value in segment.exit_operands])
        for edge in segment.edges:
            sources = [of[value] for value in edge.passed] or [_DISCARD] * len(edge.received)
            edge.moves = list(zip((of[value] for value in edge.received), sources, strict=True))
        return written

    def _find_live(self, written: dict[Segment, int]) -> None:
        changed = True
        while changed:
            changed = False
            for segment in reversed(self._function.segments):
                before = segment.live_bits
                for edge in segment.edges:
                    received = _bits(register for register, _ in edge.moves)
                    segment.live_bits |= edge.target.live_bits & ~(received | written[segment])
                changed |= segment.live_bits != before


def _bits(registers: Iterable[int]) -> int:
    return sum(1 << register for register in set(registers))


def _at_exit(segment: Segment) -> list[Value]:
    return [*segment.exit_operands, *(value for edge in segment.edges for value in edge.passed)]


def _is_constant(value: Value) -> bool:
    return value.op is not None and value.op.name in CONSTANTS
