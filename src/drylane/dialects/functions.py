"""What `func.func`, `gpu.func` and `llvm.func` have in common, and their calls and returns."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.ir.attributes import DictAttr, spell_symbol
from drylane.ir.core import Operation, Value, types_of
from drylane.ir.parsing.parser import Argument, Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import ArrayOf, Prop, Str, SymbolName
from drylane.ir.types import Type, spell_results
from drylane.ir.verifier import Scope, mismatch

FUNCTIONS = ("func.func", "gpu.func", "llvm.func")
NO_ATTRIBUTES = DictAttr({})
ATTRIBUTE_LISTS = {
    "arg_attrs": ArrayOf(Prop(DictAttr), None),
    "res_attrs": ArrayOf(Prop(DictAttr), None),
}
FUNCTION_PROPS = {"sym_name": SymbolName(), "sym_visibility": Str(None), **ATTRIBUTE_LISTS}
SIGNATURE_PROPS = "sym_name function_type arg_attrs res_attrs"
"""The properties that a signature spells."""
VISIBILITIES = ("private", "public", "nested")


class Signature:
    """`arguments` is empty where the inputs have no names, as in a declaration."""

    def __init__(self) -> None:
        self.arguments: list[Argument] = []
        self.inputs: list[Type] = []
        self.results: list[Type] = []
        self.is_variadic = False


def parse_signature(parser: Parser, draft: Draft, variadic: bool = False) -> Signature:
    """`@name(%a: i32 {attributes}) -> (f32 {attributes})`. The caller sets `function_type`."""
    signature = Signature()
    argument_attributes: list[DictAttr] = []
    result_attributes: list[DictAttr] = []

    def argument() -> None:
        if variadic and parser.accept_ellipsis():
            signature.is_variadic = True
            return
        named = bool(signature.arguments) if signature.inputs else parser.token[:1] == "%"
        if named:
            signature.arguments.append(parser.argument())
        signature.inputs.append(signature.arguments[-1][1] if named else parser.type())
        argument_attributes.append(parse_optional_dictionary(parser))
        parser.origin()

    def result() -> None:
        signature.results.append(parser.type())
        result_attributes.append(parse_optional_dictionary(parser))

    draft.props["sym_name"] = parser.symbol()
    parser.enclosed("(", argument)
    if parser.accept("->"):
        if parser.token == "(":
            parser.enclosed("(", result)
        else:
            signature.results.append(parser.type())
    for name, lists in (("arg_attrs", argument_attributes), ("res_attrs", result_attributes)):
        if any(attributes.entries for attributes in lists):
            draft.props[name] = tuple(lists)
    return signature


def parse_optional_dictionary(parser: Parser) -> DictAttr:
    return DictAttr(parser.dictionary()) if parser.token == "{" else NO_ATTRIBUTES


def parse_body(parser: Parser, draft: Draft, arguments: Sequence[Argument]) -> None:
    """The optional `attributes {...}`, and the optional body."""
    if parser.accept("attributes"):
        parser.attributes(draft)
    if parser.token == "{":
        start = parser.start
        body = parser.region(draft, arguments)
        if not body.blocks:
            raise parser.error("this body is empty; a declaration has no braces", start)
        draft.regions["body"] = [body]


def spell_signature(
    printer: Printer,
    op: Operation,
    inputs: Sequence[Type],
    results: Sequence[Type],
    variadic: bool = False,
) -> str:
    arguments = op.body.arguments[: len(inputs)] if op.regions[0].blocks else ()
    spelled = [printer.arguments([value]) for value in arguments] or [t.text for t in inputs]
    spelled = with_attributes(spelled, op["arg_attrs"]) + (["..."] if variadic else [])
    text = f"{spell_symbol(op['sym_name'])}({', '.join(spelled)})"
    if any(attributes.entries for attributes in op["res_attrs"] or ()):
        spelled = with_attributes([type.text for type in results], op["res_attrs"])
        return f"{text} -> ({', '.join(spelled)})"
    return f"{text} -> {spell_results(results)}" if results else text


def with_attributes(spelled: list[str], lists: Sequence[DictAttr] | None) -> list[str]:
    if not lists:
        return spelled
    pairs = zip(spelled, lists, strict=False)
    return [f"{text} {attributes}" if attributes.entries else text for text, attributes in pairs]


def spell_body(printer: Printer, op: Operation) -> str:
    attributes = printer.attributes(op)
    text = f" attributes {attributes}" if attributes else ""
    body = op.regions[0]
    return f"{text} {printer.region(op, body, entry_arguments=False)}" if body.blocks else text


def signature_problem(
    op: Operation, inputs: Sequence[Type], results: Sequence[Type], extra: Sequence[Value] = ()
) -> str | None:
    """`extra` is what the entry block has after the inputs."""
    for name, types in (("arg_attrs", inputs), ("res_attrs", results)):
        if op[name] is not None and len(op[name]) != len(types):
            return f"expects '{name}' to have {len(types)} entries, but it has {len(op[name])}"
    if op["sym_visibility"] not in (None, *VISIBILITIES):
        return "visibility must be private, public or nested"
    if not op.regions[0].blocks:
        return None
    expected = [*inputs, *types_of(extra)]
    return mismatch("the arguments of the entry block", expected, types_of(op.body.arguments))


def call_problem(op: Operation, inputs: Sequence[Type], results: Sequence[Type]) -> str | None:
    """Of a call whose `callee` has these types."""
    name = spell_symbol(op["callee"])
    problem = mismatch(f"the operands of {name}", inputs, types_of(op.operands))
    return problem or mismatch(f"the results of {name}", results, types_of(op.results))


def return_problem(op: Operation, scope: Scope) -> str | None:
    function = scope.ancestors[-1]
    what = f"the values returned from {spell_symbol(function['sym_name'])}"
    return mismatch(what, function["function_type"].results, types_of(op.operands))
