import contextlib
import random
import re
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
    function,
    rocdl_sample,
)
from support.translation import (
    assert_translates_like_upstream,
    normalised,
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
        ('llvm.fence acquire {llvm.mmra = "local"}', "takes one #llvm.mmra_tag"),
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
        ("llvm.mlir.global @g(1.0 : f32) : i8", "from a number of type f32"),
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
