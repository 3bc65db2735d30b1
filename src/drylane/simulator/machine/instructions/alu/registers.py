"""Instructions that write EXEC beside their result, swap registers, or find them through M0."""

from __future__ import annotations

from drylane.simulator.machine.instructions.alu.bits import LOGIC
from drylane.simulator.machine.instructions.alu.fetching import read_each, words_of
from drylane.simulator.machine.instructions.alu.work import Work
from drylane.simulator.machine.instructions.control import immediate
from drylane.simulator.machine.jit.values import U32, U64, UNSIGNED, select
from drylane.simulator.machine.operands import BOTH_HALVES, HIGH_HALF, NOTHING, Operand, Unmodelled
from drylane.simulator.machine.plan import Plan, translates, translates_matching
from drylane.simulator.machine.state import (
    DISCARD,
    EXEC,
    M0,
    SCC,
    VCC,
    Wave,
    chunks,
    handler,
)

_ALL_BITS, _TEN_BITS = 0xFFFFFFFF, 0x3FF
_SGPRS = Operand(0, VCC)


def _operands(plan: Plan) -> list[Operand]:
    """In the order of the syntax, since LLVM's names for them vary."""
    return [plan.operand(each.name) for each in plan.decoded.row.shape.operands]


@handler
def _change_exec(
    wave: Wave, target: U64, source: U64, constant: U64, *, operation: str, bits: int, saves: bool
) -> None:
    kind = UNSIGNED[bits]
    old = wave.scalar(kind, EXEC)
    new = LOGIC[operation](wave.scalar(kind, source) | constant.to(kind), old)
    wave.set_scalar(EXEC, new)
    wave.set_scalar(target, old if saves else new)
    wave.scalars[SCC] = (new != 0).to(U32)


@translates_matching(rf"s_({'|'.join(LOGIC)})_(save|wr)exec_b(32|64)")
def change_exec(plan: Plan, operation: str, kind: str, bits: str) -> None:
    target, source = _operands(plan)
    words = target.slot, source.slot, source.constant
    step = _change_exec(*words, operation=operation, bits=int(bits), saves=kind == "save")
    plan.compute(step, reads=[source], writes=[target, Operand(EXEC, target.count), Operand(SCC)])


@handler
def _move_relative(
    wave: Wave, target: U64, source: U64, constant: U64, low: U64, of_target: U64, of_source: U64,
    *, count: int,
) -> None:  # fmt: skip
    """Past the last SGPR, a source is s0 and a destination is not written."""
    kind, index = UNSIGNED[32 * count], wave.scalars[M0].to(U64)

    def moved(slot: U64, distance: U64, instead: int) -> U64:
        return select((distance == 0) | (slot + distance + count <= VCC), slot + distance, instead)

    value = wave.scalar(kind, moved(source, index & of_source, 0)) | constant.to(kind)
    wave.set_scalar(moved(target, index >> low & of_target, DISCARD), value)


@translates_matching(r"s_movrel(s|d|sd_2)_b(?:32|64)")
def move_relative(plan: Plan, which: str) -> None:
    target, source = _operands(plan)
    fields = {"s": (0, 0, _ALL_BITS), "d": (0, _ALL_BITS, 0), "sd_2": (16, _TEN_BITS, _TEN_BITS)}
    moved = [source] * ("s" in which) + [target] * ("d" in which)
    if any(each.slot not in _SGPRS.slots for each in moved):
        raise Unmodelled("relative to anything but an SGPR")
    plan.compute(
        _move_relative(
            target.slot, source.slot, source.constant, *fields[which], count=target.count
        ),
        reads=[Operand(M0), *[source] * (which == "d")],
        writes=[target] * (which == "s"),
        indexed=[_SGPRS],
    )


@handler
def _set_index(wave: Wave, source: U64, constant: U64, enables: U64, changed: U64) -> None:
    new = (wave.scalars[source] | constant.to(U32)) & 0xFF | enables.to(U32) << 12
    wave.scalars[M0] = wave.scalars[M0] & ~changed.to(U32) | new & changed.to(U32)


@translates_matching(r"s_set_gpr_idx_(on|off|idx|mode)")
def set_index(plan: Plan, which: str) -> None:
    """M0 has the index, and which operands it moves. The mode has a copy of the latter."""
    source = plan.operand("src0") if plan.has("src0") else NOTHING
    enables = immediate(plan, "src1" if which == "on" else "simm16") & 15
    if changed := {"on": 0xF0FF, "off": 0, "idx": 0xFF, "mode": 0xF000}[which]:
        step = _set_index(source.slot, source.constant, enables, changed)
        plan.compute(step, reads=[source, Operand(M0)], writes=[Operand(M0)])
    if which == "on" and not enables:
        raise Unmodelled("for no operand")
    if which in ("on", "off") or (which == "mode" and plan.mode.get("gpr_index")):
        plan.next_mode = plan.mode.changed(gpr_index=enables)


@handler
def _swap(wave: Wave, first: U64, second: U64, first_low: U64, second_low: U64, mask: U64) -> None:
    active = wave.exec
    for chunk in chunks(wave):
        differing = (chunk.read(first) >> first_low ^ chunk.read(second) >> second_low) & mask.to(
            U32
        )
        for slot, low in ((first, first_low), (second, second_low)):
            chunk.write(slot, chunk.read(slot) ^ differing << low, chunk.among(active))


@translates("v_swap_b16 v_swap_b32 v_swaprel_b32")
def swap(plan: Plan) -> None:
    work = Work(plan, (("src0", 0, 10), ("vdst", 16, 10)) if "rel" in plan.name else ())
    pairs = [(plan.operand(role), role) for role in ("vdst", "src0")]
    operands = [operand for operand, _ in pairs]
    for pair in pairs:
        work.read(*pair)
    slots = [work.write(*pair).slot for pair in pairs]
    lows = [16 * (each.halves == HIGH_HALF) for each in operands]
    work.steps.append(
        _swap(*slots, *lows, _ALL_BITS if operands[0].halves == BOTH_HALVES else 0xFFFF)
    )
    work.finish()


@handler
def _move_two(wave: Wave, target: U64, *words: U64, rows: tuple[bool, ...]) -> None:
    active = wave.exec
    for chunk in chunks(wave):
        for number, value in enumerate(read_each(chunk, words, rows)):
            chunk.write(target + number, value, chunk.among(active))


@translates("v_pk_mov_b32")
def move_two(plan: Plan) -> None:
    """Each source gives the one word that its bit of `op_sel` picks."""
    work, (target, *pairs) = Work(plan), _operands(plan)
    sources = [
        work.read(pair.word(plan.modifier("op_sel") >> number & 1), f"src{number}")
        for number, pair in enumerate(pairs)
    ]
    rows = tuple(each.is_vector for each in sources)
    work.steps.append(_move_two(work.write(target).slot, *words_of(*sources), rows=rows))
    work.finish()
