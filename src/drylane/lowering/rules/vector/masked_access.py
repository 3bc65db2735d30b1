"""Masked loads and stores, and the operands that the other accesses under a mask share."""

from __future__ import annotations

from drylane.ir.core import Operation, Value
from drylane.ir.types import MemRefType
from drylane.lowering import memory
from drylane.lowering.builder import Builder
from drylane.lowering.representation import BUFFERIZE_FIRST, Lowered, MemRef
from drylane.lowering.rules import lowers
from drylane.lowering.rules.vector.access import row_starts
from drylane.lowering.rules.vector.guarded import OPS_PER_ELEMENT, read_row, write_row


@lowers("vector.maskedload")
def masked_load(op: Operation, b: Builder) -> Lowered:
    memref, step, rows = masked_rows(op, b)
    return [read_row(b, memref, at, step, mask, row, aligned) for at, mask, row, aligned in rows]


@lowers("vector.maskedstore")
def masked_store(op: Operation, b: Builder) -> None:
    memref, step, rows = masked_rows(op, b)
    for at, mask, row, alignment in rows:
        write_row(b, memref, at, step, mask, row, alignment)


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
