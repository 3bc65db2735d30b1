"""The ops that build vectors, take them apart and rearrange them."""

from collections.abc import Sequence
from typing import Any

from drylane.dialects.shared import element_of, mixed_problem
from drylane.dialects.vector.checks import element_problem, row_bits, shaped, type_problem
from drylane.ir.core import Operation
from drylane.ir.props import ArrayOf, Int, Ints
from drylane.ir.spec import declare
from drylane.ir.types import DYNAMIC, I64, Type, vector

POISON_INDEX = -1
"""A position or a shuffle's mask entry that gives poison."""

_NUMBERS = ArrayOf(Int(I64))
_CAST = "$source attr-dict : type($source) to type($result)"


def _broadcast_problem(op: Operation) -> str | None:
    source, result = op["source"].type, op.result.type
    if problem := element_problem(op, "source", "vector"):
        return problem
    if source.rank > result.rank:
        return "cannot drop dimensions"
    for size, wanted in zip(source.shape, result.shape[result.rank - source.rank :], strict=True):
        if size not in (1, wanted):
            return f"cannot stretch a dimension of {size} to {wanted}"
    return None


def _position_problem(op: Operation, whole: Type) -> str | None:
    position = op["static_position"]
    if len(position) > whole.rank:
        return "has more indices than the vector has dimensions"
    for i, (at, size) in enumerate(zip(position, whole.shape, strict=False)):
        if at != DYNAMIC and not POISON_INDEX <= at < size:
            return f"has {at} as index #{i + 1}; it takes 0 to {size - 1}, or -1 for poison"
    return mixed_problem(op, "dynamic_position", "static_position")


def part_at(whole: Type, position: Sequence[int]) -> Type:
    return shaped(whole.shape[len(position) :], whole.element)


def _extract_problem(op: Operation) -> str | None:
    whole, found = op["source"].type, op.result.type
    part = part_at(whole, op["static_position"])
    # A vector of one element may stand for the scalar.
    allowed = vector(1, part) if found.is_vector and not part.is_vector and found.rank else part
    return _position_problem(op, whole) or type_problem("the result", allowed, found)


def _insert_problem(op: Operation) -> str | None:
    whole = op.result.type
    part = part_at(whole, op["static_position"])
    return _position_problem(op, whole) or type_problem("the value", part, op["valueToStore"].type)


def _window_problem(
    shape: Sequence[int], offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int]
) -> str | None:
    if any(stride != 1 for stride in strides):
        return "expected strides to be confined to [1, 2)"
    for i, (bound, offset, size) in enumerate(zip(shape, offsets, sizes, strict=False)):
        if offset < 0 or size < 1 or offset + size > bound:
            return f"takes {size} elements from {offset} on in dimension {i}, which has {bound}"
    return None


def _extract_slice_problem(op: Operation) -> str | None:
    whole, offsets, sizes, strides = op["source"].type, op["offsets"], op["sizes"], op["strides"]
    if not len(offsets) == len(sizes) == len(strides):
        return "needs as many sizes and strides as offsets"
    if len(offsets) > whole.rank:
        return "has more offsets than the vector has dimensions"
    return _window_problem(whole.shape, offsets, sizes, strides) or type_problem(
        "result type", vector(sizes + whole.shape[len(sizes) :], whole.element), op.result.type
    )


def _insert_slice_problem(op: Operation) -> str | None:
    part, whole = op["valueToStore"].type, op.result.type
    if len(op["offsets"]) != whole.rank:
        return "needs an offset for each dimension of the destination"
    if len(op["strides"]) != part.rank:
        return "needs a stride for each dimension of the source"
    if part.rank > whole.rank:
        return "cannot insert a vector into one of fewer dimensions"
    sizes = (1,) * (whole.rank - part.rank) + part.shape
    return element_problem(op, "valueToStore", "dest") or _window_problem(
        whole.shape, op["offsets"], sizes, op["strides"]
    )


def _shape_cast_problem(op: Operation) -> str | None:
    before, after = op["source"].type.count, op.result.type.count
    if before != after:
        return f"cannot turn {before} elements into {after}"
    return element_problem(op, "source", "result")


def _bitcast_problem(op: Operation) -> str | None:
    source, result = op["source"].type, op.result.type
    if source.rank != result.rank:
        return "cannot change the rank"
    if source.shape[:-1] != result.shape[:-1]:
        return "may change only the last dimension"
    if row_bits(source) != row_bits(result):
        return f"cannot turn rows of {row_bits(source)} bits into rows of {row_bits(result)}"
    return None


def _shuffled(known: dict[str, Any]) -> Type:
    return vector((len(known["mask"]), *known["v1"].shape[1:]), known["v1"].element)


def _shuffle_problem(op: Operation) -> str | None:
    first, second = op["v1"].type, op["v2"].type
    if first.rank != second.rank:
        return "needs two vectors of one rank"
    if first.shape[1:] != second.shape[1:]:
        return "needs two vectors that differ at most in their first dimension"
    if not op["mask"]:
        return "has an empty mask"
    choices = first.shape[0] + second.shape[0] if first.rank else 2
    for i, choice in enumerate(op["mask"]):
        if not POISON_INDEX <= choice < choices:
            return f"mask index #{i + 1} out of range"
    return element_problem(op, "v1", "v2")


def interleaved(type: Type) -> Type:
    return vector((*type.shape[:-1], 2 * type.shape[-1] if type.rank else 2), type.element)


def _deinterleave_problem(op: Operation) -> str | None:
    source = op["source"].type
    if source.shape[-1] % 2:
        return "cannot halve rows of odd length"
    half = vector((*source.shape[:-1], source.shape[-1] // 2), source.element)
    return type_problem("each result", half, op.result.type)


def _transpose_problem(op: Operation) -> str | None:
    source, order = op["vector"].type, op["permutation"]
    if sorted(order) != list(range(source.rank)):
        return f"transposition {list(order)} is no permutation of {source.rank} dimensions"
    expected = vector(tuple([source.shape[axis] for axis in order]), source.element)
    return type_problem("the result", expected, op.result.type)


def _from_elements_problem(op: Operation) -> str | None:
    expected, found = op.result.type.count, len(op.operands)
    return None if expected == found else f"requires {expected} elements, but has {found}"


declare(
    "vector.broadcast",
    "source -> vector: vector",
    "$source attr-dict : type($source) to type($vector)",
    verify=_broadcast_problem,
    effect="none",
    summary="Repeats a scalar or a vector along new dimensions and those of size 1.",
)
declare(
    "vector.extract",
    "source: vector, dynamic_position*: index -> result",
    "$source@mixed($dynamic_position, $static_position) attr-dict"
    " : type($result) from type($source)",
    props={"static_position": Ints()},
    verify=_extract_problem,
    effect="none",
    summary="The element or the inner vector at a position.",
)
declare(
    "vector.insert",
    "valueToStore, dest: vector, dynamic_position*: index -> result",
    "$valueToStore, $dest @mixed($dynamic_position, $static_position) attr-dict"
    " : type($valueToStore) into type($dest)",
    props={"static_position": Ints()},
    same="dest result",
    verify=_insert_problem,
    effect="none",
    summary="Replaces the element or the inner vector at a position.",
)
declare(
    "vector.from_elements",
    "elements* -> dest: vector",
    "$elements attr-dict : type($dest)",
    derive={"elements": element_of("dest")},
    verify=_from_elements_problem,
    effect="none",
    summary="A vector of the given scalars, in row-major order.",
)
declare(
    "vector.to_elements",
    "source: vector -> elements*",
    "$source attr-dict : type($source)",
    derive={"elements": lambda known: [known["source"].element] * known["source"].count},
    effect="none",
    summary="Every element of a vector, in row-major order.",
)
declare(
    "vector.extract_strided_slice",
    "source: nd_vector -> result: nd_vector",
    _CAST,
    props={"offsets": _NUMBERS, "sizes": _NUMBERS, "strides": _NUMBERS},
    verify=_extract_slice_problem,
    effect="none",
    summary="A rectangular part of a vector.",
)
declare(
    "vector.insert_strided_slice",
    "valueToStore: nd_vector, dest: nd_vector -> result",
    "$valueToStore, $dest attr-dict : type($valueToStore) into type($dest)",
    props={"offsets": _NUMBERS, "strides": _NUMBERS},
    same="dest result",
    verify=_insert_slice_problem,
    effect="none",
    summary="Replaces a rectangular part of a vector.",
)
declare(
    "vector.shape_cast",
    "source: vector -> result: vector",
    _CAST,
    verify=_shape_cast_problem,
    effect="none",
    summary="The same elements in another shape.",
)
declare(
    "vector.bitcast",
    "source: vector -> result: vector",
    _CAST,
    verify=_bitcast_problem,
    effect="none",
    summary="The bits of each row as elements of another type.",
)
declare(
    "vector.shuffle",
    "v1: vector, v2: vector -> vector: nd_vector",
    "$v1, $v2 $mask attr-dict : type($v1), type($v2)",
    props={"mask": Ints()},
    derive={"vector": _shuffled},
    verify=_shuffle_problem,
    effect="none",
    summary="Picks from two vectors along their first dimension.",
)
declare(
    "vector.interleave",
    "lhs: vector, rhs: vector -> result: nd_vector",
    "$lhs, $rhs attr-dict : type($lhs) -> type($result)",
    same="lhs rhs",
    derive={"result": lambda known: interleaved(known["lhs"])},
    effect="none",
    summary="Alternates the elements of two vectors along the last dimension.",
)
declare(
    "vector.deinterleave",
    "source: nd_vector -> res1: nd_vector, res2: nd_vector",
    "$source attr-dict : type($source) -> type($res1)",
    same="res1 res2",
    verify=_deinterleave_problem,
    effect="none",
    summary="The even and the odd elements along the last dimension.",
)
declare(
    "vector.transpose",
    "vector: vector -> result: vector",
    "$vector, $permutation attr-dict : type($vector) to type($result)",
    props={"permutation": Ints()},
    verify=_transpose_problem,
    effect="none",
    summary="Permutes the dimensions of a vector.",
)
declare(
    "vector.step",
    "-> result: vector(index, *)",
    "attr-dict : type($result)",
    effect="none",
    summary="The indices 0, 1, 2 and so on.",
)
