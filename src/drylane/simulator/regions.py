"""The allocations, and where they lie in their address spaces."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from math import prod
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import as_strided

from drylane.diagnostics import DrylaneError
from drylane.dialects.llvm_types import GLOBAL
from drylane.simulator.values import Array, for_pieces

if TYPE_CHECKING:
    from drylane.simulator.races import Shadow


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
    run = array.itemsize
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
        # Not a round number, which a round index times an element's size could jump.
        self._gap = int((end - start) / (expected + 1) * 0.618) >> 12 << 12 | 1 << 12
        self.regions: list[Region] = []
        self._borders: list[int] = []

    def place(self, region: Region) -> Region:
        region.base = self._next
        self._next += (region.size + 0xFFF >> 12 << 12) + self._gap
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


class Plane:
    """Bytes that each workgroup of a batch has a row of. One row serves while all are alike."""

    __slots__ = ("groups", "rows")

    def __init__(self, rows: Array, groups: int = 1) -> None:
        self.rows = rows
        self.groups = groups

    @classmethod
    def filled(cls, size: int, byte: int, groups: int) -> Plane:
        return cls(np.full((1, size + 15 & ~15), byte, np.uint8), groups)

    def _cells(self, unit: int) -> Array:
        return self.rows[:, : self.rows.shape[1] & -unit].view(_CELLS[unit])

    def _flat(self, cells: Array, index: Array) -> Array:
        if len(cells) == 1:
            return index
        return index + np.arange(0, cells.size, cells.shape[1]).reshape(-1, 1, 1)

    def read(self, offsets: Array, size: int, unit: int) -> Array:
        """`size` bytes at each offset, in one vector a lane. `unit` divides them all."""
        cells, index = self._cells(unit), cell_indices(offsets, size, unit)
        if len(index) == 1:
            found = cells.take(index[0], 1, mode="wrap")
        else:
            found = cells.take(self._flat(cells, index), mode="wrap")
        return found.view(np.uint8)

    def write(self, offsets: Array, size: int, unit: int, octets: Array, mask: Array) -> None:
        """Of lanes that write one place, the last wins."""
        index = cell_indices(offsets, size, unit)
        values = np.ascontiguousarray(octets).view(_CELLS[unit])
        mask = for_pieces(mask, size // unit)
        shape = np.broadcast_shapes(index.shape, values.shape, mask.shape)
        if shape[0] > 1:
            self.separate()
        cells = self._cells(unit)
        if len(cells) > 1 and len(index) == len(mask) == 1:
            chosen = np.flatnonzero(np.broadcast_to(mask, (1, *shape[1:])))
            values = np.broadcast_to(values, (len(values), *shape[1:])).reshape(len(values), -1)
            if len(chosen) < prod(shape[1:]):
                values = values.take(chosen, 1)
            cells[:, np.broadcast_to(index, (1, *shape[1:])).ravel()[chosen]] = values
        else:
            index, values = active(mask, self._flat(cells, index), values)
            cells.reshape(-1)[index] = values

    def separate(self) -> Array:
        """Give each workgroup its own row, and return all the bytes."""
        if len(self.rows) < self.groups:
            self.rows = np.repeat(self.rows, self.groups, 0)
        return self.rows.reshape(-1)


_CELLS = {size: np.dtype(f"V{size}") for size in (1, 2, 4, 8, 16)}


def common_unit(offsets: Array, size: int) -> int:
    """The largest power of two, up to 16, that divides the size and every offset."""
    bits = int(np.bitwise_or.reduce(offsets, None)) | size | 16
    return bits & -bits


def cell_indices(offsets: Array, size: int, unit: int) -> Array:
    """The `unit`-byte cells that accesses cover, along the last axis."""
    index = offsets >> unit.bit_length() - 1
    if size == unit:
        return index
    steps = range(size // unit)
    wide = np.stack([index + s for s in steps], -1) if len(steps) < 5 else index[..., None] + steps
    return wide.reshape(*index.shape[:-1], -1)


def active(mask: Array, *arrays: Array) -> list[Array]:
    """The entries of each array that the mask picks, flat."""
    shape = np.broadcast_shapes(mask.shape, *(array.shape for array in arrays))
    spread = [x if x.shape == shape else np.broadcast_to(x, shape) for x in arrays]
    if mask.all():
        return [x.ravel() for x in spread]
    mask = np.broadcast_to(mask, shape)
    return [x[mask] for x in spread]
