"""`check` on LLVM IR says what `compile` does."""

import pytest

import drylane

MFMA = """define amdgpu_kernel void @k(ptr addrspace(1) %p, float %x) ATTRIBUTES {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %x, float %x, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  store <4 x float> %d, ptr addrspace(1) %p
  ret void
}"""


def statuses(attributes, chips):
    report = drylane.check(MFMA.replace("ATTRIBUTES", attributes), chips)
    return [chip["status"] for chip in report["chips"].values()]


def test_each_chip_is_judged_by_compiling():
    assert statuses("", "gfx90a,gfx1100,gfx940") == ["ok", "unsupported", "undecided"]


def test_ir_that_names_its_chip_is_for_no_other():
    assert statuses('"target-cpu"="gfx942"', "gfx942,gfx950") == ["ok", "unsupported"]


def test_ir_that_does_not_parse_is_an_error():
    with pytest.raises(drylane.DrylaneError, match=":1:"):
        statuses("nonsense", "gfx942")
