"""Simplifications of amdgpu ops. A pattern that changes its op in place returns None."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects.amdgpu.tensors import EXTENTS
from drylane.dialects.shared import mixed, unmixed
from drylane.ir.attributes import Attribute, DenseAttr, FloatAttr, IntegerAttr
from drylane.ir.core import Operation, Value
from drylane.ir.registry import op_names
from drylane.ir.spec import SEGMENTS
from drylane.ir.types import DYNAMIC, FloatType, MemRefType, Type, row_major_strides, vector
from drylane.lowering.rules.amdgpu.descriptors import static_extent
from drylane.passes.patterns import Emit, integer_in, merges, simplifies

_OFFSETS = 1 << 32
_SCALES = 4


@simplifies(*[name for name in op_names("amdgpu") if name.startswith("amdgpu.raw_buffer_")])
def access_out_of_range(op: Operation, emit: Emit) -> Sequence[Value] | None:
    if not _is_out_of_range(op):
        return None
    types = [result.type for result in op.results]
    return [emit("arith.constant", to=type, value=_zero(type))[0] for type in types]


def _is_out_of_range(op: Operation) -> bool:
    buffer, value = op["memref"].type, op["value"].type
    places = [*op["indices"], *filter(None, [op["sgprOffset"]])]
    numbers = [number for place in places if (number := integer_in(place)) is not None]
    is_known = buffer.strides is not None and DYNAMIC not in (*buffer.shape, *buffer.strides)
    if not (op["boundsCheck"] and is_known and len(numbers) == len(places)):
        return False
    width = buffer.element.width
    if width < 8 or width & width - 1 or not (value.element.is_integer or value.element.is_float):
        return False
    index = (op["indexOffset"] or 0) + sum(map(int.__mul__, numbers, (*buffer.strides, 1)))
    start = index * width // 8 % _OFFSETS
    return bool(static_extent(buffer) * width // 8 <= start <= _OFFSETS - value.bits // 8)


def _zero(type: Type) -> Attribute:
    if type.is_vector:
        return DenseAttr(type, [0])
    return FloatAttr(0, type) if isinstance(type, FloatType) else IntegerAttr(0, type)


@merges("amdgpu.lds_barrier")
def second_barrier(first: Operation, second: Operation) -> None:
    """It has nothing left to wait for."""


@merges("amdgpu.memory_counter_wait")
def second_wait(first: Operation, second: Operation) -> None:
    for name, count in second.props.items():
        first[name] = min(count, first.props.get(name, count), key=lambda n: n % (1 << 32))


@simplifies("amdgpu.gather_to_lds")
def gather_of_casts(op: Operation, emit: Emit) -> None:
    """A cast that only forgets sizes or strides hides them from the lowering."""
    for position, value in enumerate(op.operands):
        if value.op and value.op.name == "memref.cast":
            source = value.op.operands[0]
            if _says_no_less(source.type, value.type):
                op.operands = [*op.operands[:position], source, *op.operands[position + 1 :]]


def _says_no_less(source: Type, result: Type) -> bool:
    if not (isinstance(source, MemRefType) and isinstance(result, MemRefType)):
        return False
    before, after = ((*t.shape, *(t.strides or ()), t.offset) for t in (source, result))
    return len(before) == len(after) and all(map(lambda a, b: b in (a, DYNAMIC), before, after))


@simplifies("amdgpu.scaled_mfma")
def scale_from_a_vector(op: Operation, emit: Emit) -> None:
    """A scale that was moved out of a longer vector is selected in place, which saves registers."""
    for position, name in ((3, "scalesIdxA"), (4, "scalesIdxB")):
        insert = op.operands[position].op
        if not insert or insert.name != "vector.insert" or insert["static_position"] != (op[name],):
            continue
        extract = insert.operands[0].op
        if not extract or extract.name != "vector.extract":
            continue
        source, place = extract.operands[0], extract["static_position"]
        type = source.type
        if type.count < _SCALES or min(place) < 0 or len(place) != type.rank:
            continue
        flat = sum(map(int.__mul__, place, row_major_strides(type.shape)))
        start = min(flat - flat % _SCALES, type.count - _SCALES)
        if type.rank > 1:
            [source] = emit("vector.shape_cast", source, to=vector(type.count, type.element))
        if type.count > _SCALES:
            part = {"offsets": (start,), "sizes": (_SCALES,), "strides": (1,)}
            four = vector(_SCALES, type.element)
            [source] = emit("vector.extract_strided_slice", source, to=four, **part)
        op.operands = [*op.operands[:position], source, *op.operands[position + 1 :]]
        op[name] = flat - start


@simplifies("amdgpu.make_dma_descriptor", "amdgpu.make_gather_dma_descriptor")
def constant_extents(op: Operation, emit: Emit) -> None:
    groups = op.spec.group(op)
    for values, constants in EXTENTS:
        entries = mixed(groups[values], op[constants])
        groups[values], op[constants] = unmixed([*map(_constant_or_itself, entries)])
    op.operands = [value for slot in op.spec.operands for value in groups[slot.name]]
    op[SEGMENTS] = tuple([len(groups[slot.name]) for slot in op.spec.operands])


def _constant_or_itself(entry: Value | int) -> Value | int:
    number = integer_in(entry) if isinstance(entry, Value) else None
    return entry if number is None or number < 0 else number
