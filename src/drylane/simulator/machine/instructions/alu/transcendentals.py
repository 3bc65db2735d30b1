"""The functions that the chip approximates. Here they are worked out in f64, and rounded once."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from drylane.simulator.machine.instructions.alu.fetching import gathered
from drylane.simulator.machine.instructions.alu.floats import fused, scaled, split
from drylane.simulator.machine.instructions.alu.formats import (
    INFINITY,
    NAN,
    exponent_field,
    raw,
    with_sign,
)
from drylane.simulator.machine.instructions.alu.translating import instruction
from drylane.simulator.machine.jit.memory import table
from drylane.simulator.machine.jit.values import (
    F64,
    I32,
    I64,
    U32,
    U64,
    Float,
    maximum,
    minimum,
    select,
)

_NOTE = "a transcendental function was rounded correctly; the chip's last bits may differ"
_WHOLE = 1.5 * 2**52
"""Added to a number, it leaves the nearest integer in the low bits."""
_KNOWN_BITS = 1201


def _approximated(name: str, others: str = "") -> Callable[[Any], Any]:
    """In f32 these flush subnormals."""
    single = instruction(f"v_{{,s_}}{name}_{{,legacy_}}f32", flushes="", rounds=False, note=_NOTE)
    rest = instruction(f"v_{{,s_}}{name}_{{f16,bf16}} {others}", rounds=False, note=_NOTE)
    return lambda function: single(rest(function))


def _polynomial(x: Float, coefficients: Sequence[float]) -> Float:
    """From the constant term up."""
    total = x.of(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = fused(total, x, x.of(coefficient))
    return total


@instruction("v_rcp_iflag_f32", flushes="", rounds=False)
@_approximated("rcp", "v_rcp_f64")
def reciprocal(x: Float) -> Float:
    return 1 / x


@_approximated("sqrt", "v_sqrt_f64")
def square_root(x: Float) -> Float:
    return x.intrinsic("sqrt")


@_approximated("rsq", "v_rsq_f64")
def reciprocal_root(x: Float) -> Float:
    return 1 / x.to(F64).intrinsic("sqrt")


def _two_to_the(x: Float) -> Float:
    shifted = x + _WHOLE
    series = [math.log(2) ** n / math.factorial(n) for n in range(12)]
    return _polynomial(x - (shifted - _WHOLE), series) * (raw(shifted) + 1023 << 52).view(F64)


@_approximated("exp")
def exp2(x: Float, *, result: str) -> Float:
    power = _two_to_the(select(x > 200, 200, select(x < -200, -200, x)).to(F64))
    return power if result == "f32" else select(x == INFINITY, INFINITY, power)


@_approximated("log")
def log2(x: Float) -> Float:
    mantissa, exponent = split(x)
    is_low = mantissa < math.sqrt(0.5)
    near_one = select(is_low, 2 * mantissa, mantissa).to(F64)
    ratio = (near_one - 1) / (near_one + 1)
    series = _polynomial(ratio * ratio, [2 / math.log(2) / n for n in range(1, 20, 2)])
    result = fused(series, ratio, (exponent.view(I32) - is_low.to(I32)).to(F64))
    special = select(x == 0, -INFINITY, select(x < 0, -NAN, x)).to(F64)
    return select((x > 0) & (x < INFINITY), result, special)


def _sine_of_quarter(turns: Float) -> Float:
    series = [(-1) ** (n // 2) * math.tau**n / math.factorial(n) for n in range(1, 22, 2)]
    return _polynomial(turns * turns, series) * turns


def _within_half_a_turn(turns: Float) -> Float:
    return (turns - turns.intrinsic("roundeven")).to(F64)


@instruction("v_sin_{f16,bf16,f32}", rounds=False, note=_NOTE)
def sine(turns: Float) -> Float:
    part = _within_half_a_turn(turns)
    folded = select(abs(part) > 0.25, with_sign(F64(0.5), part) - part, part)
    return select(turns == 0, turns.to(F64), _sine_of_quarter(folded))


@instruction("v_cos_{f16,bf16,f32}", rounds=False, note=_NOTE)
def cosine(turns: Float) -> Float:
    return _sine_of_quarter(0.25 - abs(_within_half_a_turn(turns)))


@instruction("v_tanh_{f16,bf16,f32}", rounds=False, note=_NOTE)
def hyperbolic_tangent(x: Float) -> Float:
    size = select(abs(x) > 20, 20, abs(x)).to(F64)
    power = _two_to_the(size * (2 / math.log(2)))
    series = [1, -1 / 3, 2 / 15, -17 / 315, 62 / 2835, -1382 / 155925]
    small = _polynomial(size * size, series) * size
    return with_sign(select(size < 1 / 16, small, (power - 1) / (power + 1)), x.to(F64))


@cache
def _windows_on_two_over_pi() -> list[int]:
    """The 64 bits from each byte of its fraction on. Machin's formula gives pi."""
    one = 1 << _KNOWN_BITS + 64

    def arc_cotangent(x: int) -> int:
        return sum((-1 if n % 4 == 3 else 1) * (one // (n * pow(x, n))) for n in range(1, 600, 2))

    bits = (2 * one << _KNOWN_BITS) // (16 * arc_cotangent(5) - 4 * arc_cotangent(239))
    return [(bits << first + 64 >> _KNOWN_BITS) % 2**64 for first in range(0, _KNOWN_BITS + 8, 8)]


@instruction("v_trig_preop_f64", rounds=False)
def digits_of_two_over_pi(x: F64, segment: U32) -> Float:
    """53 of its bits, past those that only add whole turns to a product with `x`."""
    exponent, windows = exponent_field(x).to(I32), _windows_on_two_over_pi()
    skipped = 53 * (segment & 31).view(I32) + maximum(exponent - 1077, 0)
    window = gathered(table(U64, windows), minimum(skipped >> 3, len(windows) - 1))
    digits = (window << (skipped & 7) >> 11).view(I64).to(F64)
    return scaled(digits, 128 * (exponent >= 1968).to(I32) - 53 - skipped)
