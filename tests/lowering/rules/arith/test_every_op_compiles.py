"""Every arith and math op, in every kind of type, gets through LLVM's back end."""

import itertools

import pytest

import drylane
from drylane.codegen import device_libs
from drylane.ir.registry import find_spec, op_names

from support import lacking
from support.arith import FLOATS, kernel_text, module_text, width_of
from support.kernels import after
from support.mlir import upstream_reprint

INTEGERS = ["i1", "i5", "i16", "i32", "i64", "i100", "index"]
SOME_FLOATS = ["f4E2M1FN", "f8E4M3FN", "bf16", "f16", "f32", "f64"]
LIBRARY_ONLY = {"acos", "acosh", "asin", "asinh", "atanh", "cbrt", "cosh", "sinh", "erfc"}
CHIPS = [
    "gfx600",
    "gfx803",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1030",
    "gfx1100",
    "gfx1201",
    "gfx1250",
]


def uses(name, is_vector, integers, floats, converted):
    """The text and the signature of each use of the op."""
    spec, short = find_spec(name), name.partition(".")[2]
    operands = ", ".join(["%a", "%b", "%c"][: len(spec.operands)])
    types = floats if "float" in spec.signature else integers
    fixed = [type for type in integers if type != "index"]
    growing = [(a, b) for a, b in itertools.product(fixed, repeat=2) if width_of(a) < width_of(b)]
    wider = [(a, b) for a in converted for b in FLOATS if width_of(a) < width_of(b) > 8]
    casts = {
        "extsi": growing,
        "extui": growing,
        "trunci": [pair[::-1] for pair in growing],
        "extf": wider,
        "scaling_extf": wider,
        "truncf": [pair[::-1] for pair in wider],
        "scaling_truncf": [pair[::-1] for pair in wider],
        "sitofp": list(itertools.product(fixed, floats)),
        "uitofp": list(itertools.product(fixed, floats)),
        "fptosi": list(itertools.product(floats, fixed)),
        "fptoui": list(itertools.product(floats, fixed)),
        "index_cast": [(type, "index") for type in fixed],
        "index_castui": [(type, "index") for type in fixed],
        "bitcast": [(type, f"i{width_of(type)}") for type in floats],
    }
    if short.startswith("scaling"):
        text = f"{name} %a, %b : {{0}}, {{1}} to {{2}}"
        return [(text, f"{a} f8E8M0FNU -> {b}") for a, b in casts[short]]
    if short in casts:
        modes = ["", "downward"] if short == "truncf" else [""]
        texts = [f"{name} %a {mode} : {{0}} to {{1}}" for mode in modes]
        return [(text, f"{a} -> {b}") for a, b in casts[short] for text in texts]
    results = "i1" if short.startswith("is") else "T " * len(spec.results)
    text, signature = {
        "constant": (f"arith.constant {'dense<0>' if is_vector else 0} : {{0}}", "-> T"),
        "cmpi": ("arith.cmpi slt, %a, %b : {0}", "T T -> i1"),
        "cmpf": ("arith.cmpf ult, %a, %b : {0}", "T T -> i1"),
        "select": ("arith.select %a, %b, %c : {0}, {1}", "i1 T T -> T"),
        "addui_extended": ("arith.addui_extended %a, %b : {0}, {3}", "T T -> T i1"),
        "clampf": ("math.clampf %a to [%b, %c] : {0}", "T T T -> T"),
        "fpowi": ("math.fpowi %a, %b : {0}, {1}", "T i64 -> T"),
    }.get(short, (f"{name} {operands} : {{0}}", "T " * len(spec.operands) + f"-> {results}"))
    return [(text, signature.replace("T", type)) for type in types]


def compile_all(names, chip, shape, *types, share=slice(None), **options):
    cases = [use for name in names for use in uses(name, shape, *types)][share]
    kernels = [kernel_text(*case, shape, name=f"k{i}") for i, case in enumerate(cases)]
    code = drylane.compile(module_text(*kernels), chipset=chip, **options)
    assert len(code.kernels) == len(cases) and code.hsaco[:4] == b"\x7fELF"


def test_without_a_device_library(tmp_path):
    names = [
        name for name in op_names("arith", "math") if name.partition(".")[2] not in LIBRARY_ONLY
    ]
    compile_all(names, "gfx942", None, ["i1", "i64"], ["bf16"], ["f8E5M2"], device_libs=tmp_path)


@pytest.mark.parametrize("options", [{}, {"opt_level": 0}, {"debug": True}])
@pytest.mark.parametrize("shape", [(2,), (3,), (16,)])
def test_bytes_are_truncated_to_nibbles(options, shape):
    text = "%x = arith.trunci %a overflow<nsw> : {0} to {1}\narith.muli %x, %x : {1}"
    source = module_text(kernel_text(text, "i8 -> i4", shape))
    assert drylane.compile(source, "gfx942", **options).hsaco


def test_a_remainder_of_extended_bf16s():
    text = """%x = arith.extf %a : bf16 to f32
        %y = arith.extf %b : bf16 to f32
        %z = arith.remf %x, %y : f32
        arith.truncf %z : f32 to bf16"""
    assert drylane.compile(module_text(kernel_text(text, "bf16 bf16 -> bf16")), "gfx942").hsaco


@pytest.mark.exhaustive
@pytest.mark.parametrize(("number", "chip"), list(enumerate(CHIPS)))
def test_every_type(number, chip):
    """Three chips share the cases of each shape."""
    device_libs.find("ocml") or lacking("rocm-device-libs")
    shape, share = [None, (3,), (4,)][number % 3], slice(number // 3, None, 3)
    compile_all(op_names("arith", "math"), chip, shape, INTEGERS, SOME_FLOATS, FLOATS, share=share)


@pytest.mark.parametrize(
    ("text", "signature"),
    [("math.tan %a : {0}", "f32 -> f32"), ("arith.truncf %a : {0} to {1}", "f32 -> f8E3M4")],
)
def test_unrolling_has_a_limit(text, signature):
    wide, result = (f"vector<4096x16x{type}>" for type in signature.split(" -> "))
    body = f"%a = arith.constant dense<1.0> : {wide}\n%r = {text.format(wide, result)}"
    with pytest.raises(drylane.DrylaneError, match=r":4:6: error: .* would unroll to"):
        drylane.compile(module_text(f"gpu.func @k() kernel {{\n{body}\ngpu.return\n}}"), "gfx942")


@pytest.mark.exhaustive
def test_upstream_reads_what_the_named_pass_makes():
    types = ["i1", "i64"], ["f8E4M3FN", "bf16"], ["f4E2M1FN"]
    cases = [use for name in op_names("arith", "math") for use in uses(name, True, *types)]
    kernels = [kernel_text(*case, (2, 1), name=f"k{i}") for i, case in enumerate(cases)]
    lowered = upstream_reprint(after("convert-gpu-to-rocdl{chipset=gfx950}", module_text(*kernels)))
    assert "= arith." not in lowered and "= math." not in lowered
