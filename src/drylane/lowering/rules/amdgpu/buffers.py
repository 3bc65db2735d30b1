"""Raw buffer loads and stores, of any width and element type."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from drylane.ir.core import Operation, Value
from drylane.ir.types import I32, Type, integer, vector
from drylane.lowering import bits, control, memory
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.addressing import Access


@lowers("amdgpu.raw_buffer_load")
def load(op: Operation, b: Builder) -> Value:
    access = Access(op, b)
    return _either(access, lambda: [_load_bytes(access)], lambda: [_load_elements(access)])[0]


@lowers("amdgpu.raw_buffer_store")
def store(op: Operation, b: Builder) -> None:
    access, value = Access(op, b), b[op.operands[0]]
    _either(access, lambda: _store_bytes(access, value), lambda: _store_elements(access, value))


def _either(
    access: Access,
    whole_bytes: Callable[[], Sequence[Value] | None],
    one_by_one: Callable[[], Sequence[Value] | None],
) -> Sequence[Value]:
    """Elements of under 8 bits may begin or end inside a byte, which no instruction can address."""
    if access.element_bits >= 8:
        return whole_bytes() or ()
    if access.type.bits % 8:
        return one_by_one() or ()
    return control.if_else(access.b, access.starts_a_byte(), whole_bytes, one_by_one)


def _stored_type(access: Access) -> Type:
    """The value with its elements as wide as memory holds them: an i1 takes a byte."""
    type = access.type
    is_padded = type.width != access.element_bits
    return type.with_element(integer(access.element_bits)) if is_padded else type


def _pieces(type: Type) -> list[tuple[int, Type]]:
    """The instructions that move `type`: where each starts, in bytes, and what it moves."""
    if type.bits <= 128 and (type.width >= 32 or not type.is_vector):
        return [(0, type.element if type.count == 1 else type)]
    pieces: list[tuple[int, Type]] = []
    start, end = 0, type.bits // 8
    while start < end:
        size = next(size for size in (16, 12, 8, 4, 2, 1) if size <= end - start)
        pieces.append((start, vector(size // 4, I32) if size > 4 else integer(8 * size)))
        start += size
    return pieces


def _load_bytes(access: Access) -> Value:
    b, stored = access.b, _stored_type(access)
    loaded = [(start, access.emit("load", to=type, skip=start)) for start, type in _pieces(stored)]
    joined = loaded[0][1]
    if len(loaded) > 1:
        joined = b.zero(integer(stored.bits))
        for start, piece in loaded:
            joined = b.or_(joined, b.shl(bits.to_integer(b, piece, stored.bits), 8 * start))
    return b.resize(b.bitcast(joined, stored), access.type)


def _store_bytes(access: Access, value: Value) -> None:
    b = access.b
    value = b.resize(value, _stored_type(access))
    for start, type in _pieces(value.type):
        if type.bits == value.type.bits:
            piece = b.bitcast(value, type)
        else:
            piece = bits.from_integer(b, b.lshr(bits.to_integer(b, value), 8 * start), type)
        access.emit("store", piece, skip=start)


def _load_elements(access: Access) -> Value:
    b, type = access.b, access.type
    packed = integer(type.bits)

    def step(i: Value, carried: Sequence[Value]) -> list[Value]:
        [element] = access.if_in_range(
            i, lambda at: [memory.load(b, access.memref, at, type.element)], [b.zero(type.element)]
        )
        shift = b.resize(b.mul(i, type.width), packed)
        return [b.or_(carried[0], b.shl(b.resize(element, packed), shift))]

    return b.bitcast(control.for_range(b, b.i32(type.count), step, [b.zero(packed)])[0], type)


def _store_elements(access: Access, value: Value) -> None:
    b, type = access.b, access.type
    packed = bits.to_integer(b, value)

    def step(i: Value, carried: Sequence[Value]) -> None:
        shift = b.resize(b.mul(i, type.width), packed.type)
        element = b.resize(b.lshr(packed, shift), type.element)
        access.if_in_range(i, lambda at: memory.store(b, access.memref, at, element))

    control.for_range(b, b.i32(type.count), step)
