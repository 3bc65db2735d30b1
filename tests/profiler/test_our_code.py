"""The profiler holds drylane's own code to what it should cost."""

import numpy as np
import pytest

import drylane

ROWS = "memref<?xf16>"
MASKED_COPY = f"""gpu.module @m {{
  gpu.func @k(%a: {ROWS}, %b: {ROWS}, %c: {ROWS}, %n: index) kernel {{
    %i = gpu.thread_id x
    %at = affine.apply affine_map<(i) -> (i * 8)>(%i)
    %left = arith.subi %n, %at : index
    %mask = vector.create_mask %left : vector<8xi1>
    %pad = arith.constant dense<-1.0> : vector<8xf16>
    %row = vector.maskedload %a[%at], %mask, %pad : {ROWS}, vector<8xi1>, vector<8xf16> into vector<8xf16>
    vector.maskedstore %b[%at], %mask, %row : {ROWS}, vector<8xi1>, vector<8xf16>
    vector.store %row, %c[%at] : {ROWS}, vector<8xf16>
    gpu.return
  }}
}}"""


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize(("n", "accesses"), [(256, 3), (80, 3), (83, 3 + 2 * 3), (0, 1)])
def test_a_lane_with_a_full_mask_takes_one_access(chip, n, accesses):
    a, b, c = np.arange(n, dtype="f2"), np.zeros(n, "f2"), np.zeros(256, "f2")
    profile = drylane.profile(
        MASKED_COPY, a, b, c, n, chipset=chip, grid=1, block=32, sanitize=True
    )
    assert not profile.report.findings
    np.testing.assert_array_equal(b, a)
    np.testing.assert_array_equal(c, np.r_[a, [-1] * (256 - n)])
    assert sum(1 for each in profile.instructions if each.counts["bytes_used"]) == accesses


@pytest.mark.parametrize(
    "offsets", [[0, 1, 2, 3, 4, 5, 6, 7], [0, 9, 2, 3, 4, 5, 6, 1], [7, 6, 5, 4, 3, 2, 1, 0]]
)
def test_a_mask_is_full_only_if_all_of_it_is(offsets):
    mask = f"""%offsets = arith.constant dense<{offsets}> : vector<8xindex>
      %first = vector.broadcast %at : index to vector<8xindex>
      %size = vector.broadcast %n : index to vector<8xindex>
      %indices = arith.addi %first, %offsets overflow<nsw> : vector<8xindex>
      %mask = arith.cmpi slt, %indices, %size : vector<8xindex>"""
    source = MASKED_COPY.replace("%mask = vector.create_mask %left : vector<8xi1>", mask)
    a, (b, c) = np.arange(256, dtype="f2"), np.zeros((2, 256), "f2")
    drylane.profile(source, a, b, c, 83, chipset="gfx942", grid=1, block=32)
    is_set = (np.arange(0, 256, 8)[:, None] + offsets).ravel() < 83
    np.testing.assert_array_equal([b, c], [a * is_set, np.where(is_set, a, -1)])


@pytest.mark.parametrize("threads", [1, 33, 96, 255, 256])
def test_all_reduce_reads_lds_once_in_each_wave(threads):
    source = """gpu.module @m {
      gpu.func @k(%a: memref<?xi32>) kernel {
        %i = gpu.thread_id x
        %x = memref.load %a[%i] : memref<?xi32>
        %sum = gpu.all_reduce add %x {} : (i32) -> i32
        memref.store %sum, %a[%i] : memref<?xi32>
        gpu.return
      }
    }"""
    a = np.arange(threads, dtype=np.int32) ** 2
    want = a.sum()
    profile = drylane.profile(source, a, chipset="gfx1100", grid=1, block=threads, sanitize=True)
    assert (a == want).all() and not profile.report.findings
    loads = sum(i.counts["instructions"] for i in profile.instructions if "ds_load" in i.text)
    assert loads == profile.totals["waves"] + 1
