"""What differs between the releases of LLVM that can be written for."""

import os
import re
import shutil
import subprocess

import pytest

import drylane
from drylane.ir.registry import op_names
from drylane.target import Target

from support.llvm_dialect import (
    ARGUMENTS,
    LLVM_OPS,
    STORED_CONSTANTS,
    SYMBOLS,
    function,
    rocdl_sample,
)
from support.translation import normalised, translated, translation_error

ROCDL = [name for name in op_names("rocdl") if not name.startswith("rocdl.buffer.")]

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


def test_an_unknown_release_is_refused():
    assert "only that of 18 and 22" in translation_error("", llvm_version=20).message
