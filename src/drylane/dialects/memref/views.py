"""The memref ops that make one view of memory from another, or tell about one."""

from __future__ import annotations

from math import prod

from drylane.dialects.shared import mixed_problem
from drylane.ir.affine import AffineMap
from drylane.ir.affine_parser import affine_map
from drylane.ir.core import types_of
from drylane.ir.props import ArrayOf, Int, Ints, Prop
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import DYNAMIC, I8, I64, INDEX, MemRefType, memref, spell_size
from drylane.ir.verifier import mismatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from drylane.ir.core import Operation

_ANY_MEMREF = "memref|unranked_memref"
_LISTS = ("offsets", "sizes", "strides")
_STATIC_LISTS = {f"static_{name}": Ints() for name in _LISTS}
_LIST_OPERANDS = ", ".join(f"{name}*: index" for name in _LISTS)
_TO_RESULT = "attr-dict : type($source) to type($result)"


def _times(*factors: int) -> int:
    return 0 if 0 in factors else DYNAMIC if DYNAMIC in factors else prod(factors)


def _may_equal(first: Sequence[int], second: Sequence[int]) -> bool:
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or DYNAMIC in (a, b) for a, b in pairs)


def _spell(sizes: Sequence[int]) -> str:
    return f"[{', '.join(map(spell_size, sizes))}]"


def _same_memory_problem(op: Operation) -> str | None:
    source: Any = op.operands[0].type
    result: Any = op.result.type
    if source.element is not result.element:
        return f"different element types specified for {source} and {result}"
    if source.space != result.space:
        return f"different memory spaces specified for {source} and {result}"
    return None


def _lists_problem(op: Operation) -> str | None:
    problems = (mixed_problem(op, name, f"static_{name}") for name in _LISTS)
    return next(filter(None, problems), None) or _same_memory_problem(op)


def _cast_problem(op: Operation) -> str | None:
    source, result = op["source"].type, op["result"].type
    problem = f"operand type {source} and result type {result} are cast incompatible"
    if (
        source.space == result.space or op.name != "memref.cast"
    ) and source.element is result.element:
        if not (isinstance(source, MemRefType) and isinstance(result, MemRefType)):
            return None
        if source.strides is None or result.strides is None:
            same_layout = source.layout == result.layout
        else:
            # The stride of a dimension of size 1 is never used.
            used = [i for i, size in enumerate(source.shape[: result.rank]) if size != 1]
            same_layout = _may_equal(
                *([type.offset, *(type.strides[i] for i in used)] for type in (source, result))  # type: ignore[index]
            )
        if same_layout and _may_equal(source.shape, result.shape):
            return None
    return problem


def _reinterpret_problem(op: Operation) -> str | None:
    result = op.result.type
    if not isinstance(result, MemRefType) or result.strides is None:
        return "needs a strided result"
    for name, found in zip(_LISTS, ([result.offset], result.shape, result.strides), strict=True):
        given = op[f"static_{name}"]
        if len(given) != len(found) or any(
            DYNAMIC != b != a for a, b in zip(given, found, strict=True)
        ):
            return f"expected result type with {name} = {_spell(given)} instead of {_spell(found)}"
    return _lists_problem(op)


def subview_dimensions(op: Operation) -> list[int] | None:
    """The source's dimensions that the result keeps; it may drop those of size 1."""
    source, result = op["source"].type, op["result"].type
    sizes, steps = op["static_sizes"], op["static_strides"]
    kept: list[int] = []
    for i, size in enumerate(sizes):
        wanted = result.shape[len(kept) :]
        stride = _times(source.strides[i], steps[i])
        if wanted and (size, stride) == (wanted[0], result.strides[len(kept)]):
            kept.append(i)
        elif size != 1:
            return None
    return kept if len(kept) == result.rank else None


def _subview_problem(op: Operation) -> str | None:
    source, result = op["source"].type, op["result"].type
    offsets, sizes, steps = (op[name] for name in _STATIC_LISTS)
    if source.strides is None or result.strides is None:
        return "needs strided memrefs"
    if not len(offsets) == len(sizes) == len(steps) == source.rank:
        return f"expected {source.rank} offsets, sizes and strides"
    for i, (start, size, step, bound) in enumerate(
        zip(offsets, sizes, steps, source.shape, strict=True)
    ):
        known = DYNAMIC not in (start, size, step, bound)
        if known and size and not (0 <= start < bound and 0 <= start + (size - 1) * step < bound):
            return f"slice along dimension {i} runs out-of-bounds"
    terms = [source.offset, *map(_times, offsets, source.strides)]
    offset = DYNAMIC if DYNAMIC in terms else sum(terms)
    if subview_dimensions(op) is None or offset != result.offset:
        strides = _spell(list(map(_times, source.strides, steps)))
        expected = f"sizes {_spell(sizes)}, strides {strides} and offset {spell_size(offset)}"
        return f"expected a result type with {expected}, or a rank-reduced version of it"
    return _lists_problem(op)


def _view_problem(op: Operation) -> str | None:
    source, result = op["source"].type, op["result"].type
    if source.element is not I8 or source.rank != 1 or source.layout or result.layout:
        return "needs a 1-D memref of i8, and neither type may have a layout"
    if source.space != result.space:
        return f"different memory spaces specified for {source} and {result}"
    if len(op["sizes"]) != result.shape.count(DYNAMIC):
        return f"incorrect number of size operands for type {result}"
    return None


def _reshape_problem(op: Operation) -> str | None:
    source, result = op["src"].type, op["result"].type
    expands = op.name == "memref.expand_shape"
    collapsed, expanded = (source, result) if expands else (result, source)
    groups = op["reassociation"]
    if source.strides is None or result.strides is None:
        return "needs strided memrefs"
    covered = [i for group in groups for i in group]
    to_scalar = not groups and set(expanded.shape) <= {1}
    if len(groups) != collapsed.rank or not all(groups):
        return f"expected {collapsed.rank} reassociation groups"
    if covered != list(range(expanded.rank)) and not to_scalar:
        return "reassociation indices must be contiguous, and cover the expanded type"
    for i, group in enumerate(groups):
        if _times(*(expanded.shape[d] for d in group)) != collapsed.shape[i]:
            return f"collapsed dim size #{i} does not match its reassociation group"
        stride = collapsed.strides[i]
        for d in reversed(group):
            if expanded.shape[d] != 1 and not _may_equal([stride], [expanded.strides[d]]):
                return "invalid layout, or collapsing non-contiguous dims"
            stride = _times(stride, expanded.shape[d])
    if not _may_equal([source.offset], [result.offset]):
        return "must keep the offset"
    if expands and not _may_equal(op["static_output_shape"], result.shape):
        return "has an output_shape that differs from its result"
    problem = mixed_problem(op, "output_shape", "static_output_shape") if expands else None
    return problem or _same_memory_problem(op)


def _transpose_problem(op: Operation) -> str | None:
    source, result, order = op["in"].type, op["result"].type, op["permutation"].positions
    if len(order) != source.rank or set(order) != set(range(source.rank)):
        return "expected a permutation map of the rank of its operand"
    if source.strides is not None:
        shape, strides = (
            tuple(sizes[i] for i in order) for sizes in (source.shape, source.strides)
        )
        if (shape, strides, source.offset) == (result.shape, result.strides, result.offset):
            return _same_memory_problem(op)
    return f"result type {result} is not the transpose of {source}"


def _metadata_problem(op: Operation) -> str | None:
    source = op["source"].type
    base = memref((), source.element, None, source.space)
    return mismatch("its results", [base] + [INDEX] * (1 + 2 * source.rank), types_of(op.results))


def _parse_permutation(parser: Any, draft: Any, name: str) -> None:
    draft.props[name] = affine_map(parser)


DIRECTIVES["bare_map"] = Directive(
    _parse_permutation, lambda printer, op, name: op[name].text.removeprefix("affine_map<")[:-1]
)


def _metadata_names(op: Operation) -> list[tuple[str, int]]:
    rank = op["source"].type.rank
    return [("base_buffer", 1), ("offset", 1), ("sizes", rank), ("strides", rank)]


def _reshape_by_memref_problem(op: Operation) -> str | None:
    source, shape, result = op["source"].type, op["shape"].type, op.result.type
    if shape.rank != 1 or not (shape.element.is_index or shape.element.is_integer):
        return "needs its shape as a 1-D memref of integers"
    if source.element is not result.element:
        return "element types of source and destination memref types should be the same"
    if any(getattr(type, "layout", None) for type in (source, result)):
        return "needs the identity layout in its source and its result"
    if isinstance(result, MemRefType) and shape.shape[0] != result.rank:
        return "length of shape operand differs from the result's memref rank"
    return None


# Where the result does not print by the name of its op.
_RESULT_NAMES: dict[str, Any] = {
    "memory_space_cast": "memspacecast",
    "extract_strided_metadata": _metadata_names,
    "extract_aligned_pointer_as_index": "intptr",
    "assume_alignment": "assume_align",
    "distinct_objects": "",
    "rank": "",
}


def _declare_view(name: str, signature: str, syntax: str, **details: Any) -> None:
    details = {"effect": "none", "names": _RESULT_NAMES.get(name, name), **details}
    declare(f"memref.{name}", signature, syntax, **details)


for _name in ("cast", "memory_space_cast"):
    _declare_view(
        _name,
        f"source: {_ANY_MEMREF} -> result: {_ANY_MEMREF}",
        f"$source {_TO_RESULT}",
        verify=_cast_problem,
    )
_declare_view(
    "reinterpret_cast",
    f"source: {_ANY_MEMREF}, {_LIST_OPERANDS} -> result: memref",
    "$source to offset: @mixed($offsets, $static_offsets), sizes: @mixed($sizes, $static_sizes),"
    f" strides: @mixed($strides, $static_strides) {_TO_RESULT}",
    props=_STATIC_LISTS,
    verify=_reinterpret_problem,
)
_declare_view(
    "subview",
    f"source: memref, {_LIST_OPERANDS} -> result: memref",
    f"$source{' '.join(f'@mixed(${n}, $static_{n})' for n in _LISTS)} {_TO_RESULT}",
    props=_STATIC_LISTS,
    verify=_subview_problem,
)
_declare_view(
    "view",
    "source: memref, byte_shift: index, sizes*: index -> result: memref",
    f"$source[$byte_shift][$sizes] {_TO_RESULT}",
    verify=_view_problem,
)
REASSOCIATION = {"reassociation": ArrayOf(ArrayOf(Int(I64)))}
_declare_view(
    "expand_shape",
    "src: memref, output_shape*: index -> result: memref",
    "$src $reassociation output_shape @mixed($output_shape, $static_output_shape) attr-dict"
    " : type($src) into type($result)",
    props={**REASSOCIATION, "static_output_shape": Ints()},
    verify=_reshape_problem,
)
_declare_view(
    "collapse_shape",
    "src: memref -> result: memref",
    "$src $reassociation attr-dict : type($src) into type($result)",
    props=REASSOCIATION,
    verify=_reshape_problem,
)
_declare_view(
    "reshape",
    f"source: {_ANY_MEMREF}, shape: memref -> result: {_ANY_MEMREF}",
    "$source($shape) attr-dict : functional-type(operands, results)",
    effect="read",
    verify=_reshape_by_memref_problem,
)
_declare_view(
    "transpose",
    "in: memref -> result: memref",
    "$in @bare_map($permutation) attr-dict : type($in) to type($result)",
    props={"permutation": Prop(AffineMap)},
    verify=_transpose_problem,
)
_declare_view(
    "extract_strided_metadata",
    "source: memref -> fields*",
    "$source : type($source) -> type($fields) attr-dict",
    verify=_metadata_problem,
)
_declare_view(
    "extract_aligned_pointer_as_index",
    f"source: {_ANY_MEMREF} -> aligned_pointer: index",
    "$source : type($source) -> type($aligned_pointer) attr-dict",
)
_declare_view(
    "assume_alignment",
    "memref: memref -> result",
    "$memref, $alignment attr-dict : type($memref)",
    props={"alignment": Int(among=[1 << shift for shift in range(31)])},
    same="memref result",
)
_declare_view(
    "distinct_objects",
    "memrefs*: memref -> results*",
    "$memrefs attr-dict : type($memrefs)",
    derive={"results": lambda known: known["memrefs"]},
)
_declare_view(
    "dim",
    f"source: {_ANY_MEMREF}, index: index -> result: index",
    "attr-dict $source, $index : type($source)",
)
_declare_view(
    "rank", f"memref: {_ANY_MEMREF} -> result: index", "$memref attr-dict : type($memref)"
)
