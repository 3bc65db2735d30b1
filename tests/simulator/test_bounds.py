"""Accesses out of bounds: what is one, and what is not."""

import numpy as np
import pytest

from drylane import DrylaneError

from support.simulator import (
    ints,
    kernel,
    run,
    run_clean,
    the_finding,
)

OUT = "%out: memref<?xi32>"
TILE = "%tile: memref<64xi32, LDS>"
LOW = "%low = arith.cmpi ult, %t, %c40 : index\n"


@pytest.mark.parametrize("sanitize", [True, False])
@pytest.mark.parametrize("shift", [-1, 1, 1 << 20, 1 << 38, -(1 << 45)])
@pytest.mark.parametrize("access", ["memref.store %i1,", "%x = memref.atomic_rmw addi %i1,"])
def test_memory_outside_the_array_is_never_touched(access, shift, sanitize):
    text = kernel(
        f"{OUT}, %by: index", f"%at = arith.addi %t, %by : index\n{access} %out[%at] // here"
    )
    memory = ints(192)
    if sanitize:
        finding = the_finding("out-of-bounds", text, memory[64:128], shift)
        assert finding.lanes == {-1: (0,), 1: (63,)}.get(shift, tuple(range(64)))
    else:
        assert "out of bounds" in run(text, memory[64:128], shift, sanitize=False).notes[0]
    assert not memory[:64].any()
    assert not memory[128:].any()
    assert memory.sum() == (63 if abs(shift) == 1 else 0)


def test_a_stray_load_says_where_and_gives_zero():
    body = "%x = memref.load %in[%gid] // here\nmemref.store %x, %out[%gid]"
    out = ints(192, 9)
    finding = the_finding(
        "out-of-bounds", kernel(f"%in: memref<?xi32>, {OUT}", body), ints(100, 5), out, grid=3
    )
    assert (finding.workgroup, finding.lanes) == ((1, 0, 0), tuple(range(36, 64)))
    assert (finding.buffer, finding.offset) == ("argument 0 (%in)", 400)
    assert out.tolist() == [5] * 100 + [0] * 92


def test_the_gaps_of_a_strided_array_are_outside_it():
    type = "memref<?x?xi32, strided<[?, ?]>>"
    text = kernel(f"%out: {type}", "memref.store %i1, %out[%g, %t] // here")
    whole = np.zeros((4, 8), np.int32)
    finding = the_finding("out-of-bounds", text, whole[:, :5], grid=3, block=6)
    assert "between its elements" in finding.message
    assert not whole[:, 5:].any()


def test_one_lds_buffer_does_not_run_into_the_next():
    text = kernel("", "memref.store %ti, %tile[%t] // here", f"{TILE}, %next: memref<64xi32, LDS>")
    assert the_finding("out-of-bounds", text, block=65).buffer == "%tile in LDS"


def test_a_private_buffer_has_bounds():
    body = "%own = memref.alloca() : memref<4xi32, PRIVATE>\nmemref.store %ti, %own[%t] : memref<4xi32, PRIVATE> // here"
    assert the_finding("out-of-bounds", kernel("", body), block=5).lanes == (4,)


def test_a_null_pointer_is_in_no_allocation():
    body = "%p = llvm.mlir.zero : !llvm.ptr\n%x = llvm.load %p : !llvm.ptr -> i32 // here"
    assert "0x0, in no allocation" in the_finding("out-of-bounds", kernel("", body)).message


def test_lanes_may_point_into_different_arrays():
    body = f"""{LOW}%p = llvm.select %low, %a, %b : i1, !llvm.ptr
        %q = llvm.getelementptr %p[%ti] : (!llvm.ptr, i32) -> !llvm.ptr, i32
        %x = llvm.load %q : !llvm.ptr -> i32 // here
        memref.store %x, %out[%t]"""
    text, out = kernel(f"%a: !llvm.ptr, %b: !llvm.ptr, {OUT}", body), ints(64)
    run_clean(text, ints(40, 1), ints(64, 2), out)
    assert out.tolist() == [1] * 40 + [2] * 24
    assert the_finding("out-of-bounds", text, ints(40), ints(60), out).lanes == (60, 61, 62, 63)


def test_masked_off_elements_may_lie_outside():
    body = """%at = arith.muli %t, %c4 : index
        %left = arith.subi %n, %at : index
        %mask = vector.create_mask %left : vector<4xi1>
        %ones = arith.constant dense<1> : vector<4xi32>
        vector.maskedstore %out[%at], %mask, %ones : memref<?xi32>, vector<4xi1>, vector<4xi32> // here"""
    text, out = kernel(f"{OUT}, %n: index", body), ints(10)
    run_clean(text, out, 10)
    assert out.all()
    assert the_finding("out-of-bounds", text, out, 11).offset == 40


def test_dynamic_lds_has_the_size_that_the_launch_gives():
    body = """%bytes = gpu.dynamic_shared_memory : memref<?xi8, LDS>
        %view = memref.view %bytes[%c0][] : memref<?xi8, LDS> to memref<64xi32, LDS>
        memref.store %ti, %view[%t] : memref<64xi32, LDS> // here"""
    run_clean(kernel("", body), dynamic_lds=256)
    assert the_finding("out-of-bounds", kernel("", body), dynamic_lds=252).lanes == (63,)
    assert "dynamic_lds" in the_finding("out-of-bounds", kernel("", body)).message
    with pytest.raises(DrylaneError, match="needs 65540 bytes of LDS, but gfx942 has 65536"):
        run(kernel("", body), dynamic_lds=65540)


def test_repeats_fold_and_different_faults_do_not():
    body = """scf.for %k = %c0 to %c9 step %c1 {
          %x = memref.load %out[%gid]
          %y = memref.load %out[%c999]
        }"""
    assert len(run(kernel(OUT, body), ints(3), grid=5).findings) == 2


VIEW = "memref<4x4xi32, strided<[8, 1]>>"
SUBVIEW = f"%v = memref.subview %a[0, 0] [4, 4] [1, 1] : memref<8x8xi32> to {VIEW}\n"
READ = "%x = vector.transfer_read %a[%c0, %n], %i0 {{in_bounds = [{}]}} : memref<8x8xi32>, vector<4xi32>"


@pytest.mark.parametrize(
    ("body", "good", "bad"),
    [
        ("%x = memref.load %a[%c1, %n]", 7, 8),
        ("%x = affine.load %a[1, symbol(%n) - 1] : memref<8x8xi32>", 1, 0),
        ("%x = memref.atomic_rmw addi %i1, %a[%c0, %n]", 7, 8),
        (f"{SUBVIEW}memref.store %i1, %v[%n, %c0] : {VIEW}", 3, 4),
        (f"{SUBVIEW}%x = vector.load %v[%c0, %n] : {VIEW}, vector<2xi32>", 2, 3),
        ("%x = vector.load %a[%c0, %n] : memref<8x8xi32>, vector<16xi32>", 7, 8),
        (f"{READ.format('false')}\n{READ.format('true').replace('%x', '%y')}", 4, 5),
    ],
)
def test_an_index_stays_in_its_dimension(body, good, bad):
    text = kernel("%a: memref<8x8xi32>, %n: index", f"{body} // here")
    run_clean(text, ints((8, 8)), good, level="source")
    finding = the_finding("out-of-bounds", text, ints((8, 8)), bad, level="source")
    assert finding.buffer == "argument 0 (%a)" and "in dimension" in finding.message
