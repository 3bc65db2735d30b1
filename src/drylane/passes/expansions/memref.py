"""`expand-strided-metadata`: subviews and reshapes become `memref.reinterpret_cast`."""

from __future__ import annotations

from functools import partial, reduce
from typing import Any

from drylane.dialects.memref.views import subview_dimensions
from drylane.dialects.shared import mixed, unmixed
from drylane.ir.core import Operation, Value
from drylane.ir.types import DYNAMIC
from drylane.lowering.builder import Builder
from drylane.lowering.rules import as_rule
from drylane.passes.amdgpu.indices import arithmetic, as_value, metadata
from drylane.passes.manager import Run

Entries = list[Value | int]
Layout = tuple[Entries, Entries, Entries]
"""The offset, the sizes and the strides."""


def expand(run: Run) -> None:
    run.convert(rules=dict.fromkeys(_LAYOUTS, as_rule(_reinterpret)))


def _reinterpret(op: Operation, b: Builder) -> Value:
    source, type = op.operands[0], op.result.type
    given: list[Entries] = [list(entries) for entries in _static(source.type)]
    if any(DYNAMIC in entries for entries in given):
        found = iter(metadata(b, source)[1:])
        given = [
            [v if n == DYNAMIC else n for n, v in zip(ns, found, strict=False)] for ns in given
        ]
    operands, props = [], {}
    names, layout = ("offsets", "sizes", "strides"), _LAYOUTS[op.name](op, b, *given)
    for name, static, entries in zip(names, _static(type), layout, strict=True):
        known = [entry if n == DYNAMIC else n for n, entry in zip(static, entries, strict=True)]
        values, props[f"static_{name}"] = unmixed(known)
        operands.append(values)
    return b.op("memref.reinterpret_cast", source, *operands, to=type, **props).result


def _static(type: Any) -> list[tuple[int, ...]]:
    return [(type.offset,), type.shape, type.strides]


def _subview(op: Operation, b: Builder, offset: Entries, _: Entries, strides: Entries) -> Layout:
    starts, sizes, steps = (
        mixed(op[n], op[f"static_{n}"]) for n in ("offsets", "sizes", "strides")
    )
    times, kept = partial(arithmetic, b, "muli"), subview_dimensions(op) or ()
    start = reduce(partial(arithmetic, b, "addi"), map(times, starts, strides), offset[0])
    return [start], [sizes[i] for i in kept], [times(strides[i], steps[i]) for i in kept]


def _expanded(op: Operation, b: Builder, offset: Entries, _: Entries, outer: Entries) -> Layout:
    sizes = mixed(op["output_shape"], op["static_output_shape"])
    strides: Entries = [1] * len(sizes)
    for stride, group in zip(outer, op["reassociation"], strict=True):
        strides[group[-1]] = stride
        for i in reversed(group[:-1]):
            strides[i] = arithmetic(b, "muli", strides[i + 1], sizes[i + 1])
    return offset, sizes, strides


def _collapsed(op: Operation, b: Builder, offset: Entries, sizes: Entries, old: Entries) -> Layout:
    groups, strides = op["reassociation"], []
    for first, *inner in groups:
        # The innermost dimension gives the stride, unless its size is 1: then its own is arbitrary.
        stride = old[first]
        for i in inner:
            if isinstance(sizes[i], int):
                stride = stride if sizes[i] == 1 else old[i]
            else:
                is_one = b.op("arith.cmpi", sizes[i], as_value(b, 1), predicate="eq").result
                choices = as_value(b, stride), as_value(b, old[i])
                stride = b.op("arith.select", is_one, *choices).result
        strides.append(stride)
    times = partial(arithmetic, b, "muli")
    return offset, [reduce(times, [sizes[i] for i in group]) for group in groups], strides


_LAYOUTS: dict[str, Any] = {
    "memref.subview": _subview,
    "memref.expand_shape": _expanded,
    "memref.collapse_shape": _collapsed,
}
