"""Float formats taken apart and put together in integer arithmetic."""

from __future__ import annotations

from drylane.ir.floats import FloatFormat
from drylane.ir.types import F32, I8, I32, FloatType
from drylane.lowering.expressions import Expr

_SINGLE = F32.format
_FRACTION_BITS = _SINGLE.fraction_bits
_INFINITY = _SINGLE.largest + 1
_SMALLEST_SCALE = 1 << _FRACTION_BITS - 1
"""2^-127, which is subnormal in f32."""
_NAN_SCALE = 255


def decode(word: Expr, format: FloatFormat) -> Expr:
    """A signed small float, from its bits in an i32, exactly as f32."""
    fraction_bits = format.fraction_bits
    magnitude = word & format.sign_bit - 1
    rebias = _SINGLE.bias - format.bias << _FRACTION_BITS
    normal = (magnitude << _FRACTION_BITS - fraction_bits) + rebias
    subnormal = magnitude.to_float() * format.decode(1)
    result = normal.where(magnitude < 1 << fraction_bits, subnormal.bits)
    if format.special in ("ieee", "ones"):
        result = result.where(magnitude > format.largest, _SINGLE.nan)
    if format.special == "ieee":
        result = result.where(magnitude.equals(format.largest + 1), _INFINITY)
    if format.special == "sign":
        result = result.where(word.equals(format.sign_bit), _SINGLE.nan)
    return (result | (word & format.sign_bit) << 32 - format.width).viewed_as(F32)


def encode(x: Expr, format: FloatFormat, mode: str) -> Expr:
    """The bits of an f32 or f64, rounded to a narrower signed format, in an i32.

    What overflows becomes infinity, or NaN where there is none, or else the largest value.
    """
    assert isinstance(x.element, FloatType)
    source, bits = x.element.format, x.bits
    is_negative, magnitude = bits < 0, bits & source.sign_bit - 1
    # Counting the leading one as part of the significand makes subnormals no special case, and
    # lets a rounding that overflows the significand carry into the exponent.
    exponent = (magnitude >> source.fraction_bits).max(1) - 1
    significand = magnitude - (exponent << source.fraction_bits)
    new_exponent = exponent - (source.bias - format.bias)
    shift = source.fraction_bits - format.fraction_bits - new_exponent.min(0)
    shift = shift.min(source.fraction_bits + 2)
    rounded = significand + _increment(significand, shift, is_negative, mode) >> shift
    result = (new_exponent.max(0) << format.fraction_bits) + rounded

    overflow = format.largest + (format.special != "none")
    limit = result.lift(overflow)
    if (is_inward := _rounds_inward(is_negative, mode)) is not None:
        limit = limit.where(is_inward & ~(magnitude > source.largest), format.largest)
    result = result.min(limit).where(x.is_nan(), format.nan)
    sign = bits >> source.width - format.width & format.sign_bit
    if format.special == "sign":  # negative zero would be NaN
        sign = sign.where(result.equals(0), 0)
    return (result | sign).resized(I32)


def round_to_odd(nearest: Expr, error: Expr) -> Expr:
    """Of the two f32s around `nearest + error`, the odd one; `nearest` if it is exact.

    Rounding that to two or more bits fewer, in any mode, is the same as rounding the exact value.
    """
    bits, is_inexact = nearest.bits, error.differs(0.0)
    is_too_far = is_inexact & ((error < 0.0) ^ (bits < 0))
    return (bits - is_too_far.resized(I32) | is_inexact.resized(I32)).viewed_as(F32)


# f8E8M0FNU is an f32's exponent field alone: no sign, no zero and no infinity.


def from_power_of_two(bits: Expr) -> Expr:
    word = bits.resized(I32)
    result = (word << _FRACTION_BITS).max(_SMALLEST_SCALE)
    return result.where(word.equals(_NAN_SCALE), _SINGLE.nan).viewed_as(F32)


def exponent_field(x: Expr) -> Expr:
    """The scale that the chips' instructions see in an f32."""
    return (x.bits >> _FRACTION_BITS).resized(I8)


def to_power_of_two(x: Expr, mode: str) -> Expr:
    """What is not positive becomes NaN. A tie goes up, since every significand is odd."""
    one = 1 << _FRACTION_BITS
    increment, smallest_to_round_up = {
        "upward": (one - 1, _SMALLEST_SCALE + 1),
        "downward": (0, one),
        "toward_zero": (0, one),
    }.get(mode, (one // 2, 3 * _SMALLEST_SCALE // 2))
    result = (x.bits + increment >> _FRACTION_BITS).where(x.bits < smallest_to_round_up, 0)
    return result.where(~(x > 0.0), _NAN_SCALE).resized(I8)


def _increment(significand: Expr, shift: Expr, is_negative: Expr, mode: str) -> Expr:
    """What to add so that dropping `shift` bits rounds as `mode` says."""
    dropped = (shift.lift(1) << shift) - 1
    if (is_inward := _rounds_inward(is_negative, mode)) is not None:
        return dropped.where(is_inward, 0)
    return (dropped >> 1) + (1 if mode == "to_nearest_away" else significand >> shift & 1)


def _rounds_inward(is_negative: Expr, mode: str) -> Expr | None:
    """Whether a directed mode rounds toward zero. None for the modes that round to nearest."""
    if mode == "toward_zero":
        return is_negative.lift(1)
    if mode == "downward":
        return ~is_negative
    return is_negative if mode == "upward" else None
