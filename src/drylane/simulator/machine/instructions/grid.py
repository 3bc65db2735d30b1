"""The barrier of a whole grid, by which cooperative kernels wait on chips that have GWS."""

from __future__ import annotations

from drylane.simulator.machine import scheduler
from drylane.simulator.machine.checks import ordering
from drylane.simulator.machine.counters import issue
from drylane.simulator.machine.jit.control import when
from drylane.simulator.machine.jit.functions import here
from drylane.simulator.machine.jit.values import U64, Bool, maximum
from drylane.simulator.machine.operands import Operand
from drylane.simulator.machine.plan import Control, Hole, Plan, translates
from drylane.simulator.machine.requests import suspend
from drylane.simulator.machine.state import GWS_RESOURCES, M0, Queue, Wave, handler, lanes


def _resource(wave: Wave, offset: U64) -> U64:
    return (wave.scalars[M0].to(U64) >> 16) + offset & GWS_RESOURCES - 1


@handler
def _arrive(wave: Wave, offset: U64, row: U64, *, checked: bool) -> None:
    """The row says for how many other waves it waits."""
    worker, resource = wave.worker, _resource(wave, offset)
    wave.gws_phase = worker.gws_phases[resource]
    others = wave.row(row)[wave.exec.trailing_zeros() & lanes() - 1].to(U64)
    worker.gws_arrived[resource] += 1
    worker.changes += 1
    if checked:
        ordering.release(wave)
    with when(worker.gws_arrived[resource] > others):
        worker.gws_arrived[resource] = 0
        worker.gws_phases[resource] += 1
        worker.gws_released = worker.release_count


@handler
def _leave(wave: Wave, site: U64, offset: U64) -> None:
    with when(wave.worker.gws_phases[_resource(wave, offset)] == wave.gws_phase):
        wave.last_branch = site
        scheduler.stall(wave, Bool(True))
        suspend(wave, here())
    wave.acquired = maximum(wave.acquired, wave.worker.gws_released)


@translates("ds_gws_barrier")
def barrier(plan: Plan) -> None:
    """Each arrival gives the count, so `ds_gws_init`, which the runtime does, is not needed."""
    count, offset = plan.operand("data0"), plan.modifier("offset")
    plan.parts.append(Control(_arrive(offset, count.slot, checked=plan.checked), [Operand(M0)]))
    plan.parts.append(Control(_leave(Hole.SITE, offset)))
    issue(plan, Queue.LDS)
