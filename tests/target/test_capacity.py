import re

import pytest

from drylane.target import Target
from drylane.target.capacity import capacity

from support import run_oracle


@pytest.mark.parametrize(
    ("name", "wave"),
    [("gfx900", 64), ("gfx90a", 64), ("gfx1010", 32), ("gfx1030", 64), ("gfx1100", 32),
     ("gfx1102", 32), ("gfx1201", 64), ("gfx1250", 32)],
)  # fmt: skip
def test_register_files_give_the_occupancy_that_llvm_reports(name, wave):
    target, counts = Target.parse(name, wave), (8, 41, 73, 97, 130, 200, 256)
    kernels = "".join(
        f'define amdgpu_kernel void @k{count}() "amdgpu-flat-work-group-size"="1,256" {{\n'
        f'call void asm sideeffect "", "~{{v{count - 1}}}"()\nret void\n}}\n'
        for count in counts
    )
    options = ("-mtriple=amdgcn-amd-amdhsa", f"-mcpu={name}", f"-mattr={target.llvm_features}")
    listing = run_oracle("llc-22", *options, input=kernels).stdout
    room = capacity(target)
    blocks = (-(-count // room.vgpr_granule) * room.vgpr_granule for count in counts)
    ours = [min(room.waves_per_simd, room.vgprs_per_simd // block) for block in blocks]
    assert ours == list(map(int, re.findall(r"; Occupancy: (\d+)", listing)))
