"""Each kind of finding but races: what is one, and what is not."""

import numpy as np
import pytest

from drylane import DrylaneError

from support.simulator import ints, kernel, run, run_clean, the_finding

OUT = "%out: memref<?xi32>"
TILE = "%tile: memref<64xi32, LDS>"
LOW = "%low = arith.cmpi ult, %t, %c40 : index\n"
HALF_FILLED = LOW + "scf.if %low { memref.store %ti, %tile[%t] }\n"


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
    assert the_finding("uninitialized", kernel(OUT, body, TILE), ints(128), grid=2).workgroup == (
        1,
        0,
        0,
    )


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
        assert the_finding("uninitialized", text, np.zeros(64, np.float32)).lanes == (
            10,
            26,
            42,
            58,
        )


@pytest.mark.parametrize("chip", ["gfx942", "gfx1201"])
@pytest.mark.parametrize(
    "body",
    [
        "scf.if %low {\ngpu.barrier // here\n}",
        "cf.cond_br %low, ^on, ^off\n^off:\ngpu.return\n^on:\ngpu.barrier // here",
        "%n = arith.remui %t, %c2 : index\nscf.for %k = %c0 to %n step %c1 {\ngpu.barrier // here\n}",
    ],
)
def test_part_of_a_wave_at_a_barrier(body, chip):
    finding = the_finding("divergent-barrier", kernel("", LOW + body), chipset=chip, block=128)
    assert "only part of wave" in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "scf.if %wave0 {\ngpu.barrier // here\n}",
        "scf.if %wave0 {\ngpu.barrier // here\n}\ngpu.barrier",
        "gpu.barrier\ncf.cond_br %wave0, ^off, ^on\n^off:\ngpu.return\n^on:\ngpu.barrier // here",
    ],
)
def test_waves_with_unequal_counts_of_barriers(body):
    text = kernel("", "%wave0 = arith.cmpi ult, %t, %c64 : index\n" + body)
    assert "unequal numbers" in the_finding("divergent-barrier", text, grid=2, block=128).message


def test_workgroups_need_not_agree_on_barriers_and_a_wave_may_be_partial():
    run_clean(kernel("", "scf.for %k = %c0 to %g step %c1 { gpu.barrier }"), grid=4, block=100)


def test_a_wait_without_a_signal_does_not_hang():
    text = kernel("", "rocdl.s.barrier.wait id = -1 // here")
    the_finding("divergent-barrier", text, chipset="gfx1201")
    with pytest.raises(DrylaneError, match="never returns"):
        run(text, chipset="gfx1201", sanitize=False)


def test_repeats_fold_and_different_faults_do_not():
    body = """scf.for %k = %c0 to %c9 step %c1 {
          %x = memref.load %out[%gid]
          %y = memref.load %out[%c999]
        }"""
    assert len(run(kernel(OUT, body), ints(3), grid=5).findings) == 2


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
