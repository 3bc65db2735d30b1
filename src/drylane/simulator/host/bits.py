"""Integers of any width in NumPy arrays."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from drylane.simulator.host.arrays import Array

UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
SIGNED = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}
_WHOLE = (8, 16, 32, 64)


@cache
def integer_dtype(width: int) -> np.dtype[Any]:
    if width == 1:
        return np.dtype(bool)
    return next((dtype for size, dtype in UNSIGNED.items() if width <= 8 * size), np.dtype(object))


def as_bits(x: Array) -> Array:
    return x if x.dtype.kind in "ubO" else x.view(UNSIGNED[x.itemsize])


def signed(x: Array, width: int = 0) -> Array:
    """The same integers, read as two's complement. `width` defaults to that of the dtype."""
    if x.dtype == object:
        return x - (x >> width - 1 << width)
    if x.dtype == bool:
        return -x.astype(np.int8)
    spare = width and 8 * x.itemsize - width
    return (x << spare).view(SIGNED[x.itemsize]) >> spare if spare else x.view(SIGNED[x.itemsize])


def wrapped(x: Array, width: int) -> Array:
    """Any integers, cut to `width` bits."""
    dtype = integer_dtype(width)
    if dtype.kind == "O" or x.dtype == object or width == 1:
        wide = x.astype(object) if dtype.kind == "O" else x
        return (wide & (1 << width) - 1).astype(dtype)
    x = x.view(dtype) if x.itemsize == dtype.itemsize else x.astype(dtype)
    return x if width == 8 * dtype.itemsize else x & (1 << width) - 1


def regrouped(x: Array, width: int, new_width: int, count: int) -> Array:
    """The bits of `width`-bit elements, lowest first, as `count` unsigned ones of `new_width`."""
    x = as_bits(x)
    if width in _WHOLE and new_width in _WHOLE and x.shape[-1] * width == count * new_width:
        if x.strides[-1] != x.itemsize:
            x = np.ascontiguousarray(x)
        return x.view(integer_dtype(new_width))
    if width == new_width:
        return x[..., :count]
    if width in _WHOLE and new_width == 4:
        octets = regrouped(x, width, 8, x.shape[-1] * width // 8)
        return np.stack([octets & 15, octets >> 4], -1).reshape(*x.shape[:-1], -1)[..., :count]
    bits = np.unpackbits(_element_bytes(x, width), -1, count=width, bitorder="little")
    bits = padded(bits.reshape(*x.shape[:-1], -1), count * new_width)
    octets = np.packbits(bits.reshape(*x.shape[:-1], count, new_width), -1, bitorder="little")
    dtype = integer_dtype(new_width)
    if dtype.kind == "O":
        return (octets.astype(object) << np.arange(0, new_width, 8).astype(object)).sum(-1)
    return np.ascontiguousarray(padded(octets, dtype.itemsize)).view(dtype)[..., 0]


def _element_bytes(x: Array, width: int) -> Array:
    if x.dtype == object:
        return np.stack([(x >> low & 255).astype(np.uint8) for low in range(0, width, 8)], -1)
    return x[..., None].view(np.uint8)


def padded(x: Array, length: int) -> Array:
    missing = length - x.shape[-1]
    return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, missing)]) if missing > 0 else x[..., :length]
