"""Barriers, fences and waits. Values move at once here, so only the checks heed the last two."""

from __future__ import annotations

import re
from functools import partial

from drylane.simulator.checks.accesses import WAVE, WORKGROUP
from drylane.simulator.checks.waits import ASYNC_COPIES, LOADS_TO_LDS, STORES, TENSOR_COPIES, Queue
from drylane.simulator.source.ops.hints import trap
from drylane.simulator.source.sites import OpSite, Step, models, models_matching
from drylane.target.wait_counters import waitcnt_operand

_PREFIX = "llvm.amdgcn."
_WORKGROUP_BARRIER = -1
_ADDRESS_SPACE_TAG = re.compile(r'"amdgpu-synchronize-as" ?: ?"(\w+)"')
_IDLE_INSTRUCTIONS = ("s_wait", "s_nop", "s_sleep", "s_setprio", "v_nop", ";")
_ABORT = "s_trap 2"
"""What `llvm.trap` compiles to."""
_QUEUES = {
    "vm": LOADS_TO_LDS,
    "vs": STORES,
    "store": STORES,
    "async": ASYNC_COPIES,
    "tensor": TENSOR_COPIES,
}
_WAIT = re.compile(rf"({'|'.join(_QUEUES)})cnt(_dscnt)?[ (]+(?:null, *)?(0x[\da-fA-F]+|\d+)")
_PACKED_WAIT = re.compile(r"s_waitcnt +(0x[\da-fA-F]+|\d+)")
_LARGEST_COUNT = 63
_PASSES_WITHOUT_WAITING = "back-off-barrier|gfx12-insts"
"""On other chips LLVM waits for everything before a barrier."""


def _in_turn(*steps: Step) -> Step:
    def step(*_: object) -> None:
        for each in steps:
            each()

    return step


def _waiting(site: OpSite, queue: Queue, left: int) -> Step:
    """Stores are not counted, since LLVM may merge and split them: any wait takes them all."""
    state = site.state
    return lambda *_: state.order.wait(queue, state.mask, 0 if queue is STORES else left)


@models_matching(r"llvm\.amdgcn\.s\.wait\.(store|async|tensor)cnt")
def wait(site: OpSite, counter: str) -> Step:
    return _waiting(site, _QUEUES[counter], site.immediate(0))


@models(_PREFIX, "s.waitcnt")
def packed_wait(site: OpSite, bits: int | None = None) -> Step:
    operand = partial(waitcnt_operand, site.state.target, exp=0, lgkm=0)
    field = (site.immediate(0) if bits is None else bits) & operand(_LARGEST_COUNT)
    left = next(count for count in range(_LARGEST_COUNT + 1) if operand(count) == field)
    return _waiting(site, LOADS_TO_LDS, left)


@models("llvm.", "fence")
def fence(site: OpSite) -> Step:
    site.take_ordering()
    state = site.state
    spaces = _ADDRESS_SPACE_TAG.findall(str(site.op.attrs.get("llvm.mmra"))) or ["global", "local"]
    scope = site.scope if "global" in spaces else min(site.scope, WORKGROUP)
    queues = {"global": STORES, "local": LOADS_TO_LDS} if site.releases and scope > WAVE else {}
    waits = [_waiting(site, queue, 0) for space, queue in queues.items() if space in spaces]
    return _in_turn(
        *waits, lambda: state.order.fence(state.mask, scope, site.acquires, site.releases)
    )


@models(_PREFIX, "s.barrier")
def bare_barrier(site: OpSite) -> Step:
    site.may_block, state = True, site.state
    waits = [] if state.target.has(_PASSES_WITHOUT_WAITING) else [state.finish_accesses]
    return _in_turn(*waits, lambda: state.batch.barriers.meet(site, state.mask))


@models("rocdl.", "barrier")
def fenced_barrier(site: OpSite) -> Step:
    state = site.state
    return _in_turn(
        state.finish_accesses,
        lambda: state.order.fence(state.mask, WORKGROUP, acquires=True, releases=True),
        bare_barrier(site),
    )


@models(_PREFIX + "s.barrier.", "signal signal.isfirst wait")
def split_barrier(site: OpSite) -> Step:
    if site.immediate(0) != _WORKGROUP_BARRIER % (1 << site.operands[0].type.width):
        raise site.unmodelled("on a named or cluster barrier")
    state = site.state
    site.may_block = site.name.endswith("wait")
    if site.may_block:
        return lambda _: state.batch.barriers.wait(site, state.mask)
    return lambda _: state.geometry.lanes_of(state.batch.barriers.signal(site, state.mask))


@models("llvm.", "inline_asm")
def inline_assembly(site: OpSite) -> Step | None:
    """Only waits, `s_barrier`, a trap, and the empty text that hides a value from the optimiser."""
    text = site.op["asm_string"]
    lines = [line.strip() for line in text.splitlines()]
    work = [line for line in lines if line and not line.startswith(_IDLE_INSTRUCTIONS)]
    if not site.op.results and work in ([], ["s_barrier"]):
        site.operands = []
        steps = [packed_wait(site, _number(bits)) for bits in _PACKED_WAIT.findall(text)]
        for counter, with_lds, count in _WAIT.findall(text):
            steps.append(_waiting(site, _QUEUES[counter], 0 if with_lds else _number(count)))
        return _in_turn(*steps, *([bare_barrier(site)] if work else []))
    if not site.op.results and work == [_ABORT]:
        return trap(site)
    if not work and len(site.operands) == 1 and site.op["constraints"].endswith(",0"):
        return lambda value: value
    raise site.unmodelled()


def _number(text: str) -> int:
    return int(text, 16 if "x" in text else 10)
