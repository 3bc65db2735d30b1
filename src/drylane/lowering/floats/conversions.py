"""Which way each conversion to a float takes: LLVM lacks some, and would round others twice."""

from __future__ import annotations

from drylane.ir.core import Value
from drylane.ir.types import F32, F64, FLOATS, I32, I64, FloatType, Type, integer
from drylane.lowering.bits import from_dwords, to_dwords
from drylane.lowering.builder import Builder
from drylane.lowering.expressions import Expr
from drylane.lowering.floats import check_row_unrolling, instructions, rounding

NEAREST = "to_nearest_even"
SCALE = FLOATS["f8E8M0FNU"]


def is_small(element: Type) -> bool:
    """Whether a float travels as the integer of its width."""
    return element.width <= 8


def convert(b: Builder, row: Value, source: Type, result: Type, mode: str | None = None) -> Value:
    """A scalar or a row of `source` floats as `result` floats, rounded once."""
    if source is result:
        return row
    has_instruction = mode in (None, NEAREST) and source.width != result.width
    if has_instruction and not is_small(source) and not is_small(result):
        name = "llvm.fpext" if result.width > source.width else "llvm.fptrunc"
        return b.cast(name, row, row.type.with_element(b.type(result)))
    assert isinstance(source, FloatType) and isinstance(result, FloatType)
    return _convert_specially(b, row, source, result, mode)


def _convert_specially(
    b: Builder, row: Value, source: FloatType, result: FloatType, mode: str | None
) -> Value:
    """`convert`, where one type is small or the rounding is directed."""
    b.type(result)  # refuses the types that no GPU has
    check_row_unrolling(b, row, per_row=30)
    if source.width < 32:
        return convert(b, _to_f32(b, row, source), F32, result, mode)
    x = Expr(b, row)
    if is_small(result) and source is F64:
        nearest = x.cast("fptrunc", F32)
        x = rounding.round_to_odd(nearest, x - nearest.cast("fpext", F64))
    if result is SCALE:
        return (rounding.to_power_of_two(x, mode) if mode else rounding.exponent_field(x)).value
    if mode in (None, NEAREST):
        if narrowed := instructions.narrow(b, x.value, result):
            return narrowed
        _record_emulation(b, result)
    else:
        b.emulated(f"integer arithmetic, to round {mode.replace('_', ' ')}")
    return _packed(b, rounding.encode(x, result.format, mode or NEAREST).value, b.type(result))


def integer_to_float(b: Builder, row: Value, result: Type, signed: bool) -> Value:
    """From more than 64 bits, or to a float that is reached through f32."""
    check_row_unrolling(b, row, per_row=20, per_element=4)
    x, width = Expr(b, row), row.type.width
    through = F64 if result is F64 else F32
    # What is rounded again must be exact in f32; otherwise the first conversion does the rounding.
    kept = 64 if result is through else 24
    if width <= kept:
        return convert(b, x.to_float(through, signed).value, through, result, NEAREST)
    magnitude = x.where(x < 0, -x) if signed else x
    dropped = (width - kept - magnitude.op("intr.ctlz", is_zero_poison=False)).max(0)
    top = magnitude >> dropped
    sticky = (top << dropped).differs(magnitude).resized(x.element)
    leading = (top | sticky).resized(I64 if kept > 32 else I32)
    value = leading.to_float(through, signed=False).ldexp(dropped.resized(I32))
    return convert(
        b, (value.where(x < 0, -value) if signed else value).value, through, result, NEAREST
    )


def _to_f32(b: Builder, row: Value, source: FloatType) -> Value:
    if not is_small(source):
        return convert(b, row, source, F32)
    if source is SCALE:
        return rounding.from_power_of_two(Expr(b, row)).value
    if widened := instructions.widen(b, row, source):
        return widened
    _record_emulation(b, source)
    return rounding.decode(Expr(b, _unpacked(b, row)), source.format).value


def _record_emulation(b: Builder, small: Type) -> None:
    needs = instructions.requirement(small)
    b.emulated(f"integer arithmetic, to convert {small}", "" if b.has(needs) else needs)


# LLVM takes a long vector of 4 or 6 bits apart in scratch memory, so these two go through dwords.


def _unpacked(b: Builder, row: Value) -> Value:
    """Each element's bits in an i32."""
    width = row.type.width
    if width == 8 or not row.type.is_vector:
        return b.resize(row, row.type.with_element(I32))
    check_row_unrolling(b, row, per_element=3)
    dwords, fields = to_dwords(b, row), []
    for start in range(0, row.type.bits, width):
        i, shift = divmod(start, 32)
        field = b.lshr(dwords[i], shift)
        if shift + width > 32:
            field = b.or_(field, b.shl(dwords[i + 1], 32 - shift))
        fields.append(b.and_(field, (1 << width) - 1))
    return b.from_elements(fields)


def _packed(b: Builder, words: Value, element: Type) -> Value:
    type, width = words.type.with_element(element), element.width
    if width >= 8 or not type.is_vector:
        return b.bitcast(b.resize(words, type.with_element(integer(width))), type)
    check_row_unrolling(b, words, per_element=3)
    dwords = [b.i32(0)] * -(-type.bits // 32)
    for n, field in enumerate(b.elements(words)):
        i, shift = divmod(n * width, 32)
        dwords[i] = b.or_(dwords[i], b.shl(field, shift))
        if shift + width > 32:
            dwords[i + 1] = b.lshr(field, 32 - shift)
    return from_dwords(b, dwords, type)
