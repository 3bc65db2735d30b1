"""For instructions that ignore EXEC, or need all of it."""

from __future__ import annotations

from drylane.simulator.machine.events import Kind, record
from drylane.simulator.machine.jit.control import when
from drylane.simulator.machine.jit.values import U64
from drylane.simulator.machine.plan import Control, Hole, Plan
from drylane.simulator.machine.state import EXEC, SCALAR_TEMPORARY, Wave, every_lane, handler

_SAVED_EXEC = SCALAR_TEMPORARY
FREE_SCALARS = _SAVED_EXEC + 2


@handler
def override_exec(wave: Wave, kept: U64, added: U64) -> None:
    """Until `restore_exec`, which must follow within the instruction."""
    wave.set_mask(_SAVED_EXEC, wave.exec)
    wave.set_mask(EXEC, wave.exec & kept | added)


@handler
def restore_exec(wave: Wave) -> None:
    wave.set_mask(EXEC, wave.mask(_SAVED_EXEC))


def in_every_lane(plan: Plan) -> None:
    """Make all parts that the plan has so far ignore EXEC."""
    plan.parts = [Control(override_exec(0, -1)), *plan.parts, Control(restore_exec())]


@handler
def _check_exec(wave: Wave, site: U64, complaint: U64) -> None:
    active = wave.exec
    with when((active != 0) & (active != every_lane()), rarely=True):
        record(wave, Kind.MISUSE, site, active, region=complaint)


def require_every_lane(plan: Plan) -> None:
    if plan.checked:
        complaint = plan.complaint("needs all lanes of the wave, but runs in only some")
        plan.parts.append(Control(_check_exec(Hole.SITE, complaint)))
