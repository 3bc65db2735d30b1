"""The common llvm ops, folded where their operands allow. Where an `int` is taken, it is a constant
of the other operand's type.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING

from drylane.ir.core import EMPTY, Operation, Value
from drylane.ir.types import I1, vector
from drylane.lowering.emitter import Constant, Emitter, constant_of

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from drylane.ir.types import Type

NSW = ("nsw",)
_WITH_FLAGS: dict[tuple[str, ...], Mapping[str, object]] = {
    flags: {"overflowFlags": flags} if flags else EMPTY
    for flags in ((), NSW, ("nuw",), ("nsw", "nuw"))
}


class _Algebra:
    """What folds an integer op. `evaluate` gets signed or unsigned numbers, and may decline."""

    __slots__ = ("absorbing", "commutes", "evaluate", "identity", "signed")

    def __init__(
        self,
        evaluate: Callable[[int, int], int | None],
        identity: int | None,
        absorbing: int | None = None,
        commutes: bool = False,
        signed: bool = False,
    ) -> None:
        self.evaluate = evaluate
        self.identity = identity
        self.absorbing = absorbing
        self.commutes = commutes
        self.signed = signed


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_MAX_SHIFT = 1024
"""The widest integer. A longer shift has no defined result, and would take Python memory."""
_ALGEBRA = {
    "llvm.add": _Algebra(operator.add, 0, commutes=True),
    "llvm.sub": _Algebra(operator.sub, 0),
    "llvm.mul": _Algebra(operator.mul, 1, 0, commutes=True),
    "llvm.and": _Algebra(operator.and_, -1, 0, commutes=True),
    "llvm.or": _Algebra(operator.or_, 0, -1, commutes=True),
    "llvm.xor": _Algebra(operator.xor, 0, commutes=True),
    "llvm.shl": _Algebra(lambda a, b: a << b if b < _MAX_SHIFT else None, 0),
    "llvm.lshr": _Algebra(operator.rshift, 0),
    "llvm.ashr": _Algebra(lambda a, b: a >> b if b >= 0 else None, 0, signed=True),
    "llvm.udiv": _Algebra(lambda a, b: a // b if b else None, 1),
    "llvm.urem": _Algebra(lambda a, b: a % b if b else None, None),
    "llvm.sdiv": _Algebra(lambda a, b: _quotient(a, b) if b else None, 1, signed=True),
    "llvm.srem": _Algebra(lambda a, b: a - b * _quotient(a, b) if b else None, None, signed=True),
    "llvm.intr.smin": _Algebra(min, None, commutes=True, signed=True),
    "llvm.intr.smax": _Algebra(max, None, commutes=True, signed=True),
    "llvm.intr.umin": _Algebra(min, -1, 0, commutes=True),
    "llvm.intr.umax": _Algebra(max, 0, -1, commutes=True),
}
_INSERTS_SEARCHED = 32
"""How far back an extraction looks for the insertion, lest a long chain take quadratic time."""


def _number(value: int, type: Type, signed: bool) -> int:
    """A constant's value as the signed or the unsigned number."""
    return (-value if type.width == 1 else value) if signed else value & (1 << type.width) - 1


def _binary(name: str) -> Callable[..., Value]:
    def method(self: Folder, x: Value, y: Value | int, flags: tuple[str, ...] = ()) -> Value:
        return self.binary(name, x, y, flags)

    return method


class Folder(Emitter):
    # Integers, and vectors of them

    def binary(self, name: str, x: Value, y: Value | int, flags: tuple[str, ...] = ()) -> Value:
        """One of the ops of `_ALGEBRA`. `flags` are its overflow flags."""
        key = name, x, y, flags
        value: Value | None = self.known.get(key)
        if value is not None:
            return value
        type = x.type
        if isinstance(y, int):
            y = self._constants.get((type, y)) or self.const_bits(type, y)
        if x.__class__ is Constant or y.__class__ is Constant:
            algebra = _ALGEBRA[name]
            if x.__class__ is Constant and algebra.commutes:
                x, y = y, x
            if y.__class__ is Constant and (right := y.value).__class__ is int:
                if x.__class__ is Constant:
                    value = self._evaluate(algebra, x, y)
                elif right == algebra.identity:
                    return x
                elif right == algebra.absorbing:
                    return y
            value = value or self.known.get((name, x, y, flags))
        if value is None:
            op = Operation(name, (x, y), (type,), _WITH_FLAGS[flags], self.loc)
            self.ops.append(op)
            value = self.known[name, x, y, flags] = op.results[0]
        self.known[key] = value
        return value

    def _evaluate(self, algebra: _Algebra, x: Value, y: Value) -> Value | None:
        left, right, type = constant_of(x), constant_of(y), x.type
        if left is None or right is None:
            return None
        signed = algebra.signed
        result = algebra.evaluate(_number(left, type, signed), _number(right, type, signed))
        return None if result is None else self.const_bits(type, result)

    add, sub, mul = _binary("llvm.add"), _binary("llvm.sub"), _binary("llvm.mul")
    and_, or_, xor = _binary("llvm.and"), _binary("llvm.or"), _binary("llvm.xor")
    shl, lshr, ashr = _binary("llvm.shl"), _binary("llvm.lshr"), _binary("llvm.ashr")
    udiv, urem = _binary("llvm.udiv"), _binary("llvm.urem")
    sdiv, srem = _binary("llvm.sdiv"), _binary("llvm.srem")
    umin, umax = _binary("llvm.intr.umin"), _binary("llvm.intr.umax")

    def icmp(self, predicate: str, x: Value, y: Value | int) -> Value:
        if isinstance(y, int):
            y = self.const_bits(x.type, y)
        type = x.type.with_element(I1)
        if (left := constant_of(x)) is not None and (right := constant_of(y)) is not None:
            signed, compare = predicate[0] == "s", getattr(operator, predicate[-2:])
            holds = compare(_number(left, x.type, signed), _number(right, x.type, signed))
            return self.const_bits(type, int(holds))
        return self.pure(("llvm.icmp", predicate, x, y), (x, y), type, {"predicate": predicate})

    def select(self, condition: Value, x: Value, y: Value) -> Value:
        known = constant_of(condition)
        if known is not None or x is y:
            return y if known == 0 else x
        return self.pure(("llvm.select", condition, x, y), (condition, x, y), x.type)

    # Casts

    def cast(self, name: str, value: Value, type: Type) -> Value:
        return value if value.type is type else self.pure((name, value, type), (value,), type)

    def resize(self, value: Value, type: Type, signed: bool = False) -> Value:
        """Truncate or extend an integer, or a vector of them."""
        source = value.type
        if source is type:
            return value
        if isinstance(value, Constant) and (held := value.value) is not None:
            numbers = (held,) if isinstance(held, int) else held
            return self.const_bits(type, [_number(n, source, signed) for n in numbers])
        if type.width > source.width:
            return self.cast("llvm.sext" if signed else "llvm.zext", value, type)
        if (op := value.op) and op.name in ("llvm.sext", "llvm.zext"):
            return self.resize(op.operands[0], type, op.name == "llvm.sext")
        return self.cast("llvm.trunc", value, type)

    def bitcast(self, value: Value, type: Type) -> Value:
        if value.type is type:
            return value
        if (op := value.op) and op.name == "llvm.bitcast":
            value = op.operands[0]
        known = constant_of(value)
        if known is not None and (not known or type.width == value.type.width):
            return self.const_bits(type, known & (1 << type.width) - 1)
        if op and op.name == "llvm.mlir.poison":
            return self.poison(type)
        return self.cast("llvm.bitcast", value, type)

    # Vectors

    def extract(self, source: Value, position: Value | int) -> Value:
        index = position if isinstance(position, int) else constant_of(position)
        element = source.type.element
        if index is not None and 0 <= index < source.type.count:
            source, index = trace_element(source, index)
            if index is None:
                return source
            if isinstance(source, Constant) and (held := source.value) is not None:
                return self.const_bits(element, held if isinstance(held, int) else held[index])
            position = index
        if isinstance(position, int):
            position = self.i32(position)
        return self.pure(("llvm.extractelement", source, position), (source, position), element)

    def insert(self, into: Value, element: Value, position: Value | int) -> Value:
        operands = into, element, self.i32(position) if isinstance(position, int) else position
        return self.pure(("llvm.insertelement", *operands), operands, into.type)

    def shuffle(self, x: Value, y: Value | None, mask: Sequence[int]) -> Value:
        """Elements of `x` followed by `y`, by position; -1 is poison."""
        mask, count = tuple(mask), x.type.count
        type = vector(len(mask), x.type.element)
        if len(mask) == count and mask == tuple(range(count)):
            return x
        if isinstance(x, Constant) and x.value is not None and max(mask) < count:
            held = x.value
            return self.const_bits(type, held if isinstance(held, int) else [held[i] for i in mask])
        y = y or self.poison(x.type)
        return self.pure(("llvm.shufflevector", x, y, mask), (x, y), type, {"mask": mask})

    def splat(self, element: Value, count: int) -> Value:
        type = vector(count, element.type)
        if (known := constant_of(element)) is not None:
            return self.const_bits(type, known)
        return self.shuffle(self.insert(self.poison(type), element, 0), None, (0,) * count)

    def elements(self, value: Value) -> list[Value]:
        """Of a vector; a scalar is its own one element."""
        if not value.type.is_vector:
            return [value]
        return [self.extract(value, i) for i in range(value.type.count)]

    def from_elements(self, elements: Sequence[Value]) -> Value:
        type = vector(len(elements), elements[0].type)
        known = [number for e in elements if (number := constant_of(e)) is not None]
        if len(known) == len(elements):
            return self.const_bits(type, known)
        result = self.poison(type)
        for i, element in enumerate(elements):
            result = self.insert(result, element, i)
        return result

    def per_element(self, compute: Callable[..., Value], *values: Value) -> Value:
        """Apply a function of scalars to scalars, or to each element of vectors."""
        if not values[0].type.is_vector:
            return compute(*values)
        return self.from_elements(list(map(compute, *map(self.elements, values))))

    # Arrays and structs

    def extract_value(self, aggregate: Value, position: tuple[int, ...], type: Type) -> Value:
        source = aggregate
        for _ in range(_INSERTS_SEARCHED):
            op = source.op
            if not op or op.name != "llvm.insertvalue" or len(op["position"]) != len(position):
                break
            if op["position"] == position:
                return op.operands[1]
            source = op.operands[0]
        return self.emit("llvm.extractvalue", (aggregate,), type, position=position)

    def insert_value(self, aggregate: Value, value: Value, position: tuple[int, ...]) -> Value:
        return self.emit("llvm.insertvalue", (aggregate, value), aggregate.type, position=position)


def trace_element(source: Value, index: int) -> tuple[Value, int | None]:
    """Follow an element back through inserts and shuffles, to a vector and position, or itself."""
    for _ in range(_INSERTS_SEARCHED):
        op = source.op
        if op is None:
            break
        if op.name == "llvm.insertelement" and (at := constant_of(op.operands[2])) is not None:
            if _number(at, op.operands[2].type, signed=False) == index:
                return op.operands[1], None
            source = op.operands[0]
        elif op.name == "llvm.shufflevector" and (picked := op.props["mask"][index]) >= 0:
            side, index = divmod(picked, op.operands[0].type.count)
            source = op.operands[side]
        else:
            break
    return source, index
