"""A whole module: its header, its symbols in order, and the tables at its end."""

from __future__ import annotations

from drylane.ir.attributes import DenseAttr, IntegerAttr, StringAttr, quoted, split_outside_brackets
from drylane.ir.core import Operation
from drylane.ir.runtime import building_ir
from drylane.llvmir.calls import untranslatable
from drylane.llvmir.functions import comdat_name, write_function
from drylane.llvmir.spelling import global_name
from drylane.llvmir.writer import Writer
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError, listed
from drylane.target import Target

_TRIPLE = "amdgcn-amd-amdhsa"
_LAYOUT = (
    "p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-{}"
    "-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512"
    "-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
)
DATA_LAYOUTS = {
    18: "e-" + _LAYOUT.format("p8:128:128"),
    22: "e-m:e-" + _LAYOUT.format("p8:128:128:128:48"),
}
LLVM_VERSIONS = tuple(DATA_LAYOUTS)
_MODULES = ("builtin.module", "gpu.module")
_FLAG_BEHAVIOURS = (
    "error", "warning", "require", "override", "append", "append_unique", "max", "min",
)  # fmt: skip
"""LLVM numbers them from 1."""


def translate(
    module: Operation,
    *,
    llvm_version: int = 22,
    target: Target | None = None,
    code_object_version: int | None = None,
    debug: bool = False,
) -> str:
    """The LLVM IR of a `builtin.module` or a `gpu.module` that holds only llvm and rocdl ops.

    With a `target` the IR names its triple, its data layout, its chip and its wave size. `debug`
    adds line tables that point into the file that the ops were read from.
    """
    if llvm_version not in LLVM_VERSIONS:
        known = listed(map(str, LLVM_VERSIONS))
        raise DrylaneError(f"cannot write the IR of LLVM {llvm_version}, only that of {known}")
    while len(module.body.ops) == 1 and module.body.ops[0].name in _MODULES:
        module = module.body.ops[0]
    w = Writer(llvm_version, target)
    if not w.is_current:
        from drylane.llvmir.release18 import signature_of

        w.signature_of = signature_of
    if debug:
        from drylane.llvmir.debug import LineTables

        sources = (op.loc.source for op in (module, *module.body.ops))
        w.line_tables = LineTables(
            w.special_node, next((s.name for s in sources if s.text), module.loc.file)
        )
    with building_ir():
        variables, flags = _write_symbols(module, w)
    if code_object_version:
        flags['!"amdhsa_code_object_version"'] = "error", f"i32 {code_object_version * 100}"
    if debug:
        flags['!"Dwarf Version"'] = "max", "i32 5"
        flags['!"Debug Info Version"'] = "warning", "i32 3"
    named = _named_metadata(module, flags, w)
    sections = [
        _header(module, llvm_version, target),
        variables,
        w.lines[1:],  # each function starts with an empty line
        list(w.declarations.values()),
        [f"attributes {name} = {{ {text} }}" for text, name in w.groups.items()],
        named,
        w.nodes,
    ]
    return "\n\n".join(["\n".join(lines) for lines in sections if lines]) + "\n"


def _check_splats(module: Operation) -> None:
    """LLVM IR spells each element of an array, unless all are zero."""
    total = 0
    for op in module.body.ops:
        value = op.props.get("value")
        if isinstance(value, DenseAttr) and value.is_splat and value.values[0]:
            total += value.type.count
            if total > limits.CONSTANT_ELEMENTS:
                message = f"the globals up to here repeat values to {total} elements"
                raise DrylaneError(f"{message}; the limit is {limits.CONSTANT_ELEMENTS}", op.loc)


def _write_symbols(module: Operation, w: Writer) -> tuple[list[str], dict[str, tuple[str, str]]]:
    """Functions go to the writer. Return the variables, and the module flags by their keys."""
    variables, functions = [], []
    flags: dict[str, tuple[str, str]] = {}
    _check_splats(module)
    for op in _without_unused_declarations(module) if w.target else module.body.ops:
        try:
            if op.name == "llvm.func":
                write_function(op, w)
                functions.append(global_name(op["sym_name"]))
            elif op.name == "llvm.mlir.global":
                from drylane.llvmir.variables import spell_variable

                variables.append(spell_variable(op))
            elif op.name == "llvm.comdat":
                for selector in op.body.ops:
                    name = comdat_name(selector["sym_name"])
                    variables.append(f"{name} = comdat {selector['comdat']}")
            elif op.name == "llvm.module_flags":
                flags |= dict(_module_flag(flag.body) for flag in op["flags"])
            elif op.name in _MODULES:
                note = "LLVM IR has one module: put this one in a file of its own"
                raise op.error("cannot be translated along with what stands beside it", [note])
            else:
                raise untranslatable(op)
        except DrylaneError as error:
            raise error.located(op.loc) from None
    for name in functions:  # the module's own declaration stands
        w.declarations.pop(name, None)
    return variables, flags


def _without_unused_declarations(module: Operation) -> list[Operation]:
    """A declaration would have its library linked, which the user may not have."""
    ops = module.body.ops
    declared = {op for op in ops if op.name == "llvm.func" and not op.regions[0].blocks}
    if not declared:
        return ops
    used = {op.props.get("callee") or op.props.get("global_name") for op in module.walk()}
    return [op for op in ops if op not in declared or op["sym_name"] in used]


def _module_flag(body: str) -> tuple[str, tuple[str, str]]:
    from drylane.llvmir.metadata import literal

    parts = split_outside_brackets(body, ",")
    if len(parts) != 3 or parts[0] not in _FLAG_BEHAVIOURS:
        raise DrylaneError("a module flag has a behaviour, a key, and an integer or a string")
    behaviour, key, text = parts
    is_string = text.startswith('"')
    value = literal(text, StringAttr if is_string else IntegerAttr)
    spelled = "!" + quoted(value) if is_string else f"i32 {value}"
    return "!" + quoted(literal(key, StringAttr)), (behaviour, spelled)


def _string(module: Operation, name: str) -> str:
    attribute = module.attrs.get(f"llvm.{name}")
    return attribute.value if isinstance(attribute, StringAttr) else ""


def _header(module: Operation, llvm_version: int, target: Target | None) -> list[str]:
    layout, triple = _string(module, "data_layout"), _string(module, "target_triple")
    if target:
        layout, triple = DATA_LAYOUTS[llvm_version], _TRIPLE
    lines = ['source_filename = "LLVMDialectModule"']
    for name, value in (("datalayout", layout), ("triple", triple)):
        if value:
            lines.append(f"target {name} = {quoted(value)}")
    return lines


def _named_metadata(module: Operation, flags: dict[str, tuple[str, str]], w: Writer) -> list[str]:
    ident = _string(module, "ident")
    named = {
        "dbg.cu": [w.line_tables.unit] if w.line_tables else [],
        "ident": [w.node("!" + quoted(ident))] if ident else [],
        "module.flags": [
            w.node(f"i32 {_FLAG_BEHAVIOURS.index(behaviour) + 1}", key, value)
            for key, (behaviour, value) in flags.items()
        ],
    }
    return [f"!llvm.{name} = !{{{', '.join(nodes)}}}" for name, nodes in named.items() if nodes]
