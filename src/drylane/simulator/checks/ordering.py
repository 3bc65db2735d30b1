"""Whether one access happens before another: by program order, barriers, waits and atomics.

An access is remembered as a stamp: one integer that holds, from its highest bits down, the time,
the site, the workgroup and the thread. A stamp of 0 is no access. Time is one counter for the run.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from drylane.simulator.checks.accesses import DEVICE, WORKGROUP, AccessSite
from drylane.simulator.checks.faults import Accessor
from drylane.simulator.checks.sites import Site
from drylane.simulator.checks.waits import STORES, Counter, Queue
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.host.masks import active_entries
from drylane.support.diagnostics import DrylaneError

NOWHERE = np.zeros(0, np.intp)


class Release:
    """What a wave published with an atomic, and the releases that it had learnt of.

    All that wave w of `group` did before `times[w]` is covered. The same follows for each queue,
    of the operations that had finished. A bare join has no group.
    """

    __slots__ = ("earlier", "group", "times")

    def __init__(self, group: int | None, times: list[int], *earlier: Release | None) -> None:
        self.group = group
        self.times = times
        self.earlier = [release for release in earlier if release]


Known = dict[int, Release]
"""By the bits of a stamp that tell the wave."""
Releases = dict[tuple[int, int], Release]
"""The last at each place, for the atomics of one workgroup or, under -1, of the device."""


class Clocks:
    """What the waves of `count` workgroups that run together, from number `first`, know."""

    def __init__(
        self, first: int, count: int, stamps: Array, waves: int, queues: list[Queue]
    ) -> None:
        self.first = first
        self.count = count
        self.stamps = stamps
        """Each lane's share of a stamp."""
        self.counters = {queue: Counter(waves) for queue in queues}
        self.seen: Array = np.zeros((1 + len(queues), 1, waves, waves), np.int64)
        """At [0, g, a, b], the time before which all that wave b did is ordered before wave a.

        The same follows for each queue, of the operations that had finished.
        """
        self.acquired: Known = {}
        """What each wave has learnt through atomics."""
        self.observed: dict[int, Known] = {WORKGROUP: {}, DEVICE: {}}
        """By scope, what each wave's relaxed atomics have met, which a fence would acquire."""
        self.fenced: dict[int, Known] = {WORKGROUP: {}, DEVICE: {}}
        """By scope, what each wave's fences have released, which a relaxed atomic would publish."""
        self.search: Search | None = None
        """The latest walk through `acquired`, which the next question may continue."""

    @property
    def is_uniform(self) -> bool:
        """Whether all workgroups agree."""
        return self.seen.shape[1] == 1 and all(len(c.done) == 1 for c in self.counters.values())

    def progress(self, now: int) -> Array:
        """What each wave would tell a barrier, as (1 + queues, workgroups, waves)."""
        if not self.counters:
            return np.full((1, 1, self.seen.shape[2]), now)
        return np.stack(np.broadcast_arrays(now, *(c.done for c in self.counters.values())))


class Order:
    """Makes and reads stamps. `clocks` are those of the workgroups that are running."""

    clocks: Clocks

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self._wave_shift = geometry.wave.bit_length() - 1
        self._group_shift = (geometry.width - 1).bit_length()
        self._site_shift = self._group_shift + geometry.groups.bit_length()
        self._time_shift = self._site_shift
        self._wave_bits = (1 << self._site_shift) - geometry.wave
        self._group_bits = (1 << self._site_shift) - (1 << self._group_shift)
        self.now = 1
        self.synchronizes = False
        """Whether any atomic may order other accesses."""
        self.is_weak = False
        """Whether one of them leaves that to fences, or has a narrow scope."""
        self._members: dict[Queue, Array] = {}
        """For each queue that is used, whether each site is of it."""

    def expect(self, sites: Sequence[AccessSite]) -> None:
        self._time_shift = self._site_shift + len(sites).bit_length()
        self.synchronizes = any(site.is_acted_on for site in sites)
        self.is_weak = self.synchronizes and any(
            site.is_atomic and not (site.acquires and site.releases and site.scope == DEVICE)
            for site in sites
        )
        for queue in dict.fromkeys(site.queue for site in sites if site.queue):
            self._members[queue] = np.array([site.queue is queue for site in sites])

    def tick(self) -> int:
        self.now += 1
        return self.now

    def new_clocks(self, first: int, count: int) -> Clocks:
        groups = np.arange(first, first + count).reshape(-1, 1, 1)
        stamps = groups << self._group_shift | self.geometry.threads
        return Clocks(first, count, stamps, self.geometry.waves, [*self._members])

    def moment(self, site: int) -> int:
        """What to add to a lane's stamp for an access now."""
        if self.now.bit_length() + self._time_shift > 63:
            note = "run fewer workgroups, or turn the checks off"
            raise DrylaneError("the run is too long to check for races", notes=[note])
        return self.now << self._time_shift | site << self._site_shift

    def time(self, stamps: Any) -> Any:
        return stamps >> self._time_shift

    def site(self, stamps: Any) -> Any:
        return (stamps & (1 << self._time_shift) - 1) >> self._site_shift

    def group(self, stamps: Any) -> Any:
        return (stamps & self._group_bits) >> self._group_shift

    def thread(self, stamps: Any) -> Any:
        return stamps & (1 << self._group_shift) - 1

    def wave(self, stamps: Any) -> Any:
        """The wave's number in its workgroup."""
        return self.thread(stamps) >> self._wave_shift

    def accessor(self, site: Site, kind: str, stamp: int) -> Accessor:
        group = self.geometry.group_id(self.group(stamp))
        return Accessor(site, kind, group, self.thread(stamp), self.wave(stamp))

    def for_row(self, stamps: Array, rows: Array) -> Array:
        """The stamps of the batch's first workgroup, as those of later ones."""
        return np.where(stamps, stamps + (rows << self._group_shift), 0)

    def other_wave(self, earlier: Array, later: Array) -> Array:
        return ((earlier ^ later) & self._wave_bits != 0) & (earlier != 0)

    def other_group(self, earlier: Array, later: Array) -> Array:
        return ((earlier ^ later) & self._group_bits != 0) & (earlier != 0)

    def unordered(self, earlier: Array, later: Array) -> Array:
        """The positions at which nothing orders an earlier access before one that is made now."""
        seen = self.clocks.seen[0]
        found = np.flatnonzero(self.other_wave(earlier, later))
        if not len(found):
            return found
        earlier, later = earlier[found], later[found]
        row = self.group(later) - self.clocks.first if len(seen) > 1 else 0
        recent = self.time(earlier) >= seen[row, self.wave(later), self.wave(earlier)]
        loose = recent | self.other_group(earlier, later)
        if self.clocks.acquired and loose.any():
            loose[loose] = ~self._published(earlier[loose], later[loose])
        return found[loose]

    def settled(self) -> int:
        """The stamp before which each workgroup's accesses to LDS are ordered for all its waves."""
        levels = [0, *(i for i, queue in enumerate(self._members, 1) if queue is not STORES)]
        return max(1, min(int(self.clocks.seen[i].min()) for i in levels) << self._time_shift)

    def in_flight(self, queue: Queue, earlier: Array, later: Array) -> Array:
        """The positions at which an earlier access would be ordered, had it been waited for.

        Some that are `unordered` anyway may be among them.
        """
        clocks = self.clocks
        level = 1 + [*clocks.counters].index(queue)
        ordered, seen = clocks.seen[0], clocks.seen[level]
        is_old = self.time(int(earlier.max())) < seen.min()
        if not clocks.acquired and (is_old or (queue.is_private and not ordered.any())):
            return NOWHERE
        members = self._members[queue]
        found = np.flatnonzero(members[self.site(earlier)] & (earlier != 0))
        earlier, later, done = earlier[found], later[found], clocks.counters[queue].done
        row, time = self.group(later) - clocks.first, self.time(earlier)
        mine, theirs = self.wave(later), self.wave(earlier)
        pair, is_far = (row % len(seen), mine, theirs), self.other_group(earlier, later)
        late = is_far | ((mine != theirs) & (seen[pair] <= time))
        if not clocks.acquired:
            late &= ~is_far & (time < ordered[pair])
        elif late.any():
            late[late] = ~self._published(earlier[late], later[late], level)
        if not queue.is_private:
            own = ~is_far & (mine == theirs) & ~members[self.site(later)]
            late |= own & (done[row % len(done), mine] <= time)
        return found[late]

    @property
    def has_copies(self) -> bool:
        """Whether a wave can overtake its own accesses."""
        return not all(queue.is_private for queue in self._members)

    def wait(self, queue: Queue, mask: Array, left: int = 0) -> None:
        if counter := self.clocks.counters.get(queue):
            counter.wait(self.geometry.waves_in(mask), left, self.tick())

    def issue(self, queue: Queue, mask: Array) -> None:
        """After the accesses of one operation."""
        if counter := self.clocks.counters.get(queue):
            counter.issue(self.geometry.waves_in(mask), self.now)
            self.tick()

    def fence(self, mask: Array, scope: int, acquires: bool, releases: bool) -> None:
        if not self.is_weak:
            return
        clocks, now = self.clocks, self.tick()
        for wave in np.unique(active_entries(mask, clocks.stamps & self._wave_bits)[0]).tolist():
            for level in range(WORKGROUP, scope + 1):
                if acquires and (met := clocks.observed[level].pop(wave, None)):
                    clocks.acquired[wave] = _joined(clocks.acquired.get(wave), met)
            for level in range(WORKGROUP, scope + 1) if releases else ():
                clocks.fenced[level][wave] = self._release(wave, now, None)

    def synchronize(
        self, releases: Releases, site: AccessSite, places: Array, stamps: Array, changes: Array
    ) -> None:
        """Atomics in the order in which they took effect.

        A wave acquires once at each place, and releases there if one of its lanes changed it.
        """
        clocks, now = self.clocks, self.tick()
        lanes = places.tolist(), (stamps & self._wave_bits).tolist(), changes.tolist()
        for level in range(WORKGROUP if self.is_weak else DEVICE, site.scope + 1):
            known = clocks.acquired if site.acquires else clocks.observed[level]
            has_released: dict[tuple[int, int], bool] = {}
            for place, wave, changed in zip(*lanes, strict=True):
                key = place, -1 if level == DEVICE else self.group(wave)
                last = releases.get(key)
                if site.is_acted_on and last and (place, wave) not in has_released:
                    known[wave] = _joined(known.get(wave), last)
                if not has_released.setdefault((place, wave), False) and changed:
                    has_released[place, wave] = True
                    if site.releases:
                        releases[key] = self._release(wave, now, last)
                    elif fenced := clocks.fenced[level].get(wave):
                        releases[key] = _joined(last, fenced)

    def _release(self, wave: int, now: int, last: Release | None) -> Release:
        clocks, group, number = self.clocks, self.group(wave), self.wave(wave)
        row = group - clocks.first
        times = clocks.seen[:, row % clocks.seen.shape[1], number].copy()
        counters = clocks.counters.values()
        times[:, number] = now, *(each.done[row % len(each.done), number] for each in counters)
        return Release(group, times.ravel().tolist(), last, clocks.acquired.get(wave))

    def share(self, freed: Array) -> None:
        """Waves that leave a barrier know what any wave of their workgroup does."""
        clocks = self.clocks
        for known in (clocks.acquired, clocks.observed[DEVICE], clocks.fenced[DEVICE]):
            by_group: dict[int, set[Release]] = {}
            for wave, release in known.items():
                by_group.setdefault(self.group(wave), set()).add(release)
            for group, each in by_group.items():
                joint = Release(None, [], *each) if len(each) > 1 else each.pop()
                for number in np.flatnonzero(freed[(group - clocks.first) % len(freed)]).tolist():
                    known[group << self._group_shift | number << self._wave_shift] = joint

    def _published(self, earlier: Array, later: Array, level: int = 0) -> Array:
        """Whether the later wave has acquired a release that covers the earlier access.

        `level` is 1 + the place of a queue in which that must have finished, too.
        """
        clocks, first = self.clocks, level * self.geometry.waves
        pairs = np.stack([later & self._wave_bits, earlier >> self._wave_shift], 1)
        distinct, inverse = np.unique(pairs, axis=0, return_inverse=True)
        answers = []
        for wave, coarse in distinct.tolist():
            root, stamp = clocks.acquired.get(wave), coarse << self._wave_shift
            if root is None:
                answers.append(False)
                continue
            if clocks.search is None or clocks.search.root is not root:
                clocks.search = Search(root)
            answers.append(
                clocks.search.covers(self.group(stamp), first + self.wave(stamp), self.time(stamp))
            )
        return np.array(answers)[inverse.ravel()]


def _joined(own: Release | None, acquired: Release) -> Release:
    """A wave that spins acquires the same release at every turn, which must not pile up."""
    if own and (own is acquired or own.earlier[:1] == [acquired]):
        return own
    return Release(None, [], acquired, own)


class Search:
    """Walks back from a release, nearest first, and only as far as the questions need."""

    def __init__(self, root: Release) -> None:
        self.root = root
        self._times: dict[int | None, list[int]] = {}
        self._rest = self._walk()

    def covers(self, group: int, wave: int, time: int) -> bool:
        while group not in self._times or time >= self._times[group][wave]:
            release = next(self._rest, None)
            if release is None:
                return False
            times = self._times.get(release.group, release.times)
            self._times[release.group] = list(map(max, times, release.times))
        return True

    def _walk(self) -> Iterator[Release]:
        pending, met = deque([self.root]), {self.root}
        while pending:
            release = pending.popleft()
            yield release
            fresh = [earlier for earlier in release.earlier if earlier not in met]
            met.update(fresh)
            pending += fresh
