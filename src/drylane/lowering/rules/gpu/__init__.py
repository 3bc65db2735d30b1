"""The device side of the gpu dialect. `func` has its functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.lowering.rules import func as func
from drylane.lowering.rules import rewrites

if TYPE_CHECKING:
    from drylane.ir.core import Operation
    from drylane.lowering.builder import Builder


@rewrites("gpu.barrier")
def barrier(op: Operation, b: Builder) -> None:
    b.op("rocdl.barrier")
