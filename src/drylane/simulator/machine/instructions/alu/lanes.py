"""Instructions that move values between lanes."""

from __future__ import annotations

from collections.abc import Callable

from drylane.simulator.machine.counters import issue
from drylane.simulator.machine.instructions.alu.fetching import (
    ENABLED,
    FETCHED,
    LANE_NUMBERS,
    fetch,
    read_each,
    words_of,
)
from drylane.simulator.machine.instructions.alu.meanings import Lane
from drylane.simulator.machine.instructions.alu.translating import instruction
from drylane.simulator.machine.instructions.alu.work import Work
from drylane.simulator.machine.jit.control import set_bits
from drylane.simulator.machine.jit.functions import Step
from drylane.simulator.machine.jit.values import U32, U64, select
from drylane.simulator.machine.operands import NOTHING, Operand, Unmodelled
from drylane.simulator.machine.plan import Plan, translates, translates_matching
from drylane.simulator.machine.state import Queue, Wave, chunks, handler, lanes

_OUTLINE_NOTE = "the manual only outlines this permlane; it was taken to act as HIP's __shfl do"


def _work(plan: Plan) -> Work:
    work = Work(plan)
    work.crosses_lanes = True
    return work


@handler
def _read_lane(
    wave: Wave, target: U64, source: U64, slot: U64, constant: U64, *, first: bool
) -> None:
    lane = wave.exec.trailing_zeros() if first else wave.scalars[slot].to(U64) | constant
    wave.scalars[target] = wave.row(source)[lane & lanes() - 1]


@translates("v_readlane_b32 v_readfirstlane_b32")
def read_lane(plan: Plan) -> None:
    work, first = _work(plan), not plan.has("src1")
    source = work.read(plan.operand("src0"), "src0")
    lane = NOTHING if first else work.read(plan.operand("src1"))
    target = work.write(plan.operand("vdst"))
    if not source.is_vector or lane.is_vector or target.is_vector:
        raise Unmodelled("with these kinds of register")
    work.steps.append(_read_lane(target.slot, source.slot, lane.slot, lane.constant, first=first))
    work.finish()


@handler
def _write_lane(wave: Wave, target: U64, *words: U64) -> None:
    value, lane = (wave.scalars[words[n]] | words[n + 1].to(U32) for n in (0, 2))
    wave.row(target)[lane & lanes() - 1] = value


@translates("v_writelane_b32")
def write_lane(plan: Plan) -> None:
    work = _work(plan)
    sources = [work.read(plan.operand(name)) for name in ("src0", "src1")]
    target = work.write(plan.operand("vdst"))
    if any(each.is_vector for each in sources) or not target.is_vector:
        raise Unmodelled("with these kinds of register")
    work.steps.append(_write_lane(target.slot, *words_of(*sources)))
    work.finish()


@handler
def _deliver(wave: Wave, target: U64) -> None:
    enabled = wave.mask(ENABLED)
    for chunk in chunks(wave):
        chunk.write(target, chunk.read(FETCHED), chunk.among(enabled))


def _permute(work: Work, source: str, numbers: list[int], **options: int) -> None:
    """Without `numbers`, a step has filled LANE_NUMBERS."""
    data = work.read(work.plan.operand(source), source)
    if not data.is_vector:
        raise Unmodelled("of a scalar")
    target = work.write(work.plan.operand("vdst"), "vdst" if source == "src0" else "")
    work.steps += [fetch(data, numbers, **options), _deliver(target.slot)]
    work.finish()


_SOURCE_LANES: dict[str, Callable[[U32, U32, U32], U32]] = {
    "16": lambda lane, low, high: lane & ~15 | select(lane.bit(3), high, low) >> 4 * lane & 15,
    "16_var": lambda lane, place, _: lane & ~15 | place & 15,
    "x16": lambda *given: _SOURCE_LANES["16"](*given) ^ 16,
    "x16_var": lambda *given: _SOURCE_LANES["16_var"](*given) ^ 16,
    "_bcast": lambda lane, place, width: lane & -width | place & width - 1,
    "_up": lambda lane, count, width: select((lane & width - 1) >= count, lane - count, lane),
    "_down": lambda lane, count, width: select(
        count < width - (lane & width - 1), lane + count, lane
    ),
    "_xor": lambda lane, mask, width: select(
        (lane ^ mask) <= (lane | width - 1), lane ^ mask, lane
    ),
    "address": lambda lane, address, offset: address + offset >> 2 & lanes() - 1,
    "address_in_half": lambda lane, address, offset: lane & 32 | address + offset >> 2 & 31,
}


@handler
def _number_lanes(wave: Wave, *words: U64, rule: str, rows: tuple[bool, ...]) -> None:
    for chunk in chunks(wave):
        given = read_each(chunk, words, rows)
        chunk.write(LANE_NUMBERS, _SOURCE_LANES[rule](chunk.numbers, *given))


def _numbering(rule: str, *operands: Operand) -> Step:
    rows = tuple(each.is_vector for each in operands)
    return _number_lanes(*words_of(*operands), rule=rule, rows=rows)


@translates_matching(r"v_permlane(x?16(?:_var)?|_bcast|_up|_down|_xor)_b32")
def permute(plan: Plan, rule: str) -> None:
    work = _work(plan)
    given = [work.read(plan.operand(n)) if plan.has(n) else NOTHING for n in ("src1", "src2")]
    work.steps.append(_numbering(rule, *given))
    controls = plan.modifier("op_sel") if "16" in rule else 1
    plan.notes += [_OUTLINE_NOTE] * (rule in ("_bcast", "_up", "_down"))
    _permute(work, "src0", [], inactive=controls & 1, zeroes=controls >> 1 & 1)


@instruction("v_permlane_idx_gen_b32", note=_OUTLINE_NOTE)
def address_in_group(place: U32, width: U32, lane: Lane) -> U32:
    return _SOURCE_LANES["_bcast"](lane, place, width) << 2


@translates("v_permlane64_b32")
def swap_halves(plan: Plan) -> None:
    if plan.lanes == 64:
        _permute(_work(plan), "src0", [lane ^ 32 for lane in range(64)], inactive=True)


@handler
def _swap_rows(
    wave: Wave, first: U64, second: U64, inactive: U64, zeroed: U64, *, size: int
) -> None:
    """`inactive` and `zeroed` are masks of all lanes or none, and act as in `fetch`."""
    active, count = wave.exec, lanes()
    odd = sum(1 << lane for lane in range(count) if lane & size)
    found = (active & odd) >> size | (active & ~odd) << size | inactive
    partners = [lane ^ size for lane in range(count)]
    for number, slot in enumerate((second, first)):
        wave.row(FETCHED + number)[0] = wave.row(slot).vector(0, count).shuffle(partners)
    for chunk in chunks(wave):
        for number, (slot, receiving) in enumerate(((first, odd), (second, ~odd))):
            value = select(chunk.among(found), chunk.read(FETCHED + number), 0)
            chunk.write(slot, value, chunk.among(active & receiving & (found | zeroed)))


@translates_matching(r"v_permlane(16|32)_swap_b32")
def swap_rows(plan: Plan, size: str) -> None:
    """The odd groups of the first register change places with the even ones of the second."""
    operands = [plan.operand(name) for name in ("vdst", "src0")]
    if not all(each.is_vector for each in operands):
        raise Unmodelled("of a scalar")
    inactive = plan.modifier("fi") or plan.chip.has("gfx1250-insts")
    masks = -inactive, -plan.modifier("bound_ctrl")
    step = _swap_rows(*(each.slot for each in operands), *masks, size=int(size))
    plan.compute(step, reads=operands, writes=operands, crosses_lanes=True)


def _swizzled(pattern: int, lane: int) -> int:
    mask, low = pattern & 31, lane & 31
    if pattern >= 0xE000:  # for an FFT
        source = int(f"{low:05b}"[::-1], 2) >> mask.bit_count() | low & mask
    elif pattern >= 0xC000:
        distance = (pattern >> 5 & 31) * (-1 if pattern & 0x400 else 1)
        source = low & mask | low + distance & ~mask & 31
    elif pattern >= 0x8000:
        source = low & ~3 | pattern >> 2 * (lane & 3) & 3
    else:
        source = (low & mask | pattern >> 5 & 31) ^ pattern >> 10 & 31
    return lane & 32 | source


@translates("ds_swizzle_b32")
def swizzle(plan: Plan) -> None:
    pattern = plan.modifier("offset")
    _permute(_work(plan), "addr", [_swizzled(pattern, lane) for lane in range(plan.lanes)])
    issue(plan, Queue.LDS, plan.operand("vdst"))


def _addressed(plan: Plan) -> Work:
    work = _work(plan)
    spans_wave = plan.chip.has("bpermute-spans-wave64")
    offset = NOTHING._replace(constant=plan.modifier("offset"))
    rule = "address" if spans_wave else "address_in_half"
    work.steps.append(_numbering(rule, work.read(plan.operand("addr")), offset))
    return work


@translates("ds_bpermute_b32 ds_bpermute_fi_b32")
def pull(plan: Plan) -> None:
    _permute(_addressed(plan), "data0", [], inactive="_fi_" in plan.name)
    issue(plan, Queue.LDS, plan.operand("vdst"))


@handler
def _scatter(wave: Wave, source: U64) -> None:
    """Of several lanes that send to one, the highest wins."""
    for chunk in chunks(wave):
        chunk.write(FETCHED, U32(0))
    for lane in set_bits(wave.exec):
        wave.row(FETCHED)[wave.row(LANE_NUMBERS)[lane]] = wave.row(source)[lane]
    wave.set_mask(ENABLED, wave.exec)


@translates("ds_permute_b32")
def push(plan: Plan) -> None:
    work, result = _addressed(plan), plan.operand("vdst")
    work.writes.append(result)
    work.steps += [_scatter(work.read(plan.operand("data0")).slot), _deliver(result.slot)]
    work.finish()
    issue(plan, Queue.LDS, result)
