"""Branches, calls, the MODE register and the other hardware registers."""

import numpy as np
import pytest

from support.machine import prologue, run_assembly


def result(body, chip="gfx942", **options):
    """What the body leaves in s8."""
    out = np.zeros(1, np.uint32)
    text = f"{prologue(chip)}{body}\nv_mov_b32 v2, s8\nglobal_store_dword v1, v2, s[4:5]"
    report = run_assembly(text, chip, out, None, block=1, **options)
    assert not [each for each in report.findings if each.kind != "hazard"], report
    return int(out[0])


@pytest.mark.parametrize(
    ("condition", "zero", "other"),
    [("scc", "s_cmp_lg_u32 0, 0", "s_cmp_lg_u32 1, 0"), ("vcc", "s_mov_b64 vcc, 0", "s_bfm_b64 vcc, 1, 40"), ("exec", "s_mov_b64 exec, 0", "s_bfm_b64 exec, 1, 40")],
)  # fmt: skip
def test_branches(condition, zero, other):
    names = ("scc0", "scc1") if condition == "scc" else (f"{condition}z", f"{condition}nz")
    body = "s_mov_b32 s8, 0\n"
    for bit, (setting, name) in enumerate((s, n) for s in (zero, other) for n in names):
        body += f"{setting}\ns_cbranch_{name} 1f\ns_bitset1_b32 s8, {bit}\n1: s_mov_b64 exec, 1\n"
    assert result(body) == 0b0110


@pytest.mark.parametrize(
    ("chip", "call"),
    [
        ("gfx942", "s_call_b64 s[10:11], 1f"),
        ("gfx1100", "s_getpc_b64 s[10:11]\n3: s_add_u32 s10, s10, 1f - 3b\ns_swappc_b64 s[10:11], s[10:11]"),
        ("gfx1250", "s_get_pc_i64 s[10:11]\ns_add_co_u32 s10, s10, 8\ns_add_pc_i64 8"),
    ],
)  # fmt: skip
def test_calls_return(chip, call):
    body = f"s_mov_b32 s8, 0\n{call}\ns_add_u32 s8, s8, 1\ns_branch 2f\n1: s_add_u32 s8, s8, 10\ns_setpc_b64 s[10:11]\n2:"
    assert result(body, chip) == 11


@pytest.mark.parametrize(
    ("chip", "write", "mode"),
    [
        ("gfx942", "", 0x3F0),
        ("gfx942", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 1", 0x3D0),
        ("gfx942", "s_mov_b32 s9, 6\ns_setreg_b32 hwreg(HW_REG_MODE, 1, 2), s9", 0x3F4),
        ("gfx1100", "s_round_mode 9\ns_denorm_mode 4", 0x349),
    ],
)
def test_the_mode_register_reads_as_it_was_written(chip, write, mode):
    assert result(f"{write}\ns_getreg_b32 s8, hwreg(HW_REG_MODE, 0, 10)", chip) == mode


def test_a_mode_that_changes_in_a_loop_holds_for_its_turn():
    body = """s_mov_b32 s9, 3
        v_mov_b32 v2, 0
    1:  s_setreg_b32 hwreg(HW_REG_MODE, 4, 2), s9
        v_mul_f32_e64 v3, 1.0, 1
        v_add_u32 v2, v2, v3
        s_sub_u32 s9, s9, 3
        s_cbranch_scc0 1b
        v_readfirstlane_b32 s8, v2"""
    assert result(body) == 1  # the least subnormal, kept once and flushed once


@pytest.mark.parametrize(("bit", "want"), [(0, 7), (1, 5)])
def test_vskip_skips_vector_instructions(bit, want):
    body = f"v_mov_b32 v2, 5\ns_mov_b32 s9, 2\ns_setvskip s9, {bit}\nv_mov_b32 v2, 7\ns_setvskip 0, 0\nv_readfirstlane_b32 s8, v2"
    assert result(body) == want


def test_the_upper_vgprs_of_gfx1250():
    body = """v_mov_b32 v2, 1
        s_set_vgpr_msb 0x80
        v_mov_b32 v2, 20
        s_set_vgpr_msb 0x08
        v_add_nc_u32 v3, v2, v2
        s_set_vgpr_msb 0
        v_readfirstlane_b32 s8, v3"""
    assert result(body, "gfx1250", directives={"next_free_vgpr": 1024}) == 21


def test_timers_advance():
    body = "s_memtime s[10:11]\ns_memrealtime s[12:13]\ns_waitcnt lgkmcnt(0)\ns_cmp_gt_u32 s12, s10\ns_cselect_b32 s8, 1, 0"
    assert result(body) == 1


@pytest.mark.parametrize("load", ["cluster_load_b32", "global_load_monitor_b32"])
def test_the_other_loads_of_gfx1250(load):
    data = np.arange(32, dtype=np.uint32)
    body = (
        f"s_mov_b32 m0, 0\n{load} v2, v1, s[4:5]\ns_wait_loadcnt 0\nglobal_store_b32 v1, v2, s[6:7]"
    )
    run_assembly(prologue("gfx1250") + body, "gfx1250", data, out := np.zeros_like(data))
    assert (out == data).all()
