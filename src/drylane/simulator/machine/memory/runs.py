"""An access as runs of neighbouring bytes, which is how the checks walk it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from drylane.simulator.machine.jit.control import Variable, forever, set_bits, when
from drylane.simulator.machine.jit.values import U64, select
from drylane.simulator.machine.state import Region, Wave, chunks


class Run(NamedTuple):
    """`length` bytes at `host`, which the lanes from `first` on reach one after the other."""

    first: U64
    host: U64
    length: U64


def region_of(wave: Wave, lane: U64) -> Region:
    shared = wave.access.region.address
    return Region(select(shared != 0, shared, wave.access.regions[lane]))


def regions(wave: Wave) -> Iterator[tuple[Region, U64]]:
    """A native loop over the regions that the access reaches, each with its lanes."""
    access, left = wave.access, Variable(wave.access.lanes)
    with forever() as loop:
        loop.stop_if(left.value == 0)
        region, others = region_of(wave, left.value.trailing_zeros()), Variable(U64(0))
        with when(access.region.address == 0, rarely=True):
            for chunk in chunks(wave):
                others.value |= chunk.placed(chunk.of(access.regions) != region.address)
        lanes = left.value & ~others.value
        left.value &= ~lanes
        yield region, lanes


def runs(wave: Wave, lanes: U64) -> Iterator[Run]:
    """A native loop over lanes of one region. A lane that repeats its neighbour is left out."""
    access = wave.access
    size, partial, widened = access.lane_bytes, access.partial, access.widened
    repeats, follows = Variable(U64(0)), Variable(U64(0))
    with when(lanes & lanes - 1 != 0):
        for chunk in chunks(wave):
            distances = chunk.of(access.hosts) - access.hosts.vector(chunk.first - 1, chunk.width)
            repeats.value |= chunk.placed(distances == 0)
            follows.value |= chunk.placed(distances == size)
    kept = lanes & ~(repeats.value & (lanes & ~partial) << 1)
    joined = follows.value & kept & ~widened & (kept & ~partial) << 1
    for first in set_bits(kept & ~joined):
        more = (~(joined >> first >> 1)).trailing_zeros()
        host, length = Variable(access.hosts[first]), Variable(more * size + size)
        with when(partial.bit(first + more), rarely=True):
            length.value = more * size + access.lengths[first + more].to(U64)
            with when(widened.bit(first)):  # its first bytes that are in the array
                present = access.present[first]
                host.value += present.trailing_zeros()
                length.value = (~(present >> present.trailing_zeros())).trailing_zeros()
        yield Run(first, host.value, length.value)
