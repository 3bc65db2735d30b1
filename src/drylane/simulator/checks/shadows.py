"""The record of earlier accesses, which `races` compares new ones with.

Memory is recorded by the cell, and cells are as large as the accesses so far allow. Where
neighbouring lanes fill a cell between them, the first one's stamp stands for the whole *run*, so
that an array of bytes needs no stamp for each.
"""

from __future__ import annotations

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from drylane.simulator.checks.accesses import LARGEST_CELL, whole_cells
from drylane.simulator.checks.ordering import Clocks, Order, Releases
from drylane.simulator.host.arrays import Array


class Shadow:
    """In LDS it has a row for each of `groups` workgroups. One serves while they all agree."""

    def __init__(self, order: Order, size: int, groups: int = 1) -> None:
        self._order = order
        self._end = size
        self.size = whole_cells(size)
        self.groups = groups
        self.rows = 1
        self.granule = LARGEST_CELL
        """The bytes in a cell."""
        self.stamps: dict[tuple[str, int], Array] = {}
        """By the kind of access and the number of the slot, a stamp for each cell."""
        self.releases: Releases = {}
        self.shared_writes: WeakKeyDictionary[Clocks, SharedWrites] = WeakKeyDictionary()
        self._lane_bytes: dict[int, int] = {}
        """By site, what a lane accesses. If that is less than a cell, its stamps are of runs."""

    def slot(self, kind: str, number: int) -> Array:
        if (kind, number) not in self.stamps:
            self.stamps[kind, number] = np.zeros(self.rows * self.size // self.granule, np.int64)
        return self.stamps[kind, number]

    def refine(self, granule: int) -> None:
        """Cut the cells down to this size, if they are larger."""
        if granule >= self.granule:
            return
        starts = range(0, self.granule, granule)
        runs = {site: size for site, size in self._lane_bytes.items() if size < self.granule}
        for key, stamps in self.stamps.items():
            parts = np.repeat(stamps, len(starts)).reshape(len(stamps), -1)
            for site, size in runs.items():  # each part gets the stamp of its own lane
                cells = (self._order.site(stamps) == site) & (stamps != 0)
                for column, start in enumerate(starts):
                    parts[:, column] += cells * (start // size)
            self.stamps[key] = parts.ravel()
        self.granule = granule

    def split_runs(self) -> bool:
        """Refine until every stamp is of one lane. Returns whether that changed anything."""
        before = self.granule
        self.refine(min((size & -size for size in self._lane_bytes.values()), default=before))
        return self.granule < before

    def run_length(self, site: int, offsets: Array, size: int, mask: Array) -> int:
        """How many lanes of this access fill each cell, once cells are refined to suit; or 1."""
        usual = self._lane_bytes.setdefault(site, size)
        if size != usual:  # its stamps could no longer be told apart
            self.refine(usual & -usual)
            return 1
        if self.granule % size or offsets.shape[1] == 1 or offsets.shape[2] > 1:
            return 1
        length = self.granule // size
        while length > 1 and not self._fills_cells(offsets, size, mask, length):
            length //= 2
        if length > 1:
            self.refine(length * size)
        return length

    def _fills_cells(self, offsets: Array, size: int, mask: Array, length: int) -> bool:
        """Whether every `length` lanes are all idle, or fill a cell as far as the memory goes."""
        cell, width = length * size, offsets.shape[1]
        offsets = offsets[..., 0]
        filling = (offsets[:, ::length] & -cell).repeat(length, 1)
        filling += np.arange(0, width * size, size) % cell
        if mask.all():
            return bool((offsets == filling).all())
        active = np.broadcast_to(mask[..., 0], (len(mask), width))
        wanted = active[:, ::length].repeat(length, 1) & (filling < self._end)
        return bool(np.where(active, wanted & (offsets == filling), ~wanted).all())


class SharedWrites:
    """Which waves of a batch wrote a cell that others wrote too, and when they last did."""

    def __init__(self) -> None:
        self._entries: dict[int, list[tuple[Array, Array]]] = {}

    def add(self, granule: int, keys: Array, stamps: Array) -> None:
        entries = self._entries.setdefault(granule, [])
        entries.append((keys, stamps))
        if sum(len(keys) for keys, _ in entries[1:]) > len(entries[0][0]) + (1 << 16):
            self._merged(granule)

    def find(self, keys_for: Callable[[int], Array]) -> Array:
        """The latest stamp under each key, or 0. `keys_for` makes the keys for a size of cell."""
        found = []
        for granule in self._entries:
            keys, stamps = self._merged(granule)
            wanted = keys_for(granule)
            index = np.searchsorted(keys, wanted) % len(keys)
            found.append(np.where(keys[index] == wanted, stamps[index], 0))
        return np.max(found, 0)

    def _merged(self, granule: int) -> tuple[Array, Array]:
        entries = self._entries[granule]
        keys, stamps = (np.concatenate(parts)[::-1] for parts in zip(*entries, strict=True))
        keys, latest = np.unique(keys, return_index=True)
        entries[:] = [(keys, stamps[latest])]
        return entries[0]
