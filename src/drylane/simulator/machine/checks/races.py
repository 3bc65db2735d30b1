"""Two waves touch one byte, one of them writes, and nothing orders them.

Each cell keeps two readers and two writers: the latest, and one of another wave, or better of
another workgroup. Whatever wave comes next differs from one of them. Cells are as large as the
accesses so far allow, and Python splits them when one needs less.
"""

from __future__ import annotations

from drylane.simulator.machine.checks import ordering, racy_bytes
from drylane.simulator.machine.checks.ordering import ATOMIC, REPEAT, SITE_SHIFT
from drylane.simulator.machine.checks.waits import count_after
from drylane.simulator.machine.events import Kind, record
from drylane.simulator.machine.jit.control import (
    Variable,
    finish,
    forever,
    otherwise,
    set_bits,
    span,
    when,
)
from drylane.simulator.machine.jit.functions import here, subroutine
from drylane.simulator.machine.jit.memory import Span, load
from drylane.simulator.machine.jit.values import U8, U64, Bool, minimum, select
from drylane.simulator.machine.memory.runs import Run, region_of, regions, runs
from drylane.simulator.machine.requests import Request, request, suspend
from drylane.simulator.machine.state import LDS_NUMBER, QUEUES, Queue, Region, Wave, chunks, handler

READ, WRITE, UPDATE, POLL = "read", "write", "update", "poll"
"""To poll is to read in a way that may be an atomic load, though the instruction cannot say so."""
SPARE_READ = "spare read"
"""It may be one that nothing needs. If it races within its workgroup, its value is undefined."""
FROM_ATOMICS, FROM_ANY_WRITE = 1, 2
"""What an access acquires from. In LDS, and on some chips, an atomic store looks like any other."""
_CELL_BYTES = 16


@handler
def check(
    wave: Wave, lds_bits: U64, global_bits: U64, acquires: U64, *, kind: str, memory: str
) -> None:
    """The bits are the queue and the flags of the stamp, for the lanes that reach each memory."""
    access, writes = wave.access, kind in (WRITE, UPDATE)
    if not writes:
        with when(access.is_racing == racy_bytes.ON_TRIAL, rarely=True):
            finish()
    for region, lanes in regions(wave):
        shadow = region.shadow
        in_lds = region.number == LDS_NUMBER if memory == "flat" else Bool(memory == "lds")
        stamp = wave.stamp | access.site << SITE_SHIFT | select(in_lds, lds_bits, global_bits)
        with when(shadow.address != 0):
            with when((shadow.is_watched != 0) | writes):
                _check_region(wave, region, lanes, stamp, in_lds, kind, acquires)
            with otherwise():
                shadow.was_read = 1
            if kind == WRITE and memory != "lds":
                with when(~in_lds & (stamp & ATOMIC == 0) & (lanes & lanes - 1 != 0)):
                    _check_lanes(wave, lanes & ~access.partial, stamp)
    if writes:
        with when((global_bits & ATOMIC != 0) & (access.lanes != 0)):
            ordering.release(wave)


@subroutine
def _check_lanes(wave: Wave, lanes: U64, stamp: U64) -> None:
    """Two lanes of one store give different values to one place."""
    access, size, rising = wave.access, wave.access.lane_bytes, Variable(U64(0))
    for chunk in chunks(wave):
        previous = access.hosts.vector(chunk.first - 1, chunk.width)
        rising.value |= chunk.placed(chunk.of(access.hosts) > previous)
    left = Variable(lanes)
    with when(lanes & lanes - 1 & ~(rising.value & lanes << 1) != 0), forever() as loop:
        loop.stop_if(left.value == 0)
        first, same = left.value.trailing_zeros(), Variable(U64(0))
        for chunk in chunks(wave):
            same.value |= chunk.placed(chunk.of(access.hosts) == access.hosts[first])
        for lane in set_bits(same.value & left.value & left.value - 1):
            ours, theirs = (access.staged.place(each * size) for each in (first, lane))
            with when(~_is_same(ours, theirs, size), rarely=True):
                region, both = region_of(wave, first), same.value & lanes
                event = record(wave, Kind.RACE, access.site, both, access.site, region.number)
                event.details[0], event.details[1] = access.hosts[first] - region.host, stamp
                finish()
        left.value &= ~same.value


def _check_region(
    wave: Wave, region: Region, lanes: U64, stamp: U64, in_lds: Bool, kind: str, acquires: U64
) -> None:
    shadow, writes = region.shadow, kind in (WRITE, UPDATE)
    readers, writers, shift, length = shadow.readers, shadow.writers, shadow.shift, shadow.length
    origin, groups, waves = (
        region.host - region.shadow_offset,
        ordering.group_bits(wave),
        ordering.wave_bits(wave),
    )
    unready = select((writers if writes else readers) == 0, U64(-1), 0)
    previous_host, previous_length, harmless = (Variable(U64(0)) for _ in range(3))
    for run in runs(wave, lanes):
        is_new = (run.host != previous_host.value) | (run.length != previous_length.value)
        previous_host.value, previous_length.value = run.host, run.length
        with when(is_new):
            start = run.host - origin
            end = start + run.length
            edges = start | select(end == length, 0, end)
            with when(edges & (U64(1) << shift) - 1 | unready != 0, rarely=True):
                request(wave, Request.CELLS, wave.access.site, shadow.address, edges, int(writes))
                suspend(wave, here())
            for number in span(start >> shift, (end - 1 >> shift) + 1):
                cell = _Cell(wave, run, (number << shift) - start, stamp, in_lds, groups, waves)
                reads, written = (Span(U64, at + number * _CELL_BYTES) for at in (readers, writers))
                if writes:
                    cell.write(reads, written, readers != 0, U64(1) << shift, kind, acquires)
                else:
                    cell.read(reads, written, writers != 0, kind, acquires, harmless)


class _Cell:
    """Our access to the cell that starts `offset` bytes into a run."""

    def __init__(
        self, wave: Wave, run: Run, offset: U64, stamp: U64, in_lds: Bool, groups: U64, waves: U64
    ) -> None:
        self.wave, self.run, self.offset, self.stamp = wave, run, offset, stamp
        self.in_lds, self.groups, self.waves = in_lds, groups, waves

    def is_suspect(self, earlier: U64) -> Bool:
        """The quick part of `ordering.is_ordered`."""
        is_ours = (earlier ^ self.stamp) & self.groups == 0
        is_known = ordering.is_known(self.wave, earlier)
        return (earlier != 0) & ~((is_ours & is_known) | (~is_ours & self.in_lds))

    def judge(self, earlier: U64, kind: str = WRITE) -> None:
        with when(self.is_suspect(earlier) & (earlier & self.stamp & ATOMIC == 0), rarely=True):
            _judge(self.wave, earlier, self.stamp, self.run.first, self.offset, kind=kind)

    def keep(self, stamps: Span[U64], flags: U64 | int = 0) -> None:
        latest, second = stamps[0], stamps[1]
        is_far = (second != 0) & ((second ^ self.stamp) & self.groups != 0) & ~self.in_lds
        stamps[1] = select(((latest ^ self.stamp) & self.waves == 0) | is_far, second, latest)
        stamps[0] = self.stamp | flags

    def _keep_atomic(self, writers: Span[U64]) -> None:
        """Atomics do not hide the plain write that gave their counter its first value."""
        latest, second = writers[0], writers[1]
        self.keep(writers)
        first = select(self.in_lds, 0, second)  # other workgroups have yet to be judged against it
        for earlier, whose in ((first, self.groups), (latest, self.waves)):
            is_ours = (earlier != 0) & ((earlier ^ self.stamp) & whose == 0)
            with when(is_ours & (earlier & ATOMIC == 0)):
                writers[1] = earlier

    def read(
        self,
        readers: Span[U64],
        writers: Span[U64],
        is_written: Bool,
        kind: str,
        acquires: U64,
        harmless: Variable[U64],
    ) -> None:
        """`harmless` is the last writer that needed no closer look, since neighbours share it."""
        with when(is_written):
            latest = writers[0]
            with when(latest != harmless.value):
                needs_look = self.is_suspect(latest) | (latest & ATOMIC != 0)
                harmless.value = select(needs_look, 0, latest)
                with when(needs_look, rarely=True):
                    self._read_written(latest, writers[1], kind, acquires)
        if kind == SPARE_READ:
            with when(self.wave.access.is_racing == 0):
                self.keep(readers)
        elif kind != POLL:
            self.keep(readers)

    def _read_written(self, latest: U64, second: U64, kind: str, acquires: U64) -> None:
        if kind == POLL:
            self._acquire(latest, second, U64(FROM_ANY_WRITE))
            return
        self._acquire(latest, second, acquires)
        # A wave may read back a value that it and others wrote.
        is_excused = (latest & REPEAT != 0) & (second != 0) & ~self.is_suspect(second)
        with when(~is_excused):
            self.judge(latest, kind)
        with when(latest & second & ATOMIC != 0):
            self.judge(second, READ)

    def _acquire(self, latest: U64, second: U64, acquires: U64) -> None:
        is_release = (acquires == FROM_ANY_WRITE) | (latest & ATOMIC != 0)
        is_foreign = self.is_suspect(latest) & ((latest ^ self.stamp) & self.waves != 0)
        # The last to arrive at a counter reads its own update, which carries on the others'.
        is_foreign |= (latest & second & ATOMIC != 0) & self.is_suspect(second)
        with when((acquires != 0) & is_release & is_foreign):
            ordering.acquire(self.wave, latest)

    def write(
        self,
        readers: Span[U64],
        writers: Span[U64],
        is_read: Bool,
        cell_bytes: U64,
        kind: str,
        acquires: U64,
    ) -> None:
        latest, second, flags = writers[0], writers[1], Variable(U64(0))
        if kind == UPDATE:
            self._acquire(latest, second, acquires & FROM_ANY_WRITE)
        else:
            with when(self.is_suspect(latest) | (latest & REPEAT != 0), rarely=True):
                run, access = self.run, self.wave.access
                new = access.staged.place(run.first * access.lane_bytes + self.offset)
                length = minimum(cell_bytes, run.length - self.offset)
                is_same = _is_same(new, run.host + self.offset, length)
                is_stale = self.in_lds & ((latest ^ self.stamp) & self.groups != 0)
                flags.value = select(is_same & ~is_stale & (latest & ATOMIC == 0), U64(REPEAT), 0)
        # Those who read the value that this write only repeats have been judged already.
        with when(flags.value == 0):
            self.judge(latest)
            with when(latest & (ATOMIC | REPEAT) != 0, rarely=True):
                self.judge(second)
            with when(is_read):
                self.judge(readers[0])
                self.judge(readers[1])
        if kind == UPDATE:
            # Only now, since it was luck that a plain access to the counter itself came first.
            self._acquire(latest, second, acquires & FROM_ATOMICS)
            self._keep_atomic(writers)
        else:
            self.keep(writers, flags.value)


@subroutine
def _is_same(a: U64, b: U64, length: U64) -> Bool:
    for byte in span(0, length):
        with when(load(U8, a + byte) != load(U8, b + byte)):
            finish(Bool(False))
    return Bool(True)


@subroutine
def _judge(wave: Wave, earlier: U64, ours: U64, first: U64, offset: U64, *, kind: str) -> None:
    """Report the earlier access, unless something orders it before ours."""
    access, region = wave.access, region_of(wave, first)
    with when(ordering.is_ordered(wave, earlier, region.number == LDS_NUMBER)):
        finish()
    is_own = (earlier ^ ours) & ordering.wave_bits(wave) == 0
    queue = earlier & QUEUES - 1
    with when(is_own & (queue == ours & QUEUES - 1)):  # one queue keeps its order
        finish()
    lane = U64(1) << first + offset // access.lane_bytes
    is_near = (earlier ^ ours) & ordering.group_bits(wave) == 0
    site, other = access.site, ordering.site_of(earlier)
    found = Variable(U64(0))
    with when(is_near & ordering.was_issued_before_barrier(wave, earlier)):
        event = record(wave, Kind.IN_FLIGHT, site, lane, other, region.number)
        ring = select(queue == Queue.LOAD_TO_LDS, Queue.LOAD, queue)
        event.details[2] = select(is_own, count_after(wave, ring, earlier), 0)
        found.value = event.details.address
    with otherwise():
        with when(is_near & (region.number != LDS_NUMBER) & (kind == SPARE_READ)):
            access.is_racing = racy_bytes.SPARE
            event = record(wave, Kind.RACE_IF_USED, site, lane, other, region.number)
            found.value = event.details.address
        with otherwise():
            found.value = record(wave, Kind.RACE, site, lane, other, region.number).details.address
            writer = wave.number if kind == WRITE else ordering.wave_of(earlier)
            racy_bytes.mark(region, access.hosts[first] + offset, writer)
    details = Span(U64, found.value)
    details[0], details[1] = access.hosts[first] + offset - region.host, earlier
