"""The buffer descriptor of a memref, and the cast that hides one in a fat pointer."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING

from drylane.dialects import llvm_types as llvm
from drylane.ir.types import DYNAMIC, I16, I64
from drylane.lowering import memory
from drylane.lowering.folding import constant_of
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.shared import byte_address, descriptor_words, require_chip
from drylane.target.descriptor import LAYOUTS, layout_of
from drylane.target.requirements import any_of

if TYPE_CHECKING:
    from drylane.ir.core import Operation, Value
    from drylane.ir.types import MemRefType
    from drylane.lowering.builder import Builder
    from drylane.lowering.representation import MemRef
    from drylane.target import Target
    from drylane.target.descriptor import DescriptorLayout

_REACH_OF_AN_OFFSET = 1 << 32


def _layout(target: Target) -> DescriptorLayout:
    return layout_of(target.chip)


def extent(b: Builder, memref: MemRef) -> Value:
    """The elements that a buffer over the memref spans, as an i64.

    That is the largest size * stride, as upstream has it. But it is 0 for an empty memref, and it
    takes in the last element even where dimensions overlap or have a stride of 0.
    """
    type = memref.type
    dimensions = zip(type.shape, memref.strides, strict=True)
    if any(size != 1 and (constant_of(stride) or 0) < 0 for size, stride in dimensions):
        note = "a buffer starts at the first element, and reaches nothing before it"
        raise b.current.error(f"cannot describe {type}, which has a negative stride", [note])
    if DYNAMIC not in (*type.shape, *(type.strides or ())):
        return b.const(I64, min(static_extent(type), (1 << 63) - 1))
    sizes = [b.resize(size, I64) for size in memref.sizes]
    strides = [b.resize(stride, I64) for stride in memref.strides]
    spans = list(map(b.mul, sizes, strides))
    if not type.layout:  # rows follow one another
        return spans[0]
    end = b.const(I64, 1)
    for span, stride in zip(spans, strides, strict=True):
        end = b.add(end, b.sub(span, stride))
    elements = reduce(b.umax, spans, end)
    for size in sizes:
        elements = b.select(b.icmp("eq", size, 0), b.zero(I64), elements)
    return elements


def static_extent(type: MemRefType) -> int:
    """The same, of a memref whose sizes and strides are static."""
    dimensions = list(zip(type.shape, type.strides or (), strict=True))
    end = 1 + sum((size - 1) * stride for size, stride in dimensions)
    return max([end, *[size * abs(stride) for size, stride in dimensions]]) if type.count else 0


def _size_in_bytes(b: Builder, memref: MemRef, elements: Value) -> Value:
    width = memory.element_bits(b, memref.type)
    if (known := constant_of(elements)) is not None:
        return _static_size(b, -(-known * width // 8))
    most = b.ask(_layout).max_num_records
    elements = b.umin(elements, 8 * most // width + 1)  # so that the product cannot wrap
    if width % 8:
        return b.umin(b.lshr(b.add(b.mul(elements, width), 7), 3), most)
    return b.umin(b.mul(elements, width // 8), most)


def _static_size(b: Builder, size: int) -> Value:
    most = b.ask(_layout).max_num_records
    if size > most:
        needs = any_of(*[layout.requires for layout in LAYOUTS if size <= layout.max_num_records])
        raise b.refusal(
            f"'{b.current.name}' needs a buffer of {size} bytes, "
            f"and a descriptor on {{chip}} holds at most {most}",
            ["take a memref.subview of the part that the workgroup needs"],
            needs,
        )
    if size > _REACH_OF_AN_OFFSET:
        b.warn(
            f"'{b.current.name}' reaches only the first 4 GiB of {size} bytes: offsets have 32 bits"
        )
    return b.const(I64, size)


def _operands(b: Builder, base: Value, size: Value, checked: bool) -> dict[str, Value]:
    """Those of `make.buffer.rsrc`, in its order."""
    layout = b.ask(_layout)
    if not checked and layout.unchecked_num_records:
        size = b.const(I64, layout.unchecked_num_records)
    flags = b.i32(layout.raw_flags(checked))
    return {"base": base, "stride": b.zero(I16), "num_records": size, "flags": flags}


def raw_descriptor(b: Builder, memref: MemRef, checked: bool) -> Value:
    """A `ptr<8>`, or four words if the options say so, that starts at the first element."""
    key = ("descriptor", memref, checked)
    if key not in b.known:
        b.known[key] = _new_descriptor(b, memref, checked)
    return b.known[key]  # type: ignore[no-any-return]


def _check_in_global_memory(b: Builder, memref: MemRef) -> None:
    """A memref of the default space may be seen to come from the stack or from LDS."""
    pointer = memref.base
    while pointer.op and pointer.op.name in ("llvm.getelementptr", "llvm.addrspacecast"):
        pointer = pointer.op.operands[0]
    where = {llvm.LDS: "workgroup", llvm.PRIVATE: "private"}.get(memory.space_of(pointer))
    if where or memref.space not in (llvm.FLAT, llvm.GLOBAL, llvm.CONSTANT):
        notes = [f"this one is in {where} memory"] if where else []
        raise b.current.error(f"needs a memref in global memory, not {memref.type}", notes)


def _new_descriptor(b: Builder, memref: MemRef, checked: bool) -> Value:
    _check_in_global_memory(b, memref)
    base = memory.address_at(b, memref, memref.offset)
    operands = _operands(b, base, _size_in_bytes(b, memref, extent(b, memref)), checked)
    if b.options.descriptor == "words":
        return descriptor_words(b, b.ask(_layout).operands, 4, operands)
    return b.rocdl("make.buffer.rsrc", *operands.values(), to=llvm.pointer(llvm.BUFFER_RESOURCE))


@lowers("amdgpu.fat_raw_buffer_cast")
def fat_raw_buffer_cast(op: Operation, b: Builder) -> MemRef:
    require_chip(b)
    source = b.memref(op.operands[0])
    _check_in_global_memory(b, source)
    base, offset = source.base, source.offset
    if op["resetOffset"]:
        base, offset = byte_address(b, source, offset), b.index(0)
    operands = _operands(b, base, _valid_bytes(op, b, source, offset), op["boundsCheck"])
    swizzle = b.ask(_layout).cache_swizzle
    if swizzle and (stride := op["cacheSwizzleStride"]):
        operands["stride"] = b.or_(b.resize(b[stride], I16), swizzle)
    pointer = b.rocdl("make.buffer.rsrc", *operands.values(), to=llvm.pointer(llvm.FAT_BUFFER))
    return b.types.memref_of(op.result.type, pointer, offset, source.sizes, source.strides)  # type: ignore[arg-type]


def _valid_bytes(op: Operation, b: Builder, source: MemRef, offset: Value) -> Value:
    """An offset that stays in the memref lies inside the buffer, which must be that much longer."""
    if op["validBytes"] is None:
        return _size_in_bytes(b, source, b.add(extent(b, source), b.resize(offset, I64)))
    size = b[op["validBytes"]]
    if (known := constant_of(size)) is not None and known >= 0:
        return _static_size(b, known)
    return b.umin(size, b.ask(_layout).max_num_records)
