"""What one access costs: its conflicts in LDS, or its requests to global memory.

Neither changes when all lanes move by whole banks or lines, and a kernel has few such patterns.
So each is worked out once, and then found in a table.
"""

from __future__ import annotations

from collections.abc import Callable

from drylane.simulator.machine.events import hashed
from drylane.simulator.machine.jit.control import Variable, forever, set_bits, span, when
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import (
    Array,
    Part,
    Record,
    Span,
    Word,
    buffer,
    fill,
    table,
)
from drylane.simulator.machine.jit.text import current
from drylane.simulator.machine.jit.values import U8, U64, Bool, maximum, minimum, select
from drylane.simulator.machine.state import MOST_LANES, Wave, chunks, every_lane

_PATTERNS = 1 << 10
_LDS_DWORDS = 1 << 17
_LINE_ENTRIES = 256
_SECTOR = 64
"""Bytes for which a word has a bit each."""


class Pattern(Record):
    """The `offsets` of the active lanes count from a place near the first one's address."""

    alignment = 64
    offsets = Array(U64, MOST_LANES)
    lanes = Word()
    rule = Word()
    """Stands for the size of the access and for how it is served."""
    cost = Word()
    """Conflict cycles, or requests."""
    ways = Word()
    low = Word()
    high = Word()
    """In LDS: the most dwords in one bank and phase, and the offsets that it lies between."""
    used = Word()
    """In global memory: the distinct bytes."""


class Patterns(Record):
    alignment = 64
    known = Part(Pattern, _PATTERNS)
    clock = Word()
    touched = Array(U64, _LDS_DWORDS)
    """For each dword of LDS, the `clock` of the last phase that touched it."""


def _look_up(
    wave: Wave,
    patterns: Patterns,
    addresses: Span[U64],
    origin: U64,
    lanes: U64,
    rule: U64,
    work_out: Callable[[Pattern], None],
) -> Pattern:
    # Three lanes tell most patterns apart, and the comparison does the rest.
    first, last = lanes.trailing_zeros(), 63 - lanes.leading_zeros()
    key = rule + lanes
    for lane in (
        first,
        last,
        (lanes >> (first + last >> 1)).trailing_zeros() + (first + last >> 1),
    ):
        key = (key << 21 | key >> 43) ^ addresses[lane] - origin
    pattern = patterns.known[hashed(key, _PATTERNS)]
    differing = Variable(U64(0))
    for chunk in chunks(wave):
        offsets = chunk.of(addresses) - origin
        differing.value |= chunk.placed(offsets != chunk.of(pattern.offsets))
    is_new = (differing.value & lanes != 0) | (pattern.lanes != lanes) | (pattern.rule != rule)
    with when(is_new, rarely=True):
        for chunk in chunks(wave):
            pattern.offsets[chunk.first] = chunk.of(addresses) - origin
        pattern.lanes, pattern.rule = lanes, rule
        work_out(pattern)
    return pattern


def repeats(wave: Wave, pattern: Pattern, rule: U64) -> tuple[Bool, U64]:
    """A quick test for a whole wave in LDS, and the offset that it would count from."""
    hosts, width = wave.access.hosts, current().chunk
    start, differing = hosts[0] & -4, U64(0)  # LDS is aligned in the host's memory too
    for lane in range(0, current().lanes, width):
        differing |= hosts.vector(lane, width) - start ^ pattern.offsets.vector(lane, width)
    is_whole = wave.access.lanes & pattern.lanes == every_lane()
    return (differing == 0).all() & is_whole & (pattern.rule == rule), start - wave.group.lds.host


def in_lds(
    wave: Wave, patterns: Patterns, lanes: U64, rule: U64, banks: int, phases: tuple[int, ...]
) -> tuple[Pattern, U64]:
    """The pattern of the wave's access, and the offset in LDS that it counts from."""
    hosts, start = wave.access.hosts, wave.group.lds.host
    origin = hosts[lanes.trailing_zeros()] - start & -4

    def work_out(pattern: Pattern) -> None:
        size = wave.access.lane_bytes
        _count_conflicts(patterns, pattern, origin, size, banks=banks, phases=phases)

    return _look_up(wave, patterns, hosts, start + origin, lanes, rule, work_out), origin


@subroutine
def _count_conflicts(
    patterns: Patterns,
    pattern: Pattern,
    origin: U64,
    size: U64,
    *,
    banks: int,
    phases: tuple[int, ...],
) -> None:
    depths, masks = buffer(U8, banks), table(U64, phases)
    cycles, ways = Variable(U64(0)), Variable(U64(0))
    low, high = Variable(U64(-1)), Variable(U64(0))
    for phase in span(0, len(phases)):
        patterns.clock = now = patterns.clock + 1
        fill(depths.address, 0, banks)
        deepest = Variable(U8(1))
        for lane in set_bits(masks[phase] & pattern.lanes):
            offset = pattern.offsets[lane] + origin
            low.value, high.value = minimum(low.value, offset), maximum(high.value, offset + size)
            for dword in span(offset >> 2, offset + size + 3 >> 2):
                entry, bank = dword & _LDS_DWORDS - 1, dword & banks - 1
                depths[bank] = depth = depths[bank] + (patterns.touched[entry] != now).to(U8)
                patterns.touched[entry], deepest.value = now, maximum(deepest.value, depth)
        cycles.value += deepest.value.to(U64) - 1
        ways.value = maximum(ways.value, deepest.value.to(U64))
    pattern.cost, pattern.ways = cycles.value, ways.value
    pattern.low, pattern.high = low.value - origin, high.value - origin


def in_global(wave: Wave, patterns: Patterns, lanes: U64, line: int) -> Pattern:
    """`line` is the bytes in a request."""
    access = wave.access
    origin = access.addresses[lanes.trailing_zeros()] & -line
    # A pattern with partial lanes is never found again.
    patterns.clock += (access.partial != 0).to(U64)
    rule = select(access.partial != 0, ~patterns.clock, access.lane_bytes << 8 | line)

    def work_out(pattern: Pattern) -> None:
        _count_requests(wave, pattern, line=line)

    return _look_up(wave, patterns, access.addresses, origin, lanes, rule, work_out)


@subroutine
def _count_requests(wave: Wave, pattern: Pattern, *, line: int) -> None:
    access, sectors = wave.access, line // _SECTOR
    # A hash table of the lines, each with a bit for each byte that is used
    places, starts = buffer(U8, _LINE_ENTRIES), buffer(U64, 2 * MOST_LANES + 1)
    bits = buffer(U64, (2 * MOST_LANES + 1) * sectors)
    fill(places.address, 0, _LINE_ENTRIES)
    count, used = Variable(U64(0)), Variable(U64(0))

    def use(sector: U64, mask: U64) -> None:
        start = sector & -line
        entry = Variable(hashed(start, _LINE_ENTRIES))
        with forever() as loop:
            with when(places[entry.value] == 0):
                count.value += 1
                places[entry.value], starts[count.value] = count.value.to(U8), start
                bits[count.value * sectors] = U64(0).splat(sectors)
            loop.stop_if(starts[places[entry.value]] == start)
            entry.value = entry.value + 1 & _LINE_ENTRIES - 1
        word = places[entry.value].to(U64) * sectors + (sector - start) // _SECTOR
        used.value += (mask & ~bits[word]).count_ones()
        bits[word] |= mask

    for lane in set_bits(pattern.lanes):
        offset = pattern.offsets[lane]
        size = select(access.partial.bit(lane), access.lengths[lane].to(U64), access.lane_bytes)
        mask, within = (U64(1) << size) - 1, offset & _SECTOR - 1
        use(offset - within, mask << within)
        with when(within + size > _SECTOR, rarely=True):
            use(offset - within + _SECTOR, mask >> _SECTOR - within)
    pattern.cost, pattern.used = count.value, used.value
