"""`convert-arith-to-amdgpu`: conversions of floats, as the amdgpu ops that do two at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce

from drylane.ir.attributes import DenseAttr, FloatAttr
from drylane.ir.core import Operation, Value
from drylane.ir.types import BF16, F16, F32, F64, I32, FloatType, TensorType, Type, vector
from drylane.lowering.builder import Builder
from drylane.lowering.floats import instructions
from drylane.lowering.floats.conversions import NEAREST
from drylane.lowering.rules import as_rule
from drylane.passes.manager import Run

Pieces = Iterator[tuple[int, Value]]
"""Scalars and 1-D vectors, each with its place in the flattened result."""


def arith_to_amdgpu(run: Run) -> None:
    rewrites: dict[str, Callable[[Operation, Builder], Value | None]] = {
        "arith.extf": _extend,
        "arith.truncf": partial(
            _truncate,
            saturate=run.options["saturate-fp8-truncf"],
            halves_toward_zero=run.options["allow-packed-f16-round-to-zero"],
        ),
        "arith.scaling_extf": _scale,
        "arith.scaling_truncf": _scale,
    }

    def or_keep(op: Operation, b: Builder) -> Value | None:
        result = None if isinstance(op.result.type, TensorType) else rewrites[op.name](op, b)
        if result is None:
            b.keep(op)
        return result

    run.convert(rules=dict.fromkeys(rewrites, as_rule(or_keep)))


def _extend(op: Operation, b: Builder) -> Value | None:
    source, result = op.operands[0], op.result.type
    if not _is_own_fp8(b, source.type.element):
        return None

    def pieces(flat: Value) -> Pieces:
        for start, count in _spans(0, flat.type.count, 4):
            word = _slice(b, flat, start, count)
            for place, size in _spans(0, count, 2):
                to, index = (vector(2, F32), place // 2) if size == 2 else (F32, place)
                yield start + place, b.op("amdgpu.ext_packed_fp8", word, to=to, index=index).result

    return _resized(b, _assembled(b, source, result.with_element(F32), pieces), result.element)


def _truncate(op: Operation, b: Builder, saturate: bool, halves_toward_zero: bool) -> Value | None:
    source, result, mode = op.operands[0], op.result.type, op["roundingmode"]
    element = result.element
    if (source.type.element, element) == (F32, F16):
        applies = halves_toward_zero and mode in (None, "toward_zero")
        return _assembled(b, source, result, partial(_halves, b)) if applies else None
    if mode not in (None, NEAREST) or not _is_own_fp8(b, element):
        return None

    def pieces(flat: Value) -> Pieces:
        for start, count in _spans(0, flat.type.count, 4):
            word = None
            for place, size in _spans(0, count, 2):
                first, *second = [
                    _to_f32(b, _element(b, flat, start + place + i)) for i in range(size)
                ]
                details = {"to": vector(4, element), "wordIndex": place // 2}
                word = b.op("amdgpu.packed_trunc_2xfp8", first, second, word, **details).result
            assert word
            yield start, _front(b, word, flat, count)

    assert isinstance(element, FloatType)
    return _assembled(b, _saturated(b, source, element) if saturate else source, result, pieces)


def _to_f32(b: Builder, x: Value) -> Value:
    """An f64 is rounded to odd, so that the rounding to fp8 that follows is that of the f64."""
    nearest = _resized(b, x, F32)
    if x.type is not F64:
        return nearest
    error = b.op("arith.subf", x, _resized(b, nearest, F64)).result
    zero = _constant(b, F64, 0)
    is_inexact = b.op("arith.cmpf", error, zero, predicate="one").result
    outward = b.op("arith.mulf", error, x).result
    is_too_far = b.op("arith.cmpf", outward, zero, predicate="olt").result
    step, odd = (b.op("arith.extui", flag, to=I32).result for flag in (is_too_far, is_inexact))
    bits = b.op("arith.subi", b.op("arith.bitcast", nearest, to=I32).result, step).result
    return b.op("arith.bitcast", b.op("arith.ori", bits, odd).result, to=F32).result


def _halves(b: Builder, flat: Value) -> Pieces:
    for start, count in _spans(0, flat.type.count, 2):
        pair = [_element(b, flat, start + i) for i in range(count)]
        if count == 1:
            pair.append(b.op("llvm.mlir.poison", to=F32).result)
        packed = b.op("rocdl.cvt.pkrtz", *pair, to=vector(2, F16)).result
        yield start, _front(b, packed, flat, count)


def _saturated(b: Builder, value: Value, small: FloatType) -> Value:
    """Finite values clamped to the range of `small`."""
    largest = small.format.decode(small.format.largest)
    low, high, infinity, minus_infinity = [
        _constant(b, value.type, number) for number in (-largest, largest, math.inf, -math.inf)
    ]
    tests = [
        b.op("arith.cmpf", value, other, predicate=predicate).result
        for predicate, other in (("oeq", infinity), ("oeq", minus_infinity), ("uno", value))
    ]
    is_not_finite = reduce(lambda x, y: b.op("arith.ori", x, y).result, tests)
    clamped = b.op("arith.minimumf", b.op("arith.maximumf", value, low).result, high).result
    return b.op("arith.select", is_not_finite, value, clamped).result


def _scale(op: Operation, b: Builder) -> Value | None:
    (source, scale), result = op.operands, op.result.type
    wide, small = sorted([source.type.element, result.element], key=lambda type: -type.width)
    is_nearest = op.props.get("roundingmode", NEAREST) == NEAREST
    if not is_nearest or wide not in (F32, F16, BF16) or instructions.scaled_group(b, small) != 2:
        return None
    per_word = 32 // small.width
    sharing = _neighbours_sharing(scale) if scale.type.is_vector else result.count

    def widened(flat: Value, start: int, count: int, factor: Value) -> Pieces:
        word = _slice(b, flat, start, count)
        for place, size in _spans(0, count, 2):
            details = {"to": vector(2, wide), "index": place // 2}
            pair = b.op("amdgpu.scaled_ext_packed", word, factor, **details).result
            yield start + place, _slice(b, pair, 0, size)

    def narrowed(flat: Value, start: int, count: int, factor: Value) -> Pieces:
        word = None
        for place, size in _spans(0, count, 2):
            pair = _slice(b, flat, start + place, size)
            details = {"to": vector(per_word, small), "index": place // 2}
            word = b.op("amdgpu.packed_scaled_trunc", pair, factor, word, **details).result
        assert word
        yield start, _slice(b, word, 0, count)

    def pieces(flat: Value) -> Pieces:
        convert = widened if op.name == "arith.scaling_extf" else narrowed
        scales = _flattened(b, _resized(b, scale, F32))
        row = flat
        if not flat.type.is_vector:
            row = b.op("vector.broadcast", flat, to=vector(1, flat.type)).result
        for first, size in _spans(0, flat.type.count, sharing):
            factor = _element(b, scales, first)
            for start, count in _spans(first, size, per_word):
                for place, piece in convert(row, start, count, factor):
                    yield place, _front(b, piece, flat, piece.type.count)

    return _assembled(b, source, result, pieces)


def _neighbours_sharing(scale: Value) -> int:
    """The length of the runs of equal elements that the vector is known to be made of."""
    while scale.op and scale.op.name in ("vector.shape_cast", "arith.extf", "arith.truncf"):
        scale = scale.op.operands[0]
    if not scale.op or scale.op.name != "vector.broadcast":
        return 1
    shape, source = scale.type.shape, scale.op.operands[0].type.shape
    varying = [i for i in range(-len(source), 0) if source[i] != 1]
    return math.prod(shape[len(shape) + varying[-1] + 1 :] if varying else shape)


def _is_own_fp8(b: Builder, type: Type) -> bool:
    needs = instructions.requirement(type)
    return type.width == 8 and bool(needs) and b.has(needs)


# Taking a scalar or a vector of any rank apart, and putting the result together


def _assembled(b: Builder, source: Value, result: Type, pieces: Callable[[Value], Pieces]) -> Value:
    """`pieces` takes a scalar or a 1-D vector."""
    b.check_unrolling(3 * result.count)
    if not result.shape:
        whole = _constant(b, result, 0) if result.is_vector else None
        ((_, scalar),) = pieces(_flattened(b, source))
        return b.op("vector.insert", scalar, whole, static_position=()).result if whole else scalar
    flat_type = vector(result.count, result.element)
    whole = _constant(b, flat_type, 0) if result.count > 4 else None
    for start, piece in pieces(_flattened(b, source)):
        if piece.type is flat_type:
            whole = piece
            continue
        whole = whole or _constant(b, flat_type, 0)
        if piece.type.is_vector:
            details = {"to": flat_type, "offsets": (start,), "strides": (1,)}
            whole = b.op("vector.insert_strided_slice", piece, whole, **details).result
        else:
            whole = b.op("vector.insert", piece, whole, static_position=(start,)).result
    assert whole
    return whole if result is flat_type else b.op("vector.shape_cast", whole, to=result).result


def _flattened(b: Builder, value: Value) -> Value:
    type = value.type
    if type.is_vector and not type.shape:
        return b.op("vector.extract", value, to=type.element, static_position=()).result
    if type.rank < 2:
        return value
    return b.op("vector.shape_cast", value, to=vector(type.count, type.element)).result


def _spans(start: int, count: int, size: int) -> list[tuple[int, int]]:
    """The start and the length of each part, when `count` elements are cut into parts of `size`."""
    return [(start + i, min(size, count - i)) for i in range(0, count, size)]


def _slice(b: Builder, flat: Value, start: int, count: int) -> Value:
    if count == flat.type.count:
        return flat
    details = {"offsets": (start,), "sizes": (count,), "strides": (1,)}
    to = vector(count, flat.type.element)
    return b.op("vector.extract_strided_slice", flat, to=to, **details).result


def _front(b: Builder, packed: Value, like: Value, count: int) -> Value:
    """The first elements of `packed`, as a scalar if `like` is one."""
    return _slice(b, packed, 0, count) if like.type.is_vector else _element(b, packed, 0)


def _element(b: Builder, flat: Value, i: int) -> Value:
    if not flat.type.is_vector:
        return flat
    return b.op("vector.extract", flat, to=flat.type.element, static_position=(i,)).result


def _resized(b: Builder, value: Value, element: Type) -> Value:
    if value.type.element is element:
        return value
    name = "arith.extf" if element.width > value.type.width else "arith.truncf"
    return b.op(name, value, to=value.type.with_element(element)).result


def _constant(b: Builder, type: Type, number: float) -> Value:
    assert isinstance(type.element, FloatType)
    bits = type.element.format.encode(number)
    value = DenseAttr(type, [bits]) if type.is_vector else FloatAttr(bits, type.element)
    return b.op("arith.constant", to=type, value=value).result
