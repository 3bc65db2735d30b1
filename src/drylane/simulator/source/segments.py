"""A function as the scheduler runs it: segments of steps over a list of registers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import itemgetter

from drylane.ir.core import Operation, Value
from drylane.simulator.source.loops import Loop
from drylane.simulator.source.sites import OpSite, Step
from drylane.simulator.source.values import Held

Fetch = Callable[[list[Held]], Sequence[Held]]
"""Picks some operands out of the registers."""


def fetcher(registers: list[int]) -> Fetch:
    if len(registers) > 1:
        return itemgetter(*registers)
    return itemgetter(slice(registers[0], registers[0] + 1) if registers else slice(0))


class Edge:
    """A way out of a segment, along which the values `passed` become those `received`."""

    def __init__(
        self, target: Segment, passed: Sequence[Value] = (), received: Sequence[Value] = ()
    ) -> None:
        self.target = target
        self.passed = passed
        self.received = received
        self.enters: list[Loop] = []
        """The loops that it leads into from outside."""
        self.moves: list[tuple[int, int]] = []
        """The same as registers, each pair being (to, from)."""


class Segment:
    """Ops that run without a pause, and `exit`: a terminator, a call, or a barrier that has run.

    One with no exit is the end of a loop's body.
    """

    def __init__(self, rank: int, loop: Loop | None) -> None:
        self.rank = rank
        """Its place in the function. Lanes at a lower one run first."""
        self.loop = loop
        self.sites: list[tuple[OpSite, Step]] = []
        self.exit: Operation | None = None
        self.exit_operands: Sequence[Value] = ()
        self.callee: Function | None = None
        self.edges: list[Edge] = []
        self.steps: list[tuple[Step, Fetch, int, Operation]] = []
        """Each with its operands, the register of its result, and its op."""
        self.cost = 1
        self.fetch_exit_operands = fetcher([])
        self.live_bits = 0
        """`live`, with a bit for each register."""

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
