"""Turns each `gpu.launch` into a kernel in a `gpu.module` of its own, and a `gpu.launch_func`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.dialects.gpu.host import launch_argument_count, size_names
from drylane.dialects.gpu.kernels import ATTRIBUTION_COUNT
from drylane.frontend.launches import CONSTANTS, constant_sizes
from drylane.ir.attributes import UNIT, SymbolRefAttr
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.spec import build
from drylane.ir.symbols import FreshNames, reachable, symbol_table
from drylane.ir.types import function

if TYPE_CHECKING:
    from collections.abc import Iterator

_ID_OPS = ("block_id", "thread_id", "grid_dim", "block_dim", "cluster_id", "cluster_dim")
"""What the arguments of a launch's body are, three at a time."""


def outline_launches(module: Operation, sink_constants: bool = False) -> None:
    """The values that a body takes from outside become arguments, in the order of first use."""
    table = symbol_table(module)
    fresh = FreshNames(table)
    ops: list[Operation] = []
    for host in module.body.ops:
        ops.append(host)
        if host.name == "gpu.launch":
            raise host.error("must stand in a function")
        for block, i in _launches_in(host):
            launch, stem = block.ops[i], host.props.get("sym_name")
            name = launch["function"] or f"{stem if isinstance(stem, str) else 'main'}_kernel"
            kernel, captured = _kernel(launch, name, sink_constants)
            ops.append(_module_of(kernel, fresh(launch["module"] or name), table))
            path = ops[-1]["sym_name"], kernel["sym_name"]
            block.ops[i] = _call(launch, SymbolRefAttr(*path), captured)
            module.attrs = {**module.attrs, "gpu.container_module": UNIT}
    module.body.ops = ops


def _launches_in(host: Operation) -> Iterator[tuple[Block, int]]:
    """Not those of other modules, nor one inside another: a kernel cannot launch."""
    if "symbol_table" in host.spec.traits:
        return
    for block in (block for region in host.regions for block in region.blocks):
        for i, op in enumerate(block.ops):
            if op.name == "gpu.launch":
                yield block, i
            elif op.regions:
                yield from _launches_in(op)


def _kernel(launch: Operation, name: str, sink_constants: bool) -> tuple[Operation, list[Value]]:
    inside = launch.walk()[1:]
    blocks = [block for op in (launch, *inside) for region in op.regions for block in region.blocks]
    defined = {v for block in blocks for v in block.arguments} | {
        v for op in inside for v in op.results
    }
    captured, prologue, replacements = [], [], {}
    for value in dict.fromkeys(v for op in inside for v in op.operands if v not in defined):
        if sink_constants and value.op and value.op.name in CONSTANTS:
            prologue.append(value.op.like(()))
            replacements[value] = prologue[-1].result
        else:
            captured.append(value)
            replacements[value] = Value(value.type)
            replacements[value].name = value.name
    entry, count = launch.body, launch_argument_count(launch)
    used = {value for op in inside for value in op.operands}
    for i, argument in enumerate(entry.arguments[:count]):
        if argument in used or not sink_constants:
            prologue.append(build(f"gpu.{_ID_OPS[i // 3]}", loc=launch.loc, dimension="xyz"[i % 3]))
            replacements[argument] = prologue[-1].result
    entry.arguments = [*(replacements[value] for value in captured), *entry.arguments[count:]]
    entry.ops[:0] = prologue
    for block in launch.regions[0].blocks:
        if block.ops[-1].name == "gpu.terminator":
            block.ops[-1] = build("gpu.return", loc=block.ops[-1].loc)
    kernel = build(
        "gpu.func",
        loc=launch.loc,
        regions=launch.regions,
        sym_name=name,
        function_type=function(types_of(captured), ()),
        known_block_size=constant_sizes(launch, "block"),
        known_grid_size=constant_sizes(launch, "grid"),
        **{ATTRIBUTION_COUNT: launch[ATTRIBUTION_COUNT]},
    )
    kernel.attrs = {"gpu.kernel": UNIT}
    kernel.replace_uses(replacements)
    return kernel, captured


def _module_of(kernel: Operation, name: str, table: dict[str, Operation]) -> Operation:
    """It holds a copy of each function and global of the host that the kernel uses."""
    _, *used = reachable([kernel], table)
    kernel["sym_name"] = FreshNames({op["sym_name"] for op in used})(kernel["sym_name"])
    body = Block(ops=[kernel, *(op.clone() for op in used)])
    table[name] = build("gpu.module", loc=kernel.loc, regions=[Region([body])], sym_name=name)
    return table[name]


def _call(launch: Operation, kernel: SymbolRefAttr, arguments: list[Value]) -> Operation:
    sizes = [launch[name] for level in ("grid", "block", "cluster") for name in size_names(level)]
    operands = launch["asyncDependencies"], *sizes, launch["dynamicSharedMemorySize"], arguments
    call = build("gpu.launch_func", *operands, to=(), loc=launch.loc, kernel=kernel)
    call.results = launch.results
    for token in call.results:
        token.op = call
    return call
