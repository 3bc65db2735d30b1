"""Whether one access happens before another: by program order, barriers and atomics.

An access is remembered as a stamp: one integer that holds, from its highest bits down, the time,
the site, the workgroup and the thread. A stamp of 0 is no access. Time is one counter for the run.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.host.geometry import Geometry
from drylane.support.diagnostics import DrylaneError


class Release:
    """What a wave published with an atomic, and the releases that it had learnt of.

    All that wave w of `group` did before `times[w]` is covered. A bare join has no group.
    """

    __slots__ = ("earlier", "group", "times")

    def __init__(self, group: int | None, times: list[int], *earlier: Release | None) -> None:
        self.group = group
        self.times = times
        self.earlier = [release for release in earlier if release]


class Clocks:
    """What the waves of `count` workgroups that run together, from number `first`, know."""

    def __init__(self, first: int, count: int, stamps: Array, waves: int) -> None:
        self.first = first
        self.count = count
        self.stamps = stamps
        """Each lane's share of a stamp."""
        self.seen: Array = np.zeros((1, waves, waves), np.int64)
        """At [g, a, b], the time before which all that wave b did is ordered before wave a."""
        self.acquired: dict[int, Release] = {}
        """What each wave has learnt through atomics."""
        self.search: Search | None = None
        """The latest walk through `acquired`, which the next question may continue."""
        self.fenced_at = 0
        """When a wave last waited for its stores to global memory."""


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

    def expect_sites(self, count: int) -> None:
        self._time_shift = self._site_shift + count.bit_length()

    def tick(self) -> int:
        self.now += 1
        return self.now

    def new_clocks(self, first: int, count: int) -> Clocks:
        groups = np.arange(first, first + count).reshape(-1, 1, 1)
        stamps = groups << self._group_shift | self.geometry.threads
        return Clocks(first, count, stamps, self.geometry.waves)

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

    def for_row(self, stamps: Array, rows: Array) -> Array:
        """The stamps of the batch's first workgroup, as those of later ones."""
        return np.where(stamps, stamps + (rows << self._group_shift), 0)

    def other_wave(self, earlier: Array, later: Array) -> Array:
        return ((earlier ^ later) & self._wave_bits != 0) & (earlier != 0)

    def other_group(self, earlier: Array, later: Array) -> Array:
        return ((earlier ^ later) & self._group_bits != 0) & (earlier != 0)

    def unordered(self, earlier: Array, later: Array) -> Array:
        """The positions at which nothing orders an earlier access before one that is made now."""
        seen = self.clocks.seen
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

    def synchronize(
        self,
        releases: dict[int, Release],
        places: Array,
        stamps: Array,
        acquires: bool,
        changes: Array,
    ) -> None:
        """Atomics in the order in which they took effect. `releases` has the last at each place.

        A wave acquires once at each place, and releases there if one of its lanes changed it.
        """
        clocks = self.clocks
        acquired, seen, now = clocks.acquired, clocks.seen, self.tick()
        has_released: dict[tuple[int, int], bool] = {}
        waves = (stamps & self._wave_bits).tolist()
        for place, wave, changed in zip(places.tolist(), waves, changes.tolist(), strict=True):
            last, own = releases.get(place), acquired.get(wave)
            if acquires and last and (place, wave) not in has_released:
                own = acquired[wave] = _joined(own, last)
            if not has_released.setdefault((place, wave), False) and changed:
                group, number = self.group(wave), self.wave(wave)
                times = seen[(group - clocks.first) % len(seen), number].tolist()
                times[number] = now
                releases[place] = Release(group, times, last, own)
                has_released[place, wave] = True

    def share(self, freed: Array) -> None:
        """Waves that leave a barrier know what any wave of their workgroup has acquired."""
        clocks = self.clocks
        by_group: dict[int, set[Release]] = {}
        for wave, release in clocks.acquired.items():
            by_group.setdefault(self.group(wave), set()).add(release)
        for group, known in by_group.items():
            joint = Release(None, [], *known) if len(known) > 1 else known.pop()
            for number in np.flatnonzero(freed[(group - clocks.first) % len(freed)]).tolist():
                clocks.acquired[group << self._group_shift | number << self._wave_shift] = joint

    def _published(self, earlier: Array, later: Array) -> Array:
        """Whether the later wave has acquired a release that covers the earlier access."""
        clocks = self.clocks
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
                clocks.search.covers(self.group(stamp), self.wave(stamp), self.time(stamp))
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
