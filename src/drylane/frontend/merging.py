"""Gathers the kernels of several modules, and what they use, in one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.dialects.functions import FUNCTIONS
from drylane.dialects.gpu.kernels import is_kernel
from drylane.ir.core import Block, Region
from drylane.ir.spec import build
from drylane.ir.symbols import FreshNames, reachable, references, symbol_table

if TYPE_CHECKING:
    from drylane.ir.core import Operation
    from drylane.support.diagnostics import Location


def merge(containers: list[Operation], location: Location) -> Operation:
    """The ops move, and are renamed in place where two modules use one name."""
    needed = {container: _needed(container) for container in containers}
    ops = [op for found in needed.values() for op in found]
    # A declaration means nothing under another name, and the host knows a kernel by its name.
    owners: dict[str, Operation] = {}
    for op in sorted(ops, key=lambda op: (not _is_declaration(op), not is_kernel(op))):
        owners.setdefault(op["sym_name"], op)
    fresh = FreshNames(owners)
    for container, found in needed.items():
        renamed: dict[str, str] = {}
        for op in found:
            name = op["sym_name"]
            if owners[name] is not op and not _is_declaration(op):
                op["sym_name"] = renamed[name] = fresh(_qualified(_name_of(container), name))
                owners[renamed[name]] = op
        for user, prop in [use for op in found for use in references(op)] if renamed else ():
            user[prop] = renamed.get(user[prop], user[prop])
    body = Region([Block(ops=[op for op in ops if owners[op["sym_name"]] is op])])
    name = _name_of(containers[0], "kernels") if containers else "kernels"
    return build("gpu.module", loc=location, regions=[body], sym_name=name)


def _needed(container: Operation) -> list[Operation]:
    """The kernels and what they use, and the globals of a `gpu.module`, which the host may use."""
    table = symbol_table(container)
    roots = {
        op
        for op in table.values()
        if is_kernel(op) or (container.name == "gpu.module" and op.name.endswith(".global"))
    }
    found = roots if len(roots) == len(table) else reachable(roots, table)
    return [op for op in table.values() if op in found]


def _is_declaration(op: Operation) -> bool:
    return op.name in FUNCTIONS and not op.regions[0].blocks


def _name_of(container: Operation, default: str = "module") -> str:
    name = container.props.get("sym_name")
    return name if isinstance(name, str) else default


def _qualified(module: str, name: str) -> str:
    return module if module.startswith(name) else f"{module}_{name}"
