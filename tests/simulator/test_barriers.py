"""Barriers that waves meet at, and those that they do not."""

import pytest

from drylane import DrylaneError

from support.simulator import (
    ints,
    kernel,
    run,
    run_clean,
    the_finding,
)

LOW = "%low = arith.cmpi ult, %t, %c40 : index\n"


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
        run(text, chipset="gfx1201", sanitize=False, block=128)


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
