"""Gathers and scatters bytes for many lanes.

An access moves *cells*, the largest pieces that its size and alignment allow, since NumPy takes
about as long over a cell of 16 bytes as over one byte.
"""

from __future__ import annotations

from math import prod

import numpy as np

from drylane.dialects.llvm_types import align
from drylane.simulator.values import Array, for_pieces

LARGEST_CELL = 16
_CELLS = {size: np.dtype(f"V{size}") for size in (1, 2, 4, 8, LARGEST_CELL)}


class Plane:
    """Bytes that each workgroup of a batch has a row of. One row serves while all are alike."""

    __slots__ = ("groups", "rows")

    def __init__(self, rows: Array, groups: int = 1) -> None:
        self.rows = rows
        self.groups = groups

    @classmethod
    def filled(cls, size: int, byte: int, groups: int) -> Plane:
        return cls(np.full((1, whole_cells(size)), byte, np.uint8), groups)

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
        if len(cells) > 1 and len(index) == len(mask) == 1:  # the same places in every row
            chosen = np.flatnonzero(np.broadcast_to(mask, (1, *shape[1:])))
            values = np.broadcast_to(values, (len(values), *shape[1:])).reshape(len(values), -1)
            if len(chosen) < prod(shape[1:]):
                values = values.take(chosen, 1)
            cells[:, np.broadcast_to(index, (1, *shape[1:])).ravel()[chosen]] = values
        else:
            index, values = active_entries(mask, self._flat(cells, index), values)
            cells.reshape(-1)[index] = values

    def separate(self) -> Array:
        """Give each workgroup its own row, and return all the bytes."""
        if len(self.rows) < self.groups:
            self.rows = np.repeat(self.rows, self.groups, 0)
        return self.rows.reshape(-1)


def whole_cells(size: int) -> int:
    """The size, rounded up so that cells of any size fill it."""
    return align(size, LARGEST_CELL)


def common_unit(offsets: Array, size: int) -> int:
    """The largest power of two, up to `LARGEST_CELL`, that divides the size and every offset."""
    bits = int(np.bitwise_or.reduce(offsets, None)) | size | LARGEST_CELL
    return bits & -bits


def cell_indices(offsets: Array, size: int, unit: int) -> Array:
    """The `unit`-byte cells that accesses cover, along the last axis."""
    index = offsets >> unit.bit_length() - 1
    if size == unit:
        return index
    steps = range(size // unit)
    # Broadcasting along a short last axis is slow.
    wide = np.stack([index + s for s in steps], -1) if len(steps) < 5 else index[..., None] + steps
    return wide.reshape(*index.shape[:-1], -1)


def active_entries(mask: Array, *arrays: Array) -> list[Array]:
    """The entries of each array that the mask picks, flat."""
    shape = np.broadcast_shapes(mask.shape, *(array.shape for array in arrays))
    spread = [x if x.shape == shape else np.broadcast_to(x, shape) for x in arrays]
    if mask.all():
        return [x.ravel() for x in spread]
    mask = np.broadcast_to(mask, shape)
    return [x[mask] for x in spread]
