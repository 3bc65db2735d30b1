"""Which workgroup, wave and thread each lane is."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.host.masks import ALL

Triple = tuple[int, int, int]


class Geometry:
    """A launch. Its workgroups are numbered in the order in which they run."""

    def __init__(
        self, grid: Triple, block: Triple, wave: int, chosen: Sequence[Triple] | None = None
    ) -> None:
        self.grid = grid
        self.block = block
        self.wave = wave
        self.chosen = None if chosen is None else np.array(chosen, np.int64).reshape(-1, 3)
        self.groups = prod(grid) if chosen is None else len(chosen)
        self.waves = -(-prod(block) // wave)
        """In a workgroup."""
        self.width = self.waves * wave
        """Lanes in a workgroup, with those that a partial wave lacks."""
        self.threads = np.arange(self.width).reshape(1, -1, 1)
        """Each lane's place in its workgroup."""
        self.lanes = (self.threads % wave).astype(np.uint32)
        """Each lane's place in its wave."""
        self.everyone = ALL if self.width == prod(block) else self.threads < prod(block)
        """The mask of the lanes that exist."""
        self._all_waves = np.ones((1, self.waves), bool)
        self.thread_ids = _coordinates(self.threads, block)

    def group_ids(self, first: int, count: int) -> list[Array]:
        if self.chosen is None:
            return _coordinates(np.arange(first, first + count).reshape(-1, 1, 1), self.grid)
        return [ids.astype(np.uint32).reshape(-1, 1, 1) for ids in self.chosen[first:][:count].T]

    def group_id(self, number: int) -> Triple:
        x, y, z = (ids.item() for ids in self.group_ids(number, 1))
        return x, y, z

    def by_wave(self, x: Array) -> Array:
        """As (workgroups, waves, lanes, elements)."""
        if x.shape[1] == 1:
            x = np.broadcast_to(x, (x.shape[0], self.width, x.shape[2]))
        return x.reshape(x.shape[0], self.waves, self.wave, x.shape[2])

    def waves_in(self, mask: Array) -> Array:
        """Whether each wave has a lane in the mask, as (workgroups, waves)."""
        return self._all_waves if mask is ALL else self.by_wave(mask).any((2, 3))

    def idle_lanes(self, mask: Array) -> Array:
        """Those outside the mask whose wave has a lane in it."""
        return self.lanes_of(self.waves_in(mask)) & ~mask

    def partial_waves(self, mask: Array) -> Array:
        """The lanes of the waves that are not wholly in the mask."""
        return ~mask if mask is ALL else self.lanes_of(self.waves_in(~mask))

    def lanes_of(self, waves: Array) -> Array:
        """Something that each wave has, for each of its lanes."""
        spread = np.repeat(waves, self.wave, 1) if self.waves > 1 else waves
        return spread if spread.ndim == 3 else spread[..., None]


def _coordinates(flat: Array, sizes: Triple) -> list[Array]:
    coordinates = []
    for size in sizes:
        flat, here = np.divmod(flat, size)
        coordinates.append(here.astype(np.uint32) if size > 1 else np.zeros((1, 1, 1), np.uint32))
    return coordinates
