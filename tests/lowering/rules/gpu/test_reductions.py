"""Reductions over a wave and a workgroup, against NumPy."""

import numpy as np
import pytest

import drylane

from support.kernels import assert_compiles
from support.lanes import TARGETS, kernel, run_on
from support.vector import KINDS, element_of, small


def by_group(x, groups, function=np.add):
    """For each thread, the reduction over those of its group."""
    return np.array([function.reduce(x[groups == group]) for group in groups]).astype(x.dtype)


def numbers(*shape):
    return np.random.default_rng(0).integers(-1000, 1000, shape, np.int32)


@pytest.mark.parametrize(("kind", "dtype", "function"), KINDS)
def test_every_kind(kind, dtype, function):
    x = small(70, dtype) if kind == "mul" else numbers(70).astype(dtype)
    type = element_of(x)
    lines = f"""
        %r0 = gpu.subgroup_reduce {kind} %x cluster(size = 4) : ({type}) -> {type}
        %r1 = gpu.all_reduce {kind} %x {{}} : ({type}) -> {type}"""
    text, thread = kernel(type, lines, 2), np.arange(70)
    want = [by_group(x, thread // 4, function), by_group(x, thread * 0, function)]
    np.testing.assert_array_equal(run_on("gfx942", 64, text, x, 2), want)
    assert_compiles(text, "gfx1100", wave=32)


@pytest.mark.parametrize(("chip", "wave"), TARGETS)
@pytest.mark.parametrize("threads", [64, 107])
def test_clusters(chip, wave, threads):
    clusters = [(wave, 1), (1, 1), (2, 1), (8, 1), (16, 1), (32, 1), (4, 2), (2, 4), (4, wave // 4)]
    lines = "\n".join(
        f"%r{i} = gpu.subgroup_reduce add %x uniform cluster(size = {size}, stride = {stride})"
        " : (i32) -> i32"
        for i, (size, stride) in enumerate(clusters)
    )
    x, thread = numbers(threads), np.arange(threads)
    text = kernel("i32", lines, len(clusters), block=(threads, 1, 1))
    want = [by_group(x, thread // (n * stride) * wave + thread % stride) for n, stride in clusters]
    np.testing.assert_array_equal(run_on(chip, wave, text, x, len(clusters)), want)
    assert_compiles(text, chip, wave=wave)


@pytest.mark.parametrize(("chip", "wave"), [("gfx942", 64), ("gfx1100", 32)])
def test_vectors_in_divergent_lanes(chip, wave):
    type = "vector<3xi16>"
    lines = f"""
        %c3 = arith.constant 3 : index
        %rest = arith.remui %t, %c3 : index
        %chosen = arith.cmpi eq, %rest, %c0 : index
        %r0 = scf.if %chosen -> {type} {{
          %sum = gpu.subgroup_reduce add %x : ({type}) -> {type}
          scf.yield %sum : {type}
        }} else {{
          %sum = gpu.subgroup_reduce add %x : ({type}) -> {type}
          scf.yield %sum : {type}
        }}
        %r1 = gpu.subgroup_reduce add %x : ({type}) -> {type}"""
    x, thread = numbers(128, 3).astype(np.int16), np.arange(128)
    text = kernel(type, lines, 2, block=(128, 1, 1))
    want = [by_group(x, thread // wave * 2 + (thread % 3 == 0)), by_group(x, thread // wave)]
    np.testing.assert_array_equal(run_on(chip, wave, text, x, 2), want)
    assert_compiles(text, chip, wave=wave)


REGIONS = """
    %r0 = gpu.all_reduce %x uniform {
    ^bb0(%a: i32, %b: i32):
      %mixed = arith.xori %a, %b : i32
      gpu.yield %mixed : i32
    } : (i32) -> i32
    %r1 = gpu.all_reduce %x uniform {
    ^bb0(%a: i32, %b: i32):
      %less = arith.cmpi slt, %a, %b : i32
      cf.cond_br %less, ^first, ^second
    ^first:
      gpu.yield %a : i32
    ^second:
      gpu.yield %b : i32
    } : (i32) -> i32
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %r2 = scf.for %round = %c0 to %c2 step %c1 iter_args(%y = %x) -> i32 {
      %sum = gpu.all_reduce add %y uniform {} : (i32) -> i32
      scf.yield %sum : i32
    }"""


@pytest.mark.parametrize(("chip", "wave"), TARGETS)
@pytest.mark.parametrize(
    ("block", "known"),
    [((1, 1, 1), False), ((5, 8, 4), False), ((20, 1, 1), True), ((64, 4, 1), True)],
)
def test_all_reduce(chip, wave, block, known):
    x = numbers(np.prod(block))
    text = kernel("i32", REGIONS, 3, block if known else None)
    want = [[np.bitwise_xor.reduce(x)], [x.min()], [x.sum() * len(x)]]
    got = run_on(chip, wave, text, x, 3, block)
    np.testing.assert_array_equal(got, np.broadcast_to(want, got.shape))
    if len(x) == 160:
        assert_compiles(text, chip, wave=wave)


def test_all_reduce_of_the_largest_workgroup():
    x = numbers(1024)
    text = kernel("i32", "%r0 = gpu.all_reduce add %x {} : (i32) -> i32", 1)
    assert (run_on("gfx1100", 32, text, x, 1) == x.sum()).all()


def test_refuses_all_reduce_that_may_diverge():
    text = kernel("i32", REGIONS.replace("%y uniform", "%y"), 3)
    with pytest.raises(drylane.DrylaneError, match="mark it `uniform`"):
        drylane.compile(text, chipset="gfx942")


def test_refuses_clusters_wider_than_the_wave():
    line = "%r0 = gpu.subgroup_reduce add %x cluster(size = 16, stride = 4) : (i32) -> i32"
    with pytest.raises(drylane.DrylaneError, match="wider than the wave of 32"):
        drylane.compile(kernel("i32", line, 1), chipset="gfx1100")
