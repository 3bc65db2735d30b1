"""Whether one access is ordered before another: by a barrier, a wait or an atomic.

An access is remembered as a stamp, which holds from its lowest bits up: its queue, its wave, two
flags, its site, its workgroup, and the time by its wave's own clock. A stamp of 0 is no access.
"""

from __future__ import annotations

from drylane.simulator.machine.jit.control import finish, span, when
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import Record, Span, Word, copy, fill
from drylane.simulator.machine.jit.values import U64, Bool, maximum, select
from drylane.simulator.machine.state import MOST_WAVES, QUEUE_LENGTH, QUEUES, Queue, Wave

WAVE_SHIFT, ATOMIC, REPEAT, SITE_SHIFT, GROUP_SHIFT = 3, 1 << 8, 1 << 9, 10, 29
MOST_SITES = 1 << GROUP_SHIFT - SITE_SHIFT
_WAVE_AND_QUEUE = MOST_WAVES * QUEUES - 1
COPYING = (Queue.ASYNC, Queue.TENSOR, Queue.LOAD_TO_LDS)
"""Their accesses to LDS are not in order even with those of their own wave."""


class Release(Record):
    """One for each wave of the launch. Releases are numbered from 1 as they happen.

    An acquire learns of every release up to the one that it reads, whatever their addresses.
    """

    time = Word()
    """What the wave did before this has been released."""
    signalled = Word()
    """Its time at the last barrier that opened."""
    first = Word()
    last = Word()

    def extend(self, time: U64, number: U64) -> None:
        self.time = maximum(self.time, time)
        self.first, self.last = select(self.first == 0, number, self.first), number


def site_of(stamp: U64) -> U64:
    return stamp >> SITE_SHIFT & MOST_SITES - 1


def wave_of(stamp: U64) -> U64:
    return stamp >> WAVE_SHIFT & MOST_WAVES - 1


def group_bits(wave: Wave) -> U64:
    return wave.worker.dispatch.tick - (1 << GROUP_SHIFT)


def wave_bits(wave: Wave) -> U64:
    return group_bits(wave) | (MOST_WAVES - 1) << WAVE_SHIFT


def is_known(wave: Wave, stamp: U64) -> Bool:
    """Whether barriers and waits order it before now, if it is of our workgroup."""
    return stamp < wave.known[stamp & _WAVE_AND_QUEUE]


def was_issued_before_barrier(wave: Wave, stamp: U64) -> Bool:
    return is_known(wave, stamp & -QUEUES)


def start(wave: Wave) -> None:
    dispatch = wave.worker.dispatch
    wave.stamp = dispatch.tick | wave.group.number << GROUP_SHIFT | wave.number << WAVE_SHIFT
    wave.acquired = wave.group.acquired = 0
    fill(wave.known.address, 0, dispatch.waves * (8 * QUEUES))
    know_own(wave)


def _finished_before(wave: Wave, queue: Queue) -> U64:
    """The time of the queue's oldest operation in flight, or else the present."""
    ring = wave.queues[Queue.LOAD if queue == Queue.LOAD_TO_LDS else queue]
    oldest = ring.entries[ring.oldest & QUEUE_LENGTH - 1].stamp
    return select(ring.oldest == ring.end, wave.stamp, oldest) & -wave.worker.dispatch.tick


@subroutine
def know_own(wave: Wave) -> None:
    for queue in Queue:
        time = _finished_before(wave, queue) if queue in COPYING else U64(-1)
        wave.known[wave.number * QUEUES + queue] = time


def published(wave: Wave, phase: U64, number: U64) -> Span[U64]:
    return Span(U64, wave.group.published.place(((phase & 1) * MOST_WAVES + number) * QUEUES))


def signal_barrier(wave: Wave) -> None:
    group = wave.group
    wave.stamp += wave.worker.dispatch.tick
    for queue in Queue:
        published(wave, group.phase, wave.number)[queue] = _finished_before(wave, queue)
    group.acquired = maximum(group.acquired, wave.acquired)


def open_barrier(wave: Wave) -> None:
    """For each wave of the workgroup, when the last has arrived."""
    _release_of(wave, wave.stamp).signalled = published(wave, wave.group.phase, wave.number)[0]


def leave_barrier(wave: Wave) -> None:
    times = published(wave, wave.signalled - 1, U64(0))
    copy(wave.known.address, times.address, wave.worker.dispatch.waves * (8 * QUEUES))
    know_own(wave)
    wave.acquired = maximum(wave.acquired, wave.group.acquired)


def tell(wave: Wave, known: Span[U64]) -> None:
    """At a named barrier: add what the wave has finished, and what it knows of the others."""
    wave.stamp += wave.worker.dispatch.tick
    for place in span(0, wave.worker.dispatch.waves * QUEUES):
        with when(place // QUEUES != wave.number):
            known[place] = maximum(known[place], wave.known[place])
    for queue in Queue:
        known[wave.number * QUEUES + queue] = _finished_before(wave, queue)


def learn(wave: Wave, known: Span[U64]) -> None:
    for place in span(0, wave.worker.dispatch.waves * QUEUES):
        wave.known[place] = maximum(wave.known[place], known[place])


def _release_of(wave: Wave, stamp: U64) -> Release:
    group = (stamp & group_bits(wave)) >> GROUP_SHIFT
    return Release(wave.worker.releases)[group * wave.worker.dispatch.waves + wave_of(stamp)]


@subroutine
def release(wave: Wave) -> None:
    """All that the wave has done, and all that barriers have told it of the others."""
    worker = wave.worker
    worker.release_count = number = worker.release_count + 1
    releases = Release(worker.releases)[wave.group.number * worker.dispatch.waves]
    for other in span(0, worker.dispatch.waves):
        time = select(
            other == wave.number, wave.stamp + worker.dispatch.tick, wave.known[other * QUEUES]
        )
        releases[other].extend(time & -worker.dispatch.tick, number)


@subroutine
def acquire(wave: Wave, stamp: U64) -> None:
    """The wave acts on what the write with this stamp left."""
    worker, entry = wave.worker, _release_of(wave, stamp)
    with when(entry.time <= stamp):  # the flag was set by a plain store, which released nothing
        worker.release_count = number = worker.release_count + 1
        entry.extend((stamp & -worker.dispatch.tick) + worker.dispatch.tick, number)
        with when((stamp ^ wave.stamp) & group_bits(wave) != 0):
            releases = _release_of(wave, stamp & group_bits(wave))
            for other in span(0, worker.dispatch.waves):
                releases[other].extend(releases[other].signalled, number)
    wave.acquired = maximum(wave.acquired, entry.last)


@subroutine
def is_ordered(wave: Wave, stamp: U64, in_lds: Bool) -> Bool:
    is_ours = (stamp ^ wave.stamp) & group_bits(wave) == 0
    # LDS keeps the stamps of the workgroups that had it before.
    with when((stamp == 0) | select(is_ours, is_known(wave, stamp), in_lds)):
        finish(Bool(True))
    with when((wave.acquired == 0) | ((stamp ^ wave.stamp) & wave_bits(wave) == 0)):
        finish(Bool(False))
    entry = _release_of(wave, stamp)
    return (stamp < entry.time) & (entry.first <= wave.acquired)
