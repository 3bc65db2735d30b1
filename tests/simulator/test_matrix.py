"""Every matrix instruction: matrices are laid out bit by bit, and the product must be NumPy's."""

import re

import ml_dtypes
import numpy as np
import pytest

from drylane import DrylaneError
from drylane.target import CHIPS
from drylane.target.matrix import GFX1250, MIXED, MIXED_FORMATS, instructions_of
from drylane.target.matrix_layouts import layout

from support.simulator import each_lane, intrinsic, kernel, run, run_clean, the_finding

DTYPES = {
    "f64": np.float64, "f32": np.float32, "xf32": np.float32, "f16": np.float16,
    "bf16": ml_dtypes.bfloat16, "i32": np.int32, "i8": np.int8, "i4": ml_dtypes.int4,
    "fp8": ml_dtypes.float8_e4m3fn, "bf8": ml_dtypes.float8_e5m2, "fp6": ml_dtypes.float6_e2m3fn,
    "bf6": ml_dtypes.float6_e3m2fn, "fp4": ml_dtypes.float4_e2m1fn,
}  # fmt: skip
FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}
SCALARS = {"float": "f32", "half": "f16", "double": "f64", "bfloat": "bf16"}
FLAGS = ("a_sign", "b_sign", "clamp", "a_negate", "b_negate", "a_reuse", "b_reuse", "opsel")
IMMEDIATES = {**dict.fromkeys(FLAGS, "i1"), "c_modifier": "i16"}


def mlir_type(llvm):
    count, name = re.fullmatch(r"(?:<(\d+) x )?(\w+)>?", llvm).groups()
    name = SCALARS.get(name, name)
    size = int(count or 1) * int(name.lstrip("bfi")) // 8
    return f"vector<{count}x{name}>" if count else name, size


def bit_places(found):
    return np.array(found.lanes)[:, None], np.array(found.offsets)[:, None] + np.arange(found.bits)


def bits_of(matrix, count):
    return np.unpackbits(matrix.reshape(-1, 1).view(np.uint8), 1, count=count, bitorder="little")


def registers(matrix, found, wave, size):
    bits, (lanes, places) = np.zeros((wave, 8 * size), np.uint8), bit_places(found)
    for copy in found.lane_copies:
        bits[lanes + copy, places] = bits_of(matrix, found.bits)
    return np.packbits(bits, 1, bitorder="little")


def matrix_in(rows, found, dtype):
    bits = np.unpackbits(rows, 1, bitorder="little")[bit_places(found)]
    return (
        np.ascontiguousarray(np.packbits(bits, 1, bitorder="little"))
        .view(dtype)
        .reshape(found.shape)
    )


def check(row, chip, wave, formats=("fp4", "bf8"), **flags):
    """What the instruction gives for random matrices, NumPy's product of them, and C."""
    rng, dtypes = np.random.default_rng(0), dict(DTYPES)
    if CHIPS[chip].has("fp8-fnuz"):
        dtypes |= FNUZ
    flags = {"a_sign": 1, "b_sign": 1, **flags}
    if row.a == MIXED:
        row = row.with_types(*formats)
        flags |= {
            f"{side}_format": MIXED_FORMATS.index(f) for side, f in zip("ab", formats, strict=True)
        }
    modifiers = {name: flags[name] for name in ("cbsz", "abid", "blgp", "opsel") if name in flags}
    inputs, numbers = {}, {}
    for role in ("a", "b", "c", "index", "a_scale", "b_scale"):
        if role not in row.operands:
            continue
        own = {"opsel": flags.get(f"{role[0]}_opsel", 0)} if "scale" in role else modifiers
        # A and B are laid out as if nothing were broadcast, and read back as the modifiers say.
        found = layout(row, role, wave, **({} if role in "ab" else own))
        if role in "abc":
            dtype, (type, size) = dtypes[getattr(row, role)], mlir_type(row.llvm_type(role, wave))
            matrix = rng.integers(-2, 3, found.shape).astype(dtype)
        else:
            size = 8 if row.scale_block == 16 else 4
            dtype, type = np.uint8, f"i{8 * size}"
            if role == "index":
                pairs = np.sort(
                    rng.permuted(np.tile(np.arange(4), (row.m, row.k // 4, 1)), axis=2)[..., :2]
                )
                matrix = pairs.astype(dtype).reshape(found.shape)
            else:
                matrix = rng.integers(126, 129, found.shape, dtype)
        inputs[role] = type, registers(matrix, found, wave, size)
        numbers[role] = matrix_in(inputs[role][1], layout(row, role, wave, **own), dtype).astype(
            float
        )
    a, b = numbers["a"], numbers["b"]
    if row.is_sparse:
        a = np.zeros((1, row.m, row.k))
        columns = np.arange(row.k // 2) // 2 * 4 + numbers["index"].astype(int)
        np.put_along_axis(a, columns, numbers["a"], 2)
    if row.scale_block:
        a = a * 2.0 ** (numbers["a_scale"] - 127).repeat(row.scale_block, 2)
        b = b * 2.0 ** (numbers["b_scale"] - 127).repeat(row.scale_block, 1)
    arguments, lines = {}, []
    for role in row.operands:
        if role in inputs:
            arguments[f"%{'abcdefh'[list(inputs).index(role)]}"] = inputs[role][0]
        else:
            type = arguments[f"%{role}"] = IMMEDIATES.get(role, "i32")
            lines.append(f"%{role} = llvm.mlir.constant({flags.get(role, 0)} : {type}) : {type}")
    result = mlir_type(row.llvm_type("d", wave))
    lines.append(
        "%product = " + intrinsic(row.intrinsic.removeprefix("llvm."), arguments, result[0])
    )
    lines.append(f"%r = llvm.freeze %product : {result[0]}")  # on gfx11 it may have unused halves
    rows = each_lane("\n".join(lines), list(inputs.values()), result, chipset=chip, wave=wave)
    found = matrix_in(rows, layout(row, "d", wave, **modifiers), dtypes[row.d]).astype(float)
    return found, a @ b, numbers["c"]


def modelled(row):
    return row.scheme != GFX1250 or not row.is_sparse


def row_named(name, chip):
    return next(row for row in instructions_of(CHIPS[chip]) if row.name == name)


TARGETS = [
    ("gfx90a", 64),
    ("gfx942", 64),
    ("gfx950", 64),
    ("gfx1100", 32),
    ("gfx1100", 64),
    ("gfx1201", 32),
    ("gfx1201", 64),
    ("gfx1250", 32),
]


@pytest.mark.parametrize("step", [7, pytest.param(1, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize(("chip", "wave"), TARGETS)
def test_the_product_is_numpys(chip, wave, step):
    for row in list(filter(modelled, instructions_of(CHIPS[chip])))[::step]:
        found, product, c = check(row, chip, wave)
        np.testing.assert_array_equal(found, product + c, row.name)


@pytest.mark.parametrize(
    ("chip", "wave", "name", "flags"),
    [
        ("gfx90a", 64, "mfma.f32.16x16x4f16", {"cbsz": 2, "abid": 3, "blgp": 3}),
        ("gfx942", 64, "smfmac.f32.16x16x32.f16", {"abid": 2}),
        (
            "gfx950",
            64,
            "mfma.scale.f32.32x32x64.f8f6f4",
            {"a_opsel": 3, "b_opsel": 1, "formats": ("fp6", "bf6")},
        ),
        ("gfx1100", 32, "wmma.f16.16x16x16.f16", {"opsel": 1}),
        ("gfx1250", 32, "wmma.scale16.f32.16x16x128.f8f6f4", {"a_opsel": 1}),
        ("gfx1250", 32, "wmma.scale.f32.32x16x128.f4", {"b_opsel": 1}),
    ],
)
def test_modifiers(chip, wave, name, flags):
    found, product, c = check(row_named(name, chip), chip, wave, **flags)
    np.testing.assert_array_equal(found, product + c)


@pytest.mark.parametrize(("cbsz", "abid", "words"), [(1, 0, "sources differ"), (1, 2, "a guess")])
def test_a_disputed_or_undefined_broadcast_is_noted(cbsz, abid, words):
    body = f"""%c = llvm.mlir.zero : vector<16xf32>
        %d = llvm.call_intrinsic "llvm.amdgcn.mfma.f32.16x16x1f32"(%f1, %f1, %c, %i{cbsz}, %i{abid}, %i0) : (f32, f32, vector<16xf32>, i32, i32, i32) -> vector<16xf32>"""
    assert words in run_clean(kernel("", body)).notes[-1]


def test_blgp_negates_doubles_on_cdna3():
    found, product, c = check(row_named("mfma.f64.16x16x4f64", "gfx942"), "gfx942", 64, blgp=5)
    np.testing.assert_array_equal(found, -product - c)


def wmma(a, b, c, signs, clamp):
    text = f"""%va = arith.constant dense<{a}> : vector<4xi32>
        %vb = arith.constant dense<{b}> : vector<4xi32>
        %r = llvm.call_intrinsic "llvm.amdgcn.wmma.i32.16x16x16.iu8"(%{signs[0]}, %va, %{signs[1]}, %vb, %a, %{clamp}) : (i1, vector<4xi32>, i1, vector<4xi32>, vector<8xi32>, i1) -> vector<8xi32>"""
    inputs = [("vector<8xi32>", np.full((32, 8), c, np.int32))]
    return set(
        each_lane(text, inputs, ("vector<8xi32>", 32), chipset="gfx1100").view(np.int32).ravel()
    )


def test_integer_signs_and_clamping():
    assert wmma(-1, -1, 0, ("true", "false"), "false") == {-255 * 16}
    assert wmma(-1, -1, 2**31 - 1, ("true", "true"), "false") == {-(2**31) + 15}
    assert wmma(-1, -1, 2**31 - 1, ("true", "true"), "true") == {2**31 - 1}


@pytest.mark.parametrize(
    ("format", "code", "scale"),
    [(0, 128, 2), (1, 0xFE, 114688), (1, 1, 2**-17), (2, 0x7E, 448), (2, 0, 0)],
)
def test_gfx1250s_formats_of_scales(format, code, scale):
    """The values are those of the CDNA5 manual's table. Every element of A and B is 1."""
    types = {"%a": "vector<8xi32>", "%b": "i32", "%c": "vector<8xf32>"}
    names = f"%i4 %a %i4 %a %none %c %i0 %i{format} %b %i0 %i{format} %b %false %false".split()
    types |= {"%none": "i16", "%false": "i1"}
    signature = ", ".join(types.get(name, "i32") for name in names)
    text = f"""%none = arith.constant 0 : i16
        %c = llvm.mlir.zero : vector<8xf32>
        %r = llvm.call_intrinsic "llvm.amdgcn.wmma.scale.f32.16x16x128.f8f6f4"({", ".join(names)}) : ({signature}) -> vector<8xf32>"""
    inputs = [
        ("vector<8xi32>", np.full((32, 32), 0x22, np.uint8)),
        ("i32", np.full((32, 4), code, np.uint8)),
    ]
    rows = each_lane(text, inputs, ("vector<8xf32>", 32), chipset="gfx1250")
    assert set(rows.view(np.float32).ravel()) == {128 * scale**2}


@pytest.mark.parametrize(
    ("chip", "product", "want"),
    [
        ("gfx950", "amdgpu.mfma 16x16x128 %v * %v + %c blgp = none : {v}, {v}, {c}", 128),
        ("gfx950", "amdgpu.scaled_mfma 16x16x128 (%least[0] * %v) * (%most[0] * %v) + %c : f8E8M0FNU, {v}, f8E8M0FNU, {v}, {c}", 128),
        ("gfx1250", "rocdl.wmma.scale.f32.16x16x128.f8f6f4 %w, %w, %c, %i0, %twos {{fmtA = 4 : i32, fmtB = 4 : i32}} : (vector<8xi32>, vector<8xi32>, {c}, i32, i32) -> {c}", 256),
    ],
)  # fmt: skip
def test_a_constant_scale_of_zero_may_mean_none(chip, product, want):
    """llc selects the unscaled MFMA for two zeros. The CDNA5 manual takes each by itself as 1."""
    count = 4 if chip == "gfx950" else 8
    v, c = "vector<32xf8E4M3FN>", f"vector<{count}xf32>"
    text = f"""%v = arith.constant dense<1.0> : {v}
        %w = arith.constant dense<0x22222222> : vector<8xi32>
        %least = arith.constant 0x00 : f8E8M0FNU
        %most = arith.constant 0xFE : f8E8M0FNU
        %twos = arith.constant 0x80808080 : i32
        %c = llvm.mlir.zero : {c}
        %r = {product.format(v=v, c=c)}"""
    rows = each_lane(text, [("i32", np.zeros(64, np.int32))], (c, 4 * count), chipset=chip)
    assert set(rows.view(np.float32).ravel()) == {want}


def test_xf32_keeps_ten_bits():
    text = """%c = arith.constant dense<0.0> : vector<4xf32>
        %r = amdgpu.mfma 16x16x8 %a * %a + %c {reducePrecision} blgp = none : vector<2xf32>, vector<2xf32>, vector<4xf32>"""
    a = np.full((64, 2), 1 + 2**-10 + 2**-12, np.float32)
    rows = each_lane(text, [("vector<2xf32>", a)], ("vector<4xf32>", 16))
    assert set(rows.view(np.float32).ravel()) == {8 * (1 + 2**-10) ** 2}


def test_rdna3_wants_the_same_inputs_in_both_halves():
    body = """%x = arith.uitofp %ti : i32 to f16
        %v = vector.broadcast %x : f16 to vector<16xf16>
        %c = arith.constant dense<0.0> : vector<8xf32>
        %d = amdgpu.wmma 16x16x16 %v * %v + %c : vector<16xf16>, vector<16xf16>, vector<8xf32> // here
        memref.store %d, %out[%t] // here"""
    text, out = kernel("%out: memref<32xvector<8xf32>>", body), np.zeros((32, 8), np.float32)
    finding = the_finding("undefined-behavior", text, out, chipset="gfx1100", block=32)
    assert "needs the same A" in finding.message


@pytest.mark.parametrize("opsel", [0, 1])
@pytest.mark.parametrize("element", [0, 1, 14, 15])
def test_the_halves_that_an_rdna3_wmma_leaves_are_undefined(opsel, element):
    body = f"""%v = arith.constant dense<1.0> : vector<16xf16>
        %d = amdgpu.wmma 16x16x16 %v * %v + %v {{subwordOffset = {opsel} : i32}} : vector<16xf16>, vector<16xf16>, vector<16xf16>
        %e = amdgpu.wmma 16x16x16 %v * %v + %d {{subwordOffset = {opsel} : i32}} : vector<16xf16>, vector<16xf16>, vector<16xf16>
        %x = vector.extract %e[{element}] : f16 from vector<16xf16>
        memref.store %x, %out[%t]"""
    out = np.zeros(32, np.float16)
    report = run(kernel("%out: memref<32xf16>", body), out, chipset="gfx1100", block=32)
    if element % 2 == opsel:
        assert not report.findings and (out == 33).all()
    else:
        assert [finding.kind for finding in report.findings] == ["uninitialized"]


def test_a_product_in_part_of_a_wave_reads_undefined_lanes():
    body = """%c = arith.constant dense<0.0> : vector<4xf32>
        %d = amdgpu.mfma 16x16x4 %f1 * %f1 + %c blgp = none : f32, f32, vector<4xf32> // here
        memref.store %d, %out[%t] // here"""
    text, out = kernel("%out: memref<64xvector<4xf32>>", body), np.zeros((64, 4), np.float32)
    run_clean(text, out)
    the_finding("undefined-behavior", text, out, block=48)


def test_a_layout_that_is_not_modelled_is_refused_by_name():
    row = row_named("swmmac.f32.16x16x64.f16", "gfx1250")
    a, b, c = (mlir_type(row.llvm_type(role, 32))[0] for role in "abc")
    body = f"""%a = llvm.mlir.zero : {a}
        %b = llvm.mlir.zero : {b}
        %c = llvm.mlir.zero : {c}
        %d = llvm.call_intrinsic "{row.intrinsic}"(%false, %a, %false, %b, %c, %i0, %false, %false) : (i1, {a}, i1, {b}, {c}, i32, i1, i1) -> {c}"""
    with pytest.raises(DrylaneError, match=r"does not model .*swmmac\.f32\.16x16x64\.f16"):
        run(kernel("", body), chipset="gfx1250", block=32, level="source")
