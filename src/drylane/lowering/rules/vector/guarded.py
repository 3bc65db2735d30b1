"""Reads and writes of one row of a vector, where a mask is set."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

from drylane.dialects import llvm_types as llvm
from drylane.ir.core import Value
from drylane.lowering import control, memory
from drylane.lowering.builder import Builder
from drylane.lowering.folding import Constant, constant_of
from drylane.lowering.representation import MemRef

OPS_PER_ELEMENT = 6
"""What one guarded element becomes, here or in LLVM: a test, an address, an access, branches."""


def read_row(
    b: Builder,
    memref: MemRef,
    at: Value,
    step: Value,
    mask: Value,
    otherwise: Value,
    alignment: int | None = None,
) -> Value:
    """The elements that lie `step` apart from the position `at` on."""
    type = otherwise.type
    if step is b.index(1) or type.count == 1:
        if _suits_intrinsic(memref, mask):
            operands = memory.address_at(b, memref, at), mask, otherwise
            alignment = _intrinsic_alignment(alignment, otherwise)
            return b.emit("llvm.intr.masked.load", operands, type, alignment=alignment)
        if condition := one_condition(b, mask):
            return control.if_else(
                b,
                condition,
                lambda: [memory.load(b, memref, at, type, alignment=alignment)],
                [otherwise],
            )[0]
    return read_each(b, memref, lambda i: b.add(at, b.mul(step, i)), mask, otherwise)


def write_row(
    b: Builder,
    memref: MemRef,
    at: Value,
    step: Value,
    mask: Value,
    row: Value,
    alignment: int | None = None,
) -> None:
    if step is b.index(1) or row.type.count == 1:
        if _suits_intrinsic(memref, mask):
            memory.check_writable(b, memref)
            operands = row, memory.address_at(b, memref, at), mask
            b.effect(
                "llvm.intr.masked.store", operands, alignment=_intrinsic_alignment(alignment, row)
            )
            return
        if condition := one_condition(b, mask):
            control.if_else(
                b, condition, lambda: memory.store(b, memref, at, row, alignment=alignment)
            )
            return
    write_each(b, memref, lambda i: b.add(at, b.mul(step, i)), mask, row)


def read_each(
    b: Builder, memref: MemRef, position: Callable[[int], Value], mask: Value, otherwise: Value
) -> Value:
    """Element i comes from `position(i)`, which is computed only where the mask is set."""

    def read(row: Value, run: Sequence[int]) -> list[Value]:
        for i in run:
            row = b.insert(row, memory.load(b, memref, position(i), row.type.element), i)
        return [row]

    row = otherwise
    for condition, run in _runs(b, mask):
        (row,) = control.if_else(b, condition, partial(read, row, run), [row])
    return row


def write_each(
    b: Builder, memref: MemRef, position: Callable[[int], Value], mask: Value, row: Value
) -> None:
    def write(run: Sequence[int]) -> None:
        for i in run:
            memory.store(b, memref, position(i), b.extract(row, i))

    for condition, run in _runs(b, mask):
        control.if_else(b, condition, partial(write, run))


def both(b: Builder, mask: Value, other: Value) -> Value:
    """The `and` of two masks, or of two conditions."""
    for known, rest in ((mask, other), (other, mask)):
        if (bit := constant_of(known)) is not None:
            return rest if bit else known
    return b.and_(mask, other)


def below(b: Builder, bound: Value, count: int) -> Value:
    """The mask of `count` elements that is set below `bound`."""
    if count == 1 or constant_of(bound) is not None:
        return b.from_elements([b.icmp("sgt", bound, i) for i in range(count)])
    bounds = b.splat(bound, count)
    return b.icmp("sgt", bounds, b.const_bits(bounds.type, range(count)))


def _runs(b: Builder, mask: Value) -> Iterator[tuple[Value, list[int]]]:
    """Neighbouring elements with the same condition share a branch."""
    for condition, run in groupby(range(mask.type.count), partial(b.extract, mask)):
        yield condition, list(run)


def one_condition(b: Builder, mask: Value) -> Value | None:
    """The condition, if the mask is seen to have the same one in every element."""
    return b.extract(mask, 0) if is_splat(mask) else None


def is_splat(value: Value) -> bool:
    op = value.op
    is_shuffled = op is not None and op.name == "llvm.shufflevector" and not any(op.props["mask"])
    return is_shuffled or value.type.count == 1 or constant_of(value) is not None


def _suits_intrinsic(memref: MemRef, mask: Value) -> bool:
    """LLVM turns a masked access into branches only after optimising. That is quicker, and
    branches that it saw from the start would make it keener to unroll loops.
    """
    is_plain = memref.type.element.width in (8, 16, 32, 64) and memref.space < llvm.FAT_BUFFER
    return is_plain and not isinstance(mask, Constant)


def _intrinsic_alignment(given: int | None, row: Value) -> int:
    """The op holds it in an i32. To promise less than is known is always right."""
    return min(given or row.type.width // 8, 1 << 30)
