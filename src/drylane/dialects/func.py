"""The func dialect."""

from drylane.dialects import functions
from drylane.dialects.shared import declare_terminator
from drylane.ir import types
from drylane.ir.core import Operation, types_of
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Symbol, TypeProp, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.verifier import Scope, mismatch


def _parse_function(parser: Parser, draft: Draft) -> None:
    if parser.token in functions.VISIBILITIES:
        draft.props["sym_visibility"] = parser.advance()
    signature = functions.parse_signature(parser, draft)
    draft.props["function_type"] = types.function(signature.inputs, signature.results)
    functions.parse_body(parser, draft, signature.arguments)


def _spell_function(printer: Printer, op: Operation) -> str:
    type = op["function_type"]
    visibility = f"{op['sym_visibility']} " if op["sym_visibility"] else ""
    signature = functions.spell_signature(printer, op, type.inputs, type.results)
    return visibility + signature + functions.spell_body(printer, op)


def _function_problem(op: Operation) -> str | None:
    if not op.regions[0].blocks and op["sym_visibility"] in (None, "public"):
        return "has no body, so it must be private"
    return functions.signature_problem(op, op["function_type"].inputs, op["function_type"].results)


def _call_problem(op: Operation, scope: Scope) -> str | None:
    callee = scope.symbol(op["callee"])
    if callee is None or callee.name not in ("func.func", "gpu.func"):
        return f"calls '{op['callee']}', which is no func.func of this module"
    type = callee["function_type"]
    return functions.call_problem(op, type.inputs, type.results)


def _constant_problem(op: Operation, scope: Scope) -> str | None:
    function = scope.symbol(op["value"])
    if function is None or function.name != "func.func":
        return f"names '{op['value']}', which is no func.func of this module"
    return mismatch("the result", [function["function_type"]], types_of(op.results))


DIRECTIVES["function"] = Directive(
    _parse_function, _spell_function, hides=f"{functions.SIGNATURE_PROPS} sym_visibility"
)

declare(
    "func.func",
    "",
    "@function()",
    props={
        **functions.FUNCTION_PROPS,
        "function_type": TypeProp(types.FunctionType),
        "no_inline": Unit(),
    },
    regions="body",
    traits="isolated",
    dialect="func",
    verify=_function_problem,
)
declare_terminator("func.return", parents="func.func", verify_in=functions.return_problem)
declare(
    "func.call",
    "arguments* -> returned*",
    "$callee($arguments) attr-dict : functional-type($arguments, results)",
    props={"callee": Symbol(), **functions.ATTRIBUTE_LISTS, "no_inline": Unit()},
    verify_in=_call_problem,
)
declare(
    "func.call_indirect",
    "callee: function, arguments* -> returned*",
    "$callee($arguments) attr-dict : type($callee)",
    props=functions.ATTRIBUTE_LISTS,
    derive={
        "arguments": lambda known: known["callee"].inputs,
        "returned": lambda known: known["callee"].results,
    },
)
declare(
    "func.constant",
    "-> result",
    "attr-dict $value : type($result)",
    props={"value": Symbol()},
    effect="none",
    verify_in=_constant_problem,
    names="f",
)
