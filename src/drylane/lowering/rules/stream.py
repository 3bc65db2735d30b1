"""A Wave or IREE kernel's bindings and workgroup ids."""

from __future__ import annotations

from drylane.dialects import llvm_types as llvm
from drylane.ir.core import Operation, Value
from drylane.ir.types import I8
from drylane.lowering import memory
from drylane.lowering.builder import Builder
from drylane.lowering.representation import MemRef
from drylane.lowering.rules import lowers, rewrites

_DISPATCH_OPS = {
    "stream.dispatch.workgroup.id": "gpu.block_id",
    "stream.dispatch.workgroup.count": "gpu.grid_dim",
    "stream.dispatch.workgroup.size": "gpu.block_dim",
}


@lowers("stream.binding.subspan")
def _subspan(op: Operation, b: Builder) -> MemRef:
    type, binding = op["result"].type, b[op["binding"]]
    if not isinstance(binding.type, llvm.PointerType):
        raise op.error("needs one of the kernel's bindings")
    start = memory.advance(b, binding, b[op["byte_offset"]], I8)
    sizes = b.types.sizes_of(type, b.each(op["dynamic_dims"]))
    return b.types.memref_of(
        type, memory.in_space(b, start, b.types.pointer_type(type)), sizes=sizes
    )


@rewrites(*_DISPATCH_OPS)
def _workgroup(op: Operation, b: Builder) -> Value:
    return b.op(_DISPATCH_OPS[op.name], dimension="xyz"[op["dimension"]]).result
