"""The LDS whose size the launch sets."""

from __future__ import annotations

from drylane.dialects import llvm_types as llvm
from drylane.ir.core import Operation
from drylane.ir.types import I8
from drylane.lowering import calls
from drylane.lowering.annotations import LABEL
from drylane.lowering.builder import Builder
from drylane.lowering.representation import MemRef
from drylane.lowering.rules import lowers


@lowers("gpu.dynamic_shared_memory")
def dynamic_shared_memory(op: Operation, b: Builder) -> MemRef:
    """LLVM places an external array of length 0 after the static LDS. Its size reads as 0."""
    if op.name not in b.symbols.names:
        variable = calls.add_global(
            b, "__dynamic_shmem__0", llvm.array(0, I8), llvm.LDS, linkage="external", alignment=16
        )
        variable.annotate(LABEL, "dynamic shared memory")
        b.symbols.names[op.name] = variable["sym_name"]
    pointer = calls.address_of(b, b.symbols.names[op.name], llvm.LDS)
    return b.types.memref_of(op["resultMemref"].type, pointer)
