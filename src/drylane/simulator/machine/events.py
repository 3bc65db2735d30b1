"""How native code keeps what there is to report. `reporting.py` puts it in words."""

from __future__ import annotations

from enum import IntEnum, auto

from drylane.simulator.machine.jit.control import Variable, finish, forever, when
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import Span
from drylane.simulator.machine.jit.values import U16, U64
from drylane.simulator.machine.state import Event, Wave

MOST_EVENTS = 1 << 12
INDEX_ENTRIES = 4 * MOST_EVENTS
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class Kind(IntEnum):
    """The comments give `other`, and then the details."""

    STRAY = auto()  # a `Stray`; the offset, the size
    MISALIGNED = auto()  # -; the address, the alignment
    RACE = auto()  # the other site; the offset, its stamp
    IN_FLIGHT = auto()  # the same, and how many operations followed it, if it is our own
    RACE_IF_USED = auto()  # as for RACE
    UNWAITED = auto()  # the operation's site; the slot, the queue, how many followed it
    UNDEFINED = auto()  # the origin; the use, the undefined bytes
    DESCRIPTOR = auto()  # -; its words, two by two
    DISPUTED = auto()  # the topic
    PART_OF_WAVE = auto()
    MISSING_WAVE = auto()
    MISUSE = auto()  # its `region` is a place in the plan's `complaints`
    # These end the run.
    UNMODELLED = auto()  # the same
    READ_ONLY = auto()
    SWIZZLED = auto()
    TIME_LIMIT = auto()


class Stray(IntEnum):
    PLAIN = 0
    WIDENED = 1
    """A compiler may only have widened it."""
    DROPPED = 2
    """A buffer instruction that stands for a pointer's access has dropped it."""


FATAL = (Kind.UNMODELLED, Kind.READ_ONLY, Kind.SWIZZLED, Kind.TIME_LIMIT)
MOST_FAULTS = MOST_EVENTS - 1
_ROOM = dict.fromkeys(FATAL, MOST_EVENTS) | {Kind.DISPUTED: MOST_EVENTS // 2}
"""Remarks leave room for faults, and faults for what ends the run."""


def hashed(key: U64, entries: int) -> U64:
    return key * _GOLDEN_RATIO >> 65 - entries.bit_length()


def record(
    wave: Wave,
    kind: Kind,
    site: U64,
    lanes: U64,
    other: U64 | int = 0,
    region: U64 | int = 0,
    key: U64 | None = None,
) -> Event:
    """The event, for its details. A repeat gets a spare one, so the first details stay.

    Events are the same if their kind, sites and region are, or else their `key`.
    """
    if key is None:
        key = (site << 22 ^ other) << 20 ^ region
    room = U64(_ROOM.get(kind, MOST_FAULTS))
    return Event(_record(wave, key << 4 | kind, site, U64.of(other), U64.of(region), lanes, room))


@subroutine
def _record(wave: Wave, key: U64, site: U64, other: U64, region: U64, lanes: U64, room: U64) -> U64:
    worker = wave.worker
    index, spare = Span(U16, worker.event_index), worker.events[MOST_EVENTS].address
    place = Variable(hashed(key, INDEX_ENTRIES))
    with forever() as loop:
        number = index[place.value].to(U64)
        loop.stop_if(number == 0)
        event = worker.events[number - 1]
        with when(event.key == key):
            is_ours = (event.group == wave.group.number) & (event.wave == wave.number)
            with when(is_ours & (event.stamp == wave.stamp)):
                event.lanes |= lanes
            finish(spare)
        place.value = place.value + 1 & INDEX_ENTRIES - 1
    count = worker.event_count
    with when(count >= room):
        finish(spare)
    worker.event_count, index[place.value] = count + 1, (count + 1).to(U16)
    event = worker.events[count]
    event.key, event.kind, event.site, event.other, event.region = (
        key,
        key & 15,
        site,
        other,
        region,
    )
    event.group, event.wave, event.stamp = wave.group.number, wave.number, wave.stamp
    event.lanes = lanes
    return event.address


def host_hashed(key: int, entries: int) -> int:
    """What `hashed` gives."""
    return key * _GOLDEN_RATIO % (1 << 64) >> 65 - entries.bit_length()
