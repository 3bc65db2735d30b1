"""Simplifications of casts, memref sizes, affine maps and llvm aggregates."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.ir.affine import evaluate
from drylane.ir.attributes import IntegerAttr
from drylane.ir.core import Operation, Value
from drylane.ir.types import DYNAMIC, INDEX
from drylane.lowering.partial import CAST
from drylane.passes.cleanup import cancelled_cast
from drylane.passes.patterns import Emit, integer_in, simplifies

_COMBINERS = {"affine.apply": sum, "affine.min": min, "affine.max": max}


def _index(emit: Emit, number: int) -> Sequence[Value]:
    return emit("arith.constant", to=INDEX, value=IntegerAttr(number, INDEX))


@simplifies(CAST)
def cast_that_cancels(op: Operation, emit: Emit) -> Sequence[Value] | None:
    return cancelled_cast(op)


@simplifies("memref.cast", "llvm.bitcast", "llvm.addrspacecast")
def cast_to_the_same_type(op: Operation, emit: Emit) -> Sequence[Value] | None:
    return list(op.operands) if op.operands[0].type is op.result.type else None


@simplifies("memref.dim")
def static_size(op: Operation, emit: Emit) -> Sequence[Value] | None:
    shape, which = op["source"].type.shape, integer_in(op["index"])
    known = which is not None and 0 <= which < len(shape) and shape[which] != DYNAMIC
    return _index(emit, shape[which]) if known else None


@simplifies(*_COMBINERS)
def map_of_constants(op: Operation, emit: Emit) -> Sequence[Value] | None:
    numbers = [number for value in op.operands if (number := integer_in(value)) is not None]
    if len(numbers) < len(op.operands):
        return None
    inputs = {"d": numbers, "s": numbers[op["map"].dimensions :]}
    try:
        results = [evaluate(expr, inputs) for expr in op["map"].results]
    except ZeroDivisionError:
        return None
    return _index(emit, _COMBINERS[op.name](results))  # type: ignore[operator]


@simplifies("llvm.extractvalue")
def value_just_inserted(op: Operation, emit: Emit) -> Sequence[Value] | None:
    wanted, source = op["position"], op.operands[0].op
    while source and source.name == "llvm.insertvalue" and len(source["position"]) <= len(wanted):
        if source["position"] == wanted:
            return [source.operands[1]]
        if source["position"] == wanted[: len(source["position"])]:
            break
        source = source.operands[0].op
    return None
