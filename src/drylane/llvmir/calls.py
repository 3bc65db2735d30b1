"""The ops that become calls: of functions, of intrinsics, and of inline assembly."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from drylane.dialects.functions import NO_ATTRIBUTES
from drylane.dialects.intrinsics import immediate, intrinsic_call
from drylane.dialects.llvm_types import FAT_BUFFER, FLAT, VOID, pointer
from drylane.dialects.rocdl.waves import SIZE_QUERIES
from drylane.dialects.signatures import checked_form, fixed_result, type_suffix
from drylane.ir.attributes import DictAttr, IntegerAttr, quoted
from drylane.ir.core import Operation, Value
from drylane.ir.types import I32, I64, Type
from drylane.llvmir.attributes import (
    call_attributes,
    parameter_attributes,
    range_attribute,
    range_bounds,
)
from drylane.llvmir.instructions import flags, spells
from drylane.llvmir.spelling import TYPES, global_name
from drylane.llvmir.writer import Writer
from drylane.support.diagnostics import DrylaneError

_CONVENTIONS = {"ccc": "", "fastcc": "fastcc ", "coldcc": "coldcc "}


def convention(name: str) -> str:
    """With a space after it."""
    return _CONVENTIONS.get(name, name.removesuffix("cc") + " ")


def _result_type(op: Operation) -> Type:
    return op.results[0].type if op.results else VOID


def _arguments(values: Sequence[Value], lists: Sequence[DictAttr] | None, w: Writer) -> str:
    if not lists:
        return w.listed(values)
    padded = [*lists, *[NO_ATTRIBUTES] * (len(values) - len(lists))]
    return ", ".join(
        [
            f"{TYPES[value.type]} {parameter_attributes(given, value.type, w)}{w.names[value]}"
            for value, given in zip(values, padded, strict=False)
        ]
    )


def _call(op: Operation, w: Writer, head: str, callee: str, arguments: str, result: Type) -> str:
    """`head` is the type of the result, or of a variadic callee."""
    props = op.props
    if not props:
        return f"call {head} {callee}({arguments})"
    before = flags(props) if result.element.is_float else ""
    before += convention(props.get("CConv", "ccc"))
    after = w.group(call_attributes(op, w)) if op.name == "llvm.call" else ""
    if op.results and props.get("res_attrs"):
        before += parameter_attributes(props["res_attrs"][0], result, w)
    if "range" in props and w.is_current:
        before += range_attribute(props["range"], result)
    elif "range" in props and (bounds := range_bounds(props["range"], result)):
        after += f", !range {w.node(*[f'{result} {bound}' for bound in bounds])}"
    return f"call {before}{head} {callee}({arguments}){after}"


def call_intrinsic(
    op: Operation,
    w: Writer,
    name: str,
    arguments: Sequence[Value],
    lists: Sequence[DictAttr] | None = None,
) -> str:
    form = checked_form(op, name, arguments, w.signature_of, immediates=not w.target)
    callee, result = "@" + form.name, TYPES[form.result]
    if callee not in w.declarations:
        w.declare(callee, result, [TYPES[value.type] for value in arguments])
    spelled = _arguments(arguments, lists or op.props.get("arg_attrs"), w)
    text = _call(op, w, result, callee, spelled, form.result)
    if form.result is not VOID and not op.results:  # LLVM would give it the next number
        return f"{w.name_temporary(Value(form.result))} = {text}"
    return text


def spell_intrinsic(op: Operation, w: Writer) -> str:
    """Serves every op that has no function of its own."""
    if op.props or not op.results or not w.target:  # for a target, immediates are checked already
        return _checked_intrinsic(op, w)
    key = (op.name, op.results[0].type, *[value.type for value in op.operands])
    start = w.call_starts.get(key)
    if start is not None:
        return f"{start}({w.listed(op.operands)})"
    text = _checked_intrinsic(op, w)
    # Not where a property's default is an argument too, or the result's type was overlooked.
    start = text.removesuffix(f"({w.listed(op.operands)})")
    if start != text and start.startswith(f"call {TYPES[op.results[0].type]} @"):
        w.call_starts[key] = start
    return text


def _checked_intrinsic(op: Operation, w: Writer) -> str:
    found = intrinsic_call(op)
    if found is None:
        raise untranslatable(op)
    try:
        return call_intrinsic(op, w, *found)
    except DrylaneError:
        # Upstream never looks at the type of a result that nothing uses, so files have it wrong.
        result = fixed_result(found[0])
        if not (result and op.results) or op.result in w.used_values():
            raise
        return call_intrinsic(op.like(op.operands, [result]), w, *found)


def untranslatable(op: Operation) -> Exception:
    if op.name.startswith("llvm."):
        note = "functions and globals stand in the module, and all other ops in a function"
    else:
        note = (
            "only the llvm and rocdl dialects can be;"
            " `drylane compile --emit llvm` lowers the others"
        )
    return op.error("cannot be translated to LLVM IR", [note])


def _tail(kind: str) -> str:
    return "" if kind == "none" else kind + " "


@spells("call")
def _function_call(op: Operation, w: Writer) -> str:
    arguments, result, props = op.operands, _result_type(op), op.props
    if "callee" not in props:
        if arguments[0].type is not pointer():
            raise op.error(f"cannot call through {arguments[0].type}: functions are in space 0")
        callee, arguments = w.names[arguments[0]], arguments[1:]
    else:
        callee = global_name(props["callee"])
    spelled = _arguments(arguments, props.get("arg_attrs"), w)
    head = TYPES[props.get("var_callee_type") or result]
    return _tail(props.get("TailCallKind", "none")) + _call(op, w, head, callee, spelled, result)


@spells("inline_asm")
def _inline_assembly(op: Operation, w: Writer) -> str:
    constraints = [part for part in op["constraints"].split(",") if part and part[0] != "~"]
    outputs = sum(part[0] == "=" and part[1:2] != "*" for part in constraints)
    result = _result_type(op)
    returned = 0 if result is VOID else len(getattr(result, "fields", op.results))
    if (outputs, len(constraints) - outputs) != (returned, len(op.operands)):
        raise op.error(
            f"has constraints for {outputs} results and {len(constraints) - outputs} operands, "
            f"but {returned} results and {len(op.operands)} operands"
        )
    marks = "sideeffect " * op["has_side_effects"] + "alignstack " * op["is_align_stack"]
    marks += "inteldialect " * (op["asm_dialect"] == "intel")
    lists = [
        DictAttr({f"llvm.{name}": value for name, value in getattr(item, "entries", {}).items()})
        for item in (op["operand_attrs"].items if op["operand_attrs"] else ())
    ]
    callee = f"asm {marks}{quoted(op['asm_string'])}, {quoted(op['constraints'])}"
    text = _call(op, w, TYPES[result], callee, _arguments(op.operands, lists, w), result)
    # The assembly may reach across lanes, so LLVM must not move it under another mask.
    return _tail(op["tail_call_kind"]) + text + w.group(["convergent"] if w.target else [])


# llvm.intr


@spells("intr.assume")
def _assume(op: Operation, w: Writer) -> str:
    from drylane.dialects.llvm.intr import bundles

    spelled = [f"{quoted(tag)}({w.listed(values)})" for tag, values in bundles(op)]
    text = call_intrinsic(op, w, "llvm.assume", op.operands[:1])
    return f"{text} [ {', '.join(spelled)} ]" if spelled else text


@spells("intr.experimental.noalias.scope.decl")
def _declare_scope(op: Operation, w: Writer) -> str:
    from drylane.llvmir.metadata import scope_list

    callee = "@llvm.experimental.noalias.scope.decl"
    w.declare(callee, "void", ["metadata"])
    return f"call void {callee}(metadata {scope_list(w, [op['scope']])})"


@spells("intr.experimental.constrained.fptrunc")
def _rounded_truncation(op: Operation, w: Writer) -> str:
    source, result = op.operands[0].type, op.result.type
    if source.shape != result.shape or source.width <= result.width:
        raise op.error(f"needs a result narrower than {source}")
    callee = f"@llvm.experimental.constrained.fptrunc.{type_suffix(result)}.{type_suffix(source)}"
    w.declare(callee, TYPES[result], [TYPES[source], "metadata", "metadata"])
    rounding, exceptions = op["roundingmode"], op["fpExceptionBehavior"]
    modes = f'metadata !"round.{rounding}", metadata !"fpexcept.{exceptions}"'
    return f"call {TYPES[result]} {callee}({w.listed(op.operands)}, {modes}){w.group(['strictfp'])}"


@cache
def _aligned_to(alignment: int) -> DictAttr:
    return DictAttr({"llvm.align": IntegerAttr(alignment)})


@spells("intr.masked.load intr.masked.gather intr.masked.store intr.masked.scatter")
def _masked_access(op: Operation, w: Writer) -> str:
    arguments, alignment = list(op.operands), op["alignment"] or 1
    name, address = op.name.replace(".intr", ""), 0 if op.results else 1
    if len(arguments) < 3:  # a load with no value for the elements that are masked off
        arguments.append(Operation("llvm.mlir.poison", (), [op.result.type]).result)
    if w.is_current:
        lists = [NO_ATTRIBUTES] * address + [_aligned_to(alignment)]
        return call_intrinsic(op, w, name, arguments, lists)
    arguments.insert(address + 1, immediate(alignment, I32))
    return call_intrinsic(op, w, name, arguments)


@spells("intr.masked.expandload intr.masked.compressstore")
def _packed_access(op: Operation, w: Writer) -> str:
    """These two intrinsics take flat pointers only."""
    arguments = list(op.operands)
    position = 0 if op.results else 1
    if FLAT < getattr(arguments[position].type, "space", FLAT) < FAT_BUFFER:
        cast = f"addrspacecast {w.typed(arguments[position])} to ptr"
        arguments[position] = w.temporary(op, cast, Value(pointer()))
    return call_intrinsic(op, w, op.name.replace(".intr", ""), arguments)


@spells("intr.lifetime.start intr.lifetime.end")
def _lifetime(op: Operation, w: Writer) -> str:
    source = op.operands[0].op
    if source is None or source.name != "llvm.alloca":  # LLVM takes this hint for nothing else
        return call_intrinsic(op, w, "llvm.donothing", ())
    whole = [] if w.is_current else [immediate(-1, I64)]
    return call_intrinsic(op, w, op.name.replace(".intr", ""), [*whole, *op.operands])


# rocdl


@spells("rocdl.barrier")
def _barrier(op: Operation, w: Writer) -> str:
    w.before(op, 'fence syncscope("workgroup") release')
    w.before(op, call_intrinsic(op, w, "llvm.amdgcn.s.barrier", ()))
    return 'fence syncscope("workgroup") acquire'


@spells(*SIZE_QUERIES)
def _size_query(op: Operation, w: Writer) -> str:
    function, dimension = SIZE_QUERIES[op.name]
    type = op.result.type
    if not type.is_integer:
        raise op.error(f"gives an integer, not {type}")
    w.declare(f"@{function}", "i64", ["i32"])
    text = _call(op, w, "i64", f"@{function}", f"i32 {dimension}", I64)
    if type is I64:
        return text
    size = w.temporary(op, text, Value(I64))
    return f"{'trunc' if type.width < 64 else 'zext'} {w.typed(size)} to {type}"


@spells("rocdl.make.buffer.rsrc")
def _make_descriptor(op: Operation, w: Writer) -> str:
    base, stride, records, word = op.operands
    if not w.is_current:
        records = w.temporary(op, f"trunc {w.typed(records)} to i32", Value(I32))
    return call_intrinsic(op, w, "llvm.amdgcn.make.buffer.rsrc", (base, stride, records, word))


@spells("rocdl.buffer.load rocdl.buffer.store")
def _removed_buffer_access(op: Operation, w: Writer) -> str:
    from drylane.dialects.rocdl.removed import present_call

    if w.is_current:
        return call_intrinsic(op, w, *present_call(op, op.operands))
    return call_intrinsic(op, w, op.name.replace("rocdl.", "llvm.amdgcn."), op.operands)
