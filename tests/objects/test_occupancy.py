import re

import pytest

from drylane.objects.metadata import read_code_object
from drylane.objects.occupancy import occupancy
from drylane.target import CHIPS

from support import run_oracle
from support.llvm_ir import build, kernel, module

FAMILIES = ["gfx700", "gfx906", "gfx908", "gfx942", "gfx950", "gfx1010", "gfx1100", "gfx1250"]
OTHERS = [name for name, chip in CHIPS.items() if chip.has_backend and name not in FAMILIES]


def using(size=64, vgprs=1, sgprs=1, lds=0, name="k"):
    body = f'call void asm sideeffect "", "~{{v{vgprs - 1}}},~{{s{sgprs - 1}}}"()'
    text = ""
    if lds:
        text = f"@lds.{name} = internal addrspace(3) global [{lds} x i8] poison\n"
        body += f"\nstore volatile i8 0, ptr addrspace(3) @lds.{name}"
    return text + kernel(body, name, f'"amdgpu-flat-work-group-size"="{size},{size}"')


@pytest.mark.parametrize(
    "name", [*FAMILIES, *(pytest.param(name, marks=pytest.mark.exhaustive) for name in OTHERS)]
)
def test_occupancy_is_what_llc_says(name):
    """Where all waves of a SIMD can be of whole workgroups, and LDS is whole blocks."""
    cases = [{"vgprs": n, "size": 32} for n in (24, 25, 49, 65, 85, 97, 129, 193, 256)]
    cases += [{"sgprs": n, "size": 32} for n in (50, 70, 80, 90, 96)]
    cases += [{"size": n} for n in (32, 96, 128, 192, 256, 1024)]
    if not CHIPS[name].has("sgpr-init-bug"):  # their 96 SGPRs leave no room for a last workgroup
        cases += [{"size": 448}, {"size": 768}]
    cases += [{"lds": n, "size": s} for n in (10240, 20480, 30720) for s in (64, 192, 512)]
    text = module("".join(using(name=f"k{i}", **case) for i, case in enumerate(cases)))
    modes = [f"+wavefrontsize{wave}" for wave in CHIPS[name].wave_sizes]
    for mode in [*modes, "+cumode"] if len(modes) > 1 else modes:
        llc = ["llc-22", f"-mcpu={name}", f"-mattr={mode}"]
        expected = re.findall(r"; Occupancy: (\d+)", run_oracle(*llc, input=text).stdout)
        data = run_oracle(*llc, "-filetype=obj", input=text.encode(), text=False).stdout
        ours = [occupancy(each, CHIPS[name]).waves for each in read_code_object(data).kernels]
        differing = [
            (mode, case, mine, int(theirs))
            for case, mine, theirs in zip(cases, ours, expected, strict=True)
            if mine != int(theirs)
        ]
        assert differing == []


@pytest.mark.parametrize(
    ("use", "waves", "limits"),
    [
        ({}, 10, ()),
        ({"vgprs": 128}, 2, ("vgprs",)),
        ({"sgprs": 90}, 8, ("sgprs",)),
        ({"lds": 16384, "size": 256}, 4, ("lds",)),
        ({"lds": 16384, "size": 256, "vgprs": 64}, 4, ("lds", "vgprs")),
        ({"size": 1024}, 8, ("workgroup_size",)),
        ({"size": 1024, "vgprs": 36}, 4, ("vgprs",)),  # 7 waves would fit, but not 2 workgroups
        ({"lds": 13000, "size": 256}, 4, ("lds",)),  # it takes 13,312 bytes
    ],
)
def test_what_limits_it(use, waves, limits):
    (info,) = read_code_object(build(using(**use), "gfx906")).kernels
    found = occupancy(info, CHIPS["gfx906"])
    assert (found.waves, found.max_waves, found.limited_by) == (waves, 10, limits)


@pytest.mark.parametrize(
    ("chip", "use", "dynamic_lds", "waves"),
    [
        # Measured on an MI250: half of the peak, and an eighth.
        ("gfx90a", {"vgprs": 128, "size": 256}, 0, 4),
        ("gfx90a", {"lds": 65536, "size": 256}, 0, 1),
        ("gfx90a", {"size": 256}, 65536, 1),
        ("gfx90a", {"lds": 4, "size": 256}, 65536, 0),
        ("gfx942", {"vgprs": 72, "size": 1024}, 0, 4),
        ("gfx1100", {"size": 256}, 65537, 0),  # the LDS of a WGP holds it, but no workgroup may
    ],
)
def test_whole_workgroups_and_dynamic_lds(chip, use, dynamic_lds, waves):
    (info,) = read_code_object(build(using(**use), chip)).kernels
    assert occupancy(info, CHIPS[chip], dynamic_lds).waves == waves
