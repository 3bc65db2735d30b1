"""Remembers the bytes that raced, and in a trial makes what a suspect loads of them undefined."""

from __future__ import annotations

from drylane.simulator.machine.jit.control import Variable, set_bits, span, when
from drylane.simulator.machine.jit.functions import subroutine
from drylane.simulator.machine.jit.memory import Span, load, store
from drylane.simulator.machine.jit.values import U8, U32, U64, minimum, select
from drylane.simulator.machine.memory.runs import region_of
from drylane.simulator.machine.state import FIRST_ROW, LDS_NUMBER, Region, Wave

SPARE, ON_TRIAL = 1, 2
"""The values of `Access.is_racing`."""
_ANY_WAVE = 0xFF


def mark(region: Region, host: U64, writer: U64) -> None:
    """The cell at `host`. A byte of LDS gets 1 more than the number of the wave that writes it."""
    shadow, first = region.shadow, host - region.host + region.shadow_offset
    marks, own = Span(U8, shadow.racy), select(region.number == LDS_NUMBER, writer + 1, _ANY_WAVE)
    for place in span(first, minimum(first + (U64(1) << shadow.shift), shadow.length)):
        is_alone = (marks[place] == 0) | (marks[place] == own.to(U8))
        marks[place] = select(is_alone, own.to(U8), _ANY_WAVE)


@subroutine
def invert(wave: Wave, slot: U64, first: U64) -> None:
    """In the twin's copy of a register that has just got each lane's bytes from `first` on."""
    access = wave.access
    for lane in set_bits(access.lanes):
        region, is_partial = region_of(wave, lane), access.partial.bit(lane)
        bits = Variable(select(is_partial, U32(-1), 0))  # its place in `hosts` is lost by now
        with when((region.shadow.address != 0) & ~is_partial):
            marks = region.shadow.racy + region.shadow_offset + access.hosts[lane] - region.host
            for byte in span(first, minimum(first + 4, access.lane_bytes)):
                found = load(U8, marks + byte).to(U64)
                own = select(access.lane_bytes < 4, U32(-1), U32(0xFF) << 8 * byte)
                bits.value |= select((found != 0) & (found != wave.number + 1), own, 0)
        ours, theirs = (
            select(slot < FIRST_ROW, each.scalars.place(slot), each.row(slot).place(lane))
            for each in (wave, wave.twin)
        )
        store(theirs, load(U32, theirs) & ~bits.value | ~load(U32, ours) & bits.value)
