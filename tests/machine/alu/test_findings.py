"""The checks see exactly the registers that an ALU instruction uses."""

import numpy as np
import pytest

from support.machine import run_assembly

_START = """s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v0, 2, v0
v_mov_b32 v2, 1.0
s_waitcnt 0
"""
_PAD = "s_nop 7\n"


def kinds_in(body, chip="gfx942"):
    """v2 is defined, and v4 is stored."""
    text = _PAD.join(
        [_START, *(line + "\n" for line in body.split(";")), "global_store_dword v0, v4, s[4:5]"]
    )
    return {each.kind for each in run_assembly(text, chip, np.zeros(64, np.uint32)).findings}


@pytest.mark.parametrize(
    ("body", "is_undefined"),
    [
        ("v_add_u32 v4, v2, v3", True),
        ("v_and_b32 v4, 0, v3", False),
        ("v_fmac_f32 v4, v2, v2", True),
        ("v_addc_co_u32 v4, vcc, v2, v2, vcc", True),
        ("v_cndmask_b32_e64 v4, v3, v2, exec", False),
        ("v_mad_u16 v4, v2, v2, v2", True),
        ("v_mad_u16 v4, v2, v2, v2; v_mad_u16 v4, v2, v2, v2 op_sel:[0,0,0,1]", False),
        ("v_mov_b32_dpp v4, v2 row_shr:1", True),
        ("v_mov_b32_dpp v4, v2 row_shr:1 bound_ctrl:1", False),
        ("v_writelane_b32 v3, 5, 9; v_readlane_b32 s8, v3, 9; v_mov_b32 v4, s8", False),
        ("v_writelane_b32 v3, 5, 9; v_readlane_b32 s8, v3, 8; v_mov_b32 v4, s8", True),
        ("s_set_gpr_idx_on 1, gpr_idx(SRC0); v_mov_b32 v4, v1; s_set_gpr_idx_off", False),
        ("s_set_gpr_idx_on 1, gpr_idx(SRC0); v_mov_b32 v4, v2; s_set_gpr_idx_off", True),
        ("s_set_gpr_idx_on 3, gpr_idx(DST); v_mov_b32 v1, v2; s_set_gpr_idx_off", False),
    ],
)
def test_undefined_bits(body, is_undefined):
    assert kinds_in(body) == ({"uninitialized"} if is_undefined else set())


@pytest.mark.parametrize(
    ("body", "is_early"),
    [
        ("ds_bpermute_b32 v4, v0, v2", True),
        ("ds_swizzle_b32 v4, v2 offset:31; s_waitcnt lgkmcnt(0)", False),
        ("global_load_dword v3, v0, s[4:5]; v_pk_add_f32 v[4:5], v[2:3], 0", True),
        ("global_load_dword v3, v0, s[4:5]; v_pk_add_f32 v[4:5], v[2:3], 0 op_sel_hi:[0,0]", False),
    ],
)
def test_registers_in_flight(body, is_early):
    assert ("missing-wait" in kinds_in(body)) == is_early
