"""The chip's conversions to and from packed 8-, 6- and 4-bit floats."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from drylane.ir.floats import FloatFormat
from drylane.ir.types import Type
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import as_bits
from drylane.simulator.source.encoding import recast, replaced, subvector
from drylane.simulator.source.floats import (
    E8M0,
    as_f64,
    decoding,
    encoded,
    rounded,
    small_format,
    toward_zero,
)
from drylane.simulator.source.ops.integers import next_random
from drylane.simulator.source.ops.lanes import from_first
from drylane.simulator.source.sites import OpSite, Step, models, models_matching
from drylane.simulator.source.values import Held, compute, concatenated, data_of, dtype_of, move

_SMALL = "(fp8|bf8|fp6|bf6|fp4)"
_WIDE = "(?:f32|f16|bf16)"
_CVT = r"llvm\.amdgcn\.cvt\.(scalef32\.)?"
_FP16_OVFL = 1 | 23 << 6
"""As `s.setreg` names it: in register 1, the mode, one bit at offset 23."""
_ONE = np.ones((1, 1, 1), np.float32)


def _scale(x: Array) -> Array:
    """Only the exponent of a scale counts."""
    return decoding(E8M0)[as_bits(x) >> 23 & 255]


def _codes(value: Held, type: Type, format: FloatFormat) -> Held:
    return recast(value, type.width, format.width, type.bits // format.width)


@models_matching(rf"{_CVT}(?:pk(\d*)\.)?{_WIDE}\.{_SMALL}")
def unpack(site: OpSite, scaled: str | None, packed: str | None, name: str) -> Step:
    """(old, for one f16), the source, (the scale), (which codes of the source), (which half)."""
    format, dtype = small_format(name, site.state.target), dtype_of(site.type)
    count = 1 if packed is None else int(packed or 2)
    has_old = count < site.type.count
    source = site.operands[has_old].type
    selector = has_old + 1 + bool(scaled)
    first = count * site.immediate(selector) if len(site.operands) > selector else 0
    half = site.immediate(-1) if has_old else 0
    del site.operands[selector:]

    def decode(codes: Array, scale: Array = _ONE) -> Array:
        return rounded(decoding(format)[codes] * _scale(scale), dtype)

    def step(*values: Held) -> Held:
        codes = subvector(_codes(values[has_old], source, format), first, count)
        result = compute(decode, codes, *values[has_old + 1 :])
        return replaced(values[0], half, result) if has_old else result

    return step


@models_matching(rf"{_CVT}(sr\.)?(?:(2x)?pk\d*\.)?{_SMALL}\.{_WIDE}")
def pack(
    site: OpSite, scaled: str | None, random: str | None, zipped: str | None, name: str
) -> Step:
    """The sources, (the seed), (the scale); and for part of a word, `old` and where in it."""
    format, type = small_format(name, site.state.target), site.type
    operands = site.operands
    position = 0
    has_old = site.constant(-1) is not None and operands[-1].type.is_integer
    if has_old:
        position = site.immediate(-1)
        site.operands = operands[:-1] if scaled else [operands[-2], *operands[:-2]]
    sources = len(site.operands) - has_old - bool(random) - bool(scaled)

    def encode(x: Array, *rest: Array) -> Array:
        x = as_f64(x) / _scale(rest[-1]) if scaled else as_f64(x)
        if (saturating := site.state.batch.saturating).any():
            largest = decoding(format)[format.largest]
            x = np.where(saturating, x.clip(-largest, largest), x)
        if not random:
            return encoded(x, format)
        seeds = [rest[0]]
        for _ in range(x.shape[2] - 1):
            seeds.append(next_random(seeds[-1]))
        kept = 23 - format.fraction_bits  # the seed's top bits are added below the last one kept
        return encoded(x, format, (concatenated(*seeds) >> 32 - kept) / (1 << kept))

    def interleaved(a: Array, b: Array) -> Array:
        pairs = np.stack(np.broadcast_arrays(a, b), -1)
        return pairs.reshape(*pairs.shape[:2], -1)

    combine: Callable[..., Array] = interleaved if zipped else concatenated

    def step(*values: Held) -> Held:
        numbers = move(combine, *values[has_old : has_old + sources])
        codes = compute(encode, numbers, *values[has_old + sources :])
        if has_old:
            count = sum(value.type.count for value in site.operands[1 : 1 + sources])
            codes = replaced(_codes(values[0], type, format), position * count, codes)
        return recast(codes, format.width, type.width, type.count)

    if not random:
        return step
    return site.noting("stochastic rounding follows the manual's outline; bits may differ", step)


@models("llvm.amdgcn.cvt.", "pkrtz")
def pack_toward_zero(site: OpSite) -> Step:
    convert = partial(compute, lambda x: toward_zero(as_f64(x), dtype_of(site.type)))
    return lambda a, b: convert(move(concatenated, a, b))


@models("llvm.amdgcn.", "s.setreg")
def set_saturation(site: OpSite) -> Step:
    """The one hardware register that is modelled makes `pack` and f16 results saturate."""
    if site.immediate(0) != _FP16_OVFL:
        raise site.unmodelled("on anything but the mode's FP16_OVFL")
    state, geometry = site.state, site.state.geometry

    def step(_: Held, value: Held) -> None:
        waves = geometry.lanes_of(geometry.waves_in(state.mask))
        is_set = data_of(from_first(state, value)) & 1 == 1
        state.batch.saturating = np.where(waves, is_set, state.batch.saturating)

    return step
