"""How registers are counted for a kernel descriptor."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from drylane.isa.expressions import FUNCTIONS, Functions
from drylane.objects.elf import align_up
from drylane.objects.kernel_descriptor import ACCUM_BLOCK, fields_of
from drylane.target import Target

# The most that a kernel can name. In each table, the first row whose requirement holds decides.
ADDRESSABLE_SGPRS = (("sgpr-init-bug", 96), ("gfx10-insts", 106), ("gfx8-insts", 102), ("", 104))
ADDRESSABLE_VGPRS = (("1024-addressable-vgprs", 1024), ("gfx90a-insts", 512), ("", 256))
_PREFETCH_LINE_BYTES = 128


def extra_sgprs(target: Target, vcc: int, flat_scratch: int, xnack: int) -> int:
    """VCC, XNACK_MASK and FLAT_SCRATCH follow the numbered SGPRs, and each implies those before."""
    if target.has("gfx8-insts,!gfx10-insts"):
        return (
            6
            if flat_scratch or target.has("architected-flat-scratch")
            else 4
            if xnack
            else 2 * bool(vcc)
        )
    return 4 if flat_scratch and not target.has("gfx10-insts") else 2 * bool(vcc)


def _total_vgprs(target: Target, agprs: int, vgprs: int) -> int:
    if agprs and target.has("gfx90a-insts"):
        return align_up(vgprs, ACCUM_BLOCK) + agprs
    return max(agprs, vgprs)


def _prefetch_lines(target: Target, code_bytes: int) -> int:
    field = fields_of(target.chip).get("inst_pref_size")
    return min(-(-code_bytes // _PREFETCH_LINE_BYTES), field.largest if field else 0)


def chip_functions(target: Target) -> Functions:
    """What LLVM's expressions may call."""
    own: dict[str, Callable[..., int]] = {
        "extrasgprs": extra_sgprs,
        "totalnumvgprs": _total_vgprs,
        "instprefsize": _prefetch_lines,
    }
    return {**FUNCTIONS, **{name: partial(each, target) for name, each in own.items()}}
