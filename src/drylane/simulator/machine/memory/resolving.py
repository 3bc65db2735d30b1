"""From a device address to the host's bytes. Nothing else makes a host address of a kernel's."""

from __future__ import annotations

from collections.abc import Callable

from drylane.simulator.machine.events import Kind, Stray, record
from drylane.simulator.machine.jit.control import (
    Variable,
    finish,
    forever,
    otherwise,
    set_bits,
    span,
    when,
)
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import load, store
from drylane.simulator.machine.jit.values import U8, U32, U64, Bool, bits_of, minimum, select
from drylane.simulator.machine.state import (
    APERTURE_SHIFT,
    LDS_APERTURE,
    PRIVATE_APERTURE,
    Chunk,
    Region,
    Wave,
    chunks,
)

_MASKED_LDS_OFFSET = 0x7FFFFFFF


def is_masked(lds_offset: U32) -> Bool:
    """Triton masks a lane of a store or a copy to LDS by sending it there, or to -1."""
    return lds_offset & _MASKED_LDS_OFFSET == _MASKED_LDS_OFFSET


def begin(wave: Wave, site: U64, size: U64 | int, lanes: U64) -> None:
    access = wave.access
    access.site, access.lane_bytes, access.lanes = site, size, lanes
    access.partial = access.widened = 0


@subroutine
def _search(wave: Wave, address: U64) -> U64:
    """The region that has the address, or else the nearest."""
    worker = wave.worker
    regions = worker.regions
    low, high = Variable(U64(0)), Variable(worker.region_count)
    with forever() as loop:
        loop.stop_if(high.value - low.value <= 1)
        middle = low.value + high.value >> 1
        is_above = regions[middle].start <= address
        low.value, high.value = (
            select(is_above, middle, low.value),
            select(is_above, high.value, middle),
        )
    below, above = regions[low.value], regions[minimum(high.value, worker.region_count - 1)]
    past, gap = address - below.start, above.start - address
    is_nearer = (past >= below.length) & (gap < past - below.length)
    return select(is_nearer, above.address, below.address)


def region_at(wave: Wave, address: U64, is_flat: bool) -> Region:
    """Only a flat address reaches LDS and private memory."""
    last = wave.last_region
    found = Variable(last.address)
    with when(address - last.start >= last.length):
        found.value = _search(wave, address)
        wave.last_region = Region(found.value)
    if not is_flat:
        return Region(found.value)
    aperture = address >> APERTURE_SHIFT << APERTURE_SHIFT
    local = select(aperture == LDS_APERTURE, wave.group.lds.address, found.value)
    return Region(select(aperture == PRIVATE_APERTURE, wave.private.address, local))


@subroutine
def resolve(wave: Wave, *, kind: str, is_flat: bool) -> None:
    """Set `hosts` from `addresses`. Nearly always, all lanes are within one dense array."""
    access = wave.access
    lanes, size = access.lanes, access.lane_bytes
    region = region_at(wave, access.addresses[(lanes | 1 << 63).trailing_zeros()], is_flat)
    is_plain = (region.owned | region.pitch | access.partial == 0) & (region.length >= size)
    with when(is_plain if kind == "load" else is_plain & (region.is_writable != 0)):
        start, last, host = region.start, region.length - size, region.host
        outside = Variable(U64(0))
        for chunk in chunks(wave):
            offsets = chunk.of(access.addresses) - start
            outside.value |= chunk.placed(offsets > last)
            hosts = select(chunk.among(lanes), offsets + host, access.zeros.address)
            access.hosts[chunk.first] = hosts
        with when(outside.value & lanes == 0):
            access.region = region
            finish()
    resolve_each(wave, kind=kind, is_flat=is_flat)


@subroutine
def resolve_each(wave: Wave, *, kind: str, is_flat: bool, masks_lanes: bool = False) -> None:
    """Lane by lane. A lane keeps those of its first bytes that lie in its array."""
    access = wave.access
    for chunk in chunks(wave):
        access.hosts[chunk.first] = access.zeros.address.splat(chunk.width)
    shared, is_first = Variable(wave.worker.regions.address), Variable(U64(1))
    for lane in set_bits(access.lanes):
        bit, address = U64(1) << lane, access.addresses[lane]
        wanted = select(access.partial & bit != 0, access.lengths[lane].to(U64), access.lane_bytes)
        region = region_at(wave, address, is_flat)
        # Above its low half, the private address of gfx1250 has the lane.
        offset = address - region.start
        offset = select(region.start == PRIVATE_APERTURE, offset.to(U32).to(U64), offset)
        reached = Variable(reach(region, offset, wanted))
        with when(reached.value < wanted, rarely=True):
            if kind != "store":
                reached.value = widen(wave, region, lane, offset, wanted, reached.value)
            with when(~(is_masked(offset.to(U32)) & masks_lanes)):
                report_stray(wave, region, offset, bit, wanted, access.widened.bit(lane).to(U64))
        if kind != "load":
            with when((reached.value != 0) & (region.is_writable == 0), rarely=True):
                record(wave, Kind.READ_ONLY, access.site, bit, region=region.number)
                reached.value = 0
        with when(reached.value == 0):
            access.lanes &= ~bit
            access.partial &= ~bit
            access.widened &= ~bit
        with otherwise():
            access.hosts[lane] = region.host + region.pitch * lane + offset
            access.regions[lane], access.lengths[lane] = region.address, reached.value.to(U32)
            access.partial |= select(reached.value < access.lane_bytes, bit, access.widened & bit)
            is_alike = (is_first.value != 0) | (shared.value == region.address)
            shared.value, is_first.value = select(is_alike, region.address, 0), 0
    access.region = Region(shared.value)


def reach(region: Region, offset: U64, wanted: U64) -> U64:
    """How many of the bytes from `offset` on come before the region's end or its next gap."""
    inside = select(offset < region.length, minimum(region.length - offset, wanted), 0)
    count = Variable(inside)
    with when(region.owned != 0):
        for byte in span(0, inside):
            is_gap = load(U8, region.owned + offset + byte) == 0
            count.value = select(is_gap, minimum(count.value, byte), count.value)
    return count.value


def widen(wave: Wave, region: Region, lane: U64, offset: U64, wanted: U64, reached: U64) -> U64:
    """For a lane that is partly outside its array: how far it reaches, if a compiler may mean it.

    Compilers widen an access to the aligned block that it lies in, which cannot fault. The lane
    then gets the bytes that the array has, and the others are a fault only if they are used.
    """
    access, present, dwords = wave.access, Variable(U64(0)), Variable(U64(0))
    for byte in span(0, wanted):
        has = reach(region, offset + byte, U64(1))
        present.value, dwords.value = present.value | has << byte, dwords.value | has << (byte >> 2)
    address, block = region.start + offset, U64(1) << 64 - (wanted - 1).leading_zeros()
    has_each_dword = (address & 3 == 0) & (dwords.value.count_ones() * 4 == wanted)
    is_widened = (
        (present.value != 0) & (wanted >= 4) & ((address & block - 1 == 0) | has_each_dword)
    )
    access.widened |= is_widened.to(U64) << lane
    access.present[lane] = present.value
    return select(is_widened, 64 - present.value.leading_zeros(), reached)


def byte_mask(bits: U64) -> U64:
    """The lowest eight bits, each as a byte."""
    return select(bits_of(bits, 8), U8(0xFF), 0).view(U64).lane(0)


def copy_present(wave: Wave, lane: U64, target: U64, source: U64) -> None:
    """The bytes that a partial lane reaches."""
    access = wave.access
    prefix = U64(-1) >> 64 - access.lengths[lane].to(U64)
    for byte in set_bits(select(access.widened.bit(lane), access.present[lane], prefix)):
        store(target + byte, load(U8, source + byte))


def report_stray(
    wave: Wave, region: Region, offset: U64, lanes: U64, size: U64, how: U64 | Stray = Stray.PLAIN
) -> None:
    event = record(wave, Kind.STRAY, wave.access.site, lanes, how, region.number)
    event.details[0], event.details[1] = offset, size


def resolve_local(
    wave: Wave, space: str, offsets: Callable[[Chunk], U32], size: int, kind: str
) -> None:
    """`resolve` for an instruction that reaches only LDS, or only private memory."""
    access, region = wave.access, wave.private if space == "private" else wave.group.lds
    lanes, host, pitch = access.lanes, region.host, region.pitch.to(U32)
    limit = select(region.length >= size, region.length - (size - 1), 0).to(U32)
    outside = Variable(U64(0))
    for chunk in chunks(wave):
        places = offsets(chunk).splat(chunk.width)
        outside.value |= chunk.placed(places >= limit)
        if space == "private":
            places += chunk.numbers * pitch
        hosts = select(chunk.among(lanes), places.to(U64) + host, access.zeros.address)
        access.hosts[chunk.first] = hosts
    access.region = region
    with when(outside.value & lanes != 0, rarely=True):
        for chunk in chunks(wave):
            access.addresses[chunk.first] = offsets(chunk).splat(chunk.width).to(U64) + region.start
        resolve_each(wave, kind=kind, is_flat=True, masks_lanes=(space, kind) == ("lds", "store"))
