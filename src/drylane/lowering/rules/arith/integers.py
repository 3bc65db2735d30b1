"""Integer arithmetic, comparisons and casts. Most ops of a kernel are these: keep them short."""

from __future__ import annotations

from collections.abc import Callable

from drylane.ir.core import Operation, Value
from drylane.ir.types import MemRefType, integer
from drylane.lowering.builder import Builder, Rule
from drylane.lowering.folding import constant_of
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers

AS_LLVM = {
    "arith.addi": "llvm.add",
    "arith.subi": "llvm.sub",
    "arith.muli": "llvm.mul",
    "arith.divsi": "llvm.sdiv",
    "arith.divui": "llvm.udiv",
    "arith.remsi": "llvm.srem",
    "arith.remui": "llvm.urem",
    "arith.andi": "llvm.and",
    "arith.ori": "llvm.or",
    "arith.xori": "llvm.xor",
    "arith.shli": "llvm.shl",
    "arith.shrsi": "llvm.ashr",
    "arith.shrui": "llvm.lshr",
    "arith.minsi": "llvm.intr.smin",
    "arith.maxsi": "llvm.intr.smax",
    "arith.minui": "llvm.intr.umin",
    "arith.maxui": "llvm.intr.umax",
}


def _binary_rule(name: str) -> Rule:
    def rule(op: Operation, b: Builder) -> Lowered:
        x, y = op.operands
        props = op.props
        if not props and not x.type.is_vector:
            return b.binary(name, b[x], b[y])
        if "isExact" in props:
            return b.elementwise(op, lambda x, y: b.emit(name, (x, y), x.type, isExact=True))
        flags = props.get("overflowFlags", ())
        return b.elementwise(op, lambda x, y: b.binary(name, x, y, flags))

    return rule


for _source, _name in AS_LLVM.items():
    lowers(_source)(_binary_rule(_name))


@lowers("arith.cmpi")
def compare(op: Operation, b: Builder) -> Lowered:
    predicate = op.props["predicate"]
    return b.elementwise(op, lambda x, y: b.icmp(predicate, x, y))


# Division that rounds down or up


def floor_divide(b: Builder, x: Value, y: Value) -> Value:
    divisor = constant_of(y)
    if divisor is None or divisor <= 0:
        return b.sub(b.sdiv(x, y), _is_fractional(b, x, y, "slt"))
    if divisor.bit_count() == 1:
        return b.ashr(x, divisor.bit_length() - 1)
    # For a negative x, floor(x / y) is ~(~x / y), and ~x is not negative.
    sign = b.ashr(x, x.type.width - 1)
    return b.xor(b.udiv(b.xor(x, sign), y), sign)


def ceil_divide(b: Builder, x: Value, y: Value) -> Value:
    divisor = constant_of(y)
    if divisor is None or divisor <= 0 or divisor.bit_count() != 1:
        return b.add(b.sdiv(x, y), _is_fractional(b, x, y, "sge"))
    is_inexact = b.icmp("ne", b.and_(x, divisor - 1), 0)
    return b.add(floor_divide(b, x, y), b.resize(is_inexact, x.type))


def ceil_divide_unsigned(b: Builder, x: Value, y: Value) -> Value:
    return b.add(b.udiv(x, y), b.resize(b.icmp("ne", b.urem(x, y), 0), x.type))


def _is_fractional(b: Builder, x: Value, y: Value, sign: str) -> Value:
    """1 if x / y is no integer, and compares to zero as `sign` says; otherwise 0."""
    is_inexact = b.icmp("ne", b.srem(x, y), 0)
    return b.resize(b.and_(is_inexact, b.icmp(sign, b.xor(x, y), 0)), x.type)


def _division_rule(divide: Callable[[Builder, Value, Value], Value]) -> Rule:
    return lambda op, b: b.elementwise(op, lambda x, y: divide(b, x, y))


lowers("arith.floordivsi")(_division_rule(floor_divide))
lowers("arith.ceildivsi")(_division_rule(ceil_divide))
lowers("arith.ceildivui")(_division_rule(ceil_divide_unsigned))


# Two results. The builder emits what they share only once.


@lowers("arith.addui_extended")
def add_extended(op: Operation, b: Builder) -> tuple[Lowered, Lowered]:
    return b.elementwise(op, b.add), b.elementwise(op, lambda x, y: b.icmp("ult", b.add(x, y), x))


@lowers("arith.mulsi_extended", "arith.mului_extended")
def multiply_extended(op: Operation, b: Builder) -> tuple[Lowered, Lowered]:
    signed = op.name == "arith.mulsi_extended"

    def high(x: Value, y: Value) -> Value:
        wide = x.type.with_element(integer(2 * x.type.width))
        product = b.mul(b.resize(x, wide, signed), b.resize(y, wide, signed))
        return b.resize(b.lshr(product, x.type.width), x.type)

    return b.elementwise(op, b.mul), b.elementwise(op, high)


# Casts


@lowers("arith.extsi", "arith.extui", "arith.trunci", "arith.index_cast", "arith.index_castui")
def resize(op: Operation, b: Builder) -> Lowered:
    result = op.results[0].type
    if isinstance(result, MemRefType):
        return _reinterpret_memref(op, b)
    type, signed = b.type(result), not op.name.endswith("ui")
    if flags := op.props.get("overflowFlags"):
        return b.elementwise(op, lambda x: b.emit("llvm.trunc", (x,), type, overflowFlags=flags))
    return b.elementwise(op, lambda x: b.resize(x, type, signed))


@lowers("arith.bitcast")
def bitcast(op: Operation, b: Builder) -> Lowered:
    result = op.results[0].type
    if isinstance(result, MemRefType):
        return _reinterpret_memref(op, b)
    type = b.type(result)
    return b.elementwise(op, lambda x: b.bitcast(x, type))


def _reinterpret_memref(op: Operation, b: Builder) -> Lowered:
    source, result = b.memref(op.operands[0]).type, op.results[0].type
    assert isinstance(result, MemRefType)
    same_width = b.type(source.element).width == b.type(result.element).width
    if not same_width or (source.layout, source.space) != (result.layout, result.space):
        note = "load the elements and cast those"
        raise op.error(f"would have to copy {source} to make it {result}", [note])
    return b.types.from_parts(result, b.parts(op.operands))
