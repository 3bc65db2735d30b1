"""Products, reductions and scans, against NumPy. Small whole numbers keep every sum exact."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.vector import KINDS, bits, check, nd_shapes, numbered, refusal, simulate, small

few = settings(max_examples=25)
kinds = st.sampled_from(KINDS)
seeds = st.none() | st.integers(0, 9)


def masked(op, shape, seed):
    """The op under a random mask, or as it is; the mask; and the values that this adds."""
    if seed is None:
        return f"%r = {op}", np.ones(shape, bool), {}
    k = bits(shape, seed)
    return f"%r = vector.mask %k {{ {op} }} : $k -> $r", k, {"k": k}


@pytest.mark.parametrize(("kind", "dtype", "function"), KINDS)
def test_reduction(kind, dtype, function):
    v, acc = small(7, dtype), dtype(2)
    op = f"vector.reduction <{kind}>, %v : $v into $r"
    simulate(f"%r = {op}", dtype(function.reduce(v)), v=v)
    for values in (v, -np.abs(v).astype(dtype), np.abs(v)):  # a wrong neutral shows in one of them
        line, k, more = masked(op, 7, 1)
        simulate(line, dtype(function.reduce(values[k])), v=values, **more)
    check(f"%r = {op.replace('%v', '%v, %a')}", dtype(function.reduce([acc, *v])), v=v, a=acc)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
@pytest.mark.parametrize("shape", [(), (8,)])
def test_reduction_of_narrow_floats(dtype, shape):
    v = small(shape, dtype)
    lines = """
        %top = vector.reduction <maxnumf>, %v : $v into $r
        %r = vector.reduction <add>, %v, %top fastmath<reassoc> : $v into $r"""
    check(lines, dtype(v.astype(float).max() + v.astype(float).sum()), v=v)


@pytest.mark.parametrize("type", ["f8E4M3FN", "f4E2M1FN", "f8E8M0FNU"])
@pytest.mark.parametrize(("kind", "want"), [("minnumf", 2), ("minimumf", 2), ("maximumf", 4)])
def test_masked_reduction_of_floats_without_infinity(type, kind, want):
    narrow = f"vector<4x{type}>"
    lines = f"""
        %n = arith.truncf %v : $v to {narrow}
        %e = vector.mask %k {{ vector.reduction <{kind}>, %n : {narrow} into {type} }} : $k -> {type}
        %r = arith.extf %e : {type} to f32"""
    simulate(lines, np.float32(want), v=np.float32([1, 2, 4, 1]), k=np.array([0, 1, 1, 0], bool))


def test_float_sum_keeps_its_order():
    v = np.float16([2048, 1, 1, -2048])
    simulate("%r = vector.reduction <add>, %v : $v into $r", np.float16(0), v=v)


@pytest.mark.parametrize(("kind", "want"), [("maxnumf", 2), ("maximumf", np.nan)])
def test_reduction_of_nan(kind, want):
    v = np.float32([1, np.nan, 2])
    simulate(f"%r = vector.reduction <{kind}>, %v : $v into $r", np.float32(want), v=v)


@few
@given(nd_shapes, kinds, seeds, st.data())
def test_multi_reduction(shape, row, seed, data):
    kind, dtype, function = row
    axes = data.draw(st.lists(st.integers(0, len(shape) - 1), unique=True))
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    v, acc = small(shape, dtype), small([shape[axis] for axis in kept], dtype, seed=1)
    line, k, more = masked(
        f"vector.multi_reduction <{kind}>, %v, %a {axes} : $v to $r", shape, seed
    )
    want = acc.copy()
    for point in zip(*np.nonzero(k), strict=True):
        at = tuple(point[axis] for axis in kept)
        want[at] = function(want[at], v[point])
    simulate(line, want[()], v=v, a=acc[()], **more)


@few
@given(nd_shapes, kinds, st.booleans(), st.data())
def test_scan(shape, row, inclusive, data):
    kind, dtype, function = row
    axis = data.draw(st.integers(0, len(shape) - 1))
    v, initial = small(shape, dtype), small(shape[:axis] + shape[axis + 1 :], dtype, seed=1)
    terms = v if inclusive else np.insert(np.delete(v, -1, axis), 0, initial, axis)
    want = function.accumulate(terms, axis).astype(dtype)
    options = f"inclusive = {str(inclusive).lower()}, reduction_dim = {axis}"
    op = f"vector.scan <{kind}>, %v, %i {{{options}}} : $v, $i"
    simulate(f"%r, %last = {op}", want, v=v, i=initial)
    simulate(f"%all, %r = {op}", np.asarray(want.take(-1, axis)), v=v, i=initial)


def contraction(spec, kind="add"):
    """`spec` is as for `einsum`."""
    operands = spec.replace("->", ",").split(",")
    letters = sorted(set("".join(operands)))
    maps = [f"affine_map<({', '.join(letters)}) -> ({', '.join(each)})>" for each in operands]
    types = ['"parallel"' if letter in operands[2] else '"reduction"' for letter in letters]
    traits = f"indexing_maps = [{', '.join(maps)}], iterator_types = [{', '.join(types)}]"
    return f"vector.contract {{{traits}, kind = #vector.kind<{kind}>}} %x, %y, %a : $x, $y into $r"


@few
@given(
    st.sampled_from(["k,k->", "ik,k->i", "ik,kj->ij", "ki,jk->ji", "bik,bkj->bij", "ikl,lk->i"]),
    st.sampled_from([np.float32, np.int32]),
    seeds,
    st.data(),
)
def test_contract(spec, dtype, seed, data):
    sizes = {letter: data.draw(st.integers(1, 4)) for letter in sorted(set(spec) - set(",->"))}
    x, y, acc = (
        small([sizes[letter] for letter in letters], dtype, seed=i)
        for i, letters in enumerate(spec.replace("->", ",").split(","))
    )
    line, k, more = masked(contraction(spec), list(sizes.values()), seed)
    want = acc + np.einsum(f"{''.join(sizes)},{spec}", k.astype(dtype), x, y)
    simulate(line, want[()], x=x, y=y, a=acc[()], **more)


@pytest.mark.parametrize(("narrow", "wide"), [(np.float16, np.float32), (np.int8, np.int32)])
def test_contract_widens_before_it_multiplies(narrow, wide):
    x, y, acc = small((2, 3), narrow) * 41, small((3, 4), narrow) * 39, small((2, 4), wide)
    want = acc + x.astype(wide) @ y.astype(wide)
    check(f"%r = {contraction('ik,kj->ij')}", want, x=x, y=y, a=acc)


def test_contract_of_another_kind():
    x, y, acc = small((2, 3), np.int32), small(3, np.int32, seed=1), small(2, np.int32)
    want = np.maximum(acc, (x * y).max(axis=1))
    check(f"%r = {contraction('ik,k->i', 'maxsi')}", want, x=x, y=y, a=acc)


def test_contract_refuses_a_narrower_accumulator():
    v, acc = numbered(4), np.float16(0)
    assert "cannot accumulate" in refusal(f"%r = {contraction('k,k->')}", acc, x=v, y=v, a=acc)


def test_contract_refuses_to_unroll_without_end():
    x, acc = np.zeros((32, 4, 512), np.float32), np.zeros((32, 32), np.float32)
    assert "would unroll" in refusal(f"%r = {contraction('ikl,jkl->ij')}", acc, x=x, y=x, a=acc)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("right", [(), (4,)])
def test_outer_product(dtype, right):
    x, y = small(3, dtype), small(right, dtype, seed=1)[()]
    product, acc = np.multiply.outer(x, y), small((3, *right), dtype, seed=2)
    simulate("%r = vector.outerproduct %x, %y : $x, $y", product, x=x, y=y)
    line, k, more = masked("vector.outerproduct %x, %y, %a : $x, $y", acc.shape, 1)
    check(line, np.where(k, product + acc, acc), x=x, y=y, a=acc, **more)
    line = "%r = vector.outerproduct %x, %y, %a {kind = #vector.kind<mul>} : $x, $y"
    simulate(line, product * acc, x=x, y=y, a=acc)


def test_fma_rounds_once():
    x = np.full((2, 2), 1 + 2**-12, np.float32)
    want = np.full_like(x, 2**-11 + 2**-24)
    check("%r = vector.fma %x, %x, %z : $x", want, x=x, z=np.full_like(x, -1))


def test_reductions_compile():
    v, acc = small((3, 4), np.float32), small(3, np.float32)
    check("%r = vector.multi_reduction <add>, %v, %a [1] : $v to $r", acc + v.sum(1), v=v, a=acc)
    options = "inclusive = true, reduction_dim = 1"
    check(f"%r, %s = vector.scan <add>, %v, %a {{{options}}} : $v, $a", v.cumsum(1), v=v, a=acc)


def test_mask_around_nothing():
    v = numbered(4)
    check("%r = vector.mask %k { vector.yield %v : $v } : $k -> $v", v, v=v, k=bits(4))
