"""Branches, calls, barriers, waits and traps."""

from __future__ import annotations

from drylane.isa.decoding import ConstantOperand
from drylane.simulator.machine import barriers, branches
from drylane.simulator.machine.counters import SEPARATE_COUNTERS, issue, memory_queue
from drylane.simulator.machine.instructions import named_barriers
from drylane.simulator.machine.jit.values import U64
from drylane.simulator.machine.moves import move, move_scalars
from drylane.simulator.machine.operands import Operand, Unmodelled
from drylane.simulator.machine.plan import (
    Control,
    Hole,
    Plan,
    Wait,
    translates,
    translates_matching,
)
from drylane.simulator.machine.requests import Request
from drylane.simulator.machine.state import SCALAR_TEMPORARY, SCC, ZERO, Queue, Wave, handler
from drylane.target import Target
from drylane.target.wait_counters import LAYOUTS, unpacked

_DEBUG_TRAP = 3
_WORKGROUP_BARRIER, _FIRST_NEGATIVE = 0xFFFF, 0x8000
_DESTINATION = Operand(SCALAR_TEMPORARY, 2)


def immediate(plan: Plan, name: str = "simm16") -> int:
    found = plan.decoded.operands.get(name)
    return int(found.value) if isinstance(found, ConstantOperand) else 0


@translates(
    """s_nop s_clause s_delay_alu s_waitcnt_depctr s_setprio s_setprio_inc_wg s_wakeup
    s_inst_prefetch s_icache_inv s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm
    s_version s_wait_event s_wait_xcnt s_wait_expcnt s_waitcnt_expcnt s_wait_samplecnt
    s_wait_bvhcnt s_sendmsg s_gl1_inv s_dcache_inv s_dcache_inv_vol s_dcache_wb s_dcache_wb_vol
    s_dcache_discard s_dcache_discard_x2 s_atc_probe s_atc_probe_buffer s_atc_probe_sgpr_opt
    s_atc_probe_buffer_sgpr_opt s_prefetch_data s_prefetch_data_pc_rel s_prefetch_inst
    s_prefetch_inst_pc_rel s_buffer_prefetch_data global_prefetch_b8 flat_prefetch_b8
    buffer_gl0_inv buffer_gl1_inv s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user
    s_cbranch_cdbgsys_and_user s_wakeup_barrier"""
)
def no_effect(plan: Plan) -> None:
    """Hints about timing, caches and debuggers."""


@translates("buffer_inv buffer_invl2 buffer_wbinvl1 buffer_wbinvl1_vol global_inv")
def invalidate(plan: Plan) -> None:
    issue(plan, Queue.LOAD)


@translates("buffer_wbl2 global_wb global_wbinv")
def write_back(plan: Plan) -> None:
    issue(plan, memory_queue(plan.chip, returns=False))


@translates_matching(r"s_branch|s_cbranch_(scc0|scc1|vccz|vccnz|execz|execnz)")
def branch(plan: Plan, condition: str | None = None) -> None:
    plan.branch, plan.falls_through = 4 * immediate(plan), condition is not None
    slot, _ = branches.CONDITIONS[condition or "always"]
    deciding = [] if slot is None else [Operand(slot, 1 if slot == SCC else plan.lanes // 32)]
    step = branches.branch(Hole.SITE, Hole.TARGET, Hole.COST, condition=condition or "always")
    plan.parts.append(Control(step, deciding))


@translates("s_getpc_b64")
def next_address(plan: Plan) -> None:
    result = plan.operand("sdst")
    plan.compute(move_scalars(result.slot, ZERO, Hole.NEXT_ADDRESS, count=2), writes=[result])


@translates("s_call_b64")
def call(plan: Plan) -> None:
    next_address(plan)
    branch(plan)


def _jump(plan: Plan) -> None:
    plan.falls_through = False
    step = branches.jump(Hole.SITE, Hole.COST, _DESTINATION.slot, ZERO, plan.mode)
    plan.parts.append(Control(step, [_DESTINATION]))


@translates("s_setpc_b64 s_swappc_b64")
def jump(plan: Plan) -> None:
    move(plan, _DESTINATION, plan.operand("src0" if plan.has("src0") else "src1"))
    if plan.has("sdst"):
        next_address(plan)
    _jump(plan)


@handler
def _add_to_address(wave: Wave, address: U64, slot: U64, constant: U64) -> None:
    wave.set_scalar(_DESTINATION.slot, address + (wave.scalar(U64, slot) | constant))


@translates("s_add_pc_i64")
def jump_by(plan: Plan) -> None:
    distance, given = plan.operand("src0"), plan.decoded.operands["src0"]
    constant = distance.constant
    if isinstance(given, ConstantOperand) and given.kind == "literal":
        constant = (constant ^ 1 << 31) - (1 << 31)
    step = _add_to_address(Hole.NEXT_ADDRESS, distance.slot, constant)
    plan.compute(step, reads=[distance], writes=[_DESTINATION])
    _jump(plan)


@translates("s_endpgm s_endpgm_saved")
def end(plan: Plan) -> None:
    plan.falls_through = False
    plan.parts.append(Control(barriers.end(Hole.COST, checked=plan.checked)))


@translates("s_trap s_sethalt s_code_end")
def trap(plan: Plan) -> None:
    """With no debugger, the handler of a debug trap returns at once."""
    if (plan.name, immediate(plan)) not in (("s_trap", _DEBUG_TRAP), ("s_sethalt", 0)):
        plan.falls_through = False
        plan.parts.append(Control(branches.stop(Hole.SITE, reason=int(Request.TRAP))))


@translates("s_sleep s_sleep_var s_monitor_sleep")
def sleep(plan: Plan) -> None:
    plan.parts.append(Control(branches.sleep(Hole.SITE)))


@translates("s_barrier")
def barrier(plan: Plan) -> None:
    plan.parts.append(Control(barriers.signal(Hole.SITE, checked=plan.checked)))
    plan.parts.append(Control(barriers.wait(Hole.SITE, checked=plan.checked)))


@translates_matching(r"s_barrier_(signal|signal_isfirst|wait)")
def split_barrier(plan: Plan, half: str) -> None:
    number = immediate(plan, "simm16" if half == "wait" else "src0") & 0xFFFF
    is_named, says_if_first = number < _FIRST_NEGATIVE, half == "signal_isfirst"
    if number != _WORKGROUP_BARRIER and not (is_named and plan.chip.has("gfx1250-insts")):
        raise Unmodelled("of a cluster's barrier, or any other that is not the workgroup's")
    if is_named and half == "wait":
        named_barriers.wait(plan)
    elif is_named:
        named_barriers.signal(plan, plan.operand("src0"), says_if_first)
    elif half == "wait":
        plan.parts.append(Control(barriers.wait(Hole.SITE, checked=plan.checked)))
    else:
        step = barriers.signal(Hole.SITE, checked=plan.checked, says_if_first=says_if_first)
        plan.parts.append(Control(step))


def _wait(plan: Plan, queue: Queue, count: int) -> None:
    if queue != Queue.SCALAR or count == 0:  # scalar loads return in any order
        plan.parts.append(Wait(queue, count))


def _wait_shared(plan: Plan, counter: str, count: int) -> None:
    for queue in {"vm": [Queue.LOAD], "vs": [Queue.STORE], "lgkm": [Queue.LDS, Queue.SCALAR]}[
        counter
    ]:
        _wait(plan, queue, count)


@translates("s_waitcnt", requires="!gfx12-insts")
def wait_for_several(plan: Plan) -> None:
    layout = Target(plan.chip, plan.lanes).choose(LAYOUTS)
    counts, most = unpacked(layout, immediate(plan)), unpacked(layout, -1)
    for counter in ("vm", "lgkm"):
        if counts[counter] != most[counter]:
            _wait_shared(plan, counter, counts[counter])


@translates_matching(r"s_waitcnt_(vm|vs|lgkm)cnt")
def wait_for_one(plan: Plan, counter: str) -> None:
    if plan.operand("sdst").slot != ZERO:
        raise Unmodelled("with a count in a register")
    _wait_shared(plan, counter, immediate(plan) & 63)


@translates_matching(r"s_wait_(ds|load|store|km|async|tensor)cnt(_dscnt)?")
def wait_for_own(plan: Plan, counter: str, with_lds: str | None) -> None:
    queue = next(queue for queue, name in SEPARATE_COUNTERS.items() if name == counter)
    bits = immediate(plan)
    _wait(plan, queue, (bits >> 8 if with_lds else bits) & 63)
    if with_lds:
        _wait(plan, Queue.LDS, bits & 63)


@translates("s_wait_idle s_waitcnt")
def wait_for_all(plan: Plan) -> None:
    for queue in SEPARATE_COUNTERS:
        _wait(plan, queue, 0)
