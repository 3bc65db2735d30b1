"""What a simulator tells the checks of each access to memory, for many lanes at once.

Memory is handled in *cells*, the largest pieces that the size and alignment of an access allow,
since NumPy takes about as long over a cell of 16 bytes as over one byte.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from drylane.simulator.checks.sites import Site
from drylane.simulator.checks.waits import Queue
from drylane.simulator.host.arrays import Array

READ, WRITE, ATOMIC_READ, ATOMIC_WRITE = "read", "write", "atomic read", "atomic write"
WAVE, WORKGROUP, DEVICE = range(3)
"""The scopes of atomics and fences."""
LARGEST_CELL = 16


class Buffer:
    """An allocation. Findings count bytes from `origin`, where its element 0 is."""

    def __init__(self, label: str, size: int, is_global: bool, is_lds: bool) -> None:
        self.label = label
        self.size = size
        self.is_global = is_global
        self.is_lds = is_lds
        self.base = 0
        """The address of its lowest byte."""
        self.origin = 0
        self.whole: Buffer | None = None
        """If it stands for some bits of each byte of another."""


class AccessSite(Site):
    """A site that may touch memory."""

    number = -1
    """Its place among those that do, or -1."""
    is_atomic = False
    update = ""
    """What an atomic does, by the name that `atomicrmw` has for it."""
    scope = DEVICE
    acquires = releases = False
    """What an atomic's ordering says."""
    is_acted_on = False
    """An atomic whose wave acts on what it read. Only such a one orders other accesses."""
    queue: Queue | None = None
    """Where its accesses stay in flight."""
    alignment = 1
    """What it promises of its address."""
    is_invariant = False
    """A load which promises that nothing writes what it reads."""


class Access(ABC):
    """`size` bytes at each of `offsets`. All lie in the buffer; those in `mask` take place.

    The checks see a plain write before it takes effect.
    """

    octets: Array
    """What a store writes."""
    changes: Callable[[], Array]
    """The lanes in which an atomic write left another value than it found."""

    def __init__(
        self, site: AccessSite, kind: str, buffer: Buffer, offsets: Array, size: int, mask: Array
    ) -> None:
        self.site = site
        self.kind = kind
        self.buffer = buffer
        self.offsets = offsets
        self.size = size
        self.mask = mask
        self.unit = common_unit(offsets, size)

    @abstractmethod
    def held(self) -> Array:
        """What memory has there now."""


Observer = Callable[[Access], None]


def whole_cells(size: int) -> int:
    """The size, rounded up so that cells of any size fill it."""
    return size + -size % LARGEST_CELL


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
