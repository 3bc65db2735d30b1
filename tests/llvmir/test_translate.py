import contextlib
import os
import random
import re
import shutil
import subprocess
import sys

import pytest

import drylane
from drylane.ir.registry import op_names
from drylane.target import Target

from support import ROOT, corpus_path, oracle, run_oracle
from support.llvm_dialect import (
    ARGUMENTS,
    LLVM_OPS,
    STORED_CONSTANTS,
    SYMBOLS,
    assert_translates_like_upstream,
    function,
    normalised,
    rocdl_sample,
    translated,
    translation_error,
)

ROCDL = [name for name in op_names("rocdl") if not name.startswith("rocdl.buffer.")]
ALL_OPS = function("\n".join(LLVM_OPS), ARGUMENTS)


@pytest.mark.parametrize(
    "text", [ALL_OPS, STORED_CONSTANTS, SYMBOLS], ids=["ops", "constants", "symbols"]
)
def test_the_llvm_dialect_translates_like_upstream(text):
    assert_translates_like_upstream(text)


def test_every_rocdl_op_translates_like_upstream():
    names = [name for name in ROCDL if name != "rocdl.exp"]
    assert_translates_like_upstream("".join(map(rocdl_sample, names)))


def test_the_exponential_is_not_the_export_of_the_same_name():
    text = rocdl_sample("rocdl.exp")
    assert "call float @llvm.exp.f32(float %0)" in normalised(translated(text))
    assert run_oracle("mlir-translate-22", "--mlir-to-llvmir", input=text, check=False).returncode


def test_the_rocdl_test_of_release_21_translates_like_upstream():
    text = corpus_path("llvm/mlir/Target/LLVMIR/rocdl.mlir").read_text()
    assert_translates_like_upstream(str(drylane.parse(text)))


def test_the_table_of_signatures_is_current():
    oracle("llvm-tblgen-22")
    subprocess.run([sys.executable, ROOT / "tools/generate_signatures.py", "--check"], check=True)


def test_two_edges_to_one_block_keep_their_own_values():
    text = """
        llvm.func @pick(%n: i32) -> i32 {
          %c0 = llvm.mlir.constant(0 : i32) : i32
          %c5 = llvm.mlir.constant(5 : i32) : i32
          %c6 = llvm.mlir.constant(6 : i32) : i32
          %c7 = llvm.mlir.constant(7 : i32) : i32
          llvm.switch %n : i32, ^test [1: ^end(%c5 : i32), 2: ^end(%c6 : i32)]
        ^end(%r: i32):
          llvm.return %r : i32
        ^test:
          %negative = llvm.icmp "slt" %n, %c0 : i32
          llvm.cond_br %negative, ^end(%c7 : i32), ^end(%n : i32)
        ^dead(%x: i32):
          llvm.br ^end(%x : i32)
        }"""
    calls = "".join(
        f"define i32 @at{i}() {{\n%r = call i32 @pick(i32 {n})\nret i32 %r\n}}\n"
        for i, n in enumerate((1, 2, -3, 9))
    )
    folded = run_oracle("opt-22", "-S", "-O1", input=translated(text) + calls).stdout
    assert re.findall(r"ret i32 (\d+)", folded) == ["5", "6", "7", "9"]


@pytest.mark.parametrize(
    "spelled", ["a b", "0", r"q\22\5C", r"new\0Aline", r"\C3\A9", r"\FF", "!{!self", "a.b$c"]
)
def test_names_and_strings_are_escaped(spelled):
    assert_translates_like_upstream(f"""
        llvm.mlir.global constant @"g{spelled}"("{spelled}") {{section = "{spelled}"}}
        llvm.func @"{spelled}"() attributes {{passthrough = [["key", "{spelled}"]]}} {{
          llvm.call @"{spelled}"() : () -> ()
          llvm.fence syncscope("{spelled}") acquire {{llvm.mmra = #llvm.mmra_tag<"{spelled}":"{spelled}">}}
          llvm.inline_asm "{spelled}", "" : () -> ()
          llvm.return
        }}""")


def test_a_target_gives_the_layout_the_chip_and_the_wave_size():
    text = function(
        "", attributes='target_features = #llvm.target_features<["+cumode", "+wavefrontsize32"]>'
    )
    ir = translated(text, target=Target.parse("gfx1100", 64), code_object_version=5)
    layout = run_oracle("opt-22", "-S", input='target triple = "amdgcn-amd-amdhsa"').stdout
    assert re.search("target datalayout.*", layout)[0] in ir
    assert (
        '{ convergent "target-cpu"="gfx1100" "target-features"="+cumode,+wavefrontsize64" }' in ir
    )
    assert '!{i32 1, !"amdhsa_code_object_version", i32 500}' in ir


def test_a_required_size_above_the_default_raises_the_limit():
    attributes = "rocdl.kernel, rocdl.reqd_work_group_size = array<i32: 32, 16, 1>"
    assert '"amdgpu-flat-work-group-size"="1,512"' in translated(function("", "", attributes))


def test_a_module_in_a_module_is_translated_and_not_skipped():
    assert "define void @f()" in translated(f"gpu.module @m {{\n{function('')}}}")


def test_a_size_query_has_the_type_of_its_op():
    ir = normalised(translated(function("rocdl.grid.dim.z : i32")))
    assert "%1 = call i64 @__ockl_get_num_groups(i32 2)\n  %2 = trunc i64 %1 to i32" in ir


def test_packed_accesses_take_any_pointer_that_a_flat_one_can_stand_for():
    body = '"llvm.intr.masked.expandload"(%g, %m, %v) : (!llvm.ptr<1>, vector<4xi1>, vector<4xf32>) -> vector<4xf32>'
    assert "addrspacecast ptr addrspace(1) %1 to ptr" in normalised(
        translated(function(body, ARGUMENTS))
    )


REMOVED = function(
    """%zero = llvm.mlir.constant(0 : i32) : i32
    %yes = llvm.mlir.constant(true) : i1
    %no = llvm.mlir.constant(false) : i1
    %x = rocdl.buffer.load %r, %i, %j, %yes, %no : vector<2xf32>
    rocdl.buffer.store %x, %r, %zero, %j, %no, %yes : vector<2xf32>""",
    "%r: vector<4xi32>, %i: i32, %j: i32",
)


def test_the_removed_buffer_intrinsics_become_todays():
    ir = normalised(translated(REMOVED))
    assert "@llvm.amdgcn.struct.buffer.load.v2f32(<4 x i32> %0, i32 %1, i32 %2, i32 0, i32 1)" in ir
    assert (
        "@llvm.amdgcn.raw.buffer.store.v2f32(<2 x float> %4, <4 x i32> %0, i32 %2, i32 0, i32 2)"
        in ir
    )


FOR_18 = function(
    """%id = rocdl.workitem.id.x range <i32, 0, 64> : i32
    %lane = rocdl.readfirstlane %i : i32
    %h = llvm.trunc %i overflow<nsw> : i32 to i16
    %r = rocdl.make.buffer.rsrc %g, %h, %l, %i : <1> to <8>
    %q = llvm.getelementptr inbounds|nuw %g[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, f32
    %ones = llvm.mlir.constant(dense<1.0> : vector<4xf32>) : vector<4xf32>
    llvm.intr.masked.store %ones, %q, %m {alignment = 8 : i32} : vector<4xf32>, vector<4xi1> into !llvm.ptr<1>""",
    ARGUMENTS,
    "rocdl.kernel",
)


def test_release_18_has_its_own_spellings():
    ir = translated(FOR_18, llvm_version=18) + translated(REMOVED, llvm_version=18)
    for expected in (
        "call i32 @llvm.amdgcn.workitem.id.x(), !range !0",
        "!0 = !{i32 0, i32 64}",
        "call i32 @llvm.amdgcn.readfirstlane(i32 %4)",
        "trunc i32 %4 to i16",
        "@llvm.amdgcn.make.buffer.rsrc.p1(ptr addrspace(1), i16, i32, i32)",
        "getelementptr inbounds float",
        "(<4 x float> <float 1.000000e+00, float",
        "i32 8, <4 x i1> %11)",
        '{ "amdgpu-flat-work-group-size"="1,256" }',
        "@llvm.amdgcn.buffer.load.v2f32(<4 x i32> %0, i32 %1, i32 %2, i1 true, i1 false)",
    ):
        assert expected in ir


def _for_release_18(text):
    try:
        return translated(text, llvm_version=18, target=Target.parse("gfx90a"), debug=True)
    except drylane.DrylaneError as error:
        assert re.search("newer than LLVM 18|does not have the types", str(error))
        return None


def test_release_18_reads_all_that_is_written_for_it():
    opt = os.environ.get("LLVM_18_OPT") or shutil.which("opt-18")
    if not opt:
        pytest.skip("needs opt-18, or its path in LLVM_18_OPT")
    rocdl = [text for text in map(rocdl_sample, ROCDL) if _for_release_18(text)]
    lines = [
        line
        for line in LLVM_OPS
        if re.search("%stack|%saved", line) or _for_release_18(function(line, ARGUMENTS))
    ]
    assert len(rocdl) > 100 and len(lines) > 200
    ops = function("\n".join(lines), ARGUMENTS)
    for text in (FOR_18, REMOVED, STORED_CONSTANTS, SYMBOLS, ops, "".join(rocdl)):
        done = subprocess.run(
            [opt, "-S"], input=_for_release_18(text), capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        # It gives attributes to the intrinsics that it knows, and takes others for functions.
        assert not re.findall(r"^declare .*@llvm\..*\)$", done.stdout, re.M)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "rocdl.permlane16.swap %i, %j, 0, 0 : (i32, i32) -> !llvm.struct<(i32, i32)>",
            "newer than LLVM 18",
        ),
        ("llvm.intr.tan(%f) : (f32) -> f32", "newer than LLVM 18"),
        ("llvm.atomicrmw usub_sat %g, %i monotonic : !llvm.ptr<1>, i32", "newer than LLVM 18"),
        ("rocdl.readfirstlane %f : f32", "does not have the types"),
    ],
)
def test_release_18_refuses_what_it_lacks(body, message):
    error = translation_error(function(body, ARGUMENTS), llvm_version=18)
    assert (error.line, message in error.message) == (2, True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("arith.addi %i, %j : i32", "cannot be translated"),
        ('llvm.call_intrinsic "llvm.amdgcn.rsqq"(%f) : (f32) -> f32', "no intrinsic"),
        ('llvm.call_intrinsic "llvm.amdgcn.buffer.load.f32"() : () -> f32', "no intrinsic"),
        ('llvm.call_intrinsic "llvm.amdgcn.rsq"(%i) : (i32) -> i32', "does not have the types"),
        ('llvm.call_intrinsic "llvm.amdgcn.rsq"() : () -> ()', "does not have the types"),
        ("%x = rocdl.workitem.id.x : i64\nllvm.freeze %x : i64", "does not have the types"),
        ("rocdl.ds_swizzle %i, %j : (i32, i32) -> i32", "needs a constant for argument 1"),
        ("rocdl.cvt.scalef32.f32.fp8 %i[4], %f : f32", "needs 0 to 3 for argument 2"),
        ("rocdl.buffer.load %w, %i, %j, %b, %b : f32", "needs constants for glc and slc"),
        ("llvm.call %g() : !llvm.ptr<1>, () -> ()", "cannot call through"),
        ("rocdl.grid.dim.x : f32", "gives an integer"),
        ('llvm.inline_asm "", "=v,v" : () -> i32', "constraints for 1 results and 1 operands"),
        ("llvm.switch %i : i32, ^a [1: ^a, 1: ^a]\n^a:", "two cases"),
        ('llvm.fence acquire {llvm.mmra = "local"}', "takes an #llvm.mmra_tag"),
        (
            "llvm.load %p {alias_scopes = [#llvm.alias_scope<>]} : !llvm.ptr -> i8",
            "'domain' is missing",
        ),
        (
            "llvm.br ^a {loop_annotation = #llvm.loop_annotation<unroll = <count = x>>}\n^a:",
            "expected an integer",
        ),
        ("llvm.fpext %f : f32 to f80", "has no type f80"),
    ],
)
def test_an_op_that_cannot_be_translated_is_an_error_at_its_line(body, message):
    error = translation_error(function(body, ARGUMENTS))
    assert (error.line, message in error.message) == (2, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func private @f()", "cannot be translated"),
        ("gpu.module @m {}", "along with what stands beside it"),
        ('llvm.func @"a\\00b"()', "zero byte"),
        ("llvm.func @llvm.foo() { llvm.return }", "names that start with 'llvm.'"),
        ("llvm.func @f() -> i32 attributes {rocdl.kernel}", "is a kernel"),
        ("llvm.func @f(i32 {llvm.noalias})", "non-pointer"),
        ("llvm.func @f(!llvm.ptr {llvm.align = 3})", "cannot be 3"),
        ("llvm.func @f() attributes {rocdl.flat_work_group_size = 1}", "must be a string"),
        (
            "llvm.func @f() attributes {rocdl.reqd_work_group_size = array<i32: 1>} { llvm.return }",
            "three positive",
        ),
        ("llvm.func @f() attributes {passthrough = [1]}", "contain strings"),
        ("llvm.mlir.global @g(1.0 : f32) : i8", "float semantics"),
        (
            "llvm.mlir.global @g(dense<1> : tensor<99999999999xi8>) : !llvm.array<99999999999 x i8>",
            "the limit is",
        ),
        (
            "llvm.mlir.global @g() : i32 { %0 = rocdl.workitem.id.x : i32 llvm.return %0 : i32 }",
            "initial value",
        ),
    ],
)
def test_a_symbol_that_cannot_be_translated_is_an_error_at_its_line(text, message):
    error = translation_error("llvm.func @first()\n" + text)
    assert (error.line, message in error.message) == (2, True)


def test_an_unknown_release_is_refused():
    assert "only that of 18 and 22" in translation_error("", llvm_version=20).message


def test_a_mutated_module_gives_llvm_ir_or_an_error():
    choose = random.Random(0)
    words = sorted(set(re.findall(r"[%#!@^]?[\w.]+", ALL_OPS + SYMBOLS)))
    translations = 0
    for text in [SYMBOLS] * 200 + [function(line, ARGUMENTS) for line in LLVM_OPS] * 4:
        old = choose.choice(
            re.findall(r"[%#!@^]?[\w.]+", text.removeprefix(f"llvm.func @f({ARGUMENTS})"))
        )
        new = choose.choice([word for word in words if word[0] == old[0]])
        with contextlib.suppress(drylane.DrylaneError):
            translations += bool(translated(text.replace(old, new), debug=True))
    assert translations > 50


def test_a_repeated_call_is_spelled_like_the_first():
    """With a target, the start of a call is remembered."""

    def calls(ir):
        return re.findall(r"^  .*call .*", ir, re.M)

    samples = [rocdl_sample(name).splitlines() for name in ROCDL]
    text = "\n".join(
        line for sample in samples for first in sample for line in [first] * (1 + (first[0] == '"'))
    )
    assert calls(translated(text, target=Target.parse("gfx942"))) == calls(translated(text))
