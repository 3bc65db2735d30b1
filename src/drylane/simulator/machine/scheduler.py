"""Starts workgroups, and gives their waves turns. A turn ends at a barrier or with its fuel."""

from __future__ import annotations

from drylane.simulator.machine.checks import definedness, ordering, waits
from drylane.simulator.machine.jit.control import Variable, finish, forever, otherwise, span, when
from drylane.simulator.machine.jit.functions import following, run_step, subroutine
from drylane.simulator.machine.jit.memory import Span, buffer, copy, fill, load
from drylane.simulator.machine.jit.values import I64, U8, U32, U64, Bool, maximum, select
from drylane.simulator.machine.requests import Request, request, suspend
from drylane.simulator.machine.state import (
    AGPR,
    FIRST_ROW,
    MOST_NAMED_BARRIERS,
    VGPR,
    Dispatch,
    Group,
    NamedBarrier,
    Wave,
    Worker,
    handler,
    lanes,
)

FUEL = 1 << 14
"""For one turn. An instruction takes 1, and an access more."""
_LONGEST_TURN = 1 << 22
ID_PLACES = 6
AT_NAMED_BARRIER = (1 << 64) - 2
"""The `blocked_until` of a wave that waits there."""
_POLLS = 16
"""As many of one address, with no change by any atomic, and other workgroups get their turn."""
_MISSES = 1 << 10
"""As many polls of other addresses, and the one that is watched is given up."""


def wave_of(group: Group, dispatch: Dispatch, number: U64) -> Wave:
    return Wave(group.waves + number * dispatch.wave_bytes)


def run(worker: Worker, group: Group, *, checked: bool) -> None:
    """Go on with the workgroup, and then with later ones in its place, until there is a request."""
    dispatch = worker.dispatch
    worker.request = Request.NONE
    with forever():
        with when(group.live == 0):
            with when(worker.next_group >= worker.end_group):
                worker.request = Request.DONE
                finish()
            _start_group(worker, group, checked=checked)
        wave = wave_of(group, dispatch, group.turn)
        phase, spent = group.phase, wave.spent
        with when(wave.blocked_until <= phase):
            _take_turn(wave)
        turn = select(dispatch.keeps_order != 0, _turn_in_order(wave, phase, spent), group.turn + 1)
        group.turn = select(turn == dispatch.waves, 0, turn)
        with when((turn == dispatch.waves) & (group.has_named != 0), rarely=True):
            _find_deadlock(worker, group)
            with when(worker.request != Request.NONE):
                finish()
        with when((turn == dispatch.waves) & (group.polls >= _POLLS) & (group.live != 0)):
            group.polls = 0
            with when(group.needs_others != 0):
                group.needs_others, worker.request = 0, Request.STALLED
                finish()
        with when(worker.budget.view(I64) <= 0):
            worker.request = Request.PAUSE
            finish()


@subroutine
def _find_deadlock(worker: Worker, group: Group) -> None:
    waiting = Variable(U64(0))
    for number in span(0, worker.dispatch.waves):
        wave = wave_of(group, worker.dispatch, number)
        with when(wave.blocked_until <= group.phase):
            finish()
        waiting.value = select(wave.blocked_until == AT_NAMED_BARRIER, wave.address, waiting.value)
    with when(waiting.value != 0):
        request(Wave(waiting.value), Request.STUCK, Wave(waiting.value).last_branch)


def _turn_in_order(wave: Wave, phase: U64, spent: U64) -> U64:
    """A wave goes on unless it waits, or seems to. After a barrier, the lowest begins again."""
    group = wave.group
    is_busy = (
        (group.polls < _POLLS) & ((wave.spent ^ spent) < _LONGEST_TURN) & (wave.spent != spent)
    )
    turn = select((wave.blocked_until <= phase) & is_busy, group.turn, group.turn + 1)
    return select(group.phase == phase, turn, wave.worker.dispatch.waves)


def _take_turn(wave: Wave) -> None:
    worker, step = wave.worker, Variable(wave.resume)
    with forever() as loop:
        step.value = run_step(wave, step.value)
        loop.stop_if(step.value == 0)
    with when(worker.request != Request.NONE):
        finish()
    used = FUEL - wave.fuel
    wave.fuel, wave.spent = FUEL, wave.spent + used
    worker.budget -= used + 1
    with when(wave.spent > worker.dispatch.step_limit):
        request(wave, Request.STEP_LIMIT, wave.last_branch)
        finish()


def stall(wave: Wave, needs_others: Bool) -> None:
    """The wave gives up the rest of its turn. Other workgroups cannot end a wait on LDS."""
    wave.group.needs_others |= needs_others.to(U64)
    wave.spent, wave.fuel = wave.spent - wave.fuel, 0
    wave.group.polls, wave.group.is_spinning = maximum(wave.group.polls, _POLLS), 1


@handler
def poll(wave: Wave) -> None:
    """After the addresses of an access by which the wave may be waiting for another."""
    group, access, changes = wave.group, wave.access, wave.worker.changes
    with when(access.lanes == 0):
        finish()
    host = access.hosts[access.lanes.trailing_zeros()]
    # Barriers keep the turns of a loop short, so its fuel never runs low.
    group.misses = select(group.polled == host, group.misses, group.misses + 1)
    with when(group.misses >= _MISSES):
        group.misses = group.polled = group.polls = 0
    # A loop may poll several places, so the place to look for changes only now and then.
    with when((group.changes != changes) | (group.polled == 0) | (wave.fuel.view(I64) < FUEL // 8)):
        group.polls = select(group.changes != changes, 0, group.polls)
        group.polled, group.changes = host, changes
    with otherwise(), when(group.polled == host):
        group.polls += 1
        with when(group.polls >= _POLLS):  # the next branch ends the turn
            stall(wave, host - group.lds.host >= group.lds.length)
            group.polled = 0  # the next wave may wait at another place
            seen = host << 8 | load(U8, host).to(U64)
            with when((seen ^ wave.seen) - 1 < 0xFF):  # a plain store has changed it
                wave.worker.changes += 1
            wave.seen = seen


@handler
def give_way(wave: Wave) -> None:
    """Before a write to LDS. Hand-written kernels count on the others having read it by then.

    That is still a race, but the values are those of a chip, whose waves keep about the same pace.
    """
    with when(wave.group.is_spinning == 0):  # such turns would count toward a hang
        suspend(wave, following())


@subroutine
def _start_group(worker: Worker, group: Group, *, checked: bool) -> None:
    dispatch, number = worker.dispatch, worker.next_group
    worker.next_group = number + 1
    group.number, group.live = number, dispatch.waves
    group.turn = group.arrived = group.phase = group.polls = group.polled = group.is_spinning = 0
    group.misses = group.needs_others = 0
    with when(group.has_named != 0):
        fill(group.named.address, 0, MOST_NAMED_BARRIERS * NamedBarrier.size)
        group.has_named = 0
    ids = buffer(U32, 3)
    with when(dispatch.chosen != 0):
        copy(ids.address, dispatch.chosen + number * 12, 12)
    with otherwise():
        rest = number
        for axis in range(3):
            ids[axis], rest = (rest % dispatch.grid[axis]).to(U32), rest // dispatch.grid[axis]
    lds = group.lds
    fill(lds.host, 0, lds.length)
    if checked:
        fill(lds.host + lds.twin, 0xFF, lds.length)
    for index in span(0, dispatch.waves):
        wave = wave_of(group, dispatch, index)
        _start_wave(wave, dispatch, ids)
        if checked:
            waits.start(wave)
            ordering.start(wave)
            definedness.start(wave)


def _start_wave(wave: Wave, dispatch: Dispatch, ids: Span[U32]) -> None:
    row_bytes = 4 * lanes()
    copy(wave.scalars.address, dispatch.scalars + wave.number * (4 * FIRST_ROW), 4 * FIRST_ROW)
    for first in span(0, 3 * ID_PLACES, 3):
        axis, slot, shift = (dispatch.id_places[first + n] for n in range(3))
        wave.scalars[slot] |= ids[axis] << shift
    fill(wave.row(VGPR).address, 0, dispatch.vgprs * row_bytes)
    fill(wave.row(AGPR).address, 0, dispatch.agprs * row_bytes)
    copy(wave.row(VGPR).address, dispatch.thread_ids + wave.number * (3 * row_bytes), 3 * row_bytes)
    fill(wave.private.host, 0, wave.private.pitch * lanes())
    wave.resume, wave.fuel = dispatch.entry, FUEL
    wave.spent = wave.signalled = wave.passed = wave.blocked_until = wave.clock = 0
    wave.joined = wave.may_leave = 0
    wave.worker.budget -= dispatch.vgprs + wave.private.pitch
