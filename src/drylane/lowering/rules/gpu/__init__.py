"""The device side of the gpu dialect. `func` has its functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.lowering.rules import defer, rewrites
from drylane.lowering.rules.gpu import ids as ids

if TYPE_CHECKING:
    from drylane.ir.core import Operation
    from drylane.lowering.builder import Builder

defer(
    "gpu",
    {
        "func": "func return",
        "gpu.dynamic_lds": "dynamic_shared_memory",
        "gpu.lanes": "rotate shuffle subgroup_broadcast",
        "gpu.printf": "printf",
        "gpu.reductions": "all_reduce subgroup_reduce",
    },
)


@rewrites("gpu.barrier")
def barrier(op: Operation, b: Builder) -> None:
    b.op("rocdl.barrier")
