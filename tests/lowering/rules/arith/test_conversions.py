"""Conversions between floats, and to and from integers, in software and by the chips' instructions."""

import random

import numpy as np
import pytest

import drylane
from drylane.frontend import pipeline
from drylane.target import Target

from support.arith import (
    ROUNDING_MODES,
    SIGNED_SMALL_FLOATS,
    SMALL_FLOATS,
    as_type,
    assert_same_floats,
    edge_floats,
    every_value,
    exact,
    kernel_text,
    module_text,
    random_floats,
    rounded,
    run_op,
    width_of,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SCALE = "f8E8M0FNU"
IN_HARDWARE = [
    *[(type, "gfx942") for type in ("f8E4M3FNUZ", "f8E5M2FNUZ")],
    *[(type, chip) for type in ("f8E4M3FN", "f8E5M2") for chip in ("gfx950", "gfx1201")],
    *[(type, "gfx950") for type in ("f6E2M3FN", "f6E3M2FN", "f4E2M1FN")],
]
CASES = [*[(type, "gfx90a") for type in SIGNED_SMALL_FLOATS], *IN_HARDWARE]
EXTF, TRUNCF = "arith.extf %a : {0} to {1}", "arith.truncf %a : {0} to {1}"


def hard_to_round(source, result):
    """Each value of `result`, each point halfway between two, and the neighbours of all those."""
    values = random_floats(result, 2000) if result == "f32" else every_value(result)
    following = (values.view(f"u{values.itemsize}") + 1).view(values.dtype)
    x, y = exact(values), exact(following)
    top = np.max(x[np.isfinite(x)]) * (1 + 2.0 ** -np.arange(12))
    points = as_type(np.concatenate([x, (x + y) / 2, top, -top]), source)
    points = points[np.isfinite(exact(points))]
    bits = points.view(f"u{points.itemsize}")
    around = np.concatenate([bits, bits + 1, bits - 1]).view(points.dtype)
    return having_a_result(
        np.concatenate([around, edge_floats(source), random_floats(source, 999)]), result
    )


def having_a_result(values, result):
    """fp6 and fp4 have nothing to give for NaN."""
    return values if width_of(result) >= 8 else values[~np.isnan(exact(values))]


def shapes_for(chip):
    return [None, (2, 19)] if chip == "gfx90a" else [None, (1,), (2,), (2, 7), (40,)]


@pytest.mark.parametrize(("type", "chip"), [*CASES, (SCALE, "gfx90a")])
def test_every_small_float_extends(type, chip):
    a = every_value(type)
    for result, shape in zip(["f64", "f16", "bf16", "f32", "f32"], shapes_for(chip), strict=False):
        found = run_op(EXTF, f"{type} -> {result}", a, chip=chip, shape=shape)
        assert_same_floats(found, as_type(exact(a), result), a)


@pytest.mark.parametrize(("type", "chip"), CASES)
def test_f32_truncates_like_ml_dtypes(type, chip):
    a = hard_to_round("f32", type)
    for shape in shapes_for(chip):
        found = run_op(TRUNCF, f"f32 -> {type}", a, chip=chip, shape=shape)
        assert_same_floats(found, as_type(a, type), a)


@pytest.mark.parametrize("type", SIGNED_SMALL_FLOATS)
@pytest.mark.parametrize("source", ["f16", "bf16"])
def test_every_16_bit_float_truncates_like_ml_dtypes(source, type):
    a = having_a_result(every_value(source), type)
    found = run_op(TRUNCF, f"{source} -> {type}", a, shape=(8,))
    assert_same_floats(found, as_type(as_type(a, "f32"), type), a)


@pytest.mark.parametrize("mode", ROUNDING_MODES)
@pytest.mark.parametrize(
    ("source", "result"),
    [
        *[("f32", type) for type in ("f16", "bf16", "f8E5M2", "f8E4M3FNUZ", "f4E2M1FN")],
        *[("f64", type) for type in ("f32", "f16", "bf16", "f8E4M3FN")],
        ("bf16", "f8E3M4"),
    ],
)
def test_rounding_modes(source, result, mode):
    a = hard_to_round(source, result)
    a = a[:: 7 if len(a) > 100_000 else 1]
    text = f"arith.truncf %a {mode} : {{0}} to {{1}}"
    found = run_op(text, f"{source} -> {result}", a, chip="gfx950", shape=(4,))
    assert_same_floats(found, rounded(exact(a), result, mode), a)


def test_between_small_floats():
    a = every_value("f8E4M3")
    a = having_a_result(a, "f6E3M2FN")
    assert_same_floats(run_op(TRUNCF, "f8E4M3 -> f6E3M2FN", a), as_type(exact(a), "f6E3M2FN"), a)
    a = every_value("f6E2M3FN")
    assert_same_floats(run_op(EXTF, "f6E2M3FN -> f8E5M2", a), as_type(exact(a), "f8E5M2"), a)


def test_truncating_to_a_scale():
    a = hard_to_round("f32", SCALE)
    assert np.array_equal(run_op(TRUNCF, f"f32 -> {SCALE}", a).view("u1"), a.view("u4") >> 23 & 255)

    def in_mode(mode):
        return run_op(f"arith.truncf %a {mode} : {{0}} to {{1}}", f"f32 -> {SCALE}", a)

    assert_same_floats(in_mode("to_nearest_even"), as_type(a, SCALE), a)
    for mode, whole in (("downward", np.floor), ("toward_zero", np.floor), ("upward", np.ceil)):
        power = np.exp2(np.maximum(whole(np.log2(exact(a))), -127))
        assert_same_floats(in_mode(mode), np.where((a > 0) & (power < 2.0**128), power, np.nan), a)


@pytest.mark.parametrize(
    ("type", "chip"), [*IN_HARDWARE, ("f8E4M3FN", "gfx942"), ("f4E2M1FN", "gfx1201")]
)
def test_software_is_used_and_recorded_only_without_instructions(type, chip):
    text = f"%w = {EXTF}\narith.truncf %w : {{1}} to {{0}}".replace("{1}", "vector<32xf32>")
    source = module_text(kernel_text(text, f"{type} -> {type}", (32,)))
    program = pipeline.lower(pipeline.load(source), Target.parse(chip))
    has_them = (type, chip) in IN_HARDWARE
    assert [reason.kind for reason in program.verdict.reasons] == (
        [] if has_them else ["emulated"] * 2
    )
    assert ("rocdl.cvt" in " ".join(op.name for op in program.module.walk())) == has_them


# Scaling

SCALED = [
    ("f8E4M3FN", "gfx90a"),
    ("f4E2M1FN", "gfx90a"),
    *[c for c in IN_HARDWARE if "gfx950" in c],
]
SHARED_SCALE = "%one = vector.extract %b[0] : {scale} from {{1}}\n%s = vector.broadcast %one : {scale} to {{1}}\n"


def with_scales(values, is_shared):
    """Each value with many scales, which change every 32 values or at each."""
    codes = np.array([0, 1, 100, 113, 120, 126, 127, 128, 135, 143, 150, 253, 254, 255], "u1")
    values = np.resize(values, -(-len(values) // 32) * 32)
    scales = np.repeat(codes, len(values)) if is_shared else np.resize(codes[1:], 14 * len(values))
    return np.tile(values, len(codes)), scales.view(SMALL_FLOATS[SCALE])


@pytest.mark.parametrize(("type", "chip"), SCALED)
@pytest.mark.parametrize("is_shared", [False, True])
def test_scaling_extf(type, chip, is_shared):
    a, scales = with_scales(every_value(type), is_shared)
    prefix, scale = (SHARED_SCALE.format(scale=SCALE), "%s") if is_shared else ("", "%b")
    text = f"{prefix}arith.scaling_extf %a, {scale} : {{0}}, {{1}} to {{2}}"
    for result in ("f16", "bf16", "f32", "f64"):
        found = run_op(text, f"{type} {SCALE} -> {result}", a, scales, chip=chip, shape=(32,))
        assert_same_floats(found, rounded(exact(a) * exact(scales), result), a, scales)


@pytest.mark.parametrize(("type", "chip"), SCALED)
@pytest.mark.parametrize("is_shared", [False, True])
def test_scaling_truncf(type, chip, is_shared):
    a, scales = with_scales(hard_to_round("f32", type), is_shared)
    a = np.where(np.arange(len(a)) % 2, a, as_type(exact(a) * exact(scales), "f32"))
    quotient = exact(a) / exact(scales)
    keep = ~np.isnan(quotient) | (width_of(type) == 8)
    # An f32 scale counts by its exponent alone.
    wide_scales = as_type(exact(scales) * -1.75, "f32")
    prefix, scale = (SHARED_SCALE.format(scale="f32"), "%s") if is_shared else ("", "%b")
    text = f"{prefix}arith.scaling_truncf %a, {scale} : {{0}}, {{1}} to {{2}}"
    found = run_op(text, f"f32 f32 -> {type}", a, wide_scales, chip=chip, shape=(32,))
    assert_same_floats(found[keep], rounded(quotient, type)[keep], a[keep], scales[keep])


@pytest.mark.parametrize(
    ("source", "result", "mode"),
    [
        ("f32", "bf16", "to_nearest_even"),
        ("f32", "f8E5M2", "upward"),
        ("f16", "f8E4M3FN", "toward_zero"),
    ],
)
def test_scaling_truncf_rounds_once(source, result, mode):
    a, scales = with_scales(random_floats(source, 4000), is_shared=False)
    text = f"arith.scaling_truncf %a, %b {mode} : {{0}}, {{1}} to {{2}}"
    found = run_op(text, f"{source} {SCALE} -> {result}", a, scales, chip="gfx950")
    assert_same_floats(found, rounded(exact(a) / exact(scales), result, mode), a, scales)


def test_a_quotient_beyond_f64_still_rounds_as_directed():
    a, scales = np.array([5e-324, -1e308]), as_type([2.0**100, 2.0**-100], SCALE)
    text = "arith.scaling_truncf %a, %b upward : {0}, {1} to {2}"
    assert run_op(text, f"f64 {SCALE} -> f16", a, scales).tolist() == [2.0**-24, -65504]


def test_a_scalar_scale_serves_every_row():
    a = every_value("f4E2M1FN")
    text = f"%s = arith.constant 8.0 : {SCALE}\narith.scaling_extf %a, %s : {{0}}, {SCALE} to {{1}}"
    for chip in ("gfx90a", "gfx950"):
        found = run_op(text, "f4E2M1FN -> f32", a, chip=chip, shape=(2, 2))
        assert_same_floats(found, exact(a) * 8)


def test_a_shared_scale_takes_one_instruction_for_two_values():
    text = SHARED_SCALE.format(scale=SCALE) + "arith.scaling_extf %a, %s : {0}, {1} to {2}"
    source = module_text(kernel_text(text, f"f4E2M1FN {SCALE} -> bf16", (8,)))
    ir = drylane.compile(source, chipset="gfx950", emit="llvm").text
    assert ir.count("call <2 x bfloat> @llvm.amdgcn.cvt.scalef32.pk.bf16.fp4") == 4


# Integers


def nearest(number, type):
    """An integer rounded once: the lost bits leave a mark before the f64 that `rounded` takes."""
    if type == "f64":
        return float(number)
    dropped = max(abs(number).bit_length() - 50, 0)
    kept = abs(number) >> dropped | (abs(number) % (1 << dropped) != 0)
    return float(kept << dropped) * (-1 if number < 0 else 1)


def near_ties(width):
    rng = random.Random(width)
    ties = [
        (rng.getrandbits(precision) | 1 << precision | 1) << shift
        for precision in (3, 8, 11, 24, 53)
        for shift in range(0, width, 3)
    ]
    numbers = [tie + step for tie in [0, 1, *ties, 1 << width] for step in (-1, 0, 1)]
    return [number % (1 << width) for number in [*numbers, *[-number for number in numbers]]]


@pytest.mark.parametrize("result", ["f8E4M3FN", "bf16", "f16", "f32", "f64"])
@pytest.mark.parametrize("width", [1, 8, 32, 64, 128])
def test_integers_are_rounded_once(width, result):
    numbers = near_ties(width)
    operands, signature, prefix = [numbers], f"i{width} -> {result}", ""
    if width == 128:
        operands = [[n >> 64 for n in numbers], numbers]
        signature = f"i64 i64 -> {result}"
        prefix = """%high = arith.extui %a : i64 to i128
            %low = arith.extui %b : i64 to i128
            %c64 = arith.constant 64 : i128
            %shifted = arith.shli %high, %c64 : i128
            %whole = arith.ori %shifted, %low : i128\n"""
    for name, values in (
        ("uitofp", numbers),
        ("sitofp", [n - (n >> width - 1 << width) for n in numbers]),
    ):
        text = f"{prefix}arith.{name} {'%whole' if prefix else '%a'} : i{width} to {result}"
        expected = rounded(np.array([nearest(n, result) for n in values]), result)
        assert_same_floats(run_op(text, signature, *operands), expected, values)


@pytest.mark.parametrize("source", ["f4E2M1FN", "f8E5M2", "bf16", "f16", "f32", "f64"])
def test_floats_become_integers_toward_zero(source):
    a = np.concatenate([edge_floats(source), as_type(np.linspace(-300, 300, 999), source)])
    for name, result, low, high in (("fptosi", "i8", -129, 128), ("fptoui", "i64", -1, 2.0**64)):
        fits = a[(exact(a) > low) & (exact(a) < high)]
        found = run_op(
            f"arith.{name} %a : {{0}} to {{1}}", f"{source} -> {result}", fits, shape=(2,)
        )
        assert found.tolist() == [int(x) % (1 << width_of(result)) for x in exact(fits)]


@pytest.mark.parametrize("type", ["f80", "f128", "tf32"])
def test_types_that_no_gpu_has_are_refused(type):
    text = f"%wide = arith.extf %a : f16 to {type}\narith.truncf %wide : {type} to f16"
    with pytest.raises(
        drylane.DrylaneError, match=rf":\d+:\d+: error: device code cannot use {type}"
    ):
        drylane.compile(module_text(kernel_text(text, "f16 -> f16")), chipset="gfx942")


@pytest.mark.parametrize("type", ["f4E2M1FN", "f6E2M3FN"])
def test_long_vectors_are_converted_in_registers(type):
    small, wide = f"vector<32x{type}>", "vector<32xf32>"
    source = module_text(f"""gpu.func @k(%small: memref<2x{small}>, %wide: memref<2x{wide}>) kernel {{
        %id = gpu.thread_id x
        %a = memref.load %small[%id] : memref<2x{small}>
        %b = memref.load %wide[%id] : memref<2x{wide}>
        %x = arith.extf %a : {small} to {wide}
        %y = arith.truncf %b : {wide} to {small}
        memref.store %x, %wide[%id] : memref<2x{wide}>
        memref.store %y, %small[%id] : memref<2x{small}>
        gpu.return
    }}""")
    assert drylane.compile(source, "gfx942").kernels["k"].scratch == 0


def test_a_vector_of_integers_is_rounded_once():
    numbers = near_ties(32)
    found = run_op("arith.uitofp %a : {0} to {1}", "i32 -> bf16", numbers, shape=(2, 3))
    assert_same_floats(found, rounded(exact(numbers), "bf16"), numbers)
