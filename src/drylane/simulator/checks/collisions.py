"""Finds lanes of one wave that store different values to one place in one op."""

from __future__ import annotations

import numpy as np

from drylane.simulator.checks.accesses import WRITE, Access, cell_indices
from drylane.simulator.checks.faults import report_race
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.ordering import Order
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.host.masks import ALL, active_entries, for_pieces


def check_collisions(order: Order, journal: Journal, access: Access) -> None:
    buffer, geometry = access.buffer, order.geometry
    if access.kind != WRITE or not (buffer.is_global or buffer.is_lds):
        return
    is_one_value = access.octets.shape[1:] == (1, access.size) and access.unit == access.size
    if is_one_value or not _may_overlap(access, geometry):
        return
    if journal.has("out-of-bounds", [access.site], buffer.label):  # offsets that wrap collide
        return
    unit = access.unit
    lanes, cells, values = active_entries(
        for_pieces(access.mask, access.size // unit),
        order.clocks.stamps,
        cell_indices(access.offsets, access.size, unit),
        np.ascontiguousarray(access.octets).view(f"V{unit}"),
    )
    waves = lanes // geometry.wave
    by_place = np.lexsort((cells, waves))
    a, b = by_place[:-1], by_place[1:]
    clash = (cells[a] == cells[b]) & (waves[a] == waves[b]) & (lanes[a] != lanes[b])
    a, b = a[clash], b[clash]
    if (differs := values[a] != values[b]).any():
        a, b = a[differs], b[differs]
        this, other = (order.accessor(access.site, WRITE, int(lanes[x[0]])) for x in (b, a))
        both = lanes[np.union1d(a, b)]
        threads = np.unique(order.thread(both[order.group(both) == order.group(lanes[a[0]])]))
        offset = int(cells[a[0]]) * unit - buffer.origin
        report_race(journal, this, other, threads.tolist(), buffer.label, offset)


def _may_overlap(access: Access, geometry: Geometry) -> bool:
    """Far quicker than comparing the values, above all where the offsets rise."""
    offsets, size = access.offsets, access.size
    if offsets.shape[1] == 1:
        return bool(geometry.by_wave(access.mask).any(3).sum(2).max() > 1)
    flat = offsets.reshape(len(offsets), -1)
    if (flat[:, 1:] - flat[:, :-1]).min() >= size:
        return False
    if access.mask is not ALL:
        apart = np.arange(-size * flat.shape[1], 0, size).reshape(offsets.shape[1:])
        offsets = np.where(access.mask, offsets, apart)
    rising = np.sort(offsets.reshape(len(offsets) * geometry.waves, -1))
    return bool((rising[:, 1:] - rising[:, :-1]).min() < size)
