"""Exponentials, logarithms, and the f32 functions that rest on them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from drylane.ir.types import F32
from drylane.lowering.expressions import Expr
from drylane.lowering.generated import coefficients as c
from drylane.lowering.libm import primitives

_NEGLIGIBLE = 2.0**-25
"""Below this, x + x^2 rounds to x."""


def exp(x: Expr) -> Expr:
    """2^n 2^r. Past the clamp r grows instead, so infinities and NaN need no cases of their own."""
    high, low = c.LOG2_E
    n = (x * high).rounded().clamp(-200.0, 200.0)
    return primitives.exp2(x.fma(low, x.fma(high, -n))).ldexp(n.to_integer())


def expm1(x: Expr) -> Expr:
    """2^n (e^r - 1) + (2^n - 1), in halves so that n may be 128."""
    bounded = x.clamp(-20.0, 89.0)
    n = (bounded * c.LOG2_E[0]).rounded()
    r = n.fma(-c.LN_2[1], n.fma(-c.LN_2[0], bounded))
    half_power = x.lift(0.5).ldexp(n.to_integer())
    half = half_power.fma((r * r).fma(r.polynomial(c.EXP), r), half_power - 0.5)
    return x.where(abs(x) >= _NEGLIGIBLE, half + half)


def log(x: Expr) -> Expr:
    return _times(primitives.log2(x), c.LN_2)


def log10(x: Expr) -> Expr:
    return _times(primitives.log2(x), c.LOG10_2)


def log1p(x: Expr) -> Expr:
    """k log 2 + log(1 + f), where 1 + x = 2^k (1 + f). f comes from x, not from the rounded sum."""
    k = exponent_from(x + 1.0, 0.75)
    f = x.ldexp(-k) + (x.lift(1.0).ldexp(-k) - 1.0)
    result = k.to_float().fma(math.log(2), (f * f).fma(f.polynomial(c.LOG1P), f))
    result = result.where(x.equals(-1.0), -math.inf).where(x < -1.0, math.nan)
    return result.where((abs(x) < _NEGLIGIBLE) | x.equals(math.inf), x)


def rsqrt(x: Expr) -> Expr:
    is_subnormal = x < primitives.SMALLEST_NORMAL
    root = primitives.reciprocal_root(x.where(is_subnormal, x * 2.0**24))
    return root.where(is_subnormal, root * 2.0**12)


def tanh(x: Expr) -> Expr:
    """1 - 2 / (e^2x + 1), but for small x, where that cancels."""
    size = abs(x)
    large = primitives.reciprocal(primitives.exp2(size * (2 / math.log(2))) + 1.0).fma(-2.0, 1.0)
    return large.where(size < 0.625, odd_series(size, c.TANH)).with_sign_of(x)


def erf(x: Expr) -> Expr:
    size = abs(x)
    large = 1.0 - primitives.exp2(size.min(4.0).polynomial(c.ERFC))
    return size.fma((x * x).polynomial(c.ERF), size).where(size >= 1.0, large).with_sign_of(x)


def odd_series(x: Expr, coefficients: Sequence[float]) -> Expr:
    """x + x^3 P(x^2)"""
    square = x * x
    return x.fma(square * square.polynomial(coefficients), x)


def exponent_from(x: Expr, lowest: float) -> Expr:
    """The k that puts x / 2^k between `lowest` and twice that. x is positive and normal."""
    return (x.bits - F32.format.encode(lowest)).shift_signed(F32.format.fraction_bits)


def _times(x: Expr, constant: Sequence[float]) -> Expr:
    return x.fma(constant[0], x * constant[1])
