"""The rules that hold between the operands of one instruction."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from drylane.isa.architecture import Architecture
from drylane.isa.decoding import RegisterOperand, Value, operand_in
from drylane.isa.placing import bus_bit
from drylane.isa.table import Row, Shape

Operands = Mapping[str, "Value | None"]


class Rule(NamedTuple):
    check: Callable[[Architecture, Row, Operands, int], str | None]
    """Gives the reason why the operands do not go together."""
    mask: int
    """The bits of the operands that it is about."""


_SHIFTS = ("v_lshlrev_b64", "v_lshrrev_b64", "v_ashrrev_i64")
_LARGEST_OVERLAPPING_RESULT = 4
_BANKS = 4


def bus_limit(isa: Architecture, row: Row) -> int:
    """How many scalar values a vector instruction can read."""
    shifts = _SHIFTS[:1] if isa.has("gfx1250-insts") else _SHIFTS
    return 2 if isa.has("gfx10-insts") and row.name not in shifts else 1


def implicit_bus_use(isa: Architecture, row: Row) -> int:
    """As a piece."""
    if "valu" not in row.flags:
        return 0
    if "vcc" in row.uses:
        return bus_bit(106, 2)
    return bus_bit(isa.scalars.by_name["m0"].code, 1) if "m0" in row.uses else 0


@cache
def rule_for(isa: Architecture, shape: Shape) -> Rule | None:
    masks = {operand.name: operand.mask for operand in shape.operands}
    if shape.encoding == "VOPD":
        return Rule(_dual_issue, reduce(or_, masks.values()))
    if isa.has("gfx12-insts") and any(operand.type == "v2f32" for operand in shape.operands):
        return Rule(_packed_scalars, (1 << 8 * shape.size) - 1)
    is_large = "mai" in shape.flags and shape.operands[0].count > _LARGEST_OVERLAPPING_RESULT
    return (
        Rule(_accumulator, masks["vdst"] | masks["src2"]) if is_large and "src2" in masks else None
    )


def breach(isa: Architecture, row: Row, word: int) -> str | None:
    """Why the operands in the word break the row's rule, if they do."""
    rule = rule_for(isa, row.shape)
    values = {
        name: operand_in(isa, operand, word)
        for operand in row.shape.operands
        for name in (operand.name, *operand.ties.split())
    }
    return rule.check(isa, row, values, word) if rule else None


def _vgprs(value: Value | None) -> range:
    if isinstance(value, RegisterOperand) and value.first is not None and value.file in "va":
        first = value.first + 256 * (value.file == "a")
        return range(first, first + value.count)
    return range(0)


def _accumulator(isa: Architecture, row: Row, operands: Operands, word: int) -> str | None:
    result, source = _vgprs(operands["vdst"]), _vgprs(operands.get("src2"))
    if source != result and not set(result).isdisjoint(source):
        return "src2 must be the result's registers or lie apart from them"
    return None


def _packed_scalars(isa: Architecture, row: Row, operands: Operands, word: int) -> str | None:
    selections = [each for each in row.shape.modifiers if each.name in ("op_sel", "op_sel_hi")]
    for index in range(3) if row.encoding == "VOP3P" else ():
        source = operands.get(f"src{index}")
        is_scalar = isinstance(source, RegisterOperand) and source.file not in ("v", "null")
        if is_scalar and any(each.value_in(word) >> index & 1 for each in selections):
            return (
                f"only the first SGPR of src{index} is read, so its op_sel and op_sel_hi must be 0"
            )
    return None


def _dual_issue(isa: Architecture, row: Row, operands: Operands, word: int) -> str | None:
    """The two halves read each source at once, so they need different banks of registers."""
    if not set(_vgprs(operands["vdstX"])).isdisjoint(_vgprs(operands["vdstY"])):
        return "the two results must be different registers"
    if row.name == "v_dual_mov_b32 :: v_dual_mov_b32" and isa.has("gfx12-insts"):
        return None
    operands = dict(operands)
    for half, name in zip("XY", row.name.split(" :: "), strict=True):
        if name == "v_dual_fmamk_f32":  # its register is the addend
            operands[f"src2{half}"] = operands.pop(f"src1{half}")
    for source in ("src0", "src1", "src2"):
        x, y = (_vgprs(operands.get(source + half)) for half in "XY")
        banks = 2 if source == "src2" and row.shape.size == 8 else _BANKS
        may_share = x == y and isa.has("gfx1250-insts")
        if not may_share and {n % banks for n in x} & {n % banks for n in y}:
            return f"the two {source} operands are in one bank: they must differ modulo {banks}"
    return None
