"""Requests, bytes, lanes, arithmetic and occupancy."""

import tracemalloc

import numpy as np
import pytest

import drylane
from drylane.simulator.machine import threads

from support import ROOT
from support.profiling import counts_of, profile_access, profile_assembly

GEMM = ROOT / "examples" / "gemm.mlir"


def kernel(body, arguments, block=256, lds=""):
    return f"""gpu.module @m {{
      gpu.func @k({arguments}) {lds} kernel attributes {{known_block_size = array<i32: {block}, 1, 1>}} {{
        %i = gpu.global_id x
        {body}
        gpu.return
      }}
    }}"""


COPY = kernel(
    "%x = memref.load %a[%i] : memref<?xf64>\nmemref.store %x, %b[%i] : memref<?xf64>",
    "%a: memref<?xf64>, %b: memref<?xf64>",
)


@pytest.mark.parametrize(
    ("chip", "reads"), [("gfx908", 131072), ("gfx90a", 131072), ("gfx942", 65536)]
)
def test_the_copy_measured_by_rocprofiler_compute(chip, reads):
    a, b = np.arange(2.0**20), np.zeros(1 << 20)
    totals = drylane.profile(COPY, a, b, chipset=chip, grid=4096).totals
    assert (totals["waves"], totals["read_requests"], totals["write_requests"]) == (
        16384,
        reads,
        131072,
    )
    assert totals["bytes_read"] == totals["bytes_written"] == 8 << 20
    assert totals["bytes_used"] == totals["bytes_requested"] == 16 << 20
    np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize(
    ("access", "size", "line", "key"),
    [
        ("global_load_ubyte v4, v1, s[6:7]", 1, 128, "read_requests"),
        ("global_load_dwordx4 v[4:7], v1, s[6:7]", 16, 128, "read_requests"),
        ("global_store_dwordx3 v1, v[4:6], s[6:7]", 12, 64, "write_requests"),
    ],
)
def test_random_addresses(access, size, line, key):
    rng = np.random.default_rng(size)
    for limit in (10, 300, 5000, 1 << 19) * 3:
        offsets = rng.integers(0, limit, 64)
        offsets[rng.random(64) < 0.2] = -1
        touched = {byte for at in offsets if at >= 0 for byte in range(at, at + size)}
        counts = counts_of(profile_access(access, "gfx942", offsets))
        assert counts[key] == len({byte // line for byte in touched})
        assert counts["bytes_used"] == len(touched)
        assert counts["bytes_read"] + counts["bytes_written"] == size * (offsets >= 0).sum()
        assert counts["idle_lanes"] == (offsets < 0).sum()


def test_what_a_buffer_drops_is_not_requested():
    access = """
        s_mov_b64 s[8:9], s[6:7]
        s_mov_b32 s10, 132
        s_mov_b32 s11, 0x27000
        buffer_load_dwordx2 v[4:5], v1, s[8:11], 0 offen
    """
    counts = counts_of(profile_access(access, "gfx942", np.arange(64) * 8))
    assert (counts["bytes_read"], counts["read_requests"]) == (132, 2)


def test_a_loop_counts_each_turn_and_each_active_lane():
    body = """
        s_mov_b32 s4, 10
        s_mov_b64 exec, 0xff
      again:
        v_fma_f32 v1, v0, v0, v0
        v_pk_mul_f16 v2, v0, v0
        s_sub_u32 s4, s4, 1
        s_cmp_eq_u32 s4, 0
        s_cbranch_scc0 again
    """
    totals = profile_assembly(body, "gfx942", grid=3).totals
    expected = {"instructions": 53, "valu_instructions": 20, "salu_instructions": 22}
    expected |= {"branch_instructions": 11, "idle_lanes": 20 * 56, "flops": 10 * 8 * 4}
    assert {name: totals[name] / 3 for name in expected} == expected


# The cycles are from ROCm/amd_matrix_instruction_calculator and the CDNA4 manual.
@pytest.mark.parametrize(
    ("chip", "instruction", "product", "cycles"),
    [
        ("gfx90a", "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[0:1], 0", 32 * 32 * 8, 64),
        ("gfx942", "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[0:1], 0", 32 * 32 * 8, 32),
        ("gfx942", "v_mfma_f32_16x16x4_f32 a[0:3], v0, v0, 0", 16 * 16 * 4, 32),
        ("gfx942", "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[0:1], v[0:1], 0", 16 * 64, 8),
        ("gfx942", "v_mfma_f64_16x16x4_f64 a[0:7], v[0:1], v[0:1], 0", 16 * 16 * 4, 32),
        ("gfx950", "v_mfma_f64_16x16x4_f64 a[0:7], v[0:1], v[0:1], 0", 16 * 16 * 4, 64),
        ("gfx950", "v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:7], v[0:3], 0 blgp:4", 1 << 15, 32),
        (
            "gfx950",
            "v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:3], v[0:3], 0 cbsz:4 blgp:4",
            1 << 15,
            16,
        ),
        ("gfx1100", "v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15]", 16**3, 32),
        ("gfx1201", "v_wmma_f32_16x16x16_f16 v[8:15], v[0:3], v[0:3], v[8:15]", 16**3, 16),
    ],
)
def test_matrix_instructions(chip, instruction, product, cycles):
    totals = profile_assembly(instruction, chip).totals
    assert (totals["matrix_flops"], totals["matrix_cycles"]) == (2 * product, cycles)


def gemm(**options):
    a, c = np.ones((128, 256), np.float16), np.zeros((128, 128), np.float32)
    return drylane.profile(GEMM, a, a, c, chipset="gfx942", grid=(4, 4), **options)


def test_lines_and_instructions_add_up_to_the_totals():
    profile = gemm()
    assert profile.totals["flops"] == 2 * 128 * 128 * 256
    for name in profile.lines[0].counts:
        assert sum(line.counts[name] for line in profile.lines) == profile.totals[name]
        assert sum(each.counts[name] for each in profile.instructions) == profile.totals[name]


def test_a_sample_says_so():
    whole, sample = gemm(), gemm(workgroups=[0, (3, 3, 0)])
    assert sample.totals["instructions"] * 8 == whole.totals["instructions"]
    assert "2 of 16 workgroups" in str(sample)
    assert "sample" not in str(whole)


def test_the_checks_change_no_count():
    assert gemm(sanitize=True).totals == gemm().totals


def test_threads_change_no_count(monkeypatch):
    a, found = np.arange(2.0**20), []
    monkeypatch.setattr(threads, "_WORTHWHILE", 1)
    for cores, b in [(1, a.copy()), (3, a.copy()), (3, a[::-1][::-1])]:
        monkeypatch.setattr(threads, "cores", lambda cores=cores: cores)
        found.append(drylane.profile(COPY, a, b, chipset="gfx942", grid=4096).totals)
    assert found[0] == found[1] == found[2]


def test_memory_does_not_grow_with_the_grid():
    def kept(grid):
        tracemalloc.start()
        profile = profile_assembly("ds_read_b32 v1, v0", "gfx942", grid=grid)
        assert profile.lines
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size

    kept(100)
    assert kept(50_000) < kept(100) + 100_000


def mi250_occupancy(body, **options):
    source = kernel(body, "%a: memref<?xf32>")
    return drylane.profile(
        source, np.zeros(256, np.float32), chipset="gfx90a", grid=1, **options
    ).occupancy


def test_the_occupancy_measured_on_an_mi250():
    registers = 'llvm.inline_asm has_side_effects "", "~{v127}" : () -> ()'
    assert mi250_occupancy("") == (8, 8, 256, ())
    assert mi250_occupancy(registers) == (4, 8, 256, ("vgprs",))
    assert mi250_occupancy("", dynamic_lds=64 << 10) == (1, 8, 256, ("lds",))


def test_bad_options():
    with pytest.raises(drylane.DrylaneError, match="machine code"):
        gemm(level="source")
    with pytest.raises(TypeError, match="gird"):
        gemm(gird=1)


def test_a_tensor_copy_counts_its_bytes_and_no_conflicts():
    tile = "memref<8x12xf16, 3>"
    body = f"""%z = arith.constant 0 : index
        %base = amdgpu.make_dma_base %g[%z, %z], %l[%z, %z] : memref<64x64xf16>, {tile} -> !amdgpu.tdm_base<f16>
        %copy = amdgpu.make_dma_descriptor %base globalSize [64, 64] globalStride [64, 1] sharedSize [8, 12] : !amdgpu.tdm_base<f16> -> !amdgpu.tdm_descriptor
        amdgpu.tensor_load_to_lds %copy : !amdgpu.tdm_descriptor"""
    text = kernel(body, "%g: memref<64x64xf16>", 32, f"workgroup(%l: {tile})")
    profile = drylane.profile(text, np.ones((64, 64), np.float16), chipset="gfx1250", grid=1)
    names = "bytes_read", "lds_bytes", "read_requests", "lds_conflict_cycles", "idle_lanes"
    assert [profile.totals[name] for name in names] == [192, 192, 8, 0, 0]
    assert "tensor copies are inferred" in profile.notes[-1]
