"""Gives each global that a kernel can reach its memory and its first value."""

from __future__ import annotations

import numpy as np

from drylane.diagnostics import DrylaneError
from drylane.dialects.llvm_types import GLOBAL, LDS, size_and_alignment
from drylane.ir.attributes import StringAttr, string_bytes
from drylane.ir.core import Operation, Value
from drylane.simulator.code import build
from drylane.simulator.encoding import literal_bytes, to_bytes
from drylane.simulator.machine import Machine
from drylane.simulator.races import Shadow
from drylane.simulator.regions import Region
from drylane.simulator.sites import Site
from drylane.simulator.values import Array, Held, known

_GLOBAL_BYTES = 1 << 30


def place_globals(machine: Machine, symbols: dict[str, Operation], kernel: Operation) -> None:
    """Every LDS global of no length is the one dynamic buffer."""
    used = [op for op in _reachable(symbols, kernel) if op.name == "llvm.mlir.global"]
    spaces, dynamic_lds, dynamic = machine.memory.spaces, machine.dynamic_lds, None
    for op in used:
        name, size = op["sym_name"], size_and_alignment(op["global_type"])[0]
        label = op.annotations.get("label", f"@{name}")
        if op["addr_space"] != LDS:
            if size > _GLOBAL_BYTES:
                raise op.error(f"has {size} bytes, which is too large to simulate")
            region = spaces[GLOBAL].place(Region(label, size, GLOBAL))
        elif size:
            machine.static_lds += size
            region = spaces[LDS].place(Region(f"{label} in LDS", size, LDS))
        else:
            label = "dynamic LDS" if dynamic_lds else "dynamic LDS (dynamic_lds gives it a size)"
            region = dynamic = dynamic or spaces[LDS].place(Region(label, dynamic_lds, LDS))
        machine.globals[name] = region
    _check_lds(machine, kernel)
    for op in used:
        region = machine.globals[op["sym_name"]]
        if region.space == GLOBAL:
            region.data = np.zeros(region.size, np.uint8)
            first = _first_bytes(machine, op).ravel()[: region.size]
            region.data[: len(first)] = first
            region.data.flags.writeable = not op["constant"]
            if machine.sanitize and not op["constant"]:
                region.shadow = Shadow(region.size)


def _check_lds(machine: Machine, kernel: Operation) -> None:
    chip = machine.target.chip
    total = machine.static_lds + machine.dynamic_lds
    if total > chip.lds_bytes:
        message = f"the kernel needs {total} bytes of LDS, but {chip.name} has {chip.lds_bytes}"
        raise DrylaneError(message, kernel.loc)


def _reachable(symbols: dict[str, Operation], kernel: Operation) -> list[Operation]:
    found, met = [kernel], {kernel}
    for symbol in found:  # it grows
        for op in symbol.walk():
            for user in (op, *(value.op for value in op.operands if value.op)):
                name = user.props.get("global_name") or user.props.get("callee")
                if name and symbols[name] not in met:
                    met.add(symbols[name])
                    found.append(symbols[name])
    return found


def _first_bytes(machine: Machine, op: Operation) -> Array:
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
            step = build(site)
            if step is None or site.number >= 0:
                raise value.op.error("cannot give a global its first value")
            held[value] = step(*map(evaluate, site.operands))
        return held[value]

    for inner in op.body.ops:  # in order, so that the recursion stays shallow
        for result in inner.results:
            evaluate(result)
    return known(to_bytes(evaluate(op.body.ops[-1].operands[0]), type))
