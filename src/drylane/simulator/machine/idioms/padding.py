"""A copy of a struct takes its padding along, which nothing has written."""

from __future__ import annotations

import re
from collections.abc import Sequence

from drylane.simulator.machine.idioms.registers import operations, slots_of
from drylane.simulator.machine.plan import Plan


def is_padding(undefined: int, way: Sequence[Plan], around: Sequence[Plan], in_lds: bool) -> bool:
    """Whether the bytes of a store that have a bit in `undefined` lie as padding does.

    `way` leads from just after the load to the store, and `around` has the store's neighbours.
    Padding is shorter than the alignment that it reaches, and than half of its struct. More is as
    likely to be a member that was forgotten, or a store to LDS that was too narrow.
    """
    *between, store = way
    access = store.accesses[-1]
    pieces = {
        plan.modifier("offset"): each.size
        for plan in (*around, store)
        for each in plan.accesses
        if (each.kind, each.addressing) == ("store", access.addressing)
    }
    copied = sum(pieces.values())

    def fits(start: int, end: int) -> bool:
        is_short = 2 * (end - start) < copied or (start % 4 > 0 and not in_lds)
        return is_short and end - start < end & -end

    gaps = [match.span() for match in re.finditer("1+", f"{undefined:b}"[::-1])]
    changes = (part for plan in between for name, part in operations(plan) if "_mov_" not in name)
    is_copy = not any(slots_of(access.data) & slots_of(part.writes) for part in changes)
    return is_copy and bool(gaps) and all(fits(*gap) for gap in gaps)
