"""The arith dialect: here its constants and `select`, and the rest by the kind of number."""

from __future__ import annotations

from drylane.ir.attributes import DenseAttr, FloatAttr, IntegerAttr
from drylane.ir.core import Operation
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
