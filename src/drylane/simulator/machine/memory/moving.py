"""Moves the bytes of an access whose `hosts` are known."""

from __future__ import annotations

from drylane.simulator.machine.jit.control import Variable, finish, otherwise, set_bits, when
from drylane.simulator.machine.jit.functions import following, subroutine
from drylane.simulator.machine.jit.memory import Span, copy, fill, load, store
from drylane.simulator.machine.jit.text import current
from drylane.simulator.machine.jit.values import (
    I8,
    I16,
    U32,
    U64,
    UNSIGNED,
    Bool,
    I,
    Int,
    concatenated,
)
from drylane.simulator.machine.memory.resolving import copy_present
from drylane.simulator.machine.state import (
    MOST_LANE_BYTES,
    Chunk,
    Wave,
    chunks,
    every_lane,
    handler,
    lanes,
)

_SIGNED: dict[int, type[Int]] = {1: I8, 2: I16}


def _element(size: int, signed: bool) -> type[Int]:
    return _SIGNED[size] if signed else UNSIGNED[8 * min(size, 4)]


@subroutine
def pad_partial(wave: Wave) -> None:
    """Let each partial lane read a copy of its bytes, with zeros after them."""
    access = wave.access
    for lane in set_bits(access.partial):
        padded = access.staged.place(lane * MOST_LANE_BYTES)
        fill(padded, 0, access.lane_bytes)
        copy_present(wave, lane, padded, access.hosts[lane])
        access.hosts[lane] = padded


def _loaded(chunk: Chunk, offsets: Span[I], base: U64, size: int, signed: bool) -> list[U32]:
    """A vector for each dword, of what lies at each lane's offset from `base`."""
    kind, first, each = _element(size, signed), offsets[chunk.first], chunk.of(offsets)
    start = base + first.to(U64)
    dwords = [Variable(U32(0).splat(chunk.width)) for _ in range(max(1, size // 4))]

    def gather() -> None:
        places = [base + offsets[chunk.first + lane].to(U64) for lane in range(chunk.width)]
        for dword, value in zip(dwords, _gathered(chunk, places, size, signed), strict=True):
            dword.value = value

    with when((each == first).all()):
        for number, dword in enumerate(dwords):
            dword.value = load(kind, start + 4 * number).to(U32)
    with otherwise():
        if size > 4:
            gather()
        else:
            with when(
                (each == offsets.kind.vector(range(0, size * chunk.width, size)) + first).all()
            ):
                dwords[0].value = load(kind, start, chunk.width).to(U32)
            with otherwise():
                gather()
    return [dword.value for dword in dwords]


def _gathered(chunk: Chunk, places: list[U64], size: int, signed: bool) -> list[U32]:
    """The hosts' own gathers are no faster than this."""
    if size <= 4:
        kind = _element(size, signed)
        values = kind(0).splat(chunk.width)
        for lane, place in enumerate(places):
            values = values.with_lane(lane, load(kind, place))
        return [values.to(U32)]
    count = size // 4
    pieces = [load(U32, place, count) for place in places]
    if count == 2:
        joined = concatenated(pieces)
        return [joined.shuffle(range(dword, joined.width, 2)) for dword in range(2)]
    # Four 4x4 transposes side by side, which vector units do in eight shuffles.
    pieces = [piece.shuffle([0, 1, 2, count - 1]) for piece in pieces]
    a, b, c, d = (concatenated(pieces[lane::4]) for lane in range(4))

    def mixed(low: U32, high: U32, *picks: int) -> U32:
        places = [pick if pick < 4 else pick - 4 + chunk.width for pick in picks]
        return low.shuffle([n + place for n in range(0, chunk.width, 4) for place in places], high)

    halves = [(mixed(a, b, *picks), mixed(c, d, *picks)) for picks in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mixed(*pair, *picks) for pair in halves for picks in ((0, 1, 4, 5), (2, 3, 6, 7))][
        :count
    ]


@handler
def load_rows(
    wave: Wave, row: U64, *, size: int, signed: bool = False, half: str = "", clears: bool = False
) -> None:
    """`half` is `low` or `high` for a load into 16 bits. With `clears`, the other becomes 0."""
    access, active = wave.access, wave.exec
    with when(access.partial != 0, rarely=True):
        pad_partial(wave)
    for chunk in chunks(wave):
        for number, value in enumerate(_loaded(chunk, access.hosts, U64(0), size, signed)):
            if half:
                old = U32(0) if clears else chunk.read(row)
                value = (
                    value << 16 | old & 0xFFFF if half == "high" else value & 0xFFFF | old & ~0xFFFF
                )
            chunk.write(row + number, value, chunk.among(active))


@handler
def load_lds_quickly(
    wave: Wave,
    skipped: U64,
    row: U64,
    addresses: U64,
    offset: U64,
    *,
    size: int,
    signed: bool,
    checked: bool,
) -> None:
    """The usual case, which skips the steps that follow: all lanes load defined bytes of LDS."""
    lds, offsets = wave.group.lds, wave.row(addresses)
    highest = offsets.vector(0, lanes()).reduced("umax").to(U64)
    with when((wave.exec != every_lane()) | (highest + offset + size > lds.length), rarely=True):
        finish()
    base, differing = lds.host + offset, Variable(U32(0).splat(current().chunk))
    for chunk in chunks(wave):
        values = _loaded(chunk, offsets, base, size, signed)
        twins = _loaded(chunk, offsets, base + lds.twin, size, signed) if checked else values
        for number, (value, twin) in enumerate(zip(values, twins, strict=True)):
            differing.value |= value ^ twin
            chunk.write(row + number, value)
    if checked:
        doubts = wave.access.is_doubtful | wave.access.is_racing
        with when((differing.value != 0).any() | (doubts != 0), rarely=True):
            finish()
    finish(following() + skipped)


@handler
def load_scalars(wave: Wave, slot: U64, *, size: int, signed: bool = False) -> None:
    access = wave.access
    with when(access.partial != 0, rarely=True):
        pad_partial(wave)
    loaded = load(_element(size, signed), access.hosts[0], size // 4 if size > 4 else 0)
    wave.set_scalar(slot, loaded.to(U32))


@handler
def stage_rows(wave: Wave, row: U64, *, size: int, half: str = "") -> None:
    for chunk in chunks(wave):
        dwords = [chunk.read(row + number) for number in range(max(1, size // 4))]
        staged: Int
        if size <= 4:
            staged = (dwords[0] >> 16 * (half == "high")).to(UNSIGNED[8 * size])
        else:
            joined = concatenated(dwords + dwords[: len(dwords) % 2])
            picks = [
                n * chunk.width + lane for lane in range(chunk.width) for n in range(size // 4)
            ]
            staged = joined.shuffle(picks)
        store(wave.access.staged.place(chunk.first * size), staged)


@handler
def stage_scalars(wave: Wave, slot: U64, *, size: int) -> None:
    copy(wave.access.staged.address, wave.scalars.place(slot), size)


@handler
def store_staged(wave: Wave, *, size: int) -> None:
    """Of lanes that store to one place, the highest wins."""
    access = wave.access
    whole, first = access.lanes & ~access.partial, access.hosts[0]
    is_run = Variable(Bool(True))
    for chunk in chunks(wave):
        expected = (chunk.numbers * size).to(U64) + first
        is_run.value &= ((chunk.of(access.hosts) == expected) & chunk.among(whole)).all()
    with when(is_run.value):
        for chunk in chunks(wave):
            offset = chunk.first * size
            store(
                first + offset, load(UNSIGNED[8], access.staged.place(offset), chunk.width * size)
            )
    with otherwise():
        for lane in set_bits(whole):
            copy(access.hosts[lane], access.staged.place(lane * size), size)
        for lane in set_bits(access.partial):
            copy(access.hosts[lane], access.staged.place(lane * size), access.lengths[lane].to(U64))
