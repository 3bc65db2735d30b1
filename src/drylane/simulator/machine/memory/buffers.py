"""The addresses of accesses through a buffer descriptor, and its range check."""

from __future__ import annotations

from itertools import product

from drylane.simulator.machine.events import Kind, Stray, record
from drylane.simulator.machine.jit.control import Variable, finish, when
from drylane.simulator.machine.jit.functions import here, subroutine
from drylane.simulator.machine.jit.memory import table
from drylane.simulator.machine.jit.values import I32, U8, U32, U64, Bool, minimum, select
from drylane.simulator.machine.memory.resolving import (
    begin,
    region_at,
    report_stray,
    resolve,
    resolve_local,
)
from drylane.simulator.machine.modes import FIELDS
from drylane.simulator.machine.requests import Request, request, suspend
from drylane.simulator.machine.state import SCRATCH_BASE, Chunk, Wave, chunks, handler, lanes
from drylane.target.descriptor import LAYOUTS, DescriptorLayout
from drylane.target.range_check import RangeCheck

# What a mode of the range check tests, as bits
_BYTES, _LINEAR, _INDEX, _RECORD, _EMPTY, _UNBOUND, _SOFFSET = (1 << n for n in range(7))
_TESTS = {
    "unbound": _UNBOUND,
    "none": 0,
    "empty": _EMPTY,
    "bytes": _BYTES,
    "linear": _BYTES | _LINEAR,
    "index": _INDEX,
    "record": _INDEX | _RECORD,
    "linear-record": _BYTES | _LINEAR | _RECORD,
}
_DECIDING = ("type", "format", "data_format", "add_tid", "swizzle", "stride")
"""With `oob_select`, whether these are 0 decides the mode."""
_STRIDE_SHIFTS = (0, 2, 3, 5)
_UNLIMITED = 0x7FFFFFFE
"""The `num_records` of a descriptor that Triton makes of a pointer."""
_MASKED = range(0x80000000, 0x80000100)
"""Where Triton sends a masked lane, with room for LLVM to split its access."""
DISPUTES = ("soffset", "straddle", "atomic")


class _Descriptor:
    def __init__(self, wave: Wave, slot: U64, layout_name: str) -> None:
        self.layout: DescriptorLayout = next(each for each in LAYOUTS if each.name == layout_name)
        self.words = [wave.scalars[slot + n].to(U64) for n in range(4)]

    def __getitem__(self, name: str) -> U64:
        pieces = self.layout.fields.pieces(name) if name in self.layout.fields else ()
        return sum((self.words[w].field(low, n) << place for w, low, place, n in pieces), U64(0))

    @property
    def stride(self) -> U64:
        return self["stride"] << table(U8, _STRIDE_SHIFTS)[self["stride_scale"]]

    @property
    def element(self) -> U64:
        """The bytes that stay together if it is swizzled."""
        return select(self["swizzle"] == 3, U64(16), 4)

    def tests(self, indexed: bool) -> U64:
        """Looked up in a table that `RangeCheck` fills, so that both simulators have its rules."""
        fields = self.layout.fields
        deciding = [name for name in _DECIDING if name in fields]
        rows = []
        for oob_select, *flags in product(range(4), *[(0, 1)] * len(deciding)):
            values = dict(zip(deciding, flags, strict=True))
            values |= {"oob_select": oob_select} if "oob_select" in fields else {}
            check = RangeCheck(self.layout, fields.to_words(4, **values), indexed)
            rows.append(_TESTS[check.mode] | _SOFFSET * check.soffset_counts)
        row = self["oob_select"]
        for name in deciding:
            row = row << 1 | (self[name] != 0).to(U64)
        return table(U8, rows)[row].to(U64)


@handler
def buffer(
    wave: Wave,
    site: U64,
    resource: U64,
    row: U64,
    scalar: U64,
    constant: U64,
    offset: U64,
    *,
    layout: str,
    size: int,
    kind: str,
    offen: bool,
    idxen: bool,
    checked: bool,
    is_tritons: bool,
) -> None:
    """The index is in the row, and the offset in the same one or else the next."""
    begin(wave, site, size, wave.exec)
    descriptor = _Descriptor(wave, resource, layout)
    soffset = wave.scalars[scalar].to(U64) | constant
    base = descriptor["base"] + soffset

    def offsets(chunk: Chunk) -> U64:
        own = chunk.read(row + idxen) if offen else U32(0).splat(chunk.width)
        if descriptor.layout.is_wide:
            return own.to(U64) + offset
        return (own + offset.to(U32)).to(U64)

    # Scratch interleaves the lanes, so an offset for the wave is that of a lane times their number.
    with when(descriptor["base"] >> 32 == SCRATCH_BASE >> 32):
        frame = (base.to(U32) // lanes()).to(U64)
        resolve_local(wave, "private", lambda chunk: (offsets(chunk) + frame).to(U32), size, kind)
        finish()
    if size > 4:
        with when((descriptor["swizzle"] != 0) & (descriptor.element < size), rarely=True):
            if kind == "atomic":
                record(wave, Kind.SWIZZLED, site, wave.access.lanes)
            else:
                request(wave, Request.REFINE, site, FIELDS.mask("splits_buffers"))
                suspend(wave, here())
    if checked:
        _show(wave, site, descriptor, idxen)
    for chunk in chunks(wave):
        wave.access.addresses[chunk.first] = offsets(chunk)
    if checked and is_tritons and offen and not idxen:
        with when(descriptor["num_records"] >= _UNLIMITED):
            _check_signs(wave, base)
    _check_range(wave, resource, row, soffset, layout=layout, idxen=idxen, atomic=kind == "atomic")
    resolve(wave, kind=kind, is_flat=False)


def _show(wave: Wave, site: U64, descriptor: _Descriptor, indexed: bool) -> None:
    """Python judges each kind of descriptor that is used, once."""
    words = descriptor.words
    flags = [descriptor[name] != 0 for name in ("stride", "num_records", "base")]
    key = (words[3] << 2 | words[1] >> 30) << 2 | 2 | indexed
    for flag in flags:
        key = key << 1 | flag.to(U64)
    with when((key != wave.last_descriptor) & (wave.access.lanes != 0)):
        wave.last_descriptor = key
        event = record(wave, Kind.DESCRIPTOR, site, wave.access.lanes, int(indexed), key=key)
        event.details[0], event.details[1] = words[0] | words[1] << 32, words[2] | words[3] << 32


@subroutine
def _check_signs(wave: Wave, base: U64) -> None:
    """The range check would hide an access that lies before its pointer."""
    access, negative = wave.access, Variable(U64(0))
    for chunk in chunks(wave):
        negative.value |= chunk.placed(chunk.of(access.addresses).to(U32) >= _MASKED.stop)
    with when((strays := negative.value & access.lanes) != 0, rarely=True):
        offset = access.addresses[strays.trailing_zeros()].to(U32).view(I32).to(U64)
        region = region_at(wave, base, False)
        place = base + offset - region.start
        report_stray(wave, region, place, strays, access.lane_bytes, Stray.DROPPED)


@subroutine
def _check_range(
    wave: Wave, resource: U64, row: U64, soffset: U64, *, layout: str, idxen: bool, atomic: bool
) -> None:
    """Turn the offsets in `addresses` into addresses, and drop what is out of range."""
    access, descriptor = wave.access, _Descriptor(wave, resource, layout)
    size, tests = access.lane_bytes, descriptor.tests(idxen)
    base, records = descriptor["base"] + soffset, descriptor["num_records"]

    def has(test: int) -> Bool:
        return tests & test != 0

    if not idxen:  # nearly always, a raw buffer with every lane wholly inside it or outside
        is_raw = (tests & ~U64(_SOFFSET) == _BYTES) & (
            descriptor["add_tid"] | descriptor["swizzle"] == 0
        )
        with when(is_raw):
            inside, outside = Variable(U64(0)), Variable(U64(0))
            for chunk in chunks(wave):
                offsets = chunk.of(access.addresses)
                inside.value |= chunk.placed(offsets + (soffset + size) <= records)
                outside.value |= chunk.placed(offsets >= records)
            settled = inside.value if atomic else inside.value | outside.value
            with when(access.lanes & ~settled == 0):
                access.lanes &= inside.value
                for chunk in chunks(wave):
                    access.addresses[chunk.first] = chunk.of(access.addresses) + base
                finish()
    stride, active = descriptor.stride, access.lanes
    unit = size if atomic else minimum(size, 4)
    doubts = {topic: Variable(U64(0)) for topic in DISPUTES}
    for chunk in chunks(wave):
        offsets = chunk.of(access.addresses)
        lane = chunk.numbers * descriptor["add_tid"].to(U32)
        indices = (lane + chunk.read(row) if idxen else lane).to(U64)
        place = offsets + select(has(_LINEAR), indices * stride, 0)
        counted = select(has(_SOFFSET), soffset, 0)
        room = select(has(_BYTES), _room(place + counted, records, size), size)
        room = minimum(room, select(has(_RECORD), _room(offsets, stride, size), size))
        is_void = has(_UNBOUND) | (has(_EMPTY) & (records == 0))
        room = select((has(_INDEX) & (indices >= records)) | is_void, 0, room)
        kept = room & -unit if not atomic else select(room == size, room, 0)
        kept = select(room == size, room, kept)
        access.lengths[chunk.first] = kept.to(U32)
        access.lanes &= ~chunk.placed(kept == 0)
        access.partial |= chunk.placed((kept != 0) & (kept != size)) & active
        otherwise = _room(place + (soffset - counted), records, size)
        doubts["soffset"].value |= chunk.placed(has(_BYTES) & (otherwise != room))
        doubts["straddle"].value |= chunk.placed(kept != room)
        doubts["atomic"].value |= chunk.placed((kept == 0) & atomic)
        linear = indices * stride + offsets
        interleaved = _swizzled(
            indices, offsets, stride, descriptor.element, descriptor["index_stride"]
        )
        access.addresses[chunk.first] = base + select(
            descriptor["swizzle"] != 0, interleaved, linear
        )
    for number, doubt in enumerate(doubts.values()):
        with when(doubt.value & active != 0):
            record(wave, Kind.DISPUTED, access.site, doubt.value & active, number)


def _room(offsets: U64, end: U64, size: U64) -> U64:
    return select(offsets < end, minimum(end - offsets, size), 0)


def _swizzled(indices: U64, offsets: U64, stride: U64, element: U64, index_stride: U64) -> U64:
    """Each run of 8 to 64 records has its elements of 4 or 16 bytes interleaved."""
    shift = index_stride + 3
    within = indices & (U64(1) << shift) - 1
    runs = (indices >> shift) * stride + (offsets & -element) << shift
    return runs + within * element + (offsets & element - 1)
