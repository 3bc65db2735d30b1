"""In LDS, the constant part of an address is added last."""

import numpy as np
import pytest

import drylane

TILE = "memref<4x80xi32, #gpu.address_space<workgroup>>"
# The row and the column are outside the tile until their constants are added.
SOURCE = f"""gpu.module @m {{
gpu.func @k(%out: memref<64xi32>, %row: index) workgroup(%tile: {TILE}) kernel {{
  %t = gpu.thread_id x
  %far = arith.constant FAR : index
  %column = arith.subi %t, %far : index
  %value = arith.index_cast %t : index to i32
  %r = affine.apply affine_map<(r) -> (r + 3)>(%row)
  %c = affine.apply affine_map<(c) -> (c + FAR)>(%column)
  memref.store %value, %tile[%r, %c] : {TILE}
  gpu.barrier
  %two = arith.constant 2 : index
  %mirrored = affine.apply affine_map<(t) -> (63 - t)>(%t)
  %found = memref.load %tile[%two, %mirrored] : {TILE}
  memref.store %found, %out[%t] : memref<64xi32>
  gpu.return
}}
}}"""


@pytest.mark.parametrize("level", ["source", "machine"])
@pytest.mark.parametrize(("far", "index_bits"), [(70, 64), (70, 32), (2**31 - 9, 32)])
def test_the_rest_may_be_out_of_bounds(far, index_bits, level):
    out, text = np.zeros(64, np.int32), SOURCE.replace("FAR", str(far))
    options = {"chipset": "gfx942", "grid": 1, "block": 64, "index_bits": index_bits}
    assert not drylane.run(text, out, -1, level=level, **options).findings
    assert out.tolist() == list(range(63, -1, -1))


def test_llvm_is_given_the_constant_by_itself():
    text = drylane.compile(SOURCE.replace("FAR", "70"), "gfx942", emit="llvm").text
    assert f", i64 {3 * 80 + 70}\n  store " in text
