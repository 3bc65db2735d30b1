"""The math dialect. `libm` has the ops that the C library has too; here is the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence

from drylane.ir.core import Operation, Value
from drylane.ir.types import F16, F32, FloatType
from drylane.lowering.builder import Builder
from drylane.lowering.calls import call_helper
from drylane.lowering.control import do_while
from drylane.lowering.expressions import Expr
from drylane.lowering.floats import fast_math
from drylane.lowering.floats.conversions import convert
from drylane.lowering.libm.functions import FUNCTION_OF_OP, call_function
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers
from drylane.lowering.rules.arith.floats import float_elementwise

_INTEGER_INTRINSICS = {
    "math.absi": ("llvm.intr.abs", {"is_int_min_poison": False}),
    "math.ctlz": ("llvm.intr.ctlz", {"is_zero_poison": False}),
    "math.cttz": ("llvm.intr.cttz", {"is_zero_poison": False}),
    "math.ctpop": ("llvm.intr.ctpop", {}),
}


lowers(*[name for name in FUNCTION_OF_OP if name.startswith("math.")])(call_function)


@lowers("math.sincos")
def sine_and_cosine(op: Operation, b: Builder) -> tuple[Lowered, Lowered]:
    return call_function(op, b, "sin"), call_function(op, b, "cos")


@lowers("math.clampf")
def clamp(op: Operation, b: Builder) -> Lowered:
    flags = fast_math(op)

    def clamp_row(x: Value, low: Value, high: Value) -> Value:
        below = b.emit("llvm.intr.minimum", (x, high), x.type, **flags)
        return b.emit("llvm.intr.maximum", (below, low), x.type, **flags)

    def median(*scalars: Value) -> Value:
        return b.rocdl("fmed3", *scalars, to=scalars[0].type)

    if b.is_partial and has_median(op, b):
        return b.elementwise(op, lambda *rows: b.per_element(median, *rows))
    return float_elementwise(op, b, clamp_row)


def has_median(op: Operation, b: Builder) -> bool:
    """Whether upstream's passes turn this `math.clampf` into `rocdl.fmed3`."""
    return op.result.type.element in (F16, F32) and b.has("gfx9-insts")


@lowers("math.isnan", "math.isinf", "math.isfinite", "math.isnormal")
def classify(op: Operation, b: Builder) -> Lowered:
    element = op.operands[0].type.element
    assert isinstance(element, FloatType)
    format = element.format
    smallest_normal = format.decode(1 << format.fraction_bits if format.sign_bit else 0)

    def classify_row(row: Value) -> Value:
        x = Expr(b, convert(b, row, element, F32) if element.width < 32 else row)
        if op.name == "math.isnan":
            return x.is_nan().value
        if op.name == "math.isinf":
            return abs(x).equals(math.inf).value
        is_finite = abs(x) < math.inf
        if op.name == "math.isfinite":
            return is_finite.value
        return (is_finite & (abs(x) >= smallest_normal)).value

    return b.elementwise(op, classify_row)


@lowers(*_INTEGER_INTRINSICS)
def integer_intrinsic(op: Operation, b: Builder) -> Lowered:
    name, props = _INTEGER_INTRINSICS[op.name]
    return b.elementwise(op, lambda row: b.emit(name, (row,), row.type, **props))


@lowers("math.ipowi")
def integer_power(op: Operation, b: Builder) -> Lowered:
    def body(base: Value, exponent: Value) -> Value:
        return _integer_power(Expr(b, base), Expr(b, exponent)).value

    def power(*scalars: Value) -> Value:
        type = scalars[0].type
        return call_helper(b, f"__drylane_ipowi_{type}", scalars, type, body)

    return b.elementwise(op, lambda *rows: b.per_element(power, *rows))


def _integer_power(base: Expr, exponent: Expr) -> Expr:
    """By squaring. A negative exponent gives 1 / base^-exponent, rounded toward zero."""
    b = base.b

    def step(carried: Sequence[Value]) -> tuple[Value, list[Value]]:
        product, square, rest = [Expr(b, value) for value in carried]
        product = product.where((rest & 1).differs(0), product * square)
        rest = rest >> 1 if rest.element.width > 1 else rest.lift(0)
        return rest.differs(0).value, [product.value, (square * square).value, rest.value]

    is_negative = exponent < 0
    start = base.lift(1), base, exponent.where(is_negative, exponent & 1)
    power = Expr(b, do_while(b, [term.value for term in start], step)[0])
    return power.where(is_negative & base.differs(1) & base.differs(-1), 0)
