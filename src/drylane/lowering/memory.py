"""Addresses, loads and stores of memref elements.

Elements of fewer than 8 bits are packed, low bits first. An `i1` takes a byte, as it does upstream.
"""

from __future__ import annotations

from drylane.dialects import llvm_types as llvm
from drylane.ir.core import Operation
from drylane.ir.types import I1, I8, I32, integer
from drylane.lowering.folding import NSW

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from drylane.ir.core import Value
    from drylane.ir.types import MemRefType, Type
    from drylane.lowering.builder import Builder
    from drylane.lowering.representation import MemRef

_DYNAMIC_INDEX = (-(1 << 31),)
_REACHED_BY_FLAT = {llvm.FLAT, llvm.GLOBAL, llvm.LDS, llvm.CONSTANT, llvm.PRIVATE}
_ALSO_CASTABLE = ({llvm.GLOBAL, llvm.CONSTANT}, {llvm.BUFFER_RESOURCE, llvm.FAT_BUFFER})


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
    return b.type(element) if element.width and not element.is_vector else b.packed_type(element)


def storage_type(b: Builder, type: MemRefType) -> llvm.ArrayType:
    """An llvm array that holds a memref of static shape and layout."""
    if not type.is_static or type.strides is None:
        raise b.current.error(f"needs a static shape and layout, not {type}")
    reach = sum((size - 1) * stride for size, stride in zip(type.shape, type.strides, strict=True))
    count = type.offset + reach + 1 if type.count else 0
    if is_packed(type.element):
        return llvm.array(-(-count * type.element.width // 8), I8)
    return llvm.array(count, stored_type(b, type.element))


def position(b: Builder, memref: MemRef, indices: Sequence[Value]) -> Value:
    """How many elements lie between the memref's base and the one at these lowered indices."""
    total = memref.offset
    flags = () if memref.space == llvm.FAT_BUFFER else NSW  # a buffer's index may be far outside
    for index, stride in zip(indices, memref.strides, strict=False):
        total = b.binary("llvm.add", total, b.binary("llvm.mul", index, stride, flags), flags)
    return total


def advance(b: Builder, pointer: Value, count: Value, item: Type, inbounds: bool = False) -> Value:
    """`pointer + count` items of an llvm type. `count` may be a vector."""
    if count is b.index(0):
        return pointer
    props: dict[str, Any] = {"rawConstantIndices": _DYNAMIC_INDEX, "elem_type": item}
    if inbounds:
        props["noWrapFlags"] = ("inbounds",)
    key = ("llvm.getelementptr", pointer, count, item, inbounds)
    return b.pure(key, (pointer, count), count.type.with_element(pointer.type), props)


def address_at(b: Builder, memref: MemRef, at: Value, inbounds: bool = False) -> Value:
    """The address of the element at a `position`; of a packed one, that of its first byte."""
    element = memref.type.element
    inbounds = inbounds and memref.space != llvm.FAT_BUFFER
    if is_packed(element):
        return advance(b, memref.base, b.ashr(b.mul(at, element.width), 3), I8, inbounds)
    return advance(b, memref.base, at, stored_type(b, element), inbounds)


def address(b: Builder, memref: MemRef, indices: Sequence[Value], inbounds: bool = False) -> Value:
    return address_at(b, memref, position(b, memref, indices), inbounds)


def load(b: Builder, memref: MemRef, at: Value, type: Type, **access: Any) -> Value:
    """An element, or a 1-D vector of those that follow it in memory, from a `position`.

    `type` is the lowered type. `access` is `alignment` and `nontemporal`.
    """
    element = memref.type.element
    if is_packed(element) or _has_gaps(element, type):
        from drylane.lowering import narrow_memory

        return narrow_memory.load(b, memref, at, type)
    pointer = _accessible_address(b, memref, at, type)
    b.ops.append(Operation("llvm.load", (pointer,), (type,), _access(b, element, **access), b.loc))
    return b.ops[-1].results[0]


def store(b: Builder, memref: MemRef, at: Value, value: Value, **access: Any) -> None:
    element = memref.type.element
    if is_packed(element) or _has_gaps(element, value.type):
        from drylane.lowering import narrow_memory

        narrow_memory.store(b, memref, at, value)
    else:
        pointer = _accessible_address(b, memref, at, value.type)
        b.effect("llvm.store", (value, pointer), **_access(b, element, **access))


def in_space(b: Builder, pointer: Value, type: Type) -> Value:
    """The same place, as a pointer of another address space."""
    spaces = {getattr(pointer.type, "space", None), getattr(type, "space", None)}
    via_flat = llvm.FLAT in spaces and spaces <= _REACHED_BY_FLAT
    if len(spaces) > 1 and not via_flat and spaces not in _ALSO_CASTABLE:
        raise b.current.error(f"cannot cast {pointer.type} to {type}: they are different memories")
    return b.cast("llvm.addrspacecast", pointer, type)


def private_array(b: Builder, item: Type, count: int, alignment: int | None = None) -> Value:
    """Private memory for `count` items of an llvm type, set aside once for the whole function."""
    props: dict[str, Any] = {"elem_type": item} | ({"alignment": alignment} if alignment else {})
    size = b.const(I32 if count < 1 << 31 else integer(64), count)
    alloca = Operation("llvm.alloca", (size,), (llvm.pointer(llvm.PRIVATE),), props, b.loc)
    b.entry.ops.insert(0, alloca)
    return alloca.result


def _has_gaps(element: Type, type: Type) -> bool:
    """Whether `type` is a vector that LLVM would pack more tightly than the memref holds it."""
    width = element.width
    return type.is_vector and not element.is_vector and (element is I1 or bool(width & width - 1))


def _accessible_address(b: Builder, memref: MemRef, at: Value, type: Type) -> Value:
    if memref.space > llvm.FAT_BUFFER:
        raise b.current.error(f"cannot reach into {memref.type}", ["use the fat_raw_buffer space"])
    return address_at(b, memref, at, inbounds=True)


def _access(
    b: Builder, element: Type, alignment: int | None = None, nontemporal: bool = False
) -> dict[str, Any]:
    # A vector in a memref is aligned only as its elements are.
    props: dict[str, Any] = {"alignment": alignment or element_layout(b, element)[1]}
    if nontemporal:
        props["nontemporal"] = True
    return props
