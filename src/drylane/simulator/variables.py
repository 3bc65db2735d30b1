"""Gives each global that a kernel can reach its memory and its initial value."""

from __future__ import annotations

import numpy as np

from drylane.dialects.llvm_types import GLOBAL, LDS, size_and_alignment
from drylane.ir.attributes import StringAttr, string_bytes
from drylane.ir.core import Operation, Value
from drylane.lowering.annotations import LABEL
from drylane.simulator.encoding import literal_bytes, to_bytes
from drylane.simulator.machine import Machine
from drylane.simulator.regions import Region
from drylane.simulator.shadows import Shadow
from drylane.simulator.sites import Site, build_step
from drylane.simulator.values import Array, Held, data_of
from drylane.support.diagnostics import DrylaneError

_GLOBAL_BYTES = 1 << 30


def place_globals(machine: Machine, symbols: dict[str, Operation]) -> None:
    used = [op for op in _reachable(symbols, machine.kernel) if op.name == "llvm.mlir.global"]
    spaces, dynamic = machine.addresses.spaces, None
    for op in used:
        name, size = op["sym_name"], size_and_alignment(op["global_type"])[0]
        label = op.annotation(LABEL) or f"@{name}"
        if op["addr_space"] != LDS:
            if size > _GLOBAL_BYTES:
                raise op.error(f"has {size} bytes, which is too large to simulate")
            region = spaces[GLOBAL].place(Region(label, size, GLOBAL))
        elif size:
            machine.static_lds += size
            region = spaces[LDS].place(Region(f"{label} in LDS", size, LDS))
        else:  # every LDS global of no length is the one dynamic buffer
            region = dynamic = dynamic or spaces[LDS].place(_dynamic_lds(machine.dynamic_lds))
        machine.globals[name] = region
    _check_lds(machine)
    for op in used:  # once all are placed, since one may hold the address of another
        if op["addr_space"] != LDS:
            _initialize(machine, op, machine.globals[op["sym_name"]])


def _dynamic_lds(size: int) -> Region:
    return Region("dynamic LDS" if size else "dynamic LDS (dynamic_lds gives it a size)", size, LDS)


def _initialize(machine: Machine, op: Operation, region: Region) -> None:
    region.data = np.zeros(region.size, np.uint8)
    initial = _initial_bytes(machine, op).ravel()[: region.size]
    region.data[: len(initial)] = initial
    region.data.flags.writeable = not op["constant"]
    if machine.sanitize and not op["constant"]:
        region.shadow = Shadow(machine.order, region.size)


def _check_lds(machine: Machine) -> None:
    chip = machine.target.chip
    total = machine.static_lds + machine.dynamic_lds
    if total > chip.lds_bytes:
        message = f"the kernel needs {total} bytes of LDS, but {chip.name} has {chip.lds_bytes}"
        raise DrylaneError(message, machine.kernel.loc)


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


def _initial_bytes(machine: Machine, op: Operation) -> Array:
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
            site = Site(machine, value.op, value.op.name, value.op.operands)
            step = build_step(site)
            if step is None or site.accesses_memory:
                raise value.op.error("cannot give a global its initial value")
            held[value] = step(*map(evaluate, site.operands))
        return held[value]

    for inner in op.body.ops:  # in order, so that the recursion stays shallow
        for result in inner.results:
            evaluate(result)
    return data_of(to_bytes(evaluate(op.body.ops[-1].operands[0]), type))
