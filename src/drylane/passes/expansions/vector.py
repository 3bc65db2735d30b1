"""`convert-vector-to-scf`: transfers become contiguous rows or single elements, unrolled."""

from __future__ import annotations

from functools import partial, reduce
from itertools import product
from math import prod
from typing import Any

from drylane.dialects.vector.memory import moved_type
from drylane.dialects.vector.transfers import mask_axes
from drylane.ir.affine import AffineMap
from drylane.ir.core import Block, Operation, Region, Value
from drylane.ir.spec import build
from drylane.ir.types import MemRefType, vector
from drylane.lowering.builder import Builder
from drylane.lowering.rules import as_rule
from drylane.passes.amdgpu.indices import arithmetic, as_value
from drylane.passes.manager import Run

_TRANSFERS = ("vector.transfer_read", "vector.transfer_write")
_OPS_PER_PIECE = 12


def to_scf(run: Run) -> None:
    rule = as_rule(partial(_transfer, run.options["target-rank"]))
    rules = dict.fromkeys((*_TRANSFERS, "vector.mask"), rule)
    run.convert(rules=rules | {"vector.print": as_rule(_print)})


def _transfer(target_rank: int, outer: Operation, b: Builder) -> Value | None:
    op = outer.body.ops[0] if outer.regions else outer
    if op.name not in _TRANSFERS or not isinstance(op["base"].type, MemRefType):
        b.keep(outer)
        return None
    memref, map, type = op["base"].type, op["permutation_map"], moved_type(op)
    rank, element = len(map.results), memref.element
    is_minor = map.positions[-1:] == (memref.rank - 1,) and not element.is_vector
    in_rows = is_minor and (memref.strides or ())[-1:] == (1,)
    if not rank or (in_rows and rank <= max(target_rank, 1)):
        b.keep(outer)
        return None
    if type.element is not element.element or type.shape[rank:] != element.shape:
        raise op.error(f"cannot reinterpret elements of {element} as {type}")
    shape = type.shape[: rank - 1 if in_rows else rank]
    b.check_unrolling(_OPS_PER_PIECE * prod(shape))
    masks = [mask for mask in dict.fromkeys((op["mask"], outer["mask"])) if mask]
    passthru = outer["passthru"] if outer.regions else None
    result = b.op("vector.broadcast", op["padding"], to=type).result if op.results else None
    for point in product(*[range(size) for size in shape]):
        at = tuple(point[axis] for axis in mask_axes(map) if axis < len(point))
        bits = [_extract(b, mask, at or (() if in_rows else (0,))) for mask in masks]
        piece = _access(op, b, point, bits, result and _extract(b, result, point))
        if piece and passthru:
            piece = b.op("arith.select", bits[-1], piece, _extract(b, passthru, point)).result
        if piece:
            result = b.op("vector.insert", piece, result, static_position=point).result
    return result


def _access(
    op: Operation, b: Builder, point: tuple[int, ...], masks: list[Value], padding: Value | None
) -> Value | None:
    """Read or write the row or the element at `point`, if it is in bounds and not masked."""
    base, indices, map = op["base"], list(op["indices"]), op["permutation_map"]
    conditions = []
    for step, along, in_bounds in zip(point, map.positions, op["in_bounds"], strict=False):
        if along is not None:
            indices[along] = as_value(b, arithmetic(b, "addi", indices[along], step))
            if not in_bounds:
                size = b.op("memref.dim", base, as_value(b, along)).result
                conditions.append(b.op("arith.cmpi", indices[along], size, predicate="slt").result)

    def both(x: Value, y: Value) -> Value:
        return b.op("arith.andi", x, y).result

    first = [] if padding else [_extract(b, op["valueToStore"], point)]
    details: dict[str, Any] = {"loc": op.loc, "to": [padding.type] if padding else []}
    if len(point) < len(map.results):
        last = [*([op["padding"]] if padding else []), reduce(both, masks) if masks else None]
        row = AffineMap.selecting(map.dimensions, map.positions[-1:])
        details |= {"permutation_map": row, "in_bounds": op["in_bounds"][-1:]}
        access = build(op.name, *first, base, indices, *last, **details)
    else:
        conditions += masks
        name = "memref.load" if padding else "memref.store"
        access = build(name, *first, base, indices, **details)
    access.attrs = op.attrs
    if conditions:
        then = Block(ops=[access, build("scf.yield", access.results, loc=op.loc)])
        otherwise = [Block(ops=[build("scf.yield", [padding], loc=op.loc)])] if padding else []
        regions, types = [Region([then]), Region(otherwise)], details["to"]
        access = build("scf.if", reduce(both, conditions), to=types, loc=op.loc, regions=regions)
    b.apply(access)
    return access.result if padding else None


def _extract(b: Builder, source: Value, point: tuple[int, ...]) -> Value:
    if source.type.rank and not point:
        return source
    shape, element = source.type.shape[len(point) :], source.type.element
    type = vector(shape, element) if shape else element
    return b.op("vector.extract", source, to=type, static_position=point).result


def _print(op: Operation, b: Builder) -> None:
    source = op["source"]
    if source is None or not source.type.is_vector:
        b.keep(op)
        return
    b.check_unrolling(_OPS_PER_PIECE * source.type.count)
    b.op("vector.print", punctuation="open")
    for i in range(source.type.shape[0] if source.type.rank else 1):
        if i:
            b.op("vector.print", punctuation="comma")
        part = _extract(b, source, (i,) if source.type.rank else ())
        b.op("vector.print", part, punctuation="no_punctuation")
    b.op("vector.print", punctuation="close")
    if op["punctuation"] != "no_punctuation":
        b.op("vector.print", punctuation=op["punctuation"])
