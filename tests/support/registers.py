"""Runs instructions on given VGPRs, and gives the VGPRs back."""

import numpy as np

from support.machine import run_assembly


def wait_for_all(target):
    if target.has("gfx12-insts"):
        return "s_wait_kmcnt 0\ns_wait_loadcnt 0\ns_wait_dscnt 0\n"
    return "s_waitcnt vmcnt(0) lgkmcnt(0)\n"


def run_on_registers(text, target, registers, *arguments, **options):
    """`registers` has a row for each VGPR, and a multiple of four. Those below v4 are not loaded.

    On gfx908 the AGPRs from 40 on mirror the VGPRs. Further arguments follow at byte 8.
    """
    count, wait = len(registers), wait_for_all(target)
    rest = "v_nop\n" * 20
    mirrored = range(40, count) if target.chip.name == "gfx908" else ()
    quads = [(f"v[{n}:{n + 3}]", f"s[2:3] offset:{4 * n}") for n in range(4, count, 4)]
    body = f"s_load_dwordx2 s[2:3], s[0:1], 0\nv_mul_u32_u24 v1, {4 * count}, v0\n{wait}"
    body += "".join(f"global_load_dwordx4 {quad}, v1, {place}\n" for quad, place in quads) + wait
    body += "".join(f"v_accvgpr_write_b32 a{n}, v{n}\n" for n in mirrored)
    body += f"{rest}{text}\n{wait}{rest}"
    body += "".join(f"v_accvgpr_read_b32 v{n}, a{n}\n" for n in mirrored) + rest
    body += "".join(f"global_store_dwordx4 v1, {quad}, {place}\n" for quad, place in quads)
    by_lane = np.ascontiguousarray(registers.T)
    report = run_assembly(body, target.chip.name, by_lane, *arguments, wave=target.wave, **options)
    return np.ascontiguousarray(by_lane.T), report
