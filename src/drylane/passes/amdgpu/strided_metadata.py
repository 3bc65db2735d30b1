"""`amdgpu-resolve-strided-metadata`: a fat buffer has the sizes and strides of its source."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder
from drylane.lowering.rules import as_rule
from drylane.passes.amdgpu.indices import as_value, metadata
from drylane.passes.manager import Run


def resolve_strided_metadata(run: Run) -> None:
    run.convert(rules={"memref.extract_strided_metadata": as_rule(_resolve_metadata)})


def _resolve_metadata(op: Operation, b: Builder) -> Sequence[Value] | None:
    buffer = op.operands[0]
    cast = buffer.op
    if cast is None or cast.name != "amdgpu.fat_raw_buffer_cast":
        b.keep(op)
        return None
    _, offset, *rest = metadata(b, cast["source"])
    if b.is_used(op.results[0]):
        lists: dict[str, Any] = {"static_offsets": (0,), "static_sizes": (), "static_strides": ()}
        buffer = b.op("memref.reinterpret_cast", buffer, to=op.results[0].type, **lists).result
    return [buffer, as_value(b, 0) if cast["resetOffset"] else offset, *rest]
