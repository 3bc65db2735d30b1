"""The work in one run of an instruction, as far as its name tells."""

from __future__ import annotations

import re
from typing import NamedTuple

from drylane.simulator.machine.instructions.matrix.translating import cycles_of, rows_by_mnemonic
from drylane.simulator.machine.plan import Plan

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
        return Work("matrix", 0, 2 * row.blocks * row.m * row.n * row.k, cycles_of(plan, row))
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
