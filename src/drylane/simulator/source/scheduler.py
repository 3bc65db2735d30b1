"""Runs one batch. Lanes at one place in the code form a strand, which has its own registers.

Ops never look at a mask to keep old values: a strand that splits shares its arrays with the new
one, and two that meet merge the registers that are still live. The strand that is furthest behind
runs first, and all lanes of a wave wait together, so a wave stays in lock step.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from drylane.dialects.cf import case_values
from drylane.ir.core import Operation
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.masks import ALL, both, either
from drylane.simulator.source.loops import Loop, enclosing
from drylane.simulator.source.segments import Edge, Function, Segment
from drylane.simulator.source.sites import ATOMIC_STEPS, is_unverified, wrong_arguments
from drylane.simulator.source.state import Batch, State
from drylane.simulator.source.values import Held, Partial, choose
from drylane.support.diagnostics import DrylaneError

CALL_DEPTH = 256
_TURNS_PER_YIELD = 512
"""A loop lets the other waves run this often, or at every turn if it may be waiting for them."""
_POLLS_PER_PAUSE = 32
"""After this many such turns in which no lane has ended, the other batches get to run too."""

Caller = tuple[Segment, list[Held]]
"""The segment that ends in a call, and the registers to go on with."""


class Strand:
    """The lanes in `mask`, about to run `segment`. `steps` counts towards the step limit."""

    __slots__ = ("callers", "mask", "registers", "segment", "steps")

    def __init__(
        self,
        segment: Segment,
        mask: Array,
        registers: list[Held],
        callers: tuple[Caller, ...] = (),
        steps: int = 0,
    ) -> None:
        self.segment = segment
        self.mask = mask
        self.registers = registers
        self.callers = callers
        self.steps = steps

    def split(self, mask: Array) -> Strand:
        return Strand(self.segment, mask, self.registers.copy(), self.callers, self.steps)

    def absorb(self, other: Strand) -> None:
        """Take over the values of a strand at the same place. The caller joins the masks."""
        _merge(self.registers, other.registers, other.mask, self.segment.live)
        callers = []
        for (segment, mine), (_, theirs) in zip(self.callers, other.callers, strict=True):
            if mine is not theirs:
                edge = segment.edges[0]
                mine = mine.copy()
                _merge(mine, theirs, other.mask, edge.target.live - {to for to, _ in edge.moves})
            callers.append((segment, mine))
        self.callers = tuple(callers)
        self.steps = max(self.steps, other.steps)


def _merge(mine: list[Held], theirs: list[Held], mask: Array, live: set[int]) -> None:
    for register in live:
        a, b = theirs[register], mine[register]
        if a is not b and not _same_scalar(a, b):
            mine[register] = choose(mask, a, b)


def _same_scalar(a: Held, b: Held) -> bool:
    is_plain = type(a) is type(b) is np.ndarray and a.size == b.size == 1
    return is_plain and a.tobytes() == b.tobytes()


class Scheduler:
    def __init__(
        self,
        state: State,
        batch: Batch,
        kernel: Function,
        arguments: list[Held],
        polling: set[Loop],
        max_steps: int,
    ) -> None:
        self.batch = batch
        self._state = state
        self._geometry = state.geometry
        self._polling = polling
        self._max_steps = max_steps
        self._waiting: dict[tuple[int, ...], Strand] = {}
        """By their place: the ranks of the calls that they are in, and then their own."""
        self._yielded: Array | None = None
        """The waves that wait until no other can run."""
        self._turns = 0
        self._polls = 0
        """Turns of polling loops since a lane last ended."""
        self._endings = 0
        """What `State.endings` was at the last such turn."""
        self._entered: dict[Loop, tuple[int, Operation]] = {}
        """The step count at which each loop was last entered, and the op that entered it."""
        self._queue(Strand(kernel.segments[0], self._geometry.everyone, _frame(kernel, arguments)))

    def run(self) -> bool:
        """Returns False if it paused, since its waves may be waiting for a later batch."""
        self._state.batch, self._state.order.clocks = self.batch, self.batch.clocks
        self._polls = 0
        while self._waiting:
            if strand := self._next():
                self._advance(strand)
            elif self._yielded is None:
                self.batch.barriers.break_deadlock()
            else:
                self._yielded = None
                if self._polls >= _POLLS_PER_PAUSE:
                    return False
        self.batch.barriers.check_counts()
        return True

    def _queue(self, strand: Strand) -> None:
        place = (*(segment.rank for segment, _ in strand.callers), strand.segment.rank)
        there = self._waiting.setdefault(place, strand)
        if there is not strand:
            there.absorb(strand)
            there.mask = self._simplest(there.mask | strand.mask)

    def _simplest(self, mask: Array) -> Array:
        """A mask with one row lets work be done once for all workgroups."""
        if len(mask) > 1 and (mask == mask[:1]).all():
            mask = mask[:1]
        everyone = self._geometry.everyone
        return everyone if len(mask) == 1 and (mask == everyone).all() else mask

    def _next(self) -> Strand | None:
        """The lanes that are furthest behind, of those whose waves may run."""
        held = either(self.batch.barriers.blocked, self._yielded)
        if held is None:
            return self._waiting.pop(min(self._waiting))
        stopped = self._geometry.lanes_of(held)
        for place in sorted(self._waiting):
            strand = self._waiting[place]
            if (free := strand.mask & ~stopped).any():
                if not (rest := strand.mask & stopped).any():
                    return self._waiting.pop(place)
                strand.mask = rest
                return strand.split(self._simplest(free))
        return None

    def _advance(self, strand: Strand) -> None:
        """Run the strand for as long as no other has a claim."""
        state, barriers = self._state, self.batch.barriers
        while True:
            segment, registers = strand.segment, strand.registers
            state.mask, state.depth = strand.mask, len(strand.callers)
            try:
                for step, fetch, result, op in segment.steps:  # noqa: B007
                    registers[result] = step(*fetch(registers))
            except DrylaneError as error:
                raise error.located(op.loc) from None
            except (TypeError, ValueError, IndexError):
                if is_unverified(op):
                    raise wrong_arguments(op) from None
                raise
            strand.steps += segment.cost
            if not self._leave(strand, segment):
                return
            if self._waiting or barriers.blocked is not None or self._yielded is not None:
                self._queue(strand)
                return

    def _leave(self, strand: Strand, segment: Segment) -> bool:
        """Returns whether the strand goes on."""
        op, edges = segment.exit, segment.edges
        if op is None:
            self._turn(strand)
        elif segment.callee:
            self._call(strand, segment.callee, op)
        elif len(edges) > 1:
            self._branch(strand, op)
        elif edges:
            self._follow(strand, edges[0])
        elif op.name != "llvm.return":
            who = self._state.culprits(strand.mask)
            raise DrylaneError(f"'{op.name}' is reached, by {who}", op.loc)
        elif strand.callers:
            _return(strand)
        else:
            self._end()
            return False
        return True

    def _end(self) -> None:
        """The running strand has reached the end of the kernel."""
        self._state.endings += 1
        self._state.idle_steps = self._polls = 0
        if self._waiting:
            masks = np.broadcast_arrays(*(other.mask for other in self._waiting.values()))
            self.batch.barriers.end(np.any(masks, 0))

    def _follow(self, strand: Strand, edge: Edge) -> None:
        registers = strand.registers
        for register, value in [(to, registers[source]) for to, source in edge.moves]:
            registers[register] = value
        for loop in edge.enters:
            assert strand.segment.exit
            self._entered[loop] = strand.steps, strand.segment.exit
        strand.segment = edge.target

    def _branch(self, strand: Strand, op: Operation) -> None:
        edges, mask = strand.segment.edges, strand.mask
        (value,) = strand.segment.fetch_exit_operands(strand.registers)
        if type(value) is Partial:
            value = self._state.require_defined(Site(op.loc), value, mask, "decides a branch")
        if op.name == "llvm.cond_br" and (value.size == 1 or value.all()):
            self._follow(strand, edges[0 if value.item(0) else 1])
            return
        taken = [(edge, both(mask, chosen)) for edge, chosen in _choices(op, edges, value)]
        taken = [(edge, lanes) for edge, lanes in taken if lanes.any()]
        for edge, lanes in taken[1:]:
            other = strand.split(self._simplest(lanes))
            self._follow(other, edge)
            self._queue(other)
        if len(taken) > 1:
            strand.mask = self._simplest(taken[0][1])
        self._follow(strand, taken[0][0])

    def _call(self, strand: Strand, callee: Function, op: Operation) -> None:
        if len(strand.callers) == CALL_DEPTH:
            raise DrylaneError(f"calls are nested more than {CALL_DEPTH} deep", op.loc)
        self._check_steps(strand)
        arguments = list(strand.segment.fetch_exit_operands(strand.registers))
        strand.callers += ((strand.segment, strand.registers),)
        strand.segment, strand.registers = callee.segments[0], _frame(callee, arguments)

    def _turn(self, strand: Strand) -> None:
        """From the end of a loop's body back to its header."""
        state, polls = self._state, strand.segment.loop in self._polling
        if polls and state.endings != self._endings:  # it may only be waiting its turn
            self._endings = state.endings
            self._entered = {loop: (0, op) for loop, (_, op) in self._entered.items()}
            for each in (strand, *self._waiting.values()):
                each.steps = 0
        state.idle_steps += ATOMIC_STEPS * polls
        self._check_steps(strand)
        self._turns += 1
        if polls or self._turns % _TURNS_PER_YIELD == 0:
            self._polls += polls
            waves = self._geometry.waves_in(strand.mask)
            self._yielded = either(self._yielded, waves)
            state.show_progress()
        strand.segment = strand.segment.edges[0].target

    def _check_steps(self, strand: Strand) -> None:
        if max(strand.steps, self._state.idle_steps) <= self._max_steps:
            return
        segments = [strand.segment, *(segment for segment, _ in reversed(strand.callers))]
        loops = [self._entered[loop] for s in segments for loop in enclosing(s.loop)]
        # An inner loop that keeps ending is not the one to blame.
        lasting = [op for start, op in loops if start < strand.steps // 2]
        op = lasting[0] if lasting else loops[-1][1] if loops else strand.segment.exit
        assert op
        message = (
            f"this {'loop' if loops else 'call'} is still running at the step limit of"
            f" {self._max_steps:,}, in {self._state.culprits(strand.mask)}"
        )
        note = "if the kernel does end, raise the limit with max_steps or --max-steps"
        raise DrylaneError(message, op.loc, [note])


def _return(strand: Strand) -> None:
    values = strand.segment.fetch_exit_operands(strand.registers)
    caller, registers = strand.callers[-1]
    strand.callers, strand.registers = strand.callers[:-1], registers.copy()
    strand.segment = caller.edges[0].target
    for (register, _), value in zip(caller.edges[0].moves, values, strict=True):
        strand.registers[register] = value


def _frame(function: Function, arguments: list[Held]) -> list[Held]:
    registers = function.registers.copy()
    for register, value in zip(function.parameters, arguments, strict=False):
        registers[register] = value
    return registers


def _choices(op: Operation, edges: list[Edge], value: Array) -> Iterator[tuple[Edge, Array]]:
    """Each edge of a branch or a switch, with the lanes whose value selects it."""
    if op.name == "llvm.cond_br":
        yield from zip(edges, (value, ~value), strict=True)
        return
    rest, ones = ALL, (1 << op.operands[0].type.width) - 1
    for edge, case in zip(edges[1:], case_values(op), strict=True):
        chosen = rest & (value == case & ones)
        rest = rest & ~chosen
        yield edge, chosen
    yield edges[0], rest
