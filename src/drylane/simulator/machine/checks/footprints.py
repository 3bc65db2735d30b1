"""Which bytes a host thread's workgroups read and write, to show that threads did not meet."""

from __future__ import annotations

from drylane.simulator.machine.jit.control import finish, span, when
from drylane.simulator.machine.jit.functions import here
from drylane.simulator.machine.jit.memory import Span
from drylane.simulator.machine.jit.values import U64, select
from drylane.simulator.machine.memory.runs import regions, runs
from drylane.simulator.machine.requests import Request, request, suspend
from drylane.simulator.machine.state import LDS_APERTURE, Wave, handler


@handler
def mark(wave: Wave, *, writes: bool) -> None:
    with when(wave.worker.keeps_footprints == 0):
        finish()
    for region, lanes in regions(wave):
        shadow = region.shadow
        with when((shadow.address != 0) & (region.start < LDS_APERTURE)):
            bitmap = Span(U64, shadow.bytes_written if writes else shadow.bytes_read)
            with when(bitmap.address == 0, rarely=True):
                request(wave, Request.FOOTPRINT, wave.access.site, shadow.address, int(writes))
                suspend(wave, here())
            origin = region.host - region.shadow_offset
            for run in runs(wave, lanes):
                first = run.host - origin
                last = first + run.length - 1
                for word in span(first >> 6, (last >> 6) + 1):
                    from_first = select(word == first >> 6, U64(-1) << first, -1)
                    bitmap[word] |= from_first & select(word == last >> 6, U64(-1) >> ~last, -1)
