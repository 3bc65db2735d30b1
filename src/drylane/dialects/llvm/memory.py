"""The llvm ops that compute addresses and access memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.dialects.llvm.props import ACCESS, ALIGNMENT, NO_WRAP, Named
from drylane.dialects.llvm_types import (
    ArrayType,
    PointerType,
    StructType,
    is_llvm_value_type,
    struct,
)
from drylane.dialects.shared import mixed, mixed_list
from drylane.ir.props import Enum, Ints, Str, TypeProp, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES
from drylane.ir.types import I1, I32, I64

if TYPE_CHECKING:
    from drylane.ir.core import Operation, Value
    from drylane.ir.types import Type

DYNAMIC_INDEX = -(1 << 31)
"""In `rawConstantIndices`, the place of an index that is an operand."""

_ORDERINGS = {
    "not_atomic": 0,
    "unordered": 1,
    "monotonic": 2,
    "acquire": 4,
    "release": 5,
    "acq_rel": 6,
    "seq_cst": 7,
}
_ORDERING = Enum(_ORDERINGS, I64)
_BIN_OP = Enum(
    "xchg add sub _and nand _or _xor max min umax umin fadd fsub fmax fmin "
    "uinc_wrap udec_wrap usub_cond usub_sat fmaximum fminimum",
    I64,
)
_ACCESS = {"alignment": ALIGNMENT, "volatile_": Unit(), "syncscope": Str(None), **ACCESS}
_LOAD_OR_STORE = {
    **_ACCESS,
    "nontemporal": Unit(),
    "invariantGroup": Unit(),
    "ordering": Enum(_ORDERINGS, I64, "not_atomic"),
}
_VOLATILE = "{volatile$volatile_}?"
_SCOPE = "{syncscope($syncscope)}?"
_ATOMIC = f"{{atomic {_SCOPE} $ordering}}?"


def gep_indices(op: Operation) -> list[Value | int]:
    return mixed(op.operands[1:], op.props["rawConstantIndices"], DYNAMIC_INDEX)


def _element_problem(op: Operation) -> str | None:
    type = op["elem_type"]
    return None if is_llvm_value_type(type) else f"needs an LLVM element type, not {type}"


def _gep_problem(op: Operation) -> str | None:
    indices, type = op["rawConstantIndices"], op["elem_type"]
    if indices.count(DYNAMIC_INDEX) != len(op.operands) - 1:
        return "expected as many dynamic indices as specified in 'rawConstantIndices'"
    shapes = {value.type.shape for value in op.operands} - {()} or {()}
    if shapes != {op.result.type.shape} or op.result.type.element is not op["base"].type.element:
        return f"cannot give {op.result.type} from these operands"
    for number, index in enumerate(indices[1:], 1):
        if isinstance(type, StructType):
            if index == DYNAMIC_INDEX:
                return f"expected index {number} indexing a struct to be constant"
            if not 0 <= index < len(type.fields):
                return f"index {number} indexing a struct is out of bounds"
            type = type.fields[index]
        elif isinstance(type, ArrayType) or type.is_vector:
            type = type.item if isinstance(type, ArrayType) else type.element
        else:
            return f"type {type} cannot be indexed (index #{number})"
    return _element_problem(op)


def _is_atomic_type(type: Type) -> bool:
    return type.bits >= 8 and type.bits & type.bits - 1 == 0


def _access_problem(op: Operation, type: Type, forbidden: tuple[str, ...]) -> str | None:
    ordering = op["ordering"]
    if ordering == "not_atomic":
        return "expected syncscope to be null for non-atomic access" if op["syncscope"] else None
    if not _is_atomic_type(type):
        return f"unsupported type {type} for atomic access"
    if ordering in forbidden:
        return f"unsupported ordering '{ordering}'"
    return None if op["alignment"] else "expected alignment for atomic access"


def _rmw_problem(op: Operation) -> str | None:
    type, kind = op.result.type, op["bin_op"]
    if kind[0] == "f":
        if not type.element.is_float:
            return "expected LLVM IR floating point type"
    elif kind != "xchg" and not type.is_integer:
        return "expected LLVM IR integer type"
    if not _is_atomic_type(type) or (kind == "xchg" and type.is_vector):
        return f"unexpected LLVM IR type {type} for '{kind}'"
    return _ordering_problem(op["ordering"])


def _ordering_problem(ordering: str) -> str | None:
    weak = ordering in ("not_atomic", "unordered")
    return "expected at least 'monotonic' ordering" if weak else None


def _exchange_problem(op: Operation) -> str | None:
    type, failure = op["val"].type, op["failure_ordering"]
    if not (_is_atomic_type(type) and (type.is_integer or isinstance(type, PointerType))):
        return f"unexpected LLVM IR type {type}: it takes integers and pointers"
    if failure in ("release", "acq_rel"):
        return "failure ordering cannot be 'release' or 'acq_rel'"
    return _ordering_problem(op["success_ordering"]) or _ordering_problem(failure)


DIRECTIVES["llvm_indices"] = mixed_list("[", "]", I32, DYNAMIC_INDEX)

declare(
    "llvm.getelementptr",
    "base: llvm_pointer, dynamicIndices*: llvm_int -> res: llvm_pointer",
    "{$noWrapFlags}? $base@llvm_indices($dynamicIndices, $rawConstantIndices) attr-dict"
    " : functional-type(operands, results), $elem_type",
    props={"rawConstantIndices": Ints(I32), "elem_type": TypeProp(), "noWrapFlags": NO_WRAP},
    verify=_gep_problem,
    effect="none",
)
declare(
    "llvm.alloca",
    "arraySize: int -> res: pointer",
    "{inalloca$inalloca}? $arraySize x $elem_type attr-dict : functional-type(operands, results)",
    props={"alignment": ALIGNMENT, "elem_type": TypeProp(), "inalloca": Unit()},
    verify=_element_problem,
    effect="read",
)
declare(
    "llvm.load",
    "addr: pointer -> res: llvm",
    f"{_VOLATILE} $addr {_ATOMIC} {{invariant$invariant}}?"
    " {invariant_group$invariantGroup}? {dereferenceable$dereferenceable}?"
    " attr-dict : type($addr) -> type($res)",
    props={**_LOAD_OR_STORE, "invariant": Unit(), "dereferenceable": Named("dereferenceable")},
    verify=lambda op: _access_problem(op, op.result.type, ("release", "acq_rel")),
)
declare(
    "llvm.store",
    "value: llvm, addr: pointer",
    f"{_VOLATILE} $value, $addr {_ATOMIC} {{invariant_group$invariantGroup}}?"
    " attr-dict : type($value), type($addr)",
    props=_LOAD_OR_STORE,
    verify=lambda op: _access_problem(op, op.operands[0].type, ("acquire", "acq_rel")),
)
declare(
    "llvm.atomicrmw",
    "ptr: pointer, val: llvm -> res",
    f"{_VOLATILE} $bin_op $ptr, $val {_SCOPE} $ordering attr-dict : type($ptr), type($val)",
    props={"bin_op": _BIN_OP, "ordering": _ORDERING, **_ACCESS},
    same="val res",
    verify=_rmw_problem,
)
declare(
    "llvm.cmpxchg",
    "ptr: pointer, cmp, val: llvm -> res",
    f"{{weak$weak}}? {_VOLATILE} $ptr, $cmp, $val {_SCOPE} $success_ordering $failure_ordering"
    " attr-dict : type($ptr), type($val)",
    props={"success_ordering": _ORDERING, "failure_ordering": _ORDERING, "weak": Unit(), **_ACCESS},
    same="cmp val",
    derive={"res": lambda known: struct((known["val"], I1))},
    verify=_exchange_problem,
)
declare(
    "llvm.fence",
    "",
    f"{_SCOPE} $ordering attr-dict",
    props={"ordering": _ORDERING, "syncscope": Str(None)},
    verify=lambda op: (
        None
        if _ORDERINGS[op["ordering"]] >= _ORDERINGS["acquire"]
        else "can be given only acquire, release, acq_rel, and seq_cst orderings"
    ),
)
