"""A program's instructions as the sites that findings name."""

from __future__ import annotations

from collections.abc import Callable

from drylane.isa.printing import text
from drylane.simulator.checks.sites import Site
from drylane.simulator.machine.program import Program
from drylane.support.diagnostics import Location

Locator = Callable[[int], Location | None]
"""From an address in the code object to its place in the source."""
TrapFinder = Callable[[int], tuple[Location, str | None] | None]
"""From the address of a trap to the place and the message of its assertion."""


class Sites:
    """Made when first asked for, since most runs need none."""

    def __init__(self, program: Program, locate: Locator) -> None:
        self.instructions = program.instructions
        self._locate = locate
        self._made: dict[int, Site] = {}

    def __getitem__(self, number: int) -> Site:
        address, _, plan, _ = self.instructions[number]
        if address not in self._made:
            spelled = text(plan.decoded, plan.chip.name, plan.lanes) if plan else None
            self._made[address] = Site(self._locate(address), spelled, address)
        return self._made[address]
