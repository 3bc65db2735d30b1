"""Loads and stores of elements that are packed (i4, fp4, fp6) or padded (vectors of i1 or i24)."""

from __future__ import annotations

from math import gcd
from typing import TYPE_CHECKING

from drylane.dialects import llvm_types as llvm
from drylane.ir.types import I1, I8, I16, integer, vector
from drylane.lowering import control, memory
from drylane.lowering.emitter import constant_of

if TYPE_CHECKING:
    from drylane.ir.core import Value
    from drylane.ir.types import Type
    from drylane.lowering.builder import Builder
    from drylane.lowering.representation import MemRef


def load(b: Builder, memref: MemRef, at: Value, type: Type) -> Value:
    def whole() -> list[Value]:
        pointer = memory.address_at(b, memref, at)
        stored = _stored_type(b, memref, type)
        loaded = b.emit("llvm.load", (pointer,), stored, alignment=1)
        return [_as_type(b, loaded, type)]

    def one_by_one() -> list[Value]:
        b.check_unrolling(type.count)
        found = [_load_element(b, memref, b.add(at, i), type.element) for i in range(type.count)]
        return [b.from_elements(found)] if type.is_vector else found

    return control.if_else(b, _covers_whole_bytes(b, memref, at, type), whole, one_by_one)[0]


def store(b: Builder, memref: MemRef, at: Value, value: Value) -> None:
    def whole() -> None:
        stored = _stored_type(b, memref, value.type)
        operands = _as_type(b, value, stored), memory.address_at(b, memref, at)
        b.effect("llvm.store", operands, alignment=1)

    def one_by_one() -> None:
        b.check_unrolling(value.type.count)
        for i, element in enumerate(b.elements(value)):
            _store_element(b, memref, b.add(at, i), element)

    control.if_else(b, _covers_whole_bytes(b, memref, at, value.type), whole, one_by_one)


def _stored_type(b: Builder, memref: MemRef, type: Type) -> Type:
    """The type that has the layout of the memory."""
    if memory.is_packed(memref.type.element):
        return vector(type.bits // 8, I8)
    return type.with_element(integer(memory.element_bits(b, memref.type)))


def _as_type(b: Builder, value: Value, type: Type) -> Value:
    """Packed elements keep their bits, and padded ones gain or lose some."""
    return b.bitcast(value, type) if value.type.bits == type.bits else b.resize(value, type)


def _covers_whole_bytes(b: Builder, memref: MemRef, at: Value, type: Type) -> Value:
    if not memory.is_packed(memref.type.element):
        return b.const(I1, 1)
    fewest_in_whole_bytes = 8 // gcd(type.width, 8)
    if type.bits % 8:
        return b.const(I1, 0)
    if _known_factor(at) % fewest_in_whole_bytes == 0:
        return b.const(I1, 1)
    return b.icmp("eq", b.and_(at, fewest_in_whole_bytes - 1), 0)


def _known_factor(value: Value, depth: int = 8) -> int:
    """A number that `value` is surely a multiple of; 0 if it is zero."""
    if (known := constant_of(value)) is not None:
        return abs(known)
    op = value.op
    if not depth or op is None or op.name not in ("llvm.add", "llvm.sub", "llvm.mul", "llvm.shl"):
        return 1
    left, right = (_known_factor(operand, depth - 1) for operand in op.operands)
    if op.name == "llvm.shl":
        shift = constant_of(op.operands[1]) or 0
        return left << min(max(shift, 0), 3)  # no caller asks about more than 8 elements
    return left * right if op.name == "llvm.mul" else gcd(left, right)


def _bytes_of(b: Builder, memref: MemRef, at: Value) -> tuple[list[Value], Value]:
    """The addresses of an element's first byte and, if it can have two, last; and its shift."""
    width = memref.type.element.width
    first_bit = b.mul(at, width)
    bits = [first_bit] if 8 % width == 0 else [first_bit, b.add(first_bit, width - 1)]
    pointers = [memory.advance(b, memref.base, b.ashr(bit, 3), I8) for bit in bits]
    return pointers, b.resize(b.and_(first_bit, 7), I16)


def _load_element(b: Builder, memref: MemRef, at: Value, type: Type) -> Value:
    pointers, shift = _bytes_of(b, memref, at)
    word = b.zero(I16)
    for i, pointer in enumerate(pointers):
        byte = b.emit("llvm.load", (pointer,), I8, alignment=1)
        word = b.or_(word, b.shl(b.resize(byte, I16), 8 * i))
    return b.resize(b.lshr(word, shift), type)


def _store_element(b: Builder, memref: MemRef, at: Value, value: Value) -> None:
    """Other lanes may write the rest of the byte at the same time, so this takes atomics."""
    if memref.space == llvm.FAT_BUFFER:
        note = "store vectors that start and end on a byte boundary"
        raise b.current.error("may store part of a byte, which a buffer cannot do", [note])
    pointers, shift = _bytes_of(b, memref, at)
    kept = b.xor(b.shl(b.const(I16, (1 << value.type.width) - 1), shift), -1)
    given = b.shl(b.resize(value, I16), shift)
    for i, pointer in enumerate(pointers):
        for operation, word in (("_and", kept), ("_or", given)):
            byte = b.resize(b.lshr(word, 8 * i), I8)
            b.emit("llvm.atomicrmw", (pointer, byte), I8, bin_op=operation, ordering="monotonic")
