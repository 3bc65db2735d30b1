"""Addresses, loads and stores of memref elements.

Elements of fewer than 8 bits are packed, low bits first. An `i1` takes a byte, as it does upstream.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from drylane.dialects import llvm_types as llvm
from drylane.ir.core import Operation
from drylane.ir.types import I1, I8, I32, integer
from drylane.lowering.folding import NSW

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from drylane.ir.core import Value
    from drylane.ir.types import MemRefType, Type
    from drylane.lowering.builder import Builder
    from drylane.lowering.representation import MemRef

_DYNAMIC_INDEX = (-(1 << 31),)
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
    return b.type(element) if element.width and element.rank < 2 else b.packed_type(element)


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
    inbounds = inbounds and memref.space != llvm.FAT_BUFFER
    if is_packed(element):
        return advance(b, memref.base, b.ashr(b.mul(at, element.width), 3), I8, inbounds)
    return advance(b, memref.base, at, stored_type(b, element), inbounds)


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
        from drylane.lowering import narrow_memory

        return narrow_memory.load(b, memref, at, type)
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
        from drylane.lowering import narrow_memory

        narrow_memory.store(b, memref, at, value)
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
    if memref.space > llvm.FAT_BUFFER:
        raise b.current.error(f"cannot reach into {memref.type}", ["use the fat_raw_buffer space"])
    return advance(b, memref.base, at, item, memref.space != llvm.FAT_BUFFER)


@cache
def _access_props(
    item: Type, type: Type, alignment: int | None, nontemporal: bool
) -> Mapping[str, Any] | None:
    """None where LLVM would not lay `type` out as a memref of `item`s does."""
    has_gaps = item is I1 or item.width & item.width - 1
    if is_packed(item) or (type.is_vector and not item.is_vector and has_gaps):
        return None
    # A vector in a memref is aligned only as its elements are.
    props = {"alignment": alignment or llvm.size_and_alignment(item)[1]}
    return props | {"nontemporal": True} if nontemporal else props
