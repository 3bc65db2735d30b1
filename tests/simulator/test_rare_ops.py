"""Ops that drylane's own lowering seldom or never emits, but that a kernel may hold."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

from drylane import DrylaneError

from support.simulator import each_lane, ints, kernel, run, run_clean, the_finding

X = np.array([1 + 2**-12, -1 - 2**-12, 2.5, -70000], np.float32)
PAIR = "!llvm.struct<(f32, i32)>"


def call(name, arguments, result):
    names, types = ", ".join(arguments), ", ".join(arguments.values())
    return f'llvm.call_intrinsic "llvm.{name}"({names}) : ({types}) -> {result}'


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
        ("%r = " + call("amdgcn.frexp.mant", {"%a": "f32"}, "f32"), "f4", np.frexp(X)[0]),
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
        ("%r = " + call("amdgcn.wavefrontsize", {}, "i32"), "i4", [64] * 4),
        (
            "%mask = arith.constant 6 : i64\n%b = " + call("amdgcn.inverse.ballot", {"%mask": "i64"}, "i1") + "\n%r = arith.extui %b : i1 to i32",
            "i4",
            [0, 1, 1, 0],
        ),
        (
            "%own = llvm.alloca %i2 x i32 : (i32) -> !llvm.ptr<5>\n%flat = llvm.addrspacecast %own : !llvm.ptr<5> to !llvm.ptr\n"
            "%back = llvm.addrspacecast %flat : !llvm.ptr to !llvm.ptr<5>\nllvm.store %ti, %flat : i32, !llvm.ptr\n"
            "%x = llvm.load %back : !llvm.ptr<5> -> i32\n%is = " + call("amdgcn.is.private", {"%flat": "!llvm.ptr"}, "i1")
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


@pytest.mark.parametrize(("position", "is_defined"), [(0, True), (1, False)])
def test_a_hole_in_a_shuffle_is_undefined(position, is_defined):
    body = f"""%v = vector.from_elements %ti, %gi : vector<2xi32>
        %w = llvm.shufflevector %v, %v [1, -1] : vector<2xi32>
        %at = arith.addi %gi, %i{position} : i32
        %x = llvm.extractelement %w[%at : i32] : vector<2xi32>
        memref.store %x, %out[%t] // here"""
    text = kernel("%out: memref<64xi32>", body)
    if is_defined:
        run_clean(text, ints(64))
    else:
        the_finding("uninitialized", text, ints(64))


def test_an_unwritten_lane_number_spoils_what_is_pulled():
    body = """%at = memref.load %tile[%t] // here
        %x = rocdl.ds_bpermute %at, %ti : (i32, i32) -> i32
        memref.store %x, %out[%t] // here"""
    the_finding(
        "uninitialized",
        kernel("%out: memref<64xi32>", body, "%tile: memref<64xi32, LDS>"),
        ints(64),
    )


def test_fat_pointers_compare_select_and_take_atomics():
    body = f"""%stride = arith.constant 0 : i16
        %r = rocdl.make.buffer.rsrc %p, %stride, %l8, %i{0x27000} : !llvm.ptr to !llvm.ptr<8>
        %base = llvm.addrspacecast %r : !llvm.ptr<8> to !llvm.ptr<7>
        %mine = llvm.getelementptr %base[%ti] : (!llvm.ptr<7>, i32) -> !llvm.ptr<7>, i32
        %second = llvm.getelementptr %base[1] : (!llvm.ptr<7>) -> !llvm.ptr<7>, i32
        %same = llvm.icmp "eq" %mine, %second : !llvm.ptr<7>
        %before = llvm.icmp "ult" %mine, %second : !llvm.ptr<7>
        %either = arith.ori %same, %before : i1
        %to = llvm.select %either, %base, %mine : i1, !llvm.ptr<7>
        %old = llvm.atomicrmw add %to, %i1 monotonic : !llvm.ptr<7>, i32"""
    data = ints(4)
    run_clean(kernel("%p: !llvm.ptr", body), data, block=4)
    assert data.tolist() == [2, 0, 0, 0]


def test_waves_that_call_at_different_times_keep_their_own_values():
    helper = "func.func @sync(%x: i32) -> i32 {\ngpu.barrier\ngpu.barrier\nreturn %x : i32\n}"
    body = """%late = arith.cmpi uge, %t, %c64 : index
        scf.if %late { gpu.barrier
          gpu.barrier }
        %sum = scf.for %k = %i1 to %i4 step %i1 iter_args(%total = %ti) -> i32 : i32 {
          %tens = arith.muli %total, %i10 : i32
          %x = func.call @sync(%k) : (i32) -> i32
          %next = arith.addi %tens, %x : i32
          scf.yield %next : i32
        }
        scf.if %late { } else { gpu.barrier
          gpu.barrier }
        memref.store %sum, %out[%t]"""
    out = ints(128)
    run_clean(kernel("%out: memref<128xi32>", body, before=helper), out, block=128)
    assert out.tolist() == [1000 * t + 123 for t in range(128)]


def test_one_wave_of_each_workgroup_signals_first():
    body = """%first = rocdl.s.barrier.signal.isfirst id = -1 -> i1
        rocdl.s.barrier.wait id = -1
        %x = arith.extui %first : i1 to i32
        memref.store %x, %out[%gid]"""
    out = ints(192)
    run_clean(kernel("%out: memref<192xi32>", body), out, chipset="gfx1201", grid=2, block=96)
    assert out.reshape(2, 3, 32).sum((1, 2)).tolist() == [32, 32]


def test_the_barrier_that_upstream_writes_as_assembly():
    body = r"""memref.store %ti, %tile[%t]
        llvm.inline_asm has_side_effects ";;;WARNING: BREAKS DEBUG WATCHES\0As_waitcnt lgkmcnt(0)\0As_barrier", "" : () -> ()
        %x = memref.load %tile[%c0]"""
    run_clean(kernel("", body, "%tile: memref<128xi32, LDS>"), chipset="gfx908", block=128)


def test_a_view_whose_axes_interleave_has_gaps_too():
    memory = ints(8)
    view = as_strided(memory, (3, 2), (8, 12))
    text = kernel("%a: memref<?x?xi32, strided<[?, ?]>>", "memref.store %i1, %a[%g, %t] // here")
    run_clean(text, view, grid=3, block=2)
    assert memory.tolist() == [1, 0, 1, 1, 1, 1, 0, 1]
    assert the_finding("out-of-bounds", text, view, block=3).offset == 24


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('llvm.inline_asm has_side_effects "s_endpgm", "" : () -> ()', "does not model 'llvm.inline_asm'"),
        ("%x = " + call("amdgcn.s.getreg", {"%i0": "i32"}, "i32"), "does not model the call of 'llvm.amdgcn.s.getreg'"),
        ("%p = llvm.mlir.zero : !llvm.ptr\nllvm.call %p() : !llvm.ptr, () -> ()", "calls through a pointer"),
        ("%p = llvm.alloca %n x i64 : (i32) -> !llvm.ptr<5>", "cannot have 8000000 bytes of private memory"),
        ("llvm.unreachable\n^never:", "'llvm.unreachable' is reached, by lanes 0-63"),
        ("llvm.intr.trap", "the kernel traps"),
    ],
)  # fmt: skip
def test_refusals(body, words):
    with pytest.raises(DrylaneError) as caught:
        run(kernel("%n: i32", body), 1000000)
    assert words in str(caught.value)
