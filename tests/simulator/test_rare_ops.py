"""Ops that drylane's own lowering seldom or never emits, but that a kernel may hold."""

import math

import numpy as np
import pytest

from support.simulator import (
    each_lane,
    intrinsic,
    kernel,
    refusal,
)

X = np.array([1 + 2**-12, -1 - 2**-12, 2.5, -70000], np.float32)
PAIR = "!llvm.struct<(f32, i32)>"


@pytest.mark.parametrize(
    ("text", "type", "want"),
    [
        *(
            (f"%r = llvm.intr.experimental.constrained.fptrunc %a {mode} ignore : f32 to f16", "f2", want)
            for mode, want in {
                "towardzero": [1, -1, 2.5, -65504],
                "upward": [1 + 2**-10, -1, 2.5, -65504],
                "downward": [1, -1 - 2**-10, 2.5, -math.inf],
                "tonearest": [1, -1, 2.5, -math.inf],
            }.items()
        ),
        ("%r = rocdl.fmed3 %a, %f0, %f2 : f32", "f4", [X[0], 0, 2, 0]),
        (f"%p = llvm.intr.frexp(%a) : (f32) -> {PAIR}\n%r = llvm.extractvalue %p[1] : {PAIR}", "i4", [1, 1, 2, 17]),
        ("%r = " + intrinsic("amdgcn.frexp.mant", {"%a": "f32"}, "f32"), "f4", np.frexp(X)[0]),
        ("%r = llvm.intr.lround(%a) : (f32) -> i32", "i4", [1, -1, 3, -70000]),
        ("%r = llvm.intr.lrint(%a) : (f32) -> i32", "i4", [1, -1, 2, -70000]),
        ("%r = rocdl.sin %f2 f32 -> f32", "f4", [0] * 4),
        (
            "%h = arith.constant dense<[2.0, 3.0]> : vector<2xf16>\n"
            '%r = llvm.call_intrinsic "llvm.amdgcn.fdot2"(%h, %h, %a, %false) : (vector<2xf16>, vector<2xf16>, f32, i1) -> f32',
            "f4",
            X + 13,
        ),
        (
            "%v = llvm.intr.stepvector : vector<4xi32>\n"
            "%m = llvm.intr.get.active.lane.mask %ti, %i4 : i32, i32 to vector<4xi1>\n"
            '%r = "llvm.intr.vp.reduce.add"(%i10, %v, %m, %i3) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32',
            "i4",
            [13, 13, 11, 10],
        ),
        ("%r = " + intrinsic("amdgcn.wavefrontsize", {}, "i32"), "i4", [64] * 4),
        (
            "%mask = arith.constant 6 : i64\n%b = " + intrinsic("amdgcn.inverse.ballot", {"%mask": "i64"}, "i1") + "\n%r = arith.extui %b : i1 to i32",
            "i4",
            [0, 1, 1, 0],
        ),
        (
            "%own = llvm.alloca %i2 x i32 : (i32) -> !llvm.ptr<5>\n%flat = llvm.addrspacecast %own : !llvm.ptr<5> to !llvm.ptr\n"
            "%back = llvm.addrspacecast %flat : !llvm.ptr to !llvm.ptr<5>\nllvm.store %ti, %flat : i32, !llvm.ptr\n"
            "%x = llvm.load %back : !llvm.ptr<5> -> i32\n%is = " + intrinsic("amdgcn.is.private", {"%flat": "!llvm.ptr"}, "i1")
            + "\n%r = arith.select %is, %x, %i9 : i32",
            "i4",
            [0, 1, 2, 3],
        ),
        (
            "%p = llvm.intr.ptrmask %qa, %l-8 : (!llvm.ptr, i64) -> !llvm.ptr\n%r = llvm.load %p : !llvm.ptr -> f32",
            "f4",
            X[[0, 0, 2, 2]],
        ),
        ('%r = llvm.inline_asm "", "=v,0" %a : (f32) -> f32', "f4", X),
        (
            "%s = llvm.mlir.constant([1.5 : f32, 7 : i32]) : " + PAIR + f"\n%r = llvm.extractvalue %s[1] : {PAIR}",
            "i4",
            [7] * 4,
        ),
    ],
)  # fmt: skip
def test_values(text, type, want):
    dtype = np.dtype(type)
    rows = each_lane(text, [("f32", X)], (f"{dtype.kind}{8 * dtype.itemsize}", dtype.itemsize))
    np.testing.assert_array_equal(rows.view(dtype).ravel(), np.array(want, dtype))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('llvm.inline_asm has_side_effects "s_endpgm", "" : () -> ()', "does not model 'llvm.inline_asm'"),
        ("%x = " + intrinsic("amdgcn.s.getreg", {"%i0": "i32"}, "i32"), "does not model the call of 'llvm.amdgcn.s.getreg'"),
        ("%p = llvm.mlir.zero : !llvm.ptr\nllvm.call %p() : !llvm.ptr, () -> ()", "calls through a pointer"),
        ("%p = llvm.alloca %n x i64 : (i32) -> !llvm.ptr<5>", "cannot have 8000000 bytes of private memory"),
        ("llvm.unreachable\n^never:", "'llvm.unreachable' is reached, by lanes 0-63"),
        ("llvm.intr.trap", "the kernel traps"),
    ],
)  # fmt: skip
def test_refusals(body, words):
    assert words in refusal(kernel("%n: i32", body), 1000000)
