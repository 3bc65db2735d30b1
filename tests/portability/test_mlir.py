"""`check` on MLIR, and that it says just what `compile` does."""

import re

import pytest

import drylane
from drylane.portability import mlir
from drylane.target import CHIPS

from support import corpus_files, oracle, share

WITH_BACK_END = [name for name, chip in CHIPS.items() if chip.has_backend]


def kernel(parameters, *lines, attributes=""):
    """Its first line of `lines` is line 3."""
    header = f"gpu.func @k({parameters}) {attributes or 'kernel'} {{"
    return "\n".join(["gpu.module @m {", header, *lines, "gpu.return", "}", "}"])


XF32 = (
    "amdgpu.mfma 16x16x8 %a * %a + %c {reducePrecision} blgp = none"
    " : vector<2xf32>, vector<2xf32>, vector<4xf32>"
)
FADD = "amdgpu.raw_buffer_atomic_fadd %x -> %buffer[%i] : f32 -> memref<64xf32>, i32"
MIXED = kernel(
    "%a: vector<2xf32>, %c: vector<4xf32>, %x: f32, %buffer: memref<64xf32>, %i: i32",
    f"%first = {XF32}",
    FADD,
    f"%second = {XF32}",
)
KERNELS = {
    "missing instruction": (MIXED, "gfx942", "gfx950", 3, "xf32-insts"),
    "fp8 family": (
        kernel(
            "%x: f32",
            "%r = amdgpu.packed_trunc_2xfp8 %x, %x into undef[word 0] : f32 to vector<4xf8E4M3FN>",
        ),
        *("gfx950", "gfx942", 3, "fp8-ocp"),
    ),
    "operands of another generation": (
        kernel(
            "%a: vector<8xf16>, %c: vector<8xf32>",
            "%r = amdgpu.wmma 16x16x16 %a * %a + %c : vector<8xf16>, vector<8xf16>, vector<8xf32>",
        ),
        *("gfx1200", "gfx1100", 3, "wmma-128b-insts"),
    ),
    "operands of another wave size": (
        kernel("%p: i1", "%r = rocdl.ballot %p : i32"),
        *("gfx1100", "gfx942", 3, "wave32"),
    ),
    "wide shuffle": (
        kernel(
            "%x: f32, %by: i32",
            "%width = arith.constant 64 : i32",
            "%r, %valid = gpu.shuffle xor %x, %by, %width : f32",
        ),
        *("gfx942", "gfx1100", 4, "wider than the wave"),
    ),
    "LDS": (
        kernel(
            "%x: f32, %i: index",
            "%lds = memref.alloc() : memref<20000xf32, #gpu.address_space<workgroup>>",
            "memref.store %x, %lds[%i] : memref<20000xf32, #gpu.address_space<workgroup>>",
        ),
        *("gfx950", "gfx942", 3, "80000 bytes of LDS"),
    ),
    "buffer size": (
        kernel(
            "%buffer: memref<1073741824xf32>, %i: i32",
            "%r = amdgpu.raw_buffer_load %buffer[%i] : memref<1073741824xf32>, i32 -> f32",
        ),
        *("gfx1250", "gfx942", 3, "4294967296"),
    ),
}


@pytest.mark.parametrize("fault", KERNELS)
def test_each_kind_of_fault_is_found_at_its_line_as_compile_finds_it(fault):
    source, good, bad, line, words = KERNELS[fault]
    chips = drylane.check(source, [good, bad])["chips"]
    assert chips[good]["status"] == "ok"
    assert chips[bad]["status"] == "unsupported"
    first = chips[bad]["reasons"][0]
    assert first["line"] == line
    assert re.search(words, first["message"])
    assert drylane.compile(source, chipset=good).hsaco
    with pytest.raises(drylane.DrylaneError, match=f"^<string>:{line}:"):
        drylane.compile(source, chipset=bad)


def test_llvm_is_asked_about_what_no_table_knows():
    assembly = kernel(
        "", 'llvm.inline_asm has_side_effects "s_waitcnt_vscnt null, 0", "" : () -> ()'
    )
    stack = kernel(
        "%x: f32, %i: index, %j: index, %out: memref<f32>",
        "%stack = memref.alloca() : memref<50000xf32>",
        "memref.store %x, %stack[%i] : memref<50000xf32>",
        "%r = memref.load %stack[%j] : memref<50000xf32>",
        "memref.store %r, %out[] : memref<f32>",
    )
    oracle("llvm-mc-22")
    for source in (assembly, stack):
        chips = drylane.check(source, "gfx1030,gfx942")["chips"]
        assert [chip["status"] for chip in chips.values()] == ["ok", "unsupported"]


def test_all_reasons_are_given_and_the_worst_decides():
    chip = drylane.check(MIXED, "gfx1030")["chips"]["gfx1030"]
    assert chip["status"] == "unsupported"
    assert [(reason["line"], reason["kind"]) for reason in chip["reasons"]] == [
        (3, "unsupported"), (4, "emulated"), (5, "unsupported"),
    ]  # fmt: skip


def test_a_compare_and_swap_loop_is_emulated():
    source = kernel("%x: f32, %buffer: memref<64xf32>, %i: i32", FADD)
    chips = drylane.check(source, "gfx906, gfx908")["chips"]
    assert [chip["status"] for chip in chips.values()] == ["emulated", "ok"]
    assert "compare-and-swap" in chips["gfx906"]["reasons"][0]["message"]


def test_too_large_a_workgroup_fits_no_chip():
    source = kernel("", attributes="kernel attributes {known_block_size = array<i32: 64, 32, 1>}")
    assert {chip["status"] for chip in drylane.check(source)["chips"].values()} == {"unsupported"}


def test_a_descriptor_of_another_generation_is_a_warning():
    source = kernel(
        "%p: !llvm.ptr<1>, %size: i64, %x: f32, %at: i32",
        "%stride = arith.constant 0 : i16",
        "%zero = arith.constant 0 : i32",
        "%flags = arith.constant 0x27000 : i32",
        "%r = rocdl.make.buffer.rsrc %p, %stride, %size, %flags : !llvm.ptr<1> to !llvm.ptr<8>",
        "rocdl.raw.ptr.buffer.store %x, %r, %at, %zero, %zero : f32",
    )
    chips = drylane.check(source, "gfx942,gfx1030")["chips"]
    assert [chip["status"] for chip in chips.values()] == ["ok", "ok"]
    assert chips["gfx942"]["reasons"] == []
    assert {reason["kind"] for reason in chips["gfx1030"]["reasons"]} == {"warning"}


def test_the_wave_size_can_be_chosen():
    chips = drylane.check(KERNELS["wide shuffle"][0], "gfx1100,gfx1250", wave=64)["chips"]
    assert chips["gfx1100"] == {"status": "ok", "wave": 64, "reasons": []}
    assert chips["gfx1250"]["reasons"][0]["message"] == "gfx1250 has no wave size 64"


def test_chips_are_keyed_by_the_names_as_given():
    names = ["MI300X", "GFX942", "gfx942:xnack-", "gfx940"]
    report = drylane.check(MIXED, names)
    assert [(name, chip["status"]) for name, chip in report["chips"].items()] == [
        (name, "ok") for name in names
    ]
    assert "no back end for gfx940" in report["notes"][0]["message"]
    assert list(drylane.check(MIXED)["chips"]) == list(CHIPS)


def test_chips_that_answer_alike_share_one_lowering(monkeypatch):
    targets, lower = [], mlir.lower
    monkeypatch.setattr(mlir, "lower", lambda *a: targets.append(a[1]) or lower(*a))
    drylane.check(MIXED)
    assert 3 <= len(targets) <= 14


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["gpu.module @m {"], {}, "^<string>:1:"),
        ([MIXED, "gfx943"], {}, "Invalid chipset name: gfx943"),
        ([MIXED, "gfx000"], {}, "stands for no chip"),
        ([MIXED, ","], {}, "list of chipsets is empty"),
        ([MIXED, 942], {}, "expected a str, not int"),
        ([MIXED], {"wave": 16}, "must be 32 or 64"),
        ([MIXED], {"language": "rust"}, "must be mlir, llvm, hip"),
        ([7], {}, "must be a Path, or text"),
        ([[]], {}, "no source"),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(drylane.DrylaneError, match=message):
        drylane.check(*arguments, **options)


@pytest.mark.parametrize("path", corpus_files("traps/*.mlir"))
def test_every_line_of_the_traps_is_predicted(path):
    lines = path.read_text().splitlines()
    marked = {number for number, line in enumerate(lines, 1) if line.endswith("// here")}
    claims = re.findall(r"^// (compiles|refused): (.*)", path.read_text(), re.MULTILINE)
    assert claims
    for claim, names in claims:
        for name, chip in drylane.check(path, names.split())["chips"].items():
            refused = {r["line"] for r in chip["reasons"] if r["kind"] == "unsupported"}
            assert refused == (marked if claim == "refused" else set()), name
            assert (chip["status"] == "unsupported") == (claim == "refused")


def assert_compile_agrees(source, chips):
    for name, chip in drylane.check(source, chips)["chips"].items():
        refused = [reason["line"] for reason in chip["reasons"] if reason["kind"] == "unsupported"]
        try:
            code = drylane.compile(source, chipset=name, cache=False)
        except drylane.DrylaneError as error:
            assert error.diagnostics[0].line in refused, f"{name}: {error}"
        else:
            assert code.hsaco
            assert not refused, name


@pytest.mark.exhaustive
@pytest.mark.parametrize("fault", KERNELS)
def test_compile_agrees_on_every_chip(fault):
    assert_compile_agrees(KERNELS[fault][0], WITH_BACK_END)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "path", corpus_files("traps/*.mlir", "kernels/*.mlir", "wave/*.mlir", "gemms/*.mlir")
)
def test_compile_agrees_on_the_corpus(path):
    assert_compile_agrees(path, share(WITH_BACK_END, 8, path.name))


@pytest.mark.parametrize(
    "type", ["vector<3xi48>", "!llvm.array<2 x vector<5xi33>>", "!llvm.struct<(ptr<9>, i32)>"]
)
def test_a_call_that_llvm_cannot_make_is_not_ok(type):
    text = f"""llvm.func @put(%x: {type}, %p: !llvm.ptr<1>) attributes {{no_inline}} {{
      llvm.store volatile %x, %p : {type}, !llvm.ptr<1>
      llvm.return
    }}
    llvm.func @k(%p: !llvm.ptr<1>) attributes {{rocdl.kernel}} {{
      %x = llvm.load volatile %p : !llvm.ptr<1> -> {type}
      llvm.call @put(%x, %p) : ({type}, !llvm.ptr<1>) -> ()
      llvm.return
    }}"""
    assert drylane.check(text, "gfx942")["chips"]["gfx942"]["status"] == "unsupported"
    if "ptr<9>" not in type:
        inlined = text.replace("attributes {no_inline}", "")
        assert drylane.check(inlined, "gfx942")["chips"]["gfx942"]["status"] == "ok"


@pytest.mark.parametrize(
    ("parameters", "body"),
    [
        ("%s: !llvm.ptr<5> {llvm.byval = i64}", ""),
        ("%x: f32, %p: !llvm.ptr", '%n = llvm.call_intrinsic "llvm.fptosi.sat"(%x) : (f32) -> i128\nllvm.store %n, %p : i128, !llvm.ptr'),
    ],
)  # fmt: skip
def test_what_llvm_would_refuse_is_not_ok(parameters, body):
    chips = drylane.check(kernel(parameters, body), "gfx942")["chips"]
    assert chips["gfx942"]["status"] == "unsupported"


def test_a_kernel_takes_no_structured_buffer_inside_a_struct():
    text = kernel("%x: !llvm.struct<(ptr<9>, i32)>")
    [reason] = drylane.check(text, "gfx942")["chips"]["gfx942"]["reasons"]
    assert (reason["line"], reason["kind"]) == (2, "unsupported")
