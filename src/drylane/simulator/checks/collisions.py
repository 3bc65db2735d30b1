"""Finds lanes of one wave that store different values to one place in one op."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from drylane.simulator.checks.accesses import WRITE, Access, AccessSite, cell_indices
from drylane.simulator.checks.faults import report_race
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.ordering import Order
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.host.masks import ALL, active_entries, for_pieces


class Collisions:
    """Observes accesses. An op of the source may become several stores, which wait for `settle`."""

    def __init__(self, order: Order, journal: Journal, sites: Sequence[AccessSite]) -> None:
        self._order, self._journal = order, journal
        counts = Counter(site.location for site in sites)
        self._in_parts = {site for site in sites if counts[site.location] > 1}
        self._parts: list[Access] = []

    def __call__(self, access: Access) -> None:
        buffer, site = access.buffer, access.site
        if not (buffer.is_global or buffer.is_lds):
            return
        if self._parts and not _follows(access, self._parts[-1]):
            self.settle()
        if access.kind == WRITE:
            self._parts.append(access)
            if site not in self._in_parts:
                self.settle()

    def settle(self) -> None:
        """Call it before other workgroups run."""
        parts, self._parts, order = self._parts, [], self._order
        if not parts or not _may_overlap(parts, order.geometry):
            return
        site, buffer, unit = parts[0].site, parts[0].buffer, min(part.unit for part in parts)
        if self._journal.has("out-of-bounds", [site], buffer.label):  # offsets that wrap collide
            return
        entries = (_entries(part, order.clocks.stamps, unit) for part in parts)
        lanes, cells, values = map(np.concatenate, zip(*entries, strict=True))
        waves = lanes // order.geometry.wave
        by_place = np.lexsort((cells, waves))
        a, b = by_place[:-1], by_place[1:]
        clash = (cells[a] == cells[b]) & (waves[a] == waves[b]) & (lanes[a] != lanes[b])
        a, b = a[clash], b[clash]
        if (differs := values[a] != values[b]).any():
            a, b = a[differs], b[differs]
            this, other = (order.accessor(site, WRITE, int(lanes[x[0]])) for x in (b, a))
            both = lanes[np.union1d(a, b)]
            threads = np.unique(order.thread(both[order.group(both) == order.group(lanes[a[0]])]))
            offset = int(cells[a[0]]) * unit - buffer.origin
            report_race(self._journal, this, other, threads.tolist(), buffer.label, offset)


def _follows(access: Access, last: Access) -> bool:
    is_alike = (access.kind, access.buffer, access.size) == (WRITE, last.buffer, last.size)
    is_later = access.site.number > last.site.number
    return is_alike and is_later and access.site.location == last.site.location


def _entries(access: Access, lanes: Array, unit: int) -> list[Array]:
    return active_entries(
        for_pieces(access.mask, access.size // unit),
        lanes,
        cell_indices(access.offsets, access.size, unit),
        np.ascontiguousarray(access.octets).view(f"V{unit}"),
    )


def _may_overlap(parts: list[Access], geometry: Geometry) -> bool:
    """Far quicker than comparing the values, above all where the offsets rise."""
    first, size = parts[0], parts[0].size
    if len(parts) == 1:
        if first.octets.shape[1:] == (1, size) and first.unit == size:  # all store one value
            return False
        if first.offsets.shape[1] == 1:
            return bool(geometry.by_wave(first.mask).any(3).sum(2).max() > 1)
        flat = first.offsets.reshape(len(first.offsets), -1)
        if (flat[:, 1:] - flat[:, :-1]).min() >= size:
            return False
    columns, idle = [], 0
    for part in parts:
        shape = geometry.width, part.offsets.shape[2]
        offsets = np.broadcast_to(part.offsets, (len(part.offsets), *shape))
        if part.mask is not ALL:  # each idle lane gets a place of its own, below 0
            apart = idle - size * np.arange(1, 1 + shape[0] * shape[1]).reshape(shape)
            offsets, idle = np.where(part.mask, offsets, apart), apart.min()
        columns.append(offsets)
    groups = max(map(len, columns))
    by_wave = [
        np.broadcast_to(each, (groups, *each.shape[1:])).reshape(groups * geometry.waves, -1)
        for each in columns
    ]
    rising = np.sort(np.concatenate(by_wave, 1))
    return bool((rising[:, 1:] - rising[:, :-1]).min() < size)
