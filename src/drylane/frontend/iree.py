"""The dumps of Wave and IREE, whose kernel is a `func.func` inside a `stream.executable`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from drylane.dialects import llvm_types as llvm
from drylane.frontend.launches import Launch, integer_constant
from drylane.ir.attributes import UNIT, ArrayAttr, DenseArrayAttr, StringAttr
from drylane.ir.symbols import symbol_table
from drylane.ir.types import I32, function, opaque

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from drylane.ir.affine import Expr
    from drylane.ir.core import Operation, Value

_BINDING = opaque("!stream.binding")
_GRID_TERMS = 500
"""In one expression. Each op may use the one before twice, and expressions share nothing."""
_OPERATORS = {
    "arith.addi": "+",
    "arith.muli": "*",
    "arith.ceildivsi": "ceildiv",
    "arith.ceildivui": "ceildiv",
    "arith.floordivsi": "floordiv",
    "arith.divui": "floordiv",
    "arith.divsi": "floordiv",  # sizes are not negative
}


def adopt_executable(
    executable: Operation, launches: dict[Operation, Launch]
) -> Iterator[Operation]:
    """Make each exported function a kernel, and give the modules that hold them."""
    ops = [op for block in executable.regions[0].blocks for op in block.ops]
    for module in (op for op in ops if op.name == "builtin.module"):
        table = symbol_table(module)
        module["sym_name"] = executable["sym_name"]
        for export in (op for op in ops if op.name == "stream.executable.export"):
            kernel = table.get(export["function_ref"])
            if kernel is None or kernel.name != "func.func" or not kernel.regions[0].blocks:
                raise export.error(f"exports @{export['function_ref']}, which is not defined")
            launches[kernel] = _adopt(kernel, export)
        yield module


def _adopt(kernel: Operation, export: Operation) -> Launch:
    arguments = kernel.body.arguments
    for argument in arguments:
        if argument.type is _BINDING:
            argument.type = llvm.pointer()
    kernel["function_type"] = function([a.type for a in arguments], kernel["function_type"].results)
    info = str(kernel.attrs.get("translation_info", ""))
    sizes = re.search(r"workgroup_size\s*=\s*\[([\d,\s]{1,40})\]", info, re.ASCII)
    wave = re.search(r"subgroup_size\s*=\s*(\d{1,4})", info, re.ASCII)
    block = (*map(int, re.findall(r"\d+", sizes[1])), 1, 1, 1)[:3] if sizes else None
    if block and not all(0 < size < 1 << 31 for size in block):
        raise kernel.error(f"cannot have a workgroup_size of {list(block)}")
    attrs: dict[str, Any] = {"gpu.kernel": UNIT}
    if block:
        attrs["gpu.known_block_size"] = DenseArrayAttr(I32, block)
    if "llvm_func_attrs" in info:
        attrs["passthrough"] = _function_attributes(info)
    kernel.attrs = {**kernel.attrs, **attrs}
    return Launch(_grid(export, arguments), block, wave=int(wave[1]) if wave else None)


def _function_attributes(info: str) -> ArrayAttr:
    """Those that Wave asks LLVM for, such as the waves per SIMD and the flushing of subnormals."""
    entries = info.partition("llvm_func_attrs")[2].partition("}")[0]
    pairs = re.findall(r'[{,]\s*"?([\w-]+)"?\s*=\s*"([^"]*)"', entries, re.ASCII)
    return ArrayAttr(tuple(ArrayAttr(tuple(map(StringAttr, pair))) for pair in pairs))


def _grid(export: Operation, arguments: Sequence[Value]) -> tuple[Expr, ...] | None:
    """The export's region computes it from the workload: the kernel's last index arguments."""
    if not export.regions[0].blocks:
        return None
    sizes = [i for i, argument in enumerate(arguments) if argument.type.is_index]
    workload = [value for value in export.body.arguments if value.type.is_index]
    pairs = zip(reversed(workload), reversed(sizes), strict=False)
    known: dict[Value, Expr] = {value: ("s", i) for value, i in pairs}
    for op in export.body.ops:
        if len(op.results) != 1 or not all(operand in known for operand in op.operands):
            continue
        inputs = [known[operand] for operand in op.operands]
        if (number := integer_constant(op.result)) is not None:
            known[op.result] = number
        elif op.name == "affine.apply":
            known[op.result] = _substituted(op["map"].results[0], inputs, op["map"].dimensions)
        elif op.name in _OPERATORS:
            known[op.result] = (_OPERATORS[op.name], *inputs)
        if _is_too_long(known.get(op.result, 0)):
            del known[op.result]
    counts = export.body.ops[-1].operands
    is_known = len(counts) == 3 and all(count in known for count in counts)
    return tuple(known[count] for count in counts) if is_known else None


def _is_too_long(expr: Expr) -> bool:
    terms = [expr]
    for term in terms:
        if len(terms) > _GRID_TERMS:
            return True
        terms += term[1:] if isinstance(term, tuple) else ()
    return False


def _substituted(expr: Any, inputs: list[Expr], dimensions: int) -> Expr:
    if isinstance(expr, int):
        return expr
    if len(expr) == 2:
        return inputs[expr[1] + (dimensions if expr[0] == "s" else 0)]  # type: ignore[no-any-return]
    return (expr[0], *(_substituted(side, inputs, dimensions) for side in expr[1:]))
