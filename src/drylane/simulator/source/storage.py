"""The bytes of a region, gathered and scattered for many lanes."""

from __future__ import annotations

from math import prod

import numpy as np

from drylane.simulator.checks.accesses import LARGEST_CELL, cell_indices, whole_cells
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.host.masks import active_entries, for_pieces
from drylane.simulator.source.regions import Region
from drylane.simulator.source.values import Origin, Poison

_CELLS = {size: np.dtype(f"V{size}") for size in (1, 2, 4, 8, LARGEST_CELL)}


class Storage:
    """Bytes that each workgroup of a batch has a row of. One row serves while all are alike."""

    __slots__ = ("groups", "rows")

    def __init__(self, rows: Array, groups: int = 1) -> None:
        self.rows = rows
        self.groups = groups

    @classmethod
    def filled(cls, size: int, byte: int, groups: int) -> Storage:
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


class Contents:
    """What a region holds for one batch. An alloca has a piece of each row for each thread."""

    __slots__ = ("data", "lane_offsets", "origins", "unknown")

    def __init__(self, region: Region, geometry: Geometry, groups: int, sanitize: bool) -> None:
        self.unknown: Storage | None = None
        """The bits that were never written, in LDS and private memory."""
        self.origins: dict[Site, Origin | Poison | None] = {}
        """Where the unknown values that were stored here came from."""
        self.lane_offsets: Array | None = None
        if region.data is not None:
            self.data = Storage(region.data[None])
            self.unknown = None if region.unknown is None else Storage(region.unknown[None])
            return
        size = whole_cells(region.size)
        if not region.is_lds:
            self.lane_offsets = geometry.threads * size
            size *= geometry.width
        self.data = Storage.filled(size, 0, groups)
        if sanitize:
            self.unknown = Storage.filled(size, 0xFF, groups)
