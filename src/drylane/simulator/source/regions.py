"""The allocations, and where they lie in their address spaces."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from copy import copy

import numpy as np

from drylane.dialects.llvm_types import GLOBAL, LDS, align
from drylane.simulator.checks.accesses import Buffer
from drylane.simulator.host.arrays import Array, Span
from drylane.support.diagnostics import DrylaneError

_PAGE = 4096


class Region(Buffer):
    """An argument, a global, an LDS buffer or an alloca. Only global memory has `data` here."""

    def __init__(self, label: str, size: int, space: int, data: Array | None = None) -> None:
        super().__init__(label, size, space == GLOBAL, space == LDS)
        self.data = data
        self.unknown: Array | None = None
        """In a traced run, the bits of `data` that the source does not fix."""
        self.covers: Callable[[Array, int], Array] | None = None
        """For an array with gaps between its elements: whether each access avoids them."""
        self._parts: dict[int, Region] = {}

    def part(self, name: int) -> Region:
        """A twin that stands for some bits of each byte."""
        if name not in self._parts:
            part = self._parts[name] = copy(self)
            part.whole, part.unknown = self, None
            part.data = None if self.data is None else np.zeros(self.size, np.uint8)
        return self._parts[name]

    @classmethod
    def over(cls, label: str, span: Span) -> Region:
        region = cls(label, span.size, GLOBAL, span.data)
        region.origin, region.covers = span.origin, span.covers if span.axes else None
        return region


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

    def place(self, region: Region, page_offset: int = 0) -> Region:
        region.base = self._next + page_offset
        self._next += align(page_offset + region.size, _PAGE) + self._gap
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
