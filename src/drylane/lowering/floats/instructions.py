"""Conversions of small floats by the chip's own instructions, a group of elements at a time.

`widen` and `narrow` return None where the chip has no instruction for the job.
"""

from __future__ import annotations

from collections.abc import Sequence

from drylane.ir.core import Value
from drylane.ir.types import F32, I16, I32, Type, vector
from drylane.lowering.bits import from_dwords, to_dwords
from drylane.lowering.builder import Builder
from drylane.lowering.floats import check_row_unrolling
from drylane.lowering.floats.small import SMALL_FLOATS, SmallFloat

_DWORDS_OF_32_FP6 = 6


def _group_size(small: Type) -> int:
    """How many elements one instruction converts."""
    return 32 if small.width == 6 else 2


def requirement(small: Type) -> str:
    """What a chip needs to convert the type; empty if none can."""
    support = SMALL_FLOATS.get(small.text)
    return (support.family or support.scaled) if support else ""


def scaled_group(b: Builder, small: Type) -> int:
    """How many neighbours share a scale in the chip's scaling instructions; 0 if it has none."""
    support = SMALL_FLOATS.get(small.text)
    return _group_size(small) if support and support.scaled and b.has(support.scaled) else 0


def widen(
    b: Builder, row: Value, small: Type, result: Type = F32, scales: Sequence[Value] = ()
) -> Value | None:
    """`scales` has an f32 for each group; only with them may `result` be f16 or bf16."""
    support, count = _with_instructions(b, small, row, scales), row.type.count
    if support is None:
        return None
    size = _group_size(small)
    dwords, type = to_dwords(b, row), vector(size, result)
    elements: list[Value] = []
    for i, scale in enumerate(_scale_of_each_group(b, small, count, scales)):
        if small.width == 6:
            packed = _padded(b, dwords[i * _DWORDS_OF_32_FP6 :], _DWORDS_OF_32_FP6)
            name = f"cvt.scalef32.pk32.{result}.{support.name}"
            group = b.rocdl(name, b.from_elements(packed), scale, to=type)
        else:
            word, place = divmod(i, 16 // small.width)
            if scale is None:
                name = f"cvt.pk.f32.{support.name}"
                group = b.rocdl(name, dwords[word], to=type, wordSel=bool(place))
            else:
                name = f"cvt.scalef32.pk.{result}.{support.name}"
                select = {"srcSelIndex": place} if small.width == 4 else {"srcLoHiSel": bool(place)}
                group = b.rocdl(name, dwords[word], scale, to=type, **select)
        if size == count:
            return group
        elements += [b.extract(group, j) for j in range(min(size, count - len(elements)))]
    return b.from_elements(elements) if row.type.is_vector else elements[0]


def narrow(b: Builder, row: Value, small: Type, scales: Sequence[Value] = ()) -> Value | None:
    """Round f32s to nearest even, each group divided by its scale."""
    support = _with_instructions(b, small, row, scales)
    if support is None:
        return None
    elements, size = b.elements(row), _group_size(small)
    dwords: list[Value] = []
    for i, scale in enumerate(_scale_of_each_group(b, small, len(elements), scales)):
        group = _padded(b, elements[i * size : (i + 1) * size], size)
        if small.width == 6:  # the instruction interleaves its two sources
            halves = b.from_elements(group[::2]), b.from_elements(group[1::2])
            name, type = f"cvt.scalef32.2xpk16.{support.name}.f32", vector(_DWORDS_OF_32_FP6, I32)
            dwords += b.elements(b.rocdl(name, *halves, scale, to=type))
        else:
            place = i % (16 // small.width)
            old = dwords.pop() if place else b.i32(0)
            dwords.append(_insert_pair(b, support, small, group, scale, old, place))
    result = row.type.with_element(b.type(small))
    return from_dwords(b, dwords[: -(-result.bits // 32)], result)


def _insert_pair(
    b: Builder,
    support: SmallFloat,
    small: Type,
    pair: Sequence[Value],
    scale: Value | None,
    old: Value,
    place: int,
) -> Value:
    if scale is None:
        return b.rocdl(f"cvt.pk.{support.name}.f32", *pair, old, to=I32, wordSel=bool(place))
    name = f"cvt.scalef32.pk.{support.name}.f32"
    if small.width == 4:
        return b.rocdl(name, old, *pair, scale, to=I32, dstSelIndex=place)
    halves = b.bitcast(old, vector(2, I16))
    return b.bitcast(
        b.rocdl(name, halves, *pair, scale, to=halves.type, dstLoHiSel=bool(place)), I32
    )


def _with_instructions(
    b: Builder, small: Type, row: Value, scales: Sequence[Value]
) -> SmallFloat | None:
    support = SMALL_FLOATS.get(small.text)
    # A group of 32 takes as many registers however few of them count.
    if support is None or 4 * row.type.count < _group_size(small):
        return None
    check_row_unrolling(b, row, per_element=2)
    return support if scales or b.has(requirement(small)) else None


def _scale_of_each_group(
    b: Builder, small: Type, count: int, scales: Sequence[Value]
) -> Sequence[Value | None]:
    """None for an instruction that takes no scale."""
    unit = None if SMALL_FLOATS[small.text].family else b.const(F32, 1.0)
    return scales or [unit] * -(-count // _group_size(small))


def _padded(b: Builder, values: Sequence[Value], count: int) -> list[Value]:
    return [*values[:count], *[b.zero(values[0].type)] * (count - len(values))]
