"""The vector ops that touch memory, transfers aside, and `vector.print`."""

from drylane.dialects.shared import ALIGNMENT, indices_problem
from drylane.dialects.vector.checks import type_problem
from drylane.ir.core import Operation
from drylane.ir.props import Bool, BracketedEnum, Str
from drylane.ir.spec import declare
from drylane.ir.types import MemRefType, Type, row_major_strides, vector

_PLAIN = {"nontemporal": Bool(False), "alignment": ALIGNMENT}
_ALIGNED = {"alignment": ALIGNMENT}


def moved_type(op: Operation) -> Type:
    """The vector that the op reads or writes."""
    return (op["valueToStore"] if "valueToStore" in op.spec.slots else op.result).type


def tensor_result_problem(op: Operation) -> str | None:
    """A write to a tensor gives the new tensor, and one to a memref nothing."""
    base = op["base"].type
    if isinstance(base, MemRefType):
        return "has no result when it writes to a memref" if op.results else None
    return type_problem("the result", base, op.result.type) if op.results else None


def _access_problem(op: Operation) -> str | None:
    base, moved = op["base"].type, moved_type(op)
    if base.rank < moved.rank:
        return f"cannot move {moved} through {base}, which has fewer dimensions"
    if moved.count > 1 and (base.strides is None or base.strides[-1] != 1):
        return "needs a memref whose last stride is 1"
    if base.element.is_vector:
        if base.element is not moved:
            return f"base memref and vector types should match, but got {base} and {moved}"
    elif base.element is not moved.element:
        return f"base and vector element types should match, but got {base} and {moved}"
    return indices_problem(op, "base")


def _masked_problem(op: Operation, indices: str = "indices") -> str | None:
    base, moved = op["base"].type, moved_type(op)
    if base.element is not moved.element:
        return f"base and vector element types should match, but got {base} and {moved}"
    if moved.shape != op["mask"].type.shape:
        return f"expected the shape of {moved} to match the mask shape, {op['mask'].type}"
    return indices_problem(op, "base", indices)


def _indexed_problem(op: Operation) -> str | None:
    indices = op["indices"].type
    if indices.shape != moved_type(op).shape:
        return f"expected the shape of {moved_type(op)} to match that of the indices, {indices}"
    return _masked_problem(op, "offsets")


def _type_cast_problem(op: Operation) -> str | None:
    source, result = op["memref"].type, op["result"].type
    for what, type in (("operand", source), ("result", result)):
        if type.count < 0 or type.strides != row_major_strides(type.shape) or type.offset:
            return f"expects {what} to be a memref of static shape with identity layout"
    if source.space != result.space:
        return "cannot change the memory space"
    before, after = (vector(t.shape + t.element.shape, t.element.element) for t in (source, result))
    if before is not after:
        return f"expects the same scalars in the same shape, but got {source} and {result}"
    return None


def _print_problem(op: Operation) -> str | None:
    if op["stringLiteral"] is not None and (op.operands or op["punctuation"] != "newline"):
        return "prints a string, so neither `source` nor `punctuation` may be set"
    return None


declare(
    "vector.load",
    "base: memref, indices*: index -> result: vector",
    "$base[$indices] attr-dict : type($base), type($result)",
    props=_PLAIN,
    verify=_access_problem,
    effect="read",
    summary="Reads a vector from consecutive elements.",
)
declare(
    "vector.store",
    "valueToStore: vector, base: memref, indices*: index",
    "$valueToStore, $base[$indices] attr-dict : type($base), type($valueToStore)",
    props=_PLAIN,
    verify=_access_problem,
    summary="Writes a vector to consecutive elements.",
)
for _name, _summary in (
    ("maskedload", "Reads consecutive elements where the mask is set."),
    ("expandload", "Reads as many elements as the mask has bits set, into those places."),
):
    declare(
        f"vector.{_name}",
        "base: memref, indices*: index, mask: mask, pass_thru: nd_vector -> result: nd_vector",
        "$base[$indices], $mask, $pass_thru attr-dict"
        " : type($base), type($mask), type($pass_thru) into type($result)",
        props=_ALIGNED,
        same="pass_thru result",
        verify=_masked_problem,
        effect="read",
        summary=_summary,
    )
for _name, _summary in (
    ("maskedstore", "Writes consecutive elements where the mask is set."),
    ("compressstore", "Writes the elements that the mask picks, without gaps."),
):
    declare(
        f"vector.{_name}",
        "base: memref, indices*: index, mask: mask, valueToStore: nd_vector",
        "$base[$indices], $mask, $valueToStore attr-dict"
        " : type($base), type($mask), type($valueToStore)",
        props=_ALIGNED,
        verify=_masked_problem,
        summary=_summary,
    )
_INDEXED = "base: memref|tensor, offsets*: index, indices: vector(any_int|index), mask: mask"
declare(
    "vector.gather",
    f"{_INDEXED}, pass_thru: nd_vector -> result: nd_vector",
    "$base[$offsets] [$indices], $mask, $pass_thru attr-dict"
    " : type($base), type($indices), type($mask), type($pass_thru) into type($result)",
    props=_ALIGNED,
    same="pass_thru result",
    verify=_indexed_problem,
    effect="read",
    summary="Reads the elements at a vector of offsets, where the mask is set.",
)
declare(
    "vector.scatter",
    f"{_INDEXED}, valueToStore: nd_vector -> result?: tensor",
    "$base[$offsets] [$indices], $mask, $valueToStore attr-dict"
    " : type($base), type($indices), type($mask), type($valueToStore) {-> type($result)}?",
    props=_ALIGNED,
    verify=lambda op: _indexed_problem(op) or tensor_result_problem(op),
    summary="Writes the elements at a vector of offsets, where the mask is set.",
)
declare(
    "vector.type_cast",
    "memref: memref -> result: memref",
    "$memref attr-dict : type($memref) to type($result)",
    verify=_type_cast_problem,
    effect="none",
    summary="Views the inner dimensions of a memref as a vector element.",
)
declare(
    "vector.print",
    "source?: vector|any_int|index|float",
    "{$source : type($source)}? {str $stringLiteral}? {punctuation $punctuation}? attr-dict",
    props={
        "punctuation": BracketedEnum(
            "no_punctuation newline comma open close", "#vector.punctuation<{}>", "newline"
        ),
        "stringLiteral": Str(None),
    },
    verify=_print_problem,
    summary="Prints a value or a string.",
)
