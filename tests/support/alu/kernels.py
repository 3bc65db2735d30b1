"""Puts many trials of instructions into one kernel."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from drylane.isa.architecture import architecture
from drylane.target import Target

from support.machine import run_assembly

_SCALAR = ("SOP1", "SOP2", "SOPK", "SOPC")


class Trial(NamedTuple):
    """`inputs` has a value for each thread, by the number of a VGPR. `outputs` are VGPRs too."""

    text: str
    inputs: dict
    outputs: tuple


def run_trials(trials, chip, wave=None, **options):
    """For each trial, its outputs by register and thread. They may use all but v0 and s0 to s9."""
    threads = len(next(iter(trials[0].inputs.values())))
    lines = ["s_load_dwordx4 s[4:7], s[0:1], 0", "v_lshlrev_b32 v0, 2, v0"]
    wait = "s_wait_idle" if Target.parse(chip).has("gfx12-insts") else "s_waitcnt 0"
    lines.append(wait)
    for trial in trials:
        for register in trial.inputs:
            lines += [
                f"global_load_dword v{register}, v0, s[4:5]",
                f"s_add_u32 s4, s4, {4 * threads}",
            ]
        lines += [wait, trial.text]
        for register in trial.outputs:
            lines += [
                f"global_store_dword v0, v{register}, s[6:7]",
                f"s_add_u32 s6, s6, {4 * threads}",
            ]
    inputs = np.array([row for trial in trials for row in trial.inputs.values()], np.uint32)
    counts = [len(trial.outputs) for trial in trials]
    outputs = np.zeros((sum(counts), threads), np.uint32)
    options = {"block": threads, "wave": wave, "sanitize": False} | options
    run_assembly("\n".join(lines), chip, inputs, outputs, **options)
    return np.split(outputs, np.cumsum(counts)[:-1])


@cache
def alu_rows(chip, wave=None):
    """Every form of the chip's scalar and vector instructions, but for those of matrices."""
    return [
        row
        for row in architecture(chip, wave, ("+real-true16",)).rows
        if row.encoding in _SCALAR or re.match(r"v_|s_set_gpr|ds_b?permute|ds_swizzle", row.name)
        if "synonym" not in row.flags and not re.search("mfma|wmma|swmmac|interp", row.name)
    ]
