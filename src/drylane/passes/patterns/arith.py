"""Simplifications of arith and index ops: constants, identities, and casts that cancel."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence

from drylane.dialects.index import AS_ARITH
from drylane.ir.attributes import Attribute, DenseAttr, FloatAttr, IntegerAttr, wrap
from drylane.ir.core import Block, Operation, Region, Value
from drylane.ir.types import FloatType, Type
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.options import Options
from drylane.lowering.rules import find_rule
from drylane.lowering.rules.arith.integers import AS_LLVM
from drylane.passes.patterns import Emit, constant_in, integer_in, simplifies
from drylane.target import NO_CHIP, Target

Replacement = Sequence[Value] | None
Folded = list[Value | list[int]]
"""For each result of an op: the operand that it equals, or its elements."""
_NOT_ON_GPUS = ("tf32", "f80", "f128")


def _named(names: str) -> list[str]:
    return [f"arith.{name}" for name in names.split()]


def _numbers_in(value: Value) -> tuple[int, ...] | None:
    """A constant's integers or bits; only one for a splat."""
    found = constant_in(value)
    if isinstance(found, DenseAttr):
        return found.values
    if isinstance(found, FloatAttr):
        return (found.bits,)
    return (found.value,) if isinstance(found, IntegerAttr) else None


def _constant(emit: Emit, type: Type, numbers: Sequence[int]) -> Sequence[Value]:
    element = type.element
    numbers = [n % (1 << type.width) if element.is_float else wrap(n, element) for n in numbers]
    value: Attribute = DenseAttr(type, numbers)
    if isinstance(type, FloatType):
        value = FloatAttr(numbers[0], type)
    elif not type.is_vector:
        value = IntegerAttr(numbers[0], type)
    return emit("arith.constant", to=type, value=value)


def _is_foldable(op: Operation) -> bool:
    """Whether the op computes only with numbers that a GPU has, and vectors of them."""
    scalars = [v.type.element if v.type.is_vector else v.type for v in (*op.operands, *op.results)]
    return all(
        type.is_index or type.is_integer or (type.is_float and type.text not in _NOT_ON_GPUS)
        for type in scalars
    )


def _cases(op: Operation) -> list[tuple[int | None, ...]]:
    """The operands' numbers for each element, or once if all are splats. None is not a constant."""
    columns: list[Sequence[int | None]] = [_numbers_in(value) or (None,) for value in op.operands]
    count = max(map(len, columns), default=1)
    return [tuple([column[i % len(column)] for column in columns]) for i in range(count)]


@simplifies(
    *AS_LLVM,
    *AS_ARITH,
    *_named("ceildivsi ceildivui floordivsi cmpi select bitcast index_cast index_castui"),
    *_named("extsi extui trunci addui_extended mulsi_extended mului_extended"),
    *("index.constant", "index.bool.constant", "index.cmp"),
)
def what_lowering_folds(op: Operation, emit: Emit) -> Replacement:
    if not _is_foldable(op) or (op.operands and all(_numbers_in(v) is None for v in op.operands)):
        return None
    found = _folded(op, index_bits=64)
    if found is None:
        return None
    if op.name.startswith("index.") and _low_bits(found) != _low_bits(_folded(op, index_bits=32)):
        return None  # that dialect leaves the width open
    return [
        each if isinstance(each, Value) else _constant(emit, result.type, each)[0]
        for result, each in zip(op.results, found, strict=True)
    ]


def _low_bits(found: Folded | None) -> Folded | None:
    return found and [x if isinstance(x, Value) else [n % (1 << 32) for n in x] for x in found]


def _folded(op: Operation, index_bits: int) -> Folded | None:
    """Lower the op on each element, and see whether only constants or operands come out."""
    module = Operation("builtin.module", regions=[Region([Block()])])
    b = Builder(module, Target(NO_CHIP), Options(index_bits=index_bits), find_rule)
    unknown = {Value(b.type(value.type.element)): value for value in op.operands}
    outcomes = []
    for case in _cases(op):
        operands = [
            b.source(value.type.element, stand_in if n is None else b.const_bits(stand_in.type, n))
            for (stand_in, value), n in zip(unknown.items(), case, strict=True)
        ]
        scalar = b.apply(op.like(operands, [result.type.element for result in op.results]))
        outcomes.append(b.each(scalar.results))
    found: Folded = []
    for result, elements in zip(op.results, zip(*outcomes, strict=True), strict=True):
        numbers = [number for element in elements if (number := constant_of(element)) is not None]
        operand = unknown.get(elements[0]) if len(set(elements)) == 1 else None
        if len(numbers) == len(elements):
            found.append(numbers)
        elif operand and operand.type is result.type:
            found.append(operand)
        else:
            return None
    return found


@simplifies(*_named("addi muli andi ori xori minsi maxsi minui maxui addf mulf"))
def constant_goes_last(op: Operation, emit: Emit) -> Replacement:
    x, y = op.operands
    if constant_in(x) is not None and constant_in(y) is None:
        op.operands = [y, x]
    return None


@simplifies(*_named("subi xori andi ori minsi maxsi minui maxui cmpi"))
def equal_operands(op: Operation, emit: Emit) -> Replacement:
    x, y = op.operands
    if x is not y or not _is_foldable(op):
        return None
    if op.name == "arith.cmpi":
        return _constant(emit, op.result.type, [op["predicate"][-2:] in ("eq", "le", "ge")])
    return _constant(emit, x.type, [0]) if op.name in ("arith.subi", "arith.xori") else [x]


@simplifies("arith.addi", "arith.muli")
def constants_combine(op: Operation, emit: Emit) -> Replacement:
    """The overflow flags go: they need not hold in the new order."""
    x, outer = op.operands
    if not x.op or x.op.name != op.name or not _is_foldable(op):
        return None
    rest, inner = x.op.operands
    if _numbers_in(outer) is None or _numbers_in(inner) is None:
        return None
    return emit(op.name, rest, *emit(op.name, inner, outer))


@simplifies("arith.subi")
def term_cancels(op: Operation, emit: Emit) -> Replacement:
    total, term = op.operands
    if total.op and total.op.name == "arith.addi" and term in total.op.operands:
        x, y = total.op.operands
        return [y if x is term else x]
    return None


@simplifies("arith.remsi", "arith.remui")
def remainder_by_one(op: Operation, emit: Emit) -> Replacement:
    is_zero = integer_in(op.operands[1]) == 1 and _is_foldable(op)
    return _constant(emit, op.result.type, [0]) if is_zero else None


@simplifies("arith.select")
def needless_choice(op: Operation, emit: Emit) -> Replacement:
    condition, x, y = op.operands
    if (known := integer_in(condition)) is not None or x is y:
        return [y if known == 0 else x]
    is_itself = x.type is condition.type and (integer_in(x), integer_in(y)) == (1, 0)
    return [condition] if is_itself else None


_UNDONE_BY = {
    "arith.trunci": ("arith.extsi", "arith.extui"),
    "arith.truncf": ("arith.extf",),
    **{name: (name,) for name in _named("bitcast negf index_cast index_castui")},
}


@simplifies(*_UNDONE_BY)
def there_and_back(op: Operation, emit: Emit) -> Replacement:
    (middle,) = op.operands
    if not middle.op or middle.op.name not in _UNDONE_BY[op.name]:
        return None
    (first,) = middle.op.operands
    loses_bits = (middle.type.width or 64) < (first.type.width or 64)
    if op.name == "arith.truncf":  # a wider small float need not have the range of a narrower one
        loses_bits = middle.type.width < 32
    return [first] if first.type is op.result.type and not loses_bits else None


@simplifies("arith.extsi", "arith.extui")
def two_extensions(op: Operation, emit: Emit) -> Replacement:
    inner = op.operands[0].op
    if inner and inner.name in (op.name, "arith.extui"):
        return emit(inner.name, inner.operands[0], to=op.result.type)
    return None


# Floats. Python's are f64, which has over twice the bits of the others: rounding again is harmless.

_FLOAT_OPS: dict[str, Callable[..., float]] = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": operator.truediv,
    "arith.remf": math.fmod,
    "arith.negf": operator.neg,
    **dict.fromkeys(_named("maximumf maxnumf"), lambda *xs: max(xs, key=_with_signed_zero)),
    **dict.fromkeys(_named("minimumf minnumf"), lambda *xs: min(xs, key=_with_signed_zero)),
    **dict.fromkeys(_named("extf truncf sitofp uitofp"), lambda x: x),
    **dict.fromkeys(_named("fptosi fptoui"), math.trunc),
}
_NEUTRAL = {"arith.addf": -0.0, "arith.subf": 0.0, "arith.mulf": 1.0, "arith.divf": 1.0}


def _with_signed_zero(x: float) -> tuple[float, float]:
    return x, math.copysign(1, x)


@simplifies(*_FLOAT_OPS, "arith.cmpf")
def finite_constants(op: Operation, emit: Emit) -> Replacement:
    if not _is_foldable(op):
        return None
    numbers = []
    for case in _cases(op):
        known = [n for n in case if n is not None]
        if len(known) < len(case) or (number := _evaluate(op, known)) is None:
            return None
        numbers.append(number)
    return _constant(emit, op.result.type, numbers)


def _evaluate(op: Operation, operands: Sequence[int]) -> int | None:
    """One element's result, unless something is not finite or a cast is not exact."""
    source, result = op.operands[0].type.element, op.result.type.element
    values: Sequence[float]
    if isinstance(source, FloatType):
        values = [source.format.decode(bits) for bits in operands]
    else:
        unsigned = operands[0] % (1 << source.width)
        is_negative = op.name == "arith.sitofp" and unsigned >> source.width - 1
        values = [unsigned - (1 << source.width) if is_negative else unsigned]
    if not all(abs(value) < 2.0**1023 for value in values):
        return None
    if op.name == "arith.cmpf":
        fixed = {"true": 1, "ord": 1, "false": 0, "uno": 0}.get(op["predicate"])
        return int(getattr(operator, op["predicate"][1:])(*values)) if fixed is None else fixed
    if op.name in ("arith.divf", "arith.remf") and not values[1]:
        return None
    value = _FLOAT_OPS[op.name](*values)
    if not isinstance(result, FloatType):
        low = -(1 << result.width - 1) if op.name == "arith.fptosi" else 0
        return int(value) if low <= value < low + (1 << result.width) else None
    bits = result.format.encode(value)
    stored = result.format.decode(bits)
    may_round = source is result and value != 0 and math.isfinite(stored)
    return bits if stored == value or may_round else None


@simplifies(*_NEUTRAL)
def neutral_operand(op: Operation, emit: Emit) -> Replacement:
    element, numbers = op.result.type.element, _numbers_in(op.operands[1])
    assert isinstance(element, FloatType)
    if numbers is None or len(numbers) > 1:
        return None
    given, neutral = element.format.decode(numbers[0]), _NEUTRAL[op.name]
    return op.operands[:1] if _with_signed_zero(given) == _with_signed_zero(neutral) else None
