"""Loads, stores and atomics at plain addresses, kept inside their allocations."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from drylane.diagnostics import DrylaneError
from drylane.dialects.llvm_types import FLAT, GLOBAL, LDS, PRIVATE
from drylane.ir.core import Operation
from drylane.simulator.findings import Origin
from drylane.simulator.races import ATOMIC_READ, ATOMIC_WRITE, READ, Shadow, Visit
from drylane.simulator.regions import AddressSpace, Plane, Region, active, common_unit
from drylane.simulator.values import (
    ALL,
    Array,
    Held,
    Partial,
    at,
    both,
    choose,
    first_lane,
    for_pieces,
    known,
    signed,
    unknown_bits,
)

if TYPE_CHECKING:
    from drylane.simulator.machine import Machine
    from drylane.simulator.sites import Site

APERTURES = {LDS: 1 << 48, PRIVATE: 2 << 48}
"""Where flat addresses reach the 32-bit address spaces."""
_SETTLING: dict[str, Callable[[Array], Array]] = {
    "xchg": np.zeros_like,
    "and": np.positive,
    "or": np.invert,
}
"""Atomics that settle some bits whatever they were: from the operand, the bits that they keep."""


class Contents:
    """What a region holds for one batch. An alloca has a piece of each row for each thread."""

    __slots__ = ("data", "lane_offsets", "origins", "shadow", "unknown")

    def __init__(self, machine: Machine, region: Region) -> None:
        self.unknown: Plane | None = None
        self.origins: dict[Operation, Origin | None] = {}
        self.lane_offsets: Array | None = None
        self.shadow = region.shadow
        if region.data is not None:
            self.data = Plane(region.data[None])
            return
        size, groups = region.size + 15 & ~15, machine.batch.count
        if region.space == PRIVATE:
            self.lane_offsets = machine.geometry.threads * size
            size *= machine.geometry.width
        self.data = Plane.filled(size, 0, groups)
        if machine.sanitize:
            self.unknown = Plane.filled(size, 0xFF, groups)
            if region.space == LDS and machine.geometry.waves > 1:
                self.shadow = Shadow(size, groups)


class Access:
    """`size` bytes at each of `offsets`. All lie in the region; those in `mask` take place."""

    __slots__ = ("contents", "mask", "offsets", "places", "region", "site", "size", "unit")

    def __init__(self, site: Site, region: Region, offsets: Array, size: int, mask: Array) -> None:
        self.site = site
        self.region = region
        self.offsets = offsets
        self.size = size
        self.mask = mask
        self.unit = common_unit(offsets, size)
        self.contents = site.machine.contents(region)
        lanes = self.contents.lane_offsets
        self.places = offsets if lanes is None else offsets + lanes

    def read(self, plane: Plane) -> Array:
        return plane.read(self.places, self.size, self.unit)

    def write(self, plane: Plane, octets: Array) -> None:
        plane.write(self.places, self.size, self.unit, octets, self.mask)

    @property
    def byte_mask(self) -> Array:
        return for_pieces(self.mask, self.size)


class Memory:
    """An address has one entry for each piece of `size` bytes, and a mask may have one too."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.spaces: dict[int, AddressSpace] = {}

    def load(self, site: Site, space: int, address: Held, size: int, mask: Array) -> Held:
        """The bytes. An access out of bounds gives zeros, and one outside the mask anything."""
        accesses = self._resolve(site, space, address, size, mask, "load")
        for access in accesses:
            if access.contents.shadow:
                self._visit(access, ATOMIC_READ if site.is_atomic else READ)
        return self._gathered(address, size, mask, [(a, self._read(a)) for a in accesses])

    def store(self, site: Site, space: int, address: Held, octets: Held, mask: Array) -> None:
        size = known(octets).shape[2] // known(address).shape[2]
        for access in self._resolve(site, space, address, size, mask, "store"):
            self._store(access, octets)

    def update(
        self,
        site: Site,
        space: int,
        address: Held,
        operands: list[Held],
        mask: Array,
        apply: Callable[..., Array],
    ) -> Held:
        """An atomic. `apply(old, starts, *operands)` is described in `ops.atomics`."""
        size = known(operands[0]).shape[2]
        accesses = self._resolve(site, space, address, size, mask, "atomic")
        results = [(access, self._update(access, operands, apply)) for access in accesses]
        return self._gathered(address, size, mask, results)

    def forget(self, site: Site, region: Region) -> None:
        """The active lanes' pieces of an alloca are uninitialised again."""
        contents = self._machine.batch.contents.get(region)
        if contents and contents.unknown and region.size:
            access = Access(site, region, np.zeros_like(ALL, int), region.size, self._machine.mask)
            access.write(contents.unknown, np.full((1, 1, region.size), 0xFF, np.uint8))

    def label_at(self, address: int) -> str | None:
        region = self.spaces[GLOBAL].nearest(address)
        return region.label if region else None

    def string(self, space: int, address: int) -> bytes:
        """The constant C string at an address."""
        region, base = self._nearest(space, address)
        if region is None or region.data is None or not 0 <= address - base < region.size:
            raise DrylaneError("the string is not in global or constant memory")
        return bytes(region.data[address - base :][: 1 << 16]).partition(b"\0")[0]

    def _store(self, access: Access, octets: Held) -> None:
        contents, data = access.contents, known(octets)
        self._check_stored(access, octets)
        if access.site.is_atomic:
            self._machine.idle_steps = 0
        if contents.shadow and access.site.is_atomic:
            self._visit(access, ATOMIC_WRITE, ALL)
        elif contents.shadow:
            self._machine.order.tick()
            visit = Visit(self._machine, access, contents.shadow)
            visit.check_write(data, lambda: access.read(contents.data))
        access.write(contents.data, data)
        if contents.unknown:
            access.write(contents.unknown, unknown_bits(octets))

    def _check_stored(self, access: Access, octets: Held) -> None:
        """An uninitialised value is a fault once it leaves the workgroup. Until then it is kept."""
        region = access.region
        if region.data is not None and not region.data.flags.writeable:
            who = self._machine.culprits(access.mask)
            message = f"the kernel writes to {region.label}, which is read-only ({who})"
            raise DrylaneError(message, access.site.op.loc)
        if type(octets) is Partial:
            if access.contents.unknown:
                access.contents.origins.update(octets.origins)
            else:
                use = f"is stored to {region.label}"
                self._machine.defined(access.site.op, octets, access.byte_mask, use)

    def _read(self, access: Access) -> Held:
        contents = access.contents
        octets = access.read(contents.data)
        if contents.unknown is None:
            return octets
        unknown = access.read(contents.unknown)
        if not unknown.any() or not (unknown := unknown * access.byte_mask).any():
            return octets
        pieces = unknown.reshape(*unknown.shape[:2], -1, access.size).any(-1)
        origin = Origin(access.region, access.offsets, pieces)
        return Partial(octets, unknown, {**contents.origins, access.site.op: origin})

    def _update(self, access: Access, operands: list[Held], apply: Callable[..., Array]) -> Held:
        contents, size = access.contents, access.size
        before = self._read(access)
        for operand in operands:
            self._check_stored(access, operand)
        shape = (self._machine.batch.count, self._machine.geometry.width, 1)
        lanes = np.flatnonzero(np.broadcast_to(access.mask, shape))
        memory = contents.data.separate()
        starts = np.arange(0, len(memory), contents.data.rows.shape[1]).reshape(-1, 1, 1)
        places = np.broadcast_to(access.places + starts, shape).ravel()[lanes]
        order = np.argsort(places, kind="stable")
        lanes, spans = lanes[order], places[order, None] + np.arange(size)
        firsts = np.flatnonzero(np.diff(spans[:, 0], prepend=-1))

        def sorted_by_place(octets: Array) -> Array:
            return np.broadcast_to(octets, (*shape[:2], size)).reshape(-1, size).take(lanes, 0)

        values, given = memory[spans[firsts]], [sorted_by_place(known(x)) for x in operands]
        found = apply(values, firsts, *given)
        if (values != memory[spans[firsts]]).any():
            memory[spans[firsts]] = values
            self._machine.idle_steps = 0
        octets = np.zeros((*shape[:2], size), np.uint8)
        octets.reshape(-1, size)[lanes] = found
        if contents.shadow:
            changes = np.zeros(shape, bool)
            if self._machine.synchronizes:
                left = np.roll(found, -1, 0)
                left[np.append(firsts[1:], len(found)) - 1] = values
                changes.ravel()[lanes] = (left != found).any(1)
            self._visit(access, ATOMIC_WRITE, changes)
        if contents.unknown and any(type(value) is Partial for value in (before, *operands)):
            doubts = sorted_by_place(unknown_bits(operands[0]) | unknown_bits(operands[-1]))
            _update_unknown(
                access.site.update, contents.unknown.separate(), spans, given[0], doubts
            )
        if type(before) is not Partial:
            return octets
        if access.site.update not in _SETTLING:
            contents.origins.update(before.origins)
        return Partial(octets, before.unknown, before.origins)

    def _visit(self, access: Access, kind: str, changes: Array = ~ALL) -> None:
        machine, shadow = self._machine, access.contents.shadow
        assert shadow
        Visit(machine, access, shadow).check(kind)
        if kind != READ and machine.synchronizes:
            rows = np.arange(shadow.groups).reshape(-1, 1, 1) * shadow.size
            places = access.offsets + access.region.shadow_offset + rows
            places, stamps, changes = active(access.mask, places, machine.batch.stamps, changes)
            acquires = access.site.acquires
            machine.order.synchronize(shadow.releases, places, stamps, acquires, changes)

    def _gathered(
        self, address: Held, size: int, mask: Array, results: list[tuple[Access, Held]]
    ) -> Held:
        if len(results) == 1 and results[0][0].mask is mask:
            return results[0][1]
        octets = np.zeros((1, 1, known(address).shape[2] * size), np.uint8)
        for access, found in results:
            octets = choose(access.byte_mask, found, octets)
        return octets

    def _nearest(self, space: int, address: int) -> tuple[Region | None, int]:
        """The region that an address is meant for, and its base as `space` sees it."""
        if space == FLAT:
            for narrow, aperture in APERTURES.items():
                if abs(address - aperture) < 1 << 40:
                    region = self.spaces[narrow].nearest((address - aperture) % (1 << 32))
                    return region, aperture + region.base if region else 0
        region = self.spaces[space if space in APERTURES else GLOBAL].nearest(address)
        return region, region.base if region else 0

    def _resolve(
        self, site: Site, space: int, address: Held, size: int, mask: Array, what: str
    ) -> list[Access]:
        if type(address) is Partial:
            address = self._machine.defined(site.op, address, mask, "is used as an address")
        if not size or (mask is not ALL and not mask.any()):
            return []
        region, base = site.last_regions.get(space, (None, 0))
        if region is not None and region.covers is None:
            offsets = address - base
            if int(offsets.max()) + size <= region.size:
                return [Access(site, region, _indices(offsets), size, mask)]
        accesses: list[Access] = []
        pending = mask
        while True:
            shape = np.broadcast_shapes(pending.shape, address.shape)
            region, base = self._nearest(space, at(address, first_lane(pending)))
            offsets = address - base
            inside = offsets <= (region.size if region else 0) - size
            if region and inside.any():
                site.last_regions[space] = region, base
                places = _indices(offsets) * inside
                if region.covers:
                    inside = inside & region.covers(places, size)
                if (hits := both(pending, inside)).any():
                    whole = pending is mask and not (mask & ~inside).any()
                    accesses.append(Access(site, region, places, size, mask if whole else hits))
                    if whole:
                        return accesses
            pending = np.broadcast_to(pending & ~inside, shape)
            strays = pending & self._strays(space, address, pending, region)
            if strays.any():
                self._report_strays(site, region, signed(offsets), size, strays, what)
            pending = pending & ~strays
            if not pending.any():
                return accesses

    def _strays(self, space: int, address: Array, pending: Array, region: Region | None) -> Array:
        """Of addresses outside `region`, those that are meant for no other."""
        strays = np.ones(address.shape, bool)
        narrow = {FLAT: [GLOBAL, *APERTURES], LDS: [LDS], PRIVATE: [PRIVATE]}.get(space, [GLOBAL])
        if pending.any():
            for each in narrow:
                aperture = APERTURES.get(each, 0) if space == FLAT else 0
                for other in self.spaces[each].regions:
                    if other is not region:
                        strays &= address - (aperture + other.base) >= other.size
        first = first_lane(pending)
        if self._nearest(space, at(address, first))[0] is region:
            return strays | (address == at(address, first))
        return np.zeros_like(ALL)

    def _report_strays(
        self, site: Site, region: Region | None, offsets: Array, size: int, strays: Array, what: str
    ) -> None:
        machine = self._machine
        if not machine.sanitize:
            text = "an access out of bounds was left out: a load gave 0, and a store was dropped"
            machine.journal.note(site.op, text)
            return
        if machine.journal.has("out-of-bounds", [site.op]):
            return
        who = machine.culprits(strays)
        offset = at(offsets, who.first)
        access = f"{what} of {size} byte{'s' * (size > 1)}"
        if region is None:
            message = f"{access} at address {offset % (1 << 64):#x}, in no allocation, by {who}"
            machine.find("out-of-bounds", [site.op], message, who)
            return
        in_gap = 0 <= offset <= region.size - size
        why = "between its elements" if in_gap else f"which has {region.size} bytes"
        offset -= region.origin
        message = f"{access} at byte {offset} of {region.label}, {why}, by {who}"
        machine.find("out-of-bounds", [site.op], message, who, region.label, offset)


def _update_unknown(update: str, unknown: Array, spans: Array, given: Array, doubts: Array) -> None:
    """What atomics leave unknown. A store of less than a byte is an `and` and then an `or`."""
    if update in _SETTLING:
        np.bitwise_and.at(unknown, spans, _SETTLING[update](given))
        np.bitwise_or.at(unknown, spans, doubts)
    else:
        unknown[spans[(unknown[spans] | doubts).any(1)]] = 0xFF


def _indices(offsets: Array) -> Array:
    return offsets.view(np.int64) if offsets.itemsize == 8 else offsets.astype(np.int64)
