"""Sequences that LLVM makes of the instructions, against NumPy and the source simulator."""

from random import Random

import numpy as np
import pytest

import drylane

from support.alu.numbers import DTYPES, sample

THREADS, GROUPS = 256, 64


def elementwise(body, source, result):
    """`body` makes %r from %a and %b."""
    count = THREADS * GROUPS
    given, made = f"memref<{count}x{source}>", f"memref<{count}x{result}>"
    return f"""gpu.module @m {{
      gpu.func @k(%x: {given}, %y: {given}, %z: {made}) kernel {{
        %i = gpu.global_id x
        %a = memref.load %x[%i] : {given}
        %b = memref.load %y[%i] : {given}
        {body}
        memref.store %r, %z[%i] : {made}
        gpu.return
      }}
    }}"""


def outcome(text, chip, level, a, b):
    result = np.zeros_like(a)
    report = drylane.run(text, a, b, result, chipset=chip, grid=GROUPS, block=THREADS, level=level)
    assert not report.findings, report
    return result


def floats(type, seed):
    """Edge values, and then any bits."""
    dtype, random = np.dtype(DTYPES[type]), Random(seed)
    codes = np.frombuffer(
        random.randbytes(THREADS * GROUPS * dtype.itemsize), f"u{dtype.itemsize}"
    ).copy()
    codes[:2000] = [sample(random, type) for _ in range(2000)]
    return codes.view(dtype)


def assert_same(got, wanted):
    np.testing.assert_array_equal(got, wanted)
    assert (np.signbit(got) == np.signbit(wanted))[~np.isnan(wanted)].all()


@pytest.mark.parametrize("chip", ["gfx950", "gfx1201"])
@pytest.mark.parametrize("type", ["f16", "f32", "f64"])
def test_a_division_is_rounded_correctly(chip, type):
    a, b = floats(type, 1), floats(type, 2)
    info, tail = np.finfo(a.dtype), slice(-4000, None)
    with np.errstate(all="ignore"):
        # Quotients within a hair of a tie between two subnormals
        ties = np.random.default_rng(0).integers(0, 2 ** (info.nmant - 1), 4000) + 0.5
        b[tail] = np.random.default_rng(1).uniform(1, 2, 4000) * 2.0 ** (info.maxexp // 2)
        a[tail] = b[tail] * info.smallest_subnormal * ties
        wanted = a / b
    text = elementwise(f"%r = arith.divf %a, %b : {type}", type, type)
    assert_same(outcome(text, chip, "machine", a, b), wanted)


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_a_square_root_is_rounded_correctly(type):
    a = floats(type, 3)
    got = outcome(elementwise(f"%r = math.sqrt %a : {type}", type, type), "gfx950", "machine", a, a)
    with np.errstate(all="ignore"):
        assert_same(got, np.sqrt(a))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_an_integer_division(dtype):
    type, random = f"i{8 * np.dtype(dtype).itemsize}", np.random.default_rng(4)
    a, b = random.integers(1, np.iinfo(dtype).max, (2, THREADS * GROUPS), dtype)
    b = np.maximum(b >> random.integers(0, 8 * b.itemsize, b.size, dtype), 1)
    text = elementwise(f"%r = arith.divsi %a, %b : {type}", type, type)
    assert (outcome(text, "gfx1201", "machine", a, b) == a // b).all()


def _calls(name, signature, arguments, result, count):
    """The intrinsic with each value of its selector, which is `%n`."""
    kind = "i1" if count == 2 else "i32"
    return [
        f"""%n = llvm.mlir.constant({n} : {kind}) : {kind}
        %v = llvm.call_intrinsic "llvm.amdgcn.cvt.{name}"({arguments}) : ({signature.replace("N", kind)}) -> {result}"""
        + "\n%w = llvm.bitcast %v : " + result + (" to i32" if result != "vector<2xf32>" else " to i64")
        + ("\n%r = llvm.bitcast %w : i32 to i32" if result != "vector<2xf32>" else "\n%r = llvm.trunc %w : i64 to i32")
        for n in range(count)
    ]  # fmt: skip


SELECTED = [
    ("gfx942", "f32.fp8", "i32, N", "%a, %n", "f32", 4),
    ("gfx1201", "f32.bf8", "i32, N", "%a, %n", "f32", 4),
    ("gfx1201", "pk.f32.fp8", "i32, N", "%a, %n", "vector<2xf32>", 2),
    ("gfx1201", "pk.fp8.f32", "f32, f32, i32, N", "%f, %s, %b, %n", "i32", 2),
    ("gfx942", "sr.bf8.f32", "f32, i32, i32, N", "%f, %b, %b, %n", "i32", 4),
    ("gfx1201", "sr.fp8.f32", "f32, i32, i32, N", "%f, %b, %b, %n", "i32", 4),
    ("gfx950", "scalef32.f32.fp8", "i32, f32, N", "%a, %s, %n", "f32", 4),
    (
        "gfx950",
        "scalef32.f16.fp8",
        "vector<2xf16>, i32, f32, N, i1",
        "%h, %a, %s, %n, %t",
        "vector<2xf16>",
        4,
    ),
    ("gfx950", "scalef32.pk.f16.fp4", "i32, f32, N", "%a, %s, %n", "vector<2xf16>", 4),
    ("gfx950", "scalef32.pk.bf16.fp8", "i32, f32, N", "%a, %s, %n", "vector<2xbf16>", 2),
    ("gfx950", "scalef32.pk.fp4.f32", "i32, f32, f32, f32, N", "%b, %f, %s, %s, %n", "i32", 4),
    ("gfx950", "scalef32.sr.fp8.f32", "i32, f32, i32, f32, N", "%b, %f, %b, %s, %n", "i32", 4),
]
_VALUES = """%f = llvm.bitcast %a : i32 to f32
    %h = llvm.bitcast %b : i32 to vector<2xf16>
    %s = llvm.mlir.constant(2.5 : f32) : f32
    %t = llvm.mlir.constant(true) : i1
"""


@pytest.mark.parametrize("row", SELECTED, ids=lambda row: row[1])
def test_a_conversion_selects_the_bytes_that_the_source_simulator_does(row):
    chip, *call = row
    a, b = (
        np.random.default_rng(5)
        .integers(0, 0x7F, (2, 4 * THREADS * GROUPS), np.uint8)
        .view(np.int32)
    )
    a = a & 0x03777777 | 0x40000000
    for text in _calls(*call)[1:3]:
        kernel = elementwise(_VALUES + text, "i32", "i32")
        assert (
            outcome(kernel, chip, "machine", a, b) == outcome(kernel, chip, "source", a, b)
        ).all()
