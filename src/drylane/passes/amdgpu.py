"""The passes that rewrite amdgpu ops, and the ops around them, without lowering them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from drylane.dialects.address_spaces import address_space
from drylane.dialects.llvm_types import FAT_BUFFER
from drylane.dialects.memref.views import subview_dimensions
from drylane.dialects.shared import mixed, unmixed
from drylane.ir.attributes import UNIT, IntegerAttr
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.spec import build
from drylane.ir.types import DYNAMIC, INDEX, integer, memref, vector
from drylane.lowering.builder import Builder
from drylane.lowering.rules import as_rule
from drylane.lowering.rules.amdgpu.atomics import PREFIX, native_requirement
from drylane.passes.manager import Run

_COMBINERS = {"fadd": "arith.addf", "fmax": "arith.maximumf"}
_KEEPS_ITS_MASK = "amdgpu.buffer_maskedload_needs_mask"
_METADATA = "memref.extract_strided_metadata"


def emulate_atomics(run: Run) -> None:
    run.convert(rules={PREFIX + kind: as_rule(_emulate_atomic) for kind in _COMBINERS})


def resolve_strided_metadata(run: Run) -> None:
    run.convert(rules={_METADATA: as_rule(_resolve_metadata)})


def maskedload_to_load(run: Run) -> None:
    rules = {"vector.maskedload": _unmask_load, "vector.maskedstore": _unmask_store}
    run.convert(rules={name: as_rule(rule) for name, rule in rules.items()})


def fold_memrefs_ops(run: Run) -> None:
    run.convert(rules={"amdgpu.gather_to_lds": as_rule(_fold_views)})


# Atomics


def _emulate_atomic(op: Operation, b: Builder) -> None:
    if b.has(native_requirement(op)):
        b.keep(op)
        return
    value = op["value"]

    def access(name: str, *data: Value) -> Value:
        place = op["memref"], op["indices"], op["sgprOffset"]
        settings = {name: op[name] for name in ("boundsCheck", "indexOffset")}
        new = build(name, *data, *place, to=value.type, loc=op.loc, **settings)
        new.attrs = op.attrs
        return b.apply(new).result

    first = access("amdgpu.raw_buffer_load")
    (loop, [expected]), done = b.source_block([value.type]), Block()
    b.op("cf.br", [first], successors=[loop])
    b.enter(loop)
    new = b.op(_COMBINERS[op.name.removeprefix(PREFIX)], value, expected).result
    found = access(PREFIX + "cmpswap", new, expected)
    expected_bits = _as_integer(b, expected)
    swapped = b.op("arith.cmpi", _as_integer(b, found), expected_bits, predicate="eq").result
    b.op("cf.cond_br", swapped, [], [found], successors=[done, loop])
    b.enter(done)


def _as_integer(b: Builder, value: Value) -> Value:
    """Floats are compared by their bits, since a NaN never equals itself."""
    word = integer(value.type.bits)
    if value.type.is_vector:
        one = b.op("vector.bitcast", value, to=vector(1, word)).result
        return b.op("vector.extract", one, to=word, static_position=(0,)).result
    return b.op("arith.bitcast", value, to=word).result


# Strided metadata


def _resolve_metadata(op: Operation, b: Builder) -> Sequence[Value] | None:
    buffer = op.operands[0]
    cast = buffer.op
    if cast is None or cast.name != "amdgpu.fat_raw_buffer_cast":
        b.keep(op)
        return None
    _, offset, *sizes_and_strides = _metadata(b, cast["source"])
    if b.is_used(op.results[0]):
        lists: dict[str, Any] = {"static_offsets": (0,), "static_sizes": (), "static_strides": ()}
        buffer = b.op("memref.reinterpret_cast", buffer, to=op.results[0].type, **lists).result
    return [buffer, _index(b, 0) if cast["resetOffset"] else offset, *sizes_and_strides]


def _metadata(b: Builder, view: Value) -> Sequence[Value]:
    type: Any = view.type
    base = memref((), type.element, None, type.space)
    return b.op(_METADATA, view, to=[base] + [INDEX] * (1 + 2 * type.rank)).results


def _index(b: Builder, entry: Value | int) -> Value:
    """A number becomes a constant at the top of the function, where upstream puts it too."""
    if isinstance(entry, Value):
        return entry
    constant = b.op("arith.constant", to=INDEX, value=IntegerAttr(entry, INDEX))
    b.entry.ops.insert(0, b.ops.pop())
    return constant.result


def _arithmetic(b: Builder, name: str, x: Value | int, y: Value | int) -> Value | int:
    """`addi`, `muli` or `maxsi` of indices, computed here where that can be done."""
    compute, neutral = {"addi": (int.__add__, 0), "muli": (int.__mul__, 1), "maxsi": (max, 0)}[name]
    if isinstance(x, int) and isinstance(y, int):
        return compute(x, y)  # type: ignore[operator, no-any-return]
    if neutral in (x, y):
        return y if x == neutral else x
    return b.op(f"arith.{name}", _index(b, x), _index(b, y)).result


def _sizes_and_strides(b: Builder, view: Value) -> tuple[list[Value | int], list[Value | int]]:
    type: Any = view.type
    entries: list[Value | int] = [*type.shape, *type.strides]
    if DYNAMIC in entries:
        found = _metadata(b, view)[2:]
        entries = [found[i] if entry == DYNAMIC else entry for i, entry in enumerate(entries)]
    return entries[: type.rank], entries[type.rank :]


# Masks


def _unmask_load(op: Operation, b: Builder) -> Sequence[Value] | None:
    base, mask, type = op["base"], op["mask"], op.result.type
    load = build("vector.load", base, op["indices"], to=type, loc=op.loc, **_alignment(op))
    selected = [load, build("arith.select", mask, load.result, op["pass_thru"], loc=op.loc)]
    in_buffer, condition = address_space(base.type) == FAT_BUFFER, _whole_mask(mask)
    if condition and in_buffer:
        return [*map(b.apply, selected)][-1].results
    if condition:
        return _branch(b, condition, ([load], load.results), ([], [op["pass_thru"]]))
    if not in_buffer or _KEEPS_ITS_MASK in op.attrs or not base.type.strides or not type.width:
        b.keep(op)
        return None
    masked = op.like(op.operands)
    masked.attrs = {**op.attrs, _KEEPS_ITS_MASK: UNIT}
    arms = ([masked], masked.results), (selected, selected[-1].results)
    return _branch(b, _splits_last_dword(op, b), *arms)


def _splits_last_dword(op: Operation, b: Builder) -> Value:
    """Whether the buffer ends inside a dword of the load: the range check would zero it all."""
    type = op.result.type
    sizes, strides = _sizes_and_strides(b, op["base"])

    def fold(name: str, factors: Sequence[Value | int]) -> Value:
        terms = [_arithmetic(b, "muli", *pair) for pair in zip(factors, strides, strict=True)]
        return _index(b, reduce(lambda x, y: _arithmetic(b, name, x, y), terms))

    left = b.op("arith.subi", fold("maxsi", sizes), fold("addi", op["indices"])).result
    is_short = b.op("arith.cmpi", left, _index(b, type.count), predicate="ult").result
    rest = b.op("arith.remui", left, _index(b, -(-32 // type.width))).result
    is_split = b.op("arith.cmpi", rest, _index(b, 0), predicate="ne").result
    return b.op("arith.andi", is_short, is_split).result


def _unmask_store(op: Operation, b: Builder) -> None:
    if condition := _whole_mask(op["mask"]):
        operands = op["valueToStore"], op["base"], op["indices"]
        _branch(
            b, condition, ([build("vector.store", *operands, loc=op.loc, **_alignment(op))], [])
        )
    else:
        b.keep(op)


def _alignment(op: Operation) -> dict[str, Any]:
    return {"alignment": op["alignment"]}


def _whole_mask(mask: Value) -> Value | None:
    """The `i1` that the mask repeats, if it does."""
    op = mask.op
    repeats = op and op.name == "vector.broadcast" and not op.operands[0].type.is_vector
    return op.operands[0] if op and repeats else None


def _branch(
    b: Builder, condition: Value, *arms: tuple[list[Operation], Sequence[Value]]
) -> Sequence[Value]:
    """An `scf.if` of one or two arms, each its ops and what it yields."""
    regions = [
        Region([Block(ops=[*ops, build("scf.yield", values, loc=b.loc)])]) for ops, values in arms
    ]
    regions += [Region()] * (2 - len(arms))
    return b.op("scf.if", condition, to=types_of(arms[0][1]), regions=regions).results


# Views


def _fold_views(op: Operation, b: Builder) -> None:
    source = _through_views(b, op["src"], op["srcIndices"])
    target = _through_views(b, op["dst"], op["dstIndices"])
    new = build(op.name, *source, *target, loc=op.loc, transferType=op["transferType"])
    new.attrs = op.attrs
    b.keep(op if op.spec.verify and op.spec.verify(new) else new)


def _through_views(
    b: Builder, view: Value, indices: Sequence[Value]
) -> tuple[Value, Sequence[Value]]:
    """The same element, as one of the memref that the views were taken of."""
    while view.op and view.op.name in _SOURCE_INDICES and len(indices) == view.type.rank:
        found = _SOURCE_INDICES[view.op.name](b, view.op, indices)
        view, indices = view.op.operands[0], [_index(b, entry) for entry in found]
    return view, indices


def _in_subview(b: Builder, op: Operation, indices: Sequence[Value]) -> Sequence[Value | int]:
    found, steps = (mixed(op[name], op[f"static_{name}"]) for name in ("offsets", "strides"))
    for d, index in zip(subview_dimensions(op) or (), indices, strict=True):
        found[d] = _arithmetic(b, "addi", _arithmetic(b, "muli", index, steps[d]), found[d])
    return found


def _in_expanded(b: Builder, op: Operation, indices: Sequence[Value]) -> Sequence[Value | int]:
    sizes = mixed(op["output_shape"], op["static_output_shape"])
    found = []
    for group in op["reassociation"]:
        values, basis = unmixed([sizes[d] for d in group])
        parts = [indices[d] for d in group]
        if len(parts) > 1:
            parts = [b.op("affine.linearize_index", parts, values, static_basis=basis).result]
        found += parts
    return found


def _in_collapsed(b: Builder, op: Operation, indices: Sequence[Value]) -> Sequence[Value | int]:
    sizes = _sizes_and_strides(b, op["src"])[0]
    found: list[Value | int] = []
    for group, index in zip(op["reassociation"], indices, strict=True):
        values, basis = unmixed([sizes[d] for d in group])
        details: dict[str, Any] = {"to": [INDEX] * len(group), "static_basis": basis}
        is_split = len(group) > 1
        found += (
            b.op("affine.delinearize_index", index, values, **details).results
            if is_split
            else [index]
        )
    return found or [0] * len(sizes)


_SOURCE_INDICES = {
    "memref.subview": _in_subview,
    "memref.expand_shape": _in_expanded,
    "memref.collapse_shape": _in_collapsed,
}
