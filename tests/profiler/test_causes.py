"""Each cause is named at its line, and a remedy that is followed does what it says."""

import re

import numpy as np
import pytest

import drylane

from support import ROOT
from support.profiling import profile_access, profile_assembly

EXAMPLES = ROOT / "examples"


def causes(profile, kind):
    return [(line, cause) for line, cause in profile.causes if cause.kind == kind]


def transpose(kernel, text=None, chip="gfx942", dtype=np.float32):
    a = np.arange(1 << 16).reshape(256, 256).astype(dtype)
    b, source = np.zeros_like(a), text or EXAMPLES / "transpose.mlir"
    profile = drylane.profile(source, a, b, chipset=chip, grid=(8, 8), kernel=kernel)
    np.testing.assert_array_equal(b, a.T)
    return profile


def test_the_steps_of_the_transpose():
    [(line, cause)] = transpose("direct").causes
    assert (cause.kind, line.text[:12]) == ("uncoalesced", "memref.store")
    assert cause.remedy.endswith(f"{transpose('tiled').totals['write_requests']:,}")
    [(line, cause)] = transpose("tiled").causes
    assert str(cause).startswith("32-way conflict") and "%turned" in line.text
    assert not transpose("padded").causes


@pytest.mark.parametrize("chip", ["gfx90a", "gfx942", "gfx1100"])
@pytest.mark.parametrize(
    ("element", "dtype"), [("i16", np.int16), ("f32", np.float32), ("f64", float)]
)
@pytest.mark.parametrize("row", [32, 40, 64])
def test_padding_does_what_it_says(chip, element, dtype, row):
    text = (EXAMPLES / "transpose.mlir").read_text().replace("f32", element)
    text = text.replace("32x32x", "32xROWx")
    [(_, cause)] = causes(
        transpose("tiled", text.replace("ROW", str(row)), chip, dtype), "bank-conflict"
    )
    row = re.fullmatch(r"rows of (\d+) elements would have none in %tile", cause.remedy)[1]
    assert not transpose("tiled", text.replace("ROW", row), chip, dtype).totals[
        "lds_conflict_cycles"
    ]


def test_the_swizzle_of_the_gemm_does_what_it_says():
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 128, 256)).astype(np.float16)
    found = []
    for name in ("gemm", "gemm_swizzled"):
        c = np.zeros((128, 128), np.float32)
        launch = {"chipset": "gfx942", "grid": (4, 4), "sanitize": True}
        found.append(drylane.profile(EXAMPLES / f"{name}.mlir", a, b, c, **launch))
        np.testing.assert_array_equal(c, a.astype(np.float32) @ b.T.astype(np.float32))
        assert not found[-1].report.findings
    assert "column ^ (row / 2 % 8 * 4) would have none" in found[0].causes[0][1].remedy
    assert found[0].totals["lds_conflict_cycles"] > found[1].totals["lds_conflict_cycles"] == 0


@pytest.mark.parametrize("row", [33, 36, 64])
def test_padding_that_cannot_help_gives_way_to_the_swizzle(row):
    text = (EXAMPLES / "gemm.mlir").read_text().replace("32x32xf16", f"32x{row}xf16")
    a, c = np.ones((128, 256), np.float16), np.zeros((128, 128), np.float32)
    found = causes(drylane.profile(text, a, a, c, chipset="gfx942", grid=(1, 1)), "bank-conflict")
    remedy = "rows of 32 elements and a swizzle to column ^ (row / 2 % 8 * 4) would have none"
    assert found and all(cause.remedy.startswith(remedy) for _, cause in found)


def test_without_types_the_rows_are_found_in_the_addresses():
    profile = profile_access("ds_read_b128 v[4:7], v1", "gfx942", np.arange(64) * 256)
    [(_, cause)] = causes(profile, "bank-conflict")
    assert cause.remedy == "16 bytes of padding after every 256 would have none"


def test_padding_must_fit_the_lds():
    profile = profile_access("ds_read_b32 v4, v1", "gfx942", np.arange(64) * 1024, lds=1 << 16)
    [(_, cause)] = causes(profile, "bank-conflict")
    assert (
        cause.remedy == "in rows of 1024 bytes, a swizzle to byte ^ (row % 32 * 4) would have none"
    )


def test_a_misaligned_start():
    profile = profile_access("global_load_dword v4, v1, s[6:7]", "gfx942", np.arange(64) * 4 + 4)
    [(_, cause)] = causes(profile, "uncoalesced")
    assert "starts 4 bytes into a line of 128; an aligned start would take 2" in str(cause)


def test_narrow_loads():
    loads = [f"global_load_ushort v{4 + n}, v1, s[6:7] offset:{2 * n}" for n in range(8)]
    [(_, cause)] = causes(profile_access("\n".join(loads), "gfx942", np.arange(64) * 16), "narrow")
    assert str(cause) == "8 loads of 2 bytes a lane are neighbours; one of 16 bytes would do for 8"
    assert not causes(profile_access("\n".join(loads[::2]), "gfx942", np.arange(64) * 16), "narrow")


def test_a_loop_that_walks_in_narrow_steps():
    loop = """
        s_mov_b32 s8, 8
      again:
        global_load_dword v4, v1, s[6:7]
        v_add_u32 v1, 4, v1
        s_sub_u32 s8, s8, 1
        s_cmp_eq_u32 s8, 0
        s_cbranch_scc0 again
    """
    [(_, cause)] = causes(profile_access(loop, "gfx942", np.arange(64) * 32), "narrow")
    assert (cause.remedy, cause.waste) == ("one of 16 bytes would do for 4", 6)


def test_idle_lanes():
    [(_, cause)] = causes(profile_assembly("v_mov_b32 v1, 0", "gfx942", block=16), "idle-lanes")
    assert cause.message == "75% of the lanes are idle, in workgroups of 16 threads and waves of 64"


def test_spills():
    source = """gpu.module @m {
      gpu.func @k(%a: memref<1024x160xf32>) kernel
          attributes {known_block_size = array<i32: 1024, 1, 1>} {
        %t = gpu.thread_id x
        %c0 = arith.constant 0 : index
        %v = vector.load %a[%t, %c0] : memref<1024x160xf32>, vector<160xf32>
        gpu.barrier
        %w = arith.addf %v, %v : vector<160xf32>
        vector.store %w, %a[%t, %c0] : memref<1024x160xf32>, vector<160xf32>
        gpu.return
      }
    }"""
    for chip in ("gfx90a", "gfx942"):  # one spills through a buffer
        profile = drylane.profile(source, np.ones((1024, 160), np.float32), chipset=chip, grid=1)
        totals = profile.totals
        assert totals["bytes_read"] == totals["bytes_written"] == 1024 * 160 * 4
        assert totals["scratch_bytes"] == totals["spill_bytes"] >= 2 * 1024 * (160 - 128) * 4
        assert causes(profile, "spill") and totals["vgpr_spills"]
