"""Loads, stores and atomics at plain addresses, kept inside their allocations."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from drylane.dialects.llvm_types import LDS, PRIVATE
from drylane.simulator.checks.accesses import (
    ATOMIC_READ,
    ATOMIC_WRITE,
    LARGEST_CELL,
    READ,
    WAVE,
    WRITE,
    Access,
    AccessSite,
    Observer,
)
from drylane.simulator.checks.collisions import Collisions
from drylane.simulator.checks.waits import LOADS_TO_LDS, STORES
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.masks import ALL, for_pieces
from drylane.simulator.source.addresses import Addresses
from drylane.simulator.source.regions import Region
from drylane.simulator.source.state import State
from drylane.simulator.source.storage import Contents, Storage
from drylane.simulator.source.values import (
    Held,
    Origin,
    Partial,
    Poison,
    choose,
    data_of,
    unknown_bits,
    with_unknown,
)
from drylane.support.diagnostics import DrylaneError

_KEPT_BITS: dict[str, Callable[[Array], Array]] = {"and": np.positive, "or": np.invert}
"""Atomics that set some bits whatever they were: from the operand, the bits that they keep."""


class _Access(Access):
    def __init__(
        self, contents: Contents, site: AccessSite, kind: str, region: Region, *where: Any
    ) -> None:
        super().__init__(site, kind, region, *where)
        self.region = region
        self.contents = contents
        lanes = contents.lane_offsets
        self.places = self.offsets if lanes is None else self.offsets + lanes
        """The offsets in a row of the storage."""

    def held(self) -> Array:
        return self.read(self.contents.data)

    def read(self, storage: Storage) -> Array:
        return storage.read(self.places, self.size, self.unit)

    def write(self, storage: Storage, octets: Array) -> None:
        storage.write(self.places, self.size, self.unit, octets, self.mask)

    @property
    def byte_mask(self) -> Array:
        return for_pieces(self.mask, self.size)


class _AtomicQueue:
    """The lanes of an atomic, sorted by address and otherwise in order. Each has a row."""

    def __init__(self, state: State, access: _Access) -> None:
        storage = access.contents.data
        self._shape = shape = (state.batch.count, state.geometry.width, 1)
        lanes = np.flatnonzero(np.broadcast_to(access.mask, shape))
        row_starts = np.arange(0, len(storage.separate()), storage.rows.shape[1]).reshape(-1, 1, 1)
        places = np.broadcast_to(access.places + row_starts, shape).ravel()[lanes]
        order = np.argsort(places, kind="stable")
        self._lanes = lanes[order]
        self.bytes = places[order, None] + np.arange(access.size)
        """The indices of the bytes that each lane reaches, in a separated storage."""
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

    def __init__(self, state: State) -> None:
        self.state = state
        self.addresses = Addresses(state)
        self.sites: list[AccessSite] = []
        """Those that touch memory, by their number."""
        self.observers: list[Observer] = []
        self.collisions: Collisions | None = None

    def load(self, site: AccessSite, space: int, address: Held, size: int, mask: Array) -> Held:
        """The bytes. An access out of bounds gives zeros, and one outside the mask anything."""
        accesses = self._resolve(site, space, address, size, mask, "load")
        for access in accesses:
            self._announce(access)
        return self._gathered(address, size, mask, [(a, self._read(a)) for a in accesses])

    def store(self, site: AccessSite, space: int, address: Held, octets: Held, mask: Array) -> None:
        size = data_of(octets).shape[2] // data_of(address).shape[2]
        for access in self._resolve(site, space, address, size, mask, "store"):
            self._store(access, octets)

    def store_part(
        self, site: AccessSite, space: int, address: Array, bits: Array, kept: Array
    ) -> None:
        """Only for the checks: the bits that are not `kept` go to a buffer of their own."""
        state = self.state
        for region, offsets, lanes in self.addresses.resolve(
            site, space, address, 1, state.mask, "store"
        ):
            for others in np.unique(kept).tolist():
                part, mask = region.part(others), lanes & (kept == others)
                if mask.any():
                    self._store(
                        _Access(state.contents(part), site, WRITE, part, offsets, 1, mask), bits
                    )

    def update(
        self,
        site: AccessSite,
        space: int,
        address: Held,
        operands: list[Held],
        mask: Array,
        apply: Callable[..., Array],
    ) -> Held:
        """An atomic. `apply(old, starts, *operands)` is described in `ops.atomics`."""
        size = data_of(operands[0]).shape[2]
        site.alignment = max(site.alignment, size)  # or the chip faults
        accesses = self._resolve(site, space, address, size, mask, "atomic")
        results = [(access, self._update(access, operands, apply)) for access in accesses]
        return self._gathered(address, size, mask, results)

    def forget(self, site: AccessSite, region: Region) -> None:
        """The active lanes' pieces of an alloca are uninitialised again."""
        contents = self.state.batch.contents.get(region)
        if contents and contents.unknown and region.size:
            access = _Access(
                contents, site, WRITE, region, np.zeros_like(ALL, int), region.size, self.state.mask
            )
            access.write(contents.unknown, np.full((1, 1, region.size), 0xFF, np.uint8))

    def _store(self, access: _Access, octets: Held) -> None:
        contents, data = access.contents, data_of(octets)
        self._check_stored(access, octets)
        if access.site.is_atomic:
            self.state.idle_steps = 0
            access.changes = lambda: ALL
        access.octets = data
        self._announce(access)
        access.write(contents.data, data)
        if contents.unknown:
            access.write(contents.unknown, unknown_bits(octets))

    def _check_stored(self, access: _Access, octets: Held) -> None:
        """An uninitialised value is a fault once it leaves the workgroup. Until then it is kept."""
        region = access.region
        if region.data is not None and not region.data.flags.writeable:
            who = self.state.culprits(access.mask)
            message = f"the kernel writes to {region.label}, which is read-only ({who})"
            raise DrylaneError(message, access.site.location)
        if type(octets) is Partial:
            if access.contents.unknown:
                access.contents.origins.update(octets.origins)
            else:
                use = f"is stored to {region.label}"
                self.state.require_defined(access.site, octets, access.byte_mask, use)

    def _read(self, access: _Access) -> Held:
        contents = access.contents
        octets = access.read(contents.data)
        if contents.unknown is None:
            return octets
        unknown = access.read(contents.unknown)
        if not unknown.any() or not (unknown := unknown * access.byte_mask).any():
            return octets
        pieces = unknown.reshape(*unknown.shape[:2], -1, access.size).any(-1)
        poisoner = next((op for op, why in contents.origins.items() if type(why) is Poison), None)
        origin = Origin(access.region.label, access.offsets, pieces, poisoner)
        return Partial(octets, unknown, {**contents.origins, access.site: origin})

    def _update(self, access: _Access, operands: list[Held], apply: Callable[..., Array]) -> Held:
        state, contents = self.state, access.contents
        before = self._read(access)
        for operand in operands:
            self._check_stored(access, operand)
        queue = _AtomicQueue(state, access)
        memory, touched = contents.data.separate(), queue.bytes[queue.starts]
        values = memory[touched]
        found = apply(values, queue.starts, *(queue.rows_of(data_of(x)) for x in operands))
        if (values != memory[touched]).any():
            memory[touched] = values
            state.idle_steps = 0
        access.changes = lambda: queue.changes(found, values)
        self._announce(access)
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

    def _announce(self, access: _Access) -> None:
        for observer in self.observers:
            observer(access)

    def _gathered(
        self, address: Held, size: int, mask: Array, results: list[tuple[_Access, Held]]
    ) -> Held:
        """What each lane found in its own region, and zeros for the lanes that are in none."""
        if len(results) == 1 and results[0][0].mask is mask:
            return results[0][1]
        octets = np.zeros((1, 1, data_of(address).shape[2] * size), np.uint8)
        for access, found in results:
            octets = choose(access.byte_mask, found, octets)
        return octets

    def _count(self, site: AccessSite, address: Held, size: int) -> None:
        """Other accesses share the counter of the loads to LDS, as up to this many instructions."""
        state = self.state
        if site.queue is not STORES and (counter := state.order.clocks.counters.get(LOADS_TO_LDS)):
            amount = data_of(address).shape[2] * -(-size // LARGEST_CELL)
            counter.count(state.geometry.waves_in(state.mask), amount)

    def _resolve(
        self, site: AccessSite, space: int, address: Held, size: int, mask: Array, what: str
    ) -> list[_Access]:
        if site.queue is not LOADS_TO_LDS and space not in (LDS, PRIVATE):
            self._count(site, address, size)
        if site.releases and site.scope > WAVE:
            self.state.finish_accesses()
        if type(address) is Partial:
            address = self.state.require_defined(site, address, mask, "is used as an address")
        if not size or (mask is not ALL and not mask.any()):
            return []
        found = self.addresses.resolve(site, space, address, size, mask, what)
        kind = (ATOMIC_READ, ATOMIC_WRITE) if site.is_atomic else (READ, WRITE)
        return [
            _Access(
                self.state.contents(region),
                site,
                kind[what != "load"],
                region,
                offsets,
                size,
                lanes,
            )
            for region, offsets, lanes in found
        ]
