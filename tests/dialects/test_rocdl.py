"""The rocdl dialect's declarations, against upstream's."""

import re

import pytest

import drylane
from drylane.dialects.intrinsics import integer_of, intrinsic_call
from drylane.ir.registry import find_spec, op_names

from support import corpus_path
from support.llvm_dialect import function, rocdl_sample
from support.mlir import (
    assert_agrees_with_upstream,
    assert_each_refused_like_upstream,
    assert_read_alike,
    parse_error,
    upstream_op_names,
    upstream_reprint,
)

REMOVED = {"rocdl.buffer.load", "rocdl.buffer.store"}
NAMES = sorted(set(op_names("rocdl")) - REMOVED)
ARGUMENTS = (
    "%p: !llvm.ptr, %g: !llvm.ptr<1>, %s: !llvm.ptr<3>, %h: i16, %i: i32, %l: i64, %f: f32, "
    "%a: vector<4xi32>, %c: vector<8xi32>, %x: vector<16xf16>, %v: vector<2xf16>"
)
CONSTANTS = """
    %yes = llvm.mlir.constant(true) : i1
    %no = llvm.mlir.constant(false) : i1
    %two = llvm.mlir.constant(2 : i32) : i32
    %four = arith.constant 4 : i32
"""


def test_has_exactly_the_ops_of_upstream():
    assert sorted(upstream_op_names("LLVMIR/ROCDLOps")) == NAMES
    assert len(NAMES) == 323


def test_every_op_agrees_with_upstream():
    text = "".join(map(rocdl_sample, NAMES))
    assert_agrees_with_upstream(text)


def test_every_op_is_printed_as_upstream_prints_it():
    def lines(text):
        """Upstream names some results after their ops, and prints defaults that were written."""
        text = re.sub(r"\w+ = (false|0 : i\d+)(, |(?=}))", "", re.sub(r"%[\w-]+", "%", text))
        return text.replace(", }", "}").replace(" {}", "").strip().splitlines()

    text = "".join(map(rocdl_sample, NAMES))
    assert lines(str(drylane.parse(text))) == lines(upstream_reprint(text))


def test_no_op_that_depends_on_other_lanes_may_be_merged():
    across = "ballot|read|permlane|dpp|swizzle|permute|mfma|smfmac|wmma|barrier|load|store|atomic"
    assert [n for n in NAMES if re.search(across, n) and find_spec(n).effect == "none"] == []


def test_immediates_stand_among_the_operands():
    body = "rocdl.wmma.i32.16x16x16.iu8 %a, %a, %c {signB = true} : (vector<4xi32>, vector<4xi32>, vector<8xi32>) -> vector<8xi32>"
    op = drylane.parse(function(body, ARGUMENTS)).body.ops[0].body.ops[0]
    name, arguments = intrinsic_call(op)
    assert name == "llvm.amdgcn.wmma.i32.16x16x16.iu8"
    assert [integer_of(value) for value in arguments] == [0, None, 1, None, None, 0]
    assert [arguments[i] for i in (1, 3, 4)] == list(op.operands)


REFUSED = [
    ("rocdl.raw.ptr.buffer.load %p, %i, %i, %i : f32", "but is used as"),
    ("rocdl.cvt.scalef32.pk.f32.fp8 %i[true], %f : f32", "must be vector<2xf32>"),
    ("rocdl.ds.read.tr4.b64 %g : <1> -> vector<2xi32>", "must be !llvm.ptr<3>"),
    ("rocdl.s.barrier.wait id = 70000", "out of range"),
    ("rocdl.workitem.id.x range <i32, 0> : i32", "a range such as"),
    ("rocdl.sched.barrier", "expected a number"),
    ("rocdl.barrier {rocdl.kernel}", "cannot carry 'rocdl.kernel'"),
]


def test_refuses_what_upstream_refuses():
    assert_each_refused_like_upstream(REFUSED, lambda body: function(body, ARGUMENTS))


SPELLINGS = {
    "rocdl.workitem.id.x {range = array<i32: 0, 64>} : i32": "rocdl.workitem.id.x range <i32, 0, 64> : i32",
    '"rocdl.grid.dim.y"() {range = array<i32: 1, 9>} : () -> i64': "rocdl.grid.dim.y range <i32, 1, 9> : i64",
    "rocdl.s.barrier.signal -1": "rocdl.s.barrier.signal id = -1",
    "rocdl.s.barrier.wait -1": "rocdl.s.barrier.wait id = -1",
    "rocdl.waitcnt 3": "rocdl.s.waitcnt 3",
    "rocdl.cvt.f32.fp8 %i[%two] : f32": "rocdl.cvt.f32.fp8 %i[2] : f32",
    "rocdl.cvt.pk.bf8.f32 %f, %f -> %i[%yes] : i32": "rocdl.cvt.pk.bf8.f32 %f, %f -> %i[true] : i32",
    "rocdl.cvt.sr.fp8.f32 %f, %i -> %i[%two] : i32": "rocdl.cvt.sr.fp8.f32 %f, %i -> %i[2] : i32",
    "rocdl.cvt.scalef32.f16.fp8 %i[%two], %f -> %v[%yes] : vector<2xf16>": "rocdl.cvt.scalef32.f16.fp8 %i[2], %f -> %v[true] : vector<2xf16>",
    "rocdl.global.load.lds %g, %s, %four, %two, %two": "rocdl.global.load.lds %g, %s, 4, 2, 2",
    "rocdl.wmma.f16.16x16x16.f16 %x, %x, %x, %yes : (vector<16xf16>, vector<16xf16>, vector<16xf16>, i1) -> vector<16xf16>": "rocdl.wmma.f16.16x16x16.f16 %x, %x, %x {opsel = true} : (vector<16xf16>, vector<16xf16>, vector<16xf16>) -> vector<16xf16>",
    "rocdl.wmma.i32.16x16x16.iu8 %yes, %a, %no, %a, %c, %yes : (i1, vector<4xi32>, i1, vector<4xi32>, vector<8xi32>, i1) -> vector<8xi32>": "rocdl.wmma.i32.16x16x16.iu8 %a, %a, %c {signA = true, clamp = true} : (vector<4xi32>, vector<4xi32>, vector<8xi32>) -> vector<8xi32>",
    "rocdl.make.buffer.rsrc %p, %h, %i, %i : !llvm.ptr to <8>": "%wide = llvm.zext %i : i32 to i64\nrocdl.make.buffer.rsrc %p, %h, %wide, %i : !llvm.ptr to !llvm.ptr<8>",
}


@pytest.mark.parametrize("old", SPELLINGS, ids=lambda old: old.split()[0])
def test_another_releases_spelling_is_read_as_todays(old):
    assert_read_alike(
        function(CONSTANTS + old, ARGUMENTS), function(CONSTANTS + SPELLINGS[old], ARGUMENTS)
    )


def test_an_earlier_selector_must_be_a_constant():
    error = parse_error(function("rocdl.cvt.f32.fp8 %i[%i] : f32", ARGUMENTS))
    assert (error.line, "needs a constant" in error.message) == (2, True)


def test_each_earlier_selector_is_read_for_itself():
    """The two lines differ only in the names of their values."""
    body = "rocdl.cvt.f32.fp8 %i[%two] : f32\nrocdl.cvt.f32.fp8 %i[%four] : f32"
    ops = drylane.parse(function(CONSTANTS + body, ARGUMENTS)).body.ops[0].body.ops
    assert [op["byteSel"] for op in ops[4:6]] == [2, 4]


@pytest.mark.parametrize("folder", ["Dialect", "Target"])
def test_the_tests_of_release_21_are_upgraded(folder):
    text = corpus_path(f"llvm/mlir/{folder}/LLVMIR/rocdl.mlir").read_text()
    for piece in text.split("// -----"):
        if "expected-error" in piece:
            assert "cannot carry 'rocdl.kernel'" in parse_error(piece).message
        else:
            assert_agrees_with_upstream(str(drylane.parse(piece)))
