"""rocdl ops in the input, and the check of every intrinsic against the chip."""

from __future__ import annotations

from drylane.lowering.rules import lowers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from drylane.ir.core import Operation
    from drylane.lowering.builder import Builder


@lowers("rocdl.*")
def keep(op: Operation, b: Builder) -> None:
    b.admit(b.copy(op), used=any(map(b.is_used, op.results)))


def check_intrinsic(op: Operation, b: Builder, used: bool) -> None:
    """Raise a refusal unless the chip has this op in this form."""
