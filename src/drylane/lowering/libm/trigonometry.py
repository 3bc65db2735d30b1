"""The circular functions in f32."""

from __future__ import annotations

import math
from collections.abc import Callable

from drylane.ir.core import Value
from drylane.ir.types import F32, I32, I64
from drylane.lowering.control import if_else
from drylane.lowering.expressions import Expr
from drylane.lowering.generated import coefficients as c
from drylane.lowering.libm import primitives
from drylane.lowering.libm.exponentials import odd_series

_HUGE_EXPONENT = 17
"""From 2^17 on, pi/2 in three floats is too coarse to reduce an angle with."""
_SIGN = F32.format.sign_bit


def sin(x: Expr) -> Expr:
    return _times_sign_of(_sine(*_reduce(abs(x))), x.bits)


def cos(x: Expr) -> Expr:
    quadrant, r = _reduce(abs(x))
    return _sine(quadrant + 1, r)


def tan(x: Expr) -> Expr:
    quadrant, r = _reduce(abs(x))
    t = odd_series(r, c.TAN)
    estimate = primitives.reciprocal(t)
    cotangent = estimate.fma((-t).fma(estimate, 1.0), estimate)
    return _times_sign_of(t.where((quadrant & 1).differs(0), -cotangent), x.bits)


def atan(x: Expr) -> Expr:
    size = abs(x)
    is_steep = size > 1.0
    return _angle(size.where(is_steep, primitives.reciprocal(size)), is_steep).with_sign_of(x)


def atan2(y: Expr, x: Expr) -> Expr:
    rise, run = abs(y), abs(x)
    is_steep = rise > run
    ratio = rise.where(is_steep, run) / run.where(is_steep, rise)
    ratio = ratio.where(rise.equals(run), rise.lift(1.0).where(rise.equals(0.0), 0.0))
    angle = _angle(ratio, is_steep)
    return angle.where(x.bits < 0, math.pi - angle).with_sign_of(y)


def _angle(ratio: Expr, is_steep: Expr) -> Expr:
    """The arc tangent of a ratio up to 1, or of its reciprocal."""
    angle = odd_series(ratio, c.ATAN)
    return angle.where(is_steep, (c.HALF_PI[1] - angle) + c.HALF_PI[0])


def _sine(quadrant: Expr, r: Expr) -> Expr:
    square = r * r
    cosine = square.fma(square.polynomial(c.COS), 1.0)
    size = odd_series(r, c.SIN).where((quadrant & 1).differs(0), cosine)
    return _times_sign_of(size, quadrant << 30)


def _times_sign_of(x: Expr, bits: Expr) -> Expr:
    return (x.bits ^ bits & _SIGN).viewed_as(F32)


def _reduce(x: Expr) -> tuple[Expr, Expr]:
    """The multiple of pi/2 that is nearest to x, modulo 4, and the rest. x is not negative."""

    def arm(reduce: Callable[[Expr], tuple[Expr, Expr]]) -> Callable[[], list[Value]]:
        return lambda: [term.value for term in reduce(x)]

    is_moderate = x < 2.0**_HUGE_EXPONENT
    quadrant, r = if_else(x.b, is_moderate.value, arm(_reduce_moderate), arm(_reduce_huge))
    return Expr(x.b, quadrant), Expr(x.b, r)


def _reduce_moderate(x: Expr) -> tuple[Expr, Expr]:
    n = (x * (2 / math.pi)).rounded()
    for part in c.HALF_PI:
        x = n.fma(-part, x)
    return n.to_integer(), x


def _reduce_huge(x: Expr) -> tuple[Expr, Expr]:
    """Payne and Hanek's way: x 2/pi modulo 4, from only those bits of 2/pi that bear on it."""
    fraction_bits, bias = F32.format.fraction_bits, F32.format.bias
    significand = (x.bits & (1 << fraction_bits) - 1 | 1 << fraction_bits).resized(I64)
    high, middle, low = _window((x.bits >> fraction_bits) - (bias + _HUGE_EXPONENT))
    # A fixed-point number with two whole bits. No f32 is nearer to a multiple of pi/2 than 2^-30,
    # so its fraction has 32 good bits at least.
    turns = (significand * high << 32) + significand * middle + (significand * low >> 32)
    quadrant, fraction = (turns + (1 << 61) >> 62).resized(I32), turns << 2

    first = fraction.shift_signed(40).resized(I32).to_float()
    second = ((fraction >> 16).resized(I32) & 0xFFFFFF).to_float() * 2.0**-24
    third = (fraction.resized(I32) & 0xFFFF).to_float()
    head = first + second
    tail = third.fma(2.0**-40, (first - head) + second)
    r = head.fma(c.HALF_PI[0], head.fma(c.HALF_PI[1], tail * c.HALF_PI[0])) * 2.0**-24
    return quadrant, x.fma(0.0, r)  # NaN if x is not finite


def _window(exponent: Expr) -> list[Expr]:
    """2/pi times the last place of x, modulo 4, as three 32-bit words with two whole bits.

    `exponent` is that of x, less `_HUGE_EXPONENT`.
    """
    last_place = _HUGE_EXPONENT - F32.format.fraction_bits
    words = [
        c.TWO_OVER_PI >> c.TWO_OVER_PI_BITS - last_place - 30 - 32 * i & 0xFFFFFFFF
        for i in range(7)
    ]
    picked = []
    for i in range(4):
        word = exponent.lift(words[i])
        for skipped in range(1, 4):
            word = word.where(exponent >= 32 * skipped, words[i + skipped])
        picked.append(word.resized(I64))
    shift = (exponent & 31).resized(I64)
    return [(picked[i] << 32 | picked[i + 1]) << shift >> 32 for i in range(3)]
