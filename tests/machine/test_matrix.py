"""Matrix instructions in machine code, against NumPy through the shared layouts."""

import zlib

import ml_dtypes
import numpy as np
import pytest

from drylane.support.diagnostics import DrylaneError
from drylane.target import Target
from drylane.target.matrix import (
    CDNA,
    ELEMENT_BITS,
    GFX1250,
    MIXED,
    MIXED_FORMATS,
    find_by_name,
    instructions_of,
)
from drylane.target.matrix_layouts import layout

from support.registers import run_on_registers

DTYPES = {
    "f64": np.float64, "f32": np.float32, "xf32": np.float32, "f16": np.float16,
    "bf16": ml_dtypes.bfloat16, "fp8": ml_dtypes.float8_e4m3fn, "bf8": ml_dtypes.float8_e5m2,
    "fp6": ml_dtypes.float6_e2m3fn, "bf6": ml_dtypes.float6_e3m2fn, "fp4": ml_dtypes.float4_e2m1fn,
    "i32": np.int32, "i8": np.int8, "i4": np.int8, "index": np.uint8, "scale": np.uint8,
}  # fmt: skip
FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}
FIRST = {"a": 8, "b": 24, "c": 40, "d": 72, "index": 104, "a_scale": 104, "b_scale": 106}
REGISTERS = 108


class Case:
    """One instruction on random small numbers, whose sums are exact. Tests change its parts."""

    def __init__(self, chip, name, wave=None, types=None, **layout_modifiers):
        self.chip, self.target = chip, Target.parse(chip, wave)
        self.wave, self.modifiers = self.target.wave, layout_modifiers
        row = find_by_name(name, self.target)
        self.row = row = row.with_types(*types) if types else row
        self.mnemonic = row.mnemonic(self.target.chip)
        self.first = FIRST | ({"c": FIRST["d"]} if row.is_sparse else {})
        self.random = random = np.random.default_rng(zlib.crc32(name.encode()))
        self.before = random.integers(0, 2**32, (REGISTERS, self.wave), np.uint32)
        self.values = {
            role: random.integers(-2, 3, self.layout(role).shape) * 1.0 for role in "abc"
        }
        if row.is_sparse:
            shape = self.layout("index").shape
            pairs = np.array([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)])
            self.values["index"] = pairs[random.integers(0, 6, np.prod(shape) // 2)].reshape(shape)
        for role in ("a_scale", "b_scale") if row.scale_block else ():
            self.values[role] = random.integers(125, 130, self.layout(role).shape)

    def layout(self, role):
        own = {"opsel": self.modifiers.get(role, 0)} if "scale" in role else self.modifiers
        return layout(self.row, role, self.wave, **{k: v for k, v in own.items() if "_" not in k})

    def dtype(self, role):
        name = getattr(self.row, role) if len(role) == 1 else role.split("_")[-1]
        return np.dtype((DTYPES | FNUZ if self.target.has("fp8-fnuz") else DTYPES)[name])

    def _bits_of(self, role):
        """The register, lane and bit of each bit of each element."""
        found = self.layout(role)
        offsets = np.array(found.offsets)[:, None] + np.arange(found.bits)
        return self.first[role] + offsets // 32, np.array(found.lanes)[:, None], offsets % 32

    def put(self, registers, role, values):
        dtype, (rows, lanes, places) = self.dtype(role), self._bits_of(role)
        values = values.astype(np.int64) if dtype.kind in "iu" else values
        codes = values.astype(dtype).view(f"u{dtype.itemsize}").reshape(-1, 1).astype(np.uint64)
        bits = np.unpackbits(registers.view(np.uint8), bitorder="little").reshape(-1, self.wave, 32)
        for copy in self.layout(role).lane_copies:
            bits[rows, lanes + copy, places] = (
                codes >> np.arange(rows.shape[1], dtype=np.uint64) & 1
            )
        return np.packbits(bits, bitorder="little").view(np.uint32).reshape(registers.shape)

    def get(self, registers, role):
        dtype, (rows, lanes, places) = self.dtype(role), self._bits_of(role)
        bits = (registers[rows, lanes] >> places & 1).astype(np.uint64)
        codes = (bits << np.arange(bits.shape[1], dtype=np.uint64)).sum(1)
        return codes.astype(f"u{dtype.itemsize}").view(dtype).reshape(self.layout(role).shape)

    def operand(self, role):
        file = "a" if role in "cd" and self.chip == "gfx908" else "v"
        first = self.first[role]
        last = (
            first + self.row.elements_per_lane(role, self.wave) * self.layout(role).bits // 32 - 1
        )
        return f"{file}[{first}:{last}]"

    def text(self, suffix="", c=None, scales=None):
        operands = [*map(self.operand, "dab"), c or self.operand("c")]
        if self.row.is_sparse:
            operands[3] = f"v{FIRST['index']}"
        if "a_scale" in self.values or scales:
            wide = self.row.scale_block == 16
            operands += scales or [f"v[{n}:{n + wide}]" for n in (104, 106)]
        if self.row.d == "i32" and self.row.scheme != CDNA and "neg_lo" not in suffix:
            suffix += " neg_lo:[1,1,0]"
        return f"{self.mnemonic} {', '.join(operands)} {suffix}"

    def run(self, text, **options):
        """D, as f64. `before` and `after` then have all registers."""
        for role, values in self.values.items():
            self.before = self.put(self.before, role, values)
        self.after, self.report = run_on_registers(text, self.target, self.before, **options)
        return self.get(self.after, "d").astype(np.float64)

    def product(self):
        a, b = self.values["a"], self.values["b"]
        if self.row.is_sparse:
            columns = np.arange(a.shape[2]) // 2 * 4 + self.values["index"]
            np.put_along_axis(
                a := np.zeros((1, self.row.m, self.row.k)), columns, self.values["a"], 2
            )
        if "a_scale" in self.values:
            a = a * 2.0 ** (self.values["a_scale"] - 127).repeat(self.row.scale_block, 2)
            b = b * 2.0 ** (self.values["b_scale"] - 127).repeat(self.row.scale_block, 1)
        return a @ b

    def check(self, suffix="", want=None, **operands):
        got = self.run(self.text(suffix, **operands))
        np.testing.assert_array_equal(
            got, self.product() + self.values["c"] if want is None else want
        )
        assert not self.report.findings


def every_instruction(chips):
    for chip, wave in chips:
        for row in instructions_of(Target.parse(chip).chip):
            if not row.is_tied and row.a != MIXED and not (row.is_sparse and row.scheme == GFX1250):
                yield chip, wave, row.name


SAMPLE = [
    ("gfx908", 64, "mfma.f32.32x32x2bf16"),
    ("gfx90a", 64, "mfma.f64.4x4x4f64"),
    ("gfx942", 64, "mfma.f32.16x16x16f16"),
    ("gfx942", 64, "mfma.f32.4x4x1f32"),
    ("gfx942", 64, "mfma.f32.32x32x16.fp8.bf8"),
    ("gfx942", 64, "smfmac.i32.16x16x64.i8"),
    ("gfx1100", 64, "wmma.f32.16x16x16.bf16"),
    ("gfx1201", 32, "swmmac.f16.16x16x32.f16"),
    ("gfx1201", 64, "wmma.i32.16x16x16.iu4"),
    ("gfx1250", 32, "wmma.bf16f32.16x16x32.bf16"),
    ("gfx1250", 32, "wmma.scale16.f32.32x16x128.f4"),
]
CHIPS = [(chip, 64) for chip in ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")]
CHIPS += [(chip, 32) for chip in ("gfx1100", "gfx1201", "gfx1250")]
REST = [
    pytest.param(*each, marks=pytest.mark.exhaustive)
    for each in every_instruction(CHIPS)
    if each not in SAMPLE
]


@pytest.mark.parametrize(("chip", "wave", "name"), SAMPLE + REST)
def test_the_product_is_numpys(chip, wave, name):
    Case(chip, name, wave).check()


def test_a_on_one_block_and_b_from_other_lanes():
    case = Case("gfx942", "mfma.f32.16x16x4f16")
    a, b, c = case.values.values()
    case.check("cbsz:2 abid:3 blgp:3", want=a[3] @ np.roll(b, -1, 0) + c)


def test_blgp_negates_f64_from_cdna3_on():
    case = Case("gfx942", "mfma.f64.16x16x4f64")
    case.check("neg:[1,0,1]", want=-case.product() - case.values["c"])


@pytest.mark.parametrize(
    ("chip", "name", "constant"),
    [
        ("gfx942", "mfma.f32.16x16x16f16", "0.5"),
        ("gfx942", "mfma.i32.16x16x32.i8", "-3"),
        ("gfx942", "mfma.f64.16x16x4f64", "-2.0"),
        ("gfx1100", "wmma.f32.16x16x16.f16", "1.0"),
        ("gfx1201", "wmma.bf16.16x16x16.bf16", "4.0"),
    ],
)
def test_c_may_be_a_constant(chip, name, constant):
    case = Case(chip, name)
    case.check(c=constant, want=case.product() + float(constant))


@pytest.mark.parametrize("first", [FIRST["a"], FIRST["c"], FIRST["c"] + 2, FIRST["c"] - 2])
def test_d_may_lie_over_a_source(first):
    case = Case("gfx942", "mfma.f32.16x16x4f32")
    case.first = FIRST | {"d": first}
    case.check()


def test_mfma_ignores_exec():
    case = Case("gfx942", "mfma.f32.16x16x16f16")
    got = case.run(f"s_mov_b64 exec, 1\n{case.text()}\ns_mov_b64 exec, -1")
    np.testing.assert_array_equal(got, case.product() + case.values["c"])


def test_neg_takes_each_half_of_a_and_b_and_the_sign_of_c():
    case = Case("gfx1201", "wmma.f32.16x16x16.f16")
    a, b, c = case.values.values()
    even, odd = np.resize([-1, 1], 16), np.resize([1, -1], 16)
    case.check("neg_lo:[1,0,1] neg_hi:[0,0,1]", want=a * even @ b - abs(c))
    case.check("neg_hi:[0,1,0]", want=a * odd @ b + c)


def test_opsel_writes_the_upper_halves_alone():
    case = Case("gfx1100", "wmma.f16.16x16x16.f16", opsel=1)
    case.check("op_sel:[0,0,1]")
    np.testing.assert_array_equal(case.after[72:80] & 0xFFFF, case.before[72:80] & 0xFFFF)


@pytest.mark.parametrize("clamp", ["", "clamp"])
def test_unsigned_a_and_overflow(clamp):
    case = Case("gfx1201", "wmma.i32.16x16x16.iu8")
    case.values["a"] += 200
    case.values["c"] = np.where(case.values["c"] < 0, -(2**31), 2**31 - 1)
    total = (case.product() + case.values["c"]).astype(np.int64)
    want = total.clip(-(2**31), 2**31 - 1) if clamp else total.astype(np.int32)
    case.check(f"neg_lo:[0,1,0] {clamp}", want=want)


@pytest.mark.parametrize(("chip", "kept"), [("gfx90a", 0), ("gfx942", 1)])
def test_gfx90a_flushes_subnormals(chip, kept):
    case = Case(chip, "mfma.f32.16x16x16f16")
    case.values["a"] *= 2.0**-20
    case.check(want=kept * case.product() + case.values["c"])


@pytest.mark.parametrize(
    ("chip", "name", "suffix", "modifiers"),
    [
        ("gfx942", "smfmac.f32.16x16x32.f16", "abid:3", {"abid": 3}),
        ("gfx1201", "swmmac.f16.16x16x32.f16", "index_key:1", {"opsel": 1}),
    ],
)
def test_a_register_has_several_sets_of_indices(chip, name, suffix, modifiers):
    Case(chip, name, **modifiers).check(suffix)


def mixed_formats(a, b):
    return f"cbsz:{MIXED_FORMATS.index(a)} blgp:{MIXED_FORMATS.index(b)}"


@pytest.mark.parametrize("element", MIXED_FORMATS)
def test_every_code_of_a_small_float(element):
    case = Case("gfx950", "mfma.scale.f32.16x16x128.f8f6f4", types=(element, "fp4"))
    del case.values["a_scale"], case.values["b_scale"]
    case.mnemonic = case.mnemonic.replace("_scale", "")
    check_codes(case, mixed_formats(element, "fp4"))


@pytest.mark.parametrize("name", ["fp8.bf8", "bf8.fp8"])
def test_every_fnuz_code(name):
    check_codes(Case("gfx942", f"mfma.f32.32x32x16.{name}"), "")


def check_codes(case, suffix):
    """Each row of A has one code, so that a NaN hides no other."""
    codes = np.arange(256, dtype=np.uint8) % np.uint16(2 ** ELEMENT_BITS[case.row.a])
    numbers = np.unique(codes).astype(np.uint8).view(case.dtype("a")).astype(np.float64)
    case.values["b"][:] = 1
    case.values["c"][:] = 0
    for some in numbers.reshape(-1, case.row.m):
        case.values["a"][:] = 0
        case.values["a"][0, :, 5] = some
        case.check(suffix, want=np.broadcast_to(some[:, None], case.values["c"].shape))


@pytest.mark.parametrize("shape", ["16x16x128", "32x32x64"])
def test_mfma_scales_come_from_the_chosen_bytes(shape):
    name, types = f"mfma.scale.f32.{shape}.f8f6f4", ("fp6", "fp8")
    case = Case("gfx950", name, types=types, a_scale=1, b_scale=2)
    case.values["a_scale"] += 125  # alone, it would overflow an f32
    case.values["b_scale"] -= 125
    case.check(f"op_sel:[1,0,0] op_sel_hi:[0,1,0] {mixed_formats(*types)}")


WMMA_FORMATS = "matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_BF6"


def test_wmma_scales_come_from_the_chosen_lanes_in_their_format():
    case = Case("gfx1250", "wmma.scale.f32.16x16x128.f8f6f4", types=("fp4", "bf6"), b_scale=1)
    want = case.product() + case.values["c"]
    case.values["a_scale"] = case.values["a_scale"] - 127 + 7 << 3
    scales = "matrix_b_scale:MATRIX_SCALE_ROW1 matrix_a_scale_fmt:MATRIX_SCALE_FMT_E4M3"
    case.check(f"{WMMA_FORMATS} {scales}", want=want)


def test_a_scalar_scale_is_its_low_byte_and_a_constant_zero_is_one():
    case = Case("gfx1250", "wmma.scale.f32.16x16x128.f8f6f4", types=("fp4", "bf6"))
    case.values["a_scale"][:], case.values["b_scale"][:] = 0x81, 0x7F
    got = case.run("s_mov_b32 s8, 0x01020381\n" + case.text(WMMA_FORMATS, scales=["s8", "0"]))
    np.testing.assert_array_equal(got, case.product() + case.values["c"])


def test_rounding_is_noted():
    case = Case("gfx942", "mfma.f32.16x16x16f16")
    case.check()
    assert "summed in f32" in str(case.report.notes)


def test_gfx1250s_sparse_products_are_refused():
    text = "v_swmmac_f32_16x16x64_f16 v[72:79], v[8:15], v[24:39], v104"
    with pytest.raises(DrylaneError, match="does not model v_swmmac_f32_16x16x64_f16"):
        run_on_registers(text, Target.parse("gfx1250"), np.zeros((REGISTERS, 32), np.uint32))


def test_rdna3_needs_the_same_inputs_in_both_halves_of_the_wave():
    case = Case("gfx1100", "wmma.f32.16x16x16.f16")
    case.run(f"v_mov_b32 v25, v0\n{case.text()}")
    (finding,) = case.report.findings
    assert finding.kind == "undefined-behavior"
    assert "needs the same B in each 16 lanes, but these differ: lanes 16-31" in finding.message
