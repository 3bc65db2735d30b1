"""rocdl ops in the input. They stay as they are, if the chip has them."""

from __future__ import annotations

from drylane.dialects.llvm_types import is_llvm_value_type
from drylane.dialects.rocdl.waves import SIZE_QUERIES
from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers
from drylane.lowering.rules.llvm import launch
from drylane.lowering.rules.llvm.buffers import removed_access
from drylane.lowering.rules.llvm.intrinsics import admit_written


@lowers("rocdl.*")
def keep(op: Operation, b: Builder) -> Value | None:
    for value in (*op.operands, *op.results):
        if not is_llvm_value_type(value.type):
            raise op.error(f"cannot take or give {value.type}, which is no LLVM type")
    new = op.like(b.each(op.operands))
    return admit_written(new, b, used=any(map(b.is_used, op.results)))


@lowers("rocdl.barrier")
def barrier(op: Operation, b: Builder) -> None:
    """LLVM splits `s.barrier` into a signal and a wait on the chips that have those."""
    b.effect("llvm.fence", ordering="release", syncscope="workgroup")
    b.rocdl_effect("s.barrier")
    b.effect("llvm.fence", ordering="acquire", syncscope="workgroup")


lowers("rocdl.buffer.load", "rocdl.buffer.store")(removed_access)
lowers(*SIZE_QUERIES)(launch.size)


@lowers("rocdl.exp")
def fast_exponential(op: Operation, b: Builder) -> Value:
    """No instruction does it; like its fellows, it trades accuracy for speed."""
    return b[b.op("llvm.intr.exp", *op.operands, to=op.result.type, fastmathFlags=("afn",)).result]
