"""Which bits of its operands an instruction uses: halves, bytes, `op_sel` and SDWA."""

from __future__ import annotations

import re
from collections.abc import Mapping

from drylane.isa.decoding import Decoded
from drylane.simulator.machine.instructions.alu.forms import KEPT, ZEROED, Field
from drylane.simulator.machine.operands import (
    BOTH_HALVES,
    HIGH_HALF,
    LOW_HALF,
    Operand,
    Unmodelled,
)
from drylane.target import Chip

_SDWA_FIELDS = ((0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32))
_PACKED = re.compile(r"pk(\d*)_")
_RESULT = 3


def element_count(name: str, room: int) -> int:
    """Of a list in an operand that has `room` for so many."""
    packed = _PACKED.search(name)
    return min(room, int(packed[1] or 2)) if packed else room


def halves_in(fields: tuple[Field, ...]) -> int:
    if all(field.low + field.width <= 16 for field in fields):
        return LOW_HALF
    is_high = all(16 <= field.low <= 32 - field.width for field in fields)
    return HIGH_HALF if is_high else BOTH_HALVES


def _sdwa_field(select: int) -> tuple[int, int]:
    if select >= len(_SDWA_FIELDS):
        raise Unmodelled("with a reserved SDWA select")
    return _SDWA_FIELDS[select]


def _half(operand: Operand, modifiers: Mapping[str, int], number: int) -> int:
    if operand.halves != BOTH_HALVES:
        return 16 * (operand.halves == HIGH_HALF)
    return 16 * (modifiers.get("op_sel", 0) >> number & 1)


def source_fields(
    decoded: Decoded, operand: Operand, number: int, bits: int, count: int
) -> tuple[Field, ...]:
    """The `count` elements of source `number`."""
    modifiers = decoded.modifiers

    def bit(name: str) -> int:
        return modifiers.get(name, 0) >> number & 1

    if "op_sel_hi" in modifiers and count == 2:
        low = Field(bits * bit("op_sel"), bits, bit("neg_lo"))
        return low, Field(bits * bit("op_sel_hi"), bits, bit("neg_hi"))
    neg, first = bit("neg"), 0
    if (select := modifiers.get(f"src{number}_sel")) is not None:
        first, width = _sdwa_field(select)
        if count == 1:
            return (Field(first, min(width, bits), neg, bit("abs"), bit("sext") * (width < bits)),)
        if width < bits * count:
            raise Unmodelled("with an SDWA select that is narrower than its source")
    elif bits * count == 16:
        first = _half(operand, modifiers, number)
    elif bits * count == 8:
        first = 8 * modifiers.get("byte_sel", modifiers.get("op_sel", 0) & 3)
    return tuple(Field(first + n * bits, bits, neg, bit("abs")) for n in range(count))


def target_field(decoded: Decoded, chip: Chip, operand: Operand, bits: int) -> tuple[int, int, int]:
    """The place and width of a result of so many bits in a VGPR, and what becomes of the rest."""
    modifiers = decoded.modifiers
    if "dst_sel" in modifiers and bits <= 32:
        low, width = _sdwa_field(modifiers["dst_sel"])
        if modifiers["dst_unused"] > KEPT:
            raise Unmodelled("with a reserved dst_unused")
        return (low, width, modifiers["dst_unused"]) if width < 32 else (0, 0, ZEROED)
    if bits == 8:
        return 8 * modifiers.get("byte_sel", modifiers.get("op_sel", 0) >> 2), 8, KEPT
    if "op_sel_hi" in modifiers and bits == 16:
        return 16 * ("mixhi" in decoded.name), 16, KEPT
    # Before gfx10, only the instructions that can write the high half leave it alone.
    if bits == 16 and ("op_sel" in modifiers or chip.has("gfx10-insts")):
        return _half(operand, modifiers, _RESULT), 16, KEPT
    return 0, 0, ZEROED
