"""Loads, stores and copies."""

from __future__ import annotations

from drylane.ir.core import Operation, Value
from drylane.lowering import memory
from drylane.lowering.builder import Builder
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers


@lowers("memref.load")
def load(op: Operation, b: Builder) -> Lowered:
    memref, type = b.memref(op.operands[0]), op.results[0].type
    at = memory.position(b, memref, b.each(op.operands[1:]))
    stored = memory.stored_type(b, type)
    value = memory.load(b, memref, at, stored, **op.props)
    return value if stored.width else b.types.unpack(type, value)


@lowers("memref.store")
def store(op: Operation, b: Builder) -> None:
    value, memref = op.operands[0], b.memref(op.operands[1])
    at = memory.position(b, memref, b.each(op.operands[2:]))
    packed = b.types.pack(value.type, b.lowered(value)) if value.type.shape else b[value]
    memory.store(b, memref, at, packed, **op.props)


@lowers("memref.copy")
def copy(op: Operation, b: Builder) -> None:
    """Each thread that gets here copies every element."""
    from drylane.lowering.control import for_range

    source, target = map(b.memref, op.operands)
    type = memory.stored_type(b, source.type.element)

    def nest(indices: list[Value]) -> None:
        if len(indices) < len(source.sizes):
            for_range(b, source.sizes[len(indices)], lambda i, _: nest([*indices, i]))
        else:
            value = memory.load(b, source, memory.position(b, source, indices), type)
            memory.store(b, target, memory.position(b, target, indices), value)

    nest([])


@lowers("memref.prefetch", "memref.dealloc")
def nothing(op: Operation, b: Builder) -> None:
    """A prefetch is only a hint, and what a kernel allocates lasts as long as it runs."""
