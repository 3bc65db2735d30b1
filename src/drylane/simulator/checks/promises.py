"""Holds accesses to what the kernel has promised the compiler about them."""

from __future__ import annotations

import numpy as np

from drylane.simulator.checks.accesses import ATOMIC_WRITE, WRITE, Access, Buffer, cell_indices
from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.ordering import Order
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.masks import active_entries, both, for_pieces, item_at

UNDEFINED = "undefined-behavior"


def check_alignment(order: Order, journal: Journal, access: Access) -> None:
    alignment, buffer = access.site.alignment, access.buffer
    if alignment <= access.unit and not buffer.base % alignment:
        return
    offsets = access.offsets[..., :1]  # the other pieces follow the first
    faulty = both(access.mask[..., :1], (offsets + buffer.base) & alignment - 1 != 0)
    if faulty.any():
        who = Culprits.among(faulty, order.geometry, order.clocks.first)
        offset = item_at(offsets, who.first)
        address, offset = buffer.base + offset, offset - buffer.origin
        message = (
            f"this {access.kind} promises an alignment of {alignment} bytes, but byte {offset} of"
            f" {buffer.label} has {address & -address}, by {who}"
        )
        journal.add(UNDEFINED, [access.site], message, who, buffer.label, offset)


class AliasCheck:
    """Observes two arguments that overlap, of which `kernel` says that they do not.

    That matters only where a byte is written through one and accessed through the other.
    """

    def __init__(
        self, order: Order, journal: Journal, kernel: Site, starts: dict[Buffer, int]
    ) -> None:
        self._order = order
        self._journal = journal
        self._kernel = kernel
        self._starts = starts
        size = max(start + buffer.size for buffer, start in starts.items())
        self._marks = {buffer: np.zeros((2, size), np.int32) for buffer in starts}
        """For each byte, 1 + the number of a site that accessed it, and of one that wrote it."""
        self._sites: dict[int, Site] = {}

    def __call__(self, access: Access) -> None:
        buffer, site, order = access.buffer, access.site, self._order
        if buffer not in self._starts:
            return
        (other,) = self._starts.keys() - {buffer}
        writes = access.kind in (WRITE, ATOMIC_WRITE)
        places = cell_indices(access.offsets, access.size, 1) + self._starts[buffer]
        mask = for_pieces(access.mask, access.size)
        self._sites[site.number + 1] = site
        self._marks[buffer][: 1 + writes, active_entries(mask, places)[0]] = site.number + 1
        met = self._marks[other][0 if writes else 1].take(places, mode="clip")
        if (faulty := both(mask, met != 0)).any():
            who = Culprits.among(faulty, order.geometry, order.clocks.first)
            earlier = self._sites[item_at(met, who.first)]
            offset = item_at(places, who.first) - self._starts[buffer] - buffer.origin
            message = (
                f"this {access.kind} of {buffer.label} at byte {offset}, by {who}, is of memory"
                f" that {earlier} {'accessed' if writes else 'wrote'} through {other.label}, but"
                " one of the two is noalias"
            )
            self._journal.add(
                UNDEFINED, [site, earlier, self._kernel], message, who, buffer.label, offset
            )
