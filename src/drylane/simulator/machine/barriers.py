"""A workgroup's barrier, and the end of a wave. Barriers match by count, not by place."""

from __future__ import annotations

from drylane.simulator.machine.checks import ordering
from drylane.simulator.machine.events import Kind, record
from drylane.simulator.machine.jit.control import span, when
from drylane.simulator.machine.jit.functions import here, subroutine
from drylane.simulator.machine.jit.memory import fill
from drylane.simulator.machine.jit.values import U32, U64
from drylane.simulator.machine.requests import Request, request, suspend
from drylane.simulator.machine.scheduler import wave_of
from drylane.simulator.machine.state import QUEUES, SCC, Wave, handler

_ENDED = (1 << 64) - 1


@handler
def signal(wave: Wave, site: U64, *, checked: bool, says_if_first: bool = False) -> None:
    group = wave.group
    if says_if_first:
        wave.scalars[SCC] = (group.arrived == 0).to(U32)
        wave.statuses[SCC] = 0
    if checked:
        with when(wave.existing & ~wave.exec != 0, rarely=True):
            record(wave, Kind.PART_OF_WAVE, site, wave.existing & ~wave.exec)
        ordering.signal_barrier(wave)
    wave.signalled = group.phase + 1
    group.arrived, group.barrier_site = group.arrived + 1, site
    _open_if_full(wave, checked=checked)


@handler
def wait(wave: Wave, site: U64, *, checked: bool) -> None:
    with when((wave.passed == wave.signalled) & (wave.worker.dispatch.waves > 1), rarely=True):
        request(wave, Request.DEADLOCK, site)
        suspend(wave, here())
    gives_way = (wave.worker.dispatch.keeps_order != 0) & (wave.blocked_until != wave.signalled)
    with when((wave.signalled > wave.group.phase) | gives_way):
        wave.blocked_until = wave.signalled
        suspend(wave, here())
    wave.passed = wave.signalled
    if checked:
        with when(wave.signalled != 0):
            ordering.leave_barrier(wave)


@handler
def end(wave: Wave, cost: U64, *, checked: bool) -> U64:
    group = wave.group
    wave.fuel, wave.blocked_until = wave.fuel - cost, _ENDED
    group.live -= 1
    group.arrived -= (wave.signalled > group.phase).to(U64)
    _open_if_full(wave, checked=checked)
    return U64(0)


@subroutine
def _open_if_full(wave: Wave, *, checked: bool) -> None:
    """The hardware does not wait for a wave that has ended."""
    group, dispatch = wave.group, wave.worker.dispatch
    with when((group.arrived != 0) & (group.arrived >= group.live)):
        if checked:
            for number in span(0, dispatch.waves):
                other = wave_of(group, dispatch, number)
                with when((other.blocked_until == _ENDED) & (other.signalled <= group.phase)):
                    record(other, Kind.MISSING_WAVE, group.barrier_site, other.existing)
                    fill(ordering.published(wave, group.phase, number).address, 0xFF, 8 * QUEUES)
                ordering.open_barrier(other)
        group.arrived, group.phase, group.is_spinning = 0, group.phase + 1, 0
