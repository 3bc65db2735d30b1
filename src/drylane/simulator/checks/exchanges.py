"""Finds lanes of one wave that meet in memory with no fence between them.

The chip keeps a wave's accesses in order, but to LLVM each lane is a thread, so it may not.
"""

from __future__ import annotations

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from drylane.simulator.checks.accesses import (
    READ,
    WRITE,
    Access,
    AccessSite,
    Buffer,
    cell_indices,
    whole_cells,
)
from drylane.simulator.checks.faults import report_race
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.ordering import Clocks, Order
from drylane.simulator.checks.shadows import Shadow
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.masks import active_entries, for_pieces

_FENCE = (
    'put `llvm.fence syncscope("wavefront") acq_rel` or a barrier between them; to LLVM each lane'
    " is a thread of its own"
)


class Exchanges:
    """Observes accesses, and gives `journal` a race for each pair of sites."""

    def __init__(self, order: Order, sites: Sequence[AccessSite], journal: Journal) -> None:
        self._order = order
        self._sites = sites
        self._journal = journal
        self._global: dict[Buffer, Shadow] = {}
        self._lds: WeakKeyDictionary[Clocks, dict[Buffer, Shadow]] = WeakKeyDictionary()
        self._fenced: WeakKeyDictionary[Clocks, Array] = WeakKeyDictionary()
        """When each wave last passed a fence, as (workgroups, waves)."""

    def fence(self, mask: Array) -> None:
        order = self._order
        waves = order.geometry.waves_in(mask)
        self._fenced[order.clocks] = np.where(
            waves, order.tick(), self._fenced.get(order.clocks, 0)
        )

    def __call__(self, access: Access) -> None:
        order, buffer, clocks = self._order, access.buffer, self._order.clocks
        if access.site.is_atomic or not (buffer.is_global or buffer.is_lds):
            return
        shadows = self._lds.setdefault(clocks, {}) if buffer.is_lds else self._global
        rows, pitch = clocks.count if buffer.is_lds else 1, whole_cells(buffer.size)
        if buffer not in shadows:
            shadows[buffer] = Shadow(order, rows * pitch)
        shadow = shadows[buffer]
        shadow.refine(access.unit)
        offsets = access.offsets + np.arange(rows).reshape(-1, 1, 1) * pitch
        order.tick()
        cells, stamps = active_entries(
            for_pieces(access.mask, access.size // shadow.granule),
            cell_indices(offsets, access.size, shadow.granule),
            clocks.stamps + order.moment(access.site.number),
        )
        fenced = self._fenced.get(clocks, np.zeros((1, order.geometry.waves), int))
        since = fenced[(order.group(stamps) - clocks.first) % len(fenced), order.wave(stamps)]
        for (kind, _), slot in shadow.stamps.items():
            if WRITE in (kind, access.kind):
                earlier = slot.take(cells)
                meets = (earlier != 0) & ~order.other_wave(earlier, stamps)
                meets &= (order.thread(earlier) != order.thread(stamps)) & (
                    order.time(earlier) >= since
                )
                places = cells[meets] * shadow.granule % pitch - buffer.origin
                self._report(access, kind, earlier[meets], stamps[meets], places)
        slot = shadow.slot(access.kind, 0)
        displaced = slot.take(cells)
        slot[cells] = stamps
        for readers in (displaced, stamps) if access.kind == READ else ():  # keep a second lane's
            others = (readers != 0) & (order.thread(readers) != order.thread(slot.take(cells)))
            shadow.slot(READ, 1)[cells[others]] = readers[others]

    def _report(
        self, access: Access, kind: str, earlier: Array, later: Array, offsets: Array
    ) -> None:
        order, label = self._order, access.buffer.label
        for number, first in zip(*np.unique(order.site(earlier), return_index=True), strict=True):
            this = order.accessor(access.site, access.kind, int(later[first]))
            other = order.accessor(self._sites[number], kind, int(earlier[first]))
            report_race(
                self._journal, this, other, [this.lane or 0], label, int(offsets[first]), [_FENCE]
            )
