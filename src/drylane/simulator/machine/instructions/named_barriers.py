"""gfx1250's barriers for some of a workgroup's waves. One that is not allocated does nothing."""

from __future__ import annotations

from drylane.simulator.machine.checks import ordering
from drylane.simulator.machine.jit.control import finish, span, when
from drylane.simulator.machine.jit.functions import here, subroutine
from drylane.simulator.machine.jit.memory import copy
from drylane.simulator.machine.jit.values import U32, U64, maximum, select
from drylane.simulator.machine.operands import Operand
from drylane.simulator.machine.plan import Control, Hole, Plan, translates
from drylane.simulator.machine.requests import suspend
from drylane.simulator.machine.scheduler import AT_NAMED_BARRIER, wave_of
from drylane.simulator.machine.state import QUEUES, SCC, NamedBarrier, Wave, handler


def _named(wave: Wave, bits: U64) -> NamedBarrier:
    """The handler ends here if there is no such barrier."""
    dispatch, place = wave.worker.dispatch, bits.field(0, 5) - 1
    with when((place >= dispatch.named_barriers) | (dispatch.waves == 1)):
        finish()
    wave.group.has_named = 1
    return wave.group.named[place]


def _counted(wave: Wave, bits: U64) -> NamedBarrier:
    """M0 may also say how many members it has."""
    barrier, members = _named(wave, bits), bits.field(16, 7)
    barrier.members = select(members != 0, members, barrier.members)
    return barrier


def _set_scc(wave: Wave, value: U64) -> None:
    wave.scalars[SCC], wave.statuses[SCC] = value.to(U32), 0


@subroutine
def _open_if_full(wave: Wave, barrier: NamedBarrier) -> None:
    group, dispatch = wave.group, wave.worker.dispatch
    with when((barrier.arrived == 0) | (barrier.arrived != barrier.members)):
        finish()
    barrier.arrived = 0
    for number in span(0, dispatch.waves):
        other = wave_of(group, dispatch, number)
        with when(other.joined == barrier.address):
            other.may_leave, other.told_acquired = 1, barrier.acquired
            copy(other.told.address, barrier.known.address, dispatch.waves * (8 * QUEUES))
            with when(other.blocked_until == AT_NAMED_BARRIER):
                other.blocked_until = other.passed


@handler
def _init(wave: Wave, slot: U64, constant: U64) -> None:
    _counted(wave, wave.scalars[slot].to(U64) | constant).arrived = 0


@handler
def _join(wave: Wave, slot: U64, constant: U64) -> None:
    wave.joined = 0
    wave.joined = _named(wave, wave.scalars[slot].to(U64) | constant).address


@handler
def _leave(wave: Wave) -> None:
    barrier = NamedBarrier(wave.joined)
    _set_scc(wave, U64(0))
    with when(wave.joined != 0):
        wave.joined = 0
        barrier.members -= 1
        _set_scc(wave, (barrier.members == 0).to(U64))
        _open_if_full(wave, barrier)


@handler
def _signal(wave: Wave, slot: U64, constant: U64, *, checked: bool, says_if_first: bool) -> None:
    barrier = _counted(wave, wave.scalars[slot].to(U64) | constant)
    if says_if_first:
        _set_scc(wave, (barrier.arrived == 0).to(U64))
    if checked:
        ordering.tell(wave, barrier.known)
        barrier.acquired = maximum(barrier.acquired, wave.acquired)
    barrier.arrived += 1
    _open_if_full(wave, barrier)


@handler
def _wait(wave: Wave, site: U64, *, checked: bool) -> None:
    with when(wave.joined == 0):
        finish()
    with when(wave.may_leave == 0):
        wave.blocked_until, wave.last_branch = AT_NAMED_BARRIER, site
        suspend(wave, here())
    wave.may_leave = 0
    if checked:
        ordering.learn(wave, wave.told)
        wave.acquired = maximum(wave.acquired, wave.told_acquired)


def signal(plan: Plan, which: Operand, says_if_first: bool) -> None:
    step = _signal(which.slot, which.constant, checked=plan.checked, says_if_first=says_if_first)
    plan.parts.append(Control(step, [which]))


def wait(plan: Plan) -> None:
    plan.parts.append(Control(_wait(Hole.SITE, checked=plan.checked)))


@translates("s_barrier_init s_barrier_join", requires="gfx1250-insts")
def prepare(plan: Plan) -> None:
    which, step = plan.operand("src0"), _init if plan.name == "s_barrier_init" else _join
    plan.parts.append(Control(step(which.slot, which.constant), [which]))


@translates("s_barrier_leave", requires="gfx1250-insts")
def leave(plan: Plan) -> None:
    plan.parts.append(Control(_leave()))
