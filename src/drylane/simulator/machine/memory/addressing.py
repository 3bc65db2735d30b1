"""The addresses of LDS, global, flat, scratch and scalar accesses."""

from __future__ import annotations

from drylane.simulator.machine.events import Kind, record
from drylane.simulator.machine.jit.control import finish, when
from drylane.simulator.machine.jit.values import I32, U32, U64, minimum, select
from drylane.simulator.machine.memory.resolving import (
    begin,
    is_masked,
    reach,
    region_at,
    resolve,
    resolve_each,
    resolve_local,
)
from drylane.simulator.machine.state import Chunk, Wave, chunks, handler
from drylane.target.descriptor import LAYOUTS


@handler
def local(
    wave: Wave,
    site: U64,
    row: U64,
    scalar: U64,
    offset: U64,
    *,
    space: str,
    size: int,
    kind: str,
    scale: int = 1,
    pitch: int = 0,
    scalar_bits: int = 32,
) -> None:
    """In LDS or private memory: the row times `scale`, the lane times `pitch`, and the rest."""
    begin(wave, site, size, wave.exec)
    if pitch and kind == "store":  # a load to LDS, of which Triton masks whole waves
        wave.access.lanes = select(is_masked(wave.scalars[scalar]), 0, wave.access.lanes)
    uniform = (wave.scalars[scalar] & (1 << scalar_bits) - 1) + offset.to(U32)

    def offsets(chunk: Chunk) -> U32:
        places = chunk.read(row) * scale + uniform if scale else uniform
        return places + chunk.numbers * pitch if pitch else places

    resolve_local(wave, space, offsets, size, kind)


@handler
def anywhere(
    wave: Wave,
    site: U64,
    row: U64,
    scalar: U64,
    offset: U64,
    *lds_row: U64,
    size: int,
    kind: str,
    is_flat: bool,
    form: str,
    scale: int = 1,
) -> None:
    """`form` says what the lanes add: a `pair` of rows, one `signed` or `unsigned`, or `lane`."""
    begin(wave, site, size, wave.exec)
    uniform = wave.scalar(U64, scalar) + offset
    for chunk in chunks(wave):
        if form == "pair":
            own = chunk.read_pair(row)
        elif form == "lane":
            own = chunk.numbers.to(U64)
        else:
            own = (chunk.read(row).view(I32) if form == "signed" else chunk.read(row)).to(U64)
        wave.access.addresses[chunk.first] = own * scale + uniform
        for each in lds_row:  # of a copy to LDS
            wave.access.lanes &= ~chunk.placed(is_masked(chunk.read(each) + offset.to(U32)))
    resolve(wave, kind=kind, is_flat=is_flat)


@handler
def scalar(
    wave: Wave,
    site: U64,
    base: U64,
    register: U64,
    offset: U64,
    *,
    size: int,
    layout: str,
    scale: int,
    kind: str,
) -> None:
    """As lane 0. With the name of a `layout`, `base` holds a buffer descriptor."""
    access, unit = wave.access, min(size, 4)
    begin(wave, site, size, U64(1))
    distance = wave.scalars[register].to(U64) * scale + offset
    start, wanted = wave.scalar(U64, base), U64(size)
    if layout:
        fields = next(each for each in LAYOUTS if each.name == layout).fields
        words = [wave.scalars[base + n].to(U64) for n in range(4)]
        start, records, stride = (
            sum((words[w].field(low, bits) << place for w, low, place, bits in pieces), U64(0))
            for pieces in map(fields.pieces, ("base", "num_records", "stride"))
        )
        end = records * select(stride == 0, 1, stride)
        wanted = select(distance < end, minimum(end - distance + (unit - 1) & -unit, size), 0)
    address = start + distance
    with when((address & unit - 1 != 0) & (wanted != 0), rarely=True):
        event = record(wave, Kind.MISALIGNED, site, wave.exec)
        event.details[0], event.details[1] = address, unit
    address &= -unit
    access.addresses[0] = address
    access.lanes, access.lengths[0] = (wanted != 0).to(U64), wanted.to(U32)
    access.partial = access.lanes & (wanted < size).to(U64)
    if kind == "load":
        region = region_at(wave, address, False)
        with when(reach(region, address - region.start, wanted) == size):
            access.region, access.hosts[0] = region, region.host + (address - region.start)
            finish()
    resolve_each(wave, kind=kind, is_flat=False)
