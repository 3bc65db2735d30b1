"""Addresses, loads and stores of memref elements.

Elements of fewer than 8 bits are packed, low bits first. An `i1` takes a byte, as it does upstream.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from math import gcd
from typing import Any

from drylane.dialects import llvm_types as llvm
from drylane.ir.core import Operation, Value
from drylane.ir.types import I1, I8, I16, I32, I64, MemRefType, Type, integer, vector
from drylane.lowering import control
from drylane.lowering.annotations import KEPT_BITS
from drylane.lowering.builder import Builder
from drylane.lowering.emitter import NSW
from drylane.lowering.folding import constant_of
from drylane.lowering.representation import MemRef

_DYNAMIC_INDEX = (-(1 << 31),)
BUFFER_REACH = 1 << 32
"""The bytes that the offset of a buffer instruction can address, on every chip."""
_IN_DEVICE_MEMORY = {llvm.FLAT, llvm.GLOBAL, llvm.CONSTANT, llvm.CONSTANT_32_BIT}
REACHED_BY_FLAT = {*_IN_DEVICE_MEMORY, llvm.LDS, llvm.PRIVATE}


def is_packed(element: Type) -> bool:
    return 1 < element.width < 8 and not element.is_vector


def element_bits(b: Builder, type: MemRefType) -> int:
    """From one element to the next."""
    element = type.element
    return element.width if is_packed(element) else 8 * element_layout(b, element)[0]


def element_layout(b: Builder, element: Type) -> tuple[int, int]:
    """The size and the alignment, in bytes, of an element of a source type."""
    return llvm.size_and_alignment(stored_type(b, element))


def stored_type(b: Builder, element: Type) -> Type:
    return b.type(element) if element.width and element.rank < 2 else b.types.packed_type(element)


def storage_type(b: Builder, type: MemRefType) -> llvm.ArrayType:
    """An llvm array that holds a memref of static shape and layout."""
    if not type.is_static or type.strides is None:
        raise b.current.error(f"needs a static shape and layout, not {type}")
    spans = [(size - 1) * stride for size, stride in zip(type.shape, type.strides, strict=True)]
    first = type.offset + sum(span for span in spans if span < 0)
    last = type.offset + sum(span for span in spans if span > 0)
    if type.count and first < 0:
        raise b.current.error(f"cannot hold {type}, which has elements before its start")
    count = last + 1 if type.count else 0
    if is_packed(type.element):
        return llvm.array(-(-count * type.element.width // 8), I8)
    return llvm.array(count, stored_type(b, type.element))


def position(b: Builder, memref: MemRef, indices: Sequence[Value]) -> Value:
    """How many elements lie between the memref's base and the one at these lowered indices."""
    total, zero, one = memref.offset, b.index_zero, b.index_one
    flags = () if memref.space == llvm.FAT_BUFFER else NSW  # a buffer's index may be far outside
    for index, stride in zip(indices, memref.strides, strict=False):
        if index is not zero:
            term = index if stride is one else b.binary("llvm.mul", index, stride, flags)
            total = term if total is zero else b.binary("llvm.add", total, term, flags)
    return total


def advance(b: Builder, pointer: Value, count: Value, item: Type, inbounds: bool = False) -> Value:
    """`pointer + count` items of an llvm type. `count` may be a vector."""
    if count is b.index_zero:
        return pointer
    type = count.type.with_element(pointer.type) if count.type.is_vector else pointer.type
    key = ("llvm.getelementptr", pointer, count, item, inbounds)
    return b.pure(key, (pointer, count), type, _step_props(item, inbounds))


@cache
def _step_props(item: Type, inbounds: bool) -> Mapping[str, Any]:
    flags = {"noWrapFlags": ("inbounds",)} if inbounds else {}
    return {"rawConstantIndices": _DYNAMIC_INDEX, "elem_type": item, **flags}


def address_at(b: Builder, memref: MemRef, at: Value, inbounds: bool = False) -> Value:
    """The address of the element at a `position`; of a packed one, that of its first byte."""
    element = memref.type.element
    if memref.space == llvm.FAT_BUFFER:
        inbounds = False
        check_buffer_offset(b, (constant_of(at) or 0) * element_bits(b, memref.type) // 8)
    if is_packed(element):
        return advance(b, memref.base, b.ashr(_first_bit(b, memref, at), 3), I8, inbounds)
    return advance(b, memref.base, at, stored_type(b, element), inbounds)


def check_buffer_offset(b: Builder, offset: int) -> None:
    """One that wraps to the top of the range is let be: kernels mask lanes with such indices."""
    if abs(offset) >= BUFFER_REACH and offset % BUFFER_REACH < BUFFER_REACH // 2:
        note = f"a buffer's offsets have 32 bits, so it would access byte {offset % BUFFER_REACH}"
        raise b.current.error(f"has an offset of {offset} bytes, which is past 4 GiB", [note])


def address(b: Builder, memref: MemRef, indices: Sequence[Value], inbounds: bool = False) -> Value:
    return address_at(b, memref, position(b, memref, indices), inbounds)


def load(
    b: Builder,
    memref: MemRef,
    at: Value,
    type: Type,
    alignment: int | None = None,
    nontemporal: bool = False,
) -> Value:
    """An element, or a 1-D vector of those that follow it in memory, from a `position`.

    `type` is the lowered type.
    """
    item = stored_type(b, memref.type.element)
    props = _access_props(item, type, alignment, nontemporal)
    if props is None:
        return _load_narrow(b, memref, at, type)
    op = Operation("llvm.load", (_accessed(b, memref, at, item),), (type,), props, b.loc)
    b.ops.append(op)
    return op.results[0]


def store(
    b: Builder,
    memref: MemRef,
    at: Value,
    value: Value,
    alignment: int | None = None,
    nontemporal: bool = False,
) -> None:
    check_writable(b, memref)
    item = stored_type(b, memref.type.element)
    props = _access_props(item, value.type, alignment, nontemporal)
    if props is None:
        _store_narrow(b, memref, at, value)
    else:
        operands = value, _accessed(b, memref, at, item)
        b.ops.append(Operation("llvm.store", operands, (), props, b.loc))


def check_writable(b: Builder, memref: MemRef) -> None:
    """LLVM would drop the write, and say nothing."""
    if memref.space == llvm.CONSTANT:
        raise b.current.error(f"writes to {memref.type}, which is in constant memory")


def can_cast(source: int, result: int) -> bool:
    """Whether LLVM can cast a pointer from the one address space to the other."""
    spaces = source, result
    return (
        source == result
        or _IN_DEVICE_MEMORY.issuperset(spaces)
        or (llvm.FLAT in spaces and REACHED_BY_FLAT.issuperset(spaces))
        or spaces == (llvm.BUFFER_RESOURCE, llvm.FAT_BUFFER)
    )


def space_of(pointer: Value) -> int:
    """Of a pointer, or of a vector of them."""
    return pointer.type.element.space  # type: ignore[attr-defined, no-any-return]


def origin_space(pointer: Value) -> int:
    """A flat pointer may be seen to come from the stack or from LDS."""
    while pointer.op and pointer.op.name in ("llvm.getelementptr", "llvm.addrspacecast"):
        pointer = pointer.op.operands[0]
    return space_of(pointer)


def atomic(b: Builder, name: str, operands: Sequence[Value], type: Type, **props: Any) -> Value:
    """An `llvm.atomicrmw` or an `llvm.cmpxchg`.

    On gfx1250 LLVM cannot select one of under 32 bits that it finds to be on private memory. There
    it gets a flat pointer, and is volatile so that the pointer stays flat.
    """
    pointer, *data = operands
    is_at_risk = data[0].type.bits < 32 and space_of(pointer) in (llvm.FLAT, llvm.PRIVATE)
    if is_at_risk and b.has("globally-addressable-scratch"):
        pointer, props["volatile_"] = in_space(b, pointer, llvm.pointer()), True
    return b.emit(name, (pointer, *data), type, **props)


def in_space(b: Builder, pointer: Value, type: llvm.PointerType) -> Value:
    """The same place, as a pointer of another address space."""
    if not can_cast(space_of(pointer), type.space):
        raise b.current.error(f"cannot cast {pointer.type} to {type}: they are different memories")
    return b.cast("llvm.addrspacecast", pointer, type)


def private_array(b: Builder, item: Type, count: int, alignment: int | None = None) -> Value:
    """Private memory for `count` items of an llvm type, set aside once for the whole function."""
    props: dict[str, Any] = {"elem_type": item} | ({"alignment": alignment} if alignment else {})
    size = b.const(I32 if count < 1 << 31 else integer(64), count)
    alloca = Operation("llvm.alloca", (size,), (llvm.pointer(llvm.PRIVATE),), props, b.loc)
    b.entry.ops.insert(0, alloca)
    return alloca.result


def _accessed(b: Builder, memref: MemRef, at: Value, item: Type) -> Value:
    if memref.space < llvm.FAT_BUFFER:
        return advance(b, memref.base, at, item, True)
    if memref.space > llvm.FAT_BUFFER:
        raise b.current.error(f"cannot reach into {memref.type}", ["use the fat_raw_buffer space"])
    return address_at(b, memref, at)


@cache
def _access_props(
    item: Type, type: Type, alignment: int | None, nontemporal: bool
) -> Mapping[str, Any] | None:
    """None where LLVM would not lay `type` out as a memref of `item`s does, or would see an i33
    in a slot of 64 bits, which it aborts on when it moves the stack into registers.
    """
    has_gaps = item is I1 or item.width & item.width - 1
    is_padded = has_gaps and item.is_integer and (type.is_vector or item.width > 8)
    if is_packed(item) or is_padded:
        return None
    # A vector in a memref is aligned only as its elements are.
    props = {"alignment": alignment or llvm.size_and_alignment(item)[1]}
    return props | {"nontemporal": True} if nontemporal else props


# Elements that are packed (i4, fp4, fp6) or padded (i24, or a vector of i1)


def _load_narrow(b: Builder, memref: MemRef, at: Value, type: Type) -> Value:
    def whole() -> list[Value]:
        pointer = address_at(b, memref, at)
        stored = _narrow_type(b, memref, type)
        loaded = b.emit("llvm.load", (pointer,), stored, alignment=_alignment(b, memref))
        return [_as_type(b, loaded, type)]

    def one_by_one() -> list[Value]:
        b.check_unrolling(type.count)
        found = [_load_element(b, memref, b.add(at, i), type.element) for i in range(type.count)]
        return [b.from_elements(found)] if type.is_vector else found

    return control.if_else(b, _covers_whole_bytes(b, memref, at, type), whole, one_by_one)[0]


def _store_narrow(b: Builder, memref: MemRef, at: Value, value: Value) -> None:
    def whole() -> None:
        stored = _narrow_type(b, memref, value.type)
        operands = _as_type(b, value, stored), address_at(b, memref, at)
        b.effect("llvm.store", operands, alignment=_alignment(b, memref))

    def one_by_one() -> None:
        b.check_unrolling(value.type.count)
        for i, element in enumerate(b.elements(value)):
            _store_element(b, memref, b.add(at, i), element)

    control.if_else(b, _covers_whole_bytes(b, memref, at, value.type), whole, one_by_one)


def _alignment(b: Builder, memref: MemRef) -> int:
    return element_layout(b, memref.type.element)[1]


def _narrow_type(b: Builder, memref: MemRef, type: Type) -> Type:
    """The type that has the layout of the memory."""
    if is_packed(memref.type.element):
        return vector(type.bits // 8, I8)
    return type.with_element(integer(element_bits(b, memref.type)))


def _as_type(b: Builder, value: Value, type: Type) -> Value:
    """Packed elements keep their bits, and padded ones gain or lose some."""
    return b.bitcast(value, type) if value.type.bits == type.bits else b.resize(value, type)


def _covers_whole_bytes(b: Builder, memref: MemRef, at: Value, type: Type) -> Value:
    if is_packed(memref.type.element) and type.bits % 8:
        return b.const(I1, 0)
    return starts_a_byte(b, memref, at)


def starts_a_byte(b: Builder, memref: MemRef, at: Value) -> Value:
    fewest_in_whole_bytes = 8 // gcd(element_bits(b, memref.type), 8)
    if _known_factor(at) % fewest_in_whole_bytes == 0:
        return b.const(I1, 1)
    return b.icmp("eq", b.and_(at, fewest_in_whole_bytes - 1), 0)


def _first_bit(b: Builder, memref: MemRef, at: Value) -> Value:
    """In 64 bits, since a count of bits may not fit an index of 32."""
    return b.mul(b.resize(at, I64, signed=True), memref.type.element.width)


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
    first_bit = _first_bit(b, memref, at)
    bits = [first_bit] if 8 % width == 0 else [first_bit, b.add(first_bit, width - 1)]
    pointers = [advance(b, memref.base, b.ashr(bit, 3), I8) for bit in bits]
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
        keep, give = (b.resize(b.lshr(word, 8 * i), I8) for word in (kept, given))
        if origin_space(pointer) == llvm.PRIVATE:
            old = b.emit("llvm.freeze", (b.emit("llvm.load", (pointer,), I8, alignment=1),), I8)
            b.effect("llvm.store", (b.or_(b.and_(old, keep), give), pointer), alignment=1)
            continue
        for operation, byte in (("_and", keep), ("_or", give)):
            atomic(b, "llvm.atomicrmw", (pointer, byte), I8, bin_op=operation, ordering="monotonic")
        b.annotate(KEPT_BITS, keep)
