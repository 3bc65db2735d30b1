"""llvm ops in the input."""

from __future__ import annotations

from drylane.lowering.rules import lowers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from drylane.ir.core import Operation
    from drylane.lowering.builder import Builder


@lowers("llvm.*")
def keep(op: Operation, b: Builder) -> None:
    b.keep(op)
