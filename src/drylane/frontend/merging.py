"""Gathers the kernels of several modules, and what they use, in one."""

from __future__ import annotations

from drylane.dialects.gpu.kernels import is_kernel
from drylane.ir.core import Block, Region
from drylane.ir.spec import build
from drylane.ir.symbols import reachable, references, symbol_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from drylane.diagnostics import Location
    from drylane.ir.core import Operation


def merge(containers: list[Operation], location: Location) -> Operation:
    """The ops move, and are renamed in place where two modules use one name."""
    merged: dict[str, Operation] = {}
    for container in containers:
        table = symbol_table(container)
        needed = _needed(container, table)
        renamed: dict[str, str] = {}
        for name, op in table.items():
            if op not in needed or (name in merged and _is_declaration(op)):
                continue
            if name in merged:
                stem = _qualified(container.props.get("sym_name", "module"), name)
                fresh = (f"{stem}_{i}" if i else stem for i in range(len(merged) + len(table) + 1))
                op["sym_name"] = renamed[name] = next(
                    n for n in fresh if n not in merged and n not in table
                )
            merged[op["sym_name"]] = op
        for user, prop in [found for op in needed for found in references(op)] if renamed else ():
            user[prop] = renamed.get(user[prop], user[prop])
    name = containers[0].props.get("sym_name", "kernels") if containers else "kernels"
    body = Region([Block(ops=merged.values())])
    return build("gpu.module", loc=location, regions=[body], sym_name=name)


def _needed(container: Operation, table: dict[str, Operation]) -> set[Operation]:
    """The kernels and what they use, and the globals of a `gpu.module`, which the host may use."""
    roots = {
        op
        for op in table.values()
        if is_kernel(op) or (container.name == "gpu.module" and op.name.endswith(".global"))
    }
    return roots if len(roots) == len(table) else reachable(roots, table)


def _is_declaration(op: Operation) -> bool:
    return op.name.endswith(".func") and not op.regions[0].blocks


def _qualified(module: str, name: str) -> str:
    return module if module.startswith(name) else f"{module}_{name}"
