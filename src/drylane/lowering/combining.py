"""The kinds of reduction and of atomic update: the op of each, and its neutral value."""

from __future__ import annotations

from math import inf, isfinite, isnan, nan
from typing import Any

from drylane.ir.core import Value
from drylane.ir.types import FloatType, Type
from drylane.lowering.builder import Builder

_FLOAT_NEUTRALS = {
    "arith.addf": 0.0,
    "arith.mulf": 1.0,
    "arith.minnumf": nan,
    "arith.maxnumf": nan,
    "arith.minimumf": inf,
    "arith.maximumf": -inf,
}


def arith_name(kind: str, element: Type) -> str:
    """The op of a kind, as vector and gpu spell it (`add`, `maxsi`) or memref (`addi`, `maxs`)."""
    suffix = "f" if element.is_float else "i"
    return f"arith.{kind.removesuffix(suffix)}{suffix}"


def compute(b: Builder, name: str, element: Type, *rows: Value, **props: Any) -> Value:
    """An arith or math op, on lowered scalars or rows whose source type has this `element`."""
    type = rows[0].type.with_element(element) if element.is_float else rows[0].type
    return b[b.op(name, *[b.source(type, row) for row in rows], to=type, **props).result]


def combine(b: Builder, kind: str, element: Type, x: Value, y: Value, **props: Any) -> Value:
    return compute(b, arith_name(kind, element), element, x, y, **props)


def neutral(b: Builder, kind: str, element: Type) -> int:
    """The integer, or the bits of the float, that changes nothing that it is combined with."""
    name = arith_name(kind, element)
    if isinstance(element, FloatType):
        return _float_neutral(name, element)
    lowest = -1 << b.type(element).width - 1
    numbers = {"muli": 1, "andi": -1, "minui": -1, "minsi": ~lowest, "maxsi": lowest}
    return numbers.get(name.removeprefix("arith."), 0)


def _float_neutral(name: str, type: FloatType) -> int:
    format, wanted = type.format, _FLOAT_NEUTRALS[name]
    bits = format.encode(wanted)
    stored = format.decode(bits)
    if isfinite(wanted) or stored == wanted or (isnan(stored) and isnan(wanted)):
        return bits
    # A small float that lacks infinities or NaN has the end of its range in their place.
    numbers = [bits for bits in range(1 << type.width) if isfinite(format.decode(bits))]
    return (max if name.startswith("arith.min") else min)(numbers, key=format.decode)
