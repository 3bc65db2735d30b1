"""Any value as plain bits, for instructions that move dwords."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from drylane.dialects.llvm_types import PointerType
from drylane.ir.core import Value
from drylane.ir.types import I32, Type, integer, vector
from drylane.lowering.emitter import Emitter


def to_integer(b: Emitter, value: Value, bits: int = 0) -> Value:
    """The value's bits as one integer, padded with zeros to `bits`."""
    type = value.type
    if isinstance(type.element, PointerType):
        value = b.cast("llvm.ptrtoint", value, type.with_element(integer(type.width)))
    return b.resize(b.bitcast(value, integer(type.bits)), integer(bits or type.bits))


def from_integer(b: Emitter, value: Value, type: Type) -> Value:
    """The low bits of an integer, as `type`."""
    return _reinterpret(b, b.resize(value, integer(type.bits)), type)


def to_dwords(b: Emitter, value: Value) -> list[Value]:
    """Low bits first, the last one padded with zeros."""
    count = -(-value.type.bits // 32)
    if value.type.bits % 32 or isinstance(value.type.element, PointerType):
        value = to_integer(b, value, 32 * count)
    return b.elements(b.bitcast(value, vector(count, I32) if count > 1 else I32))


def from_dwords(b: Emitter, dwords: Sequence[Value], type: Type) -> Value:
    joined = b.from_elements(dwords) if len(dwords) > 1 else dwords[0]
    if joined.type.bits == type.bits:
        return _reinterpret(b, joined, type)
    return from_integer(b, to_integer(b, joined), type)


def per_dword(b: Emitter, compute: Callable[..., Value], *values: Value) -> Value:
    """Apply a function of `i32`s to each dword of values of one type."""
    dwords = list(map(compute, *[to_dwords(b, value) for value in values]))
    return from_dwords(b, dwords, values[0].type)


def _reinterpret(b: Emitter, value: Value, type: Type) -> Value:
    if not isinstance(type.element, PointerType):
        return b.bitcast(value, type)
    return b.cast("llvm.inttoptr", b.bitcast(value, type.with_element(integer(type.width))), type)
