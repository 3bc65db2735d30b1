"""Conversions to and from packed small floats."""

from __future__ import annotations

from typing import Any

from drylane.ir.core import Operation, Value
from drylane.ir.types import F32, I16, I32, Type, vector
from drylane.lowering import bits
from drylane.lowering.builder import Builder
from drylane.lowering.floats.small import SMALL_FLOATS, own_types
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.shared import bounded

_SCALED_MATRICES = "gfx1250-insts"
_ARITH_INSTEAD = "arith.extf and arith.truncf convert any float type on every chip"
_SCALING_INSTEAD = "arith.scaling_extf and arith.scaling_truncf work on every chip"


def _fp8_name(b: Builder, type: Type) -> str:
    """`fp8` or `bf8`, provided that the chip reads those bits as `type`."""
    small = SMALL_FLOATS[type.element.text]
    if not b.has(small.family):
        notes = [
            f"the chip's own type of this kind is {own}" for own in own_types(small.name, b.has)
        ]
        b.require(small.family, f"of {type.element}", [*notes, _ARITH_INSTEAD])
    return small.name


def _scaled_name(b: Builder, type: Type) -> str:
    small = SMALL_FLOATS[type.element.text]
    b.require(small.scaled, f"of {type.element}", [_SCALING_INSTEAD])
    return small.name


def _pair(op: Operation, type: Type, half: str, byte: str) -> dict[str, Any]:
    """The property that picks two elements of a dword: a `half` for 8 bits, a `byte` for 4."""
    index = bounded(op, "index", 16 // type.width)
    return {half: bool(index)} if type.width == 8 else {byte: index}


def _or_undefined(b: Builder, value: Value | None, type: Type) -> Value:
    # Not poison, which would reach the part of the result that is defined.
    return b.bitcast(b[value], type) if value else b.emit("llvm.mlir.undef", (), type)


@lowers("amdgpu.ext_packed_fp8")
def ext_packed_fp8(op: Operation, b: Builder) -> Value:
    source, type = op.operands[0], op.result.type
    name, word = _fp8_name(b, source.type), bits.to_integer(b, b[source], 32)
    if type.is_vector:
        return b.rocdl(f"cvt.pk.f32.{name}", word, to=type, wordSel=bool(bounded(op, "index", 2)))
    return b.rocdl(f"cvt.f32.{name}", word, to=type, byteSel=op["index"])


@lowers("amdgpu.packed_trunc_2xfp8")
def packed_trunc_2xfp8(op: Operation, b: Builder) -> Value:
    name = f"cvt.pk.{_fp8_name(b, op.result.type)}.f32"
    second, old = _or_undefined(b, op["sourceB"], F32), _or_undefined(b, op["existing"], I32)
    word = b.rocdl(name, b[op.operands[0]], second, old, to=I32, wordSel=bool(op["wordIndex"]))
    return b.bitcast(word, b.type(op.result.type))


@lowers("amdgpu.packed_stoch_round_fp8")
def packed_stoch_round_fp8(op: Operation, b: Builder) -> Value:
    name = f"cvt.sr.{_fp8_name(b, op.result.type)}.f32"
    old = _or_undefined(b, op["existing"], I32)
    word = b.rocdl(name, *b.each(op.operands[:2]), old, to=I32, byteSel=op["storeIndex"])
    return b.bitcast(word, b.type(op.result.type))


@lowers("amdgpu.scaled_ext_packed")
def scaled_ext_packed(op: Operation, b: Builder) -> Value:
    (source, scale), type = op.operands, op.result.type
    name = f"cvt.scalef32.pk.{type.element}.{_scaled_name(b, source.type)}"
    pair = _pair(op, source.type, "srcLoHiSel", "srcSelIndex")
    return b.rocdl(name, bits.to_integer(b, b[source], 32), b[scale], to=type, **pair)


@lowers("amdgpu.packed_scaled_trunc")
def packed_scaled_trunc(op: Operation, b: Builder) -> Value:
    source, type = b[op["source"]], op.result.type
    element = source.type.element
    name = f"cvt.scalef32.pk.{_scaled_name(b, type)}.{element}"
    word = vector(2, I16) if type.width == 8 else I32
    old = b.bitcast(b[op["existing"]], word) if op["existing"] else b.zero(word)
    if source.type.count == 1:
        source = b.insert(b.zero(vector(2, element)), b.extract(source, 0), 0)
    sources = b.elements(source) if element is F32 else [source]
    pair = _pair(op, type, "dstLoHiSel", "dstSelIndex")
    return b.bitcast(b.rocdl(name, old, *sources, b[op["scale"]], to=word, **pair), b.type(type))


@lowers("amdgpu.scaled_ext_packed_matrix")
def scaled_ext_packed_matrix(op: Operation, b: Builder) -> Value:
    b.require(_SCALED_MATRICES, notes=[_SCALING_INSTEAD])
    (source, scale), type = op.operands, op.result.type
    small = SMALL_FLOATS[source.type.element.text]
    name = f"cvt.scale.pk{type.count}.{type.element}.{small.name}"
    count = source.type.bits // 32
    words = b.bitcast(b[source], vector(count, I32) if count > 1 else I32)
    return b.rocdl(name, words, b.bitcast(b[scale], I32), to=type, scaleSel=_selector(op, b))


def _selector(op: Operation, b: Builder) -> int:
    """As the manual's tables have it. A pass gives upstream's, and says where the two differ."""
    short, upper = int(op["blockSize"] == 16), int(op["firstScaleLane"] == 16)
    byte: int = op["firstScaleByte"]
    if op.operands[0].type.width < 8:
        selector = short | bool(byte) << 1 | upper << 2
        in_manual = upper | bool(byte) << 1 | short << 2
    else:
        selector = short | byte << 1 | upper << 3
        in_manual = upper | byte & 2 | (byte & 1) << 2 | short << 3
    if not b.is_partial:
        return in_manual
    if selector != in_manual:
        b.warn(
            f"'{op.name}' selects its scales with {selector}, as MLIR 22 does; "
            f"by the tables of AMD's CDNA5 manual that would be {in_manual}",
            ["`drylane compile` follows the manual; rocdl.cvt.scale.pk* takes any selector"],
        )
    return selector
