"""Constants, and the algebra by which the emitter folds ops on them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

from drylane.ir.core import EMPTY, Operation, Value
from drylane.ir.types import Type


class Constant(Value):
    """`value` is an integer as `wrap` gives it or a float's bits; of a vector, the same for a splat
    and otherwise a tuple of them. It is None for poison, and for what has no number.
    """

    __slots__ = ("value",)

    def __init__(
        self,
        name: str,
        type: Type,
        value: int | tuple[int, ...] | None,
        props: Mapping[str, Any] = EMPTY,
    ) -> None:
        self.type = type
        self.name = None
        self.value = value
        self.op = Operation(name, (), (), props)
        self.op.results = (self,)


def constant_of(value: Value) -> int | None:
    """The number in a scalar constant or a splat."""
    found = value.value if isinstance(value, Constant) else None
    return found if isinstance(found, int) else None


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

    def fold(self, x: Value, y: Value) -> int | None:
        left, right, type = constant_of(x), constant_of(y), x.type
        if left is None or right is None:
            return None
        return self.evaluate(
            as_number(left, type, self.signed), as_number(right, type, self.signed)
        )


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_MAX_SHIFT = 1024
"""The widest integer. A longer shift has no defined result, and would take Python memory."""
ALGEBRA = {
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
INSERTS_SEARCHED = 32
"""How far back an extraction looks for the insertion, lest a long chain take quadratic time."""


def as_number(value: int, type: Type, signed: bool) -> int:
    """A constant's value as the signed or the unsigned number."""
    return (-value if type.width == 1 else value) if signed else value & (1 << type.width) - 1


def trace_element(source: Value, index: int) -> tuple[Value, int | None]:
    """Follow an element back through inserts and shuffles, to a vector and position, or itself."""
    for _ in range(INSERTS_SEARCHED):
        op = source.op
        if op is None:
            break
        if op.name == "llvm.insertelement" and (at := constant_of(op.operands[2])) is not None:
            if as_number(at, op.operands[2].type, signed=False) == index:
                return op.operands[1], None
            source = op.operands[0]
        elif op.name == "llvm.shufflevector" and (picked := op.props["mask"][index]) >= 0:
            side, index = divmod(picked, op.operands[0].type.count)
            source = op.operands[side]
        else:
            break
    return source, index
