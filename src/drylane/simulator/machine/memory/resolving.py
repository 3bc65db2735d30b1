"""From a device address to the host's bytes. Nothing else makes a host address of a kernel's."""

from __future__ import annotations

from collections.abc import Callable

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
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import load
from drylane.simulator.machine.jit.values import U8, U32, U64, Bool, minimum, select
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
    access.site, access.lane_bytes, access.lanes, access.partial = site, size, lanes, 0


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
def resolve(wave: Wave, *, writes: bool, is_flat: bool) -> None:
    """Set `hosts` from `addresses`. Nearly always, all lanes are within one dense array."""
    access = wave.access
    lanes, size = access.lanes, access.lane_bytes
    region = region_at(wave, access.addresses[(lanes | 1 << 63).trailing_zeros()], is_flat)
    is_plain = (region.owned | region.pitch | access.partial == 0) & (region.length >= size)
    with when(is_plain & (region.is_writable != 0) if writes else is_plain):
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
    resolve_each(wave, writes=writes, is_flat=is_flat)


@subroutine
def resolve_each(wave: Wave, *, writes: bool, is_flat: bool, masks_lanes: bool = False) -> None:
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
            with when(~(is_masked(offset.to(U32)) & masks_lanes)):
                widens = (reached.value != 0) & (wanted == 4) & (address & 3 == 0)
                report_stray(wave, region, offset, bit, wanted, widens.to(U64))
        if writes:
            with when((reached.value != 0) & (region.is_writable == 0), rarely=True):
                record(wave, Kind.READ_ONLY, access.site, bit, region=region.number)
                reached.value = 0
        with when(reached.value == 0):
            access.lanes &= ~bit
            access.partial &= ~bit
        with otherwise():
            access.hosts[lane] = region.host + region.pitch * lane + offset
            access.regions[lane], access.lengths[lane] = region.address, reached.value.to(U32)
            access.partial |= select(reached.value < access.lane_bytes, bit, 0)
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


def report_stray(
    wave: Wave, region: Region, offset: U64, lanes: U64, size: U64, widens: U64 | int = 0
) -> None:
    event = record(wave, Kind.STRAY, wave.access.site, lanes, widens, region.number)
    event.details[0], event.details[1] = offset, size


def resolve_local(
    wave: Wave, space: str, offsets: Callable[[Chunk], U32], size: int, masks_lanes: bool = False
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
        resolve_each(wave, writes=False, is_flat=True, masks_lanes=masks_lanes)
