"""The memref ops that set memory aside."""

from drylane.dialects.shared import ALIGNMENT, declare_terminator
from drylane.dialects.structured import alternatives_problem
from drylane.ir.attributes import UNIT, DenseAttr, OpaqueAttr
from drylane.ir.core import Operation, types_of
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Prop, Str, Symbol, SymbolName, TypeProp, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import DYNAMIC, MemRefType, tensor
from drylane.ir.verifier import Scope, mismatch


def _allocation_problem(op: Operation) -> str | None:
    type = op["memref"].type
    if len(op["dynamicSizes"]) != type.shape.count(DYNAMIC):
        return "needs an operand for each '?' in its shape"
    if op["symbolOperands"] and not type.layout:
        return f"has symbol operands, but {type} has no layout that could take them"
    return None


def _parse_initial_value(parser: Parser, draft: Draft, name: str) -> None:
    type = draft.props["type"]
    if parser.accept("uninitialized"):
        draft.props[name] = UNIT
    elif parser.token == "dense":
        draft.props[name] = parser.dense(tensor(type.shape, type.element))
    elif parser.token == "dense_resource":
        draft.props[name] = parser.resource(tensor(type.shape, type.element))
    else:
        raise parser.expected("'uninitialized' or a dense constant")


def _spell_initial_value(printer: Printer, op: Operation, name: str) -> str:
    value = op[name]
    if isinstance(value, DenseAttr):
        return value.literal
    return "uninitialized" if value is UNIT else str(value).partition(" : ")[0]


def _global_problem(op: Operation) -> str | None:
    type, value = op["type"], op["initial_value"]
    if type.count < 0:
        return f"needs a memref with no '?' in its shape, not {type}"
    if isinstance(value, DenseAttr):
        return mismatch("the initial value", [tensor(type.shape, type.element)], [value.type])
    return None if value is None or isinstance(value, OpaqueAttr) else "has a wrong initial value"


def _get_global_problem(op: Operation, scope: Scope) -> str | None:
    found = scope.symbol(op["name"])
    if found is None or found.name != "memref.global":
        return f"names '{op['name']}', which is no memref.global of this module"
    return mismatch("the result", [found["type"]], types_of(op.results))


DIRECTIVES["initial_value"] = Directive(_parse_initial_value, _spell_initial_value)

for _name in ("alloc", "alloca"):
    declare(
        f"memref.{_name}",
        "dynamicSizes*: index, symbolOperands*: index -> memref: memref",
        "($dynamicSizes){[$symbolOperands]}? attr-dict : type($memref)",
        props={"alignment": ALIGNMENT},
        effect="read",
        verify=_allocation_problem,
        names=_name,
    )
declare("memref.dealloc", "memref: memref|unranked_memref", "$memref attr-dict : type($memref)")
declare(
    "memref.alloca_scope",
    "-> results*",
    "@arrow_types() $bodyRegion attr-dict",
    regions="bodyRegion",
    traits="single_block",
    ends_with="~memref.alloca_scope.return",
    verify=alternatives_problem,
)
declare_terminator("memref.alloca_scope.return", parents="memref.alloca_scope")
declare(
    "memref.global",
    "",
    "{$sym_visibility}? {constant$constant}? $sym_name : $type"
    " {= @initial_value($initial_value)}? attr-dict",
    props={
        "sym_name": SymbolName(),
        "sym_visibility": Str(None),
        "type": TypeProp(MemRefType),
        "initial_value": Prop(default=None),
        "constant": Unit(),
        "alignment": ALIGNMENT,
    },
    verify=_global_problem,
)
declare(
    "memref.get_global",
    "-> result: memref",
    "$name : type($result) attr-dict",
    props={"name": Symbol()},
    effect="none",
    verify_in=_get_global_problem,
)
