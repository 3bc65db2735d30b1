"""Profiles of single accesses whose addresses a test chooses."""

import numpy as np

import drylane
from drylane.target import Target

from support.machine import kernel_text


def profile_assembly(body, chip, *arguments, wave=None, lds=40 << 10, **options):
    text = kernel_text(body, chip, wave, group_segment_fixed_size=lds)
    launch = {"chipset": chip, "grid": 1, "block": Target.parse(chip, wave).wave}
    return drylane.profile(
        f'.amdgcn_target "amdgcn-amd-amdhsa--{chip}"\n{text}', *arguments, **launch | options
    )


def profile_access(access, chip, offsets, wave=None, **options):
    """v1 has the lane's offset, where -1 is an idle lane. s[6:7] points to 1 MiB of memory."""
    wide = Target.parse(chip, wave).wave == 64
    body = f"""
        s_load_dwordx4 s[4:7], s[0:1], 0
        v_lshlrev_b32 v0, 2, v0
        s_waitcnt lgkmcnt(0)
        global_load_dword v1, v0, s[4:5]
        s_waitcnt vmcnt(0)
        v_cmp_ne_u32 {"vcc" if wide else "vcc_lo"}, -1, v1
        {"s_mov_b64 exec, vcc" if wide else "s_mov_b32 exec_lo, vcc_lo"}
        {access}
    """
    memory = np.zeros(1 << 20, np.uint8)
    return profile_assembly(body, chip, np.array(offsets, np.int32), memory, wave=wave, **options)


def counts_of(profile):
    """Those of the access in `profile_access`."""
    return profile.instructions[-2].counts
