"""Loads, stores and atomics at plain addresses, kept inside their allocations."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from drylane.dialects.llvm_types import LDS, PRIVATE
from drylane.ir.core import Operation
from drylane.simulator.planes import Plane, active_entries, common_unit, whole_cells
from drylane.simulator.races import ATOMIC_READ, ATOMIC_WRITE, READ, RaceCheck
from drylane.simulator.regions import Region
from drylane.simulator.shadows import Shadow
from drylane.simulator.values import (
    ALL,
    Array,
    Held,
    Origin,
    Partial,
    choose,
    data_of,
    for_pieces,
    unknown_bits,
    with_unknown,
)
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.simulator.machine import Machine
    from drylane.simulator.sites import Site

_KEPT_BITS: dict[str, Callable[[Array], Array]] = {"and": np.positive, "or": np.invert}
"""Atomics that set some bits whatever they were: from the operand, the bits that they keep."""


class Contents:
    """What a region holds for one batch. An alloca has a piece of each row for each thread."""

    __slots__ = ("data", "lane_offsets", "origins", "shadow", "unknown")

    def __init__(self, machine: Machine, region: Region) -> None:
        self.unknown: Plane | None = None
        """The bits that were never written, in LDS and private memory."""
        self.origins: dict[Operation, Origin | None] = {}
        """Where the unknown values that were stored here came from."""
        self.lane_offsets: Array | None = None
        self.shadow = region.shadow
        if region.data is not None:
            self.data = Plane(region.data[None])
            return
        size, groups = whole_cells(region.size), machine.batch.count
        if region.space == PRIVATE:
            self.lane_offsets = machine.geometry.threads * size
            size *= machine.geometry.width
        self.data = Plane.filled(size, 0, groups)
        if machine.sanitize:
            self.unknown = Plane.filled(size, 0xFF, groups)
            if region.space == LDS and machine.geometry.waves > 1:
                self.shadow = Shadow(machine.order, size, groups)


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
        """The offsets in a row of the planes."""

    def read(self, plane: Plane) -> Array:
        return plane.read(self.places, self.size, self.unit)

    def write(self, plane: Plane, octets: Array) -> None:
        plane.write(self.places, self.size, self.unit, octets, self.mask)

    @property
    def byte_mask(self) -> Array:
        return for_pieces(self.mask, self.size)


class _AtomicQueue:
    """The lanes of an atomic, sorted by address and otherwise in order. Each has a row."""

    def __init__(self, access: Access) -> None:
        machine, plane = access.site.machine, access.contents.data
        self._shape = shape = (machine.batch.count, machine.geometry.width, 1)
        lanes = np.flatnonzero(np.broadcast_to(access.mask, shape))
        row_starts = np.arange(0, len(plane.separate()), plane.rows.shape[1]).reshape(-1, 1, 1)
        places = np.broadcast_to(access.places + row_starts, shape).ravel()[lanes]
        order = np.argsort(places, kind="stable")
        self._lanes = lanes[order]
        self.bytes = places[order, None] + np.arange(access.size)
        """The indices of the bytes that each lane reaches, in a separated plane."""
        self.starts = np.flatnonzero(np.diff(self.bytes[:, 0], prepend=-1))
        """The first lane at each address."""

    def rows_of(self, value: Array) -> Array:
        size = value.shape[2]
        spread = np.broadcast_to(value, (*self._shape[:2], size))
        return spread.reshape(-1, size).take(self._lanes, 0)

    def value_of(self, rows: Array) -> Array:
        """The inverse of `rows_of`, with zeros in the idle lanes."""
        value = np.zeros((*self._shape[:2], rows.shape[1]), rows.dtype)
        value.reshape(-1, rows.shape[1])[self._lanes] = rows
        return value

    def changes(self, found: Array, final: Array) -> Array:
        """The mask of the lanes that left another value than they found."""
        left = np.roll(found, -1, 0)
        left[np.append(self.starts[1:], len(found)) - 1] = final
        return self.value_of((left != found).any(1, keepdims=True))


class Memory:
    """An address has one entry for each piece of `size` bytes, and a mask may have one too."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def load(self, site: Site, space: int, address: Held, size: int, mask: Array) -> Held:
        """The bytes. An access out of bounds gives zeros, and one outside the mask anything."""
        accesses = self._resolve(site, space, address, size, mask, "load")
        for access in accesses:
            if access.contents.shadow:
                self._check_races(access, ATOMIC_READ if site.is_atomic else READ)
        return self._gathered(address, size, mask, [(a, self._read(a)) for a in accesses])

    def store(self, site: Site, space: int, address: Held, octets: Held, mask: Array) -> None:
        size = data_of(octets).shape[2] // data_of(address).shape[2]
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
        size = data_of(operands[0]).shape[2]
        accesses = self._resolve(site, space, address, size, mask, "atomic")
        results = [(access, self._update(access, operands, apply)) for access in accesses]
        return self._gathered(address, size, mask, results)

    def forget(self, site: Site, region: Region) -> None:
        """The active lanes' pieces of an alloca are uninitialised again."""
        contents = self._machine.batch.contents.get(region)
        if contents and contents.unknown and region.size:
            access = Access(site, region, np.zeros_like(ALL, int), region.size, self._machine.mask)
            access.write(contents.unknown, np.full((1, 1, region.size), 0xFF, np.uint8))

    def _store(self, access: Access, octets: Held) -> None:
        contents, data = access.contents, data_of(octets)
        self._check_stored(access, octets)
        if access.site.is_atomic:
            self._machine.idle_steps = 0
        if contents.shadow and access.site.is_atomic:
            self._check_races(access, ATOMIC_WRITE, ALL)
        elif contents.shadow:
            self._machine.order.tick()
            check = RaceCheck(self._machine, access, contents.shadow)
            check.check_write(data, lambda: access.read(contents.data))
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
                self._machine.require_defined(access.site.op, octets, access.byte_mask, use)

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
        machine, contents = self._machine, access.contents
        before = self._read(access)
        for operand in operands:
            self._check_stored(access, operand)
        queue = _AtomicQueue(access)
        memory, touched = contents.data.separate(), queue.bytes[queue.starts]
        values = memory[touched]
        found = apply(values, queue.starts, *(queue.rows_of(data_of(x)) for x in operands))
        if (values != memory[touched]).any():
            memory[touched] = values
            machine.idle_steps = 0
        if contents.shadow:
            changes = queue.changes(found, values) if machine.synchronizes else ~ALL
            self._check_races(access, ATOMIC_WRITE, changes)
        octets = queue.value_of(found)
        sources = before, *operands
        if not contents.unknown or not any(type(value) is Partial for value in sources):
            return octets
        unknown, update = contents.unknown.separate(), access.site.update
        given_unknown = queue.rows_of(unknown_bits(operands[0]) | unknown_bits(operands[-1]))
        if update == "xchg":  # unknown bits pass from lane to lane as the data does
            left = unknown[touched]
            found_unknown = queue.value_of(apply(left, queue.starts, given_unknown))
            unknown[touched] = left
            return with_unknown(octets, found_unknown, sources)
        if update in _KEPT_BITS:  # a store of less than a byte is an `and` and then an `or`
            kept = _KEPT_BITS[update](queue.rows_of(data_of(operands[0])))
            np.bitwise_and.at(unknown, queue.bytes, kept)
            np.bitwise_or.at(unknown, queue.bytes, given_unknown)
        else:
            unknown[queue.bytes[(unknown[queue.bytes] | given_unknown).any(1)]] = 0xFF
            if type(before) is Partial:
                contents.origins.update(before.origins)
        return with_unknown(octets, unknown_bits(before), [before])

    def _check_races(self, access: Access, kind: str, changes: Array = ~ALL) -> None:
        """For any access but a plain write. `changes` has the lanes whose atomic changed memory."""
        machine, shadow = self._machine, access.contents.shadow
        assert shadow
        RaceCheck(machine, access, shadow).check(kind)
        if kind != READ and machine.synchronizes:
            rows = np.arange(shadow.groups).reshape(-1, 1, 1) * shadow.size
            places = access.offsets + access.region.shadow_offset + rows
            places, stamps, changes = active_entries(
                access.mask, places, machine.batch.stamps, changes
            )
            acquires = access.site.acquires
            machine.order.synchronize(shadow.releases, places, stamps, acquires, changes)

    def _gathered(
        self, address: Held, size: int, mask: Array, results: list[tuple[Access, Held]]
    ) -> Held:
        """What each lane found in its own region, and zeros for the lanes that are in none."""
        if len(results) == 1 and results[0][0].mask is mask:
            return results[0][1]
        octets = np.zeros((1, 1, data_of(address).shape[2] * size), np.uint8)
        for access, found in results:
            octets = choose(access.byte_mask, found, octets)
        return octets

    def _resolve(
        self, site: Site, space: int, address: Held, size: int, mask: Array, what: str
    ) -> list[Access]:
        if type(address) is Partial:
            address = self._machine.require_defined(site.op, address, mask, "is used as an address")
        if not size or (mask is not ALL and not mask.any()):
            return []
        found = self._machine.addresses.resolve(site, space, address, size, mask, what)
        return [Access(site, region, offsets, size, lanes) for region, offsets, lanes in found]
