"""The ops that put elements in another order or shape."""

from __future__ import annotations

from drylane.ir.core import Operation
from drylane.ir.types import row_major_strides
from drylane.lowering.builder import Builder
from drylane.lowering.representation import Lowered, row_count
from drylane.lowering.rules import lowers
from drylane.lowering.rules.vector.views import assemble, offsets, view


@lowers("vector.shape_cast")
def shape_cast(op: Operation, b: Builder) -> Lowered:
    shape = op.result.type.shape or (1,)
    return view(b, b.rows(op["source"]), shape, row_major_strides(shape))


@lowers("vector.transpose")
def transpose(op: Operation, b: Builder) -> Lowered:
    source, order = op["vector"], op["permutation"]
    if not order:
        return b[source]
    strides = row_major_strides(source.type.shape)
    return view(b, b.rows(source), op.result.type.shape, [strides[axis] for axis in order])


@lowers("vector.insert_strided_slice")
def insert_strided_slice(op: Operation, b: Builder) -> Lowered:
    part, whole = op.operands
    *corner, column = op["offsets"]
    strides = row_major_strides(whole.type.shape[:-1])
    start = sum(at * stride for at, stride in zip(corner, strides, strict=True))
    outer, count, width = part.type.shape[:-1], part.type.shape[-1], whole.type.shape[-1]
    # A shuffle takes two vectors of one length, so the new elements are padded first.
    padding = [i if i < count else -1 for i in range(width)]
    blend = [width + i - column if 0 <= i - column < count else i for i in range(width)]
    rows = list(b.rows(whole))
    targets = offsets(outer, strides[len(strides) - len(outer) :], start)
    for target, row in zip(targets, b.rows(part), strict=True):
        if count == width:
            rows[target] = row
        elif count == 1:
            rows[target] = b.insert(rows[target], b.extract(row, 0), column)
        else:
            rows[target] = b.shuffle(rows[target], b.shuffle(row, None, padding), blend)
    return rows


@lowers("vector.shuffle")
def shuffle(op: Operation, b: Builder) -> Lowered:
    first, second = op.operands
    mask, type = op["mask"], op.result.type
    if type.rank > 1:
        rows, count = b.rows(first) + b.rows(second), row_count(type) // len(mask)
        poison = b.poison(b.type(type))
        return [rows[at * count + i] if at >= 0 else poison for at in mask for i in range(count)]
    if first.type is second.type:
        return b.shuffle(b[first], b[second], mask)
    picks = [(row, i) for row in b.each(op.operands) for i in range(row.type.count)]
    return assemble(b, [picks[at] for at in mask])  # any element will do for poison


@lowers("vector.interleave")
def interleave(op: Operation, b: Builder) -> Lowered:
    count = b.type(op["lhs"].type).count
    mask = offsets((count, 2), (1, count))
    return b.elementwise(op, lambda left, right: b.shuffle(left, right, mask))


@lowers("vector.deinterleave")
def deinterleave(op: Operation, b: Builder) -> tuple[Lowered, ...]:
    rows = b.rows(op["source"])
    masks = [range(first, rows[0].type.count, 2) for first in (0, 1)]
    return tuple([[b.shuffle(row, None, mask) for row in rows] for mask in masks])
