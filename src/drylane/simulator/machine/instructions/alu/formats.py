"""The numbers that registers hold, by the names that mnemonics have for them."""

from __future__ import annotations

from typing import NamedTuple

from drylane.simulator.machine.jit.values import (
    F16,
    F32,
    F64,
    I16,
    I32,
    I64,
    U16,
    U32,
    U64,
    UNSIGNED,
    Float,
    Int,
    Number,
    maximum,
    minimum,
    select,
)


class Format(NamedTuple):
    """`kind` is the host's type for it, which may be wider. The rest is for floats."""

    bits: int
    kind: type[Number]
    fraction_bits: int = 0
    bias: int = 0
    largest: int = 0
    overflow: int = 0
    nan: int = 0
    """Codes without a sign: of the largest number, of what lies beyond it, and of NaN."""

    @property
    def is_float(self) -> bool:
        return self.fraction_bits > 0

    @property
    def sign(self) -> int:
        return 1 << self.bits - 1


FORMATS = {
    **{f"{letter}{bits}": Format(bits, U32) for letter in "bu" for bits in (4, 6, 8, 24, 32)},
    **{f"i{bits}": Format(bits, I32) for bits in (4, 8, 24, 32)},
    "b16": Format(16, U16),
    "u16": Format(16, U16),
    "i16": Format(16, I16),
    "b64": Format(64, U64),
    "u64": Format(64, U64),
    "i64": Format(64, I64),
    "f16": Format(16, F16, 10, 15),
    "f32": Format(32, F32, 23, 127),
    "f64": Format(64, F64, 52, 1023),
    "bf16": Format(16, F32, 7, 127, 0x7F7F, 0x7F80, 0x7FC0),
    "fp8": Format(8, F32, 3, 7, 0x7E, 0x7F, 0x7F),
    "bf8": Format(8, F32, 2, 15, 0x7B, 0x7C, 0x7E),
    "fp8_fnuz": Format(8, F32, 3, 8, 0x7F, 0x80, 0x80),
    "bf8_fnuz": Format(8, F32, 2, 16, 0x7F, 0x80, 0x80),
    "fp6": Format(6, F32, 3, 1, 0x1F, 0x1F, 0x1F),
    "bf6": Format(6, F32, 2, 3, 0x1F, 0x1F, 0x1F),
    "fp4": Format(4, F32, 1, 1, 0x7, 0x7, 0x7),
}
INFINITY, NAN = float("inf"), float("nan")
_LARGEST_F16 = 65504


def format_of(x: Float) -> Format:
    return FORMATS[f"f{x.bits}"]


def raw(x: Number) -> Int:
    return x.view(UNSIGNED[x.bits])


def exponent_field(x: Float) -> Int:
    return raw(x).field(x.fraction_bits, x.bits - 1 - x.fraction_bits)


def with_sign(x: Float, of: Float) -> Float:
    return x.intrinsic("copysign", of)


def power_of_two(exponent: Int) -> F64:
    """For the exponents of normal numbers."""
    return ((exponent + 1023).to(U64) << 52).view(F64)


def sign_extended(bits: Int, width: int) -> Int:
    signed, spare = {16: I16, 32: I32, 64: I64}[bits.bits], bits.bits - width
    return ((bits << spare).view(signed) >> spare).view(type(bits)) if spare else bits


def between(value: Int, low: int, high: int) -> Int:
    least, most = value.limits()
    value = maximum(value, low) if low > least else value
    return minimum(value, high) if high < most else value


def flushed(bits: Int, format: Format) -> Int:
    exponent = format.sign - (1 << format.fraction_bits)
    return select(bits & exponent == 0, bits & format.sign, bits)


def decoded(bits: Int, format: Format) -> Number:
    """From the low bits of a U32, or from a U64."""
    kind = format.kind
    if format.bits == kind.bits:
        return bits.to(UNSIGNED[kind.bits]).view(kind)
    if not format.is_float:
        extended = sign_extended(bits, format.bits) if kind is I32 else bits.field(0, format.bits)
        return extended.view(kind)
    if format.bits == 16:
        return (bits << 16).view(F32)
    return _small_float(bits.field(0, format.bits), format)


def _small_float(code: Int, format: Format) -> Float:
    size, places = code & format.sign - 1, format.fraction_bits
    normal = ((size << 23 - places) + (127 - format.bias << 23)).view(F32)
    subnormal = size.view(I32).to(F32) * 2.0 ** (1 - format.bias - places)
    value = select(size < 1 << places, subnormal, normal)
    if format.nan == format.sign:
        value = select(code == format.nan, NAN, value)
    elif format.nan > format.largest:
        value = select(size > format.largest, NAN, value)
    if format.overflow != format.nan:
        value = select(size == format.overflow, INFINITY, value)
    return (raw(value) | (code & format.sign) << 32 - format.bits).view(F32)


def encoded(value: Number, format: Format, saturates: bool = False) -> Int:
    """A U32 or U64. A float rounds, and an integer of a wider type saturates.

    `saturates` is FP16_OVFL: a float that is too large becomes the format's largest.
    """
    kind = format.kind
    if not format.is_float:
        return _integer(value if isinstance(value, Int) else value.to(kind), format)
    real = value if isinstance(value, Float) else _real(value, format)
    if kind is F16 and saturates and real.bits > 16:
        is_too_large = (abs(real) > _LARGEST_F16) & (abs(real) < INFINITY)
        real = select(is_too_large, with_sign(real.of(_LARGEST_F16), real), real)
    if format.bits == kind.bits:
        return raw(real.to(kind)).to(U64 if kind is F64 else U32)
    single = real.rounded_to_odd() if isinstance(real, F64) else real.to(F32)
    return _small_code(single, format, saturates)


def _real(value: Number, format: Format) -> Float:
    kind: type[Float] = F64 if format.bits == 64 else F32
    if isinstance(value, U32):  # with AVX2, LLVM's own way makes -0 of 0 when it rounds down
        return (value >> 16).to(kind) * 65536 + (value & 0xFFFF).to(kind)
    return value.to(kind)


def _integer(value: Number, format: Format) -> Int:
    assert isinstance(value, Int)
    if value.bits > format.bits:
        low = -format.sign if format.kind in (I16, I32) else 0
        value = between(value, low, low + (1 << format.bits) - 1)
    if format.bits < 32:
        return value.to(U32).field(0, format.bits)
    return value.to(UNSIGNED[format.bits])


def _small_code(x: F32, format: Format, saturates: bool) -> Int:
    size, dropped = raw(abs(x)), 23 - format.fraction_bits
    code = size + (size >> dropped & 1) + ((1 << dropped - 1) - 1) >> dropped
    if format.bias != 127:
        # Beside this number, the last bit of an f32 is worth the least subnormal.
        pivot = F32(2.0 ** (dropped + 1 - format.bias))
        subnormal = raw(abs(x) + pivot) - raw(pivot)
        normal = code - (127 - format.bias << format.fraction_bits)
        code = select(abs(x) < 2.0 ** (1 - format.bias), subnormal, normal)
    code = minimum(code, format.largest if saturates else format.overflow)
    if saturates and format.bits == 16:
        code = select(abs(x) == INFINITY, format.overflow, code)
    code = select(x.is_nan(), format.nan, code)
    signed = code | raw(x) >> 32 - format.bits & format.sign
    return select(code == 0, 0, signed) if format.nan == format.sign else signed
