"""Making masks, and `vector.mask`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from drylane.dialects.vector.transfers import mask_axes
from drylane.ir.core import Operation, Value
from drylane.ir.types import I1, Type
from drylane.lowering.builder import Builder
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import find_rule, lowers
from drylane.lowering.rules.vector.guarded import below, both
from drylane.lowering.rules.vector.transfers import in_vector_order


@lowers("vector.create_mask")
def create_mask(op: Operation, b: Builder) -> Lowered:
    return _corner(b, op.result.type, b.each(op.operands))


@lowers("vector.constant_mask")
def constant_mask(op: Operation, b: Builder) -> Lowered:
    return _corner(b, op.result.type, [b.index(size) for size in op["mask_dim_sizes"]])


def _corner(b: Builder, type: Type, bounds: Sequence[Value]) -> list[Value]:
    *outer, count = type.shape or (1,)
    inside = [b.const_bits(I1, 1)]
    for size, bound in zip(outer, bounds, strict=False):
        inside = [both(b, ok, b.icmp("sgt", bound, i)) for ok in inside for i in range(size)]
    row = below(b, bounds[-1], count)
    return [both(b, b.splat(ok, count), row) for ok in inside]


@lowers("vector.mask")
def mask(op: Operation, b: Builder) -> Lowered | tuple[Lowered, ...] | None:
    """The rule of each op that can be masked takes the mask's rows as a third argument."""
    *masked, end = op.body.ops
    if not masked:
        return tuple([b.lowered(value) for value in end.operands])
    inner, rows = masked[0], b.rows(op["mask"])
    rule: Any = find_rule(inner.name)
    result: list[Value] | None = rule(inner, b, rows)
    if result is None or op["passthru"] is None:
        return result
    rows = in_vector_order(inner, b, rows, mask_axes(inner["permutation_map"]))
    return list(map(b.select, rows, result, b.rows(op["passthru"])))
