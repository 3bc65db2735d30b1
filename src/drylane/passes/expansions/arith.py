"""`arith-expand`: the arith ops that LLVM has no one instruction for, as simpler ones."""

from __future__ import annotations

from drylane.ir.attributes import DenseAttr, IntegerAttr
from drylane.ir.core import Operation, Value
from drylane.ir.types import DYNAMIC, I1, Type, integer
from drylane.lowering.builder import Builder
from drylane.lowering.rules import as_rule
from drylane.passes.manager import Run, lowering_where

_INCLUDED = {"bf16": "include-bf16", "f8E8M0FNU": "include-f8e8m0", "f4E2M1FN": "include-f4e2m1"}
_FIRST_WINS = {"maxsi": "sgt", "maxui": "ugt", "minsi": "slt", "minui": "ult"}
_FIRST_WINS |= {"maximumf": "ogt", "maxnumf": "ogt", "minimumf": "olt", "minnumf": "olt"}


def expand(run: Run) -> None:
    included = {type for type, option in _INCLUDED.items() if run.options[option]}

    def is_included(op: Operation) -> bool:
        return any(value.type.element.text in included for value in (op.operands[0], op.result))

    rewrites = dict.fromkeys(_FIRST_WINS, _extreme)
    rewrites |= dict.fromkeys(("ceildivsi", "ceildivui", "floordivsi"), _rounded_quotient)
    rules = {f"arith.{name}": as_rule(rewrite) for name, rewrite in rewrites.items()}
    # Small floats take the lowering's own rules, which round once, and so become llvm ops.
    rules |= lowering_where(is_included, ["arith.extf", "arith.truncf"])
    rules |= lowering_where(lambda op: True, ["arith.scaling_extf", "arith.scaling_truncf"])
    run.convert(rules=rules)


def _arith(b: Builder, name: str, *operands: Value, to: Type | None = None) -> Value:
    return b.op(f"arith.{name}", *operands, to=to).result


def _compare(b: Builder, predicate: str, x: Value, y: Value) -> Value:
    name = "arith.cmpf" if x.type.element.is_float else "arith.cmpi"
    return b.op(name, x, y, to=x.type.with_element(I1), predicate=predicate).result


def _extreme(op: Operation, b: Builder) -> Value:
    x, y = op.operands
    name, type = op.name.removeprefix("arith."), x.type
    wins = _compare(b, _FIRST_WINS[name], x, y)
    if type.element.is_float:
        decider = y if "num" in name else x  # a NaN loses to a number there, and wins elsewhere
        wins = _arith(b, "ori", wins, _compare(b, "uno", decider, decider))
    chosen = _arith(b, "select", wins, x, y)
    if "imum" not in name:
        return chosen
    # Equal floats differ at most in the sign of a zero, and -0 is the smaller.
    bits = [_arith(b, "bitcast", v, to=type.with_element(integer(type.width))) for v in (x, y)]
    tie = _arith(b, "bitcast", _arith(b, "andi" if "max" in name else "ori", *bits), to=type)
    return _arith(b, "select", _compare(b, "oeq", x, y), tie, chosen)


def _rounded_quotient(op: Operation, b: Builder) -> Value:
    x, y = op.operands
    type, rounds_up = x.type, "ceil" in op.name
    if DYNAMIC in type.shape:
        raise op.error("cannot be expanded on a tensor of dynamic shape", ["bufferize it first"])

    def constant(n: int) -> Value:
        value = IntegerAttr(n, type) if type.element is type else DenseAttr(type, [n])
        return b.op("arith.constant", to=type, value=value).result

    quotient = _arith(b, f"div{op.name[-2:]}", x, y)
    is_off = _compare(b, "ne", _arith(b, "muli", quotient, y), x)
    if op.name.endswith("si"):  # division rounds toward zero, which is right for one sign
        signs = _compare(b, "sge" if rounds_up else "slt", _arith(b, "xori", x, y), constant(0))
        is_off = _arith(b, "andi", is_off, signs)
    moved = _arith(b, "addi" if rounds_up else "subi", quotient, constant(1))
    return _arith(b, "select", is_off, moved, quotient)
