"""The tensor data mover's descriptors and transfers."""

from __future__ import annotations

from drylane.dialects.amdgpu.tensors import EXTENTS
from drylane.dialects.shared import mixed
from drylane.ir.core import Operation, Value
from drylane.ir.types import I32, I64, vector
from drylane.lowering import bits, control
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.shared import descriptor_words, element_address
from drylane.target import tensor_descriptor as tdm
from drylane.target.bitfields import BitFields

_INSTEAD = ("amdgpu.gather_to_lds, or vector.load and vector.store, copy a tile on other chips",)
_MOST_ITERATIONS = 256  # as the op has it; the field is wider
_PAD_INTERVALS = [2 << shift for shift in range(8)]


@lowers("amdgpu.make_dma_base", "amdgpu.make_gather_dma_base")
def make_base(op: Operation, b: Builder) -> Value:
    b.require(tdm.REQUIRES, notes=_INSTEAD)
    rows = op.result.type.index  # type: ignore[attr-defined]
    fields = {
        "count": b.i32(1),
        "gather": b.i32(int(rows is not None)),
        "wide_rows": b.i32(int(rows is I32)),
        "lds_address": element_address(op, b, "lds", "lds_indices"),
        "global_address": element_address(op, b, "global", "global_indices"),
        "type": b.i32(tdm.IMAGE_TYPE),
    }
    return descriptor_words(b, tdm.ADDRESSES, tdm.GROUP_WORDS[0], fields)


@lowers("amdgpu.make_dma_descriptor")
def make_descriptor(op: Operation, b: Builder) -> list[Value]:
    fields = _fields(op, b)
    third = tdm.FOURTH_DIMENSION
    if op["iteration_count"]:
        if "size3" in fields:
            raise op.error("can iterate only over a tile of up to 3 dimensions")
        third = tdm.ITERATION
        fields |= {
            "iterate": b.i32(1),
            "lds_step": b[op["lds_increment"]],
            "global_step": b[op["global_increment"]],
            "repeats": _less_one(op, b, "iteration_count", _MOST_ITERATIONS),
        }
    layouts = (tdm.SHAPE, third, tdm.FIFTH_DIMENSION)
    groups = [_group(op, b, layout, i, fields) for i, layout in enumerate(layouts, 1)]
    return [b[op["base"]], *groups]


@lowers("amdgpu.make_gather_dma_descriptor")
def make_gather_descriptor(op: Operation, b: Builder) -> list[Value]:
    if op["iteration_count"]:
        raise op.error("cannot iterate: the row numbers take the place of the steps")
    rows = b[op["indices"]]
    shape = _group(op, b, tdm.SHAPE, 1, _fields(op, b) | {"tile1": b.i32(rows.type.count)})
    count = rows.type.count
    # Lengthened with zeros to the eight words of the last two groups
    mask = [min(i, count) for i in range(256 // rows.type.width)]
    words = b.bitcast(b.shuffle(rows, b.zero(rows.type), mask), vector(8, I32))
    return [b[op["base"]], shape, *(b.shuffle(words, None, range(i, i + 4)) for i in (0, 4))]


@lowers("amdgpu.tensor_load_to_lds", "amdgpu.tensor_store_from_lds")
def transfer(op: Operation, b: Builder) -> None:
    b.require(tdm.REQUIRES, notes=_INSTEAD)
    name = op.name.removeprefix("amdgpu.").replace("_", ".")
    b.rocdl_effect(name, *b.parts(op.operands), cachePolicy=0)


def _fields(op: Operation, b: Builder) -> dict[str, Value]:
    """What plain and gathering descriptors have in common."""
    b.require(tdm.REQUIRES, notes=_INSTEAD)
    fields = {"log2_bytes": b.i32((op["base"].type.item.width // 8).bit_length() - 1)}
    for stem, (values, constants) in zip(("size", "stride", "tile"), EXTENTS, strict=True):
        entries = mixed(b.each(op[values]), op[constants])[::-1]
        for i, entry in enumerate(entries[1:] if stem == "stride" else entries):
            fields[f"{stem}{i}"] = b.const(I64, entry) if isinstance(entry, int) else entry
    for name in ("workgroup_mask", "early_timeout"):
        if op[name]:
            fields[name] = b[op[name]]
    if op["pad_amount"]:
        fields["pad"] = b.i32(1)
        fields["pad_amount"] = _less_one(op, b, "pad_amount", tdm.SHAPE.largest("pad_amount") + 1)
        fields["pad_interval"] = _pad_interval(op, b)
    if op["atomic_barrier_address"]:
        address = element_address(op, b, "atomic_barrier_address", "atomic_barrier_indices")
        fields["signal_barrier"] = b.i32(1)
        fields["barrier_address"] = b.lshr(bits.to_integer(b, address), 3)
    return fields


def _less_one(op: Operation, b: Builder, name: str, most: int) -> Value:
    """An operand whose field counts from 1."""
    value = b[op[name]]
    if (known := constant_of(value)) is not None and not 1 <= known <= most:
        raise op.error(f"needs a {name} from 1 to {most}, not {known}")
    return b.sub(value, 1)


def _pad_interval(op: Operation, b: Builder) -> Value:
    interval = b[op["pad_interval"]]
    known = constant_of(interval)
    if known is None:
        return b.sub(b.emit("llvm.intr.cttz", (interval,), I32, is_zero_poison=False), 1)
    if known not in _PAD_INTERVALS:
        raise op.error(f"needs a pad_interval that is a power of two from 2 to 256, not {known}")
    return b.i32(_PAD_INTERVALS.index(known))


def _group(
    op: Operation, b: Builder, layout: BitFields, number: int, fields: dict[str, Value]
) -> Value:
    own = {name: value for name, value in fields.items() if name in layout}
    for name, value in own.items():
        most = layout.largest(name)
        if name[-1].isdigit() and most >> value.type.width - 1 == 0:
            known = constant_of(value)
            problem = f"has a {name[:-1]} {'out of range' if known is None else f'of {known}'}"
            control.ensure(b, b.icmp("ule", value, most), problem, f"the most is {most}")
    return descriptor_words(b, layout, tdm.GROUP_WORDS[number], own)
