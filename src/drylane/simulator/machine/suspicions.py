"""Decides which of a run's events count: some are faults only if a loaded value is used."""

from __future__ import annotations

from typing import Any

from drylane.simulator.machine.checks import definedness
from drylane.simulator.machine.checks.definedness import Use
from drylane.simulator.machine.events import Kind, Stray
from drylane.simulator.machine.program import Program


def _is_suspicion(event: Any) -> bool:
    """Whether it counts only if the value that was loaded is used."""
    is_widened = event.kind == Kind.STRAY and event.other == Stray.WIDENED
    return bool(is_widened or event.kind == Kind.RACE_IF_USED)


def _is_as_written(event: Any, program: Program) -> bool:
    """LLVM widens no buffer load, and Triton makes one only of elements that the kernel names."""
    plan = program.instructions[event.site].plan
    is_buffer = plan is not None and any(each.space == "buffer" for each in plan.accesses)
    return bool(event.kind == Kind.STRAY and is_buffer and program.instruments.is_tritons)


def _has_no_effect(use: Any, program: Program) -> bool:
    """Triton's spare waves part their lanes and branch within math functions."""
    if use.details[0] != Use.BRANCH:
        return bool(use.details[0] == Use.MASK)
    start = end = program.instructions[use.site].address
    for each in sorted(program.instructions, key=lambda each: each.address):
        if each.address == start or start < each.address < end:
            goes_on = each.target[0] >= start if each.target else each.successor
            if not each.plan or not goes_on or any(a.kind != "load" for a in each.plan.accesses):
                return False
            end = max(end, each.target[0]) if each.target else end
    return bool(end > start)


def confirmed(events: list[Any], program: Program) -> list[Any]:
    """A suspicion takes the place of the use that confirms it."""
    suspicions = [event for event in events if _is_suspicion(event)]
    if not suspicions:
        return events
    rest, sites = [], {event.site for event in suspicions if _is_as_written(event, program)}
    racing = {event.site for event in suspicions if event.kind == Kind.RACE_IF_USED}
    for event in events:
        memory = event.other & -definedness.FROM_REGISTER if event.kind == Kind.UNDEFINED else 0
        if memory == definedness.FROM_SUSPECT:
            if event.other - memory not in racing or not _has_no_effect(event, program):
                sites.add(event.other - memory)
        elif memory in (definedness.FROM_LDS, definedness.FROM_PRIVATE):
            # A value that has passed through there no longer says which load it came from.
            sites.update(each.site for each in suspicions)
        elif not _is_suspicion(event):
            rest.append(event)
    return [event for event in suspicions if event.site in sites] + rest
