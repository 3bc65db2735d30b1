"""The affine dialect, to arith, scf, memref and vector."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from drylane.dialects.shared import mixed
from drylane.ir.affine import AffineMap, Expr
from drylane.ir.attributes import IntegerAttr
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.spec import build
from drylane.ir.types import I1, INDEX, Type
from drylane.lowering.builder import Builder
from drylane.lowering.emitter import NSW
from drylane.lowering.rules import lowers, rewrites
from drylane.lowering.rules.affine.remainders import with_remainders
from drylane.lowering.rules.scf import index_constant

_ARITH_NAMES = {
    "llvm.add": "arith.addi",
    "llvm.sub": "arith.subi",
    "llvm.mul": "arith.muli",
    "llvm.and": "arith.andi",
    "llvm.ashr": "arith.shrsi",
    "llvm.sdiv": "arith.divsi",
    "llvm.srem": "arith.remsi",
}


class _Arith:
    """The builder's few methods that an expression needs, but emitting arith ops on `index`.

    `lower-affine` uses this. `compile` gives `_expand` the builder itself, and so saves a step on
    what is a third of a generated kernel.
    """

    def __init__(self, b: Builder) -> None:
        self._b = b
        self.current = b.current

    def index(self, number: int) -> Value:
        return index_constant(self._b, number)

    def binary(self, name: str, x: Value, y: Value | int, flags: tuple[str, ...] = ()) -> Value:
        props = {"overflowFlags": flags} if flags else {}
        y = self.index(y) if isinstance(y, int) else y
        return self._b.op(_ARITH_NAMES[name], x, y, **props).result

    def icmp(self, predicate: str, x: Value, y: int) -> Value:
        return self._b.op("arith.cmpi", x, self.index(y), predicate=predicate).result

    def select(self, condition: Value, x: Value, y: Value) -> Value:
        return self._b.op("arith.select", condition, x, y).result


def _expand(expr: Any, inputs: dict[str, Sequence[Value]], m: Builder | _Arith) -> Value:
    """`inputs` has the dimensions under `d`, and the symbols under `s`. `m` makes the ops."""
    if expr.__class__ is int:
        return m.index(expr)
    if len(expr) == 2:
        return inputs[expr[0]][expr[1]]  # type: ignore[no-any-return]
    kind, left, right = expr
    is_input = left.__class__ is tuple and len(left) == 2
    x = inputs[left[0]][left[1]] if is_input else _expand(left, inputs, m)
    if kind == "+" and right.__class__ is tuple and right[0] == "*" and right[2] == -1:
        return m.binary("llvm.sub", x, _expand(right[1], inputs, m))
    y = right if right.__class__ is int else _expand(right, inputs, m)
    if kind == "+":
        return m.binary("llvm.add", x, y)
    if kind == "*":
        return m.binary("llvm.mul", x, y, NSW)
    return _divide(kind, x, y, m)


def _divide(kind: str, x: Value, divisor: Value | int, m: Builder | _Arith) -> Value:
    """The divisor of an affine expression is positive."""
    if isinstance(divisor, int):
        if divisor <= 0:
            raise m.current.error(f"has '{kind} {divisor}', but the divisor must be positive")
        if not divisor & divisor - 1:  # these round down whatever the sign
            if kind == "mod":
                return m.binary("llvm.and", x, divisor - 1)
            x = m.binary("llvm.add", x, divisor - 1) if kind == "ceildiv" else x
            return m.binary("llvm.ashr", x, divisor.bit_length() - 1)
    if kind == "mod":
        rest = m.binary("llvm.srem", x, divisor)
        return m.select(m.icmp("slt", rest, 0), m.binary("llvm.add", rest, divisor), rest)
    if kind == "ceildiv":
        return m.binary("llvm.add", _divide("floordiv", m.binary("llvm.add", x, -1), divisor, m), 1)
    # Below zero, -1 - x is not, and its quotient is -1 less the one wanted.
    negative, minus_one = m.icmp("slt", x, 0), m.index(-1)
    dividend = m.select(negative, m.binary("llvm.sub", minus_one, x), x)
    quotient = m.binary("llvm.sdiv", dividend, divisor)
    return m.select(negative, m.binary("llvm.sub", minus_one, quotient), quotient)


def _evaluate(
    b: Builder, exprs: Iterable[Expr], operands: Sequence[Value], dimensions: int = 0
) -> list[Value]:
    """From source values to source values."""
    values = operands if b.is_partial else b.each(operands)
    inputs = {"d": values, "s": values[dimensions:]}
    if b.is_partial:
        return [_expand(expr, inputs, _Arith(b)) for expr in exprs]
    return [b.source(INDEX, _expand(expr, inputs, b)) for expr in exprs]


def apply_map(b: Builder, map: AffineMap, operands: Sequence[Value]) -> list[Value]:
    return _evaluate(b, map.results, operands, map.dimensions)


def fold(b: Builder, name: str, values: Iterable[Value]) -> Value:
    """Source values, combined from left to right by the op of that name."""
    return reduce(lambda x, y: b.op(name, x, y).result, values)


def _as_scf(region: Region) -> Region:
    """The same ops, ending in `scf.yield`."""
    if not region.blocks:
        return region
    *ops, end = region.blocks[0].ops
    block = Block(ops=[*ops, build("scf.yield", end.operands, loc=end.loc)])
    block.arguments = region.blocks[0].arguments
    return Region([block])


@lowers("affine.apply")
def apply(op: Operation, b: Builder) -> Value | None:
    map = op.props["map"]
    if b.is_partial:
        b.alias(op.results, apply_map(b, map, op.operands))
        return None
    expr, offset = map.results[0], 0
    if expr.__class__ is tuple and expr[0] == "+" and expr[2].__class__ is int:
        _, expr, offset = expr
    # An unrolled tile has many sums that differ only in that offset: expand the rest once.
    values = b.each(op.operands)
    key = ("affine", expr, map.dimensions, *values)
    if (value := b.known.get(key)) is None:
        inputs: dict[str, Sequence[Value]] = {"d": values, "s": values[map.dimensions :]}
        value = b.known[key] = _expand(with_remainders(expr), inputs, b)
    return b.binary("llvm.add", value, offset) if offset else value


@rewrites("affine.min", "affine.max")
def extreme(op: Operation, b: Builder) -> Value:
    return fold(b, f"arith.{op.name[-3:]}si", apply_map(b, op["map"], op.operands))


def _dialect_of_access(op: Operation, moved: Type) -> str:
    if not op.name.startswith("affine.vector_"):
        return "memref"
    strides = op["memref"].type.strides
    if strides and strides[-1] != 1 and moved.shape[-1:] > (1,):
        note = "vector.transfer_read and vector.transfer_write take any stride"
        raise op.error(f"needs an innermost stride of 1, unlike {op['memref'].type}", [note])
    return "vector"


@rewrites("affine.load", "affine.vector_load")
def load(op: Operation, b: Builder) -> Value:
    name = f"{_dialect_of_access(op, op.result.type)}.load"
    indices = apply_map(b, op["map"], op["indices"])
    return b.op(name, op["memref"], indices, to=op.result.type).result


@rewrites("affine.store", "affine.vector_store")
def store(op: Operation, b: Builder) -> None:
    name = f"{_dialect_of_access(op, op['value'].type)}.store"
    b.op(name, op["value"], op["memref"], apply_map(b, op["map"], op["indices"]))


@rewrites("affine.prefetch")
def prefetch(op: Operation, b: Builder) -> None:
    hints = {name: value for name, value in op.props.items() if name != "map"}
    b.op("memref.prefetch", op["memref"], apply_map(b, op["map"], op["indices"]), **hints)


@rewrites("affine.for")
def for_loop(op: Operation, b: Builder) -> Sequence[Value]:
    low = fold(b, "arith.maxsi", apply_map(b, op["lowerBoundMap"], op["lowerBoundOperands"]))
    high = fold(b, "arith.minsi", apply_map(b, op["upperBoundMap"], op["upperBoundOperands"]))
    operands = low, high, index_constant(b, op["step"]), op["inits"]
    regions = [_as_scf(op.regions[0])]
    loop = build("scf.for", *operands, to=types_of(op.results), loc=op.loc, regions=regions)
    loop.attrs = op.attrs
    return b.apply(loop).results


@rewrites("affine.if")
def conditional(op: Operation, b: Builder) -> Sequence[Value]:
    constraints = op["condition"].constraints
    values = _evaluate(b, [e for e, _ in constraints], op.operands, op["condition"].dimensions)
    tests = [
        _Arith(b).icmp("eq" if relation == "==" else "sge", value, 0)
        for value, (_, relation) in zip(values, constraints, strict=True)
    ] or [b.op("arith.constant", to=I1, value=IntegerAttr(1, I1)).result]
    regions = [_as_scf(region) for region in op.regions]
    holds = fold(b, "arith.andi", tests)
    return b.op("scf.if", holds, to=types_of(op.results), regions=regions).results


def _basis(op: Operation, first_symbol: int) -> tuple[list[Expr], list[Value]]:
    """The sizes of all dimensions but the outermost, and the values that its symbols stand for."""
    entries = mixed(op["dynamic_basis"], op["static_basis"])
    entries = entries[len(entries) - len(op["multi_index"]) + 1 :]
    values = [entry for entry in entries if isinstance(entry, Value)]
    symbols = iter(range(first_symbol, first_symbol + len(values)))
    return [("s", next(symbols)) if isinstance(e, Value) else e for e in entries], values


@rewrites("affine.delinearize_index")
def delinearize(op: Operation, b: Builder) -> list[Value]:
    sizes, values = _basis(op, first_symbol=1)
    rest, digits = op["linear_index"], []
    for size in reversed(sizes):
        exprs: list[Expr] = [("floordiv", ("s", 0), size), ("mod", ("s", 0), size)]
        rest, digit = _evaluate(b, exprs, [rest, *values])
        digits.append(digit)
    return [rest, *reversed(digits)]


@rewrites("affine.linearize_index")
def linearize(op: Operation, b: Builder) -> Value:
    sizes, values = _basis(op, first_symbol=2)
    total: Value = op["multi_index"][0]
    for size, digit in zip(sizes, op["multi_index"][1:], strict=True):
        [total] = _evaluate(b, [("+", ("*", ("s", 0), size), ("s", 1))], [total, digit, *values])
    return total
