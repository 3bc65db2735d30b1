"""`vector.transfer_read` and `vector.transfer_write`.

Memory is accessed in its own order, which is also that of the mask. The permutation and the
broadcasts happen in registers.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import prod

from drylane.dialects.vector.transfers import mask_axes
from drylane.ir.core import Operation, Value
from drylane.ir.types import I1, Type, row_major_strides, vector
from drylane.lowering import control, memory
from drylane.lowering.builder import Builder
from drylane.lowering.representation import parts_of
from drylane.lowering.rules import lowers
from drylane.lowering.rules.vector.guarded import (
    OPS_PER_ELEMENT,
    below,
    both,
    one_condition,
    read_row,
    write_row,
)
from drylane.lowering.rules.vector.masked_access import base_of
from drylane.lowering.rules.vector.views import view


class _Transfer:
    """`shape` is the vector's as memory has it: without broadcasts, and in the memref's order."""

    def __init__(self, op: Operation, b: Builder, moved: Type, outer_mask: Sequence[Value]) -> None:
        self.b = b
        self.memref = base_of(op, b)
        self.element = element = self.memref.type.element
        outer_rank = moved.rank - element.rank
        if moved.element is not element.element or moved.shape[outer_rank:] != element.shape:
            note = "transfer the memref's own elements, and use vector.bitcast on them"
            raise op.error(f"cannot reinterpret elements of {element} as {moved}", [note])
        map = op["permutation_map"]
        self._axes = mask_axes(map)
        self.order = [*self._axes, *range(outer_rank, moved.rank)]
        """The vector's axis for each of `shape`."""
        self.shape = [moved.shape[axis] for axis in self.order]
        b.check_unrolling(OPS_PER_ELEMENT * prod(self.shape))
        indices = b.each(op["indices"])
        self._start = memory.position(b, self.memref, indices)
        dimensions = [map.positions[axis] for axis in self._axes]
        self._strides = [self.memref.strides[d] for d in dimensions]
        self._room = [
            None if op["in_bounds"][axis] else b.sub(self.memref.sizes[d], indices[d])
            for axis, d in zip(self._axes, dimensions, strict=True)
        ]
        self._masks = [rows for rows in (op["mask"] and b.rows(op["mask"]), outer_mask) if rows]

    def points(self, rank: int) -> list[tuple[Value, Value]]:
        """Each point of the first `rank` dimensions: its position, and whether it is in bounds."""
        b = self.b
        found = [(self._start, b.const_bits(I1, 1))]
        for size, stride, room in zip(self.shape[:rank], self._strides, self._room, strict=False):
            found = [
                (b.add(at, b.mul(stride, i)), both(b, ok, b.icmp("sgt", room, i)) if room else ok)
                for at, ok in found
                for i in range(size)
            ]
        return found

    def elements(self) -> list[tuple[Value, Value]]:
        """For each element in a memref of vectors: its position, and whether it is accessed."""
        b, found = self.b, self.points(len(self._axes))
        for rows in self._masks:
            bits = [bit for row in rows for bit in b.elements(row)]
            found = [(at, both(b, ok, bit)) for (at, ok), bit in zip(found, bits, strict=True)]
        return found

    def each_row(
        self, access: Callable[[int, Value, Value, Value], Sequence[Value] | None]
    ) -> list[Value]:
        """`access` takes the number of a row in a memref of scalars, its position, step and mask.

        A lane that has all of a row gets a mask that is seen to be full, and so one wide access.
        """
        b = self.b
        results: list[Value] = []
        count, step, room = 1, b.index(1), None
        if self.shape:
            count, step, room = self.shape[-1], self._strides[-1], self._room[-1]
        full = b.const_bits(vector(count, I1), 1)
        inside = below(b, room, count) if room else full
        for i, (at, ok) in enumerate(self.points(max(len(self.shape) - 1, 0))):
            mask = both(b, b.splat(ok, count), inside)
            is_full = both(b, ok, b.icmp("sge", room, count)) if room else ok
            for rows in self._masks:
                mask = both(b, mask, rows[i])
                is_full = reduce(partial(both, b), b.elements(rows[i]), is_full)
            if b.is_partial or step is not b.index_one or one_condition(b, mask):
                is_full = b.const(I1, 0)
            wide, masked = (partial(access, i, at, step, bits) for bits in (full, mask))
            results += control.if_else(b, is_full, wide, masked)
        return results


@lowers("vector.transfer_read")
def transfer_read(op: Operation, b: Builder, outer_mask: Sequence[Value] = ()) -> list[Value]:
    transfer = _Transfer(op, b, op.result.type, outer_mask)
    memref, element, padding = transfer.memref, transfer.element, b.rows(op["padding"])

    def read_element(at: Value) -> list[Value]:
        return parts_of(
            b.types.unpack(element, memory.load(b, memref, at, b.types.packed_type(element)))
        )

    rows: list[Value] = []
    if element.is_vector:
        for at, ok in transfer.elements():
            rows += control.if_else(b, ok, partial(read_element, at), padding)
    else:
        rows = transfer.each_row(
            lambda _, at, step, mask: [
                read_row(b, memref, at, step, mask, b.splat(padding[0], mask.type.count))
            ]
        )
    return in_vector_order(op, b, rows, transfer.order)


@lowers("vector.transfer_write")
def transfer_write(op: Operation, b: Builder, outer_mask: Sequence[Value] = ()) -> None:
    value = op["valueToStore"]
    transfer = _Transfer(op, b, value.type, outer_mask)
    memref, element, rows = transfer.memref, transfer.element, b.rows(value)
    if transfer.order:
        strides = row_major_strides(value.type.shape)
        rows = view(b, rows, transfer.shape, [strides[axis] for axis in transfer.order])
    if element.is_vector:
        count = len(b.types.part_types(element))
        for i, (at, ok) in enumerate(transfer.elements()):
            packed = b.types.pack(element, rows[i * count : (i + 1) * count])
            control.if_else(b, ok, partial(memory.store, b, memref, at, packed))
    else:
        transfer.each_row(lambda i, at, step, mask: write_row(b, memref, at, step, mask, rows[i]))


def in_vector_order(
    op: Operation, b: Builder, rows: Sequence[Value], order: Sequence[int]
) -> list[Value]:
    """Permute and broadcast rows whose dimensions are the axes `order` of the op's result."""
    shape = op.result.type.shape
    strides = dict(zip(order, row_major_strides([shape[axis] for axis in order]), strict=True))
    return view(b, rows, shape or (1,), [strides.get(axis, 0) for axis in range(len(shape) or 1)])
