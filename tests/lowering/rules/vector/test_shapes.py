"""The ops that move elements within registers, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.vector import check, nd_shapes, numbered, shapes, simulate, spelled

few = settings(max_examples=20)
DTYPES = [np.bool_, np.int8, ml_dtypes.float8_e4m3fn, ml_dtypes.bfloat16, np.float64, np.int64]


def position_in(data, shape):
    """A position as numbers, as it is spelled, and the values of its dynamic entries."""
    at = [data.draw(st.integers(0, n - 1)) for n in shape[: data.draw(st.integers(0, len(shape)))]]
    dynamic = {f"p{i}": number for i, number in enumerate(at) if data.draw(st.booleans())}
    entries = [f"%p{i}" if f"p{i}" in dynamic else number for i, number in enumerate(at)]
    return tuple(at), spelled(entries), dynamic


def window_in(data, shape):
    corner = [data.draw(st.integers(0, size - 1)) for size in shape]
    return corner, [data.draw(st.integers(1, n - at)) for n, at in zip(shape, corner, strict=True)]


@few
@given(shapes, st.data())
def test_broadcast(shape, data):
    inner = shape[data.draw(st.integers(0, len(shape))) :]
    v = numbered([data.draw(st.sampled_from([1, size])) for size in inner])
    v = v[()] if data.draw(st.booleans()) else v
    simulate("%r = vector.broadcast %v : $v to $r", np.broadcast_to(v, shape), v=v)


@few
@given(shapes, st.data())
def test_extract(shape, data):
    v = numbered(shape)
    at, position, dynamic = position_in(data, shape)
    simulate(f"%r = vector.extract %v{position} : $r from $v", v[at], v=v, **dynamic)


@few
@given(shapes, st.data())
def test_insert(shape, data):
    v, want = numbered(shape), numbered(shape)
    at, position, dynamic = position_in(data, shape)
    want[at] = part = -v[at]
    simulate(f"%r = vector.insert %x, %v{position} : $x into $v", want, v=v, x=part, **dynamic)


@few
@given(nd_shapes, st.data())
def test_extract_strided_slice(shape, data):
    v = numbered(shape)
    corner, sizes = window_in(data, shape[: data.draw(st.integers(0, len(shape)))])
    want = v[tuple(slice(at, at + size) for at, size in zip(corner, sizes, strict=True))]
    window = f"offsets = {corner}, sizes = {sizes}, strides = {[1] * len(sizes)}"
    simulate(f"%r = vector.extract_strided_slice %v {{{window}}} : $v to $r", want, v=v)


@few
@given(nd_shapes, st.data())
def test_insert_strided_slice(shape, data):
    corner, sizes = window_in(data, shape)
    outer = data.draw(st.integers(0, len(shape) - 1))
    sizes[:outer] = [1] * outer
    part, want = -numbered(sizes[outer:]), numbered(shape)
    want[tuple(slice(at, at + size) for at, size in zip(corner, sizes, strict=True))] = part
    window = f"offsets = {corner}, strides = {[1] * part.ndim}"
    line = f"%r = vector.insert_strided_slice %x, %v {{{window}}} : $x into $v"
    simulate(line, want, v=numbered(shape), x=part)


@few
@given(shapes, st.data())
def test_shape_cast_and_transpose(shape, data):
    order = data.draw(st.permutations(range(len(shape))))
    v, other = numbered(shape), numbered(shape).transpose(order)
    simulate(f"%r = vector.transpose %v, {order} : $v to $r", other, v=v)
    new_shape = data.draw(st.sampled_from([other.shape, (v.size,), (1, v.size, 1)]))
    simulate("%r = vector.shape_cast %v : $v to $r", v.reshape(new_shape), v=v)


@pytest.mark.parametrize(("before", "after"), [((1,), ()), ((16, 4), (64,)), ((35, 2), (2, 35))])
def test_shape_cast_of_many_rows_or_none(before, after):
    check("%r = vector.shape_cast %v : $v to $r", numbered(after), v=numbered(before))


@few
@given(nd_shapes, st.integers(1, 4), st.data())
def test_shuffle(shape, more, data):
    x, y = numbered(shape), -numbered((more, *shape[1:]))
    mask = data.draw(st.lists(st.integers(0, shape[0] + more - 1), min_size=1, max_size=6))
    want = np.concatenate([x, y])[mask]
    simulate(f"%r = vector.shuffle %x, %y {mask} : $x, $y", want, x=x, y=y)


def test_poison_positions_leave_the_rest_right():
    lines = """
        %s = vector.shuffle %v, %v [-1, 2] : $v, $v
        %unused = vector.extract %s[-1, 0] : f32 from $v
        %r = vector.extract %s[1] : $r from $v"""
    check(lines, numbered((2, 3))[0], v=numbered((2, 3)))


@pytest.mark.parametrize("shape", [(), (3,), (2, 4)])
def test_interleave_and_deinterleave(shape):
    x, y = numbered(shape), numbered(shape, start=50)
    both = np.stack([x, y], axis=-1).reshape(*shape[:-1], -1)
    check("%r = vector.interleave %x, %y : $x -> $r", both, x=x, y=y)
    for names, want in (("%r, %odd", x), ("%even, %r", y)):
        simulate(f"{names} = vector.deinterleave %v : $v -> $r", np.atleast_1d(want), v=both)


def test_to_and_from_elements():
    lines = """
        %e:6 = vector.to_elements %v : $v
        %r = vector.from_elements %e#5, %e#4, %e#3, %e#2, %e#1, %e#0 : $r"""
    check(lines, numbered(6)[::-1].reshape(3, 2), v=numbered((2, 3)))


def test_extract_as_a_vector_of_one():
    check("%r = vector.extract %v[2] : $r from $v", numbered(4)[2:3], v=numbered(4))


@pytest.mark.parametrize(
    ("shape", "dtype"), [((), np.int32), ((2, 2), np.int8), ((4,), np.float64), ((2,), np.int64)]
)
def test_bitcast(shape, dtype):
    v = numbered(shape)
    check("%r = vector.bitcast %v : $v to $r", v.view(dtype), v=v)


def test_bitcast_counts_narrow_elements_from_the_low_bits():
    v = np.array([0x21, 0x43], np.int8)
    for width, want in ((4, [1, 2, 3, 4]), (1, np.unpackbits(v.view(np.uint8), bitorder="little"))):
        narrow = f"vector<{16 // width}xi{width}>"
        lines = f"%n = vector.bitcast %v : $v to {narrow}\n%r = arith.extui %n : {narrow} to $r"
        check(lines, np.array(want, np.int32), v=v)


def test_step():
    check("%r = vector.step : $r", np.arange(5, dtype=np.int64))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_kind_of_element(dtype):
    v = (numbered((3, 4)) % 5).astype(dtype)
    want = v.T.copy()
    want[1, 2] = v[0, 1]
    want[2, :2] = v[0, 1]
    element, pair = "$x", "$two"
    lines = f"""
        %turned = vector.transpose %v, [1, 0] : $v to $r
        %e = vector.extract %v[%c0, %i] : {element} from $v
        %u = vector.insert %e, %turned[%i, %j] : {element} into $r
        %b = vector.broadcast %e : {element} to {pair}
        %s = vector.extract_strided_slice %b {{offsets = [0], sizes = [2], strides = [1]}}
            : {pair} to {pair}
        %r = vector.insert_strided_slice %s, %u {{offsets = [2, 0], strides = [1]}} : {pair} into $r
    """
    check(lines, want, v=v, x=v[0, 0], two=v[0, :2], i=1, j=2)
