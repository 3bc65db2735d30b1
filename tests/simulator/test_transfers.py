"""gfx1250's loads from and to LDS, as Triton uses them."""

import numpy as np
import pytest

from support.simulator import kernel, refusal, run, run_clean

LDS = "llvm.mlir.global internal @lds() {addr_space = 3 : i32} : !llvm.array<32 x i64>"
START = """
    %lds = llvm.mlir.addressof @lds : !llvm.ptr<3>
    %own = llvm.getelementptr %lds[%ti] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
    %from = llvm.getelementptr %in[%ti] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i64
    %to = llvm.getelementptr %out[%ti] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i64"""


def text_of(body):
    return kernel("%in: !llvm.ptr<1>, %out: !llvm.ptr<1>", START + body, before=LDS)


@pytest.mark.parametrize(("address", "is_mask"), [(2**31 - 1, True), (-1, True), (256, False)])
def test_a_far_lds_address_masks_a_lane_of_an_asynchronous_load(address, is_mask):
    text = text_of(f"""
    llvm.store %l7, %own : i64, !llvm.ptr<3>
    %far = llvm.inttoptr %i{address} : i32 to !llvm.ptr<3>
    %wanted = arith.cmpi ult, %ti, %i20 : i32
    %place = llvm.select %wanted, %own, %far : i1, !llvm.ptr<3>
    rocdl.global.load.async.to.lds.b64 %from, %place, 0, 0 : !llvm.ptr<1>, !llvm.ptr<3>
    rocdl.s.wait.asynccnt 0
    %x = llvm.load %own : !llvm.ptr<3> -> i64
    llvm.store %x, %to : i64, !llvm.ptr<1>""")
    out = np.zeros(32, np.int64)
    report = run(text, np.arange(20), out, chipset="gfx1250", block=32)
    assert out.tolist() == [*range(20), *[7] * 12]
    assert {finding.kind for finding in report.findings} == (
        set() if is_mask else {"out-of-bounds"}
    )


def test_a_transposing_load_of_bytes_gives_each_lane_a_column():
    text = text_of("""
    %x = llvm.load %from : !llvm.ptr<1> -> i64
    llvm.store %x, %own : i64, !llvm.ptr<3>
    %y = rocdl.ds.load.tr8.b64 %own : !llvm.ptr<3> -> vector<2xi32>
    llvm.store %y, %to : vector<2xi32>, !llvm.ptr<1>""")
    matrix = np.arange(256, dtype=np.uint8).reshape(16, 16)
    # Four lanes point at the left halves of four rows, and the next four at their right halves.
    loaded = np.array([matrix[i // 8 * 4 + i % 4].reshape(2, 8)[i // 4 % 2] for i in range(32)])
    out = np.zeros((32, 8), np.uint8)
    run_clean(text, loaded, out, chipset="gfx1250", block=32)
    np.testing.assert_array_equal(out, np.concatenate([matrix[:8].T, matrix[8:].T]))


def test_a_trap_in_assembly_stops_only_the_run_that_reaches_it():
    body = """%is_bad = arith.cmpi eq, %ti, %i40 : i32
    scf.if %is_bad { llvm.inline_asm has_side_effects "s_trap 2", "" : () -> () }"""
    run_clean(kernel("", body), block=32)
    assert "the kernel traps, in lane 40" in refusal(kernel("", body), block=64)


@pytest.mark.parametrize(("address", "is_mask"), [(2**31 - 1, True), (2**31 - 8, False)])
def test_tritons_lds_address_masks_a_lane_of_a_store(address, is_mask):
    text = text_of(f"""
    %far = llvm.inttoptr %i{address} : i32 to !llvm.ptr<3>
    %wanted = arith.cmpi ult, %ti, %i20 : i32
    %place = llvm.select %wanted, %own, %far : i1, !llvm.ptr<3>
    llvm.store %l7, %place {{alignment = 8}} : i64, !llvm.ptr<3>""")
    report = run(text, np.arange(32), np.arange(32), chipset="gfx1250", block=32)
    assert [finding.kind for finding in report.findings] == ([] if is_mask else ["out-of-bounds"])
