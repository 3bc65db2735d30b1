"""The ops that are one instruction of LLVM. Each function gives what follows `%result = `.

Most of a translation is spent here, which is why the commonest spell their operands themselves.
`op.name[5:]` is the name without `llvm.`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from drylane.dialects.cf import case_values
from drylane.dialects.llvm.memory import DYNAMIC_INDEX
from drylane.dialects.llvm.props import FAST_MATH
from drylane.ir.attributes import quoted
from drylane.ir.core import Operation
from drylane.llvmir.spelling import TYPES, number
from drylane.llvmir.writer import Writer

Speller: TypeAlias = Callable[[Operation, Writer], str]

INSTRUCTIONS: dict[str, Speller] = {}
_UNIT_FLAGS = {"isExact": "exact ", "isDisjoint": "disjoint ", "nonNeg": "nneg "}
_FLAG_ORDER = "inbounds nusw nuw nsw reassoc nnan ninf nsz arcp contract afn"


class _FlagSpellings(dict[tuple[str, ...], str]):
    def __missing__(self, names: tuple[str, ...]) -> str:
        order = _FLAG_ORDER.split()
        is_fast = len(names) == len(FAST_MATH["fastmathFlags"].cases)
        text = self[names] = "fast " if is_fast else "".join([f"{n} " for n in order if n in names])
        return text


_FLAGS = _FlagSpellings()


def spells(*names: str) -> Callable[[Speller], Speller]:
    """Register a function for these ops. A name without a dialect is one of llvm."""

    def register(speller: Speller) -> Speller:
        for name in " ".join(names).split():
            INSTRUCTIONS[name if name.startswith("rocdl.") else f"llvm.{name}"] = speller
        return speller

    return register


def flags(props: Mapping[str, Any]) -> str:
    """Each with a space after it."""
    if names := props.get("overflowFlags") or props.get("fastmathFlags"):
        return _FLAGS[names]
    return "".join([text for name, text in _UNIT_FLAGS.items() if props.get(name)])


@spells("add sub mul sdiv udiv srem urem and or xor shl lshr ashr fadd fsub fmul fdiv frem")
def _binary(op: Operation, w: Writer) -> str:
    left, right = op.operands
    names, marks = w.names, flags(op.props) if op.props else ""
    return f"{op.name[5:]} {marks}{TYPES[left.type]} {names[left]}, {names[right]}"


@spells("icmp fcmp")
def _compare(op: Operation, w: Writer) -> str:
    left, right = op.operands
    names, props = w.names, op.props
    predicate = _FLAGS[props.get("fastmathFlags", ())] + props["predicate"].lstrip("_")
    return f"{op.name[5:]} {predicate} {TYPES[left.type]} {names[left]}, {names[right]}"


@spells("fneg freeze select")
def _plain(op: Operation, w: Writer) -> str:
    # A select of integers may carry fast-math flags here, but not in LLVM.
    marks = flags(op.props) if op.props and op.results[0].type.element.is_float else ""
    return f"{op.name[5:]} {marks}{w.listed(op.operands)}"


@spells(
    "trunc zext sext fpext fptrunc fptosi fptoui sitofp uitofp",
    "ptrtoint inttoptr addrspacecast bitcast",
)
def _cast(op: Operation, w: Writer) -> str:
    value, type = op.operands[0], op.results[0].type
    opcode = op.name[5:]
    if value.type is type:
        opcode = "bitcast"
    elif op.props and (w.is_current or opcode == "zext"):
        opcode = f"{opcode} {flags(op.props)}".rstrip()
    return f"{opcode} {TYPES[value.type]} {w.names[value]} to {TYPES[type]}"


@spells("extractelement")
def _extract_element(op: Operation, w: Writer) -> str:
    vector, index = op.operands
    names = w.names
    return (
        f"extractelement {TYPES[vector.type]} {names[vector]}, {TYPES[index.type]} {names[index]}"
    )


@spells("insertelement")
def _insert_element(op: Operation, w: Writer) -> str:
    vector, value, index = op.operands
    names = w.names
    return (
        f"insertelement {TYPES[vector.type]} {names[vector]}, {TYPES[value.type]} {names[value]}, "
        f"{TYPES[index.type]} {names[index]}"
    )


@spells("shufflevector")
def _shuffle(op: Operation, w: Writer) -> str:
    mask = op.props["mask"]
    lanes = ", i32 ".join(map(str, mask)).replace("-1", "poison")
    spelled = f"<i32 {lanes}>" if any(mask) else "zeroinitializer"
    return f"shufflevector {w.listed(op.operands)}, <{len(mask)} x i32> {spelled}"


@spells("extractvalue insertvalue")
def _member(op: Operation, w: Writer) -> str:
    return f"{op.name[5:]} {w.listed(op.operands)}, {', '.join(map(str, op.props['position']))}"


@spells("getelementptr")
def _address(op: Operation, w: Writer) -> str:
    props, names = op.props, w.names
    wraps = props.get("noWrapFlags", ())
    marks = _FLAGS[wraps] if w.is_current else "inbounds " * ("inbounds" in wraps)
    operands = iter(op.operands)
    base = next(operands)
    text = f"getelementptr {marks}{TYPES[props['elem_type']]}, {TYPES[base.type]} {names[base]}"
    for index in props["rawConstantIndices"]:
        if index == DYNAMIC_INDEX:
            value = next(operands)
            text += f", {TYPES[value.type]} {names[value]}"
        else:
            text += f", i32 {index}"
    return text


def _aligned(props: Mapping[str, Any]) -> str:
    alignment = props.get("alignment")
    return f", align {alignment}" if alignment else ""


def _scope(props: Mapping[str, Any]) -> str:
    scope = props.get("syncscope")
    return f" syncscope({quoted(scope)})" if scope else ""


def _volatile(props: Mapping[str, Any]) -> str:
    return "volatile " if props.get("volatile_") else ""


def _access(opcode: str, first: str, op: Operation, w: Writer) -> str:
    """A load or a store. `first` is the type that is loaded, or the value that is stored."""
    props, address = op.props, op.operands[-1]
    operands = f"{first}, {TYPES[address.type]} {w.names[address]}"
    if len(props) == 1 and "alignment" in props:
        return f"{opcode} {operands}, align {props['alignment']}"
    ordering = props.get("ordering", "not_atomic")
    if ordering == "not_atomic":
        return f"{opcode} {_volatile(props)}{operands}{_aligned(props)}"
    order = f"{_scope(props)} {ordering}"
    return f"{opcode} atomic {_volatile(props)}{operands}{order}{_aligned(props)}"


@spells("load")
def _load(op: Operation, w: Writer) -> str:
    return _access("load", TYPES[op.results[0].type], op, w)


@spells("store")
def _store(op: Operation, w: Writer) -> str:
    return _access("store", w.typed(op.operands[0]), op, w)


@spells("alloca")
def _alloca(op: Operation, w: Writer) -> str:
    space = TYPES[op.result.type].removeprefix("ptr").replace(" ", ", ")  # or ", addrspace(5)"
    return f"alloca {TYPES[op['elem_type']]}, {w.listed(op.operands)}{_aligned(op.props)}{space}"


@spells("atomicrmw")
def _read_modify_write(op: Operation, w: Writer) -> str:
    props, kind = op.props, op["bin_op"].lstrip("_")
    if not w.is_current and kind in ("usub_cond", "usub_sat", "fmaximum", "fminimum"):
        raise op.error(f"{kind} is newer than LLVM 18")
    if not w.is_current and op.result.type.is_vector:
        raise op.error("on a vector is newer than LLVM 18")
    order = f"{_scope(props)} {props['ordering']}"
    return f"atomicrmw {_volatile(props)}{kind} {w.listed(op.operands)}{order}{_aligned(props)}"


@spells("cmpxchg")
def _compare_and_exchange(op: Operation, w: Writer) -> str:
    props = op.props
    marks = "weak " * op["weak"] + _volatile(props)
    order = f"{_scope(props)} {props['success_ordering']} {props['failure_ordering']}"
    return f"cmpxchg {marks}{w.listed(op.operands)}{order}{_aligned(props)}"


@spells("fence")
def _fence(op: Operation, w: Writer) -> str:
    return f"fence{_scope(op.props)} {op.props['ordering']}"


@spells("br")
def _branch(op: Operation, w: Writer) -> str:
    return f"br label {w.labels[op][0]}"


@spells("cond_br")
def _conditional_branch(op: Operation, w: Writer) -> str:
    then, otherwise = w.labels[op]
    return f"br i1 {w.names[op.operands[0]]}, label {then}, label {otherwise}"


@spells("switch")
def _switch(op: Operation, w: Writer) -> str:
    value, values = op.operands[0], case_values(op)
    if len(set(values)) < len(values):
        raise op.error("has two cases for one value")
    default, *labels = w.labels[op]
    cases = [
        f"    {TYPES[value.type]} {number(case, value.type)}, label {label}\n"
        for case, label in zip(values, labels, strict=True)
    ]
    return f"switch {w.typed(value)}, label {default} [\n{''.join(cases)}  ]"


@spells("return")
def _return(op: Operation, w: Writer) -> str:
    return f"ret {w.listed(op.operands) or 'void'}"


@spells("unreachable")
def _unreachable(op: Operation, w: Writer) -> str:
    return "unreachable"
