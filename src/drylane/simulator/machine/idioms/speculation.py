"""Loads that the source makes only under a condition."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.simulator.machine.idioms.registers import operations, slots_of
from drylane.simulator.machine.plan import Control, Memory, Plan
from drylane.simulator.machine.state import EXEC

AROUND = 500
"""How many instructions on each side of a load show what it is for."""


def has_fixed_address(before: Sequence[Plan], load: Plan) -> bool:
    """Whether all lanes got it from a constant or an SGPR."""
    address = slots_of(each for each in load.accesses[0].addressing if each.is_vector)
    earlier = (part for plan in before for _, part in operations(plan))
    setters = [part for part in earlier if address & slots_of(part.writes)]
    return bool(setters) and not any(each.is_vector for each in setters[-1].reads)


def is_read(load: Plan, after: Sequence[Plan]) -> bool:
    """No compiler makes a load whose result no instruction reads."""
    sources = [each for plan in after for _, part in operations(plan) for each in part.reads]
    sources += [each for plan in after for access in plan.accesses for each in access.data]
    results = slots_of(access.result for access in load.accesses if access.result)
    return bool(results & slots_of(sources))


def is_speculated(before: Sequence[Plan], load: Plan, after: Sequence[Plan]) -> bool:
    """Whether it may be a load of a fixed place that LLVM has taken out of a branch.

    All lanes then load, and a select discards what those outside the branch got.
    """
    access = load.accesses[0]
    if access.kind != "load" or not access.result or not has_fixed_address(before, load):
        return False
    derived, is_selected = set(access.result.slots), False
    for plan in after:
        for name, part in operations(plan):
            used = [each for each in part.reads if derived.intersection(each.slots)]
            if used and "cndmask" in name and all(each.is_vector for each in used):
                used, is_selected = [], True
            derived = derived | slots_of(part.writes) if used else derived - slots_of(part.writes)
        for other in plan.parts:
            if isinstance(other, Memory):
                if derived & slots_of([*other.addressing, *other.data]):
                    return False
                derived -= slots_of([other.result] if other.result else [])
            elif isinstance(other, Control) and derived & slots_of(other.deciding):
                return False
        if EXEC in derived:
            return False
    return is_selected
