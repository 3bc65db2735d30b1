"""Floating-point arithmetic, comparisons and casts.

LLVM has no float of 8 bits or fewer. Arithmetic on those is done in f32 and rounded back, which
gives the correctly rounded result since f32 has more than twice their precision.
"""

from __future__ import annotations

from drylane.ir.types import BF16, F16, F32, I1, FloatType
from drylane.lowering.rules import lowers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from drylane.ir.core import Operation, Value
    from drylane.ir.types import Type
    from drylane.lowering.builder import Builder
    from drylane.lowering.representation import Lowered

NEAREST = "to_nearest_even"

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


def is_small(element: Type) -> bool:
    """Whether a float travels as the integer of its width."""
    return element.width <= 8


def fast_math(op: Operation) -> dict[str, Any]:
    """The op's flags as properties of an llvm op, which lists `reassoc` last."""
    flags = op.props.get("fastmath")
    if not flags:
        return {}
    return {"fastmathFlags": (*flags[1:], flags[0]) if flags[0] == "reassoc" else flags}


def convert(b: Builder, row: Value, source: Type, result: Type, mode: str | None = None) -> Value:
    """A scalar or a row of `source` floats as `result` floats, rounded once."""
    if source is result:
        return row
    has_instruction = mode in (None, NEAREST) and source.width != result.width
    if has_instruction and not is_small(source) and not is_small(result):
        name = "llvm.fpext" if result.width > source.width else "llvm.fptrunc"
        return b.cast(name, row, row.type.with_element(b.type(result)))
    from drylane.lowering.arith.conversions import convert_specially

    assert isinstance(source, FloatType) and isinstance(result, FloatType)
    return convert_specially(b, row, source, result, mode)


def in_f32(b: Builder, element: Type, compute: Callable[..., Value], *rows: Value) -> Value:
    """Apply `compute` to rows of narrower floats, and round what it gives back to their type."""
    result = compute(*[convert(b, row, element, F32) for row in rows])
    return convert(b, result, F32, element, NEAREST)


def float_elementwise(op: Operation, b: Builder, compute: Callable[..., Value]) -> Lowered:
    """`b.elementwise`, where `compute` need not know of the small floats."""
    element = op.results[0].type.element
    if is_small(element):
        return b.elementwise(op, lambda *rows: in_f32(b, element, compute, *rows))
    return b.elementwise(op, compute)


@lowers(*_AS_LLVM)
def arithmetic(op: Operation, b: Builder) -> Lowered:
    name, flags = _AS_LLVM[op.name], fast_math(op)
    return float_elementwise(op, b, lambda *rows: b.emit(name, rows, rows[0].type, **flags))


@lowers("arith.remf")
def remainder(op: Operation, b: Builder) -> Lowered:
    from drylane.lowering.math import call_function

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
    # LLVM cannot select bf16 to i1, and goes through f32 for all else from these types.
    through = (
        F32 if is_small(source) or source is BF16 or type.width > 64 > source.width else source
    )
    return b.elementwise(op, lambda row: b.cast(name, convert(b, row, source, through), type))


@lowers("arith.sitofp", "arith.uitofp")
def from_integer(op: Operation, b: Builder) -> Lowered:
    result, name = op.results[0].type, op.name.replace("arith", "llvm")
    type, element = b.type(result), result.element
    if op.operands[0].type.width <= 64 and (element is F16 or element.width >= 32):
        return b.elementwise(op, lambda row: b.cast(name, row, type))
    from drylane.lowering.arith.conversions import integer_to_float

    return b.elementwise(op, lambda row: integer_to_float(b, row, element, name == "llvm.sitofp"))
