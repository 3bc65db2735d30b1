"""What a kernel promises the compiler must be true of the run."""

import numpy as np
import pytest

from support.simulator import ints, kernel, run, run_clean, the_finding

KIND = "undefined-behavior"


def kinds(*arguments, **options):
    return [finding.kind for finding in run(*arguments, **options).findings]


def test_an_assumption_counts_only_in_the_lanes_that_reach_it():
    body = """%small = arith.cmpi ult, %ti, %i8 : i32
        %runs = arith.cmpi ult, %ti, %n : i32
        scf.if %runs { llvm.intr.assume %small : i1 } // here"""
    run_clean(kernel("%n: i32", body), 8)
    assert the_finding(KIND, kernel("%n: i32", body), 10).lanes == (8, 9)


@pytest.mark.parametrize(
    ("attributes", "body"),
    [
        ("", "%b = memref.assume_alignment %a, 16 : memref<?xi32>"),
        ("", "%v = vector.load %a[%c4] {alignment = 16} : memref<?xi32>, vector<4xi32>"),
        (
            "",
            "%v = arith.constant dense<1> : vector<2xi32>\nvector.store %v, %a[%c0] {alignment = 16} : memref<?xi32>, vector<2xi32>",
        ),
        ("{llvm.align = 16}", ""),
    ],
)
def test_a_view_is_as_aligned_as_its_place_in_its_array(attributes, body):
    text, data = kernel(f"%a: memref<?xi32> {attributes}", body), ints(32)
    assert [kinds(text, data[start:]) for start in (0, 1, 2, 4)] == [[], [KIND], [KIND], []]


@pytest.mark.parametrize(
    ("access", "good", "bad"),
    [
        ("%x = llvm.load %q {alignment = 8} : !llvm.ptr -> i32", 8, 4),
        ("%x = llvm.load %q : !llvm.ptr -> f32", 4, 2),
        ("%x = llvm.atomicrmw add %q, %l1 monotonic : !llvm.ptr, i64", 8, 4),
    ],
)
def test_an_address_must_have_the_alignment_of_its_access(access, good, bad):
    body = f"%q = llvm.getelementptr %p[%n] : (!llvm.ptr, i32) -> !llvm.ptr, i8\n{access} // here"
    text = kernel("%p: !llvm.ptr, %n: i32", body)
    run_clean(text, ints(8), good)
    assert the_finding(KIND, text, ints(8), bad).offset == bad


def test_the_hosts_address_counts_only_for_a_view_that_was_cut_to_align():
    text = kernel("%p: !llvm.ptr {llvm.align = 64}", "")
    arrays = [ints(1000 + 4 * (n % 4)) for n in range(32)]
    data = next(array for array in arrays if array.ctypes.data % 64)
    start = -data.ctypes.data % 64 // 4
    assert kinds(text, data[start:]) == [KIND]
    assert not kinds(text, data[start : start + len(data) - 16])


def test_tritons_divisibility_holds_for_numbers_and_addresses():
    promise = "{tt.divisibility = 16 : i32}"
    text, data = kernel(f"%p: !llvm.ptr<1> {promise}, %n: i32 {promise}", ""), ints(32)
    assert not kinds(text, data[4:], -32)
    assert kinds(text, data[1:], 16) == kinds(text, data, 24) == [KIND]


def test_noalias_arguments_may_overlap_only_where_nothing_is_written():
    parameters = "%a: memref<?xi32> {llvm.noalias}, %b: memref<?xi32>"
    load = "%x = memref.load %a[%t]\n"
    copy, data = kernel(parameters, load + "memref.store %x, %b[%t]"), np.arange(128, dtype="i4")
    assert kinds(copy, data, data) == kinds(copy, data[63:], data) == [KIND]
    assert not kinds(copy, data, data[64:])
    assert not kinds(copy.replace("{llvm.noalias}", ""), data, data)
    assert not kinds(kernel(parameters, load + "%y = memref.load %b[%t]"), data, data)


def test_an_id_must_stay_below_its_upper_bound():
    text = kernel("", "%y = gpu.block_id y upper_bound 2 // here\n%x = arith.addi %y, %y : index")
    run_clean(text, grid=(1, 2))
    assert the_finding(KIND, text, grid=(1, 3)).workgroup == (0, 2, 0)


LOAD = "%x = llvm.load %p : !llvm.ptr -> i32"
STORE = "llvm.store %i1, %p : i32, !llvm.ptr"
STEPS = """%q = llvm.getelementptr inbounds %p[{}] : (!llvm.ptr) -> !llvm.ptr, i32
    %r = llvm.getelementptr %q[{}] : (!llvm.ptr) -> !llvm.ptr, i32
    llvm.store %i1, %r : i32, !llvm.ptr"""
COPY = """%q = llvm.getelementptr %p[{0}] : (!llvm.ptr) -> !llvm.ptr, i32
    "llvm.intr.memcpy"(%p, %q, %i8) <{{isVolatile = false, arg_attrs = [{{llvm.align = {1}}}, {{llvm.align = {1}}}, {{}}]}}> : (!llvm.ptr, !llvm.ptr, i32) -> ()"""
INVARIANT = STORE + """
    %q = llvm.getelementptr %p[{}] : (!llvm.ptr) -> !llvm.ptr, i32
    %x = llvm.load %q invariant : !llvm.ptr -> i32"""  # fmt: skip


@pytest.mark.parametrize(
    ("kept", "broken"),
    [
        (("{llvm.readonly}", LOAD), ("{llvm.readonly}", STORE)),
        (("{llvm.writeonly}", STORE), ("{llvm.writeonly}", LOAD)),
        (("{llvm.readnone}", ""), ("{llvm.readnone}", LOAD)),
        (("{llvm.dereferenceable = 32}", ""), ("{llvm.dereferenceable = 33}", "")),
        (("", INVARIANT.format(1)), ("", INVARIANT.format(0))),
        (("", STEPS.format(8, -1)), ("", STEPS.format(9, -2))),
        (("", COPY.format(2, 4)), ("", COPY.format(1, 4))),
        (("", COPY.format(2, 8)), ("", COPY.format(3, 8))),
    ],
)
def test_what_is_promised_of_a_pointer_holds(kept, broken):
    texts = [kernel(f"%p: !llvm.ptr {attributes}", body) for attributes, body in (kept, broken)]
    assert [kinds(text, ints(8), block=1, level="source") for text in texts] == [[], [KIND]]


def test_an_argument_stays_in_its_range():
    text = kernel("%n: i32 {llvm.range = #llvm.constant_range<i32, -2, 8>}", "")
    assert [kinds(text, n, level="source") for n in (-3, -2, 7, 8)] == [[KIND], [], [], [KIND]]


@pytest.mark.parametrize(
    ("op", "good", "bad"),
    [
        ("arith.mulf %x, %x fastmath<nnan>", np.inf, np.nan),
        ("arith.mulf %x, %x fastmath<ninf>", np.nan, 1e30),
        ("arith.maxnumf %x, %f1 fastmath<fast>", -1e30, -np.inf),
    ],
)
def test_fast_math_gets_a_note_for_what_is_not_finite(op, good, bad):
    body = f"%r = {op} : f32\nmemref.store %r, %out[%t]"
    text, out = kernel("%x: f32, %out: memref<64xf32>", body), np.zeros(64, np.float32)
    assert not run_clean(text, good, out).notes
    assert "meets the fast-math flag" in run_clean(text, bad, out).notes[0]


def test_what_fast_math_folds_away_is_no_miscompile():
    body = """%d = arith.subf %x, %x fastmath<fast> : f32
        %n = arith.cmpf uno, %d, %d : f32
        %r = arith.extui %n : i1 to i32
        memref.store %r, %out[%t]"""
    text, out = kernel("%x: f32, %out: memref<64xi32>", body), np.zeros(64, np.int32)
    run_clean(text, np.inf, out, level="source")
    assert out.all()
    run_clean(text, np.inf, out)
    assert not out.any()
