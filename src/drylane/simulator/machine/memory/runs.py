"""An access as runs of neighbouring bytes, which is how the checks walk it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from drylane.simulator.machine.jit.control import Variable, set_bits, when
from drylane.simulator.machine.jit.values import U64, select
from drylane.simulator.machine.state import Region, Wave, chunks


class Run(NamedTuple):
    """`length` bytes at `host`, which the lanes from `first` on reach one after the other."""

    first: U64
    region: Region
    host: U64
    length: U64

    @property
    def shadow_offset(self) -> U64:
        return self.host - self.region.host + self.region.shadow_offset


def region_of(wave: Wave, lane: U64) -> Region:
    shared = wave.access.region.address
    return Region(select(shared != 0, shared, wave.access.regions[lane]))


def runs(wave: Wave) -> Iterator[Run]:
    """A native loop. A lane that repeats its neighbour is left out."""
    access = wave.access
    size, active, partial = access.lane_bytes, access.lanes, access.partial
    repeats, follows = Variable(U64(0)), Variable(U64(0))
    with when((active & active - 1 != 0) & (access.region.address != 0)):
        for chunk in chunks(wave):
            distances = chunk.of(access.hosts) - access.hosts.vector(chunk.first - 1, chunk.width)
            repeats.value |= chunk.placed(distances == 0)
            follows.value |= chunk.placed(distances == size)
    kept = active & ~(repeats.value & (active & ~partial) << 1)
    joined = follows.value & kept & (kept & ~partial) << 1
    for first in set_bits(kept & ~joined):
        more = (~(joined >> first >> 1)).trailing_zeros()
        last = select(partial.bit(first + more), access.lengths[first + more].to(U64), size)
        yield Run(first, region_of(wave, first), access.hosts[first], more * size + last)
