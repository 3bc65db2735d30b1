"""Loads that the source makes only under a condition."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.simulator.machine.idioms.registers import operations, slots_of
from drylane.simulator.machine.plan import Control, Memory, Plan
from drylane.simulator.machine.state import EXEC


def is_speculated(before: Sequence[Plan], load: Plan, after: Sequence[Plan]) -> bool:
    """Whether it may be a load of a fixed place that LLVM has taken out of a branch.

    All lanes then load, and a select discards what those outside the branch got.
    """
    access = load.accesses[0]
    if access.kind != "load" or not access.result:
        return False
    address = {slot for each in access.addressing if each.is_vector for slot in each.slots}
    earlier = (part for plan in before for _, part in operations(plan))
    setters = [part for part in earlier if address & slots_of(part.writes)]
    if not setters or any(each.is_vector for each in setters[-1].reads):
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
