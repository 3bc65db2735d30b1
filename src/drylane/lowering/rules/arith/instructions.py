"""Conversions of small floats by the chip's own instructions, a group of elements at a time.

`widen` and `narrow` return None where the chip has no instruction for the job.
"""

from __future__ import annotations

from drylane.ir.types import F32, I16, I32, vector
from drylane.lowering.bits import from_dwords, to_dwords
from drylane.lowering.rules.arith.floats import check_unrolling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from drylane.ir.core import Value
    from drylane.ir.types import Type
    from drylane.lowering.builder import Builder


class _Family:
    """`name` is the format's in the instructions. Those that are `plain` take no scale."""

    __slots__ = ("group", "name", "plain", "scaled")

    def __init__(self, name: str, group: int, plain: str = "", scaled: str = "") -> None:
        self.name = name
        self.group = group
        self.plain = plain
        self.scaled = scaled


_FAMILIES = {
    "f8E4M3FNUZ": _Family("fp8", 2, plain="fp8-fnuz"),
    "f8E5M2FNUZ": _Family("bf8", 2, plain="fp8-fnuz"),
    "f8E4M3FN": _Family("fp8", 2, plain="fp8-ocp", scaled="fp8-cvt-scale-insts"),
    "f8E5M2": _Family("bf8", 2, plain="fp8-ocp", scaled="bf8-cvt-scale-insts"),
    "f6E2M3FN": _Family("fp6", 32, scaled="fp6bf6-cvt-scale-insts"),
    "f6E3M2FN": _Family("bf6", 32, scaled="fp6bf6-cvt-scale-insts"),
    "f4E2M1FN": _Family("fp4", 2, scaled="fp4-cvt-scale-insts"),
}
_DWORDS_OF_32_FP6 = 6


def requirement(small: Type) -> str:
    """What a chip needs to convert the type; empty if none can."""
    family = _FAMILIES.get(small.text)
    return (family.plain or family.scaled) if family else ""


def scaled_group(b: Builder, small: Type) -> int:
    """How many neighbours share a scale in the chip's scaling instructions; 0 if it has none."""
    family = _FAMILIES.get(small.text)
    return family.group if family and family.scaled and b.has(family.scaled) else 0


def widen(
    b: Builder, row: Value, small: Type, result: Type = F32, scales: Sequence[Value] = ()
) -> Value | None:
    """`scales` has an f32 for each group; only with them may `result` be f16 or bf16."""
    family, count = _family(b, small, row, scales), row.type.count
    if family is None:
        return None
    dwords, type = to_dwords(b, row), vector(family.group, result)
    elements: list[Value] = []
    for i, scale in enumerate(_scale_of_each_group(b, family, count, scales)):
        if small.width == 6:
            packed = _padded(b, dwords[i * _DWORDS_OF_32_FP6 :], _DWORDS_OF_32_FP6)
            name = f"cvt.scalef32.pk32.{result}.{family.name}"
            group = b.rocdl(name, b.from_elements(packed), scale, to=type)
        else:
            word, place = divmod(i, 16 // small.width)
            if scale is None:
                name = f"cvt.pk.f32.{family.name}"
                group = b.rocdl(name, dwords[word], to=type, wordSel=bool(place))
            else:
                name = f"cvt.scalef32.pk.{result}.{family.name}"
                select = {"srcSelIndex": place} if small.width == 4 else {"srcLoHiSel": bool(place)}
                group = b.rocdl(name, dwords[word], scale, to=type, **select)
        if family.group == count:
            return group
        elements += [b.extract(group, j) for j in range(min(family.group, count - len(elements)))]
    return b.from_elements(elements) if row.type.is_vector else elements[0]


def narrow(b: Builder, row: Value, small: Type, scales: Sequence[Value] = ()) -> Value | None:
    """Round f32s to nearest even, each group divided by its scale."""
    family = _family(b, small, row, scales)
    if family is None:
        return None
    elements = b.elements(row)
    dwords: list[Value] = []
    for i, scale in enumerate(_scale_of_each_group(b, family, len(elements), scales)):
        group = _padded(b, elements[i * family.group : (i + 1) * family.group], family.group)
        if small.width == 6:  # the instruction interleaves its two sources
            halves = b.from_elements(group[::2]), b.from_elements(group[1::2])
            name, type = f"cvt.scalef32.2xpk16.{family.name}.f32", vector(_DWORDS_OF_32_FP6, I32)
            dwords += b.elements(b.rocdl(name, *halves, scale, to=type))
        else:
            place = i % (16 // small.width)
            old = dwords.pop() if place else b.i32(0)
            dwords.append(_insert_pair(b, family, small, group, scale, old, place))
    result = row.type.with_element(b.type(small))
    return from_dwords(b, dwords[: -(-result.bits // 32)], result)


def _insert_pair(
    b: Builder,
    family: _Family,
    small: Type,
    pair: Sequence[Value],
    scale: Value | None,
    old: Value,
    place: int,
) -> Value:
    if scale is None:
        return b.rocdl(f"cvt.pk.{family.name}.f32", *pair, old, to=I32, wordSel=bool(place))
    name = f"cvt.scalef32.pk.{family.name}.f32"
    if small.width == 4:
        return b.rocdl(name, old, *pair, scale, to=I32, dstSelIndex=place)
    halves = b.bitcast(old, vector(2, I16))
    return b.bitcast(
        b.rocdl(name, halves, *pair, scale, to=halves.type, dstLoHiSel=bool(place)), I32
    )


def _family(b: Builder, small: Type, row: Value, scales: Sequence[Value]) -> _Family | None:
    family = _FAMILIES.get(small.text)
    # A group of 32 takes as many registers however few of them count.
    if family is None or 4 * row.type.count < family.group:
        return None
    check_unrolling(b, row, per_element=2)
    return family if scales or b.has(requirement(small)) else None


def _scale_of_each_group(
    b: Builder, family: _Family, count: int, scales: Sequence[Value]
) -> Sequence[Value | None]:
    return scales or [None if family.plain else b.const(F32, 1.0)] * -(-count // family.group)


def _padded(b: Builder, values: Sequence[Value], count: int) -> list[Value]:
    return [*values[:count], *[b.zero(values[0].type)] * (count - len(values))]
