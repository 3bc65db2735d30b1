"""Runs a few lines of assembly in the machine simulator. LLVM's assembler makes the code object."""

import subprocess
from functools import cache

import numpy as np

import drylane
from drylane.target import Target

from support import oracle


def kernel_text(body, chip, wave=None, **directives):
    """A kernel without metadata. s[0:1] points to its arguments, and v0 has the thread's id."""
    target = Target.parse(chip, wave)
    fields = {
        "user_sgpr_kernarg_segment_ptr": 1,
        "next_free_vgpr": 256,
        "next_free_sgpr": 96,
        "float_denorm_mode_32": 3,
    }
    if target.has("gfx90a-insts"):
        fields |= {"next_free_vgpr": 512, "accum_offset": 256}
    if len(target.chip.wave_sizes) > 1:
        fields["wavefront_size32"] = int(target.wave == 32)
    lines = "\n".join(f".amdhsa_{name} {value}" for name, value in (fields | directives).items())
    return f""".text
.globl test
.p2align 8
.type test,@function
test:
{body}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel test
{lines}
.end_amdhsa_kernel
"""


@cache
def assembled(text, chip, wave=None):
    target = Target.parse(chip, wave)
    features = target.llvm_features + ",+real-true16" * target.has("true16")
    command = [oracle("llvm-mc-22"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={target.chip.name}"]
    command += [f"-mattr={features}", "-filetype=obj"]
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def run_assembly(body, chip, *arguments, wave=None, directives=None, **options):
    """One wave, unless the options say otherwise. The arguments lie as in a C struct."""
    code = assembled(kernel_text(body, chip, wave, **directives or {}), chip, wave)
    launch = {"grid": 1, "block": Target.parse(chip, wave).wave}
    return drylane.run(code, *arguments, **launch | options)


def prologue(chip):
    """Puts the first two arguments in s[4:7], and 4 times the thread's id in v1."""
    if Target.parse(chip).has("gfx12-insts"):
        return "s_load_b128 s[4:7], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\ns_wait_kmcnt 0\n"
    return "s_load_dwordx4 s[4:7], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\ns_waitcnt lgkmcnt(0)\n"


def findings_of(body, chip="gfx942", lds=1024, **options):
    """Of a body after `prologue`, on two arrays of 256 words. Hazards are tested on their own."""
    directives = {"group_segment_fixed_size": lds} | options.pop("directives", {})
    arrays = np.arange(1, 513, dtype=np.uint32).reshape(2, 256)
    report = run_assembly(prologue(chip) + body, chip, *arrays, directives=directives, **options)
    return [finding for finding in report.findings if finding.kind != "hazard"]


def kinds_of(*arguments, **options):
    return [finding.kind for finding in findings_of(*arguments, **options)]
