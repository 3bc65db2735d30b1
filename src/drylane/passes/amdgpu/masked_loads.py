"""`amdgpu-maskedload-to-load`: plain accesses, where a buffer or a branch can be the mask."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from drylane.dialects.address_spaces import address_space
from drylane.dialects.llvm_types import FAT_BUFFER
from drylane.ir.attributes import UNIT
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.spec import build
from drylane.lowering.builder import Builder
from drylane.lowering.rules import as_rule
from drylane.passes.amdgpu.indices import arithmetic, as_value, sizes_and_strides
from drylane.passes.manager import Run

_KEEPS_ITS_MASK = "amdgpu.buffer_maskedload_needs_mask"


def maskedload_to_load(run: Run) -> None:
    rules = {"vector.maskedload": _unmask_load, "vector.maskedstore": _unmask_store}
    run.convert(rules={name: as_rule(rule) for name, rule in rules.items()})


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
    sizes, strides = sizes_and_strides(b, op["base"])

    def fold(name: str, factors: Sequence[Value | int]) -> Value:
        terms = [arithmetic(b, "muli", *pair) for pair in zip(factors, strides, strict=True)]
        return as_value(b, reduce(lambda x, y: arithmetic(b, name, x, y), terms))

    left = b.op("arith.subi", fold("maxsi", sizes), fold("addi", op["indices"])).result
    is_short = b.op("arith.cmpi", left, as_value(b, type.count), predicate="ult").result
    rest = b.op("arith.remui", left, as_value(b, -(-32 // type.width))).result
    is_split = b.op("arith.cmpi", rest, as_value(b, 0), predicate="ne").result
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
