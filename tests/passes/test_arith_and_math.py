"""The passes and the canonical patterns of arith and math."""

import re

import numpy as np
import pytest

import drylane
from drylane.cli import main

from support import arith, corpus_files, run_oracle
from support.arith import (
    all_pairs,
    as_type,
    assert_same_floats,
    edge_floats,
    every_value,
    exact,
    kernel_text,
    module_text,
    run_op,
)
from support.mlir import upstream_reprint

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EXTF, TRUNCF = "arith.extf %a : {0} to {1}", "arith.truncf %a : {0} to {1}"
SHAPES = [None, (), (1,), (2,), (4,), (3, 3)]


@pytest.fixture
def opt(tmp_path, capsys):
    def run(text, *flags):
        (tmp_path / "in.mlir").write_text(text)
        assert main(["opt", str(tmp_path / "in.mlir"), *flags]) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    return run


@pytest.fixture
def run_after(opt, monkeypatch):
    """`run_op` on what a pass makes of the kernel, in which `gone` must no longer occur."""

    def run(flag, gone, *arguments, **options):
        def converted(*kernels):
            text = opt(module_text(*kernels), flag)
            assert not re.search(gone, text)
            return text

        with monkeypatch.context() as patch:
            patch.setattr(arith, "module_text", converted)
            return run_op(*arguments, **options)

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


def every_math_function():
    unary = "absf acos asinh cbrt ceil cos erf exp exp2 expm1 floor log log10 log1p log2 round rsqrt sin sqrt tan tanh trunc"
    uses = [f"math.{name} %x : T" for name in unary.split()]
    uses += [f"{name} %x, %x : T" for name in ("math.atan2", "math.powf", "arith.remf")]
    uses += ["math.fpowi %x, %n : T, i32", "math.clampf %x to [%x, %x] : T"]
    functions = [
        f"func.func @f{i}_{type}(%x: T, %n: i32) -> T {{\n%y = {use}\nreturn %y : T\n}}".replace(
            "T", type
        )
        for i, use in enumerate(uses)
        for type in ("bf16", "f16", "f32", "f64")
    ]
    return module_text(*functions)


@pytest.mark.parametrize("name", ["convert-math-to-rocdl", "convert-gpu-to-rocdl"])
def test_the_same_library_calls_as_upstream(opt, name):
    source, flag = every_math_function(), f"--{name}=chipset=gfx942"
    ours, theirs = upstream_reprint(opt(source, flag)), upstream_reprint(source, flag)
    calls = re.compile(r"llvm\.call @__ocml\w+|rocdl\.fmed3").findall
    assert calls(ours) == calls(theirs)
    if name == "convert-math-to-rocdl":
        assert re.findall(r"= math\.\w+", ours) == re.findall(r"= math\.\w+", theirs)


# canonicalize


def returning(lines, type):
    arguments = "%x: i32, %y: i32, %c: i1, %n: index, %f: f32, %h: f16, %v: vector<2xi8>"
    body = "\n".join(lines.split("; "))
    return f"func.func @f({arguments}) -> {type} {{\n{body}\nreturn %r : {type}\n}}"


def constants(type, *values):
    return "".join(f"%k{i} = arith.constant {value} : {type}; " for i, value in enumerate(values))


LIKE_UPSTREAM = [
    *[
        (constants("i8", -77, 5) + f"%r = arith.{name} %k0, %k1 : i8", "i8")
        for name in ("addi", "muli", "divui", "remsi", "ceildivsi", "floordivsi", "shrui", "maxui")
    ],
    *[
        (constants("f16", "0.1", "-3.0") + f"%r = arith.{name} %k0, %k1 : f16", "f16")
        for name in ("addf", "subf", "mulf", "divf", "remf", "maximumf", "minnumf")
    ],
    *[
        (constants("i32", number) + f"%r = arith.{name} {operands} : i32", "i32")
        for name, number in (("addi", 0), ("muli", 1), ("muli", 0), ("andi", -1), ("ori", 9))
        for operands in ("%x, %k0", "%k0, %x")
    ],
    *[(f"%r = arith.{name} %x, %x : i32", "i32") for name in ("subi", "xori", "andi", "minsi")],
    *[(f"%r = arith.cmpi {predicate}, %x, %x : i32", "i1") for predicate in ("sle", "ult", "ne")],
    *[
        (constants("f32", value) + f"%r = arith.{name} %f, %k0 : f32", "f32")
        for name, value in (("addf", "-0.0"), ("addf", "0.0"), ("subf", "0.0"), ("mulf", "1.0"))
    ],
    (constants("i32", 1) + "%r = arith.remui %x, %k0 : i32", "i32"),
    (constants("i32", 7, 0) + "%r = arith.divsi %k0, %k1 : i32", "i32"),
    (
        constants("i32", 3, 4) + "%s = arith.addi %x, %k0 : i32; %r = arith.addi %s, %k1 : i32",
        "i32",
    ),
    (
        constants("vector<2xi8>", "dense<[1, 100]>", "dense<3>")
        + "%r = arith.muli %k0, %k1 : vector<2xi8>",
        "vector<2xi8>",
    ),
    (
        constants("vector<2xi8>", "dense<[0, 1]>") + "%r = arith.muli %v, %k0 : vector<2xi8>",
        "vector<2xi8>",
    ),
    (constants("i8", -1, 1) + "%r = arith.cmpi ugt, %k0, %k1 : i8", "i1"),
    (constants("f32", "1.0", "2.0") + "%r = arith.cmpf ule, %k0, %k1 : f32", "i1"),
    (constants("i8", -2) + "%r = arith.extui %k0 : i8 to i32", "i32"),
    (constants("i8", -2) + "%r = arith.index_cast %k0 : i8 to index", "index"),
    (constants("i8", -2) + "%r = arith.sitofp %k0 : i8 to f16", "f16"),
    (constants("i8", -2) + "%r = arith.uitofp %k0 : i8 to f16", "f16"),
    (constants("i32", -1090519040) + "%r = arith.bitcast %k0 : i32 to f32", "f32"),
    (constants("f32", "-2.75") + "%r = arith.fptosi %k0 : f32 to i8", "i8"),
    (constants("f32", "300.0") + "%r = arith.fptosi %k0 : f32 to i8", "i8"),
    (constants("f32", "1.5") + "%r = arith.truncf %k0 : f32 to f8E5M2", "f8E5M2"),
    (constants("f32", "0.1") + "%r = arith.truncf %k0 : f32 to f16", "f16"),
    ("%k = arith.constant false; %r = arith.select %k, %x, %y : i32", "i32"),
    ("%r = arith.select %c, %f, %f : f32", "f32"),
    ("%s = arith.addi %x, %y : i32; %r = arith.subi %s, %x : i32", "i32"),
    ("%s = arith.index_cast %x : i32 to index; %r = arith.index_cast %s : index to i32", "i32"),
    ("%s = arith.extsi %x : i32 to i64; %r = arith.trunci %s : i64 to i32", "i32"),
    ("%s = arith.extui %c : i1 to i8; %r = arith.extsi %s : i8 to i32", "i32"),
    ("%s = arith.extf %h : f16 to f32; %r = arith.truncf %s : f32 to f16", "f16"),
    ("%s = arith.negf %f : f32; %r = arith.negf %s : f32", "f32"),
    ("%r = arith.index_cast %n : index to i64", "i64"),
]


def test_canonicalize_agrees_with_upstream(opt):
    source = "\n// -----\n".join(returning(*case) for case in LIKE_UPSTREAM)
    split = "--split-input-file"
    ours = upstream_reprint(opt(source, split, "--canonicalize"), split)
    theirs = upstream_reprint(source, split, "--canonicalize")
    assert ours.split("// -----") == theirs.split("// -----")


def test_a_cast_through_fewer_bits_stays(opt):
    lines = "%s = arith.index_cast %n : index to i8; %r = arith.index_cast %s : i8 to index"
    assert opt(returning(lines, "index"), "--canonicalize").count("arith.index_cast") == 2


@pytest.mark.parametrize("type", ["f4E2M1FN", "f8E4M3FNUZ", "f8E8M0FNU", "bf16", "f64"])
@pytest.mark.parametrize("name", ["addf", "mulf", "divf", "remf", "minimumf"])
def test_folding_floats_changes_no_value(opt, type, name):
    """Each pair is folded by itself, since one that cannot be would keep a whole vector."""
    pairs = list(
        zip(*[a.view(f"u{a.itemsize}")[::7] for a in all_pairs(edge_floats(type))], strict=True)
    )
    lines = [
        f"%x{i} = arith.constant {x:#x} : {type}\n%y{i} = arith.constant {y:#x} : {type}\n"
        f"%z{i} = arith.{name} %x{i}, %y{i} : {type}"
        for i, (x, y) in enumerate(pairs)
    ]
    lines.append(f"vector.from_elements {', '.join(f'%z{i}' for i in range(len(pairs)))} : {{1}}")
    source = module_text(kernel_text("\n".join(lines), f"i8 -> {type}", (len(pairs),)))
    folded, results = opt(source, "--canonicalize"), []
    assert folded.count(f"arith.{name}") < len(pairs)
    for text in (source, folded):
        dtype = np.dtype(arith.FLOATS[type])
        out = np.zeros((1, len(pairs)), f"i{dtype.itemsize}")
        drylane.run(text, np.zeros(out.shape, "i1"), out, chipset="gfx90a", block=(1, 1, 1))
        results.append(out.ravel().view(dtype))
    assert_same_floats(*results, pairs)
