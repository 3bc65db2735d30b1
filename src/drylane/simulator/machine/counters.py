"""Which queue an operation enters on each generation, and the wait that would retire it."""

from __future__ import annotations

from drylane.simulator.machine.operands import Operand
from drylane.simulator.machine.plan import Issue, Plan
from drylane.simulator.machine.state import Queue
from drylane.target import Chip
from drylane.target.wait_counters import SEPARATE_WAITS, STORES_COUNTED_APART

_MOST_IN_FLIGHT, _MOST_IN_LDS_BEFORE_GFX10 = 63, 15
SEPARATE_COUNTERS = {
    Queue.LDS: "ds",
    Queue.LOAD: "load",
    Queue.STORE: "store",
    Queue.SCALAR: "km",
    Queue.ASYNC: "async",
    Queue.TENSOR: "tensor",
}


def memory_queue(chip: Chip, returns: bool) -> Queue:
    return Queue.LOAD if returns or not chip.has(STORES_COUNTED_APART) else Queue.STORE


def issue(plan: Plan, queue: Queue, result: Operand | None = None, is_flat: bool = False) -> None:
    is_short = queue == Queue.LDS and not plan.chip.has("gfx10-insts")
    limit = _MOST_IN_LDS_BEFORE_GFX10 if is_short else _MOST_IN_FLIGHT
    plan.parts.append(Issue(queue, limit, result, is_flat))


def wait_for(chip: Chip, queue: Queue, count: int) -> str:
    queue = Queue.LOAD if queue == Queue.LOAD_TO_LDS else queue
    if chip.has(SEPARATE_WAITS):
        return f"s_wait_{SEPARATE_COUNTERS[queue]}cnt {count}"
    if queue == Queue.STORE:
        return f"s_waitcnt_vscnt null, {count}"
    return f"s_waitcnt {'vm' if queue == Queue.LOAD else 'lgkm'}cnt({count})"
