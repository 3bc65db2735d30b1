"""Loads, stores and atomics of LDS."""

from __future__ import annotations

from drylane.simulator.machine.counters import issue
from drylane.simulator.machine.jit.values import U32, U64
from drylane.simulator.machine.memory.planning import (
    Place,
    address_bits,
    atomic,
    in_lds,
    load,
    store,
)
from drylane.simulator.machine.moves import move
from drylane.simulator.machine.operands import Operand, Unmodelled
from drylane.simulator.machine.plan import Plan, Wait, translates, translates_matching
from drylane.simulator.machine.state import M0, TEMPORARY, Queue, Wave, chunks, handler, lanes

_HALVES = {None: "", "_d16": "low", "_d16_hi": "high"}
_OPERATIONS = {
    "wrxchg": "swap", "cmpst": "cmpswap", "cmpstore": "cmpswap", "min_i": "smin", "max_i": "smax",
    "min_u": "umin", "max_u": "umax", "min_f": "fmin", "max_f": "fmax", "add_f": "fadd",
    "cmpst_f": "fcmpswap", "cmpstore_f": "fcmpswap", "pk_add_f": "pk_add_f16",
    "pk_add_bf": "pk_add_bf16",
}  # fmt: skip
_ATOMICS = (
    "add|r?sub|inc|dec|min|max|and|or|xor|mskor|wrxchg|wrap|cmpst|cmpstore|cond_sub|sub_clamp"
)


def lds_place(plan: Plan) -> Place:
    """That of an instruction with one offset."""
    if plan.modifier("gds"):
        raise Unmodelled("with gds")
    if plan.has("addr"):
        return in_lds(plan.operand("addr"), plan.modifier("offset"))
    return in_lds(None, plan.modifier("offset"), Operand(M0), pitch=4, scalar_bits=16)


def _two_places(plan: Plan, size: int, is_spread: bool, address: Operand) -> list[Place]:
    if plan.modifier("gds"):
        raise Unmodelled("with gds")
    unit = size * (64 if is_spread else 1)
    return [in_lds(address, plan.modifier(name) * unit) for name in ("offset0", "offset1")]


@translates("ds_nop")
def no_effect(plan: Plan) -> None:
    issue(plan, Queue.LDS)


@translates_matching(r"ds_read_(?:addtid_)?([bui])(\d+)(_d16|_d16_hi)?")
def read(plan: Plan, kind: str, bits: str, half: str | None) -> None:
    place, size = lds_place(plan), int(bits) // 8
    result = load(plan, place, plan.operand("vdst"), size, Queue.LDS, kind == "i", _HALVES[half])
    issue(plan, Queue.LDS, result)


@translates_matching(r"ds_write_(?:addtid_)?b(\d+)(_d16_hi)?")
def write(plan: Plan, bits: str, half: str | None) -> None:
    store(plan, lds_place(plan), plan.operand("data0"), int(bits) // 8, Queue.LDS, _HALVES[half])
    issue(plan, Queue.LDS)


@translates_matching(r"ds_read2(st64)?_b(32|64)")
def read_two(plan: Plan, spread: str | None, bits: str) -> None:
    count, address, result = int(bits) // 32, plan.operand("addr"), plan.operand("vdst")
    if address.slot in result.slots[:count]:
        move(plan, Operand(TEMPORARY), address)
        address = Operand(TEMPORARY)
    places = _two_places(plan, 4 * count, bool(spread), address)
    for place, slot in zip(places, result.slots[::count], strict=True):
        load(plan, place, Operand(slot, count), 4 * count, Queue.LDS)
    issue(plan, Queue.LDS, result)


@translates_matching(r"ds_write2(st64)?_b(32|64)")
def write_two(plan: Plan, spread: str | None, bits: str) -> None:
    size = int(bits) // 8
    places = _two_places(plan, size, bool(spread), plan.operand("addr"))
    for place, name in zip(places, ("data0", "data1"), strict=True):
        store(plan, place, plan.operand(name), size, Queue.LDS)
    issue(plan, Queue.LDS)


@translates_matching(r"ds_wrxchg2(st64)?_rtn_b(32|64)")
def exchange_two(plan: Plan, spread: str | None, bits: str) -> None:
    count, result = int(bits) // 32, plan.operand("vdst")
    places = _two_places(plan, 4 * count, bool(spread), plan.operand("addr"))
    for number, place in enumerate(places):
        old = Operand(TEMPORARY + number * count, count)
        atomic(plan, place, "swap", [plan.operand(f"data{number}")], old, Queue.LDS)
    move(plan, result, Operand(TEMPORARY, result.count))
    issue(plan, Queue.LDS, result)


@handler
def _fill_ones(wave: Wave, row: U64) -> None:
    """Two rows, as 64 bits."""
    for chunk in chunks(wave):
        chunk.write(row, U32(1))
        chunk.write(row + 1, U32(0))


def _ones(plan: Plan, count: int) -> Operand:
    plan.compute(_fill_ones(TEMPORARY), writes=[Operand(TEMPORARY, 2)])
    return Operand(TEMPORARY, count)


@handler
def _spread_first(wave: Wave, target: U64, row: U64) -> None:
    first = wave.row(row)[wave.exec.trailing_zeros() & lanes() - 1]
    for chunk in chunks(wave):
        chunk.write(target, first, chunk.among(wave.exec))


@translates("ds_append ds_consume")
def count_lanes(plan: Plan) -> None:
    """Each active lane adds or takes 1, and all get what the counter was before."""
    ones, old, result = _ones(plan, 1), Operand(TEMPORARY + 2), plan.operand("vdst")
    if plan.modifier("gds"):
        raise Unmodelled("with gds")
    place = in_lds(None, plan.modifier("offset"), Operand(M0), scalar_bits=address_bits(plan.chip))
    atomic(plan, place, "add" if plan.name == "ds_append" else "sub", [ones], old, Queue.LDS)
    plan.compute(_spread_first(result.slot, old.slot), reads=[old], writes=[result])
    issue(plan, Queue.LDS, result)


@translates("ds_atomic_barrier_arrive_rtn_b64")
def arrive(plan: Plan) -> None:
    result = plan.operand("vdst")
    atomic(plan, lds_place(plan), "arrive", [plan.operand("data0")], result, Queue.LDS)
    issue(plan, Queue.LDS, result)


def arrive_after(plan: Plan, place: Place, *queues: Queue) -> None:
    """It follows the copies in these queues. Since it takes effect at once, they are waited for."""
    plan.parts += [Wait(queue, 0) for queue in queues]
    atomic(plan, place, "arrive", [_ones(plan, 2)], None, Queue.LDS)


@translates("ds_atomic_async_barrier_arrive_b64")
def arrive_after_copies(plan: Plan) -> None:
    arrive_after(plan, lds_place(plan), Queue.ASYNC, Queue.TENSOR)
    issue(plan, Queue.ASYNC)


@translates_matching(f"ds_({_ATOMICS}|pk_add)(?:_rtn)?_(b|u|i|f|bf)(?:16|32|64)")
def update(plan: Plan, name: str, kind: str) -> None:
    operation = _OPERATIONS.get(f"{name}_{kind}") or _OPERATIONS.get(name, name)
    operands = [plan.operand(each) for each in ("data0", "data1") if plan.has(each)]
    if name == "cmpst":  # before gfx11, the value to compare with comes first
        operands.reverse()
    result = plan.operand("vdst") if plan.has("vdst") else None
    atomic(plan, lds_place(plan), operation, operands, result, Queue.LDS)
    issue(plan, Queue.LDS, result)
