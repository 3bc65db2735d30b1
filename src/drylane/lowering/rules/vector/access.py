"""Loads and stores of neighbouring elements."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd

from drylane.ir.core import Operation, Value
from drylane.ir.types import Type
from drylane.lowering import memory
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.representation import Lowered, MemRef
from drylane.lowering.rules import lowers


@lowers("vector.load")
def load(op: Operation, b: Builder) -> Lowered:
    memref, type = b.memref(op.operands[0]), op.results[0].type
    at = memory.position(b, memref, b.each(op.operands[1:]))
    if len(type.shape) < 2:
        return memory.load(b, memref, at, b.type(type), **op.props)
    if memref.type.element is type:
        return b.types.unpack(
            type, memory.load(b, memref, at, b.types.packed_type(type), **op.props)
        )
    return [
        memory.load(b, memref, start, b.type(type), **{**op.props, "alignment": alignment})
        for start, alignment in row_starts(op, b, memref, at, type)
    ]


@lowers("vector.store")
def store(op: Operation, b: Builder) -> None:
    value, memref = op.operands[0], b.memref(op.operands[1])
    at, type = memory.position(b, memref, b.each(op.operands[2:])), value.type
    if len(type.shape) < 2:
        memory.store(b, memref, at, b[value], **op.props)
    elif memref.type.element is type:
        memory.store(b, memref, at, b.types.pack(type, b.rows(value)), **op.props)
    else:
        starts = row_starts(op, b, memref, at, type)
        for (start, alignment), row in zip(starts, b.rows(value), strict=True):
            memory.store(b, memref, start, row, **{**op.props, "alignment": alignment})


@lowers("vector.type_cast")
def type_cast(op: Operation, b: Builder) -> Lowered:
    memref, type = b.memref(op["memref"]), op["result"].type
    before, after = (t.count * memory.element_bits(b, t) for t in (memref.type, type))
    if before != after:
        note = "a row of a vector in memory is padded to a power of two of bytes"
        raise op.error(f"changes the layout: {before} bits would become {after}", [note])
    return b.types.memref_of(type, memref.base, allocated=memref.allocated)


def row_starts(
    op: Operation, b: Builder, memref: MemRef, at: Value, type: Type
) -> Sequence[tuple[Value, int | None]]:
    """The position of each row of a vector that starts at `at`, and what alignment it still has."""
    alignment, outer = op.props.get("alignment"), type.shape[:-1]
    if any(size > 1 for size in outer[: max(type.rank - memref.type.rank, 0)]):
        raise op.error(f"cannot lay {type} over {memref.type}, which has fewer dimensions")
    distances = [b.index(0)]
    for size, stride in zip(outer[::-1], memref.strides[-2::-1], strict=False):
        distances = [b.add(b.mul(stride, i), inner) for i in range(size) for inner in distances]

    def kept_alignment(distance: Value) -> int | None:
        if not alignment or (count := constant_of(distance)) is None:
            return None
        return gcd(8 * alignment, count * memory.element_bits(b, memref.type)) // 8

    return [(b.add(at, distance), kept_alignment(distance)) for distance in distances]
