import re

import pytest

import drylane
from drylane.cli import main

from support import ROOT, run_oracle
from support.assembly import kernel
from support.machine import assembled

BODY = "loop:\n.L1: s_cbranch_scc1 .L2\n.long 0xffffffff\ns_branch loop\n.L2: s_endpgm\n.fill 20, 4, 0xbf800000\n.byte 1"


@pytest.fixture
def listed(tmp_path, capfd):
    def listed(data, *flags, status=0):
        (tmp_path / "k").write_bytes(data)
        assert main(["disassemble", str(tmp_path / "k"), *flags]) == status
        return "".join(capfd.readouterr())

    return listed


@pytest.mark.parametrize("emit", ["hsaco", "obj"])
def test_labels_data_and_padding(listed, emit):
    text = listed(drylane.compile(kernel(BODY), "gfx942", emit=emit).output)
    lines = [re.sub(r"\.L\w+", ".L", line.partition(";")[0].strip()) for line in text.splitlines()]
    assert sorted(lines[2:4]) == ["k:", "loop:"]
    assert lines[4:6] == ["s_cbranch_scc1 .L", ".long 0xffffffff"]
    assert lines[6] in ("s_branch k", "s_branch loop")
    assert lines[7:13] == [".L:", "s_endpgm", ".rept 20", "s_nop 0", ".endr", ".byte 0x01"]
    assert ".amdhsa_accum_offset 8" in lines


def test_one_kernel_of_a_bundle(listed):
    text = kernel("s_sleep 1", name="first") + kernel("s_sleep 2", name="second")
    bundle = drylane.compile(text, "gfx90a,gfx942").hsaco
    shown = listed(bundle, "--kernel", "first")
    assert re.findall(r"--(gfx\w+)", shown) == ["gfx90a", "gfx942"]
    assert re.findall(r"s_sleep \d", shown) == ["s_sleep 1"] * 2
    assert "did you mean first" in listed(bundle, "--kernel", "frist", status=1)


def test_source_lines_and_the_kernels_wave_size(listed):
    code = drylane.compile(ROOT / "examples/vadd.mlir", "gfx1100", wave=64, debug=True)
    assert re.search(r"vadd.mlir:12:\d+\n(.*\n){0,2}\tv_add_f32", text := listed(code.hsaco))
    assert "vcc_lo" not in text


HIGH_REGISTERS = """\
s_set_vgpr_msb 0x79
v_fma_f32 v0, -v1, |v2|, v3
v_fmamk_f32 v0, v1, 0x1234, v2
v_add_co_u32 v0, s0, s1, v2
v_swap_b32 v0, v1
v_dual_fmamk_f32 v0, v1, 0x1234, v2 :: v_dual_add_f32 v3, v6, v7
ds_store_2addr_b64 v0, v[2:3], v[4:5]
global_atomic_add_u32 v0, v[2:3], v1, off th:TH_ATOMIC_RETURN
buffer_load_b64 v[0:1], v2, s[0:3], null offen
s_endpgm
v_mov_b32 v0, v1
"""


def test_high_registers_are_named_as_llvm_names_them(listed, tmp_path):
    text = listed(drylane.compile(HIGH_REGISTERS, "gfx1250", emit="obj").output)
    expected = run_oracle("llvm-objdump-22", "-d", tmp_path / "k").stdout
    ours = re.findall(r"(?m)^\t(.*?) *; ", text)
    assert ours == re.findall(r"(?m)^\t(.*?) *// ", expected)
    assert ours[1] == "v_fma_f32 v0 /*v256*/, -v1 /*v257*/, |v2 /*v514*/|, v3 /*v771*/"


def test_a_move_between_halves_on_gfx12(listed):
    text = listed(assembled("v_mov_b16 v5.h, 0", "gfx1250"))
    assert "v5.h, 0" in text and ".long" not in text
