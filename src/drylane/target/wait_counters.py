"""Where `s_waitcnt` keeps its counters. From gfx12 on each has an instruction of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from drylane.target import Target

SEPARATE_WAITS = "gfx12-insts"
STORES_COUNTED_APART = "vscnt"
"""With this feature `vm` counts only loads, and `s_waitcnt` cannot wait for stores."""

# The bits of each counter, lowest first. `vm` grew by two in gfx9, which had to go elsewhere.
LAYOUTS: tuple[tuple[str, dict[str, Sequence[int]]], ...] = (
    ("gfx11-insts", {"vm": range(10, 16), "exp": range(3), "lgkm": range(4, 10)}),
    ("gfx10-insts", {"vm": (0, 1, 2, 3, 14, 15), "exp": range(4, 7), "lgkm": range(8, 14)}),
    ("gfx9-insts", {"vm": (0, 1, 2, 3, 14, 15), "exp": range(4, 7), "lgkm": range(8, 12)}),
    ("", {"vm": range(4), "exp": range(4, 7), "lgkm": range(8, 12)}),
)


def packed(layout: Mapping[str, Sequence[int]], counts: Mapping[str, int]) -> int:
    """A count is cut to the most that its counter holds, which means not to wait. So is none."""
    operand = 0
    for name, bits in layout.items():
        most = (1 << len(bits)) - 1
        count = min(counts.get(name, most), most)
        operand |= sum((count >> index & 1) << bit for index, bit in enumerate(bits))
    return operand


def unpacked(layout: Mapping[str, Sequence[int]], operand: int) -> dict[str, int]:
    return {
        name: sum((operand >> bit & 1) << index for index, bit in enumerate(bits))
        for name, bits in layout.items()
    }


def waitcnt_operand(target: Target, vm: int, exp: int, lgkm: int) -> int:
    return packed(target.choose(LAYOUTS), {"vm": vm, "exp": exp, "lgkm": lgkm})
