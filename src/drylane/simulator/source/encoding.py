"""Values as bytes: what memory holds, and what a bitcast goes through."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from drylane.dialects.llvm_types import (
    BUFFER_RESOURCE,
    FAT_BUFFER,
    ArrayType,
    PointerType,
    StructType,
    field_offsets,
    size_and_alignment,
)
from drylane.ir.attributes import Attribute, DenseAttr, FloatAttr, IntegerAttr
from drylane.ir.types import Type
from drylane.simulator.checks.journal import NotModelled
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import integer_dtype, padded, regrouped, signed, wrapped
from drylane.simulator.source.values import Held, concatenated, dtype_of, move, uniform, viewed
from drylane.support.diagnostics import DrylaneError
from drylane.support.limits import VECTOR_ELEMENTS


def recast(value: Held, width: int, new_width: int, count: int) -> Held:
    """`regrouped`, for a value that may have unknown bits."""
    return move(lambda x: regrouped(x, width, new_width, count), value)


def subvector(value: Held, start: int, count: int = 1) -> Held:
    """Some consecutive elements of a vector."""
    return move(lambda x: x[..., start : start + count], value)


def replaced(value: Held, start: int, elements: Held) -> Held:
    """The vector with `elements` in place of those from `start` on."""

    def replace(whole: Array, new: Array) -> Array:
        return concatenated(whole[..., :start], new, whole[..., start + new.shape[-1] :])

    return move(replace, value, elements)


def stored_size(type: Type) -> int:
    if isinstance(type, ArrayType | StructType):
        return size_and_alignment(type)[0]
    return (type.bits + 7) // 8


def buffer_words(type: Type) -> int:
    """A buffer pointer is held as the descriptor's four words and, if it is fat, an offset.

    All are uint64. The offset does not wrap at 32 bits until it is used, so that a wrap is seen.
    """
    element = type.element
    if isinstance(element, PointerType) and element.space in (FAT_BUFFER, BUFFER_RESOURCE):
        return element.width // 32
    return 0


def _members(type: ArrayType | StructType) -> Iterator[tuple[Type, int]]:
    if isinstance(type, StructType):
        return zip(type.fields, field_offsets(type), strict=False)
    if type.length > VECTOR_ELEMENTS:
        raise DrylaneError(f"a value of type {type} is too large to simulate")
    pitch = size_and_alignment(type.item)[0]
    return ((type.item, index * pitch) for index in range(type.length))


def value_runs(type: Type) -> list[tuple[int, int]]:
    """The start and length of each run of bytes that is not padding. LLVM touches no others."""
    if not isinstance(type, ArrayType | StructType):
        dtype_of(type)  # refuses what no register can hold
        return [(0, stored_size(type))]
    runs: list[tuple[int, int]] = []
    for member, offset in _members(type):
        for start, length in value_runs(member):
            if runs and sum(runs[-1]) == offset + start:
                runs[-1] = runs[-1][0], runs[-1][1] + length
            else:
                runs.append((offset + start, length))
    return runs


def to_bytes(value: Held, type: Type) -> Held:
    if isinstance(type, ArrayType | StructType):
        result = np.zeros((1, 1, stored_size(type)), np.uint8)
        for member, (member_type, offset) in zip(value, _members(type), strict=True):
            result = replaced(result, offset, to_bytes(member, member_type))
        return result
    if buffer_words(type):
        words = (*value[4:], *value[:4])  # the offset comes first
        stacked = move(lambda *parts: np.stack(np.broadcast_arrays(*parts), -1), *words)
        value = move(lambda x: wrapped(x.reshape(*x.shape[:2], -1), 32), stacked)
        return recast(value, 32, 8, stored_size(type))
    return recast(value, type.width, 8, stored_size(type))


def from_bytes(octets: Held, type: Type) -> Held:
    if isinstance(type, ArrayType | StructType):
        return tuple(
            from_bytes(subvector(octets, offset, stored_size(member)), member)
            for member, offset in _members(type)
        )
    if count := buffer_words(type):
        dwords = recast(octets, 8, 32, count * type.count)

        def word(index: int, is_offset: bool = False) -> Held:
            picked = move(lambda x: x[..., index::count], dwords)
            return move(lambda x: wrapped(signed(x) if is_offset else x, 64), picked)

        words = tuple(map(word, range(count - 4, count)))
        return words if count == 4 else (*words, word(0, is_offset=True))
    return viewed(recast(octets, 8, type.width, type.count), dtype_of(type))


def zero(type: Type) -> Held:
    if isinstance(type, ArrayType | StructType):
        return tuple(zero(member) for member, _ in _members(type))
    if count := buffer_words(type):
        return (np.zeros((1, 1, type.count), np.uint64),) * count
    return np.zeros((1, 1, type.count), dtype_of(type))


def literal_bytes(attribute: Attribute, type: Type) -> Array:
    """The bytes of a number, or of dense numbers that fill `type`."""
    leaf = type
    while isinstance(leaf, ArrayType):
        leaf = leaf.item
    if isinstance(attribute, DenseAttr):
        numbers: tuple[int, ...] = attribute.values
    elif isinstance(attribute, IntegerAttr | FloatAttr):
        numbers = (attribute.bits if isinstance(attribute, FloatAttr) else attribute.value,)
    else:
        raise NotModelled(f"the simulator does not model the constant {attribute.text[:60]}")
    pitch = size_and_alignment(leaf)[0]
    leaves = 1 if leaf is type else stored_size(type) // pitch
    ones = (1 << leaf.width) - 1
    elements = uniform([number & ones for number in numbers], integer_dtype(leaf.width))
    elements = np.resize(elements, (1, leaves, leaf.count))
    octets = regrouped(elements, leaf.width, 8, stored_size(leaf))
    return octets if leaf is type else padded(octets, pitch).reshape(1, 1, -1)
