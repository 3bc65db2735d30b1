"""The state of a run, as the ops see it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from drylane.ir.core import Operation
from drylane.simulator.addresses import Addresses
from drylane.simulator.barriers import Barriers
from drylane.simulator.geometry import Culprits, Geometry
from drylane.simulator.journal import Journal
from drylane.simulator.memory import Contents, Memory
from drylane.simulator.ordering import Order, Release, Search
from drylane.simulator.regions import Region
from drylane.simulator.shadows import Shadow, SharedWrites
from drylane.simulator.values import ALL, Array, Held, Origin, Partial, both, first_lane, item_at
from drylane.target import Target

if TYPE_CHECKING:
    from drylane.simulator.sites import Site


class Batch:
    """Workgroups that run together: `count` of them, from number `first`."""

    def __init__(self, machine: Machine, first: int, count: int) -> None:
        self.first = first
        self.count = count
        self.group_ids: list[Array] = machine.geometry.group_ids(first, count)
        self.stamps = machine.order.lane_stamps(first, count if machine.sanitize else 1)
        """Each lane's share of a stamp; see `ordering`."""
        self.barriers = Barriers(machine)
        self.fenced_at = 0
        """When a wave last waited for its stores to global memory."""
        self.saturating = ~ALL
        """The lanes whose wave has set FP16_OVFL in its mode register."""
        self.contents: dict[Region, Contents] = {}
        self.shared_writes: dict[Shadow, SharedWrites] = {}
        self.acquired: dict[int, Release] = {}
        """What each wave has learnt through atomics."""
        self.search: Search | None = None
        """The latest walk through `acquired`, which the next question may continue."""
        self.messages: dict[tuple[int, int], list[Any]] = {}
        """The printf that each (workgroup, thread) has begun."""
        self.printed: list[tuple[int, str]] = []
        """The finished ones, each with its workgroup."""

    def flush_output(self, journal: Journal) -> None:
        """By workgroup, so that the text does not depend on how the grid was cut."""
        journal.output += [text for _, text in sorted(self.printed, key=lambda entry: entry[0])]
        self.printed.clear()


class Machine:
    """`batch`, `mask` and `depth` (of calls) describe the lanes that are running now."""

    batch: Batch

    def __init__(
        self,
        kernel: Operation,
        target: Target,
        geometry: Geometry,
        sanitize: bool,
        dynamic_lds: int,
    ) -> None:
        self.kernel = kernel
        self.target = target
        self.geometry = geometry
        self.sanitize = sanitize
        self.dynamic_lds = dynamic_lds
        self.journal = Journal()
        self.addresses = Addresses(self)
        self.memory = Memory(self)
        self.order = Order(self)
        self.sites: list[Site] = []
        """Those that touch memory, by their number."""
        self.globals: dict[str, Region] = {}
        self.static_lds = self.private_bytes = 0
        self.synchronizes = False
        """Whether any atomic orders other accesses."""
        self.orders_unevenly = False
        """Whether an access can be ordered after some waves of a workgroup and not all."""
        self.endings = 0
        """How often lanes have reached the end of the kernel."""
        self.idle_steps = 0
        """What all batches together have spent on waiting since a lane ended or an atomic wrote."""
        self.groups_done = 0
        self.progress: Callable[[int, int], None] | None = None
        self.mask = ALL
        self.depth = 0

    def show_progress(self) -> None:
        if self.progress:
            self.progress(self.groups_done, self.geometry.groups)

    def contents(self, region: Region) -> Contents:
        found = self.batch.contents.get(region)
        if found is None:
            found = self.batch.contents[region] = Contents(self, region)
        return found

    def culprits(self, mask: Array) -> Culprits:
        """The lanes of the mask in the first workgroup that has any."""
        geometry, first = self.geometry, first_lane(mask)
        threads = np.broadcast_to(mask[first[0]].any(-1), geometry.width)[: prod(geometry.block)]
        workgroup = geometry.group_id(self.batch.first + first[0])
        return Culprits(first, workgroup, np.flatnonzero(threads).tolist())

    def report(
        self,
        kind: str,
        ops: Sequence[Operation],
        message: str,
        who: Culprits,
        buffer: str | None = None,
        offset: int | None = None,
    ) -> None:
        self.journal.add(kind, ops, message, who.workgroup, who.lanes, buffer, offset)

    def note_if(self, op: Operation, condition: Array, text: str) -> None:
        """A note, if the condition holds in a running lane."""
        if condition.any() and both(self.mask, condition).any():
            self.journal.note(op, text)

    def require_defined(self, op: Operation, value: Held, mask: Array, use: str) -> Array:
        """The value's data, and a finding if it is unknown in a lane of the mask.

        `use` completes the message, as "decides a branch" does.
        """
        if type(value) is not Partial:
            return value
        unknown = value.unknown != 0
        if mask.shape[2] not in (1, unknown.shape[2]):
            mask = mask.any(2, keepdims=True)
        if (faulty := both(mask, unknown)).any():
            self._report_uninitialized(op, value, self.culprits(faulty), use)
        return value.data

    def _report_uninitialized(self, op: Operation, value: Partial, who: Culprits, use: str) -> None:
        loads = {load: origin for load, origin in value.origins.items() if origin}
        if not loads:
            source = next(iter(value.origins))
            message = f"an undefined value from line {source.loc.line} {use}, by {who}"
            self.report("uninitialized", [op], message, who)
            return
        # The first load at which this very lane read unwritten memory is the likeliest cause.
        lane = who.first[:2]
        source = min(loads, key=lambda load: not _hits(loads[load], lane))
        offset, label = _unwritten_offset(loads[source], lane), loads[source].region.label
        message = (
            f"a value that was never written {use}, by {who}: "
            f"line {source.loc.line} read it from byte {offset} of {label}"
        )
        self.report("uninitialized", [op, source], message, who, label, offset)


def _hits(origin: Origin, lane: tuple[int, ...]) -> bool:
    return bool(item_at(origin.lanes.any(2), lane))


def _unwritten_offset(origin: Origin, lane: tuple[int, ...]) -> int:
    """Where the lane read unwritten memory, or if it did not, where another did."""
    hits, offsets = np.broadcast_arrays(origin.lanes, origin.offsets)
    if _hits(origin, lane):
        row = tuple(i % size for i, size in zip(lane, hits.shape, strict=False))
        hits, offsets = hits[row], offsets[row]
    return int(offsets[hits][0])
