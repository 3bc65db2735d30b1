"""A register is used while the operation that fills it may be in flight.

Every operation takes effect at once, and also stays in its queue until a wait retires it. The
status of a register counts the operations in flight that fill each of its halves.
"""

from __future__ import annotations

from drylane.simulator.machine.checks import ordering
from drylane.simulator.machine.events import Kind, record
from drylane.simulator.machine.jit.control import Variable, forever, otherwise, span, when
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.values import I64, U16, U64, select
from drylane.simulator.machine.state import (
    FIRST_ROW,
    LDS_NUMBER,
    QUEUE_LENGTH,
    Queue,
    Ring,
    Wave,
    handler,
)

WEIGHTS = (0, 0x0002, 0x0100, 0x0102)
PENDING = (0, 0x00FE, 0xFF00, 0xFFFE)
"""By the halves of a register: what an operation adds to its status, and the bits that count."""


def start(wave: Wave) -> None:
    for queue in Queue:
        wave.queues[queue].oldest = wave.queues[queue].end


def _retire(wave: Wave, ring: Ring, left: U64) -> None:
    with forever() as loop:
        loop.stop_if(ring.end - ring.oldest <= left)
        entry = ring.entries[ring.oldest & QUEUE_LENGTH - 1]
        ring.oldest += 1
        weight = entry.weight.to(U16)
        for slot in span(entry.slot, entry.slot + entry.count):
            wave.statuses[slot] -= weight


def finish_all(wave: Wave, queue: Queue) -> None:
    _retire(wave, wave.queues[queue], U64(0))
    ordering.know_own(wave)


@handler
def wait(wave: Wave, queue: U64, count: U64) -> None:
    _retire(wave, wave.queues[queue], count)
    with when((queue != Queue.LDS) & (queue != Queue.SCALAR)):
        ordering.know_own(wave)


@handler
def issue(
    wave: Wave, site: U64, queue: U64, limit: U64, slot: U64, count: U64, weight: U64, *, flat: bool
) -> None:
    """A flat access counts in two queues, and its result is in that of the memory it reached."""
    if flat:
        region = wave.access.region
        in_lds = Variable(region.address != 0)
        with when(in_lds.value):
            in_lds.value = region.number == LDS_NUMBER
        _enter(wave, site, U64(Queue.LDS), limit, slot, select(in_lds.value, count, 0), weight)
        count = select(in_lds.value, 0, count)
    _enter(wave, site, queue, limit, slot, count, weight)
    wave.stamp += wave.worker.dispatch.tick
    with when(wave.stamp.view(I64) < 0, rarely=True):
        record(wave, Kind.TIME_LIMIT, site, wave.existing)


def _enter(
    wave: Wave, site: U64, queue: U64, limit: U64, slot: U64, count: U64, weight: U64
) -> None:
    ring = wave.queues[queue]
    with when(ring.end - ring.oldest >= limit):  # a full counter makes the oldest finish
        _retire(wave, ring, limit - 1)
        ordering.know_own(wave)
    entry = ring.entries[ring.end & QUEUE_LENGTH - 1]
    ring.end += 1
    entry.stamp, entry.site, entry.slot, entry.count = wave.stamp, site, slot, count
    entry.weight, entry.lanes = weight, select(slot < FIRST_ROW, -1, wave.exec)
    for filled in span(slot, slot + count):
        wave.statuses[filled] += weight.to(U16)


@subroutine
def report_use(wave: Wave, site: U64, slot: U64, halves: U64, lanes: U64, excused: U64) -> None:
    """Report what is in flight to these lanes of a register, but in the queue `excused`."""
    for queue in span(1, Queue.LOAD_TO_LDS):
        ring = wave.queues[queue]
        latest = Variable(U64(-1))
        for place in span(ring.oldest, ring.end):
            entry = ring.entries[place & QUEUE_LENGTH - 1]
            overlaps = (slot - entry.slot < entry.count) & (entry.weight & halves != 0)
            latest.value = select(overlaps & (entry.lanes & lanes != 0), place, latest.value)
        with when((latest.value != -1) & (queue != excused)):
            entry = ring.entries[latest.value & QUEUE_LENGTH - 1]
            event = record(wave, Kind.UNWAITED, site, lanes & wave.existing, entry.site)
            event.details[0], event.details[1] = slot, queue
            with when(queue == Queue.SCALAR):
                event.details[2] = 0
            with otherwise():
                event.details[2] = ring.end - latest.value - 1


@subroutine
def count_after(wave: Wave, queue: U64, stamp: U64) -> U64:
    """How many operations of the queue are later than the access with this stamp."""
    ring, count = wave.queues[queue], Variable(U64(0))
    later = (stamp & -wave.worker.dispatch.tick) + wave.worker.dispatch.tick
    for place in span(ring.oldest, ring.end):
        count.value += (ring.entries[place & QUEUE_LENGTH - 1].stamp >= later).to(U64)
    return count.value
