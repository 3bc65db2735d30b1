"""Runs workgroups on one host thread, and answers what native code asks."""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Collection, Iterator
from threading import Lock
from typing import Any

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.machine.allocation import Block
from drylane.simulator.machine.checks.ordering import MOST_SITES, Release
from drylane.simulator.machine.checks.racy_bytes import ON_TRIAL
from drylane.simulator.machine.events import FATAL, INDEX_ENTRIES, MOST_EVENTS, Kind
from drylane.simulator.machine.job import Cluster, Job
from drylane.simulator.machine.modes import KEPT_BITS, Mode
from drylane.simulator.machine.requests import Request
from drylane.simulator.machine.shadows import HostShadow
from drylane.simulator.machine.state import (
    EXEC,
    LDS_APERTURE,
    LDS_NUMBER,
    NO_NUMBER,
    PRIVATE_APERTURE,
    PRIVATE_NUMBER,
    Event,
    Group,
    Region,
    Wave,
    Worker,
)

BUDGET = 1 << 19
"""The fuel between returns to Python, which is some milliseconds."""


class Stop(Exception):
    """The kernel cannot go on. `reason` is a `Request`, or the `Kind` of an event."""

    def __init__(
        self,
        reason: Request | Kind,
        site: int,
        group: int,
        wave: int,
        lanes: int,
        detail: Any = None,
    ) -> None:
        self.reason, self.site, self.group, self.wave, self.lanes = reason, site, group, wave, lanes
        self.detail = detail


class LostReads(Exception):
    """A cluster is about to be written, and the reads of it so far were not remembered."""


class Originals:
    """The arrays as they were before they were first written."""

    def __init__(self) -> None:
        self._copies: dict[int, list[tuple[Array, Array]]] = {}
        self._lock = Lock()

    def keep(self, cluster: Cluster) -> None:
        with self._lock:
            if cluster.host not in self._copies:
                spans = (mapping.span for mapping in cluster.mappings)
                arrays = [span.array if span.axes else span.data for span in spans]
                self._copies[cluster.host] = [(a, a.copy()) for a in arrays if a.flags.writeable]

    def arrays(self) -> list[Array]:
        return [array for arrays in self._copies.values() for array, _ in arrays]

    def restore(self) -> None:
        for arrays in self._copies.values():
            for array, copy in arrays:
                array[...] = copy


class _Slot:
    """The memory of one workgroup under way."""

    def __init__(self, job: Job, worker: int, no_region: int, lds_shift: int) -> None:
        setup, dispatch, copies = job.setup, job.record, 1 + job.checked
        self.block = Block(Group.size)
        self.record = group = Group.at(self.block.address)
        self._waves = Block(dispatch.waves * dispatch.wave_bytes)
        self._lds = Block(setup.lds_bytes * copies)
        private_bytes = setup.private_bytes * job.geometry.wave
        self._private = Block(dispatch.waves * private_bytes * copies)
        self.shadow = HostShadow(LDS_NUMBER, setup.lds_bytes, job.racy_in_lds, True, lds_shift)
        group.waves = self._waves.address
        _describe(group.lds, LDS_NUMBER, LDS_APERTURE, setup.lds_bytes, self._lds.address)
        group.lds.twin, group.lds.shadow = setup.lds_bytes, self.shadow.address
        self.waves = []
        for number, existing in enumerate(setup.existing):
            address = group.waves + number * dispatch.wave_bytes
            for copy in reversed(range(copies)):
                wave = Wave.at(address + copy * job.twin_offset)
                wave.worker, wave.group, wave.number = worker, self.block.address, number
                wave.existing, wave.twin_offset, wave.last_region = (
                    existing,
                    job.twin_offset,
                    no_region,
                )
            host = self._private.address + number * private_bytes * copies
            _describe(wave.private, PRIVATE_NUMBER, PRIVATE_APERTURE, setup.private_bytes, host)
            wave.private.pitch, wave.private.twin = setup.private_bytes, private_bytes
            self.waves.append(wave)


def _describe(
    region: Any, number: int, start: int, length: int, host: int, is_writable: bool = True
) -> None:
    region.number, region.start, region.length, region.host = number, start, length, host
    region.is_writable = is_writable


class Runner:
    """One that works beside others has `like`, whose shadows have found the size of their cells.

    One that holds a trial has the sites of the `suspects`.
    """

    def __init__(
        self,
        job: Job,
        originals: Originals | None,
        like: Runner | None = None,
        suspects: Collection[int] = (),
    ) -> None:
        self.job = job
        self._blocks = blocks = {
            "regions": Block((len(job.mappings) + 1) * Region.size),
            "events": Block((MOST_EVENTS + 1) * Event.size),
            "event_index": Block(2 * INDEX_ENTRIES),
            "taken": Block(8 * MOST_SITES),
            "arrivals": Block(8 * MOST_SITES),
            "releases": Block(
                job.geometry.groups * job.geometry.waves * Release.size * job.checked
            ),
        }
        if suspects:
            blocks["suspects"] = Block(MOST_SITES)
            blocks["suspects"].data[[*suspects]] = ON_TRIAL
        self._own = Block(Worker.size)
        self.worker = worker = Worker.at(self._own.address)
        for name, block in blocks.items():
            setattr(worker, name, block.address)
        self.notebook = job.observation.new_notebook() if job.observation else Block(0)
        worker.notebook = self.notebook.address
        worker.dispatch, worker.region_count = job.dispatch.address, len(job.mappings) + 1
        self.shadows = [
            HostShadow(n, cluster.length, job.racy[n], job.watches(cluster))
            for n, cluster in enumerate(job.clusters)
        ]
        for ours, theirs in zip(self.shadows, like.shadows if like else (), strict=False):
            ours.record.shift = theirs.record.shift
        self._describe_regions()
        self._by_address = {shadow.address: shadow for shadow in self.shadows}
        self._slots: list[_Slot] = []
        self._judged = 0
        self.originals, self.worker.keeps_footprints = originals, like is not None

    def _describe_regions(self) -> None:
        job, first = self.job, self.worker.regions
        places = {
            id(mapping): (shadow.address, mapping.span.address - cluster.host)
            for shadow, cluster in zip(self.shadows, job.clusters, strict=True)
            for mapping in cluster.mappings
        }
        Region.at(first).number = NO_NUMBER
        for number, mapping in enumerate(job.mappings):
            region, span = Region.at(first + (number + 1) * Region.size), mapping.span
            _describe(
                region, number, mapping.start, span.size, span.address, span.data.flags.writeable
            )
            region.owned = span.owned.ctypes.data if span.axes else 0
            region.shadow, region.shadow_offset = places.get(id(mapping), (0, 0))

    def _new_slot(self) -> _Slot:
        shift = self._slots[0].shadow.record.shift if self._slots else 8
        slot = _Slot(self.job, self._own.address, self.worker.regions, shift)
        self._by_address[slot.shadow.address] = slot.shadow
        self._slots.append(slot)
        return slot

    @property
    def is_interleaving(self) -> bool:
        """Whether a workgroup has had to wait for a later one."""
        return len(self._slots) > 1

    def run(self, first: int, end: int) -> Iterator[None]:
        """It yields now and then. Meanwhile the caller may lower `worker.end_group`."""
        job, worker = self.job, self.worker
        worker.next_group, worker.end_group = first, end
        ready = deque([self._slots[0] if self._slots else self._new_slot()])
        progress, idle, visits = (0, 0, 0), 0, 0
        while ready:
            slot = ready[0]
            worker.budget = BUDGET
            job.run(self._own.address, slot.block.address)
            request = Request(worker.request)
            self._stop_if_fatal()
            if request == Request.DONE:
                ready.popleft()
            elif request == Request.STALLED:
                ready.rotate(-1)
                if worker.next_group < worker.end_group and len(self._slots) < job.most_resident:
                    ready.appendleft(self._new_slot())
                now = worker.next_group, len(ready), worker.changes
                if now[:2] != progress[:2]:  # a wave that waits starts counting again
                    for wave in slot.waves:
                        wave.spent = 0
                idle = 0 if now != progress else idle + BUDGET - ctypes.c_int64(worker.budget).value
                visits, progress = 0 if now != progress else visits + 1, now
                if idle > job.record.step_limit and visits > 2 * len(ready):
                    raise self._stop(Request.STEP_LIMIT, max(slot.waves, key=lambda w: w.spent))
            elif request != Request.PAUSE:
                self._answer(request, Wave.at(worker.requester))
                continue
            yield

    def _answer(self, request: Request, wave: Any) -> None:
        job, (_, first, second, third) = self.job, self.worker.details
        if request == Request.CELLS:
            shadow = self._by_address[first]
            if third and shadow.record.number != LDS_NUMBER and "writers" not in shadow.parts:
                self._first_write(shadow)
            shadow.provide_cells(second, bool(third))
        elif request == Request.FOOTPRINT:
            shadow = self._by_address[first]
            if second:
                self._first_write(shadow)
            shadow.provide_footprint(bool(second))
        elif request == Request.TRANSLATE:
            wave.resume = self._jump(wave, first, Mode(second & KEPT_BITS))
        elif request == Request.REFINE:
            wave.resume = self._refine(self.worker.details[0], first)
        elif request == Request.SLEEP and job.on_sleep:
            job.on_sleep()
        else:
            raise self._stop(request, wave, self.worker.details[0])

    def _first_write(self, shadow: HostShadow) -> None:
        cluster = self.job.clusters[shadow.record.number]
        if shadow.has_lost_reads:
            raise LostReads(cluster)
        if self.originals:
            self.originals.keep(cluster)

    def _jump(self, wave: Any, address: int, mode: Mode) -> int:
        """The jump is tried again, unless what it reaches stops the run."""
        program = self.job.program
        step = program.enter(address, mode)
        return (
            step if program.instructions[program.sites[address, mode]].refusal else int(wave.resume)
        )

    def _refine(self, site: int, bits: int) -> int:
        """The wave starts the instruction again, in slower code that serves a rare case too."""
        program = self.job.program
        address, mode, _, _ = program.instructions[site]
        place = address, Mode(mode | bits)
        step = program.enter(*place)
        taken, arrivals = self.counts()
        taken[site] += 1
        arrivals[program.sites[place]] += 1
        return step

    def _stop(self, request: Request, wave: Any, site: int | None = None) -> Stop:
        lanes = (wave.scalars[EXEC] | wave.scalars[EXEC + 1] << 32) & wave.existing or wave.existing
        site = wave.last_branch if site is None else site
        return Stop(request, site, Group.at(wave.group).number, wave.number, lanes)

    def _stop_if_fatal(self) -> None:
        for event in self.events(self._judged):
            if event.kind in FATAL:
                raise Stop(
                    Kind(event.kind), event.site, event.group, event.wave, event.lanes, event.region
                )
        self._judged = self.worker.event_count

    def events(self, first: int = 0) -> list[Any]:
        worker = self.worker
        return [Event.at(worker.events + n * Event.size) for n in range(first, worker.event_count)]

    def counts(self) -> list[Array]:
        """`Worker.taken` and `Worker.arrivals`."""
        sites = len(self.job.program.instructions)
        return [self._blocks[name].view(np.uint64)[:sites] for name in ("taken", "arrivals")]
