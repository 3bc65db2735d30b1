"""A bit that was never written reaches global memory, an address, a mask or a branch.

Each wave has a twin, whose registers, LDS and private memory start as ones where the wave's start
as zeros. An instruction that touches an undefined register runs on both, and a bit is undefined
where they differ. So no instruction needs a rule of its own, and what is masked or discarded is
never reported. The twin's copy of a register is valid only while its status says UNDEFINED.
"""

from __future__ import annotations

from enum import IntEnum

from drylane.simulator.machine.checks import racy_bytes
from drylane.simulator.machine.events import Kind, record
from drylane.simulator.machine.jit.control import Variable, finish, otherwise, set_bits, span, when
from drylane.simulator.machine.jit.functions import following, run_step, subroutine
from drylane.simulator.machine.jit.memory import copy, fill, load, store
from drylane.simulator.machine.jit.values import U8, U16, U32, U64, Bool, select
from drylane.simulator.machine.memory.resolving import byte_mask
from drylane.simulator.machine.memory.runs import region_of
from drylane.simulator.machine.state import (
    AGPR,
    EXEC,
    FIRST_ROW,
    LDS_NUMBER,
    SCC,
    SLOTS,
    VGPR,
    ZERO,
    Wave,
    chunks,
    handler,
    lanes,
)

UNDEFINED = 1
FROM_REGISTER, FROM_LDS, FROM_PRIVATE, FROM_SUSPECT = (n << 20 for n in (1, 2, 3, 4))
"""An origin is one of these, plus the register's slot or the site of the load.

A load is suspect if it has a fault that counts only once its value is used.
"""
HALVES = (0, 0x0000FFFF, 0xFFFF0000, 0xFFFFFFFF)


class Use(IntEnum):
    ADDRESS = 0
    BRANCH = 1
    MASK = 2
    STORED = 3


def start(wave: Wave) -> None:
    dispatch, twin = wave.worker.dispatch, wave.twin
    copy(wave.statuses.address, dispatch.statuses, 2 * SLOTS)
    fill(wave.origins.address, 0, 4 * SLOTS)
    fill(twin.scalars.address, 0xFF, 4 * ZERO)
    twin.scalars[SCC] = 1
    for first, count in ((VGPR, dispatch.vgprs), (AGPR, dispatch.agprs)):
        fill(twin.row(first).address, 0xFF, count * (4 * lanes()))
    fill(wave.private.host + wave.private.twin, 0xFF, wave.private.pitch * lanes())


def is_undefined(wave: Wave, slot: U64 | int) -> Bool:
    return wave.statuses[slot] & UNDEFINED != 0


def origin_of(wave: Wave, slot: U64) -> U64:
    origin = wave.origins[slot].to(U64)
    return select(origin == 0, slot | FROM_REGISTER, origin)


@subroutine
def refresh(wave: Wave, slot: U64) -> None:
    """Make the twin's copy of a register valid."""
    with when(is_undefined(wave, slot)):
        finish()
    with when(slot < FIRST_ROW):
        wave.twin.scalars[slot] = wave.scalars[slot]
    with otherwise():
        for chunk in chunks(wave):
            wave.twin.row(slot)[chunk.first] = chunk.read(slot)


@subroutine
def undefined_lanes(wave: Wave, slot: U64) -> U64:
    """Where the twin's copy differs. A scalar differs in every lane or in none."""
    with when(slot < FIRST_ROW):
        finish(select(wave.scalars[slot] != wave.twin.scalars[slot], wave.existing, 0))
    differing = Variable(U64(0))
    for chunk in chunks(wave):
        differing.value |= chunk.placed(chunk.read(slot) != chunk.of(wave.twin.row(slot)))
    return differing.value & wave.existing


@subroutine
def settle(wave: Wave, slot: U64, origin: U64) -> None:
    """After a register was written in both: set its status. An `origin` of 0 keeps the old one."""
    differs = undefined_lanes(wave, slot) != 0
    wave.statuses[slot] = wave.statuses[slot] & ~UNDEFINED | differs.to(U16)
    with when(origin != 0):
        wave.origins[slot] = origin.to(U32)


def report(
    wave: Wave, site: U64, slot: U64, where: U64, use: U64 | Use, shape: U64 | int = 0
) -> None:
    """`shape` has a bit for each undefined byte of a store, if they are the same in every lane."""
    with when(where != 0):
        event = record(wave, Kind.UNDEFINED, site, where, origin_of(wave, slot), shape & 0xFFFF)
        event.details[0], event.details[1] = use, shape


def check_exec(wave: Wave, site: U64) -> None:
    """The wave goes on with its own mask, so that one fault gives one finding."""
    for slot in range(EXEC, EXEC + lanes() // 32):
        with when(is_undefined(wave, slot), rarely=True):
            differing = (wave.exec ^ wave.twin.exec) & wave.existing
            report(wave, site, U64(slot), differing, Use.MASK)
            wave.statuses[slot] &= ~UNDEFINED


def _twin_hosts(wave: Wave) -> U64:
    """Give the twin the lanes of the access that reach LDS or private memory, and return them."""
    access, theirs = wave.access, wave.twin.access
    local = Variable(U64(0))
    with when(access.region.address != 0):
        distance = access.region.twin
        local.value = select(distance != 0, access.lanes, 0)
        for chunk in chunks(wave):
            hosts = chunk.of(access.hosts) + distance
            theirs.hosts[chunk.first] = select(
                chunk.among(local.value), hosts, theirs.zeros.address
            )
    with otherwise():
        for chunk in chunks(wave):
            theirs.hosts[chunk.first] = theirs.zeros.address.splat(chunk.width)
        for lane in set_bits(access.lanes):
            distance = region_of(wave, lane).twin
            with when(distance != 0):
                theirs.hosts[lane] = access.hosts[lane] + distance
                local.value |= U64(1) << lane
    theirs.lanes, theirs.lane_bytes = local.value, access.lane_bytes
    theirs.partial = access.partial & local.value
    theirs.widened, theirs.site = access.widened & local.value, access.site
    theirs.region = wave.worker.regions
    for lane in set_bits(theirs.partial):
        theirs.lengths[lane], theirs.present[lane] = access.lengths[lane], access.present[lane]
    wave.twin.set_mask(EXEC, local.value)
    return local.value


def _is_all_global(wave: Wave) -> Bool:
    found = Variable(wave.access.region.address != 0)
    with when(found.value):
        found.value = wave.access.region.twin == 0
    return found.value


@handler
def mirror_store(wave: Wave, data: U64, count: U64, stage: U64) -> U64:
    """Before the step that stores. The step that staged its bytes lies `stage` bytes back."""
    access, theirs = wave.access, wave.twin.access
    size, is_doubtful = access.lane_bytes, access.is_doubtful != 0
    with when(_is_all_global(wave) & ~is_doubtful):
        finish()
    local = _twin_hosts(wave)
    with when(is_doubtful):
        run_step(wave.twin, following() - stage)
        differing, in_any, in_all = Variable(U64(0)), Variable(U64(0)), Variable(U64(-1))
        for lane in set_bits(access.lanes & ~local):
            shape = Variable(U64(0))
            length = select(access.partial.bit(lane), access.lengths[lane].to(U64), size)
            for byte in span(lane * size, lane * size + length):
                differs = load(U8, access.staged.place(byte)) != load(U8, theirs.staged.place(byte))
                shape.value |= differs.to(U64) << byte - lane * size
            differing.value |= (shape.value != 0).to(U64) << lane
            in_any.value, in_all.value = in_any.value | shape.value, in_all.value & shape.value
        shared = select(in_any.value == in_all.value, in_all.value, 0)
        _report_stored(wave, data, count, differing.value, shared)
    with otherwise():
        copy(theirs.staged.address, access.staged.address, size * lanes())
    with when(local != 0):
        run_step(wave.twin, following())
    return following()


def _report_stored(wave: Wave, data: U64, count: U64, where: U64, shape: U64 | int = 0) -> None:
    culprit = Variable(data)
    for slot in span(data, data + count):
        with when(is_undefined(wave, slot)), when(undefined_lanes(wave, slot) & where != 0):
            culprit.value = slot
    report(wave, wave.access.site, culprit.value, where, Use.STORED, shape)


@handler
def mirror_load(
    wave: Wave, result: U64, count: U64, bits: U64, *operands: U64, minds_strays: bool
) -> U64:
    """Runs the step that loads, or the atomic, which has the `operands` as (slot, count)."""
    access, twin = wave.access, wave.twin
    is_global = _is_all_global(wave)
    widened = access.widened if minds_strays else U64(0)
    with when(is_global & (access.is_doubtful | access.is_racing | widened == 0)):
        finish()
    local = _twin_hosts(wave)
    for first, number in zip(operands[::2], operands[1::2], strict=True):
        differing = Variable(U64(0))
        for slot in span(first, first + number):
            refresh(wave, slot)
            differing.value |= undefined_lanes(wave, slot) & access.lanes & ~local
        _report_stored(wave, first, number, differing.value)
    active = wave.exec
    with when((local != wave.existing) | (bits != HALVES[3])):
        for slot in span(result, result + count):
            refresh(wave, slot)
    origin = Variable(U64(0))
    with when(local != 0):
        run_step(twin, following())
        in_lds = region_of(wave, local.trailing_zeros()).number == LDS_NUMBER
        origin.value = access.site | select(in_lds, U64(FROM_LDS), FROM_PRIVATE)
    after = run_step(wave, following())
    for slot in span(result, result + count):
        with when(slot < FIRST_ROW):
            twin.scalars[slot] = wave.scalars[slot]
        with otherwise(), when(active & ~local != 0):
            for chunk in chunks(wave):
                defined = select(chunk.among(active & ~local), bits.to(U32), 0)
                old = chunk.of(twin.row(slot))
                twin.row(slot)[chunk.first] = old & ~defined | chunk.read(slot) & defined
        with when(access.is_racing != 0, rarely=True):
            with when(access.is_racing == racy_bytes.ON_TRIAL):
                racy_bytes.invert(wave, slot, 4 * (slot - result))
            with otherwise():
                _differ(wave, slot, bits.to(U32))
            origin.value = access.site | FROM_SUSPECT
        for lane in set_bits(widened):
            absent = ~byte_mask(access.present[lane] >> 4 * (slot - result))
            place = select(slot < FIRST_ROW, twin.scalars.place(slot), twin.row(slot).place(lane))
            store(place, load(U32, place) | absent.to(U32))
            origin.value = access.site | FROM_SUSPECT
        settle(wave, slot, origin.value)
    return after


def _differ(wave: Wave, slot: U64, bits: U32) -> None:
    """Give the twin other values than were loaded: by turns their complement, and 0."""

    def other(value: U32, turn: U32) -> U32:
        return value ^ select(turn & 1 != 0, bits, value & bits)

    number = wave.number.to(U32)
    with when(slot < FIRST_ROW):
        wave.twin.scalars[slot] = other(wave.scalars[slot], number)
    with otherwise():
        for chunk in chunks(wave):
            old, new = (
                chunk.of(wave.twin.row(slot)),
                other(chunk.read(slot), chunk.numbers + number),
            )
            wave.twin.row(slot)[chunk.first] = select(chunk.among(wave.access.lanes), new, old)
