"""Moves the bytes of an access whose `hosts` are known."""

from __future__ import annotations

from drylane.simulator.machine.jit.control import Variable, otherwise, set_bits, when
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import copy, fill, load, store
from drylane.simulator.machine.jit.values import (
    I8,
    I16,
    U32,
    U64,
    UNSIGNED,
    Bool,
    Int,
    concatenated,
)
from drylane.simulator.machine.state import MOST_LANE_BYTES, Chunk, Wave, chunks, handler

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
        copy(padded, access.hosts[lane], access.lengths[lane].to(U64))
        access.hosts[lane] = padded


def _gathered(chunk: Chunk, size: int, signed: bool) -> list[U32]:
    """A vector for each dword. The hosts' own gathers are no faster than this."""
    places = [chunk.wave.access.hosts[chunk.first + lane] for lane in range(chunk.width)]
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
    kind = _element(size, signed)
    for chunk in chunks(wave):
        first, hosts = access.hosts[chunk.first], chunk.of(access.hosts)
        dwords = [Variable(U32(0).splat(chunk.width)) for _ in range(max(1, size // 4))]
        with when((hosts == first).all()):
            for number, dword in enumerate(dwords):
                dword.value = load(kind, first + 4 * number).to(U32)
        with otherwise():
            if size > 4:
                for dword, value in zip(dwords, _gathered(chunk, size, signed), strict=True):
                    dword.value = value
            else:
                with when((hosts == U64.vector(range(0, size * chunk.width, size)) + first).all()):
                    dwords[0].value = load(kind, first, chunk.width).to(U32)
                with otherwise():
                    dwords[0].value = _gathered(chunk, size, signed)[0]
        for number, dword in enumerate(dwords):
            value = dword.value
            if half:
                old = U32(0) if clears else chunk.read(row)
                value = (
                    value << 16 | old & 0xFFFF if half == "high" else value & 0xFFFF | old & ~0xFFFF
                )
            chunk.write(row + number, value, chunk.among(active))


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
