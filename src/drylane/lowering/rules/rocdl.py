"""rocdl ops in the input. They stay as they are, if the chip has them."""

from __future__ import annotations

from drylane.dialects.intrinsics import intrinsic_name
from drylane.dialects.llvm_types import is_llvm_value_type
from drylane.dialects.rocdl.waves import SIZE_QUERIES
from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers
from drylane.lowering.rules.llvm import launch
from drylane.lowering.rules.llvm.buffers import admit_buffer_op, removed_access
from drylane.lowering.rules.llvm.forms import check_across_lanes, check_formats

_ACROSS_LANES = (
    *("readlane", "readfirstlane", "writelane", "set.inactive", ".dpp", ".dpp8"),
    *("permlane16", "permlanex16", "permlane64"),
)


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


def admit_written(op: Operation, b: Builder, used: bool) -> Value | None:
    """Append an intrinsic that the input calls itself, on lowered operands. Return its result."""
    name = op.props.get("intrin") or intrinsic_name(op.name) or ""
    if "buffer." in name:
        return admit_buffer_op(op, b, used)
    b.admit(op, used)
    if name.endswith(_ACROSS_LANES):
        check_across_lanes(op)
    elif name.endswith("f8f6f4"):
        check_formats(op, b)
    return op.results[0] if op.results else None
