"""The work in one run of an instruction, as far as its name tells."""

from __future__ import annotations

import re
from typing import NamedTuple

from drylane.simulator.machine.instructions.matrix.translating import rows_by_mnemonic
from drylane.simulator.machine.plan import Plan
from drylane.target.matrix import CDNA, ELEMENT_BITS, MIXED, RDNA3, RDNA4, MatrixInstruction

UNITS = ("matrix", "valu", "salu", "lds", "vmem", "smem", "branch", "wait")
_WAITS = re.compile(r"s_(wait|nop|barrier|delay_alu|sleep|clause)")
_BY_ENCODING = {
    "DS": "lds", "SMEM": "smem", **dict.fromkeys(("MUBUF", "FLAT", "GLOBAL", "SCRATCH"), "vmem"),
}  # fmt: skip
_FLOAT_OPERATION = re.compile(r"v_(?:dual_)?(pk_)?(\w+?)(?:_(?:legacy|dx9_zero))?_b?f\d\d")
_FLOPS = {
    **dict.fromkeys(("add", "sub", "subrev", "mul", "rcp", "rsq", "sqrt"), 1),
    **dict.fromkeys(("exp", "log", "sin", "cos", "tanh"), 1),
    **dict.fromkeys(("fma", "fmac", "fmaak", "fmamk", "mad", "mac", "madak", "madmk"), 2),
    **dict.fromkeys(("fma_mix", "fma_mixlo", "fma_mixhi", "div_fmas"), 2),
    **dict.fromkeys(("mad_mix", "mad_mixlo", "mad_mixhi"), 2),
    **dict.fromkeys(("dot2", "dot2c", "dot2acc"), 4),
}


class Work(NamedTuple):
    """`matrix_cycles` is None where AMD has not published them."""

    unit: str
    lane_flops: int = 0
    matrix_flops: int = 0
    matrix_cycles: int | None = 0


def work_of(plan: Plan) -> Work:
    decoded = plan.decoded
    if row := rows_by_mnemonic(plan.chip).get(plan.name):
        return Work("matrix", 0, 2 * row.blocks * row.m * row.n * row.k, _cycles(plan, row))
    if "valu" in decoded.row.flags:
        return Work("valu", sum(_lane_flops(each.name) for each in decoded.halves or [decoded]))
    if "branch" in decoded.row.flags or plan.name == "s_endpgm" or "pc_" in plan.name:
        return Work("salu" if "get" in plan.name else "branch")
    if _WAITS.match(plan.name):
        return Work("wait")
    return Work(_BY_ENCODING.get(decoded.row.encoding, "salu" if plan.name[0] == "s" else "vmem"))


def _lane_flops(name: str) -> int:
    match = _FLOAT_OPERATION.match(name)
    return _FLOPS.get(match[2], 0) * (2 if match[1] else 1) if match else 0


def _cycles(plan: Plan, row: MatrixInstruction) -> int | None:
    """By ROCm/amd_matrix_instruction_calculator, and the tables of the CDNA4 manual."""
    if row.scheme == RDNA3:
        return 16 if row.a == "i4" else 32
    if row.scheme == RDNA4:
        return 16 if ELEMENT_BITS[row.a] == 16 else 8
    if row.scheme != CDNA:
        return None
    if row.a == "f64":
        return (16 if row.m == 4 else 32) * (2 if plan.chip.has("gfx950-insts") else 1)
    if row.a == MIXED:
        has_fp8 = min(plan.modifier("cbsz"), plan.modifier("blgp")) < 2
        return row.m * (2 if has_fp8 else 1)
    is_doubled = plan.chip.has("gfx940-insts") and row.blocks == 1 and row.a != "f32"
    return row.m * (1 if is_doubled else 2)
