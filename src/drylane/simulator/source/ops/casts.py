"""Conversions between LLVM's types."""

from __future__ import annotations

from functools import partial

import numpy as np

from drylane.dialects.llvm_types import BUFFER_RESOURCE, FAT_BUFFER, FLAT, LDS, PRIVATE
from drylane.ir.types import Type, integer
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import as_bits, signed, wrapped
from drylane.simulator.source.addresses import APERTURES
from drylane.simulator.source.encoding import buffer_words, from_bytes, recast, to_bytes
from drylane.simulator.source.floats import as_f64, from_integers, rounded, toward_zero
from drylane.simulator.source.ops.floating import exact
from drylane.simulator.source.ops.modes import in_float_mode
from drylane.simulator.source.ops.poison import with_poison
from drylane.simulator.source.sites import OpSite, Step, address_space, models
from drylane.simulator.source.values import Held, compute, data_of, dtype_of, move, viewed

_NULL = 0xFFFFFFFF
"""Of the 32-bit address spaces, where 0 is a valid address."""


def _as_integers(type: Type) -> Type:
    return type.with_element(integer(type.width))


@models("llvm.", "trunc zext sext ptrtoint inttoptr")
def resize(site: OpSite) -> Step:
    source, result = site.operands[0].type, site.type
    if result.element.is_float:  # the intrinsic llvm.trunc, which has the name of the op
        return exact(site)

    def function(x: Array) -> Array:
        return wrapped(signed(x, source.width) if site.name == "llvm.sext" else x, result.width)

    if buffer_words(source):
        return lambda x: move(function, from_bytes(to_bytes(x, source), _as_integers(source)))
    if buffer_words(result):
        return lambda x: from_bytes(to_bytes(move(function, x), _as_integers(result)), result)
    return with_poison(site, partial(move, function))


@models("llvm.", "bitcast")
def bitcast(site: OpSite) -> Step:
    source, result = site.operands[0].type, site.type
    if buffer_words(source):
        return lambda x: x
    dtype = dtype_of(result)
    return lambda x: viewed(recast(x, source.width, result.width, result.count), dtype)


@models("llvm.", "fpext fptrunc")
def change_precision(site: OpSite) -> Step:
    return in_float_mode(site, partial(rounded, dtype=dtype_of(site.type)))


@models("llvm.", "experimental.constrained.fptrunc")
def round_as_told(site: OpSite) -> Step:
    dtype, mode = dtype_of(site.type), site.op.props.get("roundingmode")
    if mode in ("tonearest", "dynamic"):
        return change_precision(site)
    if mode not in ("towardzero", "upward", "downward"):
        raise site.unmodelled(f"with the rounding mode {mode}")

    def function(x: Array) -> Array:
        inner = toward_zero(as_f64(x), dtype)
        short = as_f64(inner) < x if mode == "upward" else as_f64(inner) > x
        return (as_bits(inner) + (short & (mode != "towardzero"))).view(dtype)

    return partial(compute, function)


@models("llvm.", "sitofp uitofp")
def to_float(site: OpSite) -> Step:
    dtype, width = dtype_of(site.type), site.operands[0].type.width
    if site.name == "llvm.sitofp":
        return in_float_mode(site, lambda x: from_integers(signed(x, width), dtype))
    return with_poison(site, in_float_mode(site, lambda x: from_integers(x, dtype)))


@models("llvm.", "fptosi fptoui fptosi.sat fptoui.sat")
def to_integer(site: OpSite) -> Step:
    """Out of range is poison to LLVM, unless it is told to saturate."""
    width, is_signed = site.type.width, "fptosi" in site.name
    low, end = (-(1 << width - 1), 1 << width - 1) if is_signed else (0, 1 << width)

    def function(x: Array) -> Array:
        x = np.nan_to_num(as_f64(x))
        if width > 64:
            return wrapped(np.clip(np.vectorize(int, [object])(x), low, end - 1), width)
        whole = np.maximum(x, low).astype(np.int64 if is_signed else np.uint64)
        return wrapped(np.where(x >= end, end - 1, whole), width)

    def step(x: Held) -> Held:
        whole = np.trunc(as_f64(data_of(x)))
        outside = ~((whole >= float(low)) & (whole < float(end)))
        why = f"converts a number that does not fit {site.type.element}"
        return site.state.unknown_where(site, compute(function, x), outside, why)

    return partial(compute, function) if site.name.endswith("sat") else step


@models("llvm.", "addrspacecast amdgcn.addrspacecast.nonnull")
def change_space(site: OpSite) -> Step:
    source, result = site.space(0), address_space(site.type)
    if (source, result) == (BUFFER_RESOURCE, FAT_BUFFER):
        start = np.zeros((1, 1, site.type.count), np.uint64)
        return lambda words: (*words, start)
    if source == result or site.operands[0].type.width == site.type.width == 64:
        return lambda x: x
    if source in APERTURES and result == FLAT:
        aperture = np.uint64(APERTURES[source])
        return partial(compute, lambda x: np.where(x == _NULL, 0, aperture + x))
    if source == FLAT and result in APERTURES:
        return partial(compute, lambda x: wrapped(np.where(x == 0, _NULL, x), 32))
    raise site.unmodelled(f"from address space {source} to {result}")


@models("llvm.amdgcn.is.", "shared private")
def is_in_aperture(site: OpSite) -> Step:
    aperture = APERTURES[LDS if site.name.endswith("shared") else PRIVATE]
    return partial(compute, lambda x: x >> 32 == aperture >> 32)
