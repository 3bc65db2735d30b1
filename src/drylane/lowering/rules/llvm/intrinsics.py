"""Intrinsics that the input calls itself, by name or as rocdl ops."""

from __future__ import annotations

from drylane.dialects.intrinsics import intrinsic_name
from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder
from drylane.lowering.rules.llvm.buffers import admit_buffer_op
from drylane.lowering.rules.llvm.forms import check_across_lanes, check_formats

_ACROSS_LANES = (
    *("readlane", "readfirstlane", "writelane", "set.inactive", ".dpp", ".dpp8"),
    *("permlane16", "permlanex16", "permlane64"),
)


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
