"""Index arithmetic for these passes, on values and on numbers that are known."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from drylane.ir.attributes import IntegerAttr
from drylane.ir.core import Value
from drylane.ir.types import DYNAMIC, INDEX, memref
from drylane.lowering.builder import Builder


def metadata(b: Builder, view: Value) -> Sequence[Value]:
    type: Any = view.type
    base = memref((), type.element, None, type.space)
    types = [base] + [INDEX] * (1 + 2 * type.rank)
    return b.op("memref.extract_strided_metadata", view, to=types).results


def as_value(b: Builder, entry: Value | int) -> Value:
    """A number becomes a constant at the top of the function, where upstream puts it too."""
    if isinstance(entry, Value):
        return entry
    constant = b.op("arith.constant", to=INDEX, value=IntegerAttr(entry, INDEX))
    b.entry.ops.insert(0, b.ops.pop())
    return constant.result


def arithmetic(b: Builder, name: str, x: Value | int, y: Value | int) -> Value | int:
    """`addi`, `muli` or `maxsi` of indices, computed here where that can be done."""
    compute, neutral = {"addi": (int.__add__, 0), "muli": (int.__mul__, 1), "maxsi": (max, 0)}[name]
    if isinstance(x, int) and isinstance(y, int):
        return compute(x, y)  # type: ignore[operator, no-any-return]
    if neutral in (x, y):
        return y if x == neutral else x
    return b.op(f"arith.{name}", as_value(b, x), as_value(b, y)).result


def sizes_and_strides(b: Builder, view: Value) -> tuple[list[Value | int], list[Value | int]]:
    type: Any = view.type
    entries: list[Value | int] = [*type.shape, *type.strides]
    if DYNAMIC in entries:
        found = metadata(b, view)[2:]
        entries = [found[i] if entry == DYNAMIC else entry for i, entry in enumerate(entries)]
    return entries[: type.rank], entries[type.rank :]
