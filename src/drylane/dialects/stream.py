"""The few ops of IREE's stream dialect that stand around a kernel or in it."""

from drylane.dialects import functions
from drylane.dialects.shared import declare_terminator
from drylane.ir.core import Operation
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Int, Str, Symbol, SymbolName
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import DYNAMIC, INDEX, spell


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
    traits="downstream isolated symbol_table single_block no_terminator",
)
declare(
    "stream.executable.export",
    "",
    "@visibility() @export() attr-dict-with-keyword",
    props={**_SYMBOL, "function_ref": Symbol()},
    regions="workgroup_count",
    traits="downstream isolated single_block",
)
declare_terminator("stream.return", traits="downstream")
declare(
    "stream.binding.subspan",
    "binding, byte_offset: index, dynamic_dims*: index -> result: memref",
    "$binding[$byte_offset] : type($binding) -> type($result)@in_braces($dynamic_dims) attr-dict",
    effect="none",
    traits="downstream",
    verify=_subspan_problem,
)
for _name in ("id", "count", "size"):
    declare(
        f"stream.dispatch.workgroup.{_name}",
        "-> result: index",
        "[$dimension] attr-dict : type($result)",
        props={"dimension": Int(INDEX, among=range(3))},
        effect="none",
        traits="downstream",
    )
