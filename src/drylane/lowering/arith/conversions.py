"""The conversions that LLVM lacks or would round twice: which way each one takes."""

from __future__ import annotations

from drylane.ir.types import F32, F64, I32, I64
from drylane.lowering.arith import instructions, rounding
from drylane.lowering.arith.floats import NEAREST, SCALE, convert, is_small
from drylane.lowering.arith.terms import Term

TYPE_CHECKING = False
if TYPE_CHECKING:
    from drylane.ir.core import Value
    from drylane.ir.types import FloatType, Type
    from drylane.lowering.builder import Builder


def convert_specially(
    b: Builder, row: Value, source: FloatType, result: FloatType, mode: str | None
) -> Value:
    """`convert`, where one type is small or the rounding is directed."""
    b.type(result)  # refuses the types that no GPU has
    if source.width < 32:
        return convert(b, _to_f32(b, row, source), F32, result, mode)
    x = Term(b, row)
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
    return rounding.encode(x, result.format, mode or NEAREST).viewed_as(b.type(result)).value


def integer_to_float(b: Builder, row: Value, result: Type, signed: bool) -> Value:
    """From more than 64 bits, or to a float that is reached through f32."""
    x, width = Term(b, row), row.type.width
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
        return rounding.from_power_of_two(Term(b, row)).value
    if widened := instructions.widen(b, row, source):
        return widened
    _record_emulation(b, source)
    return rounding.decode(Term(b, row), source.format).value


def _record_emulation(b: Builder, small: Type) -> None:
    needs = instructions.requirement(small)
    b.emulated(f"integer arithmetic, to convert {small}", "" if b.has(needs) else needs)
