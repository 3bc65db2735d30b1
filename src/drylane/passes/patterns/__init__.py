"""How a dialect tells `canonicalize` to simplify its ops.

    @simplifies("arith.addi")
    def add_zero(op, emit):
        return [op.operands[0]] if integer_in(op.operands[1]) == 0 else None

A pattern returns the values that replace the op's results (none, to erase an op that has none), or
None if it does not apply. `emit` takes the arguments of `ir.build` and puts the new op, simplified
in turn, before the old one; it returns the results. The operands have been simplified already.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from drylane.ir.attributes import Attribute, DenseAttr, IntegerAttr
from drylane.ir.core import Operation, Value

Emit: TypeAlias = Callable[..., Sequence[Value]]
Pattern: TypeAlias = Callable[[Operation, Emit], Sequence[Value] | None]
Merge: TypeAlias = Callable[[Operation, Operation], None]

MERGES: dict[str, Merge] = {}
PATTERNS: dict[str, list[Pattern]] = {}
CONSTANTS = ("arith.constant", "llvm.mlir.constant")


def simplifies(*names: str) -> Callable[[Pattern], Pattern]:
    def register(pattern: Pattern) -> Pattern:
        for name in names:
            PATTERNS.setdefault(name, []).append(pattern)
        return pattern

    return register


def merges(name: str) -> Callable[[Merge], Merge]:
    """For an op without results: make the first of two in a row do the work of both."""
    return lambda merge: MERGES.setdefault(name, merge)


def constant_in(value: Value) -> Attribute | None:
    return value.op["value"] if value.op and value.op.name in CONSTANTS else None


def integer_in(value: Value) -> int | None:
    """The number in an integer constant, or in a splat of one."""
    found = constant_in(value)
    if isinstance(found, DenseAttr) and found.is_splat and not found.type.element.is_float:
        return found.values[0]
    return found.value if isinstance(found, IntegerAttr) else None
