"""The chip's small floats, against ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest

from support.simulator import each_lane, intrinsic

FORMATS = [
    ("gfx942", "fp8", ml_dtypes.float8_e4m3fnuz),
    ("gfx942", "bf8", ml_dtypes.float8_e5m2fnuz),
    ("gfx950", "fp8", ml_dtypes.float8_e4m3fn),
    ("gfx1201", "bf8", ml_dtypes.float8_e5m2),
]
CODES = np.arange(256, dtype=np.uint8)


def call(name, arguments, result):
    return "%r = " + intrinsic(f"amdgcn.cvt.{name}", arguments, result)


def hard_cases(dtype, count):
    """Every value, every halfway point and its neighbours, and what lies beyond the range."""
    bits = ml_dtypes.finfo(dtype).bits
    values = np.unique(CODES[: 1 << bits].view(dtype).astype(np.float32))
    values = values[np.isfinite(values)]
    values = np.append(values, 2 * values[-1] - values[-2])
    halves = (values[1:] + values[:-1]) / 2
    cases = [
        values,
        halves,
        np.nextafter(halves, np.inf),
        np.nextafter(halves, -np.inf),
        [1e30, -1e30, -1e-30],
    ]
    return np.resize(np.concatenate(cases).astype(np.float32), count)


def assert_same(found, want):
    np.testing.assert_array_equal(found.astype(np.float32), want.astype(np.float32))
    is_number = ~np.isnan(want.astype(np.float32))
    assert (found.view(np.uint8) == want.view(np.uint8))[is_number].all()


@pytest.mark.parametrize(("chip", "name", "dtype"), FORMATS)
def test_every_code_unpacks(chip, name, dtype):
    words, want = (
        [("i32", CODES.astype(np.uint32) << 16 | 0x11000022)],
        CODES.view(dtype).astype(np.float32),
    )
    one = each_lane(
        call(f"f32.{name}", {"%a": "i32", "%i2": "i32"}, "f32"), words, ("f32", 4), chipset=chip
    )
    text = call(f"pk.f32.{name}", {"%a": "i32", "%true": "i1"}, "vector<2xf32>")
    two = each_lane(text, words, ("vector<2xf32>", 8), chipset=chip)
    np.testing.assert_array_equal(one.view(np.float32)[:, 0], want)
    np.testing.assert_array_equal(
        two.view(np.float32), np.stack([want, np.full(256, want[0x11])], 1)
    )


@pytest.mark.parametrize(("chip", "name", "dtype"), FORMATS)
def test_packing_rounds_to_even_and_does_not_saturate(chip, name, dtype):
    x = hard_cases(dtype, 1024)
    text = call(
        f"pk.{name}.f32", {"%a": "f32", "%f1": "f32", f"%i{0x1234}": "i32", "%true": "i1"}, "i32"
    )
    rows = each_lane(text, [("f32", x)], ("i32", 4), chipset=chip)
    assert (rows[:, :2] == [0x34, 0x12]).all()
    assert (rows[:, 3].view(dtype) == 1).all()
    assert_same(rows[:, 2].view(dtype), x.astype(dtype))


def test_stochastic_rounding_goes_up_in_proportion():
    seeds = np.arange(256, dtype=np.uint32) << 24
    text = call("sr.fp8.f32", {"%a": "f32", "%b": "i32", "%i0": "i32", "%i1": "i32"}, "i32")
    inputs = [("f32", np.full(256, 1 + 1 / 32, np.float32)), ("i32", seeds)]
    rows = each_lane(text, inputs, ("i32", 4), chipset="gfx950")
    assert rows[:, 1].view(ml_dtypes.float8_e4m3fn).tolist() == [1] * 192 + [1.125] * 64


def test_fp4_scales_by_the_exponent_alone_and_saturates():
    dtype = ml_dtypes.float4_e2m1fn
    x = hard_cases(dtype, 256)
    text = call(
        "scalef32.pk.fp4.f32",
        {"%i0": "i32", "%a": "f32", "%f0": "f32", "%f5": "f32", "%i3": "i32"},
        "i32",
    )
    rows = each_lane(text, [("f32", 4 * x)], ("i32", 4), chipset="gfx950")
    assert_same(rows[:, 3].view(dtype), x.astype(dtype))
    text = call("scalef32.pk.f16.fp4", {"%a": "i32", "%f5": "f32", "%i3": "i32"}, "vector<2xf16>")
    back = each_lane(text, [("i32", rows)], ("vector<2xf16>", 4), chipset="gfx950").view(np.float16)
    np.testing.assert_array_equal(back[:, 0], 4 * x.astype(dtype).astype(np.float16))


@pytest.mark.parametrize(
    ("name", "dtype"), [("fp6", ml_dtypes.float6_e2m3fn), ("bf6", ml_dtypes.float6_e3m2fn)]
)
def test_fp6_interleaves_its_two_sources(name, dtype):
    x = hard_cases(dtype, 512).reshape(16, 16, 2)
    wide, packed = "vector<16xf32>", "vector<6xi32>"
    text = call(f"scalef32.2xpk16.{name}.f32", {"%a": wide, "%b": wide, "%f1": "f32"}, packed)
    rows = each_lane(text, [(wide, x[..., 0]), (wide, x[..., 1])], (packed, 24), chipset="gfx950")
    codes = np.packbits(np.unpackbits(rows, bitorder="little").reshape(-1, 6), 1, bitorder="little")
    assert_same(codes.view(dtype).ravel(), x.astype(dtype).ravel())
    text = call(f"scalef32.pk32.f32.{name}", {"%a": packed, "%f2": "f32"}, "vector<32xf32>")
    back = each_lane(text, [(packed, rows)], ("vector<32xf32>", 128), chipset="gfx950")
    np.testing.assert_array_equal(
        back.view(np.float32).ravel(), 2 * x.astype(dtype).astype(np.float32).ravel()
    )


def test_one_half_of_a_pair_is_replaced():
    text = call(
        "scalef32.f16.fp8",
        {"%a": "vector<2xf16>", f"%i{0x3800}": "i32", "%f2": "f32", "%i1": "i32", "%true": "i1"},
        "vector<2xf16>",
    )
    rows = each_lane(
        text,
        [("vector<2xf16>", np.array([[5, 6]], np.float16))],
        ("vector<2xf16>", 4),
        chipset="gfx950",
    )
    assert rows.view(np.float16).tolist() == [[5, 2]]


def test_pkrtz_rounds_toward_zero():
    x = np.array([1 + 2**-10 - 2**-20, -1e9, np.inf], np.float32)
    rows = each_lane(
        call("pkrtz", {"%a": "f32", "%f3": "f32"}, "vector<2xf16>"),
        [("f32", x)],
        ("vector<2xf16>", 4),
    )
    assert rows.view(np.float16).tolist() == [[1, 3], [-65504, 3], [np.inf, 3]]


@pytest.mark.parametrize(("chip", "name", "dtype"), FORMATS)
def test_a_wave_that_sets_fp16_ovfl_saturates(chip, name, dtype):
    x = np.resize(np.array([1e9, -np.inf, np.nan, 3], np.float32), 128)
    text = f"""%late = arith.cmpi uge, %ti, %i64 : i32
        scf.if %late {{ {intrinsic("amdgcn.s.setreg", ["%i1473", "%i1"], "()")} }}
        {call(f"pk.{name}.f32", {"%a": "f32", "%f1": "f32", "%i0": "i32", "%false": "i1"}, "i32")}"""
    rows = each_lane(text, [("f32", x)], ("i32", 4), chipset=chip)
    largest = float(ml_dtypes.finfo(dtype).max)
    want = np.concatenate([x[:64], x[64:].clip(-largest, largest)])
    assert_same(rows[:, 0].view(dtype), want.astype(dtype))
