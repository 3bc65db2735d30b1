"""x^y in f32, as e^(y log |x|).

The exponential magnifies the product's error up to a hundredfold, so the logarithm and the product
are each carried as the sum of two floats. That also makes small whole powers come out exact.
"""

from __future__ import annotations

import math

from drylane.lowering.expressions import Expr
from drylane.lowering.generated import coefficients as c
from drylane.lowering.libm import primitives
from drylane.lowering.libm.exponentials import exponent_from

_HUGE_EXPONENT = 2.0**40
"""An even number, at which every base but 1 overflows or underflows."""


def pow(x: Expr, y: Expr) -> Expr:
    bounded = y.clamp(-_HUGE_EXPONENT, _HUGE_EXPONENT)
    is_whole, half = bounded.rounded().equals(bounded), bounded * 0.5
    result = signed(_unsigned_power(abs(x), bounded), x, is_whole & half.rounded().differs(half))
    has_no_root = (x < 0.0) & (x > -math.inf) & ~is_whole
    return result.where(has_no_root | x.is_nan(y), math.nan).where(
        x.equals(1.0) | y.equals(0.0), 1.0
    )


def pown(x: Expr, n: Expr) -> Expr:
    high, low = (n & ~0xFF).to_float(), (n & 0xFF).to_float()
    y = high + low
    result = signed(_unsigned_power(abs(x), y, (high - y) + low), x, (n & 1).differs(0))
    return result.where(x.is_nan(), x).where(n.equals(0), 1.0)


def signed(size: Expr, base: Expr, is_odd: Expr) -> Expr:
    return size.where(is_odd, size.with_sign_of(base))


def _unsigned_power(x: Expr, y: Expr, y_low: Expr | None = None) -> Expr:
    log, log_low = _log_in_two_parts(x)
    product = y * log
    product_low = y.fma(log_low, y.fma(log, -product))
    if y_low is not None:
        product_low = y_low.fma(log, product_low)
    result = _exp_of_two_parts(product.clamp(-110.0, 110.0), product_low.clamp(-0.001, 0.001))
    is_zero = x.equals(0.0)
    limit = x.lift(math.inf).where(is_zero ^ (y < 0.0), 0.0)
    return result.where(is_zero | x.equals(math.inf), limit)


def _log_in_two_parts(x: Expr) -> tuple[Expr, Expr]:
    """k log 2 + log((1 + s) / (1 - s)), where x = 2^k m and s = (m - 1) / (m + 1)."""
    is_subnormal = x < primitives.SMALLEST_NORMAL
    normal = x.where(is_subnormal, x * 2.0**24)
    exponent = exponent_from(normal, math.sqrt(0.5))
    m = normal.ldexp(-exponent)
    k = exponent.where(is_subnormal, exponent - 24).to_float()

    numerator, denominator = m - 1.0, m + 1.0
    inverse = primitives.reciprocal(denominator)
    s = numerator * inverse
    remainder = (-s).fma(m - (denominator - 1.0), (-s).fma(denominator, numerator))
    square = s * s
    correction = remainder * inverse * square.fma(2.0, 2.0)  # s's error, times the slope there
    tail = (s * square).fma(square.polynomial(c.LOG_RATIO), correction)

    head, head_error = _sum_in_two_parts(k * c.SHORT_LN_2[0], s + s)
    return _sum_in_two_parts(head, k.fma(c.SHORT_LN_2[1], tail) + head_error)


def _exp_of_two_parts(high: Expr, low: Expr) -> Expr:
    n = (high * c.LOG2_E[0]).rounded()
    r_high, r_low = n.fma(-c.SHORT_LN_2[0], high), n.fma(-c.SHORT_LN_2[1], low)
    r = r_high + r_low
    return (r_high + (r * r).fma(r.polynomial(c.EXP), r_low) + 1.0).ldexp(n.to_integer())


def _sum_in_two_parts(larger: Expr, smaller: Expr) -> tuple[Expr, Expr]:
    """The rounded sum and its error. `larger` may also be zero."""
    total = larger + smaller
    return total, smaller - (total - larger)
