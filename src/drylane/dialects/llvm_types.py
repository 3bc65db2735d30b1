"""The types of the llvm dialect, and their layout in memory.

They stand apart from its ops, since most stages need only them.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from drylane.ir.attributes import quoted
from drylane.ir.types import Type, opaque, unique

# AMDGPU's address spaces
FLAT = 0
GLOBAL = 1
REGION = 2
LDS = 3
CONSTANT = 4
PRIVATE = 5
CONSTANT_32_BIT = 6
FAT_BUFFER = 7
BUFFER_RESOURCE = 8
STRUCTURED_BUFFER = 9

_POINTER_BITS = {
    **dict.fromkeys((REGION, LDS, PRIVATE, CONSTANT_32_BIT), 32),
    FAT_BUFFER: 160,
    BUFFER_RESOURCE: 128,
    STRUCTURED_BUFFER: 192,
}
_FLOATS = ("bf16", "f16", "f32", "f64", "f80", "f128")


class PointerType(Type):
    __slots__ = ("space",)

    def __init__(self, space: int) -> None:
        text = f"!llvm.ptr<{space}>" if space else "!llvm.ptr"
        super().__init__(text, _POINTER_BITS.get(space, 64))
        self.space = space


class ArrayType(Type):
    __slots__ = ("item", "length")

    def __init__(self, length: int, item: Type) -> None:
        super().__init__(f"!llvm.array<{length} x {_inner(item)}>")
        self.length = length
        self.item = item


class StructType(Type):
    __slots__ = ("fields", "is_packed", "name")

    def __init__(self, fields: tuple[Type, ...], is_packed: bool, name: str | None) -> None:
        prefix = ("" if name is None else f"{quoted(name)}, ") + ("packed " if is_packed else "")
        super().__init__(f"!llvm.struct<{prefix}({', '.join(map(_inner, fields))})>")
        self.fields = fields
        self.is_packed = is_packed
        self.name = name


class LLVMFunctionType(Type):
    """`results` is empty where `result` is void, so that it reads like a builtin function type."""

    __slots__ = ("inputs", "is_variadic", "result", "results")

    def __init__(self, result: Type, inputs: tuple[Type, ...], is_variadic: bool) -> None:
        spelled = [*map(_inner, inputs), *(["..."] if is_variadic else [])]
        super().__init__(f"!llvm.func<{_inner(result)} ({', '.join(spelled)})>")
        self.result = result
        self.results = () if result is VOID else (result,)
        self.inputs = inputs
        self.is_variadic = is_variadic


VOID = opaque("!llvm.void")
_POINTERS: dict[int, PointerType] = {}


def pointer(space: int = FLAT) -> PointerType:
    if space not in _POINTERS:
        _POINTERS[space] = unique(PointerType(space))
    return _POINTERS[space]


def array(length: int, item: Type) -> ArrayType:
    return unique(ArrayType(length, item))


def struct(fields: Iterable[Type], packed: bool = False, name: str | None = None) -> StructType:
    return unique(StructType(tuple(fields), packed, name))


def llvm_function(result: Type, inputs: Iterable[Type], variadic: bool = False) -> LLVMFunctionType:
    return unique(LLVMFunctionType(result, tuple(inputs), variadic))


def is_llvm_value_type(type: Type) -> bool:
    """Whether LLVM IR has values of this type."""
    if type.is_vector:
        return type.rank == 1 and is_llvm_value_type(type.element)
    if isinstance(type, ArrayType):
        return is_llvm_value_type(type.item)
    if isinstance(type, StructType):
        return all(map(is_llvm_value_type, type.fields))
    return type.is_signless or type.text in _FLOATS or isinstance(type, PointerType)


@cache
def leaves(type: Type) -> frozenset[Type]:
    """The scalars, vectors and pointers that a type is made of."""
    if isinstance(type, ArrayType):
        return leaves(type.item)
    if isinstance(type, StructType):
        return frozenset().union(*map(leaves, type.fields))
    return frozenset([type])


@cache  # or each level of nested structs doubles the time
def size_and_alignment(type: Type) -> tuple[int, int]:
    """The bytes from one element of an array to the next, and their alignment, on AMDGPU."""
    if isinstance(type, ArrayType):
        size, alignment = size_and_alignment(type.item)
        return size * type.length, alignment
    if isinstance(type, StructType):
        *_, end = field_offsets(type)
        alignments = [size_and_alignment(field)[1] for field in type.fields if not type.is_packed]
        alignment = max(alignments, default=1)
        return align(end, alignment), alignment
    stored = (type.bits + 7) // 8
    alignment = 1 << (stored - 1).bit_length()
    if type.is_integer:
        alignment = min(alignment, 8)
    return align(stored, alignment), alignment


def field_offsets(type: StructType) -> list[int]:
    """The byte offset of each field, and then the end of the last."""
    offsets, end = [], 0
    for size, alignment in map(size_and_alignment, type.fields):
        offsets.append(end if type.is_packed else align(end, alignment))
        end = offsets[-1] + size
    return [*offsets, end]


def align(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def _inner(type: Type) -> str:
    """Inside another llvm type the prefix is left out."""
    return type.text.removeprefix("!llvm.")
