"""`convert-arith-to-amdgpu` keeps the values of conversions."""

import re

import numpy as np
import pytest

from support import arith, corpus_files, run_oracle
from support.arith import (
    as_type,
    assert_same_floats,
    every_value,
    exact,
    kernel_text,
    module_text,
    run_op,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EXTF, TRUNCF = "arith.extf %a : {0} to {1}", "arith.truncf %a : {0} to {1}"
SHAPES = [None, (), (1,), (2,), (4,), (3, 3)]


@pytest.fixture
def run_after(opt):
    """`run_op` on what a pass makes of the kernel, in which `gone` must no longer occur."""

    def run(flag, gone, *arguments, **options):
        def converted(source):
            text = opt(source, flag)
            assert not re.search(gone, text)
            return text

        return run_op(*arguments, rewrite=converted, **options)

    return run


def to_amdgpu(chip, *options):
    return f"--convert-arith-to-amdgpu={' '.join([f'chipset={chip}', *options])}"


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("type", "chip"), [("f8E4M3FNUZ", "gfx942"), ("f8E5M2", "gfx1201")])
def test_fp8_conversions_keep_their_values(run_after, type, chip, shape):
    flag, options = to_amdgpu(chip), {"chip": chip, "shape": shape}
    a = every_value(type)
    found = run_after(flag, "arith.extf.*f8", EXTF, f"{type} -> f16", a, **options)
    assert_same_floats(found, a, a)
    a = every_value("f16")[::61]
    found = run_after(flag, "arith.truncf", TRUNCF, f"f16 -> {type}", a, **options)
    assert_same_floats(found, as_type(exact(a), type), a)


@pytest.mark.parametrize("shape", [None, (3,)])
def test_f64_is_rounded_to_fp8_once(run_after, shape):
    tiny = 2.0**-40  # 1.125 and 1.375 are ties
    a = np.float64([1.125 + tiny, 1.375 - tiny, -1.125 - tiny, -1.375 + tiny, 1.125, 1.375])
    a = np.append(a, [1e300, -np.inf, np.nan, 1e-300, -0.0, 0.0])
    want = [1.25, 1.25, -1.25, -1.25, 1.0, 1.5, np.inf, -np.inf, np.nan, 0.0, -0.0, 0.0]
    options = {"chip": "gfx950", "shape": shape}
    found = run_after(to_amdgpu("gfx950"), "truncf.*f8", TRUNCF, "f64 -> f8E5M2", a, **options)
    assert_same_floats(found, want, a)


def test_saturation_spares_what_is_not_finite(run_after):
    a = np.float32([1e9, -1e9, 1.5, np.inf, -np.inf, np.nan])
    flag = to_amdgpu("gfx950", "saturate-fp8-truncf=true")
    found = run_after(flag, "arith.truncf", TRUNCF, "f32 -> f8E5M2", a, chip="gfx950", shape=(3,))
    assert_same_floats(found, [57344, -57344, *a[2:]], a)


@pytest.mark.parametrize("shape", SHAPES)
def test_halves_are_rounded_toward_zero_if_allowed(run_after, shape):
    a = np.random.default_rng(0).normal(0, 100, 99).astype("f4")
    flag = to_amdgpu("gfx90a", "allow-packed-f16-round-to-zero=true")
    found = run_after(flag, "arith.truncf", TRUNCF, "f32 -> f16", a, shape=shape)
    assert_same_floats(found, arith.rounded(exact(a), "f16", "toward_zero"), a)


@pytest.mark.parametrize("small", ["f8E4M3FN", "f4E2M1FN"])
@pytest.mark.parametrize(
    ("shape", "scale_shape"),
    [(None, None), ((), ()), ((3,), (3,)), ((19,), (1,)), ((2, 5), (2, 1)), ((2, 3), (1, 3))],
)
def test_scaling_keeps_its_values(run_after, small, shape, scale_shape):
    rng, scale, prefix = np.random.default_rng(0), "%b", ""
    a = rng.choice(every_value(small), (20, *(shape or ())))
    scales = as_type(2.0 ** rng.integers(-3, 4, a.shape), "f8E8M0FNU")
    used = scales
    if shape != scale_shape:
        part, ones = arith.shaped("f8E8M0FNU", scale_shape), [1] * len(shape)
        slicing = f"offsets = {[0] * len(shape)}, sizes = {list(scale_shape)}, strides = {ones}"
        prefix = f"%part = vector.extract_strided_slice %b {{{{{slicing}}}}} : {{1}} to {part}\n"
        prefix, scale = f"{prefix}%s = vector.broadcast %part : {part} to {{1}}\n", "%s"
        used = scales[(..., *map(slice, scale_shape))]
    product = as_type(exact(a) * exact(used), "f16").ravel()
    for name, signature, given, expected in (
        ("scaling_extf", f"{small} f8E8M0FNU -> f16", a.ravel(), product),
        ("scaling_truncf", f"f16 f8E8M0FNU -> {small}", product, a.ravel()),
    ):
        text = f"{prefix}arith.{name} %a, {scale} : {{0}}, {{1}} to {{2}}"
        arguments = text, signature, given, scales.ravel()
        found = run_after(to_amdgpu("gfx950"), name, *arguments, chip="gfx950", shape=shape)
        assert_same_floats(found, expected, given)


@pytest.mark.parametrize(
    ("chip", "text", "signature"),
    [
        ("gfx942", EXTF, "f8E4M3FN -> f32"),
        ("gfx950", TRUNCF, "f32 -> f8E4M3FNUZ"),
        ("gfx90a", TRUNCF, "f32 -> f16"),
        ("gfx950", "arith.truncf %a upward : {0} to {1}", "f32 -> f8E5M2"),
        ("gfx1201", "arith.scaling_extf %a, %b : {0}, {1} to {2}", "f8E5M2 f32 -> f32"),
        ("gfx950", "arith.scaling_extf %a, %b : {0}, {1} to {2}", "f6E2M3FN f32 -> f32"),
    ],
)
def test_what_the_instructions_would_get_wrong_stays(opt, chip, text, signature):
    source = module_text(kernel_text(text, signature))
    assert opt(source, to_amdgpu(chip)) == opt(source)


@pytest.mark.parametrize(
    "path",
    corpus_files("llvm/mlir/Conversion/ArithToAMDGPU/*", "llvm/mlir/Conversion/MathToROCDL/*"),
)
def test_upstream_reads_what_we_make_of_its_tests(opt, path):
    flags = ["--split-input-file", "--allow-unregistered-dialect"]
    for chip in ("gfx942", "gfx950"):
        passes = to_amdgpu(chip, "allow-packed-f16-round-to-zero=true"), "--convert-math-to-rocdl"
        run_oracle("mlir-opt-22", *flags, input=opt(path.read_text(), *flags, *passes))
