"""Finds the region that each address lies in, and reports those that lie in none."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from drylane.dialects.llvm_types import FLAT, GLOBAL, LDS, PRIVATE
from drylane.simulator.checks.faults import STRAY_NOTE, report_stray
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import signed
from drylane.simulator.host.masks import ALL, both, first_lane, item_at
from drylane.simulator.source.regions import AddressSpace, Region
from drylane.simulator.source.state import State
from drylane.support.diagnostics import DrylaneError

APERTURES = {LDS: 1 << 48, PRIVATE: 2 << 48}
"""Where flat addresses reach the 32-bit address spaces."""
MASKED_LDS = 0x7FFFFFFF
"""The chip drops a store outside LDS, and Triton masks lanes with this address."""
_APERTURE_REACH = 1 << 40
"""A flat address this close to an aperture is taken to be meant for it."""
_GLOBAL_ADDRESSES = 1 << 44, 1 << 47
_NARROW_ADDRESSES = 1 << 32
_LONGEST_STRING = 1 << 16


class Addresses:
    """The three address spaces. Constant memory is part of global, and flat reaches them all."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.spaces: dict[int, AddressSpace] = {}
        self._last: dict[tuple[Site, int], tuple[Region, int]] = {}
        """By site and address space: the region that it last reached, and its base there."""

    def expect_regions(self, *, in_global: int, in_lds: int, in_private: int) -> None:
        self.spaces = {
            GLOBAL: AddressSpace(*_GLOBAL_ADDRESSES, in_global),
            LDS: AddressSpace(0, _NARROW_ADDRESSES, in_lds),
            PRIVATE: AddressSpace(0, _NARROW_ADDRESSES, in_private),
        }

    def label_at(self, address: int, space: int = GLOBAL) -> str | None:
        region, _ = self._nearest(space, address)
        return region.label if region else None

    def string(self, space: int, address: int) -> bytes:
        """The constant C string at an address."""
        region, base = self._nearest(space, address)
        if region is None or region.data is None or not 0 <= address - base < region.size:
            raise DrylaneError("the string is not in global or constant memory")
        return bytes(region.data[address - base :][:_LONGEST_STRING]).partition(b"\0")[0]

    def resolve(
        self, site: Site, space: int, address: Array, size: int, mask: Array, what: str
    ) -> list[tuple[Region, Array, Array]]:
        """Each region that is reached, with every lane's offset and the lanes that are inside.

        Every offset is safe to read at. Where all lanes are inside one region, they are `mask`.
        """
        region, base = self._last.get((site, space), (None, 0))
        if region is not None and region.covers is None:
            offsets = address - base  # unsigned, so that one comparison does for both ends
            if int(offsets.max()) + size <= region.size:
                return [(region, _indices(offsets), mask)]
        found = []
        pending = mask
        while pending.any():  # each turn deals with the region of the first lane that is left
            shape = np.broadcast_shapes(pending.shape, address.shape)
            region, base = self._nearest(space, item_at(address, first_lane(pending)))
            offsets = address - base
            inside = offsets <= (region.size if region else 0) - size
            if region and inside.any():
                self._last[site, space] = region, base
                safe = _indices(offsets) * inside
                if region.covers:
                    inside = inside & region.covers(safe, size)
                if pending is mask and not (mask & ~inside).any():
                    return [(region, safe, mask)]
                if (hits := both(pending, inside)).any():
                    found.append((region, safe, hits))
            pending = np.broadcast_to(pending & ~inside, shape)
            strays = pending & self._strays(space, address, pending, region)
            faulty = strays & (address != MASKED_LDS) if (space, what) == (LDS, "store") else strays
            if faulty.any():
                self._report_strays(site, region, signed(offsets), size, faulty, what)
            pending = pending & ~strays
        return found

    def reaches(self, space: int, address: Array, ends: bool = False) -> Array:
        """Whether each address is in a region or, with `ends`, just past one."""
        first, base = self._nearest(space, address.item(0))
        if first and (inside := address - base < first.size + ends).all():
            return inside
        inside = np.zeros(address.shape, bool)
        for region, base in self._regions(space):
            inside |= address - base < region.size + ends
        return inside

    def _regions(self, space: int) -> Iterator[tuple[Region, int]]:
        """Each that `space` reaches, with its base there."""
        for each in self.spaces if space == FLAT else [space if space in APERTURES else GLOBAL]:
            aperture = APERTURES.get(each, 0) if space == FLAT else 0
            yield from ((region, aperture + region.base) for region in self.spaces[each].regions)

    def _nearest(self, space: int, address: int) -> tuple[Region | None, int]:
        """The region that an address is meant for, and its base as `space` sees it."""
        if space == FLAT:
            for narrow, aperture in APERTURES.items():
                if abs(address - aperture) < _APERTURE_REACH:
                    region = self.spaces[narrow].nearest((address - aperture) % _NARROW_ADDRESSES)
                    return region, aperture + region.base if region else 0
        region = self.spaces[space if space in APERTURES else GLOBAL].nearest(address)
        return region, region.base if region else 0

    def _strays(self, space: int, address: Array, pending: Array, region: Region | None) -> Array:
        """Of the pending addresses, which are outside `region`, those that are in no other."""
        first = item_at(address, first_lane(pending))
        if not pending.any() or self._nearest(space, first)[0] is not region:
            return ~ALL
        strays = np.ones(address.shape, bool)
        for other, base in self._regions(space):
            if other is not region:
                strays &= address - base >= other.size
        return strays | (address == first)

    def _report_strays(
        self, site: Site, region: Region | None, offsets: Array, size: int, strays: Array, what: str
    ) -> None:
        state = self._state
        if not state.sanitize:
            state.journal.note(site, STRAY_NOTE)
        elif not state.journal.has("out-of-bounds", [site], region.label if region else None):
            who = state.culprits(strays)
            report_stray(state.journal, site, who, what, size, region, item_at(offsets, who.first))


def _indices(offsets: Array) -> Array:
    return offsets.view(np.int64) if offsets.itemsize == 8 else offsets.astype(np.int64)
