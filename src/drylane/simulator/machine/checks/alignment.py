"""An access that the chip needs aligned, and is not."""

from __future__ import annotations

from drylane.simulator.machine.events import Kind, record
from drylane.simulator.machine.jit.control import set_bits, when
from drylane.simulator.machine.jit.values import U64
from drylane.simulator.machine.memory.runs import region_of
from drylane.simulator.machine.state import Wave, handler


@handler
def check(wave: Wave, alignment: U64) -> None:
    access = wave.access
    for lane in set_bits(access.lanes):
        region = region_of(wave, lane)
        address = access.hosts[lane] - region.host - region.pitch * lane + region.start
        with when(address & alignment - 1 != 0, rarely=True):
            event = record(wave, Kind.MISALIGNED, access.site, U64(1) << lane)
            event.details[0], event.details[1] = address, alignment
