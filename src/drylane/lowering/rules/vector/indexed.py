"""Accesses in which each element has a position of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import TypeAlias

from drylane.ir.core import Operation, Value
from drylane.lowering import memory
from drylane.lowering.builder import Builder
from drylane.lowering.representation import MemRef
from drylane.lowering.rules import lowers
from drylane.lowering.rules.vector.guarded import OPS_PER_ELEMENT, both, read_each, write_each
from drylane.lowering.rules.vector.masked_access import base_of, inner_stride, masked_rows

Rows: TypeAlias = Iterator[tuple[MemRef, Callable[[int], Value], Value, Value]]


@lowers("vector.gather")
def gather(op: Operation, b: Builder, outer_mask: Sequence[Value] = ()) -> list[Value]:
    return [read_each(b, *row) for row in _indexed_rows(op, b, outer_mask)]


@lowers("vector.scatter")
def scatter(op: Operation, b: Builder) -> None:
    for row in _indexed_rows(op, b):
        write_each(b, *row)


@lowers("vector.expandload")
def expand_load(op: Operation, b: Builder) -> list[Value]:
    return [read_each(b, *row) for row in _compressed_rows(op, b)]


@lowers("vector.compressstore")
def compress_store(op: Operation, b: Builder) -> None:
    for row in _compressed_rows(op, b):
        write_each(b, *row)


def _indexed_rows(op: Operation, b: Builder, outer_mask: Sequence[Value] = ()) -> Rows:
    memref = base_of(op, b)
    *_, indices, mask, value = op.operands
    b.check_unrolling(OPS_PER_ELEMENT * value.type.count)
    start, step = memory.position(b, memref, b.each(op["offsets"])), inner_stride(b, memref)
    signed = not indices.type.element.text.startswith("u")

    def position(row: Value, i: int) -> Value:
        return b.add(start, b.mul(b.resize(b.extract(row, i), b.index_type, signed), step))

    masks = list(map(partial(both, b), b.rows(mask), outer_mask)) or b.rows(mask)
    for row, bits, data in zip(b.rows(indices), masks, b.rows(value), strict=True):
        yield memref, partial(position, row), bits, data


def _compressed_rows(op: Operation, b: Builder) -> Rows:
    memref, step, rows = masked_rows(op, b)
    for at, mask, row, _ in rows:
        steps = [b.select(bit, step, b.index(0)) for bit in b.elements(mask)[:-1]]
        yield memref, list(accumulate(steps, b.add, initial=at)).__getitem__, mask, row
