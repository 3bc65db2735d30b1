"""The math functions: their accuracy, their special values, and where their code comes from."""

import subprocess
import sys

import mpmath
import numpy as np
import pytest

import drylane
from drylane.codegen import device_libs

from support import ROOT, lacking
from support.arith import (
    all_pairs,
    as_type,
    assert_same_floats,
    edge_floats,
    exact,
    kernel_text,
    module_text,
    run_op,
)
from support.math_accuracy import FUNCTIONS, arguments, run_function, ulp_errors, worst_error

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RARE = {
    "acos": np.arccos,
    "acosh": np.arccosh,
    "asin": np.arcsin,
    "asinh": np.arcsinh,
    "atanh": np.arctanh,
    "cbrt": np.cbrt,
    "cosh": np.cosh,
    "sinh": np.sinh,
}


def compile_op(text, signature, shape=None, **options):
    source = module_text(kernel_text(text, signature, shape))
    return drylane.compile(source, chipset="gfx942", **options)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_f32_is_within_opencls_bound(name):
    error, at = worst_error(name, "f32", 1 << 14, ["downward", "upward"])
    assert error <= FUNCTIONS[name][1], at


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("type", ["f16", "bf16"])
def test_every_16_bit_argument_is_nearly_correctly_rounded(name, type):
    error, at = worst_error(name, type, 1 << 16, ["upward"])
    assert error <= 0.501, at


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", FUNCTIONS)
def test_f32_on_many_arguments(name):
    error, at = worst_error(name, "f32", 1 << 19)
    assert error <= FUNCTIONS[name][1], at


@pytest.mark.parametrize("name", ["sin", "cos", "tan", "erf", "log1p", "expm1"])
def test_the_reference_agrees_with_mpmath(name):
    x = exact(arguments(name, "f32", 100)[0])[::11]
    x = x[np.isfinite(x) & (x > -1) & (x < (700 if name == "expm1" else np.inf))]
    with mpmath.workprec(300):
        expected = [float(getattr(mpmath, name)(value)) for value in x]
    np.testing.assert_allclose(FUNCTIONS[name][0](x), expected, rtol=1e-14)


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - {"fpowi"}))
def test_zeros_infinities_and_nan_are_exact(name):
    values = edge_floats("f32")
    arrays = all_pairs(values) if name in ("atan2", "powf") else [values]
    expected = FUNCTIONS[name][0](*map(exact, arrays))
    is_special = ~np.isfinite(expected) | (expected == 0) | (abs(expected) == 1)
    found = run_function(name, "f32", *arrays, shape=(2, 2))
    assert_same_floats(found[is_special], expected[is_special], *[a[is_special] for a in arrays])


def test_whole_powers_that_f32_holds_are_exact():
    base, exponent = (grid.ravel() for grid in np.meshgrid(np.arange(-40.0, 41), np.arange(16)))
    fits = abs(base**exponent) < 2**24
    base, exponent = as_type(base[fits], "f32"), exponent[fits]
    expected = exact(base) ** exponent
    assert_same_floats(run_function("powf", "f32", base, as_type(exponent, "f32")), expected, base)
    assert_same_floats(run_function("fpowi", "f32", base, exponent), expected, base)


@pytest.mark.parametrize("type", ["f16", "f32", "f64"])
def test_integer_exponents_of_other_widths(type):
    base = as_type([-1, -1, -2, 0.5, -2, -2, 2], type)
    for exponent_type, big in (("i8", 126), ("i64", 1 << 60), ("index", 1 << 32)):
        exponents = [big, big + 1, big + 1, big, -big - 1, 3, -2]
        expected = [
            1,
            -1,
            -np.exp2(big + 1.0),
            np.exp2(-float(big)),
            -np.exp2(-big - 1.0),
            -8,
            0.25,
        ]
        text, signature = "math.fpowi %a, %b : {0}, {1}", f"{type} {exponent_type} -> {type}"
        found = run_op(text, signature, base, exponents, shape=(2,))
        assert_same_floats(found, as_type(expected, type), base, exponents)


def test_sincos_gives_both():
    x = as_type(np.linspace(-9, 9, 50), "f32")
    sine, cosine = run_op("math.sincos %a : {0}", "f32 -> f32 f32", x, shape=(2, 2))
    assert np.array_equal(sine, run_function("sin", "f32", x))
    assert np.array_equal(cosine, run_function("cos", "f32", x))


def test_small_floats_go_through_f32():
    x = as_type(np.linspace(-5, 5, 41), "f8E4M3FN")
    assert_same_floats(run_function("exp", "f8E4M3FN", x), as_type(np.exp(exact(x)), "f8E4M3FN"), x)


@pytest.mark.parametrize("type", ["bf16", "f16", "f32", "f64"])
def test_library_calls_name_the_right_function(type):
    x = as_type([0.25, 0.75, 1.5, 3], type)
    references = RARE | ({"tan": np.tan, "exp2": np.exp2} if type == "f64" else {})
    for name, reference in references.items():
        errors = ulp_errors(run_function(name, type, x), reference(exact(x)), type)
        assert errors.max() <= 2  # the library does not round correctly


def test_a_function_is_emitted_once_and_inlined_by_llvm():
    text = "%x = math.tan %a : {0}\nmath.tan %x : {0}"
    ir = compile_op(text, "f16 -> f16", (2, 2), emit="llvm").text
    assert ir.count("define internal") == 1 and ir.count("call float @__drylane_tan") == 8
    assert "s_swappc" not in compile_op(text, "f16 -> f16", (2, 2), emit="asm").text


def test_a_square_is_a_product():
    ir = compile_op(
        "%two = arith.constant 2.0 : f32\nmath.powf %a, %two : f32", "f32 -> f32", emit="llvm"
    ).text
    assert "fmul float" in ir and "__drylane" not in ir


def test_afn_selects_the_instruction():
    assert (
        "v_sin_f32" in compile_op("math.sin %a fastmath<afn> : f32", "f32 -> f32", emit="asm").text
    )
    assert (
        "v_sin_f32"
        not in compile_op("math.sin %a fastmath<nnan> : f32", "f32 -> f32", emit="asm").text
    )


@pytest.mark.parametrize(("name", "type"), [("sin", "f64"), ("exp2", "f64"), ("erfc", "f16")])
def test_the_library_is_needed_for_the_rest(name, type, tmp_path):
    text, signature = f"math.{name} %a : {type}", f"{type} -> {type}"
    with pytest.raises(drylane.DrylaneError, match=rf"'math.{name}'.*ocml\.bc") as caught:
        compile_op(text, signature, device_libs=tmp_path)
    assert caught.value.diagnostics[0].line == 8
    assert "rocm-device-libs" in str(caught.value)
    device_libs.find("ocml") or lacking("rocm-device-libs")
    assert compile_op(text, signature).hsaco[:4] == b"\x7fELF"


@pytest.mark.parametrize(
    "call",
    ["llvm.call @__ocml_tan_f32(%a) : (f32) -> f32", "llvm.intr.tan(%a) : (f32) -> f32"],
)
def test_the_llvm_dialect_gets_the_same_code(call, tmp_path):
    declaration = "llvm.func @__ocml_tan_f32(f32) -> f32"
    source = module_text(declaration, kernel_text(call, "f32 -> f32"))
    code = drylane.compile(source, chipset="gfx942", device_libs=tmp_path, emit="asm")
    assert code.text == compile_op("math.tan %a : f32", "f32 -> f32", emit="asm").text


@pytest.mark.exhaustive
def test_the_generator_agrees():
    subprocess.run([sys.executable, ROOT / "tools/generate_coefficients.py", "--check"], check=True)
