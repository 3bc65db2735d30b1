"""Functions: their headers, their blocks, and block arguments as phi nodes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from drylane.dialects.intrinsics import DEBUG_OPS
from drylane.dialects.llvm_types import VOID
from drylane.ir.attributes import quoted
from drylane.ir.core import Block, Operation, Value
from drylane.ir.dominance import reverse_postorder
from drylane.llvmir.attributes import (
    function_attributes,
    is_kernel,
    parameter_attributes,
    required_size,
)
from drylane.llvmir.calls import convention, spell_intrinsic
from drylane.llvmir.instructions import INSTRUCTIONS
from drylane.llvmir.spelling import TYPES, global_name
from drylane.llvmir.writer import CONSTANT_OPS, Writer
from drylane.support.diagnostics import DrylaneError

Incoming = list[tuple[str, Sequence[Value]]]
"""For each edge into a block, the label that it comes from and the values that it passes."""

_METADATA_PROPERTIES = frozenset((
    "tbaa", "alias_scopes", "noalias_scopes", "access_groups", "nontemporal", "invariant",
    "invariantGroup", "loop_annotation", "branch_weights", "dereferenceable",
))  # fmt: skip
"""An op with none of these and no attribute has no metadata."""
_UNWRITTEN = CONSTANT_OPS.union(DEBUG_OPS)


def symbol_marks(op: Operation) -> str:
    """The linkage and the visibility of a function or a global, each with a space after it."""
    linkage, visibility = op["linkage"], op["visibility_"]
    if linkage in ("private", "internal"):  # which implies the rest
        return f"{linkage} "
    marks = [linkage, "dso_local" if op["dso_local"] else "", visibility]
    return "".join([f"{mark} " for mark in marks if mark not in ("", "external", "default")])


def comdat_of(op: Operation) -> str:
    """Of a function or a global that is in one."""
    return f"comdat({comdat_name(op['comdat'].path[-1])})"


def comdat_name(name: str) -> str:
    return "$" + global_name(name).removeprefix("@")


def write_function(op: Operation, w: Writer) -> None:
    blocks = op.regions[0].blocks
    if len(blocks) > 1:
        reached = set(reverse_postorder(op.regions[0]))
        blocks = [block for block in blocks if block in reached]
    w.enter(blocks)
    w.lines += ["", _header(op, w)]
    if blocks:
        _write_body(blocks, w)
        w.lines.append("}")


def _header(op: Operation, w: Writer) -> str:
    type, is_defined = op["function_type"], bool(op.regions[0].blocks)
    if is_defined and op["sym_name"].startswith("llvm."):
        raise op.error("cannot be defined: LLVM keeps the names that start with 'llvm.'")
    if is_kernel(op) and (type.results or type.is_variadic):
        raise op.error("is a kernel, so it can have neither a result nor '...'")
    for name in ("llvm.byval", "llvm.sret") if is_kernel(op) else ():
        if any(name in attributes.entries for attributes in op["arg_attrs"] or ()):
            note = "pass the value itself, or an !llvm.ptr<4> that is llvm.byref"
            raise op.error(f"is a kernel, so it cannot have an argument that is {name}", [note])
    parameters = []
    for i, input in enumerate(type.inputs):
        marks = parameter_attributes(op["arg_attrs"][i], input, w) if op["arg_attrs"] else ""
        name = f"%{i}" if is_defined else ""
        parameters.append(f"{TYPES[input]} {marks}{name}".rstrip())
    text = "define " if is_defined else "declare "
    text += symbol_marks(op) + convention("amdgpu_kernelcc" if is_kernel(op) else op["CConv"])
    if op["res_attrs"]:
        text += parameter_attributes(op["res_attrs"][0], type.result, w)
    text += f"{TYPES[type.result]} {global_name(op['sym_name'])}"
    text += f"({', '.join(parameters + ['...'] * type.is_variadic)})"
    if op["unnamed_addr"] != "none":
        text += f" {op['unnamed_addr']}"
    text += w.group(function_attributes(op, w))
    if op["section"]:
        text += f" section {quoted(op['section'])}"
    if op["comdat"]:
        text += f" {comdat_of(op)}"
    if op["alignment"]:
        text += f" align {op['alignment']}"
    if not is_defined:
        return text
    if w.line_tables:
        text += w.line_tables.enter(op)
    hint = op["work_group_size_hint"]
    for name, size in (("reqd_work_group_size", required_size(op)), ("work_group_size_hint", hint)):
        if size:
            text += f" !{name} {w.node(*[f'i32 {length}' for length in size])}"
    return text + " {"


def _write_body(blocks: list[Block], w: Writer) -> None:
    incoming, detours = _edges(blocks, w)
    lines, names, line_tables = w.lines, w.names, w.line_tables
    append, speller_of, is_plain = lines.append, INSTRUCTIONS.get, _METADATA_PROPERTIES.isdisjoint
    for block in blocks:
        op = block.ops[0]
        try:
            if block is not blocks[0]:
                append(f"\n{names[block][1:]}:")
                _write_phis(block, incoming[block], w)
            for op in block.ops:
                if op.name in _UNWRITTEN:
                    continue
                text = speller_of(op.name, spell_intrinsic)(op, w)
                if op.attrs or (op.props and not is_plain(op.props)):
                    text += _attachments(op, w)
                if line_tables:
                    text += line_tables.at(op)
                is_named = op.results and op.results[0].type is not VOID
                append(f"  {names[op.results[0]]} = {text}" if is_named else "  " + text)
        except DrylaneError as error:
            raise error.located(op.loc) from None
    lines += detours


def _write_phis(block: Block, incoming: Incoming, w: Writer) -> None:
    names = w.names
    for i, value in enumerate(block.arguments):
        pairs = [f"[ {names[values[i]]}, {label} ]" for label, values in incoming]
        w.lines.append(f"  {names[value]} = phi {TYPES[value.type]} {', '.join(pairs)}")


def _attachments(op: Operation, w: Writer) -> str:
    from drylane.llvmir.metadata import attachments

    return attachments(op, w)


def _edges(blocks: list[Block], w: Writer) -> tuple[dict[Block, Incoming], list[str]]:
    """Where each block's arguments come from, and the text of the blocks that this takes.

    A phi node has one value for each block before it. So where a branch has several edges to one
    block, each but the first goes through a block of its own.
    """
    incoming: dict[Block, Incoming] = {block: [] for block in blocks}
    detours: list[str] = []
    names, numbers = w.names, count()
    for block in blocks:
        op = block.ops[-1]
        labels = w.labels[op] = []
        seen = set()
        for successor, values in _edges_of(op):
            source, label = names[block], names[successor]
            if values and successor in seen:
                source = f"%edge{next(numbers)}"
                detours.append(f"\n{source[1:]}:\n  br label {label}")
                label = source
            seen.add(successor)
            labels.append(label)
            incoming[successor].append((source, values))
    return incoming, detours


def _edges_of(op: Operation) -> Sequence[tuple[Block, Sequence[Value]]]:
    """`op.edges()`, with short cuts for the usual branches."""
    if op.name == "llvm.br":
        return ((op.successors[0], op.operands),)
    if op.name == "llvm.cond_br" and len(op.operands) == 1:
        return [(successor, ()) for successor in op.successors]
    return op.edges()
