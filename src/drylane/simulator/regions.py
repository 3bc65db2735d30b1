"""The allocations, and where they lie in their address spaces."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import as_strided

from drylane.dialects.llvm_types import GLOBAL, align
from drylane.simulator.values import Array
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.simulator.shadows import Shadow

_PAGE = 4096


class Region:
    """An argument, a global, an LDS buffer or an alloca. Only global memory has `data` here."""

    def __init__(self, label: str, size: int, space: int, data: Array | None = None) -> None:
        self.label = label
        self.size = size
        self.space = space
        self.data = data
        self.base = 0
        self.origin = 0
        """The offset of element 0, which is not the lowest byte under a negative stride."""
        self.covers: Callable[[Array, int], Array] | None = None
        """For an array with gaps between its elements: whether each access avoids them."""
        self.shadow: Shadow | None = None
        """The record of accesses to global memory, if the kernel may write to it."""
        self.shadow_offset = 0
        """Where it starts in its shadow, which arrays that overlap share."""


def region_of_array(label: str, array: Array) -> Region:
    """The array's own memory, from its lowest byte to its highest."""
    if not array.size:
        return Region(label, 0, GLOBAL, np.zeros(0, np.uint8))
    array = np.atleast_1d(array)
    rising = array[tuple(slice(None, None, -1 if step < 0 else 1) for step in array.strides)]
    axes = sorted(
        (step, count)
        for step, count in zip(rising.strides, rising.shape, strict=True)
        if step and count > 1
    )
    size = array.itemsize + sum(step * (count - 1) for step, count in axes)
    lowest = rising[(slice(1),) * array.ndim].reshape(1).view(np.uint8)
    region = Region(label, size, GLOBAL, as_strided(lowest, (size,), (1,)))
    region.origin = array.ctypes.data - rising.ctypes.data
    run = array.itemsize  # the bytes that follow each other without a gap
    while axes and axes[0][0] <= run:
        step, count = axes.pop(0)
        run += step * (count - 1)
    if axes:
        region.covers = _gap_test(run, axes, size)
    return region


def _gap_test(run: int, axes: list[tuple[int, int]], size: int) -> Callable[[Array, int], Array]:
    """The array is runs of `run` bytes, repeated along each (stride, count) of `axes`."""

    def nested(offsets: Array, length: int) -> Array:
        inside = np.ones((1, 1, 1), bool)
        for step, count in reversed(axes):
            index, offsets = np.divmod(offsets, step)
            inside = inside & (index < count)
        return inside & (offsets + length <= run)

    reach = run
    for step, count in axes:
        if step < reach:
            break
        reach += step * (count - 1)
    else:
        return nested
    # The axes interleave, which only a view made by hand does.
    owned = np.zeros(size, bool)
    steps, counts = zip(*axes, (1, run), strict=True)
    as_strided(owned, counts, steps)[...] = True
    return lambda offsets, length: owned[offsets[..., None] + np.arange(length)].all(-1)


class AddressSpace:
    """Regions lie far apart, so that a stray address still says which one it was meant for."""

    def __init__(self, start: int, end: int, expected: int) -> None:
        self._next = start
        self._end = end
        self._is_circular = start == 0
        """Whether an address just below the first region wraps around to the top."""
        # Not a round number, which a round index times an element's size could jump.
        self._gap = (int((end - start) / (expected + 1) * 0.618) // _PAGE | 1) * _PAGE
        self.regions: list[Region] = []
        self._borders: list[int] = []

    def place(self, region: Region) -> Region:
        region.base = self._next
        self._next += align(region.size, _PAGE) + self._gap
        if region.base + region.size > self._end:
            raise DrylaneError(f"there is no room in the address space for {region.label}")
        self.regions.append(region)
        self._borders.append(self._next - self._gap // 2)
        return region

    def nearest(self, address: int) -> Region | None:
        index = bisect_right(self._borders, address)
        if index == len(self.regions):
            return self.regions[0] if self._is_circular and self.regions else None
        region = self.regions[index]
        return region if address >= region.base - self._gap // 2 else None
