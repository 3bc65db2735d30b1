"""The math of the llvm dialect, sent to the code that serves the math dialect."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects.llvm_types import struct
from drylane.ir.core import Operation, Value
from drylane.ir.types import BF16, F32, F64, I32, I64
from drylane.lowering.builder import Builder
from drylane.lowering.floats.conversions import convert
from drylane.lowering.libm.functions import expand
from drylane.lowering.rules import lowers
from drylane.lowering.rules.arith.floats import float_to_integer
from drylane.lowering.rules.llvm import full_names

MATH = (
    "frem intr.acos intr.asin intr.atan intr.atan2 intr.cos intr.cosh intr.exp intr.exp2 "
    "intr.exp10 intr.log intr.log2 intr.log10 intr.pow intr.powi intr.sin intr.sinh intr.tan "
    "intr.tanh"
)
"""What the back end cannot do, or does inaccurately, in some type."""
TO_INTEGER = "fptosi fptoui intr.lrint intr.llrint intr.lround intr.llround"
OWN_RULES = "intr.lrint intr.llrint intr.lround intr.llround intr.ldexp intr.sincos"
"""The other intrinsics that have a rule here, which a call of one needs too."""
_ROUNDING_MODES = {
    "tonearest": "to_nearest_even",
    "dynamic": "to_nearest_even",
    "towardzero": "toward_zero",
    "tonearestaway": "to_nearest_away",
    "upward": "upward",
    "downward": "downward",
}


def accurate(b: Builder, name: str, arguments: Sequence[Value], flags: tuple[str, ...]) -> Value:
    """What the op of that name, one of `MATH`, stands for."""
    type = b.type(arguments[0].type)
    is_native = name == "llvm.intr.exp10" and type.element is not F64
    value = None if is_native else expand(b, name, arguments, flags)
    return value or b.emit(name, arguments, type, **({"fastmathFlags": flags} if flags else {}))


@lowers(*full_names(MATH))
def function(op: Operation, b: Builder) -> Value:
    return accurate(b, op.name, b.each(op.operands), op["fastmathFlags"])


@lowers(*full_names(TO_INTEGER))
def to_integer(op: Operation, b: Builder) -> Value:
    """The back end lacks some of these from bf16, which an f32 holds, and to other widths."""
    value, type = b[op.operands[0]], op.result.type
    if op.name.startswith("llvm.fpto"):
        return float_to_integer(b, op.name, value, type)
    if value.type.element is BF16:
        value = convert(b, value, BF16, F32)
    if type.width in (32, 64):
        return b.emit(op.name, (value,), type)
    return b.resize(b.emit(op.name, (value,), type.with_element(I64)), type, signed=True)


@lowers("llvm.intr.ldexp")
def scale(op: Operation, b: Builder) -> Value:
    """The back end takes only an i32 as the exponent."""
    value, power = b.each(op.operands)
    if power.type.width > 32:
        power = b.emit("llvm.intr.smin", (power, b.const(power.type, (1 << 31) - 1)), power.type)
        power = b.emit("llvm.intr.smax", (power, b.const(power.type, -1 << 31)), power.type)
    power = b.resize(power, power.type.with_element(I32), signed=True)
    flags = op["fastmathFlags"]
    return b.emit(
        op.name, (value, power), value.type, **({"fastmathFlags": flags} if flags else {})
    )


@lowers("llvm.intr.sincos")
def sine_and_cosine(op: Operation, b: Builder) -> Value:
    pair = b.poison(struct([op.operands[0].type] * 2))
    if op.result.type is not pair.type:
        raise op.error(f"gives {pair.type}, not {op.result.type}")
    for i, name in enumerate(("llvm.intr.sin", "llvm.intr.cos")):
        pair = b.insert_value(
            pair, accurate(b, name, b.each(op.operands), op["fastmathFlags"]), (i,)
        )
    return pair


@lowers("llvm.intr.experimental.constrained.fptrunc")
def rounded_truncation(op: Operation, b: Builder) -> Value:
    """The back end would round to nearest, whatever the op asks for."""
    source, result = b.type(op.operands[0].type), op.result.type
    mode = _ROUNDING_MODES[op["roundingmode"]]
    return convert(b, b[op.operands[0]], source.element, result.element, mode)
