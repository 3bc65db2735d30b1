"""Views of a memref. They only compute new scalars, and most of those fold."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from drylane.dialects.memref.views import subview_dimensions
from drylane.dialects.shared import mixed
from drylane.ir.core import Operation, Value
from drylane.ir.spec import build
from drylane.ir.types import DYNAMIC, I1, I8, INDEX, MemRefType
from drylane.lowering import memory
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.representation import Lowered, MemRef
from drylane.lowering.rules import lowers


def _entries(op: Operation, b: Builder, name: str) -> list[Value]:
    """A list of the op whose constants and values are held apart."""
    entries = mixed(b.each(op[name]), op[f"static_{name}"])
    return [b.index(entry) if isinstance(entry, int) else entry for entry in entries]


def _result_type(op: Operation, b: Builder) -> MemRefType:
    type = op.results[0].type
    if not isinstance(type, MemRefType):
        raise op.error(f"cannot make {type} in device code")
    return type


def _view(
    op: Operation, b: Builder, offset: Value, sizes: Sequence[Value], strides: Sequence[Value]
) -> MemRef:
    source = b.memref(op.operands[0])
    return b.types.memref_of(
        _result_type(op, b), source.base, offset, sizes, strides, source.allocated
    )


@lowers("memref.cast")
def cast(op: Operation, b: Builder) -> MemRef:
    source = b.memref(op.operands[0])
    return _view(op, b, source.offset, source.sizes, source.strides)


@lowers("memref.memory_space_cast")
def space_cast(op: Operation, b: Builder) -> MemRef:
    source, type = b.memref(op.operands[0]), _result_type(op, b)
    base = memory.in_space(b, source.base, b.types.pointer_type(type))
    return b.types.memref_of(type, base, source.offset, source.sizes, source.strides)


@lowers("memref.reinterpret_cast")
def reinterpret(op: Operation, b: Builder) -> MemRef:
    offsets, sizes, strides = (_entries(op, b, name) for name in ("offsets", "sizes", "strides"))
    return _view(op, b, offsets[0], sizes, strides)


@lowers("memref.subview")
def subview(op: Operation, b: Builder) -> MemRef:
    source, kept = b.memref(op.operands[0]), subview_dimensions(op) or ()
    offsets, sizes, steps = (_entries(op, b, name) for name in ("offsets", "sizes", "strides"))
    strides = [b.mul(source.strides[i], steps[i]) for i in kept]
    return _view(op, b, memory.position(b, source, offsets), [sizes[i] for i in kept], strides)


@lowers("memref.view")
def view(op: Operation, b: Builder) -> MemRef:
    source, type = b.memref(op.operands[0]), _result_type(op, b)
    base = memory.advance(b, source.base, b[op.operands[1]], I8)
    sizes = b.types.sizes_of(type, b.each(op.operands[2:]))
    return b.types.memref_of(type, base, sizes=sizes, allocated=source.allocated)


@lowers("memref.transpose")
def transpose(op: Operation, b: Builder) -> MemRef:
    source, order = b.memref(op.operands[0]), op["permutation"].positions
    sizes, strides = ([values[i] for i in order] for values in (source.sizes, source.strides))
    return _view(op, b, source.offset, sizes, strides)


@lowers("memref.expand_shape")
def expand(op: Operation, b: Builder) -> MemRef:
    source, sizes = b.memref(op.operands[0]), _entries(op, b, "output_shape")
    strides = [b.index(1)] * len(sizes)
    for stride, group in zip(source.strides, op["reassociation"], strict=True):
        for i in reversed(group):
            strides[i], stride = stride, b.mul(stride, sizes[i])
    return _view(op, b, source.offset, sizes, strides)


@lowers("memref.collapse_shape")
def collapse(op: Operation, b: Builder) -> MemRef:
    source, sizes, strides = b.memref(op.operands[0]), [], []
    for group in op["reassociation"]:
        sizes.append(reduce(b.mul, [source.sizes[i] for i in group]))
        # The innermost dimension gives the stride, unless its size is 1: then its own is arbitrary.
        stride = source.strides[group[0]]
        for i in group[1:]:
            stride = b.select(b.icmp("eq", source.sizes[i], 1), stride, source.strides[i])
        strides.append(stride)
    return _view(op, b, source.offset, sizes, strides)


@lowers("memref.reshape")
def reshape(op: Operation, b: Builder) -> MemRef:
    shape, sizes = op["shape"], []
    for i, size in enumerate(_result_type(op, b).shape):
        if size == DYNAMIC:
            read = b.op("memref.load", shape, [b.source(INDEX, b.index(i))]).result
            sizes.append(b.resize(b[read], b.index_type, signed=True))
        else:
            sizes.append(b.index(size))
    return _view(op, b, b.index(0), sizes, ())


@lowers("memref.extract_strided_metadata")
def metadata(op: Operation, b: Builder) -> tuple[Lowered, ...]:
    source = b.memref(op.operands[0])
    return _view(op, b, b.index(0), (), ()), source.offset, *source.sizes, *source.strides


@lowers("memref.extract_aligned_pointer_as_index")
def pointer_as_index(op: Operation, b: Builder) -> Value:
    return b.cast("llvm.ptrtoint", b.memref(op.operands[0]).base, b.index_type)


@lowers("memref.assume_alignment")
def assume_alignment(op: Operation, b: Builder) -> MemRef:
    source = b.memref(op.operands[0])
    if source.base.type.width <= 64:  # a buffer's fat pointer is no address
        bundle = [memory.address(b, source, ()), b.index(op["alignment"])]
        props: dict[str, Any] = {"op_bundle_tags": ("align",), "op_bundle_sizes": (2,)}
        b.ops.append(build("llvm.intr.assume", b.const(I1, 1), bundle, loc=op.loc, **props))
    return source


@lowers("memref.distinct_objects")
def distinct_objects(op: Operation, b: Builder) -> tuple[Lowered, ...]:
    return tuple(map(b.memref, op.operands))


@lowers("memref.dim")
def dimension(op: Operation, b: Builder) -> Value:
    sizes, which = b.memref(op.operands[0]).sizes, b[op.operands[1]]
    if (known := constant_of(which)) is not None and not 0 <= known < len(sizes):
        raise op.error(f"asks for dimension {known} of a memref of rank {len(sizes)}")
    size = b.poison(b.index_type)
    for i, candidate in enumerate(sizes):
        size = b.select(b.icmp("eq", which, i), candidate, size)
    return size


@lowers("memref.rank")
def rank(op: Operation, b: Builder) -> Value:
    return b.index(len(b.memref(op.operands[0]).sizes))
