"""`convert-gpu-to-rocdl` knows no wave size, and perhaps no chip. Its output must suit either."""

import numpy as np
import pytest

from support.kernels import after
from support.lanes import kernel, run_on
from support.mlir import upstream_reprint

LINES = """
    %c5 = arith.constant 5 : i32
    %c32 = arith.constant 32 : i32
    %width = arith.addi %c32, %zero : i32
    %r0, %ok0 = gpu.shuffle xor %x, %c5, %c32 : i32
    %r1, %ok1 = gpu.shuffle xor %x, %c5, %width : i32
    %r2 = gpu.subgroup_reduce add %x : (i32) -> i32
    %r3 = gpu.all_reduce %x uniform {
    ^bb0(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      gpu.yield %sum : i32
    } : (i32) -> i32
    %r4 = gpu.subgroup_broadcast %x, specific_lane %c5 : i32"""


def converted(options):
    passes = f"lower-affine, convert-gpu-to-rocdl{{{options}}}"
    return upstream_reprint(after(passes, kernel("i32", LINES, 5)))


def test_without_a_chip_shuffles_are_ds_bpermute():
    text = converted("index-bitwidth=64")
    assert "rocdl.ds_bpermute" in text
    assert not any(other in text for other in ("dpp", "swizzle", "permlane"))


@pytest.mark.parametrize("options", ["index-bitwidth=64", "chipset=gfx1100"])
@pytest.mark.parametrize("wave", [32, 64])
def test_either_wave_size_may_follow(options, wave):
    text = converted(options)
    x = thread = np.arange(160, dtype=np.int32)
    sums = [x[thread // wave == t // wave].sum() for t in thread]
    want = [x ^ 5, x ^ 5, sums, [x.sum()] * 160, thread // wave * wave + 5]
    np.testing.assert_array_equal(run_on("gfx1100", wave, text, x, 5, expanded=True), want)
