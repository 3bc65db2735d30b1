"""The llvm ops that pass control: branches, calls and inline assembly."""

from collections.abc import Container

from drylane.dialects import cf, functions
from drylane.dialects.llvm.props import (
    ACCESS,
    CALLING_CONVENTION,
    FAST_MATH,
    MEMORY_EFFECTS,
    TAIL_CALL,
    Named,
)
from drylane.dialects.llvm_types import VOID, LLVMFunctionType, PointerType
from drylane.ir.attributes import ArrayAttr, DenseAttr, DictAttr, spell_symbol
from drylane.ir.core import Operation, types_of
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import ArrayOf, Enum, Ints, Prop, Str, Symbol, TypeProp, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I32, I64, Type
from drylane.ir.verifier import Scope, mismatch

_LOOP = {"loop_annotation": Named("loop_annotation")}
_WEIGHTS = {"branch_weights": Ints(I32, None)}


def _parse_cases(parser: Parser, draft: Draft) -> None:
    parser.expect("[")
    cf.parse_cases(parser, draft, draft.types["value"][0], first=parser.token != "]")
    parser.expect("]")


def _spell_cases(printer: Printer, op: Operation) -> str:
    return f"[{cf.spell_cases(printer, op).removeprefix(',')}]"


def _return_problem(op: Operation, scope: Scope) -> str | None:
    parent = scope.ancestors[-1]
    if parent.name == "llvm.mlir.global":
        return mismatch("the initial value", [parent["global_type"]], types_of(op.operands))
    return functions.return_problem(op, scope) if parent.name == "llvm.func" else None


DIRECTIVES["llvm_cases"] = Directive(
    _parse_cases, _spell_cases, hides="case_values case_operand_segments"
)

declare(
    "llvm.br",
    "destOperands*: llvm",
    "$dest attr-dict",
    props=_LOOP,
    successors="dest(destOperands)",
    traits="terminator",
)
declare(
    "llvm.cond_br",
    "condition: i1, trueDestOperands*: llvm, falseDestOperands*: llvm",
    "$condition {weights($branch_weights)}?, $trueDest, $falseDest attr-dict",
    props={**_WEIGHTS, **_LOOP},
    successors="trueDest(trueDestOperands), falseDest(falseDestOperands)",
    traits="terminator",
    verify=cf.weights_problem,
)
declare(
    "llvm.switch",
    "value: int, defaultOperands*, caseOperands*",
    "$value : type($value), $default @llvm_cases() attr-dict",
    props={"case_values": Prop(DenseAttr, None), "case_operand_segments": Ints(I32), **_WEIGHTS},
    successors="default(defaultOperands), cases(caseOperands / case_operand_segments)",
    traits="terminator",
    verify=lambda op: cf.switch_problem(op) or cf.weights_problem(op),
)
declare(
    "llvm.return",
    "arg?: llvm",
    "attr-dict {$arg : type($arg)}?",
    traits="terminator",
    verify_in=_return_problem,
)
declare("llvm.unreachable", "", "attr-dict", traits="terminator")


def _is_indirect(name: str, props: Container[str]) -> bool:
    return name == "llvm.call" and "callee" not in props


def _parse_callee(parser: Parser, draft: Draft) -> None:
    pointer = [parser.use()] if parser.token[:1] == "%" else []
    if not pointer:
        draft.props["callee"] = parser.symbol()
    draft.operands["callee_operands"] = pointer + parser.enclosed("(", parser.use)


def _spell_callee(printer: Printer, op: Operation) -> str:
    if op["callee"] is None:
        return f"{printer.value(op.operands[0])}({printer.values(op.operands[1:])})"
    return f"{spell_symbol(op['callee'])}({printer.values(op.operands)})"


def _parse_call_type(parser: Parser, draft: Draft) -> None:
    """`(i32 {attributes}) -> (f32 {attributes})`, after the pointer's type in an indirect call."""

    def entry() -> tuple[Type, DictAttr]:
        return parser.type(), functions.parse_optional_dictionary(parser)

    pointer = []
    if _is_indirect(draft.spec.name, draft.props):
        pointer = [parser.type()]
        parser.expect(",")
    inputs = parser.enclosed("(", entry)
    parser.expect("->")
    if parser.token == "(":
        results = parser.enclosed("(", entry)
    else:
        results = [(parser.type(), functions.NO_ATTRIBUTES)]
    for name, entries in (("arg_attrs", inputs), ("res_attrs", results)):
        if any(attributes.entries for _, attributes in entries):
            draft.props[name] = tuple([attributes for _, attributes in entries])
    parser.distribute(draft, "operands", pointer + [type for type, _ in inputs])
    parser.distribute(draft, "results", [type for type, _ in results if type is not VOID])
    if parser.token == "{":  # where MLIR 19 and earlier put an intrinsic's attributes
        parser.attributes(draft)


def _spell_call_type(printer: Printer, op: Operation) -> str:
    inputs = [value.type.text for value in op.operands]
    pointer = f"{inputs.pop(0)}, " if _is_indirect(op.name, op.props) else ""
    inputs = functions.with_attributes(inputs, op["arg_attrs"])
    results = functions.with_attributes([value.type.text for value in op.results], op["res_attrs"])
    result = results[0] if results and not op["res_attrs"] else f"({''.join(results)})"
    return f"{pointer}({', '.join(inputs)}) -> {result}"


def lacks_signs(call: Operation) -> bool:
    """Whether it calls a float WMMA of gfx1250 as LLVM 23 does, which has dropped two flags."""
    name = call.props.get("intrin", "")
    shapes = (".16x16x4.f32", ".16x16x32.f16", ".16x16x32.bf16")
    is_wmma = name.startswith("llvm.amdgcn.wmma.") and any(shape in name for shape in shapes)
    return is_wmma and len(call.operands) == 6


def has_fifth_group(call: Operation) -> bool:
    """Whether it calls a tensor copy as LLVM 23 does, with more words, which no chip reads."""
    names = "llvm.amdgcn.tensor.load.to.lds", "llvm.amdgcn.tensor.store.from.lds"
    return call.props.get("intrin") in names and len(call.operands) == 6


def _call_problem(op: Operation) -> str | None:
    if op["op_bundle_operands"] or op["op_bundle_sizes"]:
        return "has operand bundles, which nothing on an AMD GPU takes"
    indirect = _is_indirect(op.name, op.props)
    if indirect and not (op.operands and isinstance(op.operands[0].type, PointerType)):
        return "names no function, so its first operand must be a pointer"
    for name, count in (("arg_attrs", len(op.operands) - indirect), ("res_attrs", len(op.results))):
        if op[name] and len(op[name]) != count:
            return f"expects '{name}' to have {count} entries, but it has {len(op[name])}"
    if op.name == "llvm.call_intrinsic" and not op["intrin"].startswith("llvm."):
        return "takes only names of the form llvm.*"
    if lacks_signs(op):
        return "needs an i1 before each of its first two matrices"
    if has_fifth_group(op):
        return "takes four groups of words, not five"
    return None


def _callee_problem(op: Operation, scope: Scope) -> str | None:
    if op["callee"] is None:
        return None
    callee = scope.symbol(op["callee"])
    if callee is None:
        return f"calls '{op['callee']}', which this module lacks"
    if callee.name != "llvm.func":
        return f"calls '{op['callee']}', which is no llvm.func"
    type = callee["function_type"]
    inputs = list(type.inputs)
    if type.is_variadic:
        if op["var_callee_type"] is not type:
            return f"calls a variadic function, so it needs vararg({type})"
        inputs += types_of(op.operands[len(inputs) :])
    return functions.call_problem(op, inputs, type.results)


DIRECTIVES["llvm_callee"] = Directive(_parse_callee, _spell_callee, hides="callee")
DIRECTIVES["llvm_call_type"] = Directive(
    _parse_call_type, _spell_call_type, hides="arg_attrs res_attrs"
)

BUNDLES = {"op_bundle_sizes": Ints(I32, ()), "op_bundle_tags": ArrayOf(Str(), None)}
CALL_HINTS = {
    "convergent": "convergent",
    "no_unwind": "nounwind",
    "will_return": "willreturn",
    "no_inline": "noinline",
    "always_inline": "alwaysinline",
    "inline_hint": "inlinehint",
}
"""The unit properties of both calls and functions, and the attribute that each is in LLVM."""
CALL_OR_FUNCTION = {
    "CConv": CALLING_CONVENTION,
    "memory_effects": MEMORY_EFFECTS,
    **dict.fromkeys(CALL_HINTS, Unit()),
}

declare(
    "llvm.call",
    "callee_operands*: llvm, op_bundle_operands* -> result?: llvm",
    "{$CConv}? {$TailCallKind}? @llvm_callee() {vararg($var_callee_type)}?"
    " attr-dict : @llvm_call_type()",
    props={
        "callee": Symbol(None),
        "var_callee_type": TypeProp(LLVMFunctionType, None),
        "TailCallKind": TAIL_CALL,
        **CALL_OR_FUNCTION,
        **FAST_MATH,
        **BUNDLES,
        **functions.ATTRIBUTE_LISTS,
        **ACCESS,
    },
    verify=_call_problem,
    verify_in=_callee_problem,
)
declare(
    "llvm.call_intrinsic",
    "args*: llvm, op_bundle_operands* -> result?: llvm",
    "$intrin($args) attr-dict : @llvm_call_type()",
    props={"intrin": Str(), **FAST_MATH, **BUNDLES, **functions.ATTRIBUTE_LISTS},
    verify=_call_problem,
)
declare(
    "llvm.inline_asm",
    "args*: llvm -> res?: llvm|!llvm.void",
    "{has_side_effects$has_side_effects}? {is_align_stack$is_align_stack}?"
    " {tail_call_kind = <$tail_call_kind>}? {asm_dialect = $asm_dialect}?"
    " {operand_attrs = $operand_attrs}? attr-dict $asm_string, $constraints $args"
    " : functional-type(operands, results)",
    props={
        "asm_string": Str(),
        "constraints": Str(),
        "has_side_effects": Unit(),
        "is_align_stack": Unit(),
        "tail_call_kind": TAIL_CALL,
        "asm_dialect": Enum("att intel", I64, None),
        "operand_attrs": Prop(ArrayAttr, None),
    },
)
