"""Gives each global that a kernel can reach its memory and its initial value."""

from __future__ import annotations

import numpy as np

from drylane.dialects.llvm_types import GLOBAL, LDS, size_and_alignment
from drylane.ir.attributes import StringAttr, string_bytes
from drylane.ir.core import Operation, Value
from drylane.lowering.annotations import LABEL
from drylane.simulator.host.arrays import Array
from drylane.simulator.source.encoding import literal_bytes, to_bytes
from drylane.simulator.source.memory import Memory
from drylane.simulator.source.regions import Region
from drylane.simulator.source.sites import OpSite, build_step
from drylane.simulator.source.state import State
from drylane.simulator.source.values import Held, data_of
from drylane.support.diagnostics import DrylaneError

_GLOBAL_BYTES = 1 << 30


def place_globals(memory: Memory, symbols: dict[str, Operation]) -> None:
    state = memory.state
    used = [op for op in _reachable(symbols, state.kernel) if op.name == "llvm.mlir.global"]
    spaces, dynamic = memory.addresses.spaces, None
    for op in used:
        name, size = op["sym_name"], size_and_alignment(op["global_type"])[0]
        label = op.annotation(LABEL) or f"@{name}"
        if op["addr_space"] != LDS:
            if size > _GLOBAL_BYTES:
                raise op.error(f"has {size} bytes, which is too large to simulate")
            region = spaces[GLOBAL].place(Region(label, size, GLOBAL))
        elif size:
            state.static_lds += size
            region = spaces[LDS].place(Region(f"{label} in LDS", size, LDS))
        else:  # every LDS global of no length is the one dynamic buffer
            region = dynamic = dynamic or spaces[LDS].place(_dynamic_lds(state.dynamic_lds))
        state.globals[name] = region
    _check_lds(state)
    for op in used:  # once all are placed, since one may hold the address of another
        if op["addr_space"] != LDS:
            _initialize(memory, op, state.globals[op["sym_name"]])


def _dynamic_lds(size: int) -> Region:
    return Region("dynamic LDS" if size else "dynamic LDS (dynamic_lds gives it a size)", size, LDS)


def _initialize(memory: Memory, op: Operation, region: Region) -> None:
    region.data = np.zeros(region.size, np.uint8)
    initial = _initial_bytes(memory, op).ravel()[: region.size]
    region.data[: len(initial)] = initial
    region.data.flags.writeable = not op["constant"]


def _check_lds(state: State) -> None:
    chip = state.target.chip
    total = state.static_lds + state.dynamic_lds
    if total > chip.lds_bytes:
        message = f"the kernel needs {total} bytes of LDS, but {chip.name} has {chip.lds_bytes}"
        raise DrylaneError(message, state.kernel.loc)


def _reachable(symbols: dict[str, Operation], kernel: Operation) -> list[Operation]:
    found, met = [kernel], {kernel}
    for symbol in found:  # the loop appends to it
        for op in symbol.walk():
            for user in (op, *(value.op for value in op.operands if value.op)):
                name = user.props.get("global_name") or user.props.get("callee")
                if name and symbols[name] not in met:
                    met.add(symbols[name])
                    found.append(symbols[name])
    return found


def _initial_bytes(memory: Memory, op: Operation) -> Array:
    value, type = op["value"], op["global_type"]
    if isinstance(value, StringAttr):
        return np.frombuffer(string_bytes(value.value), np.uint8)
    if value is not None:
        try:
            return literal_bytes(value, type)
        except DrylaneError as error:
            raise error.located(op.loc) from None
    if not op.regions or not op.regions[0].blocks:
        return np.zeros(0, np.uint8)
    held: dict[Value, Held] = {}

    def evaluate(value: Value) -> Held:
        if value not in held:
            assert value.op
            site = OpSite(memory, value.op, value.op.name, value.op.operands)
            step = build_step(site)
            if step is None or site.accesses_memory:
                raise value.op.error("cannot give a global its initial value")
            held[value] = step(*map(evaluate, site.operands))
        return held[value]

    for inner in op.body.ops:  # in order, so that the recursion stays shallow
        for result in inner.results:
            evaluate(result)
    return data_of(to_bytes(evaluate(op.body.ops[-1].operands[0]), type))
