"""The llvm ops that stand in a module, such as functions and globals, and `addressof`."""

from drylane.dialects import functions
from drylane.dialects.llvm.control import CALL_OR_FUNCTION
from drylane.dialects.llvm.props import ALIGNMENT, Named
from drylane.dialects.llvm.values import constant_problem
from drylane.dialects.llvm_types import (
    VOID,
    LLVMFunctionType,
    array,
    is_llvm_value_type,
    llvm_function,
)
from drylane.ir.attributes import ArrayAttr, IntegerAttr, StringAttr, SymbolRefAttr, string_bytes
from drylane.ir.core import Operation
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import (
    ArrayOf,
    Bool,
    Enum,
    Int,
    Ints,
    Prop,
    Str,
    Symbol,
    SymbolName,
    TypeProp,
    Unit,
)
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I8, I32, I64
from drylane.ir.verifier import Scope

_LINKAGE = Enum(
    "external available_externally linkonce linkonce_odr weak weak_odr appending internal private "
    "extern_weak common",
    "#llvm.linkage<{}>",
    "external",
)
_SYMBOL = {
    "sym_name": SymbolName(),
    "linkage": _LINKAGE,
    "visibility_": Enum("default hidden protected", I64, "default"),
    "unnamed_addr": Enum("none local_unnamed_addr unnamed_addr", I64, "none"),
    "dso_local": Unit(),
    "alignment": ALIGNMENT,
    "section": Str(None),
    "comdat": Prop(SymbolRefAttr, None),
}
FUNCTION_OPTIONS: dict[str, Prop] = {
    **dict.fromkeys(
        ("target_cpu", "tune_cpu", "denormal_fp_math", "denormal_fp_math_f32", "fp_contract"),
        Str(None),
    ),
    **dict.fromkeys(("no_infs_fp_math", "no_nans_fp_math", "no_signed_zeros_fp_math"), Bool(None)),
}
"""The properties that LLVM has as string attributes, with hyphens for the underscores."""


def _parse_function(parser: Parser, draft: Draft) -> None:
    signature = functions.parse_signature(parser, draft, variadic=True)
    if len(signature.results) > 1:
        message = "an llvm.func has at most one result"
        raise parser.error(message, draft.position)
    result = signature.results[0] if signature.results else VOID
    draft.props["function_type"] = llvm_function(result, signature.inputs, signature.is_variadic)
    if parser.accept("comdat"):
        parser.expect("(")
        draft.props["comdat"] = parser.symbol_reference()
        parser.expect(")")
    functions.parse_body(parser, draft, signature.arguments)


def _spell_function(printer: Printer, op: Operation) -> str:
    type = op["function_type"]
    signature = functions.spell_signature(printer, op, type.inputs, type.results, type.is_variadic)
    comdat = f" comdat({op['comdat']})" if op["comdat"] else ""
    return signature + comdat + functions.spell_body(printer, op)


def _function_problem(op: Operation) -> str | None:
    type = op["function_type"]
    for part in (*type.inputs, *type.results):
        if not is_llvm_value_type(part):
            return f"expected LLVM types for the arguments and the result, but got '{part}'"
    if op["linkage"] in ("common", "appending"):
        return f"has '{op['linkage']}' linkage, which is only for globals"
    if not op.regions[0].blocks and op["linkage"] not in ("external", "extern_weak"):
        return "has no body, so its linkage is 'external' or 'extern_weak'"
    if op["no_inline"] and op["always_inline"]:
        return "cannot be both no_inline and always_inline"
    if op["optimize_none"] and not op["no_inline"]:
        return "needs no_inline beside optimize_none"
    return functions.signature_problem(op, type.inputs, type.results)


def _parse_linkage(parser: Parser, draft: Draft, name: str) -> None:
    if _LINKAGE.starts(parser):
        draft.props[name] = _LINKAGE.parse(parser)


def _parse_value(parser: Parser, draft: Draft, name: str) -> None:
    if parser.token != ")":
        draft.props[name] = parser.attribute()


def _parse_global(parser: Parser, draft: Draft) -> None:
    """The dictionary and the type, which a string may leave out."""
    if parser.token == "{":
        parser.attributes(draft)
    value = draft.props.get("value")
    if isinstance(value, StringAttr) and parser.token != ":":
        draft.props["global_type"] = array(len(string_bytes(value.value)), I8)
    else:
        parser.expect(":")
        draft.props["global_type"] = parser.type()


def _spell_global(printer: Printer, op: Operation) -> str:
    shown = op.like(())
    shown.attrs = {**op.attrs, "addr_space": IntegerAttr(op["addr_space"], I32)}
    type = "" if isinstance(op["value"], StringAttr) else f" : {op['global_type']}"
    return printer.attributes(shown) + type


def _global_problem(op: Operation) -> str | None:
    type, value = op["global_type"], op["value"]
    if not is_llvm_value_type(type):
        return f"cannot hold {type}"
    if value and op.regions[0].blocks:
        return "takes its first value from an attribute or a region, not from both"
    if isinstance(value, StringAttr):
        return constant_problem(value, type)
    return None


def _selectors_problem(op: Operation) -> str | None:
    if op.regions[0].blocks and all(inner.name == "llvm.comdat_selector" for inner in op.body.ops):
        return None
    return "needs a block, of nothing but 'llvm.comdat_selector' ops"


def _comdat_problem(op: Operation, scope: Scope) -> str | None:
    if op["comdat"] is None:
        return None
    selector = scope.symbol(*op["comdat"].path)
    if selector is None or selector.name != "llvm.comdat_selector":
        return f"expected comdat symbol, but {op['comdat']} is no 'llvm.comdat_selector'"
    if op["linkage"] == "external" and not (op.regions[0].blocks or op.props.get("value")):
        return "is a declaration, which cannot be in a comdat"
    return None


def _address_problem(op: Operation, scope: Scope) -> str | None:
    symbol = scope.symbol(op["global_name"])
    if symbol is None or symbol.name not in ("llvm.mlir.global", "llvm.func"):
        return "names no llvm.mlir.global or llvm.func of this module"
    if op.result.type.space != symbol.props.get("addr_space", 0):  # type: ignore[attr-defined]
        return "needs a pointer into the address space of its global"
    return None


DIRECTIVES["llvm_function"] = Directive(
    _parse_function, _spell_function, hides=f"{functions.SIGNATURE_PROPS} comdat"
)
DIRECTIVES["llvm_linkage"] = Directive(_parse_linkage, lambda printer, op, name: op[name])
DIRECTIVES["llvm_value"] = Directive(_parse_value, lambda printer, op, name: str(op[name] or ""))
DIRECTIVES["llvm_global"] = Directive(_parse_global, _spell_global, hides="global_type")

declare(
    "llvm.func",
    "",
    "{$linkage}? {$visibility_}? {$unnamed_addr}? {$CConv}? @llvm_function()",
    props={
        **functions.FUNCTION_PROPS,
        **_SYMBOL,
        **CALL_OR_FUNCTION,
        **FUNCTION_OPTIONS,
        "function_type": TypeProp(LLVMFunctionType),
        "optimize_none": Unit(),
        "passthrough": Prop(ArrayAttr, None),
        "target_features": Named("target_features"),
        "frame_pointer": Named("framePointerKind"),
        "reqd_work_group_size": Ints(I32, None),
        "work_group_size_hint": Ints(I32, None),
    },
    regions="body",
    traits="isolated",
    verify=_function_problem,
    verify_in=_comdat_problem,
)
declare(
    "llvm.mlir.global",
    "",
    "@llvm_linkage($linkage) {$visibility_}? {thread_local$thread_local_}? {$unnamed_addr}?"
    " {constant$constant}? $sym_name(@llvm_value($value)) {comdat($comdat)}?"
    " @llvm_global() {$initializer}?",
    props={
        **_SYMBOL,
        "global_type": TypeProp(),
        "value": Prop(default=None),
        "constant": Unit(),
        "thread_local_": Unit(),
        "externally_initialized": Unit(),
        "addr_space": Int(I32, 0, among=range(1 << 24)),
    },
    regions="initializer",
    traits="isolated single_block",
    ends_with="llvm.return",
    verify=_global_problem,
    verify_in=_comdat_problem,
)
declare(
    "llvm.mlir.addressof",
    "-> res: pointer",
    "$global_name attr-dict : type($res)",
    props={"global_name": Symbol()},
    verify_in=_address_problem,
    effect="none",
)
declare(
    "llvm.comdat",
    "",
    "$sym_name $body attr-dict",
    props={"sym_name": SymbolName()},
    regions="body",
    traits="isolated symbol_table single_block no_terminator",
    verify=_selectors_problem,
)
declare(
    "llvm.comdat_selector",
    "",
    "$sym_name $comdat attr-dict",
    props={
        "sym_name": SymbolName(),
        "comdat": Enum("any exactmatch largest nodeduplicate samesize", I64),
    },
    parents="llvm.comdat",
)
declare(
    "llvm.module_flags", "", "$flags attr-dict", props={"flags": ArrayOf(Named("mlir.module_flag"))}
)
