"""Masked loads and stores, and the operands that the other accesses under a mask share."""

from __future__ import annotations

from functools import partial, reduce

from drylane.dialects.llvm_types import GLOBAL
from drylane.ir.core import Operation, Value
from drylane.ir.types import MemRefType
from drylane.lowering import control, memory
from drylane.lowering.builder import Builder
from drylane.lowering.folding import Constant
from drylane.lowering.representation import BUFFERIZE_FIRST, Lowered, MemRef
from drylane.lowering.rules import lowers
from drylane.lowering.rules.vector.access import row_starts
from drylane.lowering.rules.vector.guarded import (
    OPS_PER_ELEMENT,
    is_splat,
    one_condition,
    read_row,
    write_row,
)

_WIDEST_BITS = 128


@lowers("vector.maskedload")
def masked_load(op: Operation, b: Builder) -> Lowered:
    memref, step, rows = masked_rows(op, b)

    def read(at: Value, mask: Value, otherwise: Value, alignment: int | None) -> Value:
        under = partial(read_row, b, memref, at, step, alignment=alignment)
        if not (split := _split(b, memref, step, mask)):
            return under(mask, otherwise)
        whole, is_ragged = split
        row = under(whole, otherwise)
        return control.if_else(b, is_ragged, lambda: [under(mask, row)], [row])[0]

    return [read(*row) for row in rows]


@lowers("vector.maskedstore")
def masked_store(op: Operation, b: Builder) -> None:
    memref, step, rows = masked_rows(op, b)
    for at, mask, row, alignment in rows:
        under = partial(write_row, b, memref, at, step, row=row, alignment=alignment)
        if split := _split(b, memref, step, mask):
            whole, is_ragged = split
            under(whole)
            control.if_else(b, is_ragged, partial(under, mask))
        else:
            under(mask)


def _split(b: Builder, memref: MemRef, step: Value, mask: Value) -> tuple[Value, Value] | None:
    """A mask for the lanes that have the whole row, which take one wide access; and whether a lane
    has only a part, which it takes element by element. That folds away where LLVM sees it cannot.

    It pays in global memory, for a row that fills the widest access. A buffer would check the range
    of a wide access differently.
    """
    count = mask.type.count
    pays = memref.space <= GLOBAL and count * memory.element_bits(b, memref.type) >= _WIDEST_BITS
    if b.is_partial or not pays or step is not b.index_one or one_condition(b, mask):
        return None
    bits = [b.extract(mask, i) for i in ((0, count - 1) if _is_prefix(mask) else range(count))]
    has_all, has_any = reduce(b.and_, bits), reduce(b.or_, bits)
    return b.splat(has_all, count), b.xor(has_any, has_all)


def _is_prefix(mask: Value, depth: int = 4) -> bool:
    """Whether no element is set after one that is not, as in a test of indices against a size."""
    op = mask.op
    if op and op.name == "llvm.and" and depth:
        return all(_is_prefix(each, depth - 1) for each in op.operands)
    if op and op.name == "llvm.icmp" and op["predicate"] in ("slt", "sgt"):
        indices, size = op.operands if op["predicate"] == "slt" else op.operands[::-1]
        add = indices.op
        if add and add.name == "llvm.add" and "nsw" in (add["overflowFlags"] or ()):
            indices = add.operands[1] if is_splat(add.operands[0]) else indices
        rises = isinstance(indices, Constant) and indices.value == tuple(range(mask.type.count))
        return rises and is_splat(size) and size.type.width >= 32
    return is_splat(mask)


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
