"""`gpu.module` and `gpu.func`."""

from collections.abc import Sequence

from drylane.dialects import functions
from drylane.dialects.shared import declare_terminator
from drylane.ir import types
from drylane.ir.attributes import UNIT, DenseArrayAttr, DialectAttr, DictAttr
from drylane.ir.core import Operation, Value
from drylane.ir.parsing.parser import Argument, Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import ArrayOf, Int, Ints, Prop, SymbolName, TypeProp
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive

ATTRIBUTION_COUNT = "workgroup_attributions"
WORKGROUP = "#gpu.address_space<workgroup>"
_SPACES = {"workgroup": WORKGROUP, "private": "#gpu.address_space<private>"}
_KNOWN_SIZES = ("known_block_size", "known_grid_size", "known_cluster_size")


def is_kernel(function: Operation) -> bool:
    if function.name == "llvm.func" and function.props.get("CConv") == "amdgpu_kernelcc":
        return True
    is_marked = "gpu.kernel" in function.attrs or "rocdl.kernel" in function.attrs
    return is_marked and function.name in functions.FUNCTIONS


def known_size(function: Operation, of: str) -> tuple[int, ...] | None:
    """The size of the `block`, the `grid` or the `cluster` that a function is run with."""
    name = f"known_{of}_size"
    spellings = [f"gpu.{name}", name, *(["rocdl.reqd_work_group_size"] if of == "block" else [])]
    for attribute in map(function.attrs.get, spellings):
        if isinstance(attribute, DenseArrayAttr) and len(attribute.values) == 3:
            return attribute.values
    return function.props.get(name)


def attributions(op: Operation, first: int) -> dict[str, Sequence[Value]]:
    """The `workgroup` and `private` buffers, which are the body's arguments from `first` on."""
    arguments, split = op.body.arguments, first + op[ATTRIBUTION_COUNT]
    return {"workgroup": arguments[first:split], "private": arguments[split:]}


def parse_attributions(parser: Parser, draft: Draft) -> list[Argument]:
    """The optional `workgroup(%a: type {attributes})` and `private(...)`."""

    def attribution() -> tuple[Argument, DictAttr]:
        read = parser.argument(), functions.parse_optional_dictionary(parser)
        parser.origin()
        return read

    arguments: list[Argument] = []
    for keyword in _SPACES:
        found = parser.enclosed("(", attribution) if parser.accept(keyword) else []
        arguments += [argument for argument, _ in found]
        if any(attributes.entries for _, attributes in found) and draft.spec.name == "gpu.func":
            draft.props[f"{keyword}_attrib_attrs"] = tuple(attributes for _, attributes in found)
        if keyword == "workgroup":
            draft.props[ATTRIBUTION_COUNT] = len(found)
    return arguments


def spell_attributions(printer: Printer, op: Operation, first: int) -> str:
    text = ""
    for keyword, values in attributions(op, first).items():
        spelled = [printer.arguments([value]) for value in values]
        spelled = functions.with_attributes(spelled, op.props.get(f"{keyword}_attrib_attrs"))
        text += f" {keyword}({', '.join(spelled)})" if values else ""
    return text


def attributions_problem(op: Operation, first: int) -> str | None:
    if not op.regions[0].blocks:
        return "needs a body"
    if not 0 <= op[ATTRIBUTION_COUNT] <= len(op.body.arguments) - first:
        return f"needs {first + op[ATTRIBUTION_COUNT]} or more arguments in its entry block"
    for keyword, values in attributions(op, first).items():
        for type in (value.type for value in values):
            if not isinstance(type, types.MemRefType):
                return "takes only memrefs as attributions"
            if isinstance(type.space, DialectAttr) and type.space.text != _SPACES[keyword]:
                return f"needs each {keyword} attribution in {keyword} memory"
    return None


def _parse_function(parser: Parser, draft: Draft) -> None:
    start = parser.start
    signature = functions.parse_signature(parser, draft)
    if signature.inputs and not signature.arguments:
        raise parser.error("each argument of a gpu.func needs a name", start)
    draft.props["function_type"] = types.function(signature.inputs, signature.results)
    buffers = parse_attributions(parser, draft)
    if parser.accept("kernel"):
        draft.attrs["gpu.kernel"] = UNIT
    functions.parse_body(parser, draft, signature.arguments + buffers)


def _spell_function(printer: Printer, op: Operation) -> str:
    type = op["function_type"]
    text = functions.spell_signature(printer, op, type.inputs, type.results)
    text += spell_attributions(printer, op, len(type.inputs))
    text += " kernel" if "gpu.kernel" in op.attrs else ""
    return text + functions.spell_body(printer, op)


def _function_problem(op: Operation) -> str | None:
    type = op["function_type"]
    if problem := attributions_problem(op, len(type.inputs)):
        return problem
    if is_kernel(op) and type.results:
        return "is a kernel, so it cannot return values"
    for name in _KNOWN_SIZES:
        if op[name] is not None and (len(op[name]) != 3 or min(op[name]) < 1):
            return f"attribute '{name}' must have 3 positive elements"
    buffers = op.body.arguments[len(type.inputs) :]
    return functions.signature_problem(op, type.inputs, type.results, buffers)


DIRECTIVES["gpu_function"] = Directive(
    _parse_function,
    _spell_function,
    hides=f"{functions.SIGNATURE_PROPS} {ATTRIBUTION_COUNT} gpu.kernel "
    "workgroup_attrib_attrs private_attrib_attrs",
)

declare(
    "gpu.module",
    "",
    "$sym_name {<$offloadingHandler>}? {$targets}? attr-dict-with-keyword $bodyRegion",
    props={
        "sym_name": SymbolName(),
        "targets": ArrayOf(Prop(), None),
        "offloadingHandler": Prop(default=None),
    },
    regions="bodyRegion",
    traits="isolated symbol_table single_block no_terminator",
    verify=lambda op: None if op.regions[0].blocks else "needs a block",
)
declare(
    "gpu.func",
    "",
    "@gpu_function()",
    props={
        **functions.FUNCTION_PROPS,
        "function_type": TypeProp(types.FunctionType),
        "workgroup_attrib_attrs": ArrayOf(Prop(DictAttr), None),
        "private_attrib_attrs": ArrayOf(Prop(DictAttr), None),
        ATTRIBUTION_COUNT: Int(types.I64, 0),
        **{name: Ints(types.I32, None) for name in _KNOWN_SIZES},
    },
    loose=f"sym_name sym_visibility {ATTRIBUTION_COUNT}",
    regions="body",
    traits="isolated",
    parents="gpu.module",
    verify=_function_problem,
)
declare_terminator("gpu.return", parents="gpu.func", verify_in=functions.return_problem)
