"""The arith dialect: here its constants and `select`, and the rest by the kind of number."""

from __future__ import annotations

from typing import Any

from drylane.ir.attributes import DenseAttr, FloatAttr, IntegerAttr
from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder
from drylane.lowering.representation import Lowered, parts_of, row_count
from drylane.lowering.rules import lowers

USUAL = ("integers",)


@lowers("arith.constant")
def constant(op: Operation, b: Builder) -> Lowered:
    value, source = op.props["value"], op.results[0].type
    type = b.type(source)
    if isinstance(value, IntegerAttr):
        return b.const_bits(type, value.value)
    if isinstance(value, FloatAttr):
        return b.const_bits(type, value.bits)
    if not isinstance(value, DenseAttr):
        raise op.error("needs its elements in the file: dense<[1, 2]>, or a resource at its end")
    if value.is_splat:
        return [b.const_bits(type, value.values[0])] * row_count(source)
    starts = range(0, source.count, type.count)
    return [b.const_bits(type, value.values[i : i + type.count]) for i in starts]


@lowers("arith.select")
def select(op: Operation, b: Builder) -> Lowered:
    type = op.results[0].type
    if type.is_vector:
        return b.elementwise(op, b.select)
    condition, x, y = op.operands
    if type.element is type and (type.width or type.is_index):
        return b.select(b[condition], b[x], b[y])
    pairs = zip(parts_of(b.lowered(x)), parts_of(b.lowered(y)), strict=True)
    return b.types.from_parts(type, [b.select(b[condition], *pair) for pair in pairs])


def fast_math(op: Operation) -> dict[str, Any]:
    """The op's flags as properties of an llvm op, which lists `reassoc` last."""
    flags = op.props.get("fastmath")
    if not flags:
        return {}
    return {"fastmathFlags": (*flags[1:], flags[0]) if flags[0] == "reassoc" else flags}


def check_row_unrolling(b: Builder, row: Value, *, per_row: int = 0, per_element: int = 0) -> None:
    """Call before emitting so many ops for `row`: the op's other rows will take as many."""
    rows = max([row_count(v.type) for v in b.current.results if v.type.is_vector], default=1)
    b.check_unrolling(rows * (per_row + per_element * row.type.count))
