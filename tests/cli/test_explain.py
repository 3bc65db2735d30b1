"""`drylane explain`."""

import re

import pytest

from drylane.lookups.explain import explain, explainers
from drylane.target import CHIPS

XF32 = {
    "builtins": "__builtin_amdgcn_mfma_f32_16x16x8_xf32",
    "intrinsics": "llvm.amdgcn.mfma.f32.16x16x8.xf32",
    "ops": "rocdl.mfma.f32.16x16x8.xf32",
    "instructions": "v_mfma_f32_16x16x8_xf32",
}


@pytest.mark.parametrize("level", XF32)
def test_explain_leads_from_each_level_to_the_others(output, level):
    found = output("explain", XF32[level], "--json")
    assert found["chips"] == ["gfx940", "gfx941", "gfx942"]
    assert "xf32-insts" in found["forms"][0]["requires"]
    assert "amdgpu.mfma" in found["counterparts"]["ops"]
    for other in XF32.keys() - {level}:
        assert XF32[other] in found["counterparts"][other]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("__builtin_amdgcn_global_atomic_fadd_f32", "needs +feature atomic-fadd-rtn-insts"),
        ("global_atomic_fadd_f32", "LLVM IR +atomicrmw fadd\nops +llvm.atomicrmw"),
        (XF32["builtins"], "back end cannot select it, on\\sgfx908"),
        ("llvm.amdgcn.update.dpp.i32", "row_bcast\nneeds +feature dpp-wave-insts"),
        ("rocdl.ds_swizzle", "chips +all\n(.|\n)*amdgpu.swizzle_bitmode"),
        ("amdgpu.raw_buffer_atomic_fadd", r"\(emulated\)\nchips +gfx900"),
        ("amdgpu.mfma", "16x16x8 xf32 to f32.*\nneeds +feature xf32-insts"),
        ("+fp8-fnuz", "0x80 is NaN(.|\n)*chips +gfx940, gfx941, gfx942\n"),
        ("xf32-insts", XF32["builtins"]),
        ("buffer_wbinvl1_sc", "chips +gfx600, gfx601, gfx602\n"),
        (
            "ds_read_b32",
            r"ds_load_b32 vdst, addr \[offset:\]\nchips +gfx1200(.|\n)*ons +ds_load_b32",
        ),
        ("V_ADDC_CO_U32_e32", "VOP2(.|\n)*instructions +v_add_co_ci_u32"),
        ("v_dual_and_b32", "VOPD(.|\n)*chips +gfx1100 to gfx1201"),
        ("image_load", "does not\\s+assemble it"),
        ("gpu.shuffle", "`drylane check` tells"),
    ],
)
def test_explain(output, name, expected):
    assert re.search(expected, output("explain", name))


def test_chips_that_lower_an_op_in_different_ways_share_a_form(output):
    (form,) = output("explain", "amdgpu.lds_barrier", "--json")["forms"]
    assert (form["requires"], form["chips"]) == ("", list(CHIPS))


@pytest.mark.exhaustive
def test_every_name_has_an_explanation():
    for name in explainers():
        assert explain(name)["name"] == name


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("explain mfma", "did you mean amdgpu.mfma"),
        ("explain amdgpu.mfmaa", "did you mean amdgpu.mfma"),
        ("explain __builtin_amdgcn_s_barier", "did you mean __builtin_amdgcn_s_barrier"),
        ("explain llvm.amdgcn.buffer.load.f32", "is no builtin, intrinsic"),
        ("explain xf32", "did you mean xf32-insts"),
        ("explain gfx942", "drylane features gfx942"),
    ],
)
def test_errors_say_what_would_work(output, arguments, message):
    assert re.search(message, output(*arguments.split(), status=1))
