"""Products, reductions and scans.

Each steps through the dimensions that it reduces, in order, and works on whole rows of the others.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

from drylane.dialects.vector.combining import iteration_sizes
from drylane.ir.core import Operation, Value
from drylane.ir.types import Type, row_major_strides, vector
from drylane.lowering.builder import Builder
from drylane.lowering.combining import combine, compute, neutral
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers, rewrites
from drylane.lowering.rules.vector.views import offsets, view


class _Iteration:
    """An iteration space whose `kept` iterators span the result, and whose others are reduced."""

    def __init__(self, b: Builder, sizes: Mapping[int, int], kept: Sequence[int]) -> None:
        self._b, self._sizes, self._kept = b, sizes, kept
        self._reduced = sorted(set(sizes) - set(kept))
        b.check_unrolling(prod(sizes.values()))

    def slices(self, rows: Sequence[Value], iterators: Sequence[int]) -> list[list[Value]]:
        """An operand whose dimensions are `iterators`, in the result's shape, at each step."""
        shape = [self._sizes[i] for i in iterators]
        strides = dict(zip(iterators, row_major_strides(shape), strict=True))
        kept, reduced = (
            ([self._sizes[i] for i in chosen], [strides.get(i, 0) for i in chosen])
            for chosen in (self._kept, self._reduced)
        )
        return [view(self._b, rows, *kept, start) for start in offsets(*reduced)]

    def masked(self, mask: Sequence[Value]) -> Sequence[Sequence[Value]] | None:
        """The slices of a mask, which spans all of the space."""
        return self.slices(mask, sorted(self._sizes)) if mask else None


def _where(
    b: Builder,
    masks: Sequence[Sequence[Value]] | None,
    step: int,
    new: list[Value],
    old: list[Value],
) -> list[Value]:
    return list(map(b.select, masks[step], new, old)) if masks else new


@rewrites("vector.fma")
def fma(op: Operation, b: Builder) -> Value:
    return b.op("math.fma", *op.operands).result


@lowers("vector.reduction")
def reduction(op: Operation, b: Builder, mask: Sequence[Value] = ()) -> Lowered:
    row, kind, element = b[op["vector"]], op["kind"], op.result.type
    flags = {"fastmath": op["fastmath"]} if element.is_float else {}
    if mask:
        row = b.select(mask[0], row, b.const_bits(row.type, neutral(b, kind, element)))
    keeps_order = element.is_float and kind in ("add", "mul") and "reassoc" not in op["fastmath"]
    # Halving uses the instructions that work on two 16-bit elements at once.
    while not keeps_order and element.width == 16 and row.type.count % 4 == 0:
        low, high = view(b, [row], (2, half := row.type.count // 2), (half, 1))
        row = combine(b, kind, element, low, high, **flags)
    total, *rest = b.each(op.operands[1:]) + b.elements(row)
    for value in rest:
        total = combine(b, kind, element, total, value, **flags)
    return total


@lowers("vector.multi_reduction")
def multi_reduction(op: Operation, b: Builder, mask: Sequence[Value] = ()) -> Lowered:
    source, kind, axes = op["source"], op["kind"], range(op["source"].type.rank)
    kept = [axis for axis in axes if axis not in op["reduction_dims"]]
    space = _Iteration(b, dict(enumerate(source.type.shape)), kept)
    masks, totals = space.masked(mask), b.rows(op["acc"])
    for step, rows in enumerate(space.slices(b.rows(source), axes)):
        totals = _where(b, masks, step, _combine_rows(b, kind, source.type, totals, rows), totals)
    return totals


@lowers("vector.scan")
def scan(op: Operation, b: Builder) -> tuple[Lowered, ...]:
    """As upstream's, an inclusive scan leaves out the initial value."""
    source, axis, type = op["source"], op["reduction_dim"], op["source"].type
    kept = [other for other in range(type.rank) if other != axis]
    slices = _Iteration(b, dict(enumerate(type.shape)), kept).slices(
        b.rows(source), range(type.rank)
    )
    if not op["inclusive"]:
        initial = b.rows(op["initial_value"])
        slices = [initial if kept else b.elements(initial[0]), *slices[:-1]]
    totals = slices[:1]
    for rows in slices[1:]:
        totals.append(_combine_rows(b, op["kind"], type, totals[-1], rows))
    stacked = [row for rows in totals for row in rows]
    if not kept:
        return b.from_elements(stacked), b.splat(stacked[-1], 1)
    outer, *strides = row_major_strides([type.shape[i] for i in (axis, *kept)])
    strides.insert(axis, outer)
    return view(b, stacked, type.shape, strides), totals[-1]


@lowers("vector.outerproduct")
def outer_product(op: Operation, b: Builder, mask: Sequence[Value] = ()) -> Lowered:
    type, left, right = op.result.type, b[op["lhs"]], b[op["rhs"]]
    if type.rank == 1:
        pairs = [(left, b.splat(right, type.count))]
    else:
        pairs = [(b.splat(element, right.type.count), right) for element in b.elements(left)]
    if op["acc"] is None:
        return [combine(b, "mul", type.element, *pair) for pair in pairs]
    totals = b.rows(op["acc"])
    sums = [_accumulate(op, b, total, *pair) for total, pair in zip(totals, pairs, strict=True)]
    return list(map(b.select, mask, sums, totals)) or sums


@lowers("vector.contract")
def contract(op: Operation, b: Builder, mask: Sequence[Value] = ()) -> Lowered:
    left_map, right_map, kept = (map.positions for map in op["indexing_maps"])
    space = _Iteration(b, iteration_sizes(op), kept)
    lefts = space.slices(_widened(op, b, op["lhs"]), left_map)
    rights = space.slices(_widened(op, b, op["rhs"]), right_map)
    masks, totals = space.masked(mask), b.rows(op["acc"])
    for step, factors in enumerate(zip(lefts, rights, strict=True)):
        sums = [_accumulate(op, b, *rows) for rows in zip(totals, *factors, strict=True)]
        totals = _where(b, masks, step, sums, totals)
    return totals


def _combine_rows(
    b: Builder, kind: str, type: Type, totals: Sequence[Value], rows: Sequence[Value]
) -> list[Value]:
    return [combine(b, kind, type.element, *pair) for pair in zip(totals, rows, strict=True)]


def _accumulate(op: Operation, b: Builder, total: Value, x: Value, y: Value) -> Value:
    kind, element = op["kind"], op.result.type.element
    if kind == "add" and element.is_float:
        return compute(b, "math.fma", element, x, y, total)
    return combine(b, kind, element, total, combine(b, "mul", element, x, y))


def _widened(op: Operation, b: Builder, value: Value) -> list[Value]:
    """An operand of `vector.contract`, in the element type of the accumulator."""
    given, wanted = value.type.element, op.result.type.element
    if given is wanted:
        return b.rows(value)
    if given.is_float != wanted.is_float or b.type(given).width >= b.type(wanted).width:
        raise op.error(
            f"cannot accumulate {given} in {wanted}, which is not a wider type of its kind"
        )
    type = vector(value.type.shape, wanted)
    if given.is_float:
        return b.rows(b.op("arith.extf", value, to=type).result)
    return [b.resize(row, b.type(type), signed=given.text[0] != "u") for row in b.rows(value)]
