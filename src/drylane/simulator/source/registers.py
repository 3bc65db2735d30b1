"""Gives each value of a function a register, and finds where each register is live."""

from __future__ import annotations

from collections.abc import Iterable

from drylane.ir.core import Value
from drylane.simulator.source.encoding import stored_size
from drylane.simulator.source.memory import Memory
from drylane.simulator.source.ops.constants import CONSTANTS
from drylane.simulator.source.segments import Function, Segment, fetcher
from drylane.simulator.source.sites import OpSite, build_step

_DISCARD = 0
"""The register for results that nothing uses."""


class RegisterAllocator:
    """A value that outlives its segment has its own register. The others share a few."""

    def __init__(self, memory: Memory, function: Function) -> None:
        self._memory = memory
        self._function = function
        self._register_of: dict[Value, int] = {}
        self._sizes: dict[int, int] = {}
        self._shared: list[int] = []

    def assign(self) -> None:
        function = self._function
        uses = {segment: self._outside_uses(segment) for segment in function.segments}
        lasting = [*function.op.body.arguments]
        for segment, values in uses.items():
            lasting += [*values, *(value for edge in segment.edges for value in edge.received)]
        for value in lasting:
            if value not in self._register_of:
                self._register_of[value] = self._new(value)
        function.parameters = [self._register_of[value] for value in function.op.body.arguments]
        for segment, values in uses.items():
            segment.live_bits = _bits(self._register_of[v] for v in values if not _is_constant(v))
        self._find_live(
            {segment: _bits(self._write_steps(segment)) for segment in function.segments}
        )
        function.bytes_per_lane = sum(self._sizes.values())

    def _outside_uses(self, segment: Segment) -> list[Value]:
        own = {result for site, _ in segment.sites for result in site.op.results}
        used = [value for site, _ in segment.sites for value in site.operands]
        return [value for value in [*used, *_at_exit(segment)] if value not in own]

    def _new(self, value: Value) -> int:
        registers = self._function.registers
        constant = None
        if value.op and _is_constant(value):
            step = build_step(OpSite(self._memory, value.op, value.op.name, ()))
            constant = step and step()
        else:
            self._sizes[len(registers)] = stored_size(value.type)
        registers.append(constant)
        return len(registers) - 1

    def _write_steps(self, segment: Segment) -> set[int]:
        """Fill in the steps, and return the lasting registers that they set."""
        register_of, free, written = self._register_of, self._shared[::-1], set()
        last_use: dict[Value, OpSite | None] = {
            value: site for site, _ in segment.sites for value in site.operands
        }
        last_use.update(dict.fromkeys(_at_exit(segment)))
        temporaries: set[Value] = set()
        for site, step in segment.sites:
            fetch = fetcher([register_of[value] for value in site.operands])
            dead = {v for v in site.operands if v in temporaries and last_use[v] is site}
            free += sorted(register_of[value] for value in dead)
            register = _DISCARD
            for result in site.op.results:  # an llvm op has at most one
                if result in register_of:
                    written.add(register_of[result])
                elif result in last_use:
                    register_of[result] = self._take_shared(result, free)
                    temporaries.add(result)
                register = register_of.get(result, _DISCARD)
            segment.steps.append((step, fetch, register, site.op))
        segment.fetch_exit_operands = fetcher([register_of[v] for v in segment.exit_operands])
        for edge in segment.edges:
            # What a call's edge receives comes from the callee's registers.
            sources = [register_of[v] for v in edge.passed] or [_DISCARD] * len(edge.received)
            edge.moves = list(zip((register_of[v] for v in edge.received), sources, strict=True))
        return written

    def _take_shared(self, value: Value, free: list[int]) -> int:
        if not free:
            self._shared.append(self._new(value))
            return self._shared[-1]
        register = free.pop()
        self._sizes[register] = max(self._sizes[register], stored_size(value.type))
        return register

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
