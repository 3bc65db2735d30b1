"""The records that native code works on, from a wave up to the launch."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from drylane.simulator.machine.jit.control import span
from drylane.simulator.machine.jit.functions import handler_of
from drylane.simulator.machine.jit.memory import Array, Link, Part, Record, Span, Word, load, store
from drylane.simulator.machine.jit.text import current
from drylane.simulator.machine.jit.values import U8, U16, U32, U64, Bool, V, Value, bits_of, blended

# Every register has a slot. The scalar ones start with the hardware's own numbers.
VCC, TTMP, M0, EXEC, SCC, FLAT_SCRATCH = 106, 108, 124, 126, 128, 130
VCCZ, EXECZ = 132, 134
"""Each is worked out for the instruction that reads it."""
ZERO, DISCARD, SCALAR_TEMPORARY = 144, 160, 176
"""16 slots each: those that are always 0, those that `null` writes to, and those for any use."""
FIRST_ROW = TEMPORARY = 256
"""From here on a slot is a row of 32 bits for each lane. The first 32 are for any use."""
VGPR = TEMPORARY + 32
AGPR = VGPR + 256
SLOTS = VGPR + 1024 + 32
"""The last are there for a tuple of registers that starts at the end of the file."""

MOST_LANES, MOST_WAVES, MOST_LANE_BYTES = 64, 32, 16
GWS_RESOURCES, MOST_NAMED_BARRIERS = 64, 16

# The device's addresses. Arrays lie below 2^47, each in a window of its own.
LDS_APERTURE, PRIVATE_APERTURE, APERTURE_SHIFT = 1 << 60, 1 << 61, 58
SCRATCH_BASE, IMAGE_BASE = 1 << 40, 2 << 40
LDS_NUMBER, PRIVATE_NUMBER, NO_NUMBER = (1 << 20) - 3, (1 << 20) - 2, (1 << 20) - 1
"""What stands for a region's place in the launch's list."""


class Queue(IntEnum):
    """The operations of one queue finish in order, except for SCALAR's. A counter watches each."""

    NONE = 0
    LDS = 1
    LOAD = 2
    STORE = 3
    SCALAR = 4
    ASYNC = 5
    TENSOR = 6
    LOAD_TO_LDS = 7
    """How a stamp names LOAD's writes to LDS, for which even the same wave must wait."""


QUEUES = len(Queue)
QUEUE_LENGTH = 64


class Shadow(Record):
    """What is remembered of the accesses to some memory. Python makes each part on request."""

    number = Word()
    length = Word()
    shift = Word()
    """A cell is 2^shift bytes. It has two stamps in `readers`, and two in `writers`."""
    is_watched = Word()
    was_read = Word()
    """Until it is watched, its reads leave only this mark."""
    readers = Word()
    writers = Word()
    racy = Word()
    """A byte for each byte: see `checks/racy_bytes.py`."""
    bytes_read = Word()
    bytes_written = Word()
    """A bit for each byte, while workgroups run side by side."""


class Region(Record):
    """An array, a segment of the code object, a workgroup's LDS or a wave's private memory."""

    start = Word()
    length = Word()
    host = Word()
    pitch = Word()
    """From the private memory of one lane to the next's, and otherwise 0."""
    is_writable = Word()
    owned = Word()
    """If it has gaps, a byte for each of its bytes, which is 0 in a gap."""
    twin = Word()
    """From `host` to the twin's copy, or 0 if all of it is always defined."""
    shadow = Link(Shadow)
    shadow_offset = Word()
    number = Word()


class Access(Record):
    """The memory access that a wave is making."""

    alignment = 64
    addresses = Array(U64, MOST_LANES)
    hosts = Array(U64, MOST_LANES)
    """Where each lane's bytes are. A lane that takes no part has `zeros`."""
    regions = Array(U64, MOST_LANES)
    staged = Array(U8, MOST_LANES * MOST_LANE_BYTES)
    """What a store writes, lane after lane."""
    present = Array(U64, MOST_LANES)
    lengths = Array(U32, MOST_LANES)
    zeros = Array(U8, 64)
    site = Word()
    lane_bytes = Word()
    lanes = Word()
    partial = Word()
    """The lanes that reach only their `lengths` of `lane_bytes`."""
    widened = Word()
    """Those of them that reach only the bytes with a bit in `present`: see `resolving.widen`."""
    region = Link(Region)
    """That of all lanes, or else 0 and each has its entry in `regions`."""
    is_doubtful = Word()
    """Whether a register that it stores or loads has undefined bits."""
    is_racing = Word()
    """Whether it loads what another wave may or may not have stored yet."""


class Pending(Record):
    """An operation in flight, and the registers that it fills."""

    stamp = Word()
    site = Word()
    slot = Word()
    count = Word()
    weight = Word()
    lanes = Word()


class Ring(Record):
    oldest = Word()
    end = Word()
    entries = Part(Pending, QUEUE_LENGTH)


class Event(Record):
    """Something to report, the first time that it happened. `events.py` has the kinds."""

    key = Word()
    kind = Word()
    site = Word()
    other = Word()
    region = Word()
    stamp = Word()
    group = Word()
    wave = Word()
    lanes = Word()
    details = Array(U64, 4)


class Dispatch(Record):
    """What all workgroups of a launch share."""

    entry = Word()
    jumps = Word()
    grid = Array(U64, 3)
    chosen = Word()
    """Three ids for each workgroup, if only some are run."""
    waves = Word()
    wave_bytes = Word()
    scalars = Word()
    thread_ids = Word()
    """For each wave of a workgroup, its first scalar slots, and its first three VGPRs."""
    id_places = Array(U64, 18)
    """Six of (axis, slot, shift): where a wave finds the ids of its workgroup."""
    vgprs = Word()
    agprs = Word()
    statuses = Word()
    named_barriers = Word()
    step_limit = Word()
    serves_host_calls = Word()
    keeps_order = Word()
    """Whether each wave runs up to its next barrier before a higher one has a turn."""
    tick = Word()
    """The unit of time in a stamp."""


class Worker(Record):
    """What one host thread needs to run workgroups."""

    dispatch = Link(Dispatch)
    regions = Link(Region)
    region_count = Word()
    """They are in the order of their addresses, and the first is an empty one at 0."""
    next_group = Word()
    end_group = Word()
    budget = Word()
    changes = Word()
    """Counts the atomics that changed memory."""
    request = Word()
    requester = Word()
    details = Array(U64, 4)
    events = Link(Event)
    event_count = Word()
    event_index = Word()
    taken = Word()
    arrivals = Word()
    """By site: how often it branched, and how often an indirect jump came to it."""
    releases = Word()
    release_count = Word()
    gws_arrived = Array(U64, GWS_RESOURCES)
    gws_phases = Array(U64, GWS_RESOURCES)
    gws_released = Word()
    """The count of releases when a barrier of the grid last opened."""
    suspects = Word()
    """In a trial, a byte for each site, which is the `is_racing` of its loads. Otherwise 0."""
    keeps_footprints = Word()
    notebook = Word()
    """Where the observer keeps what it sees."""


class NamedBarrier(Record):
    members = Word()
    arrived = Word()
    acquired = Word()
    known = Array(U64, MOST_WAVES * QUEUES)
    """The most that any wave knew as it signalled, as in `Wave.known`."""


class Group(Record):
    """A workgroup under way."""

    number = Word()
    waves = Word()
    live = Word()
    turn = Word()
    polled = Word()
    polls = Word()
    changes = Word()
    """An address that it polls, how often it has since `Worker.changes` changed, and that count."""
    misses = Word()
    """Its polls of other addresses."""
    is_spinning = Word()
    needs_others = Word()
    """Whether a wave has waited at an address since the last barrier, and now outside LDS."""
    arrived = Word()
    phase = Word()
    barrier_site = Word()
    lds = Part(Region)
    acquired = Word()
    published = Array(U64, 2 * MOST_WAVES * QUEUES)
    """For the last two barriers, what `Wave.known` becomes."""
    has_named = Word()
    """Whether it has used a named barrier."""
    named = Part(NamedBarrier, MOST_NAMED_BARRIERS)


class Wave(Record):
    """Its rows follow it. With the checks on, so does its twin: see `checks/definedness.py`.

    Every slot has both a scalar and a row, so that no operand of the wrong kind reaches a pointer.
    """

    alignment = 64
    scalars = Array(U32, SLOTS)
    access = Part(Access)
    worker = Link(Worker)
    group = Link(Group)
    number = Word()
    existing = Word()
    """The lanes that it was launched with."""
    resume = Word()
    fuel = Word()
    seen = Word()
    """The place that it last waited at, and in the low 8 bits the byte there."""
    spent = Word()
    clock = Word()
    """What a timer reads. Each reading moves it on."""
    last_branch = Word()
    signalled = Word()
    passed = Word()
    blocked_until = Word()
    """Phases of the workgroup's barrier."""
    gws_phase = Word()
    private = Part(Region)
    last_region = Link(Region)
    last_descriptor = Word()
    twin_offset = Word()
    stamp = Word()
    acquired = Word()
    known = Array(U64, MOST_WAVES * QUEUES)
    """By wave and queue: its accesses with a stamp below this are ordered before ours."""
    statuses = Array(U16, SLOTS)
    origins = Array(U32, SLOTS)
    queues = Part(Ring, QUEUES)
    joined = Word()
    may_leave = Word()
    told = Array(U64, MOST_WAVES * QUEUES)
    told_acquired = Word()
    """The address of its named barrier, whether that has opened, and what it knew then."""

    @property
    def twin(self) -> Wave:
        return Wave(self.address + self.twin_offset)

    @property
    def exec(self) -> U64:
        return self.mask(EXEC)

    def scalar(self, kind: type[V], slot: U64 | int) -> V:
        """A type of 64 bits takes two slots."""
        return load(kind, self.scalars.place(slot))

    def set_scalar(self, slot: U64 | int, value: Value) -> None:
        store(self.scalars.place(slot), value)

    def mask(self, slot: U64 | int) -> U64:
        """A bit for each lane, which takes one slot or two."""
        return self.scalar(U64, slot) if lanes() == 64 else self.scalars[slot].to(U64)

    def set_mask(self, slot: U64 | int, mask: U64) -> None:
        self.set_scalar(slot, mask if lanes() == 64 else mask.to(U32))

    def row(self, slot: U64 | int) -> Span[U32]:
        return Span(U32, self.address + self.size + slot * (4 * lanes()))


handler = handler_of(Wave)


def lanes() -> int:
    """The wave size of the code that is being traced."""
    return current().lanes


def every_lane() -> int:
    return (1 << lanes()) - 1


class Chunk:
    """The `width` lanes from `first` on, which are as many as the host's vectors hold."""

    def __init__(self, wave: Wave, first: U64) -> None:
        self.wave = wave
        self.first = first
        self.width = current().chunk

    @property
    def numbers(self) -> U32:
        """Each lane's place in the wave."""
        return U32.vector(range(self.width)) + self.first.to(U32)

    def among(self, mask: U64) -> Bool:
        return bits_of(mask >> self.first, self.width)

    def placed(self, flags: Bool) -> U64:
        """The reverse of `among`."""
        return flags.splat(self.width).mask() << self.first

    def of(self, values: Span[V]) -> V:
        return values.vector(self.first, self.width)

    def read(self, slot: U64 | int) -> U32:
        return self.of(self.wave.row(slot))

    def read_pair(self, slot: U64 | int) -> U64:
        return self.read(slot).to(U64) | self.read(slot + 1).to(U64) << 32

    def write(self, slot: U64 | int, value: U32, where: Bool | None = None) -> None:
        value = value.splat(self.width) if where is None else blended(where, value, self.read(slot))
        self.wave.row(slot)[self.first] = value


def chunks(wave: Wave) -> Iterator[Chunk]:
    """A native loop over the lanes of a wave."""
    for first in span(0, lanes(), current().chunk):
        yield Chunk(wave, first)
