"""MLIR runs as its source and as its machine code, and the two are held to each other."""

import numpy as np
import pytest

import drylane
from drylane.cli import main

from support import corpus_path
from support.corpus_entries import entries
from support.simulator import ints, kernel, marked_lines, run, run_clean, the_finding
from workloads.corpus import agree, arrays, launch

FLOATS = "%a: memref<64xf32>, %out: memref<64xf32>"
SELECT_ONE = kernel(
    FLOATS,
    """%x = memref.load %a[%t]
    %y = memref.load %out[%t]
    %other = arith.cmpf one, %x, %f1000 : f32
    %r = arith.select %other, %y, %f1000 : f32
    memref.store %r, %out[%t] // here""",
)


def with_a_nan():
    a = np.ones(64, np.float32)
    a[5] = np.nan
    return a, np.zeros(64, np.float32)


def test_a_miscompile_names_the_element_the_values_and_the_store(monkeypatch):
    run_clean(SELECT_ONE, *with_a_nan())
    monkeypatch.setenv("DRYLANE_WITHOUT_WORKAROUNDS", "all")
    a, out = with_a_nan()
    finding = the_finding("miscompile", SELECT_ONE, a, out)
    assert "leaves nan" in finding.message and "element [5] of argument 1 (%out)" in finding.message
    assert "gives 1000.0" in finding.message and finding.offset == 20
    assert np.isnan(out[5])
    for options, is_wrong in (
        ({"level": "source"}, False),
        ({"level": "machine"}, True),
        ({"sanitize": False}, True),
    ):
        a, out = with_a_nan()
        run_clean(SELECT_ONE, a, out, **options)
        assert np.isnan(out[5]) == is_wrong


@pytest.mark.parametrize(
    "lines",
    [
        "%p = arith.mulf %x, %x fastmath<contract> : f32\n%r = arith.subf %p, %x fastmath<contract> : f32\nmemref.store %r, %out[%t]",
        "%r = arith.divf %f3, %x fastmath<fast> : f32\nmemref.store %r, %out[%t]",
        "%zero = arith.subf %x, %x : f32\n%r = arith.divf %zero, %zero : f32\nmemref.store %r, %out[%t]",
        "%old = memref.atomic_rmw addf %x, %out[%c0] : (f32, memref<64xf32>) -> f32",
        "%old = memref.atomic_rmw addf %x, %a[%c0] : (f32, memref<64xf32>) -> f32\n%p = arith.cmpi eq, %g, %c1 : index\nscf.if %p { memref.store %old, %out[%t] }",
        "%u = llvm.mlir.undef : f32\n%r = llvm.freeze %u : f32\nmemref.store %r, %out[%t]",
    ],
)  # fmt: skip
def test_what_the_source_leaves_open_is_no_miscompile(lines):
    text = kernel(f"{FLOATS}, %in: memref<64xf32>", f"%x = memref.load %in[%t]\n{lines}")
    given = 1 + np.random.default_rng(0).random((3, 64), np.float32) / 1000
    report = run(text, *given, grid=1 + ("atomic" in lines))
    assert not report.findings, report


@pytest.mark.parametrize("entry", entries("wrong-code"))
def test_the_faults_of_llvm_are_worked_around(entry):
    arguments, wants = arrays(entry)
    path, level = corpus_path(f"{entry['stem']}.mlir"), entry.get("opt_level", 2)
    try:
        report = drylane.run(path, *arguments, **launch(entry), opt_level=level)
    except drylane.DrylaneError as error:
        assert entry.get("may_refuse"), error
    else:
        assert not report.findings and agree(entry, arguments, wants), report


def test_a_bare_barrier_does_not_wait_for_lds():
    body = """%other = arith.xori %t, %c64 : index
        memref.store %ti, %tile[%t] // here
        rocdl.s.barrier.signal id = -1
        rocdl.s.barrier.wait id = -1
        %x = memref.load %tile[%other] // here
        memref.store %x, %out[%t]"""
    text = kernel("%out: memref<128xi32>", body, "%tile: memref<128xi32, LDS>")
    finding = the_finding("missing-wait", text, ints(128), chipset="gfx1201", block=128)
    assert "s_wait_dscnt 0" in str(finding) and finding.instruction.startswith("ds_load")


COUNT = kernel("%out: memref<?xi32>", "memref.store %ti, %out[%t] // here")


@pytest.mark.parametrize("sanitize", [True, False])
@pytest.mark.parametrize(
    ("options", "reason"),
    [({"chipset": "gfx940"}, "no back end"), ({"chipset": "gfx803"}, "gfx9 and later"), ({"block": 512}, "512 threads")],
)  # fmt: skip
def test_without_machine_code_the_source_runs_alone(options, reason, sanitize):
    out = ints(options.get("block", 64))
    note = run_clean(COUNT, out, sanitize=sanitize, **options).notes[-1]
    assert note.startswith("only the source ran") and reason in note
    assert (out == np.arange(len(out))).all()
    with pytest.raises(drylane.DrylaneError, match=reason):
        run(COUNT, out, level="machine", **options)


def test_inline_assembly_runs_as_machine_code_alone():
    body = '%r = llvm.inline_asm "v_lshl_add_u32 $0, $1, 1, 5", "=v,v" %ti : (i32) -> i32\nmemref.store %r, %out[%t]'
    out = ints(64)
    report = run_clean(kernel("%out: memref<64xi32>", body), out)
    assert report.notes[0].startswith("only the machine code ran")
    assert (out == 2 * np.arange(64) + 5).all()


def test_a_fault_that_both_levels_see_is_one_finding():
    the_finding("out-of-bounds", COUNT, ints(60))


def test_a_code_reports_at_the_lines_of_its_mlir():
    code = drylane.compile(COUNT, "gfx1100")
    (finding,) = drylane.run(code, ints(60), block=64).findings
    assert (finding.lines, finding.buffer) == (marked_lines(COUNT), "argument 0 (%out)")
    assert "memref.store" in str(finding) and finding.instruction.startswith("global_store")


def test_a_trap_in_a_code_has_its_message():
    text = kernel(
        "%n: i32", '%ok = arith.cmpi ult, %ti, %n : i32\ncf.assert %ok, "too few" // here'
    )
    with pytest.raises(drylane.DrylaneError, match=r"too few.*lanes 9-63") as caught:
        drylane.run(drylane.compile(text, "gfx942"), 9, block=64)
    assert (caught.value.diagnostics[0].line,) == marked_lines(text)


def test_the_command_takes_the_level_and_the_options_of_compile(tmp_path, capsys):
    (path := tmp_path / "k.mlir").write_text(COUNT)
    flags = [
        "--chipset",
        "gfx90a",
        "--block",
        "64",
        "--level",
        "machine",
        "-O0",
        "--index-bits",
        "32",
    ]
    assert main(["run", str(path), "zeros:63", *flags]) == 1
    assert "note: at address" in capsys.readouterr().err


def test_an_unfenced_exchange_of_approximate_values_is_a_race():
    body = """%x = memref.load %a[%t]
        memref.store %x, %l[%t]
        gpu.barrier
        %square = arith.mulf %x, %x fastmath<fast> : f32
        %other = arith.xori %t, %c1 : index
        memref.store %square, %l[%other] // here
        %y = memref.load %l[%t] // here
        memref.store %y, %out[%t]"""
    text = kernel(FLOATS, body, "%l: memref<64xf32, 3>")
    the_finding("race", text, np.arange(64, dtype=np.float32), np.zeros(64, np.float32))


def test_poison_keeps_its_cause_through_lds():
    body = """%x = arith.shli %ti, %ti : i32 // here
        memref.store %x, %l[%t]
        gpu.barrier
        %other = arith.subi %c63, %t : index
        %y = memref.load %l[%other]
        memref.store %y, %out[%t] // here"""
    text = kernel("%out: memref<64xi32>", body, "%l: memref<64xi32, 3>")
    assert "shifts by 32" in the_finding("undefined-behavior", text, ints(64)).message


def test_a_matrix_product_that_vanishes_is_held_to_zero(monkeypatch):
    monkeypatch.setenv("DRYLANE_WITHOUT_WORKAROUNDS", "all")
    path, out = corpus_path("wrong-code/scale_zero_late.mlir"), np.zeros((64, 4), np.float32)
    (finding,) = drylane.run(path, out, chipset="gfx950", block=64).findings
    assert finding.kind == "miscompile" and "leaves 128.0" in finding.message


@pytest.mark.parametrize(
    "last",
    [
        "%s = math.exp %r : f32",
        "%s = arith.addf %r, %y fastmath<contract> : f32",
        "%z = arith.constant dense<0.0> : vector<4xf32>\n%p = amdgpu.mfma 16x16x4 %y * %r + %z blgp = none : f32, f32, vector<4xf32>\n%s = vector.extract %p[0] : f32 from vector<4xf32>",
    ],
)  # fmt: skip
def test_a_gross_error_shows_through_an_approximation(last, monkeypatch):
    monkeypatch.setenv("DRYLANE_WITHOUT_WORKAROUNDS", "all")
    a, out = with_a_nan()
    out += np.linspace(0.1, 0.9, 64, dtype=np.float32)
    text = SELECT_ONE.replace("memref.store %r", f"{last}\nmemref.store %s")
    assert "leaves nan" in the_finding("miscompile", text, a, out).message


def test_a_slight_error_shows_beside_an_approximation(monkeypatch):
    monkeypatch.setenv("DRYLANE_WITHOUT_WORKAROUNDS", "all")
    body = """%x = memref.load %a[%t]
        %y = memref.load %out[%t]
        %p = arith.mulf %x, %y : f32
        %h = arith.truncf %p : f32 to f16
        memref.store %h, %half[%t] // here
        %e = math.exp %x : f32
        memref.store %e, %out[%t]"""
    arguments = -np.ones(64, np.float32), np.arange(64, dtype=np.float32), np.zeros(64, np.float16)
    text = kernel(f"{FLOATS}, %half: memref<64xf16>", body)
    assert "gives -0.0" in the_finding("miscompile", text, *arguments).message


@pytest.mark.parametrize(
    "last",
    [
        "%r = arith.mulf %s, %f1000 : f32",
        "%r = math.copysign %f1, %s : f32",
    ],
)
def test_a_rounding_that_the_kernel_magnifies_is_no_miscompile(last):
    body = f"""%x = memref.load %a[%t]
        %y = memref.load %out[%t]
        %p = arith.mulf %x, %x fastmath<contract> : f32
        %s = arith.subf %p, %y fastmath<contract> : f32
        {last}
        memref.store %r, %out[%t]"""
    a = np.linspace(1, 2, 64, dtype=np.float32)
    results = [a * a, a * a]
    for out, level in zip(results, ("source", None), strict=True):
        run_clean(kernel(FLOATS, body), a, out, level=level)
    assert len(set(results[0])) == 1 < len(set(results[1]))


def test_an_unfenced_exchange_before_a_float_atomic_is_a_race():
    body = """%x = memref.load %a[%t]
        memref.store %f0, %l[%t]
        gpu.barrier
        %other = arith.xori %t, %c1 : index
        memref.store %x, %l[%other] // here
        %y = memref.load %l[%t] // here
        %old = memref.atomic_rmw addf %y, %out[%c0] : (f32, memref<64xf32>) -> f32"""
    text = kernel(FLOATS, body, "%l: memref<64xf32, 3>")
    the_finding("race", text, np.arange(64, dtype=np.float32), np.zeros(64, np.float32))


def test_stores_that_the_compiler_merges_keep_their_lines():
    body = """%first = arith.cmpi eq, %t, %c0 : index
        %second = arith.cmpi eq, %t, %c1 : index
        scf.if %first { memref.store %i1, %out[%c0] } // here
        scf.if %second { memref.store %i2, %out[%c0] } // here"""
    the_finding("race", kernel("%out: memref<1xi32>", body), ints(1))


def test_a_discarded_division_by_zero_is_not_blamed_on_the_compiler():
    body = """%q = arith.divui %i100, %ti : i32 // here
        %is_safe = arith.cmpi ne, %ti, %i0 : i32
        %r = arith.select %is_safe, %q, %i0 : i32
        memref.store %r, %out[%t]"""
    the_finding("undefined-behavior", kernel("%out: memref<64xi32>", body), ints(64))


@pytest.mark.parametrize(
    ("chip", "barrier", "kinds"),
    [
        ("gfx942", "amdgpu.lds_barrier", []),
        ("gfx1201", "amdgpu.lds_barrier", ["missing-wait"]),
        ("gfx1250", "amdgpu.lds_barrier", ["missing-wait"]),
        ("gfx1250", "gpu.barrier", []),
    ],
)
def test_an_atomic_stays_in_flight_over_a_barrier_for_lds(chip, barrier, kinds):
    text = f"""gpu.module @m {{
      gpu.func @k(%data: memref<128xi32>, %out: memref<128xi32>) kernel {{
        %t = gpu.thread_id x
        %i = arith.index_cast %t : index to i32
        amdgpu.raw_buffer_atomic_smax %i -> %data[%i] : i32 -> memref<128xi32>, i32
        {barrier}
        %last = arith.constant 127 : index
        %other = arith.subi %last, %t : index
        %x = memref.load %data[%other] : memref<128xi32>
        memref.store %x, %out[%t] : memref<128xi32>
        gpu.return
      }}
    }}"""
    report = drylane.run(text, *np.zeros((2, 128), np.int32), chipset=chip, grid=1, block=128)
    assert [finding.kind for finding in report.findings] == kinds
