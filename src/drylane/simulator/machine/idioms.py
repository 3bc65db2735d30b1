"""Finds what the source meant, where the instruction does not say: atomic loads, and padding."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum, auto

from drylane.simulator.machine.plan import Compute, Memory, Plan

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


def is_padding(undefined: int, plans: Sequence[Plan | None]) -> bool:
    """Whether a store copies a struct whose padding is the bytes with a bit in `undefined`.

    `plans` lead from just after the load to the store. Only padding that starts within a word
    counts, since a whole word is as likely to be a member that was forgotten.
    """
    gaps = [match.span() for match in re.finditer("1+", f"{undefined:b}"[::-1])]
    if not gaps or not all(start % 4 and end - start < end & -end for start, end in gaps):
        return False
    *between, store = (plan for plan in plans if plan)
    stored = {slot for access in store.accesses for each in access.data for slot in each.slots}
    return not any(
        stored.intersection(each.slots)
        for plan in between
        for part in plan.parts
        if isinstance(part, Compute) and not plan.name.startswith(("v_mov", "v_dual_mov"))
        for each in part.writes
    )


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
