"""Small LLVM IR modules, for the tests of what comes after LLVM IR."""

from functools import cache

from drylane.codegen.generate import generate
from drylane.target import Target

from support import run_oracle

HEADER = """\
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32\
-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128\
-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"
"""


def module(text, version=6):
    flag = f'!0 = !{{i32 1, !"amdhsa_code_object_version", i32 {version}00}}'
    return f"{HEADER}{text}\n!llvm.module.flags = !{{!0}}\n{flag}\n"


def kernel(body="store i32 %n, ptr addrspace(1) %out", name="k", attributes=""):
    signature = f'@"{name}"(ptr addrspace(1) %out, i32 %n)'
    return f"define amdgpu_kernel void {signature} {attributes} {{\n{body}\nret void\n}}\n"


def build(text=None, chip="gfx942", wave=None, version=6, **options):
    ir = module(kernel() if text is None else text, version)
    return generate(ir, Target.parse(chip, wave), code_object_version=version, **options).data


@cache
def own_llvm():
    """The path of the system's libLLVM."""
    return run_oracle("llvm-config-22", "--libfiles", "--link-shared").stdout.strip()


def long_kernel(steps):
    """A loop-free kernel whose compile time grows with `steps`."""
    lines = ["%v0 = add i32 %n, 1"]
    for i in range(steps):
        lines += [
            f"%p{i} = getelementptr i32, ptr addrspace(1) %out, i32 %v{i}",
            f"%x{i} = load volatile i32, ptr addrspace(1) %p{i}",
            f"%v{i + 1} = sdiv i32 %x{i}, %v{i}",
        ]
    return kernel("\n".join(lines))
