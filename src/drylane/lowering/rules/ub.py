"""The ub dialect."""

from drylane.ir.core import Operation
from drylane.lowering.builder import Builder
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers


@lowers("ub.poison")
def poison(op: Operation, b: Builder) -> Lowered:
    return b.types.poison_of(op.result.type)


@lowers("ub.unreachable")
def unreachable(op: Operation, b: Builder) -> None:
    b.effect("llvm.unreachable")
