"""Descriptors in their three forms, against the rules of the ISA manuals."""

import numpy as np
import pytest

from support.simulator import ints, kernel, run, run_clean, the_finding

GFX9, RDNA, RDNA_UNCHECKED, RDNA_BY_INDEX = 0x27000, 0x31027000, 0x21027000, 0x11027000
PARAMETERS = "%p: !llvm.ptr, %out: memref<?xi32>"
DATA = np.arange(1, 65, dtype=np.int32)


def descriptor(form, records, flags, stride=0):
    start = f"%flags = arith.constant {flags} : i32\n%stride = arith.constant {stride} : i16\n"
    if form == "words":
        return f"""{start}%address = llvm.ptrtoint %p : !llvm.ptr to i64
            %high = arith.constant {stride << 48} : i64
            %both = arith.ori %address, %high : i64
            %pair = llvm.bitcast %both : i64 to vector<2xi32>
            %w0 = vector.extract %pair[0] : i32 from vector<2xi32>
            %w1 = vector.extract %pair[1] : i32 from vector<2xi32>
            %r = vector.from_elements %w0, %w1, %i{records}, %flags : vector<4xi32>\n"""
    space = 7 if form == "fat" else 8
    return f"{start}%r = rocdl.make.buffer.rsrc %p, %stride, %l{records}, %flags : !llvm.ptr to !llvm.ptr<{space}>\n"


def loading(form, records, flags, soffset=0):
    """Each lane loads 16 bytes."""
    load = {
        "pointer": f"rocdl.raw.ptr.buffer.load %r, %at, %i{soffset}, %i0",
        "words": f"rocdl.raw.buffer.load %r, %at, %i{soffset}, %i0",
        "fat": "llvm.load %q : !llvm.ptr<7> -> vector<4xi32>",
    }[form] + " : vector<4xi32>" * (form != "fat")
    advance = "%q = llvm.getelementptr %r[%at] : (!llvm.ptr<7>, i32) -> !llvm.ptr<7>, i8"
    body = f"""{descriptor(form, records, flags)}%at = arith.muli %ti, %i16 : i32
        {advance * (form == "fat")}
        %v = {load} // here
        %to = arith.muli %t, %c4 : index
        vector.store %v, %out[%to] : memref<?xi32>, vector<4xi32>"""
    return kernel(PARAMETERS, body)


@pytest.mark.parametrize("form", ["pointer", "words", "fat"])
@pytest.mark.parametrize(
    ("chip", "flags"), [("gfx90a", GFX9), ("gfx1030", RDNA), ("gfx1100", RDNA), ("gfx1201", RDNA)]
)
def test_the_range_check_goes_dword_by_dword(form, chip, flags):
    out = ints(64, -1)
    run_clean(loading(form, 88, flags), DATA, out, chipset=chip, block=16)
    assert out.tolist() == [*range(1, 23)] + [0] * 42


@pytest.mark.parametrize("form", ["pointer", "fat"])
def test_gfx1250_has_a_layout_of_its_own(form):
    out = ints(64, -1)
    run_clean(loading(form, 88, 0), DATA, out, chipset="gfx1250", block=16)
    assert out.tolist() == [*range(1, 23)] + [0] * 42


@pytest.mark.parametrize("form", ["pointer", "words", "fat"])
def test_a_gfx9_descriptor_reads_nothing_on_rdna(form):
    out = ints(64, -1)
    finding = the_finding(
        "descriptor", loading(form, 256, GFX9), DATA, out, chipset="gfx1100", block=16
    )
    assert "meant for gfx9" in finding.message
    assert finding.buffer == "argument 0 (%p)"
    assert not out.any()


def test_a_descriptor_that_checks_only_the_index_lets_a_raw_access_through():
    out = ints(64)
    report = run(loading("pointer", 88, RDNA_BY_INDEX), DATA, out, chipset="gfx1100", block=16)
    assert [finding.kind for finding in report.findings] == ["descriptor", "out-of-bounds"]
    assert (out == DATA).all()


def test_an_unchecked_buffer_past_its_end_though_inside_the_array():
    text = loading("pointer", 96, RDNA_UNCHECKED)
    run_clean(text, DATA, ints(64), chipset="gfx1100", block=6)
    assert (
        the_finding("out-of-bounds", text, DATA, ints(64), chipset="gfx1100", block=7).offset == 96
    )


def test_a_checked_buffer_that_claims_more_than_the_array_has():
    the_finding("out-of-bounds", loading("pointer", 999, GFX9), DATA, ints(68), block=17)


@pytest.mark.parametrize(("chip", "flags", "count"), [("gfx942", GFX9, 8), ("gfx1100", RDNA, 4)])
def test_whether_soffset_counts_depends_on_the_chip(chip, flags, count):
    out = ints(16)
    report = run_clean(loading("pointer", 32, flags, soffset=16), DATA, out, chipset=chip, block=4)
    assert out.tolist() == [*range(5, 5 + count)] + [0] * (16 - count)
    assert any("soffset" in note for note in report.notes) == (chip == "gfx942")


@pytest.mark.parametrize(("index", "wraps"), [(1 << 30, True), ((1 << 30) - 1, False), (-1, False)])
@pytest.mark.parametrize(
    "access",
    [
        "amdgpu.raw_buffer_store %ti -> %out[%at] : i32 -> memref<?xi32>, i32 // here",
        """%fat = amdgpu.fat_raw_buffer_cast %out : memref<?xi32> to memref<?xi32, #amdgpu.address_space<fat_raw_buffer>>
        %i = arith.index_cast %at : i32 to index
        memref.store %ti, %fat[%i] : memref<?xi32, #amdgpu.address_space<fat_raw_buffer>> // here""",
    ],
)
def test_masking_by_a_far_index_is_a_fault_only_if_it_wraps(access, index, wraps):
    body = f"%low = arith.cmpi ult, %ti, %i40 : i32\n%at = arith.select %low, %ti, %i{index} : i32\n{access}"
    text, out = kernel("%out: memref<?xi32>", body), ints(40)
    if wraps:
        assert the_finding("out-of-bounds", text, out).offset == 1 << 32
    else:
        run_clean(text, out)
    assert out.tolist() == [63 * wraps, *range(1, 40)]


def test_an_atomic_out_of_range_is_dropped_whole_and_gives_zero():
    body = f"""{descriptor("pointer", 20, GFX9)}%at = arith.muli %ti, %i8 : i32
        %old = llvm.call_intrinsic "llvm.amdgcn.raw.ptr.buffer.atomic.add"(%l1, %r, %at, %i0, %i0) : (i64, !llvm.ptr<8>, i32, i32, i32) -> i64
        %x = arith.trunci %old : i64 to i32
        memref.store %x, %out[%t]"""
    data, out = np.full(4, 5, np.int64), ints(4, -1)
    report = run_clean(kernel(PARAMETERS, body), data, out, chipset="gfx950", block=4)
    assert (data.tolist(), out.tolist()) == ([6, 6, 5, 5], [5, 5, 0, 0])
    assert any("faults on gfx950" in note for note in report.notes)


def indexed(records, flags, stride, offset):
    body = f"""{descriptor("pointer", records, flags, stride)}
        %x = llvm.call_intrinsic "llvm.amdgcn.struct.ptr.buffer.load"(%r, %ti, %i{offset}, %i0, %i0) : (!llvm.ptr<8>, i32, i32, i32, i32) -> i32
        memref.store %x, %out[%t]"""
    return kernel(PARAMETERS, body)


def test_a_structured_access_is_checked_by_its_index():
    out = ints(8)
    run_clean(indexed(5, GFX9, 12, 4), DATA, out, block=8)
    assert out.tolist() == [2, 5, 8, 11, 14, 0, 0, 0]


def test_a_swizzled_buffer_interleaves_its_records():
    out = ints(16)
    run_clean(indexed(16, GFX9, 12 - 0x8000, 4), DATA, out, block=16)
    assert out.tolist() == [*range(9, 17), *range(33, 41)]


def test_lanes_may_have_different_descriptors():
    body = f"""%stride = arith.constant 0 : i16
        %odd = arith.trunci %ti : i32 to i1
        %flags = arith.select %odd, %i{RDNA_UNCHECKED}, %i{RDNA} : i32
        %records = arith.select %odd, %l256, %l16 : i64
        %r = rocdl.make.buffer.rsrc %p, %stride, %records, %flags : !llvm.ptr to !llvm.ptr<8>
        %bits = llvm.ptrtoint %r : !llvm.ptr<8> to i128
        %again = llvm.inttoptr %bits : i128 to !llvm.ptr<8>
        %at = arith.muli %ti, %i4 : i32
        %x = rocdl.raw.ptr.buffer.load %again, %at, %i0, %i0 : i32
        memref.store %x, %out[%t]"""
    out = ints(8)
    run_clean(kernel(PARAMETERS, body), DATA, out, chipset="gfx1100", block=8)
    assert out.tolist() == [1, 2, 3, 4, 0, 6, 0, 8]


@pytest.mark.parametrize(("size", "pitch"), [(1, 4), (2, 4), (4, 4), (12, 16), (16, 16)])
@pytest.mark.parametrize("through", ["pointer", "buffer"])
def test_a_load_to_lds_lands_at_the_first_lanes_address_plus_the_lane(through, size, pitch):
    load = {
        "pointer": f"rocdl.load.to.lds %from, %to, {size}, 0, 0 : !llvm.ptr<1>",
        "buffer": f"rocdl.raw.ptr.buffer.load.lds %r, %to, %i{size}, %at, %i0, %i0, %i0",
    }[through]
    body = f"""{descriptor("pointer", 1024, GFX9)}%lds = llvm.mlir.addressof @lds : !llvm.ptr<3>
        %back = arith.subi %i63, %ti : i32
        %at = arith.muli %back, %i16 : i32
        %global = llvm.addrspacecast %p : !llvm.ptr to !llvm.ptr<1>
        %from = llvm.getelementptr %global[%at] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8
        %to = llvm.getelementptr %lds[%ti] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
        {load}
        %mine = llvm.getelementptr %lds[%ti] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, !llvm.array<{pitch} x i8>
        %v = llvm.load %mine : !llvm.ptr<3> -> vector<{max(size // 4, 1)}xi32>
        %place = arith.muli %t, %c4 : index
        vector.store %v, %out[%place] : memref<?xi32>, vector<{max(size // 4, 1)}xi32>"""
    lds = "llvm.mlir.global internal @lds() {addr_space = 3 : i32} : !llvm.array<1024 x i8>"
    data, out = np.random.default_rng(0).integers(0, 256, (64, 16), np.uint8), ints(256)
    run_clean(kernel(PARAMETERS, body, before=lds), data, out, chipset="gfx950")
    want = np.where(np.arange(16) < size, data[::-1], 0)
    np.testing.assert_array_equal(out.view(np.uint8).reshape(64, 16), want)


def test_masked_wide_elements_through_a_fat_pointer_straddle_the_end():
    body = f"""{descriptor("fat", 20, GFX9)}%mask = arith.constant dense<[true, false, true, true]> : vector<4xi1>
        %rest = arith.constant dense<-1> : vector<4xi64>
        %v = llvm.intr.masked.load %r, %mask, %rest {{alignment = 8 : i32}} : (!llvm.ptr<7>, vector<4xi1>, vector<4xi64>) -> vector<4xi64>
        %words = vector.bitcast %v : vector<4xi64> to vector<8xi32>
        vector.store %words, %out[%c0] : memref<?xi32>, vector<8xi32>"""
    out = ints(8)
    run_clean(kernel(PARAMETERS, body), DATA, out, block=1)
    assert out.tolist() == [1, 2, -1, -1, 5, 0, 0, 0]


def test_the_buffer_ops_of_2022_run():
    body = f"""{descriptor("words", 16, GFX9)}%at = arith.muli %ti, %i4 : i32
        %x = rocdl.buffer.load %r, %i0, %at, %false, %false : f32
        %y = arith.bitcast %x : f32 to i32
        memref.store %y, %out[%t]"""
    out = ints(6, -1)
    run_clean(kernel(PARAMETERS, body), DATA, out, block=6)
    assert out.tolist() == [1, 2, 3, 4, 0, 0]


def test_a_copy_to_lds_and_back_on_gfx1250():
    body = """%lds = llvm.mlir.addressof @lds : !llvm.ptr<3>
        %global = llvm.addrspacecast %p : !llvm.ptr to !llvm.ptr<1>
        %back = arith.subi %i31, %ti : i32
        %from = llvm.getelementptr %global[%back] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
        %to = llvm.getelementptr %lds[%ti] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
        rocdl.global.load.async.to.lds.b32 %from, %to, 0, 0 : !llvm.ptr<1>, !llvm.ptr<3>
        rocdl.s.wait.asynccnt 0
        %x = llvm.load %to : !llvm.ptr<3> -> i32
        memref.store %x, %out[%t]"""
    lds = "llvm.mlir.global internal @lds() {addr_space = 3 : i32} : !llvm.array<32 x i32>"
    out = ints(32)
    run_clean(kernel(PARAMETERS, body, before=lds), DATA, out, chipset="gfx1250", block=32)
    assert out.tolist() == [*range(32, 0, -1)]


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
