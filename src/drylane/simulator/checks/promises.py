"""Holds accesses to what the kernel has promised the compiler about them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from drylane.simulator.checks.accesses import (
    ATOMIC_READ,
    ATOMIC_WRITE,
    READ,
    WRITE,
    Access,
    Buffer,
    cell_indices,
)
from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.ordering import Order
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.masks import active_entries, both, for_pieces, item_at

UNDEFINED = "undefined-behavior"
INTENTS = {
    "llvm.readonly": (READ, ATOMIC_READ),
    "llvm.writeonly": (WRITE, ATOMIC_WRITE),
    "llvm.readnone": (),
}
"""The accesses that each attribute of an argument allows."""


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


def check_intent(
    order: Order, journal: Journal, kernel: Site, promised: dict[Buffer, str], access: Access
) -> None:
    """`promised` has, for some arguments, one of the `INTENTS`."""
    buffer = access.buffer
    if (intent := promised.get(buffer)) and access.kind not in INTENTS[intent]:
        who = Culprits.among(access.mask, order.geometry, order.clocks.first)
        offset = item_at(access.offsets, who.first) - buffer.origin
        message = f"this {access.kind} is of {buffer.label}, which is {intent}, by {who}"
        journal.add(UNDEFINED, [access.site, kernel], message, who, buffer.label, offset)


class Separation:
    """Observes two sides that are promised never to share a byte which one of them writes.

    `starts` has buffers that overlap, each with its distance from the first. `side` says which
    side an access is of, and `promise` ends the message. `promisers` are named in a finding too.
    """

    def __init__(
        self,
        order: Order,
        journal: Journal,
        starts: dict[Buffer, int],
        side: Callable[[Access], bool],
        promise: str,
        *promisers: Site,
    ) -> None:
        self._order, self._journal, self._starts = order, journal, starts
        self._side, self._promise, self._promisers = side, promise, promisers
        size = max(start + buffer.size for buffer, start in starts.items())
        self._marks = np.zeros((2, 2, size), np.int32)
        """For each side and byte, the number of one who accessed it, and of one who wrote it."""
        self._numbers: dict[tuple[Site, Buffer], int] = {}

    def __call__(self, access: Access) -> None:
        buffer, site, order = access.buffer, access.site, self._order
        if buffer not in self._starts:
            return
        side, writes = int(self._side(access)), access.kind in (WRITE, ATOMIC_WRITE)
        places = cell_indices(access.offsets, access.size, 1) + self._starts[buffer]
        mask = for_pieces(access.mask, access.size)
        number = self._numbers.setdefault((site, buffer), len(self._numbers) + 1)
        self._marks[side][: 1 + writes, active_entries(mask, places)[0]] = number
        met = self._marks[1 - side, 0 if writes else 1].take(places, mode="clip")
        if (faulty := both(mask, met != 0)).any():
            who = Culprits.among(faulty, order.geometry, order.clocks.first)
            earlier, other = [*self._numbers][item_at(met, who.first) - 1]
            offset = item_at(places, who.first) - self._starts[buffer] - buffer.origin
            message = (
                f"this {access.kind} of {buffer.label} at byte {offset}, by {who}, is of memory"
                f" that {earlier} {'accessed' if writes else 'wrote'} through {other.label}, but"
                f" {self._promise}"
            )
            sites = [site, earlier, *self._promisers]
            self._journal.add(UNDEFINED, sites, message, who, buffer.label, offset)
