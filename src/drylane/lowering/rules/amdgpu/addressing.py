"""Where a raw buffer op reads or writes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import gcd
from typing import Any

from drylane.ir.core import Operation, Value
from drylane.ir.types import I32, I64, Type
from drylane.lowering import control, memory
from drylane.lowering.annotations import ELEMENT_INDEX
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.rules.amdgpu.descriptors import bounds, raw_descriptor

_RAW_BUFFERS = "gfx9-insts"
_MOST_BITS = 128


class Access:
    """The buffer and the place in it that an op names. Indices are i32, and wrap as such."""

    def __init__(self, op: Operation, b: Builder) -> None:
        if not b.has(_RAW_BUFFERS):
            message = f"'{op.name}' is not available on {{chip}}: it needs gfx900 or later"
            note = "memref.load, memref.store and amdgpu.fat_raw_buffer_cast work on every chip"
            raise b.refusal(message, [note] if b.has_chip else [], _RAW_BUFFERS)
        self.b = b
        named = op.spec.group(op)
        self.memref = b.memref(named["memref"][0])
        self.element_bits = memory.element_bits(b, self.memref.type)
        self._group = 8 // gcd(self.element_bits, 8)
        """The fewest elements that fill whole bytes."""
        self.type = _value_type(op, b, named["value"][0].type)
        self._steps = [
            *zip(b.each(named["indices"]), self.memref.strides, strict=True),
            (b.i32(op["indexOffset"] or 0), b.index(1)),
        ]
        self._uniform = b[named["sgprOffset"][0]] if named["sgprOffset"] else b.i32(0)
        self._descriptor = raw_descriptor(b, self.memref, op["boundsCheck"])

    def emit(self, name: str, *data: Value, to: Type | None = None, skip: int = 0) -> Any:
        """The instruction `buffer.NAME`, `skip` bytes on. The place must be on a byte boundary."""
        b = self.b
        terms = self._byte_terms()
        if skip:
            terms.append((b.i32(skip), b.index(1)))
        groups, size = self._in_bytes(self._uniform)
        known = [(constant_of(index) or 0) * (constant_of(stride) or 0) for index, stride in terms]
        memory.check_buffer_offset(b, sum(known) + (constant_of(groups) or 0) * size)
        offset, uniform = self._sum(terms, I32), b.mul(groups, size)
        operands = (*data, self._descriptor, offset, uniform, b.i32(0))
        stem = "raw.buffer" if self._descriptor.type.is_vector else "raw.ptr.buffer"
        if to is None:
            result: Any = b.rocdl_effect(f"{stem}.{name}", *operands)
        else:
            result = b.rocdl(f"{stem}.{name}", *operands, to=to)
        b.annotate(ELEMENT_INDEX, tuple(terms))
        return result

    def starts_a_byte(self) -> Value:
        """Whether the view, the index and `sgprOffset` each fall on a byte boundary."""
        b = self.b
        together = b.or_(self._sum(self._steps, I32), self._uniform)
        together = b.or_(together, b.resize(self.memref.offset, I32))
        return b.icmp("eq", b.and_(together, self._group - 1), 0)

    def if_in_range(
        self,
        skip: Value,
        then: Callable[[Value], Sequence[Value] | None],
        otherwise: Sequence[Value] = (),
    ) -> Sequence[Value]:
        """For what no buffer instruction can do: the range check in code, `skip` elements on.

        `then` gets the element's position in the memref.
        """
        b = self.b
        steps = [*self._steps, (self._uniform, b.index_one), (skip, b.index_one)]
        index = b.resize(self._sum(steps, I64 if self._group > 1 else I32), I64)
        position = b.add(self.memref.offset, b.resize(index, b.index_type))
        inside = b.icmp("ult", index, bounds(b, self.memref)[2])
        return control.if_else(b, inside, lambda: then(position), otherwise)

    def _in_bytes(self, elements: Value) -> tuple[Value, int]:
        """A count of elements as one of groups, and the bytes in a group."""
        group = self._group
        return self.b.ashr(elements, group.bit_length() - 1), group * self.element_bits // 8

    def _byte_terms(self) -> list[tuple[Value, Value]]:
        b = self.b
        if self._group > 1:
            groups, size = self._in_bytes(self._sum(self._steps, I64))  # 4 GiB hold over 2^32
            return [(groups, b.index(size))]
        return [
            (index, b.mul(stride, self.element_bits // 8))
            for index, stride in self._steps
            if 0 not in (constant_of(index), constant_of(stride))
        ]

    def _sum(self, terms: Sequence[tuple[Value, Value]], type: Type) -> Value:
        b = self.b
        total = b.zero(type)
        for index, stride in terms:
            total = b.add(total, b.mul(b.resize(index, type, True), b.resize(stride, type, True)))
        return total


def _value_type(op: Operation, b: Builder, source: Type) -> Type:
    if source.shape and (not source.is_vector or source.rank > 1):
        raise op.error(f"takes a scalar or a 1-D vector, not {source}")
    type = b.type(source)
    if type.bits > _MOST_BITS:
        raise op.error(
            f"moves {type.bits} bits, and a buffer instruction no more than {_MOST_BITS} bits",
            ["split it, or use vector.load and vector.store on an amdgpu.fat_raw_buffer_cast"],
        )
    return type
