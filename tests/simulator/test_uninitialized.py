"""Values that were never written: where they are a fault, and where they are not."""

import numpy as np
import pytest

from support.simulator import (
    ints,
    kernel,
    run_clean,
    the_finding,
)

OUT = "%out: memref<?xi32>"
TILE = "%tile: memref<64xi32, LDS>"
LOW = "%low = arith.cmpi ult, %t, %c40 : index\n"
HALF_FILLED = LOW + "scf.if %low { memref.store %ti, %tile[%t] }\n"


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ("memref.store %x, %out[%t] // here", "is stored to argument 0"),
        ("%old = memref.atomic_rmw addi %x, %out[%t] // here", "is stored to argument 0"),
        ("%at = arith.index_cast %x : i32 to index\n%y = memref.load %out[%at] // here", "an address"),
        ("%p = arith.cmpi eq, %x, %i1 : i32\nscf.if %p { memref.store %ti, %out[%t] } // here", "a branch"),
        ("%p = arith.cmpi eq, %x, %i1 : i32\n%y = arith.select %p, %i1, %i2 : i32\nmemref.store %y, %out[%t] // here", "stored"),
        ("%y = arith.sitofp %x : i32 to f32\n%z = arith.mulf %y, %f0 : f32\n%w = arith.fptosi %z : f32 to i32\nmemref.store %w, %out[%t] // here", "stored"),
        ("%y = func.call @same(%x) : (i32) -> i32\nmemref.store %y, %out[%t] // here", "stored"),
        ("memref.store %x, %copy[%t]\n%y = memref.load %copy[%t]\nmemref.store %y, %out[%t] // here", "stored"),
        ('gpu.printf "%d", %x : i32 // here', "is printed"),
    ],
)  # fmt: skip
def test_an_unwritten_value_is_followed_to_its_use(use, words):
    body = f"{HALF_FILLED}%x = memref.load %tile[%t] // here\n{use}"
    same = "func.func @same(%x: i32) -> i32 { return %x : i32 }"
    text = kernel(OUT, body, f"{TILE}, %copy: memref<64xi32, LDS>", same)
    finding = the_finding("uninitialized", text, ints(64))
    assert words in finding.message
    assert finding.lanes == tuple(range(40, 64))
    assert (finding.buffer, finding.offset) == ("%tile in LDS", 160)


@pytest.mark.parametrize(
    "discard",
    [
        "%y = arith.select %low, %x, %i0 : i32",
        "%y = scf.if %low -> i32 { scf.yield %x : i32 } else { scf.yield %i0 : i32 }",
        "%m = arith.extsi %low : i1 to i32\n%y = arith.andi %x, %m : i32",
        "%m = arith.extui %low : i1 to i32\n%y = arith.muli %x, %m : i32",
        "%p = arith.cmpi ne, %x, %i0 : i32\n%q = arith.andi %p, %low : i1\n%y = scf.if %q -> i32 { scf.yield %x : i32 } else { scf.yield %i0 : i32 }",
        "%y, %valid = gpu.shuffle idx %x, %i3, %i64 : i32",
        "%y = rocdl.readfirstlane %x : i32",
        "%v = vector.from_elements %x, %ti : vector<2xi32>\n%w = arith.addi %v, %v : vector<2xi32>\n%y = vector.extract %w[1] : i32 from vector<2xi32>",
        "%w = arith.extui %x : i32 to i64\n%h = arith.shli %w, %l32 : i64\n%s = arith.addi %h, %l7 : i64\n%y = arith.trunci %s : i64 to i32",
        "memref.store %x, %tile[%t]\n%y = memref.load %tile[%c0]",
    ],
)  # fmt: skip
def test_an_unwritten_value_may_be_discarded(discard):
    body = f"{HALF_FILLED}%x = memref.load %tile[%t]\n{discard}\nmemref.store %y, %out[%t]"
    run_clean(kernel(OUT, body, TILE), ints(64))


@pytest.mark.parametrize(("half", "is_written"), [(0, True), (1, False)])
def test_definedness_survives_a_bitcast(half, is_written):
    body = f"""%two = arith.constant 2 : i16
        memref.store %two, %tile[%c0]
        %pair = vector.load %tile[%c0] : memref<2xi16, LDS>, vector<2xi16> // here
        %word = llvm.bitcast %pair : vector<2xi16> to f32
        %bytes = llvm.bitcast %word : f32 to vector<4xi8>
        %byte = vector.extract %bytes[{2 * half}] : i8 from vector<4xi8>
        %x = arith.extui %byte : i8 to i32
        memref.store %x, %out[%t] // here"""
    text = kernel(OUT, body, "%tile: memref<2xi16, LDS>")
    if is_written:
        run_clean(text, ints(64))
    else:
        the_finding("uninitialized", text, ints(64))


def test_a_histogram_that_was_not_zeroed():
    body = """%old = memref.atomic_rmw addi %i1, %tile[%t] // here
        %x = memref.load %tile[%t]
        memref.store %x, %out[%t] // here"""
    the_finding("uninitialized", kernel(OUT, body, TILE), ints(64))
    run_clean(kernel(OUT, body.replace("addi", "assign"), TILE), ints(64))


def test_lds_does_not_carry_over_from_another_workgroup():
    body = """%early = arith.cmpi eq, %g, %c0 : index
        scf.if %early { memref.store %ti, %tile[%t] }
        %x = memref.load %tile[%t] // here
        memref.store %x, %out[%gid] // here"""
    finding = the_finding("uninitialized", kernel(OUT, body, TILE), ints(128), grid=2)
    assert finding.workgroup == (1, 0, 0)


def test_a_private_buffer_is_fresh_in_each_call():
    helper = """func.func @f(%fills: i1, %v: i32) -> i32 {
        %own = memref.alloca() : memref<i32, PRIVATE>
        scf.if %fills { memref.store %v, %own[] : memref<i32, PRIVATE> }
        %x = memref.load %own[] : memref<i32, PRIVATE> // here
        return %x : i32
      }"""
    body = """%a = func.call @f(%true, %ti) : (i1, i32) -> i32
        memref.store %a, %out[%t]
        %b = func.call @f(%false, %ti) : (i1, i32) -> i32
        memref.store %b, %out[%t] // here"""
    the_finding("uninitialized", kernel(OUT, body, before=helper), ints(64))


def test_poison_may_not_be_stored_unless_it_is_frozen():
    body = (
        "%x = llvm.mlir.poison : i32\n%y = llvm.freeze %x : i32\nmemref.store %y, %out[%t] // here"
    )
    run_clean(kernel(OUT, body), ints(64))
    text = kernel(OUT, body.replace("store %y", "store %x"))
    assert "an undefined value" in the_finding("uninitialized", text, ints(64)).message


@pytest.mark.parametrize(("columns", "is_clean"), [(10, True), (11, False)])
def test_an_unwritten_column_of_b_spoils_only_that_column(columns, is_clean):
    body = f"""%column = arith.remui %t, %c16 : index
        %filled = arith.cmpi ult, %column, %c10 : index
        %kept = arith.cmpi ult, %column, %c{columns} : index
        scf.if %filled {{ memref.store %f1, %tile[%t] }}
        %b = memref.load %tile[%t] // here
        %zero = arith.constant dense<0.0> : vector<4xf32>
        %d = amdgpu.mfma 16x16x4 %f1 * %b + %zero blgp = none : f32, f32, vector<4xf32>
        %x = vector.extract %d[2] : f32 from vector<4xf32>
        scf.if %kept {{
          memref.store %x, %out[%t] // here
        }}"""
    text = kernel("%out: memref<64xf32>", body, "%tile: memref<64xf32, LDS>")
    if is_clean:
        run_clean(text, np.zeros(64, np.float32))
    else:
        finding = the_finding("uninitialized", text, np.zeros(64, np.float32))
        assert finding.lanes == (10, 26, 42, 58)


@pytest.mark.parametrize(("read", "is_written"), [(1, True), (0, False)])
def test_half_a_byte_may_be_written(read, is_written):
    body = f"""%three = arith.constant 3 : i4
        memref.store %three, %tile[%c1]
        %half = memref.load %tile[%c{read}] // here
        %x = arith.extui %half : i4 to i32
        memref.store %x, %out[%t] // here"""
    text = kernel(OUT, body, "%tile: memref<8xi4, LDS>")
    if is_written:
        run_clean(text, ints(64))
    else:
        the_finding("uninitialized", text, ints(64))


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


def test_an_exchange_gives_only_its_first_lane_the_unwritten_value():
    body = """%x = memref.atomic_rmw assign %ti, %tile[%c0] // here
        %keeps = arith.cmpi uge, %ti, %from : i32
        scf.if %keeps { memref.store %x, %out[%t] } // here"""
    text = kernel(f"{OUT}, %from: i32", body, TILE)
    run_clean(text, ints(64), 1)
    assert the_finding("uninitialized", text, ints(64), 0).lanes == (0,)
