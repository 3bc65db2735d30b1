"""Allocations and globals."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects import llvm_types as llvm
from drylane.ir.attributes import UNIT, DenseAttr, wrap
from drylane.ir.core import Operation, Region, Value
from drylane.ir.spec import build
from drylane.ir.types import DYNAMIC, I8, MemRefType, Type, tensor
from drylane.lowering import calls, memory
from drylane.lowering.annotations import LABEL
from drylane.lowering.builder import Builder
from drylane.lowering.lds_reuse import wait_for_earlier_users
from drylane.lowering.representation import MemRef
from drylane.lowering.rules import lowers, rewrites

_WIDEST_ACCESS = 16


def workgroup_buffer(b: Builder, type: Type, label: str, alignment: int | None = None) -> Value:
    """A pointer to new LDS that holds an llvm type. `label` names it in findings."""
    size, natural = llvm.size_and_alignment(type)
    widest = min(1 << max(size.bit_length() - 1, 0), _WIDEST_ACCESS)
    stem = f"__wg_{b.function.props.get('sym_name', '')}"
    variable = calls.add_global(
        b, stem, type, llvm.LDS, alignment=max(alignment or 1, natural, widest)
    )
    variable.annotate(LABEL, label)
    return calls.address_of(b, variable["sym_name"], llvm.LDS)


def allocate(b: Builder, type: Type, space: int, label: str, alignment: int | None) -> MemRef:
    """Memory for a memref of static size, in LDS or private memory."""
    if not isinstance(type, MemRefType):
        raise b.current.error(f"cannot allocate {type}")
    storage = memory.storage_type(b, type)
    if space == llvm.LDS:
        pointer = workgroup_buffer(b, storage, label, alignment)
    else:
        pointer = memory.private_array(b, storage.item, storage.length, alignment)
    return b.types.memref_of(type, memory.in_space(b, pointer, b.types.pointer_type(type)))


@lowers("memref.alloc", "memref.alloca")
def allocation(op: Operation, b: Builder) -> MemRef:
    type = op["memref"].type
    space = b.types.pointer_type(type).space
    if space == llvm.LDS and not type.is_static:
        note = "gpu.dynamic_shared_memory gives the LDS whose size the launch sets"
        raise op.error(f"needs a static size in workgroup memory, not {type}", [note])
    if space not in (llvm.LDS, llvm.PRIVATE) and (op.name == "memref.alloc" or space != llvm.FLAT):
        note = "allocate in #gpu.address_space<workgroup>, use memref.alloca, or pass a buffer in"
        raise op.error("cannot allocate global memory inside a kernel", [note])
    wait_for_earlier_users(op, b)
    if DYNAMIC not in type.shape or type.layout or memory.is_packed(type.element):
        memref = allocate(b, type, space, f"the {op.name} at line {op.loc.line}", op["alignment"])
    else:
        memref = _allocate_dynamic(op, b, type)
    b.allocations.append((op, memref.base, b.region.blocks[-1]))
    return memref


def _allocate_dynamic(op: Operation, b: Builder, type: MemRefType) -> MemRef:
    sizes = b.types.sizes_of(type, b.each(op["dynamicSizes"]))
    count = b.index(1)
    for size in sizes:
        count = b.mul(count, size)
    props = {"alignment": op["alignment"]} if op["alignment"] else {}
    item, private = memory.stored_type(b, type.element), llvm.pointer(llvm.PRIVATE)
    pointer = b.emit("llvm.alloca", (count,), private, elem_type=item, **props)
    return b.types.memref_of(
        type, memory.in_space(b, pointer, b.types.pointer_type(type)), sizes=sizes
    )


@rewrites("memref.alloca_scope")
def allocation_scope(op: Operation, b: Builder) -> Sequence[Value]:
    if not any(inner.name == "memref.alloca" and inner["dynamicSizes"] for inner in op.walk()):
        return b.inline(op.body)
    top = b.op("llvm.intr.stacksave", to=llvm.pointer(llvm.PRIVATE)).result
    results = b.inline(op.body)
    b.op("llvm.intr.stackrestore", top)
    return results


def _home(b: Builder, type: MemRefType) -> int:
    """A global of the default memory space lives in global memory."""
    return b.types.pointer_type(type).space or llvm.GLOBAL


@lowers("memref.global")
def global_variable(op: Operation, b: Builder) -> None:
    type, given = op["type"], op["initial_value"]
    storage, space = memory.storage_type(b, type), _home(b, type)
    if space not in (llvm.GLOBAL, llvm.CONSTANT, llvm.LDS):
        raise op.error("must be in global or workgroup memory")
    if space == llvm.LDS and given not in (None, UNIT):
        raise op.error("cannot have an initial value in workgroup memory")
    if given is None and space != llvm.LDS and not b.is_partial:
        raise op.error("has no definition", ["give it a value, or `= uninitialized`"])
    is_public = op["sym_visibility"] in (None, "public") and space != llvm.LDS
    lowered = build(
        "llvm.mlir.global",
        loc=op.loc,
        regions=[Region()],
        sym_name=op["sym_name"],
        global_type=storage,
        addr_space=space,
        constant=op["constant"],
        alignment=op["alignment"],
        linkage="external" if is_public or (given is None and space != llvm.LDS) else "internal",
        value=None if given is None or space == llvm.LDS else _initial_value(op, storage),
    )
    lowered.annotate(LABEL, f"@{op['sym_name']}")
    b.ops.append(lowered)


def _initial_value(op: Operation, storage: llvm.ArrayType) -> DenseAttr:
    type, given = op["type"], op["initial_value"]
    flat = tensor((storage.length, *storage.item.shape), storage.item.element)
    if given is UNIT and storage.item.width:
        return DenseAttr(flat, [0])
    if not isinstance(given, DenseAttr) or type.layout:
        raise op.error("needs a dense initial value of scalars, and no layout")
    if not memory.is_packed(type.element):
        return DenseAttr(
            flat,
            given.values
            if storage.item.is_float
            else [wrap(value, storage.item) for value in given.values],
        )
    width = type.element.width
    digits = "".join(
        [f"{value & (1 << width) - 1:0{width}b}" for value in reversed(given.elements)]
    )
    data = int(digits or "0", 2).to_bytes(storage.length, "little")
    return DenseAttr(flat, [wrap(byte, I8) for byte in data])


@lowers("memref.get_global")
def get_global(op: Operation, b: Builder) -> MemRef:
    type = op["result"].type
    pointer = calls.address_of(b, op["name"], _home(b, type))
    return b.types.memref_of(type, memory.in_space(b, pointer, b.types.pointer_type(type)))
