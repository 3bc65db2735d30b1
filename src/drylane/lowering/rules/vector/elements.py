"""Building vectors and taking them apart."""

from __future__ import annotations

from drylane.dialects.shared import mixed
from drylane.ir.core import Operation, Value
from drylane.ir.types import I1, row_major_strides
from drylane.lowering.builder import Builder
from drylane.lowering.folding import constant_of
from drylane.lowering.representation import Lowered, row_count
from drylane.lowering.rules import lowers
from drylane.lowering.rules.vector.views import view


@lowers("vector.broadcast")
def broadcast(op: Operation, b: Builder) -> Lowered:
    source, type = op.operands[0], op.results[0].type
    shape, given = type.shape or (1,), source.type.shape
    if not source.type.is_vector:
        row = b.splat(b[source], shape[-1])
        return row if len(shape) == 1 else [row] * row_count(type)
    strides = [0 if n == 1 else s for n, s in zip(given, row_major_strides(given), strict=True)]
    return view(b, b.rows(source), shape, [0] * (len(shape) - len(given)) + strides)


@lowers("vector.extract")
def extract(op: Operation, b: Builder) -> Lowered:
    source, type = op.operands[0], op.results[0].type
    if len(op.operands) == 1 and len(source.type.shape) == 1 and not type.is_vector:
        at = op.props["static_position"][0]
        return b.extract(b[source], at) if at >= 0 else b.types.poison_of(type)
    places, count, column = _places(op, b, source)
    if not places:
        return b.types.poison_of(type)
    rows = b.rows(source)
    part = rows[places[0][1] : places[0][1] + count]
    for is_there, first in places[1:]:
        part = [b.select(is_there, rows[first + i], row) for i, row in enumerate(part)]
    if column is None:
        return part
    element = b.extract(part[0], column)
    return b.splat(element, 1) if type.is_vector else element


@lowers("vector.insert")
def insert(op: Operation, b: Builder) -> Lowered:
    value, whole, position = *op.operands[:2], op.props["static_position"]
    if len(whole.type.shape) == 1 and position and position[0] >= 0:
        return b.insert(b[whole], b[value], position[0])
    places, _, column = _places(op, b, whole)
    if not places:
        return b.types.poison_of(whole.type)
    rows = list(b.rows(whole))
    for is_there, first in places:
        part = b.rows(value) if column is None else [b.insert(rows[first], b[value], column)]
        for i, row in enumerate(part, first):
            rows[i] = b.select(is_there, row, rows[i])
    return rows


def _places(
    op: Operation, b: Builder, whole: Value
) -> tuple[list[tuple[Value, int]], int, Value | int | None]:
    """Where the op's position may be: each first row with its condition, and none if it is outside.

    Also the number of rows there, and the position in the row if it is of one element.
    """
    shape = whole.type.shape or (1,)
    dynamic = b.each(op["dynamic_position"])
    position = [_known(at) for at in mixed(dynamic, op.props["static_position"])]
    if any(isinstance(at, int) and not 0 <= at < n for at, n in zip(position, shape, strict=False)):
        return [], 0, None
    places, count = [(b.const_bits(I1, 1), 0)], row_count(whole.type)
    for at, size in zip(position, shape[:-1], strict=False):
        count //= size
        if isinstance(at, int):
            places = [(is_there, first + at * count) for is_there, first in places]
        else:
            places = [
                (b.and_(is_there, b.icmp("eq", at, i)), first + i * count)
                for is_there, first in places
                for i in range(size)
            ]
    is_element = len(position) == whole.type.rank
    return places, count, (position[-1] if position else 0) if is_element else None


def _known(at: Value | int) -> Value | int:
    number = at if isinstance(at, int) else constant_of(at)
    return at if number is None else number


@lowers("vector.extract_strided_slice")
def extract_strided_slice(op: Operation, b: Builder) -> Lowered:
    source, corner = op.operands[0], op.props["offsets"]
    shape = op.results[0].type.shape
    if len(shape) == 1 and corner:
        return b.shuffle(b[source], None, range(corner[0], corner[0] + shape[0]))
    strides = row_major_strides(source.type.shape)
    start = sum(at * stride for at, stride in zip(corner, strides, strict=False))
    return view(b, b.rows(source), shape, strides, start)


@lowers("vector.from_elements")
def from_elements(op: Operation, b: Builder) -> Lowered:
    elements, width = b.each(op.operands), b.type(op.results[0].type).count
    return [b.from_elements(elements[i : i + width]) for i in range(0, len(elements), width)]


@lowers("vector.to_elements")
def to_elements(op: Operation, b: Builder) -> tuple[Lowered, ...]:
    return tuple([element for row in b.rows(op.operands[0]) for element in b.elements(row)])


@lowers("vector.bitcast")
def bitcast(op: Operation, b: Builder) -> Lowered:
    rows, type = b.rows(op.operands[0]), b.type(op.results[0].type)
    if rows[0].type.bits != type.bits:
        raise op.error(f"needs an index of 64 bits, but it has {b.index_type.width}")
    return [b.bitcast(row, type) for row in rows]


@lowers("vector.step")
def step(op: Operation, b: Builder) -> Lowered:
    type = b.type(op.results[0].type)
    return b.const_bits(type, range(type.count))
