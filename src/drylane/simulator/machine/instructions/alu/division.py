"""The steps around the Newton iteration of a division.

The manuals scale a huge denominator up, and give `v_div_fmas` one factor. That cannot divide. Here
each factor is the one with which the whole sequence gives IEEE's quotient.
"""

from __future__ import annotations

from drylane.simulator.machine.instructions.alu.floats import fused
from drylane.simulator.machine.instructions.alu.formats import (
    INFINITY,
    NAN,
    exponent_field,
    format_of,
    raw,
    with_sign,
)
from drylane.simulator.machine.instructions.alu.translating import instruction
from drylane.simulator.machine.jit.values import I32, Bool, Float, select
from drylane.simulator.machine.modes import KEEPS_INPUT_SUBNORMALS

_FACTORS = {32: 2.0**64, 64: 2.0**128}
_WIDEST_GAPS = {32: 96, 64: 768}
_TINY_NUMERATORS = {32: 23, 64: 53}


def _exponent_gap(numerator: Float, denominator: Float) -> I32:
    return exponent_field(numerator).to(I32) - exponent_field(denominator).to(I32)


@instruction("v_div_scale_{f32,f64}")
def prescale(x: Float, denominator: Float, numerator: Float) -> tuple[Float, Bool]:
    """Keeps `x`, which is one of the two, from subnormals. The flag: does the quotient change?"""
    up, least = _FACTORS[x.bits], 2.0 ** (1 - format_of(x).bias)
    gap, widest = _exponent_gap(numerator, denominator), _WIDEST_GAPS[x.bits]
    is_huge, is_tiny = abs(denominator) > 1 / least, gap <= -widest
    one, never, always = x.of(1), Bool(False), Bool(True)
    cases = [
        ((numerator == 0) | (denominator == 0), x.of(NAN), always),
        (gap >= widest, select(x == denominator, up, one), always),
        (abs(denominator) < least, x.of(up), never),
        (is_huge & is_tiny, select(x == denominator, 1 / up, one), always),
        (is_huge, x.of(1 / up), never),
        (is_tiny, select(x == numerator, up, one), always),
        (exponent_field(numerator) <= _TINY_NUMERATORS[x.bits], x.of(up), never),
    ]  # fmt: skip
    factor, flag = one, never
    for applies, its_factor, its_flag in reversed(cases):
        factor, flag = select(applies, its_factor, factor), select(applies, its_flag, flag)
    return x * factor, flag


@instruction("v_div_fmas_{f32,f64}", keeps=KEEPS_INPUT_SUBNORMALS)
def last_step(a: Float, b: Float, quotient: Float, was_scaled: Bool, *, rounding: int) -> Float:
    up, result = _FACTORS[a.bits], fused(a, b, quotient)
    is_large = abs(quotient) >= 2
    scaled = result * select(was_scaled, select(is_large, a.of(up), 1 / up), 1)
    if rounding:
        return scaled
    # A subnormal was rounded twice, which is wrong if the first rounding made a tie.
    least = 2.0 ** (1 - format_of(a).bias - a.fraction_bits)
    dropped, error = (
        result - scaled * select(was_scaled, a.of(up), 1),
        fused(a, b, quotient - result),
    )
    is_tie = was_scaled & ~is_large & (abs(dropped) == least * up / 2)
    is_past = select(dropped > 0, error > 0, error < 0)
    return select(is_tie & is_past, scaled + with_sign(a.of(least), dropped), scaled)


@instruction("v_div_fixup_{f16,f32,f64}")
def special_cases(quotient: Float, denominator: Float, numerator: Float, *, result: str) -> Float:
    size, format = abs(quotient), format_of(quotient)
    if result != "f16":
        size = select(size.is_nan(), INFINITY, size)
        size = select(
            _exponent_gap(numerator, denominator) < -format.bias - format.fraction_bits, 0, size
        )
    signed = with_sign(size, (raw(numerator) ^ raw(denominator)).view(type(size)))
    is_ordinary = Bool(True)
    for each in (numerator, denominator):
        is_ordinary &= (abs(each) > 0) & (abs(each) < INFINITY)
    return select(is_ordinary, signed, numerator / denominator)
