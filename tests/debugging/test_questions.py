"""`watch`, `who` and `first_nan`, in both simulators."""

import json

import ml_dtypes
import numpy as np
import pytest

import drylane
from drylane.cli import main

from support import ROOT
from support.machine import kernel_text

EXAMPLES = ROOT / "examples"
SOFTMAX = EXAMPLES / "softmax.mlir"
LEVELS = [("gfx942", None), ("gfx942", "machine"), ("gfx1100", "machine"), ("gfx1201", "machine")]
each_level = pytest.mark.parametrize(("chip", "level"), LEVELS)


def line_of(text, source):
    source = source if isinstance(source, str) else source.read_text()
    return next(n for n, line in enumerate(source.splitlines(), 1) if text in line)


def kernel(body, arguments):
    return f"""gpu.module @m {{
      gpu.func @k({arguments}) kernel attributes {{known_block_size = array<i32: 128, 1, 1>}} {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %i = gpu.global_id x
        {body}
        gpu.return
      }}
    }}"""


def softmax(x=None, chipset="gfx942", **options):
    x = np.arange(256, dtype=np.float32).reshape(64, 4) / 8 if x is None else x
    return drylane.run(SOFTMAX, x, np.zeros_like(x), chipset=chipset, grid=1, **options)


@pytest.mark.parametrize("options", [{}, {"sanitize": False}, {"level": "source"}])
def test_a_watch_has_the_name_the_type_and_the_values(options):
    [watch] = softmax(watch=[line_of("math.exp", SOFTMAX)], watch_lanes=[9, 2], **options).watches
    assert (watch.name, watch.type, watch.lanes) == ("%weight", "f32", (2, 9))
    x = np.arange(256).reshape(64, 4) / 8
    np.testing.assert_allclose(watch.values, np.exp(x[[2, 9]].T), 1e-6)


def test_a_loop_shows_its_counter_what_it_carries_and_its_result():
    found = {w.name: w.values for w in softmax(watch=line_of("%total =", SOFTMAX)).watches}
    sums = np.cumsum(np.exp(np.arange(4) / 8))
    assert found["%i"][:, 0].tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(found["%sum"][:, 0], [0, *sums[:3]], 1e-6)
    np.testing.assert_allclose(found["%total"][:, 0], sums[3:], 1e-6)


UNEVEN = kernel(
    """%n = memref.load %counts[%i] : memref<?xindex>
       scf.for %turn = %c0 to %n step %c1 {
         %x = memref.load %a[%i, %turn] : memref<?x3xf32>
         %square = arith.mulf %x, %x : f32
         memref.store %square, %a[%i, %turn] : memref<?x3xf32>
       }""",
    "%counts: memref<?xindex>, %a: memref<?x3xf32>",
)


@each_level
def test_lanes_take_their_own_turns_in_the_chosen_workgroup(chip, level):
    counts, a = np.arange(512) % 4, np.arange(1536, dtype=np.float32).reshape(512, 3)
    want = np.ma.array(a**2, mask=np.arange(3) >= counts[:, None])[256:384].T
    launch = {"chipset": chip, "level": level, "grid": 4, "workgroups": [3, 2]}
    report = drylane.run(
        UNEVEN, counts, a, watch=[line_of("mulf", UNEVEN)], watch_workgroup=2, **launch
    )
    [watch] = [each for each in report.watches if each.type == "f32"]
    assert watch.workgroup == (2, 0, 0)
    assert watch.values.tolist() == want.tolist()
    assert str(watch).splitlines()[2].split() == ["0", "-", "-", "-"]


@pytest.mark.parametrize(
    ("element", "dtype"),
    [("bf16", ml_dtypes.bfloat16), ("f8E4M3FN", ml_dtypes.float8_e4m3fn), ("i8", np.int8)],
)
def test_vectors_keep_their_shape_and_element_type(element, dtype):
    memref = f"memref<128x2x4x{element}>"
    body = f"""%pad = ub.poison : {element}
      %v = vector.transfer_read %a[%i, %c0, %c0], %pad {{in_bounds = [true, true]}} : {memref}, vector<2x4x{element}>"""
    a, source = (
        (np.arange(1024).reshape(128, 2, 4) % 13 - 6).astype(dtype),
        kernel(body, f"%a: {memref}"),
    )
    [watch] = drylane.run(
        source, a, chipset="gfx950", grid=1, watch=[line_of("%v", source)]
    ).watches
    assert watch.values.dtype == dtype
    np.testing.assert_array_equal(watch.values[0], a)
    assert "[-6" in str(watch)


def test_an_undefined_value_is_masked():
    source = kernel(
        "%m = memref.alloca() : memref<1xi32, 5>\n%v = memref.load %m[%c0] : memref<1xi32, 5>", ""
    )
    [watch] = drylane.run(source, chipset="gfx942", grid=1, watch=[line_of("%v", source)]).watches
    assert watch.values.mask.all()


def assembly(body, chip="gfx942"):
    text = f'.amdgcn_target "amdgcn-amd-amdhsa--{chip}"\n{kernel_text(body, chip)}'
    first = line_of("test:", text) + 1
    watch = range(first, first + len(body.splitlines()))
    return drylane.run(text, grid=1, block=64, watch=watch)


def test_registers_are_read_as_the_mnemonic_says():
    body = """v_sub_u32 v1, v0, 3
              v_cvt_f64_i32 v[2:3], v1
              v_cvt_f32_i32 v4, v1
              v_cvt_pkrtz_f16_f32 v5, v4, 2.0
              v_cmp_gt_u32 vcc, 5, v0
              s_add_i32 s4, 5, -7"""
    watches, lane = assembly(body).watches, np.arange(64)
    assert [(each.name, each.type) for each in watches] == [
        ("v1", "u32"), ("v[2:3]", "f64"), ("v4", "f32"), ("v5", "f16"), ("vcc", "mask"), ("s4", "i32"),
    ]  # fmt: skip
    pairs = np.stack([lane - 3, lane * 0 + 2], 1)
    for watch, want in zip(watches[1:], [lane - 3, lane - 3, pairs, lane < 5, -2], strict=True):
        np.testing.assert_array_equal(watch.values[0], want)


def test_code_without_lines_is_watched_by_address():
    code = drylane.compile(SOFTMAX, "gfx942").output
    x = np.ones((64, 4), np.float32)
    profile = drylane.profile(code, x, x.copy(), grid=1, block=64)
    address = next(each.address for each in profile.instructions if "v_exp_f32" in each.text)
    [watch] = drylane.run(code, x, x.copy(), grid=1, block=64, watch=[hex(address)]).watches
    assert str(watch).startswith(f"address {address:#x}: watch: v")
    with pytest.raises(drylane.DrylaneError, match="no instruction for line 3"):
        drylane.run(code, x, x.copy(), grid=1, block=64, watch=[3])


@each_level
def test_who(chip, level):
    source = EXAMPLES / "transpose.mlir"
    a, b = np.zeros((2, 256, 256), np.float32)
    launch = {"chipset": chip, "level": level, "grid": (4, 8), "kernel": "direct"}
    who = ["1[70, 37]", ("%b", (200, 0)), ("a", 5), f"arg1[{70 * 256 + 37}]"]
    written, missed, read, flat = drylane.run(source, a, b, who=who, **launch).writers
    assert (written.workgroup, written.lane, written.writes) == ((2, 1, 0), 5 * 32 + 6, 1)
    assert written.line == line_of("%b[%column, %row]", source) and flat == written
    assert (missed.writes, read.writes, missed.lane) == (0, 0, None)
    assert str(missed) == "who: no lane wrote [200, 0] of argument 1 (%b)"


@each_level
def test_who_counts_atomics_and_sees_through_another_argument(chip, level):
    body = "%x = arith.constant 1 : i32\n%old = memref.atomic_rmw addi %x, %a[%i] : (i32, memref<?xi32>) -> i32"
    source, a = kernel(body, "%a: memref<?xi32>, %b: memref<?xi32>"), np.zeros(128, np.int32)
    [writer] = drylane.run(
        source, a, a[100:], chipset=chip, level=level, grid=1, who=(1, 3)
    ).writers
    assert (writer.lane, writer.writes) == (103, 1)


@each_level
def test_the_overflow_is_named_and_not_the_nan_that_follows(chip, level):
    x = np.ones((64, 4), np.float32)
    assert softmax(x, chip, level=level, first_nan=True).first_nan is None
    x[3, 0], x[37, 2] = np.nan, 100
    first = softmax(x, chip, level=level, first_nan=True).first_nan
    assert (first.lines, first.lanes) == ((line_of("math.exp", SOFTMAX),), (37,))


@each_level
@pytest.mark.parametrize(("element", "dtype"), [("f16", "f2"), ("f32", "f4"), ("f64", "f8")])
@pytest.mark.parametrize(
    ("op", "pair", "is_made"),
    [
        ("divf", (1, 0), True),
        ("divf", (0, 0), True),
        ("subf", (np.inf, np.inf), True),
        ("divf", (0, 3), False),
        ("addf", (np.inf, 1), False),
        ("mulf", (np.nan, 1), False),
    ],
)
def test_what_makes_a_nan(chip, level, element, dtype, op, pair, is_made):
    memref = f"memref<128x{element}>"
    body = f"""%x = memref.load %a[%i] : {memref}
               %y = memref.load %b[%i] : {memref}
               %z = arith.{op} %x, %y : {element}
               memref.store %z, %a[%i] : {memref}"""
    source, (a, b) = kernel(body, f"%a: {memref}, %b: {memref}"), np.ones((2, 128), dtype)
    a[77], b[77] = pair
    first = drylane.run(source, a, b, chipset=chip, level=level, grid=1, first_nan=True).first_nan
    assert (first and (first.lines, first.lanes)) == (
        ((line_of("%z =", source),), (77,)) if is_made else None
    )


@pytest.mark.parametrize("level", ["source", "machine"])
def test_a_matrix_product_passes_on_the_nan_of_another_lane(level):
    a, c = np.ones((128, 256), np.float16), np.zeros((128, 128), np.float32)
    a[5, 5] = np.nan
    launch = {"chipset": "gfx942", "grid": (1, 1), "level": level, "first_nan": True}
    assert drylane.run(EXAMPLES / "gemm.mlir", a, a, c, **launch).first_nan is None


@pytest.mark.parametrize("level", [None, "machine"])
def test_a_failed_assertion_has_the_answers(level):
    body = """%x = memref.load %a[%i] : memref<128xf32>
              %y = arith.mulf %x, %x : f32
              %z = arith.subf %y, %y : f32
              %ok = arith.cmpf ord, %z, %z : f32
              cf.assert %ok, "not finite"
              memref.store %z, %a[%i] : memref<128xf32>"""
    source, a = kernel(body, "%a: memref<128xf32>"), np.full(128, 1e30, np.float32)
    with pytest.raises(drylane.DrylaneError, match=r"(?s)not finite.*first-nan: \S*mul"):
        drylane.run(source, a, chipset="gfx942", level=level, grid=1, first_nan=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"watch": [1]}, "no op at line 1"),
        ({"watch": ["other.mlir:15"]}, "no op at line 15 of other.mlir"),
        ({"watch": [1.5]}, "watch takes LINE"),
        ({"watch": [15], "watch_lanes": range(1 << 60)}, "no lane 64"),
        ({"watch": [15], "watch_workgroup": 1}, "no workgroup 1"),
        ({"watch_lanes": [0]}, "but no line"),
        ({"who": "1[64,0]"}, r"shape \(64, 4\), and so no element \[64, 0\]"),
        ({"who": "z[0]"}, "no argument z is an array"),
        ({"who": [3]}, r"who takes ARG\[INDEX\]"),
    ],
)
def test_bad_questions(options, message):
    with pytest.raises(drylane.DrylaneError, match=message):
        softmax(**options)


def test_the_command_gives_strict_json(tmp_path, capsys):
    np.save(tmp_path / "x.npy", np.full((64, 4), 100, np.float32))
    flags = (
        "--chipset gfx942 --grid 1 --json --first-nan --watch 15 --watch-lanes 0,2-3 --who y[1,1]"
    )
    assert main(["run", str(SOFTMAX), str(tmp_path / "x.npy"), "zeros", *flags.split()]) == 0
    answer = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert answer["watches"][0]["values"] == [["inf"] * 3] * 4
    assert (answer["writers"][0]["lane"], answer["writers"][0]["writes"]) == (1, 2)
    assert answer["first_nan"]["lines"] == [15]


@pytest.mark.parametrize("level", [None, "machine"])
def test_an_atomic_sum_may_make_the_first_infinity(level):
    body = "%old = memref.atomic_rmw addf %x, %sum[%c0] : (f32, memref<1xf32>) -> f32"
    text, total = kernel(body, "%sum: memref<1xf32>, %x: f32"), np.zeros(1, np.float32)
    report = drylane.run(text, total, 1e37, chipset="gfx1100", level=level, first_nan=True)
    assert report.first_nan.lines == (line_of("atomic_rmw", text),)
