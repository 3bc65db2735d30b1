"""Loads and stores of neighbouring elements."""

from __future__ import annotations

from math import gcd

from drylane.ir.types import MemRefType
from drylane.lowering import memory
from drylane.lowering.emitter import constant_of
from drylane.lowering.representation import BUFFERIZE_FIRST
from drylane.lowering.rules import lowers
from drylane.lowering.rules.vector.guarded import OPS_PER_ELEMENT, read_row, write_row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from drylane.ir.core import Operation, Value
    from drylane.ir.types import Type
    from drylane.lowering.builder import Builder
    from drylane.lowering.representation import Lowered, MemRef


@lowers("vector.load")
def load(op: Operation, b: Builder) -> Lowered:
    memref, type = b.memref(op.operands[0]), op.results[0].type
    at = memory.position(b, memref, b.each(op.operands[1:]))
    if len(type.shape) < 2:
        return memory.load(b, memref, at, b.type(type), **op.props)
    if memref.type.element is type:
        return b.unpack(type, memory.load(b, memref, at, b.packed_type(type), **op.props))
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
        memory.store(b, memref, at, b.pack(type, b.rows(value)), **op.props)
    else:
        starts = row_starts(op, b, memref, at, type)
        for (start, alignment), row in zip(starts, b.rows(value), strict=True):
            memory.store(b, memref, start, row, **{**op.props, "alignment": alignment})


@lowers("vector.maskedload")
def masked_load(op: Operation, b: Builder) -> Lowered:
    memref, step, rows = masked_rows(op, b)
    return [read_row(b, memref, at, step, mask, row, aligned) for at, mask, row, aligned in rows]


@lowers("vector.maskedstore")
def masked_store(op: Operation, b: Builder) -> None:
    memref, step, rows = masked_rows(op, b)
    for at, mask, row, alignment in rows:
        write_row(b, memref, at, step, mask, row, alignment)


@lowers("vector.type_cast")
def type_cast(op: Operation, b: Builder) -> Lowered:
    memref, type = b.memref(op["memref"]), op["result"].type
    before, after = (t.count * memory.element_bits(b, t) for t in (memref.type, type))
    if before != after:
        note = "a row of a vector in memory is padded to a power of two of bytes"
        raise op.error(f"changes the layout: {before} bits would become {after}", [note])
    return b.memref_of(type, memref.base, allocated=memref.allocated)


def base_of(op: Operation, b: Builder) -> MemRef:
    """For the ops that also take tensors."""
    if not isinstance(op["base"].type, MemRefType):
        raise op.error(f"cannot use {op['base'].type} in device code", [BUFFERIZE_FIRST])
    return b.memref(op["base"])


def inner_stride(b: Builder, memref: MemRef) -> Value:
    return memref.strides[-1] if memref.strides else b.index(1)


def masked_rows(
    op: Operation, b: Builder
) -> tuple[MemRef, Value, list[tuple[Value, Value, Value, int | None]]]:
    """For an op on `base[indices], mask, vector`: the memref, the step within a row, and each row's
    position, mask, value and alignment.
    """
    base, *indices, mask, value = op.operands
    b.check_unrolling(OPS_PER_ELEMENT * value.type.count)
    memref = b.memref(base)
    at, step = memory.position(b, memref, b.each(indices)), inner_stride(b, memref)
    if len(value.type.shape) == 1:
        return memref, step, [(at, b[mask], b[value], op.props.get("alignment"))]
    rows = zip(row_starts(op, b, memref, at, value.type), b.rows(mask), b.rows(value), strict=True)
    return memref, step, [(start, bits, row, alignment) for (start, alignment), bits, row in rows]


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
