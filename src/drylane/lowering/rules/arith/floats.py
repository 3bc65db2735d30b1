"""Floating-point arithmetic, comparisons and casts.

LLVM has no float of 8 bits or fewer. Arithmetic on those is done in f32 and rounded back, which
gives the correctly rounded result since f32 has more than twice their precision.
"""

from __future__ import annotations

from collections.abc import Callable
from math import copysign, isnan, nan

from drylane.ir.core import Operation, Value
from drylane.ir.types import F16, F32, F64, I1, I32, Type
from drylane.lowering.builder import Builder
from drylane.lowering.floats import fast_math
from drylane.lowering.floats.conversions import (
    NEAREST,
    SCALE,
    convert,
    integer_to_float,
    is_small,
)
from drylane.lowering.folding import constant_of
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers

_AS_LLVM = {
    "arith.addf": "llvm.fadd",
    "arith.subf": "llvm.fsub",
    "arith.mulf": "llvm.fmul",
    "arith.divf": "llvm.fdiv",
    "arith.negf": "llvm.fneg",
    "arith.maximumf": "llvm.intr.maximum",
    "arith.minimumf": "llvm.intr.minimum",
    "arith.maxnumf": "llvm.intr.maxnum",
    "arith.minnumf": "llvm.intr.minnum",
}
# When a positive and a negative bound is the result. They differ so that -0 counts as below +0.
_BEYOND = {"arith.maximumf": ("ole", "olt"), "arith.minimumf": ("ogt", "oge")}


def float_elementwise(op: Operation, b: Builder, compute: Callable[..., Value]) -> Lowered:
    """`b.elementwise`, where `compute` need not know of the small floats."""
    element = op.results[0].type.element
    if not is_small(element):
        return b.elementwise(op, compute)
    through = F64 if element is SCALE else F32  # a product of two scales may be too small for f32

    def compute_widened(*rows: Value) -> Value:
        result = compute(*[convert(b, row, element, through) for row in rows])
        return convert(b, result, through, element, NEAREST)

    return b.elementwise(op, compute_widened)


@lowers(*_AS_LLVM)
def arithmetic(op: Operation, b: Builder) -> Lowered:
    name, flags = _AS_LLVM[op.name], fast_math(op)
    if op.name in _BEYOND and not flags and not b.is_partial:
        return float_elementwise(op, b, lambda x, y: _extreme(b, op.name, x, y))
    return float_elementwise(op, b, lambda *rows: b.emit(name, rows, rows[0].type, **flags))


def _extreme(b: Builder, name: str, x: Value, y: Value) -> Value:
    """Against a constant, as in a ReLU, this takes two instructions where LLVM's takes three."""
    x, y = (y, x) if constant_of(x) is not None else (x, y)
    bits = constant_of(y)
    bound = nan if bits is None else x.type.element.format.decode(bits)  # type: ignore[attr-defined]
    if isnan(bound) or b.has("minimum3-maximum3-f32"):
        return b.emit(_AS_LLVM[name], (x, y), x.type)
    predicate = _BEYOND[name][copysign(1, bound) < 0]
    return b.select(b.emit("llvm.fcmp", (x, y), x.type.with_element(I1), predicate=predicate), y, x)


@lowers("arith.remf")
def remainder(op: Operation, b: Builder) -> Lowered:
    from drylane.lowering.libm.functions import call_function

    return call_function(op, b)


@lowers("arith.cmpf")
def compare(op: Operation, b: Builder) -> Lowered:
    predicate, element, flags = op.props["predicate"], op.operands[0].type.element, fast_math(op)

    def compare_rows(*rows: Value) -> Value:
        type = rows[0].type.with_element(I1)
        if predicate in ("true", "false"):
            return b.const_bits(type, int(predicate == "true"))
        if is_small(element):
            rows = tuple([convert(b, row, element, F32) for row in rows])
        return b.emit("llvm.fcmp", rows, type, predicate=predicate, **flags)

    return b.elementwise(op, compare_rows)


@lowers("arith.extf", "arith.truncf")
def resize(op: Operation, b: Builder) -> Lowered:
    source, result = op.operands[0].type.element, op.results[0].type.element
    mode = op.props.get("roundingmode") if op.name == "arith.truncf" else NEAREST
    return b.elementwise(op, lambda row: convert(b, row, source, result, mode))


@lowers("arith.fptosi", "arith.fptoui")
def to_integer(op: Operation, b: Builder) -> Lowered:
    source, type = op.operands[0].type.element, b.type(op.results[0].type)
    name = op.name.replace("arith", "llvm")
    through = F32 if is_small(source) else source
    return b.elementwise(
        op, lambda x: float_to_integer(b, name, convert(b, x, source, through), type)
    )


def float_to_integer(b: Builder, name: str, row: Value, type: Type) -> Value:
    """LLVM aborts on a conversion to i1 from bf16, even one that was extended first."""
    wide = type.with_element(I32) if type.width == 1 else type
    return b.resize(b.cast(name, row, wide), type)


@lowers("arith.sitofp", "arith.uitofp")
def from_integer(op: Operation, b: Builder) -> Lowered:
    result, name = op.results[0].type, op.name.replace("arith", "llvm")
    type, element = b.type(result), result.element
    if op.operands[0].type.width <= 64 and (element is F16 or element.width >= 32):
        return b.elementwise(op, lambda row: b.cast(name, row, type))
    return b.elementwise(op, lambda row: integer_to_float(b, row, element, name == "llvm.sitofp"))
