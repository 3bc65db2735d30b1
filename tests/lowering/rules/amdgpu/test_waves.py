"""The ops that work on a whole wave, and the conversions, by value."""

import ml_dtypes
import numpy as np
import pytest

from support.amdgpu import run

LANES = np.arange(64)


def per_lane(op, type, result, data, dtype, count, chip="gfx950"):
    """Each lane's `%y`, where `op` makes it of the lane's `%x`, a row of `data`."""
    rows, width = data.shape
    out = np.zeros((rows, count), dtype)
    given = f"memref<{rows}x{width}x{type}>"
    taken = f"memref<{rows}x{count}x{result}>"
    body = f"""
    %x = vector.load %data[%lane, %c0] : {given}, vector<{width}x{type}>
    {op}
    vector.store %y, %out[%lane, %c0] : {taken}, vector<{count}x{result}>"""
    run(f"%data: {given}, %out: {taken}", body, data, out, chip=chip, lanes=rows)
    return out


@pytest.mark.parametrize("width", [1, 3, 8, 13])
@pytest.mark.parametrize(
    ("op", "sources"),
    [
        ("dpp %x %x quad_perm([2, 2, 0, 1])", LANES & ~3 | np.array([2, 2, 0, 1])[LANES & 3]),
        ("dpp %x %x row_shr(3 : i32)", np.where(LANES % 16 < 3, LANES, LANES - 3)),
        ("dpp %x %x row_mirror {row_mask = 1 : i32}", np.where(LANES < 16, 15 - LANES, LANES)),
        ("swizzle_bitmode %x 28 1 6", LANES & 32 | (LANES & 28 | 1) ^ 6),
        ("permlane_swap %x 16", LANES ^ 16),
        ("permlane_swap %x 32", LANES ^ 32),
    ],
)
def test_a_value_of_any_width_moves_whole(op, sources, width):
    data = np.random.default_rng(width).integers(-128, 128, (64, width), np.int8)
    out = per_lane(f"%y = amdgpu.{op} : vector<{width}xi8>", "i8", "i8", data, np.int8, width)
    np.testing.assert_array_equal(out, data[sources])


@pytest.mark.parametrize(
    ("chip", "type", "dtype"),
    [
        ("gfx942", "f8E4M3FNUZ", ml_dtypes.float8_e4m3fnuz),
        ("gfx942", "f8E5M2FNUZ", ml_dtypes.float8_e5m2fnuz),
        ("gfx950", "f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("gfx1201", "f8E5M2", ml_dtypes.float8_e5m2),
    ],
)
def test_fp8_goes_there_and_back(chip, type, dtype):
    data = np.random.default_rng(1).uniform(-200, 200, (32, 4)).astype(np.float32)
    word = f"vector<4x{type}>"
    op = f"""
    %e:4 = vector.to_elements %x : vector<4xf32>
    %low = amdgpu.packed_trunc_2xfp8 %e#0, %e#1 into undef[word 0] : f32 to {word}
    %all = amdgpu.packed_trunc_2xfp8 %e#2, %e#3 into %low[word 1] : f32 to {word} into {word}
    %pair = amdgpu.ext_packed_fp8 %all[1] : {word} to vector<2xf32>
    %one = amdgpu.ext_packed_fp8 %low[1] : {word} to f32
    %y = vector.insert %one, %pair[0] : f32 into vector<2xf32>"""
    out = per_lane(op, "f32", "f32", data, np.float32, 2, chip)
    np.testing.assert_array_equal(out, data.astype(dtype).astype(np.float32)[:, [1, 3]])


@pytest.mark.parametrize(
    ("word", "dtype", "index"),
    [("4xf8E4M3FN", ml_dtypes.float8_e4m3fn, 1), ("8xf4E2M1FN", ml_dtypes.float4_e2m1fn, 3)],
)
def test_scaled_conversions_go_there_and_back(word, dtype, index):
    data = np.random.default_rng(2).uniform(-20, 20, (64, 2)).astype(np.float32)
    op = f"""
    %four = arith.constant 4.0 : f32
    %p = amdgpu.packed_scaled_trunc %x into undef[{index}], %four : vector<2xf32> to vector<{word}>
    %y = amdgpu.scaled_ext_packed %p[{index}], %four : vector<{word}> to vector<2xf32>"""
    out = per_lane(op, "f32", "f32", data, np.float32, 2)
    np.testing.assert_array_equal(out, 4 * (data / 4).astype(dtype).astype(np.float32))


@pytest.mark.parametrize(
    ("type", "flags", "product"),
    [("i8", "", 1), ("i8", "{unsignedA}", -255), ("ui8", "", 255 * 255), ("si8", "", 1)],
)
def test_wmma_takes_the_sign_from_the_type_or_the_flag(type, flags, product):
    source = f"vector<8x{type}>"
    op = f"""
    %a = builtin.unrealized_conversion_cast %x : vector<8xi8> to {source}
    %c = arith.constant dense<3> : vector<8xi32>
    %y = amdgpu.wmma 16x16x16 %a * %a + %c {flags} : {source}, {source}, vector<8xi32>"""
    out = per_lane(op, "i8", "i32", np.full((32, 8), -1, np.int8), np.int32, 8, "gfx1201")
    assert (out == 16 * product + 3).all()


@pytest.mark.parametrize("index", [0, 2])
def test_a_lone_scale_applies_whatever_its_index(index):
    scales, source = "vector<4xf8E8M0FNU>", "vector<32xf8E5M2>"
    op = f"""
    %four = arith.constant dense<[1.0, 2.0, 4.0, 8.0]> : {scales}
    %lone = arith.constant 0.25 : f8E8M0FNU
    %c = arith.constant dense<0.0> : vector<4xf32>
    %y = amdgpu.scaled_mfma 16x16x128 (%four[3] * %x) * (%lone[{index}] * %x) + %c
        : {scales}, {source}, f8E8M0FNU, {source}, vector<4xf32>"""
    out = per_lane(op, "f8E5M2", "f32", np.ones((64, 32), ml_dtypes.float8_e5m2), np.float32, 4)
    assert (out == 128 * 8 * 0.25).all()


def test_the_smallest_scales_are_not_taken_for_none():
    source = "vector<32xf8E5M2>"
    op = f"""
    %tiny = arith.constant 0x00 : f8E8M0FNU
    %c = arith.constant dense<3.0> : vector<4xf32>
    %y = amdgpu.scaled_mfma 16x16x128 (%tiny[0] * %x) * (%tiny[0] * %x) + %c
        : f8E8M0FNU, {source}, f8E8M0FNU, {source}, vector<4xf32>"""
    out = per_lane(op, "f8E5M2", "f32", np.ones((64, 32), ml_dtypes.float8_e5m2), np.float32, 4)
    assert (out == 3).all()


def test_mfma_multiplies_matrices():
    """Lane l holds A[l % 16, l // 16] and B[l // 16, l % 16], and gets 4 rows of column l % 16."""
    data = np.random.default_rng(3).integers(-5, 6, (64, 2)).astype(np.float32)
    op = """
    %e:2 = vector.to_elements %x : vector<2xf32>
    %c = arith.constant dense<1.0> : vector<4xf32>
    %y = amdgpu.mfma 16x16x4 %e#0 * %e#1 + %c blgp = none : f32, f32, vector<4xf32>"""
    out = per_lane(op, "f32", "f32", data, np.float32, 4, "gfx908")
    expected = data[:, 0].reshape(4, 16).T @ data[:, 1].reshape(4, 16) + 1
    np.testing.assert_array_equal(
        out.reshape(4, 16, 4).transpose(0, 2, 1).reshape(16, 16), expected
    )


@pytest.mark.parametrize("chip", ["gfx900", "gfx950"])
def test_a_gather_reaches_another_wave_through_lds(chip):
    data, out = np.arange(128, dtype=np.int32), np.zeros(128, np.int32)
    tile = "memref<128xi32, #gpu.address_space<workgroup>>"
    body = f"""
    %tile = memref.alloc() : {tile}
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %neighbour = arith.xori %lane, %c1 : index
    %start = arith.andi %lane, %c64 : index
    %across = arith.xori %lane, %c64 : index
    amdgpu.gather_to_lds %data[%neighbour], %tile[%start] : i32, memref<128xi32>, {tile}
    amdgpu.memory_counter_wait load(0)
    amdgpu.lds_barrier
    %v = memref.load %tile[%across] : {tile}
    memref.store %v, %out[%lane] : memref<128xi32>"""
    run("%data: memref<128xi32>, %out: memref<128xi32>", body, data, out, chip=chip, lanes=128)
    np.testing.assert_array_equal(out, data ^ 65)
