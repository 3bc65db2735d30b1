"""The llvm ops that compute addresses and access memory."""

from drylane.dialects.llvm.props import ACCESS, ALIGNMENT, NO_WRAP, Named
from drylane.dialects.llvm_types import (
    ArrayType,
    PointerType,
    StructType,
    is_llvm_value_type,
    struct,
)
from drylane.dialects.shared import mixed, mixed_list
from drylane.ir.core import Operation, Value
from drylane.ir.props import Enum, Ints, Str, TypeProp, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES
from drylane.ir.types import I1, I32, I64, Type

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
        return "needs an operand for each dynamic entry of 'rawConstantIndices'"
    shapes = {value.type.shape for value in op.operands} - {()} or {()}
    if shapes != {op.result.type.shape} or op.result.type.element is not op["base"].type.element:
        return f"cannot give {op.result.type} from these operands"
    for number, index in enumerate(indices[1:], 1):
        if isinstance(type, StructType):
            if index == DYNAMIC_INDEX:
                return f"needs a constant for index #{number}, which picks a field"
            if not 0 <= index < len(type.fields):
                return f"has no field {index} to pick with index #{number}"
            type = type.fields[index]
        elif isinstance(type, ArrayType) or type.is_vector:
            type = type.item if isinstance(type, ArrayType) else type.element
        else:
            return f"has index #{number} into {type}, which has no members"
    return _element_problem(op)


def _is_atomic_type(type: Type) -> bool:
    return type.bits >= 8 and type.bits & type.bits - 1 == 0


def _access_problem(op: Operation, type: Type, forbidden: tuple[str, ...]) -> str | None:
    ordering = op["ordering"]
    if ordering == "not_atomic":
        return "has a syncscope, but is not atomic" if op["syncscope"] else None
    if not _is_atomic_type(type):
        return f"cannot access {type} atomically"
    if ordering in forbidden:
        return f"cannot have the ordering '{ordering}'"
    return None if op["alignment"] else "is atomic, so it needs an alignment"


def _rmw_problem(op: Operation) -> str | None:
    type, kind = op.result.type, op["bin_op"]
    if kind[0] == "f":
        if not type.element.is_float:
            return f"needs floats for '{kind}', not {type}"
    elif kind != "xchg" and not type.is_integer:
        return f"needs an integer for '{kind}', not {type}"
    if not _is_atomic_type(type) or (kind == "xchg" and type.is_vector):
        return f"has no '{kind}' of {type}"
    return _ordering_problem(op["ordering"])


def _ordering_problem(ordering: str) -> str | None:
    weak = ordering in ("not_atomic", "unordered")
    return "needs 'monotonic' or a stronger ordering" if weak else None


def _exchange_problem(op: Operation) -> str | None:
    type, failure = op["val"].type, op["failure_ordering"]
    if not (_is_atomic_type(type) and (type.is_integer or isinstance(type, PointerType))):
        return f"exchanges integers and pointers of 8, 16, 32 or more bits, not {type}"
    if failure in ("release", "acq_rel"):
        return f"stores nothing when it fails, so its second ordering cannot be '{failure}'"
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
        else "needs an ordering stronger than 'monotonic'"
    ),
)
