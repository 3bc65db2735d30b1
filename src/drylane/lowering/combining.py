"""The ways to combine two values, which the vector and the gpu dialect name alike."""

from __future__ import annotations

from math import inf, isfinite, nan

from drylane.ir.types import FloatType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from drylane.ir.core import Value
    from drylane.ir.types import Type
    from drylane.lowering.builder import Builder

_FLOAT_NEUTRALS = {
    "add": 0.0,
    "mul": 1.0,
    "minnumf": nan,
    "maxnumf": nan,
    "minimumf": inf,
    "maximumf": -inf,
}


def compute(b: Builder, name: str, element: Type, *rows: Value, **props: Any) -> Value:
    """An arith or math op, on lowered scalars or rows whose source type has this `element`."""
    type = rows[0].type.with_element(element) if element.is_float else rows[0].type
    return b[b.op(name, *[b.source(type, row) for row in rows], to=type, **props).result]


def combine(b: Builder, kind: str, element: Type, x: Value, y: Value, **props: Any) -> Value:
    suffix = "f" if element.is_float else "i"
    return compute(b, f"arith.{kind.removesuffix(suffix)}{suffix}", element, x, y, **props)


def neutral(b: Builder, kind: str, element: Type) -> Value:
    """The lowered scalar that changes nothing that it is combined with."""
    type = b.type(element)
    if isinstance(element, FloatType):
        return b.const_bits(type, _float_neutral(kind, element))
    lowest = -1 << type.width - 1
    numbers = {"mul": 1, "and": -1, "minui": -1, "minsi": ~lowest, "maxsi": lowest}
    return b.const_bits(type, numbers.get(kind, 0))


def _float_neutral(kind: str, type: FloatType) -> int:
    format, wanted = type.format, _FLOAT_NEUTRALS[kind]
    bits = format.encode(wanted)
    if isfinite(wanted) or str(format.decode(bits)) == str(wanted):
        return bits
    # A small float that lacks infinities or NaN has the end of its range in their place.
    numbers = [bits for bits in range(1 << type.width) if isfinite(format.decode(bits))]
    return (max if kind.startswith("min") else min)(numbers, key=format.decode)
