"""Errors far larger than a chip's, put where the source allows any, to see how far they carry."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import as_bits
from drylane.simulator.source.floats import as_f64, limits_of, rounded
from drylane.simulator.source.sites import OpSite, Step
from drylane.simulator.source.values import Held, Partial, data_of

_GOLDEN = 0x9E3779B97F4A7C15
_SHARE_OF_DIGITS = 0.75
"""Those that stay right: an f32 moves by up to 54 units in the last place."""


class Noise:
    """Two with one `seed` and opposite signs move each value opposite ways.

    The error is a function of the value, so lanes that agree go on agreeing.
    """

    def __init__(self, seed: int, sign: int) -> None:
        self._salt, self._sign = seed << 32, sign

    def source(self) -> Step:
        """From values, their scale and a type, to errors that no other source has."""
        self._salt += 1
        salt = self._salt * _GOLDEN % (1 << 64)

        def errors(x: Array, scale: Array, dtype: np.dtype[Any]) -> Array:
            bits, limits = as_bits(x) ^ salt, limits_of(dtype)
            for _ in range(2):
                bits = (bits ^ bits >> 32) * _GOLDEN
            size = scale * float(limits.eps) ** _SHARE_OF_DIGITS + float(limits.smallest_subnormal)
            size = np.where(scale > float(limits.max), np.inf, size)  # some order may overflow
            error = self._sign * size * (bits.view(np.int64) / 2.0**63)
            return np.where(np.isfinite(x) & (scale != 0), error, -0.0)

        return errors

    def shaker(self) -> Step:
        """From what a register holds to the same, with an error if it is floats."""
        errors = self.source()

        def shaken(data: Array) -> Array:
            x = as_f64(data)
            return rounded(x + errors(x, abs(x), data.dtype), data.dtype)

        return lambda value: _with_data(value, shaken) if _holds_floats(value) else value

    def with_other_nans(self, value: Held) -> Held:
        def replaced(data: Array) -> Array:
            nan = as_bits(np.full(1, np.nan, data.dtype))
            bits: Array = np.where(
                data == data, as_bits(data), nan if self._sign > 0 else ~(nan & 0)
            )
            return bits.view(data.dtype)

        return _with_data(value, replaced) if _holds_floats(value) else value

    def shaking(self, site: OpSite, step: Step) -> Step:
        """The step of an op on floats, with errors in its operands and its result."""
        *shakers, last = (self.shaker() for _ in range(len(site.operands) + 1))

        def shaken(*values: Held) -> Held:
            result = step(*(shake(value) for shake, value in zip(shakers, values, strict=True)))
            if site.may_be_rewritten and type(result) is not tuple:
                result = site.state.unknown_where(site, result, _is_extreme(result, values))
            return last(result)

        return shaken


def _holds_floats(value: Held) -> bool:
    return type(value) is not tuple and data_of(value).dtype.kind in "fV"


def _with_data(value: Held, function: Step) -> Held:
    data = function(data_of(value))
    return Partial(data, value.unknown, value.origins) if type(value) is Partial else data


def _is_extreme(result: Held, operands: tuple[Held, ...]) -> Array:
    """Where another order of the operations might overflow, underflow or give the other zero."""

    def is_outside(value: Held) -> Array:
        size, limits = abs(as_f64(data_of(value))), limits_of(data_of(value).dtype)
        inside = (size * size >= float(limits.smallest_normal)) & (size * size <= float(limits.max))
        outside = ~inside & ((size != 0) | (value is result))
        return outside.any(-1, keepdims=True)

    return reduce(or_, map(is_outside, filter(_holds_floats, (result, *operands))))
