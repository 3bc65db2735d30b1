"""Runs a few lines of assembly in the machine simulator. LLVM's assembler makes the code object."""

import subprocess
from functools import cache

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
