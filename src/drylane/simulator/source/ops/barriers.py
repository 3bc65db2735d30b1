"""Barriers, fences and waits.

Every access is complete at once here, so a fence or a wait changes no value. It is only recorded,
for the note on global memory that a barrier alone does not wait for.
"""

from __future__ import annotations

from drylane.simulator.source.ops.hints import trap
from drylane.simulator.source.sites import OpSite, Step, models

_PREFIX = "llvm.amdgcn."
_WORKGROUP_BARRIER = -1
_ONLY_LDS = '"amdgpu-synchronize-as":"local"'
_IDLE_INSTRUCTIONS = ("s_wait", "s_nop", "s_sleep", "s_setprio", "v_nop", ";")
_ABORT = "s_trap 2"
"""What `llvm.trap` compiles to."""
_STORE_COUNTERS = ("vmcnt", "vscnt", "storecnt")


@models(_PREFIX, "s.waitcnt s.wait.storecnt")
def wait_for_stores(site: OpSite) -> Step:
    """Whatever the count, so that no kernel that may be right gets the note."""
    state = site.state

    def step(*_: object) -> None:
        state.batch.clocks.fenced_at = state.order.tick()

    return step


@models("llvm.", "fence")
def fence(site: OpSite) -> Step | None:
    tags = str(site.op.attrs.get("llvm.mmra")).replace(" ", "")
    return None if _ONLY_LDS in tags and '"global"' not in tags else wait_for_stores(site)


@models(_PREFIX, "s.barrier")
def bare_barrier(site: OpSite) -> Step:
    site.may_block, state = True, site.state
    return lambda: state.batch.barriers.meet(site, state.mask)


@models("rocdl.", "barrier")
def fenced_barrier(site: OpSite) -> Step:
    wait, meet = wait_for_stores(site), bare_barrier(site)

    def step() -> None:
        wait()
        meet()

    return step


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
        waits = any(counter in text for counter in _STORE_COUNTERS)
        if work:
            return fenced_barrier(site) if waits else bare_barrier(site)
        return wait_for_stores(site) if waits else None
    if not site.op.results and work == [_ABORT]:
        return trap(site)
    if not work and len(site.operands) == 1 and site.op["constraints"].endswith(",0"):
        return lambda value: value
    raise site.unmodelled()
