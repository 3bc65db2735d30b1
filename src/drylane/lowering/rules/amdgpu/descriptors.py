"""The buffer descriptor of a memref, and the cast that hides one in a fat pointer."""

from __future__ import annotations

from drylane.dialects import llvm_types as llvm
from drylane.ir.core import Operation, Value
from drylane.ir.types import I1, I16, I64, MemRefType
from drylane.lowering import control, memory
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.representation import MemRef
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.shared import byte_address, descriptor_words, require_chip
from drylane.target import Target
from drylane.target.descriptor import LAYOUTS, DescriptorLayout, layout_of
from drylane.target.requirements import any_of

_TAKE_A_PART = "take a memref.subview of the part that the workgroup needs, and reset its offset"


def _layout(target: Target) -> DescriptorLayout:
    return layout_of(target.chip)


def _reach(target: Target) -> int:
    return min(_layout(target).max_num_records, memory.BUFFER_REACH)


def bounds(b: Builder, memref: MemRef) -> tuple[Value, Value, Value]:
    """From a memref's first element, as i64s: its lowest, the end of its highest, and its extent.

    The extent is what a buffer over it spans: the largest size * stride, as upstream has it. But it
    is 0 for an empty memref, and takes in the last element even where dimensions overlap.
    """
    zero, one = b.zero(I64), b.const(I64, 1)
    sizes = [b.resize(size, I64) for size in memref.sizes]
    strides = [b.resize(stride, I64, signed=True) for stride in memref.strides]
    if not memref.type.layout:  # rows follow one another
        extent = b.smax(b.mul(sizes[0], strides[0]), 0) if sizes else one
        return zero, extent, extent
    low, end, extent, is_empty = zero, one, zero, b.const(I1, 0)
    for size, stride in zip(sizes, strides, strict=True):
        steps = b.sub(size, 1)
        low = b.add(low, b.mul(steps, b.smin(stride, 0)))
        end = b.add(end, b.mul(steps, b.smax(stride, 0)))
        extent = b.smax(extent, b.mul(size, stride))
        is_empty = b.or_(is_empty, b.icmp("sle", size, 0))
    low, end, extent = (b.select(is_empty, zero, n) for n in (low, end, b.smax(extent, end)))
    return low, end, extent


def static_extent(type: MemRefType) -> int:
    """The extent of a memref whose sizes and strides are static."""
    dimensions = list(zip(type.shape, type.strides or (), strict=True))
    end = 1 + sum((size - 1) * stride for size, stride in dimensions)
    return max([end, *[size * abs(stride) for size, stride in dimensions]]) if type.count else 0


def _num_records(b: Builder, memref: MemRef, start: Value, valid: Value | None = None) -> Value:
    """The size of a buffer in which the memref starts `start` elements in, if `valid` is not it.

    Every element that is inside the buffer must be within reach of an offset.
    """
    width, reach = memory.element_bits(b, memref.type), b.ask(_reach)
    most, start = 8 * reach // width, b.resize(start, I64, signed=True)
    low, end, extent = bounds(b, memref)
    control.ensure(
        b,
        b.const(I1, 1) if constant_of(low) == 0 else b.icmp("sge", b.add(low, b.smax(start, 0)), 0),
        "has a negative stride that leads to elements before the start of its buffer",
        "make the buffer of a view that runs forward, and reverse the index",
    )
    end = b.add(start, end)
    if valid:
        _check_size(b, constant_of(valid))
        end = b.select(b.icmp("ule", valid, reach), start, end)
    _check_size(b, -(-(constant_of(end) or 0) * width // 8))
    control.ensure(b, b.icmp("sle", end, most), "needs a buffer of 4 GiB or more", _TAKE_A_PART)
    if valid:
        return b.umin(valid, b.ask(_layout).max_num_records)
    if start is not b.zero(I64):
        extent = b.smax(b.add(start, extent), 0)
    elements = b.umin(extent, most)
    return b.lshr(b.add(b.mul(elements, width), 7), 3) if width % 8 else b.mul(elements, width // 8)


def _check_size(b: Builder, size: int | None) -> None:
    if size and size > (reach := b.ask(_reach)):
        fitting = [
            layout for layout in LAYOUTS if size <= min(layout.max_num_records, memory.BUFFER_REACH)
        ]
        raise b.refusal(
            f"'{b.current.name}' needs a buffer of {size} bytes, "
            f"and one on {{chip}} reaches at most {reach}",
            [_TAKE_A_PART],
            any_of(*[layout.requires for layout in fitting]) if fitting else "",
        )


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
    where = {llvm.LDS: "workgroup", llvm.PRIVATE: "private"}.get(memory.origin_space(memref.base))
    if where or memref.space not in (llvm.FLAT, llvm.GLOBAL, llvm.CONSTANT):
        notes = [f"this one is in {where} memory"] if where else []
        raise b.current.error(f"needs a memref in global memory, not {memref.type}", notes)


def _new_descriptor(b: Builder, memref: MemRef, checked: bool) -> Value:
    _check_in_global_memory(b, memref)
    base = memory.address_at(b, memref, memref.offset)
    operands = _operands(b, base, _num_records(b, memref, b.index_zero), checked)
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
    size = _num_records(b, source, offset, op["validBytes"] and b[op["validBytes"]])
    operands = _operands(b, base, size, op["boundsCheck"])
    swizzle = b.ask(_layout).cache_swizzle
    if swizzle and (stride := op["cacheSwizzleStride"]):
        operands["stride"] = b.or_(b.resize(b[stride], I16), swizzle)
    pointer = b.rocdl("make.buffer.rsrc", *operands.values(), to=llvm.pointer(llvm.FAT_BUFFER))
    return b.types.memref_of(op.result.type, pointer, offset, source.sizes, source.strides)  # type: ignore[arg-type]
