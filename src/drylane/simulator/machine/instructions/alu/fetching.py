"""Steps that bring a source from other lanes, or from a register that M0 picks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from drylane.simulator.machine.jit.control import Variable
from drylane.simulator.machine.jit.functions import Step, following
from drylane.simulator.machine.jit.memory import Span
from drylane.simulator.machine.jit.values import U8, U32, U64, Bool, Int, V, select
from drylane.simulator.machine.operands import Operand
from drylane.simulator.machine.state import (
    M0,
    SCALAR_TEMPORARY,
    TEMPORARY,
    Chunk,
    Wave,
    chunks,
    handler,
    lanes,
)

FETCHED, LANE_NUMBERS, FIRST_RESULT, NOWHERE, INDEXED = (TEMPORARY + n for n in (0, 4, 6, 8, 12))
"""Temporary rows. Each indexed operand has `MOST_INDEXED` of them."""
MOST_INDEXED = 4
ENABLED = SCALAR_TEMPORARY + 12
NO_LANE = 0xFF


def gathered(values: Span[V], indices: Int) -> V:
    if not indices.width:
        return values[indices]
    result = values.kind(0).splat(indices.width)
    for lane in range(indices.width):
        result = result.with_lane(lane, values[indices.lane(lane)])
    return result


def words_of(*operands: Operand) -> list[int]:
    return [word for each in operands for word in (each.slot, each.constant)]


def read_each(chunk: Chunk, words: Sequence[U64], rows: Sequence[bool]) -> list[U32]:
    """From the words of `words_of`. `rows` says which of the operands are vector registers."""
    return [
        chunk.read(slot) if is_row else chunk.wave.scalars[slot] | constant.to(U32)
        for is_row, slot, constant in zip(rows, words[::2], words[1::2], strict=True)
    ]


def _is_among(mask: U64, lane: U32) -> Bool:
    low = mask.to(U32)
    return (low if lanes() == 32 else select(lane < 32, low, (mask >> 32).to(U32))).bit(lane)


@handler
def _fetch(
    wave: Wave, source: U64, allowed: U64, inactive: U64, zeroed: U64, *listed: U64, count: int
) -> None:
    """`inactive` and `zeroed` are masks of all lanes or none. A byte is `listed` for each lane."""
    readable, found = wave.exec | inactive, Variable(zeroed)
    for chunk in chunks(wave):
        if listed:
            numbers = chunk.of(Span(U8, following() - lanes())).to(U32)
        else:
            numbers = chunk.read(LANE_NUMBERS)
        is_valid = (numbers < lanes()) & _is_among(readable, numbers)
        found.value |= chunk.placed(is_valid)
        for n in range(count):
            values = gathered(wave.row(source + n), numbers & lanes() - 1)
            chunk.write(FETCHED + n, select(is_valid, values, 0))
    wave.set_mask(ENABLED, wave.exec & allowed & found.value)


def fetch(
    source: Operand,
    numbers: Sequence[int] = (),
    *,
    inactive: int = False,
    zeroes: int = True,
    allowed: int = -1,
) -> Step:
    """Fill FETCHED from the lanes `numbers`, or from those in the row LANE_NUMBERS.

    A lane whose source is missing, or is not active unless `inactive`, gets 0. ENABLED becomes the
    active lanes that are `allowed`, and without `zeroes` only those that found their source.
    """
    listed = [int.from_bytes(numbers[n : n + 8], "little") for n in range(0, len(numbers), 8)]
    return _fetch(source.slot, allowed, -inactive, -zeroes, *listed, count=source.count)


def _dpp_source(control: int, lane: int) -> int:
    group, count = divmod(control, 16)
    row, place = lane & ~15, lane & 15
    if control < 0x100:
        return lane & ~3 | control >> 2 * (lane & 3) & 3
    shifted = {0x10: place + count, 0x11: place - count, 0x12: (place - count) % 16}
    if (within := (shifted | {0x15: count, 0x16: place ^ count}).get(group)) is not None:
        return row + within if 0 <= within < 16 else -1
    return {
        0x130: lane + 1,
        0x134: (lane + 1) % 64,
        0x138: lane - 1,
        0x13C: (lane - 1) % 64,
        0x140: lane ^ 15,
        0x141: lane ^ 7,
        0x142: row - 1,
        0x143: (lane & 32) - 1,
    }[control]


@cache
def dpp_sources(control: int, wave_size: int) -> list[int]:
    found = [_dpp_source(control, lane) for lane in range(wave_size)]
    return [lane if 0 <= lane < wave_size else NO_LANE for lane in found]


def dpp8_sources(selects: int, wave_size: int) -> list[int]:
    return [lane & ~7 | selects >> 3 * (lane & 7) & 7 for lane in range(wave_size)]


@cache
def dpp_lanes(rows: int, banks: int) -> int:
    return sum((rows >> lane // 16 & banks >> lane // 4 % 4 & 1) << lane for lane in range(64))


@handler
def copy_indexed(
    wave: Wave, copy: U64, base: U64, end: U64, instead: U64, low: U64, mask: U64,
    *, count: int, back: bool,
) -> None:  # fmt: skip
    """To `copy` or `back` from it. Rows that would pass the `end` of their file are `instead`."""
    slot = base + (wave.scalars[M0].to(U64) >> low & mask)
    slot = select(slot + count <= end, slot, instead)
    target, source = (slot, copy) if back else (copy, slot)
    for chunk in chunks(wave):
        for n in range(count):
            chunk.write(target + n, chunk.read(source + n))
