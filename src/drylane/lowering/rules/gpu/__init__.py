"""The device side of the gpu dialect. `func` has its functions."""

from __future__ import annotations

from drylane.ir.core import Operation
from drylane.lowering.builder import Builder
from drylane.lowering.rules import func as func
from drylane.lowering.rules import rewrites

USUAL = ("ids", ".func")


@rewrites("gpu.barrier")
def barrier(op: Operation, b: Builder) -> None:
    b.op("rocdl.barrier")
