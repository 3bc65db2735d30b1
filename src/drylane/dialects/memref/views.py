"""The memref ops that make one view of memory from another, or tell about one."""

from collections.abc import Sequence
from math import prod
from typing import Any

from drylane.dialects.shared import may_equal, mixed_problem
from drylane.ir.core import Operation, types_of
from drylane.ir.props import Int, Ints
from drylane.ir.spec import declare
from drylane.ir.types import DYNAMIC, I8, INDEX, MemRefType, memref, spell_size
from drylane.ir.verifier import first_problem, mismatch

ANY_MEMREF = "memref|unranked_memref"
_LISTS = ("offsets", "sizes", "strides")
_STATIC_LISTS = {f"static_{name}": Ints() for name in _LISTS}
_LIST_OPERANDS = ", ".join(f"{name}*: index" for name in _LISTS)
_TO_RESULT = "attr-dict : type($source) to type($result)"


def times(*factors: int) -> int:
    """The product of sizes or strides, of which some may be unknown."""
    return 0 if 0 in factors else DYNAMIC if DYNAMIC in factors else prod(factors)


def _spell(sizes: Sequence[int]) -> str:
    return f"[{', '.join(map(spell_size, sizes))}]"


def same_memory_problem(op: Operation) -> str | None:
    source: Any = op.operands[0].type
    result: Any = op.result.type
    if source.element is not result.element:
        return f"cannot view {source} as {result}: their elements differ"
    if source.space != result.space:
        return f"cannot view {source} as {result}: their memory spaces differ"
    return None


def _lists_problem(op: Operation) -> str | None:
    for name in ("offsets", "sizes"):
        if negative := [n for n in op[f"static_{name}"] if DYNAMIC < n < 0]:
            return f"has {negative[0]} among its {name}, which cannot be negative"
    problems = (mixed_problem(op, name, f"static_{name}") for name in _LISTS)
    return first_problem(problems) or same_memory_problem(op)


def _cast_problem(op: Operation) -> str | None:
    source, result = op["source"].type, op["result"].type
    if source.element is result.element and _can_cast(op.name, source, result):
        return None
    return f"cannot cast {source} to {result}"


def _can_cast(name: str, source: Any, result: Any) -> bool:
    is_ranked = [isinstance(type, MemRefType) for type in (source, result)]
    if name == "memref.memory_space_cast":
        if all(is_ranked):
            return bool(source.shape == result.shape and source.layout == result.layout)
        return not any(is_ranked)
    if source.space != result.space:
        return False
    if not all(is_ranked):
        return True
    if not may_equal(source.shape, result.shape):
        return False
    if source.strides is None or result.strides is None:
        return bool(source.layout == result.layout)
    # The stride of a dimension of size 1 is never used.
    used = [i for i, size in enumerate(source.shape) if size != 1]
    before, after = ([type.offset, *(type.strides[i] for i in used)] for type in (source, result))
    return may_equal(before, after)


def _reinterpret_problem(op: Operation) -> str | None:
    result = op.result.type
    if not isinstance(result, MemRefType) or result.strides is None:
        return "needs a strided result"
    for name, found in zip(_LISTS, ([result.offset], result.shape, result.strides), strict=True):
        given = op[f"static_{name}"]
        pairs = zip(given, found, strict=False)
        if len(given) != len(found) or any(typed not in (DYNAMIC, entry) for entry, typed in pairs):
            return f"is given the {name} {_spell(given)}, but its result has {_spell(found)}"
    return _lists_problem(op)


def subview_dimensions(op: Operation) -> list[int] | None:
    """The source's dimensions that the result keeps; it may drop those of size 1."""
    source, result = op["source"].type, op["result"].type
    sizes, steps = op["static_sizes"], op["static_strides"]
    kept: list[int] = []
    for i, size in enumerate(sizes):
        wanted = result.shape[len(kept) :]
        stride = times(source.strides[i], steps[i])
        if wanted and (size, stride) == (wanted[0], result.strides[len(kept)]):
            kept.append(i)
        elif size != 1:
            return None
    return kept if len(kept) == result.rank else None


def _leaves_bounds(start: int, size: int, step: int, bound: int) -> bool:
    """Whether a slice is known to reach outside a dimension."""
    if DYNAMIC in (start, bound) or size == 0:
        return False
    last = start if DYNAMIC in (size, step) else start + (size - 1) * step
    return start >= bound or not 0 <= last < bound


def _subview_problem(op: Operation) -> str | None:
    source, result = op["source"].type, op["result"].type
    offsets, sizes, steps = (op[name] for name in _STATIC_LISTS)
    if source.strides is None or result.strides is None:
        return "needs strided memrefs"
    if not len(offsets) == len(sizes) == len(steps) == source.rank:
        return f"expected {source.rank} offsets, sizes and strides"
    if problem := _lists_problem(op):
        return problem
    for i, dimension in enumerate(zip(offsets, sizes, steps, source.shape, strict=True)):
        if _leaves_bounds(*dimension):
            return f"reaches outside dimension {i} of its source"
    terms = [source.offset, *map(times, offsets, source.strides)]
    offset = DYNAMIC if DYNAMIC in terms else sum(terms)
    if subview_dimensions(op) is None or offset != result.offset:
        strides = _spell(list(map(times, source.strides, steps)))
        expected = f"sizes {_spell(sizes)}, strides {strides} and offset {spell_size(offset)}"
        return f"needs a result with {expected}; sizes of 1 may be left out"
    return None


def _view_problem(op: Operation) -> str | None:
    source, result = op["source"].type, op["result"].type
    if source.element is not I8 or source.rank != 1 or source.layout or result.layout:
        return "needs a 1-D memref of i8, and neither type may have a layout"
    if source.space != result.space:
        return f"cannot view {source} as {result}: their memory spaces differ"
    if len(op["sizes"]) != result.shape.count(DYNAMIC):
        return f"needs an operand for each '?' in the shape of {result}"
    return None


def _metadata_problem(op: Operation) -> str | None:
    source = op["source"].type
    base = memref((), source.element, None, source.space)
    return mismatch("its results", [base] + [INDEX] * (1 + 2 * source.rank), types_of(op.results))


def _metadata_names(op: Operation) -> list[tuple[str, int]]:
    rank = op["source"].type.rank
    return [("base_buffer", 1), ("offset", 1), ("sizes", rank), ("strides", rank)]


# Where the result does not print by the name of its op.
_RESULT_NAMES: dict[str, Any] = {
    "memory_space_cast": "memspacecast",
    "extract_strided_metadata": _metadata_names,
    "extract_aligned_pointer_as_index": "intptr",
    "assume_alignment": "assume_align",
    "distinct_objects": "",
    "rank": "",
}


def declare_view(name: str, signature: str, syntax: str, **details: Any) -> None:
    details = {"effect": "none", "names": _RESULT_NAMES.get(name, name), **details}
    declare(f"memref.{name}", signature, syntax, **details)


for _name in ("cast", "memory_space_cast"):
    declare_view(
        _name,
        f"source: {ANY_MEMREF} -> result: {ANY_MEMREF}",
        f"$source {_TO_RESULT}",
        verify=_cast_problem,
    )
declare_view(
    "reinterpret_cast",
    f"source: {ANY_MEMREF}, {_LIST_OPERANDS} -> result: memref",
    "$source to offset: @mixed($offsets, $static_offsets), sizes: @mixed($sizes, $static_sizes),"
    f" strides: @mixed($strides, $static_strides) {_TO_RESULT}",
    props=_STATIC_LISTS,
    verify=_reinterpret_problem,
)
declare_view(
    "subview",
    f"source: memref, {_LIST_OPERANDS} -> result: memref",
    f"$source{' '.join(f'@mixed(${n}, $static_{n})' for n in _LISTS)} {_TO_RESULT}",
    props=_STATIC_LISTS,
    verify=_subview_problem,
)
declare_view(
    "view",
    "source: memref, byte_shift: index, sizes*: index -> result: memref",
    f"$source[$byte_shift][$sizes] {_TO_RESULT}",
    verify=_view_problem,
)
declare_view(
    "extract_strided_metadata",
    "source: memref -> fields*",
    "$source : type($source) -> type($fields) attr-dict",
    verify=_metadata_problem,
)
declare_view(
    "extract_aligned_pointer_as_index",
    f"source: {ANY_MEMREF} -> aligned_pointer: index",
    "$source : type($source) -> type($aligned_pointer) attr-dict",
)
declare_view(
    "assume_alignment",
    "memref: memref -> result",
    "$memref, $alignment attr-dict : type($memref)",
    props={"alignment": Int(among=[1 << shift for shift in range(31)])},
    same="memref result",
)
declare_view(
    "distinct_objects",
    "memrefs*: memref -> results*",
    "$memrefs attr-dict : type($memrefs)",
    derive={"results": lambda known: known["memrefs"]},
)
declare_view(
    "dim",
    f"source: {ANY_MEMREF}, index: index -> result: index",
    "attr-dict $source, $index : type($source)",
)
declare_view("rank", f"memref: {ANY_MEMREF} -> result: index", "$memref attr-dict : type($memref)")
