"""Flat, global, scratch, buffer and scalar accesses, and copies between them and LDS."""

from __future__ import annotations

from drylane.simulator.machine.counters import issue, memory_queue
from drylane.simulator.machine.memory.planning import (
    address_bits,
    atomic,
    in_lds,
    load,
    pieces_of,
    place_of,
    store,
)
from drylane.simulator.machine.operands import Operand
from drylane.simulator.machine.plan import Plan, translates_matching
from drylane.simulator.machine.state import M0, TEMPORARY, Queue

_SPACES = "(?:flat|global|scratch|buffer|s|s_buffer)"
_SIZES = {
    "byte": 1, "ubyte": 1, "sbyte": 1, "u8": 1, "i8": 1, "short": 2, "ushort": 2, "sshort": 2,
    "u16": 2, "i16": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16, "dwordx8": 32,
    "dwordx16": 64,
}  # fmt: skip
_SIGNED = ("sbyte", "sshort", "i8", "i16")
_ELEMENT = f"({'|'.join(_SIZES)})(_d16|_d16_hi)?(?:_addtid)?"
_HALVES = {None: "", "_d16": "low", "_d16_hi": "high"}
_OPERATIONS = {
    "csub": "sub_clamp", "sub_clamp_u32": "sub_clamp", "cond_sub_u32": "cond_sub",
    "add_f32": "fadd", "add_f64": "fadd", "min_f64": "fmin", "max_f64": "fmax",
}  # fmt: skip
_ATOMICS = "swap|f?cmpswap|add|sub|[suf]min|[suf]max|and|or|xor|inc|dec|pk_add_b?f16"
_ATOMIC_FLUSHES = "!gfx12-insts"
"""The f32 add to global memory, by CDNA2 9.5.2, CDNA3 9.2.2 and RDNA3 13.2."""


def _register(plan: Plan, *names: str) -> Operand:
    return plan.operand(next(name for name in names if plan.has(name)))


def _queue(plan: Plan, returns: bool) -> Queue:
    is_scalar = plan.decoded.row.encoding == "SMEM"
    return Queue.SCALAR if is_scalar else memory_queue(plan.chip, returns)


@translates_matching(f"{_SPACES}_load_(?:lds_)?{_ELEMENT}")
def load_registers(plan: Plan, element: str, half: str | None) -> None:
    size, queue = _SIZES[element], _queue(plan, returns=True)
    if not any(map(plan.has, ("vdst", "vdata", "sdst"))):
        _load_to_lds(plan, size, element in _SIGNED)
        return
    result = _register(plan, "vdst", "vdata", "sdst")
    for place, rows, length in pieces_of(plan, result, size):
        halves = load(plan, place, rows, length, queue, element in _SIGNED, _HALVES[half]).halves
    issue(plan, queue, result._replace(halves=halves), place.space == "flat")


def _load_to_lds(plan: Plan, size: int, signed: bool) -> None:
    """Each lane writes whole dwords after its neighbour's, from M0 on."""
    rows = Operand(TEMPORARY, -(-size // 4))
    for place, part, length in pieces_of(plan, rows, size):
        load(plan, place, part, length, Queue.LOAD, signed)
    pitch, bits = 4 if size <= 4 else 16, address_bits(plan.chip)
    place = in_lds(None, plan.modifier("offset"), Operand(M0), pitch=pitch, scalar_bits=bits)
    store(plan, place, rows, 4 * rows.count, Queue.LOAD_TO_LDS)
    issue(plan, Queue.LOAD)


@translates_matching(f"{_SPACES}_store_{_ELEMENT}")
def store_registers(plan: Plan, element: str, half: str | None) -> None:
    data, queue = _register(plan, "vdata", "sdata"), _queue(plan, returns=False)
    for place, rows, length in pieces_of(plan, data, _SIZES[element]):
        store(plan, place, rows, length, queue, _HALVES[half])
    issue(plan, queue, is_flat=place.space == "flat")


@translates_matching(f"{_SPACES}_atomic_({_ATOMICS}|{'|'.join(_OPERATIONS)})(?:_x2)?")
def update_memory(plan: Plan, name: str) -> None:
    place, data = place_of(plan), _register(plan, "vdata", "sdata")
    operation = _OPERATIONS.get(name, name)
    if name == "add_f32" and plan.chip.has(_ATOMIC_FLUSHES):
        operation = "fadd_flushing"
    count = data.count // 2 if "cmpswap" in name else data.count
    operands = [Operand(slot, count) for slot in data.slots[::count]]
    result = None
    if "atomic_return" in plan.decoded.row.flags:
        result = plan.operand("vdst") if plan.has("vdst") else operands[0]
    queue = _queue(plan, returns=result is not None)
    atomic(plan, place, operation, operands, result, queue)
    issue(plan, queue, result, place.space == "flat")


@translates_matching(r"(?:cluster_load|(?:flat|global)_load_monitor)_b(\d+)")
def load_plainly(plan: Plan, bits: str) -> None:
    """A workgroup is a cluster of its own, and no wave sleeps until memory changes."""
    load_registers(plan, {"32": "dword", "64": "dwordx2", "128": "dwordx4"}[bits], None)


@translates_matching(r"(?:global|cluster)_load_async_to_lds_b(\d+)")
def copy_to_lds(plan: Plan, bits: str) -> None:
    size, addresses = int(bits) // 8, plan.operand("vdst")
    rows = Operand(TEMPORARY, -(-size // 4))
    load(plan, place_of(plan, masked_by=addresses), rows, size, Queue.ASYNC)
    place = in_lds(addresses, plan.modifier("offset"))
    store(plan, place, rows, size, Queue.ASYNC)
    issue(plan, Queue.ASYNC)


@translates_matching(r"global_store_async_from_lds_b(\d+)")
def copy_from_lds(plan: Plan, bits: str) -> None:
    size = int(bits) // 8
    rows = Operand(TEMPORARY, -(-size // 4))
    load(plan, in_lds(plan.operand("vdata"), plan.modifier("offset")), rows, size, Queue.ASYNC)
    store(plan, place_of(plan), rows, size, Queue.ASYNC)
    issue(plan, Queue.ASYNC)
