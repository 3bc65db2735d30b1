"""The caller's arrays, and the bytes of the host's memory that they lie in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided

from drylane.simulator.host.dlpack import from_dlpack

Array: TypeAlias = Any
"""A NumPy array. Its dtype is known only at run time, where NumPy's stubs have nothing to check."""

_PAGE = 4096
_MALLOC_ALIGNMENT = 16


def as_array(value: Any) -> Array:
    """A view of an array or a DLPack tensor. Raises `ValueError` with what the value must be."""
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        return from_dlpack(value)
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise ValueError("a NumPy array of numbers or a DLPack tensor")
    return np.asarray(value)


def spell_shape(shape: Sequence[int | None]) -> str:
    return str(tuple(shape)).replace("None", "?")


def described(value: Any) -> str:
    if hasattr(value, "shape") and hasattr(value, "dtype") and not isinstance(value, np.generic):
        gaps = isinstance(value, np.ndarray) and not value.flags.forc
        kind = "a non-contiguous array" if gaps else "an array"
        return f"{kind} of {value.dtype} and shape {spell_shape(tuple(value.shape))}"
    return f"{value!r:.60}"


def overlap(a: Array, b: Array) -> bool:
    try:
        return bool(np.shares_memory(a, b, max_work=100_000))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


class Span:
    """An array's own memory from its lowest byte to its highest, as the bytes `data`.

    The array is runs of `run` bytes, repeated along each (stride, count) of `axes`, which rise.
    Without `axes` it has no gaps.
    """

    def __init__(self, array: Array) -> None:
        self.array = array
        self.axes: list[tuple[int, int]] = []
        self.origin: int = 0
        """The offset of element 0, which is not the lowest byte under a negative stride."""
        if array.flags.c_contiguous and array.size:  # as most are, and a launch has many
            self.data = array.reshape(-1).view(np.uint8)
            self.address: int = array.ctypes.data
            self.run = self.size = array.nbytes
            return
        array = np.atleast_1d(array)
        rising = array[tuple(slice(None, None, -1 if step < 0 else 1) for step in array.strides)]
        pairs = zip(rising.strides, rising.shape, strict=True)
        self.axes = sorted((step, n) for step, n in pairs if step and n > 1 and array.size)
        self.run = array.itemsize if array.size else 0
        self.size = self.run + sum(step * (count - 1) for step, count in self.axes)
        lowest = rising[(slice(1),) * array.ndim].reshape(-1).view(np.uint8)
        self.data = as_strided(lowest, (self.size,), (1,))
        self.address = rising.ctypes.data
        self.origin = array.ctypes.data - self.address if array.size else 0
        while self.axes and self.axes[0][0] <= self.run:
            step, count = self.axes.pop(0)
            self.run += step * (count - 1)

    @property
    def page_offset(self) -> int:
        """Where in a page it starts on the device, so that `a[1:]` is as misaligned as there."""
        owner = self.array.base
        if isinstance(owner, np.ndarray) and owner.flags.owndata:  # the device gives it a page
            offset: int = (self.address - owner.ctypes.data) % _PAGE
            # A view is aligned by hand in raw bytes, or in an array with that much to spare.
            spare, alignment = owner.nbytes - self.size, self.address & -self.address
            is_cut_to_align = owner.itemsize < self.array.itemsize or offset < spare <= alignment
            is_aligned_by_hand = is_cut_to_align and 0 < offset & -offset < alignment
            return self.address % _PAGE if is_aligned_by_hand else offset
        return self.address % _MALLOC_ALIGNMENT

    @cached_property
    def owned(self) -> Array:
        """For each byte, whether it belongs to an element."""
        owned = np.zeros(self.size, bool)
        steps, counts = zip(*self.axes, (1, self.run), strict=True)
        as_strided(owned, counts, steps)[...] = True
        return owned

    @cached_property
    def is_nested(self) -> bool:
        """Whether each axis steps over all the lesser ones. Only a view made by hand does not."""
        reach = self.run
        for step, count in self.axes:
            if step < reach:
                return False
            reach += step * (count - 1)
        return True

    def covers(self, offsets: Array, length: int) -> Array:
        """Whether `length` bytes at each offset, which lie within the span, avoid its gaps."""
        if not self.is_nested:
            return self.owned[offsets[..., None] + np.arange(length)].all(-1)
        inside: Array = True
        for step, count in reversed(self.axes):
            index, offsets = np.divmod(offsets, step)
            inside = inside & (index < count)
        return inside & (offsets + length <= self.run)

    def element_at(self, offset: int) -> tuple[int, ...] | None:
        """The index of the element that has this byte of `data`, if the strides tell."""
        shape, strides = self.array.shape, self.array.strides
        index = [0] * len(shape)
        for axis in sorted(range(len(shape)), key=lambda axis: -abs(strides[axis])):
            if step := abs(strides[axis]):
                steps = max(0, min(offset // step, shape[axis] - 1))
                index[axis] = steps if strides[axis] > 0 else shape[axis] - 1 - steps
                offset -= steps * step
        return tuple(index) if self.size and 0 <= offset < self.array.itemsize else None


def overlapping(spans: Iterable[Span]) -> list[list[Span]]:
    """In groups that overlap in the host's memory, each in the order of its addresses."""
    clusters: list[list[Span]] = []
    end = 0
    for span in sorted((span for span in spans if span.size), key=lambda span: span.address):
        if span.address >= end:
            clusters.append([])
        clusters[-1].append(span)
        end = max(end, span.address + span.size)
    return clusters
