"""Correct rounding where NumPy has none: fused multiply-add, and the small formats."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from drylane.ir.floats import FORMATS, FloatFormat
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import SIGNED, as_bits
from drylane.simulator.host.elements import small_type
from drylane.target import Target

_SMALL_FORMATS = {
    "fp8": (("fp8-fnuz", "f8E4M3FNUZ"), ("", "f8E4M3FN")),
    "bf8": (("fp8-fnuz", "f8E5M2FNUZ"), ("", "f8E5M2")),
    "fp6": (("", "f6E2M3FN"),),
    "bf6": (("", "f6E3M2FN"),),
    "fp4": (("", "f4E2M1FN"),),
}
E8M0 = FORMATS["f8E8M0FNU"]


_BF16 = "V"
"""NumPy's kind for a type that it does not know."""


def as_f64(x: Array) -> Array:
    return x.astype(np.float64, copy=False)


def limits_of(dtype: np.dtype[Any]) -> Any:
    return (small_type("finfo") if dtype.kind == _BF16 else np.finfo)(dtype)


def rounded(x: Array, dtype: np.dtype[Any]) -> Array:
    """To nearest even, in one rounding."""
    if dtype.kind == _BF16 and x.dtype == np.float64:  # ml_dtypes would round twice
        single = x.astype(np.float32)
        x = _to_odd(single, x - single)
    elif _BF16 in (dtype.kind, x.dtype.kind) and dtype != x.dtype:
        x = x.astype(np.float32, copy=False)
    return x.astype(dtype, copy=False)


def toward_zero(x: Array, dtype: np.dtype[Any]) -> Array:
    nearest = rounded(x, dtype)
    return (as_bits(nearest) - (abs(as_f64(nearest)) > abs(x))).view(dtype)


def _to_odd(nearest: Array, error: Array) -> Array:
    """The odd neighbour of an inexact result, which a second rounding cannot spoil."""
    bits = nearest.view(SIGNED[nearest.itemsize])
    moves = (abs(error) > 0) & np.isfinite(nearest) & (bits & 1 == 0)
    away = np.signbit(error) == np.signbit(nearest)
    return (bits + moves * np.where(away, 1, -1).astype(bits.dtype)).view(nearest.dtype)


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum and its exact error, by Knuth's method."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


def from_integers(x: Array, dtype: np.dtype[Any]) -> Array:
    """In one rounding. Where the way leads through f64, that step is exact or rounds to odd."""
    if x.dtype == object:
        return rounded(np.vectorize(_huge_to_float, [float])(x, dtype != np.float64), dtype)
    if dtype.itemsize > 2:
        return x.astype(dtype)
    if x.itemsize < 8:
        return rounded(as_f64(x), dtype)
    return rounded(_to_odd(*_two_sum(as_f64(x >> 32) * 2.0**32, as_f64(x & 0xFFFFFFFF))), dtype)


def _huge_to_float(number: int, to_odd: bool) -> float:
    spare = max(number.bit_length() - 53, 0)
    if to_odd and number % (1 << spare):
        number = (number >> spare | 1) << spare
    return _nearest(Fraction(number))


def _nearest(exact: Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def fma(a: Array, b: Array, c: Array) -> Array:
    if a.itemsize < 8:  # the product is exact in f64
        return rounded(_to_odd(*_two_sum(as_f64(a) * as_f64(b), as_f64(c))), a.dtype)
    a, b, c = np.broadcast_arrays(a, b, c)
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    lost = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    high, low = _two_sum(product, c)
    rest = _to_odd(*_two_sum(low, lost))
    ordinary = np.isfinite(a) & np.isfinite(b) & (a != 0) & (b != 0)
    result = np.where(ordinary & (rest != 0), high + rest, high)
    result = np.where(ordinary & ~np.isfinite(c), c, result)
    # Splitting is exact only well inside the range of exponents.
    extreme = ordinary & np.isfinite(c) & ~(np.isfinite(rest) & (abs(product) > 1e-280))
    for index in zip(*np.nonzero(extreme), strict=True):
        result[index] = _nearest(Fraction(a[index]) * Fraction(b[index]) + Fraction(c[index]))
    return result


def _halves(x: Array) -> tuple[Array, Array]:
    """Veltkamp's split into two parts of 26 bits, whose products are exact."""
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def small_format(name: str, target: Target) -> FloatFormat:
    """What the chip means by fp8, bf8, fp6, bf6 or fp4."""
    return FORMATS[target.choose(_SMALL_FORMATS[name])]


@cache
def decoding(format: FloatFormat) -> Array:
    """The value of each code."""
    return np.array([format.decode(code) for code in range(1 << format.width)])


def encoded(x: Array, format: FloatFormat, chance: Array | None = None) -> Array:
    """The codes for f64 values: to nearest even, or by adding `chance` of a step and truncating.

    Overflow gives infinity, or else NaN, or else the largest value.
    """
    steps = decoding(format)[: format.largest + 1]
    steps = np.append(steps, 2 * steps[-1] - steps[-2])
    size = abs(x)
    below = np.minimum(np.searchsorted(steps, size, "right") - 1, format.largest)
    share = (size - steps[below]) / np.diff(steps)[below]
    if chance is None:
        up = (share > 0.5) | (share == 0.5) & (below & 1 == 1)
    else:
        up = share + chance >= 1
    codes = below + up
    negative = np.signbit(x)
    if format.special == "none":  # no code for NaN or infinity
        codes = np.where(np.isnan(x), format.largest, np.minimum(codes, format.largest))
    elif format.special == "sign":  # the code of -0 is NaN
        negative = negative & (codes != 0)
    codes = codes | negative * format.sign_bit
    if format.special != "none":
        codes = np.where(np.isnan(x), format.nan, codes)
    return codes.astype(np.uint8)


def flushed(x: Array) -> Array:
    """With zeros of the same sign in place of subnormals."""
    bits, sign = as_bits(x), 1 << 8 * x.itemsize - 1
    exponent = as_bits(np.array(np.inf, x.dtype))
    return np.where(bits & exponent, bits, bits & sign).view(x.dtype)


def vanishes(a: Array, b: Array, c: Array, dtype: np.dtype[Any]) -> Array:
    """For each element of `a @ b + c`, whether it is a zero in any order of its sums."""
    limits = limits_of(dtype)
    return abs(a) @ abs(b) + abs(c) < float(limits.smallest_subnormal) / 4


def may_round(a: Array, b: Array, c: Array, dtype: np.dtype[Any]) -> Array:
    """For each element of `a @ b + c`, whether some order of its sums might not be exact."""

    def lowest_bit(x: Array) -> Array:
        fraction, exponent = np.frexp(x)
        digits = np.ldexp(fraction, 53).astype(np.int64)
        return np.where(x == 0, np.inf, np.ldexp(as_f64(digits & -digits), exponent - 53))

    step = lowest_bit(a).min(-1, keepdims=True) * lowest_bit(b).min(-2, keepdims=True)
    step = np.minimum(step, lowest_bit(c))
    limits = limits_of(dtype)
    bound = np.minimum(step / float(limits.eps), float(limits.max))
    return ~((abs(a) @ abs(b) + abs(c) < bound) & (step >= float(limits.smallest_normal)))
