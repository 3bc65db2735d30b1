"""Where `s_waitcnt` keeps its counters. From gfx12 on each has an instruction of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.target.bitfields import BitFields

if TYPE_CHECKING:
    from drylane.target import Target

SEPARATE_WAITS = "gfx12-insts"
STORES_COUNTED_APART = "vscnt"
"""With this feature `vm` counts only loads, and `s_waitcnt` cannot wait for stores."""

# `vm` grew by two bits in gfx9, which had to go elsewhere.
_LAYOUTS = (
    ("gfx11-insts", BitFields(exp=(0, 2), lgkm=(4, 9), vm=(10, 15))),
    ("gfx10-insts", BitFields(vm=(0, 3), exp=(4, 6), lgkm=(8, 13), vm_high=(14, 15))),
    ("gfx9-insts", BitFields(vm=(0, 3), exp=(4, 6), lgkm=(8, 11), vm_high=(14, 15))),
    ("", BitFields(vm=(0, 3), exp=(4, 6), lgkm=(8, 11))),
)


def waitcnt_operand(target: Target, vm: int, exp: int, lgkm: int) -> int:
    """A count is cut to the most that its counter holds, which means not to wait."""
    fields = target.choose(_LAYOUTS)
    counts = {"vm": vm, "exp": exp, "lgkm": lgkm}
    if "vm_high" in fields:
        low_values = fields.largest("vm") + 1
        most = low_values * (fields.largest("vm_high") + 1) - 1
        counts["vm_high"], counts["vm"] = divmod(min(vm, most), low_values)
    return fields.pack(**{name: min(count, fields.largest(name)) for name, count in counts.items()})
