"""Walks on from an instruction until all its hazards have passed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from drylane.simulator.machine.hazards.rules import (
    COUNTS_ONLY_VALU,
    HAZARDS,
    LLVM_LOOKBACK,
    LOOKBACK_DISPUTE,
    MOST_WAIT_STATES,
    Hazard,
    most_after,
)
from drylane.simulator.machine.hazards.uses import Uses, kinds_of
from drylane.simulator.machine.plan import Plan
from drylane.target import Chip

_LONGEST_WALK = 256
"""In instructions. It bounds the work where few of them are wait states."""


class Shortfall(NamedTuple):
    """`first` and `then` are sites."""

    first: int
    then: int
    hazard: Hazard
    registers: int
    present: int
    needed: int

    @property
    def dispute(self) -> str:
        return self.hazard.dispute or LOOKBACK_DISPUTE * (self.present >= LLVM_LOOKBACK)


class _Profile:
    """The hazards that some kinds of instruction can start on a chip, and those they can end."""

    def __init__(self, kinds: frozenset[str], chip: Chip) -> None:
        hazards = [each for each in HAZARDS if chip.has(each.requires)]
        self.starts = [each for each in hazards if _fits(kinds, each.first.kinds)]
        self.ends = [each for each in hazards if _fits(kinds, each.then.kinds)]
        self.reach = max(map(_reach, self.starts), default=0)
        self.is_valu, self.counts_only_valu = "valu" in kinds, COUNTS_ONLY_VALU in kinds


def _fits(kinds: frozenset[str], wanted: str) -> bool:
    return all(
        any((kind.lstrip("!") in kinds) != kind.startswith("!") for kind in term.split("|"))
        for term in wanted.split(",")
    )


def _reach(hazard: Hazard) -> int:
    return hazard.wait_states if isinstance(hazard.wait_states, int) else MOST_WAIT_STATES


_profile = cache(_Profile)


@cache
def _between(first: _Profile, then: _Profile, present: int) -> list[Hazard]:
    return [each for each in first.starts if each in then.ends and present < _reach(each)]


def _valu_results_left(wait: Plan) -> int:
    """Its `va_vdst`."""
    return wait.operand("simm16").constant >> 12 & 15


class Node:
    """What the walk needs of an instruction."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.profile = _profile(kinds_of(plan.decoded.row), plan.chip)
        self.wait_states = 1
        if plan.name == "s_nop":
            self.wait_states += plan.operand("simm16").constant & 15
        is_wait = plan.decoded.row.canonical == "s_waitcnt_depctr"
        self.drains = is_wait and plan.chip.has("gfx11-insts") and not _valu_results_left(plan)
        """Whether it waits until every VALU instruction has finished."""

    @cached_property
    def uses(self) -> Uses:
        return Uses(self._plan)

    @cached_property
    def occupancy(self) -> int:
        """The wait states for which it has the matrix core to itself."""
        return self.uses.passes if {"mfma", "xdl"} <= self.uses.kinds else 0


def shortfalls(
    nodes: Sequence[Node | None], successors: Callable[[int], Iterable[int]], site: int
) -> Iterator[Shortfall]:
    """Those that start at the site. A register that is written again is out of danger.

    An MFMA is not issued before the last one has had its passes, and that holds up what follows.
    """
    start = nodes[site]
    if start is None or not (reach := start.profile.reach):
        return
    first, least = start.uses, dict[int, int]()
    reach = min(reach, most_after(first))
    pending = [(each, 0, start.occupancy - 1, first.at_stake) for each in successors(site)]
    while pending and len(least) < _LONGEST_WALK:
        place, present, free, exposed = pending.pop()
        node = nodes[place]
        if node is None or node.drains or least.get(place, reach) <= present:
            continue
        least[place], then = present, node.uses
        if exposed & then.involved:
            for hazard in _between(start.profile, node.profile, present):
                met = hazard.first.registers(first) & exposed
                if met and (met := met & hazard.then.registers(then)):
                    wanted = hazard.wait_states
                    needed = wanted if isinstance(wanted, int) else wanted(first, then)
                    if present < needed:
                        yield Shortfall(site, place, hazard, met, present, needed)
            exposed &= ~then.writes
        if node.occupancy:
            present = max(present, free)
            free = present + node.occupancy
        present += node.profile.is_valu if start.profile.counts_only_valu else node.wait_states
        if exposed and present < reach:
            for each in successors(place):
                pending.append((each, present, free, exposed))
