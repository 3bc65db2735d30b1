"""Finds what the source meant, where the instruction does not say it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto

from drylane.simulator.machine.operands import Operand, operand_of
from drylane.simulator.machine.plan import Compute, Control, Memory, Plan
from drylane.simulator.machine.state import EXEC, VCC

_CALLS = ("s_swappc", "s_swap_pc", "s_call")
_SEED_DISTANCE = 300
_SPIN_LENGTH = 100
"""In instructions, with room for code that was not optimised."""


class Idiom(Enum):
    NONE = auto()
    SEED = auto()
    """It may be the plain load that starts a compare-and-swap loop."""
    SPIN = auto()
    """A loop that stores nothing reads one place again and again, so it waits for a change."""


def idioms_in(plans: Sequence[Plan | None], loops: Sequence[range]) -> dict[int, Idiom]:
    """By the place in `plans`, which are in the order in which they follow each other."""
    found: dict[int, Idiom] = {}
    accesses = [(n, access) for n, plan in enumerate(plans) if plan for access in plan.accesses]
    for place, (number, swap) in enumerate(accesses):
        if "cmpswap" in swap.operation:
            for earlier, access in accesses[max(0, place - _SEED_DISTANCE) : place]:
                if number - earlier <= _SEED_DISTANCE and _may_seed(access, swap):
                    found[earlier] = Idiom.SEED
    for loop in loops:
        if len(loop) <= _SPIN_LENGTH:
            found |= dict.fromkeys(_spinning(plans, loop), Idiom.SPIN)
    return found


def is_before_call(plans: Sequence[Plan | None]) -> bool:
    return any(plan and plan.name.startswith(_CALLS) for plan in plans[:_SEED_DISTANCE])


def is_speculated(before: Sequence[Plan], load: Plan, after: Sequence[Plan]) -> bool:
    """Whether it may be a load of a fixed place that LLVM has taken out of a branch.

    All lanes then load, and a select discards what those outside the branch got.
    """
    access = load.accesses[0]
    if access.kind != "load" or not access.result:
        return False
    address = {slot for each in access.addressing if each.is_vector for slot in each.slots}
    earlier = (part for plan in before for _, part in _operations(plan))
    setters = [part for part in earlier if address & _slots(part.writes)]
    if not setters or any(each.is_vector for each in setters[-1].reads):
        return False
    derived, is_selected = set(access.result.slots), False
    for plan in after:
        for name, part in _operations(plan):
            used = [each for each in part.reads if derived.intersection(each.slots)]
            if used and "cndmask" in name and all(each.is_vector for each in used):
                used, is_selected = [], True
            derived = derived | _slots(part.writes) if used else derived - _slots(part.writes)
        for other in plan.parts:
            if isinstance(other, Memory):
                if derived & _slots([*other.addressing, *other.data]):
                    return False
                derived -= _slots([other.result] if other.result else [])
            elif isinstance(other, Control) and derived & _slots(other.deciding):
                return False
        if EXEC in derived:
            return False
    return is_selected


def _operations(plan: Plan) -> Iterator[tuple[str, Compute]]:
    """What it computes, by name. The halves of a dual instruction are two."""
    for half in plan.decoded.halves:
        operands = {name: operand_of(half, name, plan.mode) for name in half.operands}
        result = operands["vdst"] if "fmac" in half.name else operands.pop("vdst")
        mask = [Operand(VCC)] * ("cndmask" in half.name)
        yield half.name, Compute((), [*operands.values(), *mask], [result])
    if not plan.decoded.halves:
        yield from ((plan.name, part) for part in plan.parts if isinstance(part, Compute))


def _slots(operands: Iterable[Operand]) -> set[int]:
    return {slot for each in operands for slot in each.slots}


def is_padding(undefined: int, plans: Sequence[Plan | None]) -> bool:
    """Whether a store copies a struct whose padding is the bytes with a bit in `undefined`.

    `plans` lead from just after the load to the store. Only padding that starts within a word
    counts, since a whole word is as likely to be a member that was forgotten.
    """
    gaps = [match.span() for match in re.finditer("1+", f"{undefined:b}"[::-1])]
    if not gaps or not all(start % 4 and end - start < end & -end for start, end in gaps):
        return False
    *between, store = (plan for plan in plans if plan)
    stored = _slots(each for access in store.accesses for each in access.data)
    changes = (part for plan in between for name, part in _operations(plan) if "_mov_" not in name)
    return not any(stored & _slots(part.writes) for part in changes)


def _may_seed(access: Memory, swap: Memory) -> bool:
    is_alike = (access.space == "lds") == (swap.space == "lds") and access.space != "private"
    return access.kind == "load" and not access.is_coherent and is_alike


def _spinning(plans: Sequence[Plan | None], loop: range) -> list[int]:
    written: set[int] = set()
    body = {number: plan for number in loop if (plan := plans[number])}
    for plan in body.values():
        if "barrier" in plan.name or any(access.kind == "store" for access in plan.accesses):
            return []
        results = [each for part in plan.parts if isinstance(part, Compute) for each in part.writes]
        results += [access.result for access in plan.accesses if access.result]
        written.update(slot for each in results for slot in each.slots)
    return [
        number
        for number, plan in body.items()
        for access in plan.accesses
        if access.result and access.space != "private"
        if not any(slot in written for each in access.addressing for slot in each.slots)
    ]
