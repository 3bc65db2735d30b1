"""Finds accesses to one place by different waves that nothing orders.

For each cell of memory and each kind of access, two stamps are kept: one, and a second from another
wave, or better from another workgroup. Whatever wave comes next differs from one of them.
That is enough while barriers order all waves alike. Where a kernel can order some and not others,
the readers of a shared cell get a stamp each.
"""

from __future__ import annotations

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from drylane.simulator.checks.accesses import (
    ATOMIC_READ,
    ATOMIC_WRITE,
    DEVICE,
    READ,
    WORKGROUP,
    WRITE,
    Access,
    AccessSite,
    Buffer,
    cell_indices,
    common_unit,
)
from drylane.simulator.checks.faults import report_in_flight, report_race
from drylane.simulator.checks.findings import spell_sites
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.ordering import NOWHERE, Clocks, Order
from drylane.simulator.checks.shadows import Shadow, SharedWrites
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.masks import ALL, active_entries, for_pieces

_CONFLICTS = {
    READ: (WRITE, ATOMIC_WRITE),
    WRITE: (READ, ATOMIC_READ, ATOMIC_WRITE),  # and other writes, unless of the same value
    ATOMIC_READ: (WRITE,),
    ATOMIC_WRITE: (READ, WRITE),
}
_OUT_OF_SCOPE = {ATOMIC_READ: (ATOMIC_WRITE,), ATOMIC_WRITE: (ATOMIC_READ, ATOMIC_WRITE)}
_FIRST, _SECOND, _EACH_READER = 0, 1, 2
"""The slots. Those of the readers follow each other from the last of these."""
_READERS = 32
"""As many as a workgroup can have waves."""


class RaceCheck:
    """Observes LDS, and the buffers in global memory that it is told to `watch`."""

    def __init__(
        self, order: Order, journal: Journal, sites: Sequence[AccessSite], splits: bool
    ) -> None:
        """`splits` says whether memory may be touched between a barrier's signal and its wait."""
        self.order = order
        self.journal = journal
        self.sites = sites
        self.scopes = np.array([site.scope for site in sites])
        order.expect(sites)
        self.orders_unevenly = order.synchronizes or splits
        """Whether an access can be ordered after some waves of a workgroup and not all."""
        self._watched: dict[Buffer, tuple[Shadow, int]] = {}
        self._lds: WeakKeyDictionary[Clocks, dict[Buffer, Shadow]] = WeakKeyDictionary()

    def watch(self, starts: dict[Buffer, int]) -> None:
        """Buffers that overlap, each with its distance from the first."""
        shadow = Shadow(self.order, max(start + buffer.size for buffer, start in starts.items()))
        self._watched |= {buffer: (shadow, start) for buffer, start in starts.items()}

    def advice(self, is_between_groups: bool) -> list[str]:
        """On the atomics that may have been meant to order a race."""
        atomics = [site for site in self.sites if site.is_atomic]
        needed, name = (DEVICE, "agent") if is_between_groups else (WORKGROUP, "workgroup")
        narrow = [site for site in atomics if site.scope < needed]
        relaxed = [site for site in atomics if not (site.acquires or site.releases)]
        notes = (
            [f'an atomic needs syncscope("{name}") here; see {spell_sites(narrow)}']
            if narrow
            else []
        )
        if relaxed and self.order.synchronizes:
            notes.append(
                f"a relaxed atomic orders other accesses only with a release fence before it or an"
                f' acquire fence after it, of syncscope("{name}"); see {spell_sites(relaxed)}'
            )
        return notes

    def __call__(self, access: Access) -> None:
        buffer, order = access.buffer, self.order
        if buffer.whole in self._watched and buffer not in self._watched:
            self.watch({buffer: 0})
        if buffer in self._watched:
            shadow, shift = self._watched[buffer]
        elif buffer.is_lds and (order.geometry.waves > 1 or order.has_copies):
            shadows, shift = self._lds.setdefault(order.clocks, {}), 0
            if buffer not in shadows:
                shadows[buffer] = Shadow(order, buffer.size, order.clocks.count)
            shadow = shadows[buffer]
        else:
            return
        if access.kind == WRITE:
            order.tick()
            _Comparison(self, access, shadow, shift).check_write()
            return
        _Comparison(self, access, shadow, shift).check(access.kind)
        if access.kind != READ and order.synchronizes:
            rows = np.arange(shadow.groups).reshape(-1, 1, 1) * shadow.size
            changes = access.changes() if access.kind == ATOMIC_WRITE else ~ALL
            places, stamps, changes = active_entries(
                access.mask, access.offsets + shift + rows, order.clocks.stamps, changes
            )
            order.synchronize(shadow.releases, access.site, places, stamps, changes)


class _Comparison:
    """One op's accesses to one buffer, as flat `cells` and the `stamps` of the lanes."""

    def __init__(self, races: RaceCheck, access: Access, shadow: Shadow, shift: int) -> None:
        self._races = races
        self._order = races.order
        self._access = access
        self._shadow = shadow
        self._shift = shift
        self._settled = races.order.settled() if access.buffer.is_lds else 1
        """No lesser stamp can conflict."""
        self._offsets = access.offsets + shift if shift else access.offsets
        run = 1
        if access.buffer.is_global and not access.site.is_atomic:  # LDS is small anyway
            run = shadow.run_length(access.site.number, self._offsets, access.size, access.mask)
        self._cover(run)

    def _cover(self, run: int) -> None:
        """Find the cells of the access. Of every `run` lanes, the first stands for all."""
        access, shadow, offsets = self._access, self._shadow, self._offsets
        self._run = run
        if run > 1:
            self._index = cell_indices(offsets[:, ::run], shadow.granule, shadow.granule)
            self._mask = access.mask[:, ::run]
        else:
            if access.unit < shadow.granule or self._shift:  # idle lanes aside
                shadow.refine(common_unit(active_entries(access.mask, offsets)[0], access.size))
            self._index = cell_indices(offsets, access.size, shadow.granule)
            self._mask = for_pieces(access.mask, access.size // shadow.granule)
        is_uniform = self._order.clocks.is_uniform
        self._flatten(separate=len(offsets) > 1 or len(access.mask) > 1 or not is_uniform)

    def _flatten(self, separate: bool) -> None:
        """Set `cells` and `stamps`. With `separate`, each workgroup first gets its own row."""
        shadow, index = self._shadow, self._index
        lanes = self._order.clocks.stamps[:, :: self._run]
        rows = np.arange(shadow.groups)
        if separate and shadow.rows < shadow.groups:
            shadow.rows = shadow.groups
            for key, stamps in shadow.stamps.items():
                shadow.stamps[key] = self._order.for_row(stamps, rows[:, None]).ravel()
        if shadow.rows > 1:
            index = index + (rows * (shadow.size // shadow.granule))[:, None, None]
        elif shadow.groups > 1:
            lanes = lanes[:1]
        self._lanes = lanes + self._order.moment(self._access.site.number)
        self.cells, self.stamps = active_entries(self._mask, index, self._lanes)

    def check(self, kind: str) -> None:
        """Any access but a plain write."""
        kinds = _CONFLICTS[kind]
        if kind != READ and self._races.scopes.min() < DEVICE:
            kinds += _OUT_OF_SCOPE[kind]
        for other, earlier, found in self._conflicts_by_lane(kinds):
            if other == WRITE and kind != ATOMIC_WRITE:
                found = found[~self._reads_own_value(found)]
            self._report(kind, other, earlier, found)
        slot = self._shadow.slot(kind, _FIRST)
        displaced = slot.take(self.cells)
        slot[self.cells] = self.stamps
        kept = slot.take(self.cells)
        for candidates in (displaced, self.stamps):
            found = self._keep_second(kind, candidates, kept)
            if kind == READ and self._races.orders_unevenly:
                self._keep_each(self.cells[found], candidates[found])
        if kind == ATOMIC_WRITE and self._access.site.scope < DEVICE:  # within this very op
            for other, earlier, found in self._conflicts((kind,)):
                self._report(kind, other, earlier, found)

    def check_write(self) -> None:
        """Before the write takes effect."""
        shadow, order = self._shadow, self._order
        others = self._conflicts_by_lane(_CONFLICTS[WRITE])
        is_new = (WRITE, _FIRST) not in shadow.stamps
        slot = shadow.slot(WRITE, _FIRST)
        previous = np.zeros_like(self.cells) if is_new else slot.take(self.cells)
        clashes = [] if is_new else self._conflicts((WRITE,))
        slot[self.cells] = self.stamps
        repeated = NOWHERE
        if clashes or (self._may_overlap() and self._overlaps(slot)):
            slot[self.cells] = previous
            # The values decide, and they differ by lane and by workgroup.
            if shadow.split_runs() or shadow.rows < shadow.groups:
                self._cover(1)
                self._flatten(separate=True)
                self.check_write()
                return
            repeated = self._compare_values(self._access.octets, self._access.held(), clashes)
        elif (WRITE, _SECOND) in shadow.stamps:
            shadow.stamps[WRITE, _SECOND][self.cells] = 0
        for other, earlier, found in others:
            if len(repeated) and other != ATOMIC_WRITE:
                # A read of the value that this write only repeats has been judged already.
                saw_it = order.time(earlier[found]) >= order.time(previous[found])
                found = found[~(np.isin(found, repeated) & saw_it)]
            self._report(WRITE, other, earlier, found)

    def _may_overlap(self) -> bool:
        return not (self.cells[1:] > self.cells[:-1]).all()

    def _overlaps(self, slot: Array) -> bool:
        """Whether two waves write one cell in this op. `slot` already has their stamps."""
        return bool(self._order.other_wave(slot.take(self.cells), self.stamps).any())

    def _compare_values(
        self, octets: Array, memory: Array, clashes: list[tuple[str, Array, Array]]
    ) -> Array:
        """Judge and record writes that meet others. Returns those that repeat an unordered one."""
        shadow, order, cells, stamps = self._shadow, self._order, self.cells, self.stamps
        new, old = self._cell_values(octets), self._cell_values(memory)
        repeats = np.zeros(len(cells), bool)
        atomics = shadow.stamps.get((ATOMIC_WRITE, _FIRST))
        updates = np.zeros_like(cells) if atomics is None else atomics.take(cells)
        for _, earlier, found in clashes:
            same = (new[found] == old[found]).all(1)
            # Once an atomic has changed it, memory no longer tells what the earlier write stored.
            is_current = order.time(updates[found]) < order.time(earlier[found])
            self._report(WRITE, WRITE, earlier, found[~same & is_current])
            repeats[found[same]] = True
        # Then the writes of this op among themselves, each against the first at its cell.
        _, firsts, inverse = np.unique(cells, return_index=True, return_inverse=True)
        first = firsts[inverse]
        foreign = order.other_wave(stamps[first], stamps)
        differs = (new != new[first]).any(1)
        if not (racing := foreign & differs).any():
            # Lanes of the first wave may differ, and then one differs from any other wave.
            racing = foreign & np.isin(inverse, inverse[differs])
        self._report(WRITE, WRITE, stamps[first], np.flatnonzero(racing))
        fresh = firsts[~np.isin(firsts, first[repeats])]
        shadow.slot(WRITE, _FIRST)[cells[fresh]] = stamps[fresh]
        shadow.slot(WRITE, _SECOND)[cells[fresh]] = 0
        self._keep_second(WRITE, stamps, shadow.slot(WRITE, _FIRST).take(cells))
        log = shadow.shared_writes.setdefault(order.clocks, SharedWrites())
        log.add(shadow.granule, self._log_keys(cells, stamps, order.wave(stamps)), stamps)
        return np.flatnonzero(repeats)

    def _cell_values(self, octets: Array) -> Array:
        granule = self._shadow.granule
        values = np.ascontiguousarray(octets).view(f"V{granule}")
        flat = np.ascontiguousarray(active_entries(self._mask, values, self._lanes)[0])
        return flat.view(f"u{min(granule, 8)}").reshape(len(flat), -1)

    def _log_keys(self, cells: Array, stamps: Array, waves: Array | int) -> Array:
        """For `SharedWrites`: one integer for a cell, a workgroup of the batch and a wave."""
        batch = self._order.clocks
        row = self._order.group(stamps) - batch.first
        return (cells * batch.count + row) * self._order.geometry.waves + waves

    def _reads_own_value(self, found: Array) -> Array:
        """Whether several waves wrote one value, and one of them is ordered before the reader."""
        shadow, order = self._shadow, self._order
        cells, stamps = self.cells[found], self.stamps[found]
        first = shadow.stamps[WRITE, _FIRST][cells]
        candidates = [first]
        if log := shadow.shared_writes.get(order.clocks):
            for wave in range(self._order.geometry.waves):

                def keys(granule: int, wave: int = wave) -> Array:
                    return self._log_keys(cells * shadow.granule // granule, stamps, wave)

                candidates.append(log.find(keys))
        excused = np.zeros(len(found), bool)
        for writes in candidates:
            ordered = order.time(writes) >= order.time(first)
            ordered[self._unordered(WRITE, writes, stamps)] = False
            excused |= ordered
        return excused

    def _conflicts_by_lane(self, kinds: tuple[str, ...]) -> list[tuple[str, Array, Array]]:
        """`_conflicts`. A finding names its lanes, so runs are given up if there is one."""
        conflicts = self._conflicts(kinds)
        if not conflicts or self._run == 1:
            return conflicts
        self._cover(1)
        return self._conflicts(kinds)

    def _conflicts(self, kinds: tuple[str, ...]) -> list[tuple[str, Array, Array]]:
        """The kind, the stamps at our cells, and the positions of those that are unordered."""
        conflicts = []
        for (kind, _), slot in self._shadow.stamps.items():
            if kind in kinds:
                earlier = slot.take(self.cells)
                if int(earlier.max(initial=0)) < self._settled:
                    continue
                if len(found := self._unordered(kind, earlier, self.stamps)):
                    conflicts.append((kind, earlier, found))
        return conflicts

    def _unordered(self, kind: str, earlier: Array, later: Array) -> Array:
        order, site = self._order, self._access.site
        found = order.unordered(earlier, later)
        if site.is_atomic and kind in (ATOMIC_READ, ATOMIC_WRITE):  # each must reach the other
            scopes = np.minimum(self._races.scopes[order.site(earlier[found])], site.scope)
            found = found[scopes < WORKGROUP + order.other_group(earlier[found], later[found])]
        for queue in order.clocks.counters:
            if queue.holds(kind == WRITE, self._access.buffer.is_global):
                late = order.in_flight(queue, earlier, later)
                found = np.union1d(found, late) if len(late) else found
        return found

    def _keep_second(self, kind: str, candidates: Array, kept: Array) -> Array:
        """Fill the second slot, preferring another workgroup's stamp to another wave's.

        Returns the positions at which the candidate is from another wave than the one kept.
        """
        order = self._order
        found = np.flatnonzero(order.other_wave(candidates, kept))
        if len(found):
            slot = self._shadow.slot(kind, _SECOND)
            cells, candidates, kept = self.cells[found], candidates[found], kept[found]
            near = ~order.other_group(slot.take(cells), kept)
            slot[cells[near]] = candidates[near]
            far = order.other_group(candidates, kept)
            slot[cells[far]] = candidates[far]
        return found

    def _keep_each(self, cells: Array, stamps: Array) -> None:
        """Give each reading wave a slot of its own, as far as they go round."""
        numbers = self._order.wave(stamps)
        if self._access.buffer.is_global:  # global memory, which all workgroups share
            numbers += self._order.group(stamps) * self._order.geometry.waves
            numbers %= _READERS
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            own = numbers == number
            self._shadow.slot(READ, _EACH_READER + number)[cells[own]] = stamps[own]

    def _report(self, kind: str, other: str, earlier: Array, found: Array) -> None:
        """A finding for each site among the `earlier` stamps at the positions `found`."""
        races, order, shadow = self._races, self._order, self._shadow
        site, buffer = self._access.site, self._access.buffer
        sites = order.site(earlier[found])
        for number in np.unique(sites).tolist():
            other_site = races.sites[number]
            if races.journal.has("race", (site, other_site), buffer.label):
                continue
            these = found[sites == number]
            mine, theirs = int(self.stamps[these[0]]), int(earlier[these[0]])
            groups = order.group(self.stamps[these])
            lanes = np.unique(order.thread(self.stamps[these][groups == groups[0]])).tolist()
            offset = int(self.cells[these[0]]) * shadow.granule % shadow.size
            offset -= self._shift + buffer.origin
            first, second = (
                order.accessor(site, kind, mine),
                order.accessor(other_site, other, theirs),
            )
            pair = earlier[these[:1]], self.stamps[these[:1]]
            if other_site.queue and not len(order.unordered(*pair)):
                report_in_flight(
                    races.journal, first, second, lanes, buffer.label, offset, other_site.queue.wait
                )
            else:
                notes = races.advice(first.workgroup != second.workgroup)
                report_race(races.journal, first, second, lanes, buffer.label, offset, notes)
