"""`scaling_extf` and `scaling_truncf`: times or over a power of two, and rounded once."""

from __future__ import annotations

from drylane.ir.core import Operation, Value
from drylane.ir.types import BF16, F16, F32, F64, I32, Type
from drylane.lowering.builder import Builder
from drylane.lowering.expressions import Expr
from drylane.lowering.floats import instructions
from drylane.lowering.floats.conversions import NEAREST, SCALE, convert
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers


@lowers("arith.scaling_extf")
def scale_up(op: Operation, b: Builder) -> Lowered:
    source, scale_type, result = _element_types(op)
    through = F64 if result is F64 else F32

    def scale_row(row: Value, scale: Value) -> Value:
        if (
            result in (F16, BF16, F32)
            and (scales := _group_scales(b, source, row, scale, scale_type))
            and (widened := instructions.widen(b, row, source, result, scales))
        ):
            return widened
        factor = convert(b, _exponents(b, row, scale, scale_type), SCALE, through)
        product = Expr(b, convert(b, row, source, through)) * Expr(b, factor)
        return convert(b, product.value, through, result, NEAREST)

    return b.elementwise(op, scale_row)


@lowers("arith.scaling_truncf")
def scale_down(op: Operation, b: Builder) -> Lowered:
    source, scale_type, result = _element_types(op)
    mode = op["roundingmode"]
    is_directed = mode not in (None, NEAREST)
    # A quotient that leaves f32's normal range must not matter to the result.
    through = F64 if source is F64 or is_directed or result in (BF16, SCALE) else F32

    def scale_row(row: Value, scale: Value) -> Value:
        x = Expr(b, convert(b, row, source, through))
        if (
            through is F32
            and (scales := _group_scales(b, result, row, scale, scale_type))
            and (narrowed := instructions.narrow(b, x.value, result, scales))
        ):
            return narrowed
        # The reciprocal of code c is code 254 - c, and NaN's 255 wraps to itself.
        reciprocal = 254 - Expr(b, _exponents(b, row, scale, scale_type))
        factor = Expr(b, convert(b, reciprocal.value, SCALE, through))
        if source is F64 and mode:  # tiny and huge values stay so, rather than become 0 and inf
            is_extreme = (abs(x) < 2.0**-800) | (abs(x) > 2.0**800)
            factor = factor.where(is_extreme & ~factor.is_nan(), 1.0)
        return convert(b, (x * factor).value, through, result, mode)

    return b.elementwise(op, scale_row)


def _element_types(op: Operation) -> list[Type]:
    return [value.type.element for value in (*op.operands, op.result)]


def _exponents(b: Builder, row: Value, scale: Value, scale_type: Type) -> Value:
    """The scale of each element of `row`, as f8E8M0FNU."""
    codes = convert(b, scale, scale_type, SCALE)
    is_shared = row.type.is_vector and not scale.type.is_vector
    return b.splat(codes, row.type.count) if is_shared else codes


def _group_scales(
    b: Builder, small: Type, row: Value, scale: Value, scale_type: Type
) -> list[Value]:
    """The scale operand of each instruction, if the chip has them and neighbours share a scale."""
    size, count = instructions.scaled_group(b, small), row.type.count
    if not size:
        return []
    each = b.elements(scale) if scale.type.is_vector else [scale] * count
    if any(each[i] is not each[i - i % size] for i in range(count)):
        return []
    if scale_type is F32:  # the instructions read only the exponent field
        return each[::size]
    codes = [Expr(b, convert(b, first, scale_type, SCALE)) for first in each[::size]]
    return [(code.resized(I32) << F32.format.fraction_bits).viewed_as(F32).value for code in codes]
