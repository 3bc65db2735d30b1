"""The sizes of a launch, read from the kernel's hidden arguments and not through AMD's ockl."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects.llvm_types import CONSTANT, pointer
from drylane.dialects.rocdl.waves import SIZE_QUERIES
from drylane.ir.core import Operation, Value
from drylane.ir.spec import build
from drylane.ir.types import I8, I16, I32, I64, Type
from drylane.lowering import memory
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.rules.gpu import ids

_HIDDEN_ARGUMENTS = "llvm.amdgcn.implicitarg.ptr"
# In code object versions 5 and 6: the offset of x, and the type. y and z follow.
_FIELDS = {"__ockl_get_num_groups": (0, I32), "__ockl_get_local_size": (12, I16)}

# For each function, the gpu ops whose product it is, and what it gives past the third dimension
OCKL_QUERIES = {
    "__ockl_get_local_id": (("gpu.thread_id",), 0),
    "__ockl_get_group_id": (("gpu.block_id",), 0),
    "__ockl_get_global_id": (("gpu.global_id",), 0),
    "__ockl_get_local_size": (("gpu.block_dim",), 1),
    "__ockl_get_num_groups": (("gpu.grid_dim",), 1),
    "__ockl_get_global_size": (("gpu.block_dim", "gpu.grid_dim"), 1),
}


def size(op: Operation, b: Builder) -> Value:
    if not op.result.type.is_integer:
        raise op.error(f"gives an integer, not {op.result.type}")
    if op.name not in b.known:
        function, dimension = SIZE_QUERIES[op.name]
        first, type = _FIELDS[function]
        length = type.width // 8
        offset = b.index(first + dimension * length)
        field = memory.advance(b, _hidden_arguments(b), offset, I8, inbounds=True)
        b.known[op.name] = b.emit("llvm.load", (field,), type, alignment=length, invariant=True)
    return b.resize(b.known[op.name], op.result.type)


def _hidden_arguments(b: Builder) -> Value:
    if _HIDDEN_ARGUMENTS not in b.known:
        call = build(
            "llvm.call_intrinsic", to=pointer(CONSTANT), loc=b.loc, intrin=_HIDDEN_ARGUMENTS
        )
        b.known[_HIDDEN_ARGUMENTS] = b.admit(call).result
    return b.known[_HIDDEN_ARGUMENTS]  # type: ignore[no-any-return]


def ockl_query(b: Builder, name: str, arguments: Sequence[Value], type: Type) -> Value | None:
    """What ockl's function gives, or None if the call does not have its types."""
    if len(arguments) != 1 or arguments[0].type is not I32 or type is not I64:
        return None
    factors, beyond = OCKL_QUERIES[name]
    result = b.const(I64, beyond)
    for dimension, axis in enumerate(ids.AXES):
        is_asked = b.icmp("eq", arguments[0], dimension)
        if constant_of(is_asked) != 0:
            value = b.const(I64, 1)
            for factor in factors:
                value = b.mul(value, b.resize(b[b.op(factor, dimension=axis).result], I64))
            result = b.select(is_asked, value, result)
    return result
