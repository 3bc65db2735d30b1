"""The index dialect, by the rules of the arith ops that mean the same."""

from __future__ import annotations

from drylane.dialects.index import AS_ARITH
from drylane.ir.core import Operation, Value
from drylane.ir.types import I1
from drylane.lowering.builder import Builder
from drylane.lowering.rules import RULES, lowers
from drylane.lowering.rules.arith import integers as integers

for _name, _same in AS_ARITH.items():
    lowers(_name)(RULES[_same])


@lowers("index.constant")
def constant(op: Operation, b: Builder) -> Value:
    return b.index(op["value"])


@lowers("index.bool.constant")
def boolean(op: Operation, b: Builder) -> Value:
    return b.const_bits(I1, int(op["value"]))


@lowers("index.sizeof")
def size(op: Operation, b: Builder) -> Value:
    return b.index(b.index_type.width)


@lowers("index.cmp")
def compare(op: Operation, b: Builder) -> Value:
    return b.icmp(op["pred"], *b.each(op.operands))


@lowers("index.casts", "index.castu")
def cast(op: Operation, b: Builder) -> Value:
    return b.resize(b[op.operands[0]], b.type(op.result.type), op.name == "index.casts")
