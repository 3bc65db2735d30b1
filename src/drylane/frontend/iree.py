"""The dumps of Wave and IREE, whose kernel is a `func.func` inside a `stream.executable`."""

from __future__ import annotations

import re

from drylane.dialects import functions
from drylane.dialects import llvm_types as llvm
from drylane.frontend.launches import Launch, integer_constant
from drylane.ir.attributes import UNIT, DenseArrayAttr, IntegerAttr
from drylane.ir.props import Int, Str, Symbol, SymbolName
from drylane.ir.spec import declare
from drylane.ir.symbols import symbol_table
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import DYNAMIC, I8, I32, INDEX, function, opaque, spell
from drylane.lowering import memory
from drylane.lowering.rules import lowers, rewrites

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from drylane.ir.affine import Expr
    from drylane.ir.core import Operation, Value
    from drylane.ir.parser import Draft, Parser
    from drylane.ir.printer import Printer
    from drylane.lowering.builder import Builder
    from drylane.lowering.representation import MemRef

_BINDING = opaque("!stream.binding")
_DISPATCH_OPS = {
    "stream.dispatch.workgroup.id": "gpu.block_id",
    "stream.dispatch.workgroup.count": "gpu.grid_dim",
    "stream.dispatch.workgroup.size": "gpu.block_dim",
}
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

# The few ops of the stream dialect that stand around a kernel or in it


def _parse_visibility(parser: Parser, draft: Draft) -> None:
    if parser.token in functions.VISIBILITIES:
        draft.props["sym_visibility"] = parser.advance()


def _parse_export(parser: Parser, draft: Draft) -> None:
    name = exported = parser.symbol()
    if parser.accept("as"):
        parser.expect("(")
        exported = parser.string()
        parser.expect(")")
    draft.props.update(function_ref=name, sym_name=exported)
    if parser.accept("workgroups"):
        arguments = parser.enclosed("(", parser.argument)
        parser.expect("->")
        parser.result_types()
        draft.regions["workgroup_count"] = [parser.region(draft, arguments)]


def _spell_export(printer: Printer, op: Operation) -> str:
    props, name = op.spec.props, op["function_ref"]
    text = props["function_ref"].spell(name)
    if op["sym_name"] != name:
        text += f" as({Str().spell(op['sym_name'])})"
    if op.regions[0].blocks:
        counts = spell(value.type for value in op.body.ops[-1].operands)
        text += f" workgroups({printer.arguments(op.body.arguments)}) -> ({counts}) "
        text += printer.region(op, op.regions[0], entry_arguments=False)
    return text


def _parse_dimensions(parser: Parser, draft: Draft, name: str) -> None:
    if parser.token == "{" and parser.text[parser.end : parser.end + 1] == "%":
        draft.operands[name] = parser.enclosed("{", parser.use)


def _subspan_problem(op: Operation) -> str | None:
    wanted = op.result.type.shape.count(DYNAMIC)
    return None if len(op["dynamic_dims"]) == wanted else f"needs {wanted} dynamic sizes"


DIRECTIVES["visibility"] = Directive(
    _parse_visibility, lambda printer, op: op["sym_visibility"] or "", hides="sym_visibility"
)
DIRECTIVES["export"] = Directive(_parse_export, _spell_export, hides="sym_name function_ref")
DIRECTIVES["in_braces"] = Directive(
    _parse_dimensions,
    lambda printer, op, name: f"{{{printer.values(op[name])}}}" if op[name] else "",
)
_SYMBOL = {"sym_name": SymbolName(), "sym_visibility": Str(None)}

declare(
    "stream.executable",
    "",
    "@visibility() $sym_name attr-dict-with-keyword $body",
    props=_SYMBOL,
    regions="body",
    traits="isolated symbol_table single_block no_terminator",
)
declare(
    "stream.executable.export",
    "",
    "@visibility() @export() attr-dict-with-keyword",
    props={**_SYMBOL, "function_ref": Symbol()},
    regions="workgroup_count",
    traits="isolated single_block",
)
declare("stream.return", "values*", "attr-dict {$values : type($values)}?", traits="terminator")
declare(
    "stream.binding.subspan",
    "binding, byte_offset: index, dynamic_dims*: index -> result: memref",
    "$binding[$byte_offset] : type($binding) -> type($result)@in_braces($dynamic_dims) attr-dict",
    effect="none",
    verify=_subspan_problem,
)
for _name in _DISPATCH_OPS:
    declare(
        _name,
        "-> result: index",
        "[$dimension] attr-dict : type($result)",
        props={"dimension": Int(INDEX, among=range(3))},
        effect="none",
    )


@lowers("stream.binding.subspan")
def _subspan(op: Operation, b: Builder) -> MemRef:
    type, binding = op["result"].type, b[op["binding"]]
    if not isinstance(binding.type, llvm.PointerType):
        raise op.error("needs one of the kernel's bindings")
    start = memory.advance(b, binding, b[op["byte_offset"]], I8)
    sizes = b.sizes_of(type, b.each(op["dynamic_dims"]))
    return b.memref_of(type, memory.in_space(b, start, b.pointer_type(type)), sizes=sizes)


@rewrites(*_DISPATCH_OPS)
def _workgroup(op: Operation, b: Builder) -> Value:
    return b.op(_DISPATCH_OPS[op.name], dimension="xyz"[op["dimension"]]).result


# From an executable to kernels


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
    for name, value in re.findall(r'"amdgpu-(waves-per-eu)"\s*=\s*"(\d{1,2})"', info):
        attrs[f"rocdl.{name.replace('-', '_')}"] = IntegerAttr(int(value), I32)
    kernel.attrs = {**kernel.attrs, **attrs}
    return Launch(_grid(export, arguments), block, wave=int(wave[1]) if wave else None)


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
