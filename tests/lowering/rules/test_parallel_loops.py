"""`scf.forall` and `affine.parallel`."""

import numpy as np
import pytest

import drylane

from support.kernels import after, kernel, simulate
from support.mlir import assert_agrees_with_upstream, assert_refused_like_upstream, upstream_reprint

COUNT = """
    %one = arith.constant 1 : i32
    memref.atomic_rmw addi %one, %a[%i, %j] : (i32, memref<8x8xi32>) -> i32
"""
LOOPS = {
    "scf.forall (%i, %j) in (3, %n)": np.s_[:3, :5],
    "scf.forall (%i, %j) = (1, %n) to (8, 7) step (%n, 1)": np.s_[1::5, 5:7],
    "affine.parallel (%i, %j) = (0, 0) to (3, symbol(%n))": np.s_[:3, :5],
    "affine.parallel (%i, %j) = (max(1, %n - 2), 1) to (8, min(%n * 2, 6)) step (2, 3)": (
        np.s_[3::2, 1:6:3]
    ),
}


def counting(loop, attributes=""):
    return kernel("%a: memref<8x8xi32>, %n: index", f"{loop} {{{COUNT}}} {attributes}")


@pytest.mark.parametrize("loop", LOOPS)
def test_each_point_is_visited_once(loop):
    got, want = np.zeros((2, 8, 8), np.int32)
    want[LOOPS[loop]] = 1
    simulate(counting(loop), got, 5)
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("loop", LOOPS)
def test_upstream_reads_the_loop_and_what_the_passes_make_of_it(loop):
    assert_agrees_with_upstream(counting(loop))
    lowered = upstream_reprint(after("lower-affine, convert-scf-to-cf", counting(loop)))
    assert "cf.cond_br" in lowered
    assert "parallel" not in lowered


@pytest.mark.parametrize(
    ("kind", "dtype", "reduce"),
    [
        ("addf", np.float32, np.add),
        ("mulf", np.float32, np.multiply),
        ("maximumf", np.float32, np.maximum),
        ("minnumf", np.float32, np.fmin),
        ("muli", np.int32, np.multiply),
        ("andi", np.int32, np.bitwise_and),
        ("maxs", np.int32, np.maximum),
        ("mins", np.int32, np.minimum),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_reduction_starts_from_its_identity(kind, dtype, reduce, sign):
    type = "f32" if dtype is np.float32 else "i32"
    body = f"""
        %r = affine.parallel (%i) = (1) to (4) reduce ("{kind}") -> {type} {{
          %x = affine.load %a[%i] : memref<4x{type}>
          affine.yield %x : {type}
        }}
        affine.store %r, %a[0] : memref<4x{type}>"""
    data = sign * np.array([0, 7, 3, 11], dtype)
    simulate(kernel(f"%a: memref<4x{type}>", body), data)
    assert data[0] == reduce.reduce(data[1:])


@pytest.mark.parametrize("type", ["f8E4M3FN", "f4E2M1FN"])
@pytest.mark.parametrize(("kind", "sign"), [("maximumf", -1), ("maxnumf", -1), ("minnumf", 1)])
def test_a_float_without_infinity_or_nan_has_an_identity_too(type, kind, sign):
    body = f"""
        %r = affine.parallel (%i) = (1) to (4) reduce ("{kind}") -> {type} {{
          %x = affine.load %a[%i] : memref<4xf32>
          %small = arith.truncf %x : f32 to {type}
          affine.yield %small : {type}
        }}
        %wide = arith.extf %r : {type} to f32
        affine.store %wide, %a[0] : memref<4xf32>"""
    data = sign * np.float32([0, 3, 2, 4])
    simulate(kernel("%a: memref<4xf32>", body), data)
    assert data[0] == sign * 2


def test_a_forall_with_a_mapping_is_not_run_by_every_thread():
    source = counting(
        "scf.forall (%i, %j) in (2, 2)", "{mapping = [#gpu.thread<y>, #gpu.thread<x>]}"
    )
    assert "mapping = [#gpu.thread<y>" in str(drylane.parse(source))
    with pytest.raises(drylane.DrylaneError, match=r"5:1: error: .* has yet to be mapped"):
        drylane.compile(source, "gfx942", emit="llvm")


def test_bounds_must_match_the_counters():
    loop = "affine.parallel (%i, %j) = (0) to (3, 3)"
    assert_refused_like_upstream(counting(loop), "needs a lower bound for each")
    assert_refused_like_upstream(counting("scf.forall (%i, %j) in (3)"), "as many lower bounds")
