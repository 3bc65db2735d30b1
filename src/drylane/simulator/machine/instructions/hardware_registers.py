"""The MODE register, the timers, and the other registers of `s_getreg`."""

from __future__ import annotations

from drylane.simulator.machine import branches
from drylane.simulator.machine.counters import issue
from drylane.simulator.machine.instructions.control import immediate
from drylane.simulator.machine.jit.values import U32, U64
from drylane.simulator.machine.modes import FIELDS, KEPT_BITS, Mode
from drylane.simulator.machine.moves import move, move_scalars
from drylane.simulator.machine.operands import NOTHING, Operand
from drylane.simulator.machine.plan import Control, Hole, Plan, translates
from drylane.simulator.machine.state import (
    LDS_APERTURE,
    PRIVATE_APERTURE,
    SCALAR_TEMPORARY,
    ZERO,
    Queue,
    Wave,
    handler,
)

_MODE, _MEMORY_BASES, _CLUSTER_STATE, _CYCLES = 1, 15, 28, 29
_REAL_TIME_MESSAGE = 131
_TICKS = 1000
_TIMER_NOTE = f"a timer was read; time is not modelled, so each reading is {_TICKS} above the last"
_WRITABLE = KEPT_BITS & 0x00FFFFFF


def _field(plan: Plan) -> tuple[int, int, int]:
    """The register, and the place and the mask of the bits in it."""
    bits = immediate(plan)
    low, width = bits >> 6 & 31, (bits >> 11 & 31) + 1
    return bits & 63, low, (1 << width) - 1 << low & 0xFFFFFFFF


@handler
def _read_timer(wave: Wave, slot: U64, *, count: int) -> None:
    wave.clock = time = wave.clock + _TICKS
    wave.set_scalar(slot, time if count == 2 else time.to(U32))


def _timer(plan: Plan) -> Operand:
    """Through a temporary, so that the twin gets the same time."""
    result = plan.operand("sdst")
    plan.notes.append(_TIMER_NOTE)
    plan.compute(_read_timer(SCALAR_TEMPORARY + 8, count=result.count))
    move(plan, result, Operand(SCALAR_TEMPORARY + 8, result.count))
    return result


@translates("s_memtime s_memrealtime")
def read_time(plan: Plan) -> None:
    issue(plan, Queue.SCALAR, _timer(plan))


@translates("s_get_shader_cycles_u64")
def read_cycles(plan: Plan) -> None:
    _timer(plan)


@translates("s_sendmsg_rtn_b32 s_sendmsg_rtn_b64")
def ask(plan: Plan) -> None:
    if immediate(plan) == _REAL_TIME_MESSAGE:
        _timer(plan)
    else:
        move(plan, plan.operand("sdst"), Operand(ZERO))
    issue(plan, Queue.SCALAR, plan.operand("sdst"))


@translates("s_getreg_b32")
def read_register(plan: Plan) -> None:
    register, low, mask = _field(plan)
    known = {
        _MODE: plan.mode & _WRITABLE,
        _MEMORY_BASES: LDS_APERTURE >> 32 | PRIVATE_APERTURE >> 48,
    }
    if register == _CYCLES and plan.chip.has("gfx10-3-insts"):
        _timer(plan)
        return
    if register not in (*known, _CLUSTER_STATE):
        plan.notes.append(f"hardware register {register} was read as 0")
    move(plan, plan.operand("sdst"), Operand(ZERO, constant=(known.get(register, 0) & mask) >> low))


@handler
def _place_field(wave: Wave, target: U64, low: U64, mask: U64, *operands: U64) -> None:
    source, shift = (wave.scalars[operands[n]] | operands[n + 1].to(U32) for n in (0, 2))
    wave.scalars[target] = source >> shift << low & mask.to(U32)


@translates("s_setreg_b32 s_setreg_imm32_b32")
def write_register(plan: Plan) -> None:
    """The others, such as the base of scratch, change nothing that is modelled."""
    register, low, mask = _field(plan)
    mask &= _WRITABLE
    if register != _MODE or not mask:
        return
    if plan.has("imm"):
        plan.next_mode = Mode(plan.mode & ~mask | immediate(plan, "imm") << low & mask)
        return
    _write_mode(plan, plan.operand("sdst"), NOTHING, low, mask)


@translates("s_setvskip")
def skip_vectors(plan: Plan) -> None:
    low, _ = FIELDS.spans["vskip"]
    _write_mode(plan, plan.operand("src0"), plan.operand("src1"), low, 1 << low)


def _write_mode(plan: Plan, source: Operand, shift: Operand, low: int, mask: int) -> None:
    """Go on in the translation for the mode that has the source's bits from `shift` on."""
    address, bits = SCALAR_TEMPORARY, Operand(SCALAR_TEMPORARY + 2)
    words = source.slot, source.constant, shift.slot, shift.constant
    plan.compute(
        _place_field(bits.slot, low, mask, *words),
        move_scalars(address, ZERO, Hole.NEXT_ADDRESS, count=2),
        reads=[source, shift],
        writes=[bits, Operand(address, 2)],
    )
    plan.falls_through = False
    step = branches.jump(Hole.SITE, Hole.COST, address, bits.slot, plan.mode & ~mask)
    plan.parts.append(Control(step, [bits]))


@translates("s_round_mode s_denorm_mode")
def set_float_mode(plan: Plan) -> None:
    field, bits = plan.name.split("_")[1], immediate(plan)
    plan.next_mode = plan.mode.changed(**{f"{field}_32": bits & 3, f"{field}_16_64": bits >> 2 & 3})


@translates("s_set_vgpr_msb")
def set_register_bank(plan: Plan) -> None:
    """The operand has the destination's bits last, and MODE has them first."""
    bits = immediate(plan) & 0xFF
    plan.next_mode = plan.mode.changed(vgpr_msb=(bits << 2 | bits >> 6) & 0xFF)
