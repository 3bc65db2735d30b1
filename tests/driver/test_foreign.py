"""`compile` of LLVM IR and of assembly."""

import struct

import numpy as np
import pytest

import drylane
from drylane.isa.program import assemble_program
from drylane.objects.loader import CodeObject
from drylane.support.files import read_source

from support import ROOT, run_oracle
from support.assembly import kernel

FILL = ROOT / "examples/fill.s"
IR = """\
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x, i16 %n, <3 x i32> %v) #0 {
  %y = fmul float %x, 0x3FB99999A0000000
  store float %y, ptr addrspace(1) %out
  ret void
}
attributes #0 = { nounwind }
"""


def error_of(text, *arguments, **options):
    with pytest.raises(drylane.DrylaneError) as caught:
        drylane.compile(text, *arguments, **options)
    return caught.value.diagnostics[0]


def test_llvm_ir_gives_the_code_of_the_mlir_that_it_came_from():
    source = ROOT / "examples/reduce.mlir"
    text = drylane.compile(source, "gfx1100", wave=64, emit="llvm").text
    assert drylane.compile(text).hsaco == drylane.compile(source, "gfx1100", wave=64).hsaco


def test_bare_llvm_ir():
    code = drylane.compile(IR.replace("  ", "\xa0"), "gfx90a,gfx1201", code_object_version=5)
    assert code.chipsets == ["gfx90a", "gfx1201"]
    packed = code.kernels["k"].pack(16, 3, -1, bytes(range(16)))
    assert packed == struct.pack("<Qfhxx", 16, 3, -1) + bytes(range(16))
    assert CodeObject(drylane.compile(IR, "gfx90a", code_object_version=5).hsaco).version == 5


@pytest.mark.parametrize(
    ("constant", "as_double"),
    [
        ("f0x3DCCCCCD", "0x3FB99999A0000000"),
        ("1.000000e-01", "0x3FB99999A0000000"),
        ("-inf", "0xFFF0000000000000"),
        ("+nan(0x3F0000)", "0x7FFFE00000000000"),
    ],
)
def test_a_later_releases_triple_and_floats(constant, as_double):
    text = 'target triple = "amdgpu9.0a-amd-amdhsa"\n' + IR.replace("0x3FB99999A0000000", constant)
    older = IR.replace("0x3FB99999A0000000", as_double)
    assert drylane.compile(text).hsaco == drylane.compile(older, "gfx90a").hsaco


@pytest.mark.parametrize(
    ("text", "chip", "line", "words"),
    [
        (IR.replace("fmul", "fmull"), "gfx942", 2, "expected instruction opcode"),
        (IR.replace("nounwind", "denormal_fpenv(float: ieee)"), "gfx942", 6, "newer LLVM"),
        (IR.replace("nounwind", '"target-cpu"="gfx90a"'), "gfx942", 6, "for gfx90a, not gfx942"),
        (IR.replace("nounwind", '"target-features"="+xnack"'), "gfx942:xnack-", 6, "+xnack"),
        ('target triple = "x86_64-pc-linux-gnu"\n' + IR, "gfx942", 1, "not for an AMD GPU"),
        (IR, None, 1, "no chip is named"),
        (IR.replace("amdgpu_kernel ", ""), "gfx942", 1, "has no kernel"),
        (IR.replace("  ret", 'call void asm sideeffect "v_no v0", ""()\nret'), "gfx942", 4, "v_no"),
    ],
)
def test_llvm_ir_that_is_refused(text, chip, line, words):
    found = error_of(text, chip)
    assert found.line == line
    assert words in str(found)


def test_assembly():
    fill = drylane.compile(FILL).kernels["fill"]
    assert fill.pack(8, 1.5) == fill.pack(8, np.float32(1.5)) == struct.pack("<Qf", 8, 1.5)
    assert fill.pack(8, -2) == struct.pack("<Qi", 8, -2)
    assert "not 'asm'" in error_of(FILL, emit="asm").message
    assert drylane.compile(kernel().replace("---", "own: {3: 4}"), "gfx942").kernels
    assert "no chip is named" in error_of(kernel()).message


def test_an_included_file_is_read_anew(tmp_path):
    text = kernel('.include "body.inc"')
    for chips in ("gfx942", "gfx90a,gfx942"):
        outputs = set()
        for count in (1, 2):
            (tmp_path / "body.inc").write_text(f"s_nop {count} + MORE")
            outputs.add(
                drylane.compile(text, chips, include_dirs=[tmp_path], defines=["MORE=2"]).hsaco
            )
        assert len(outputs) == 2


def test_the_wave_size_is_the_files_even_through_a_macro():
    body = ".macro wave32 on\n.amdhsa_wavefront_size32 \\on\n.endm\nv_cndmask_b32 v0, v1, v2, vcc"
    text = kernel(body, "wave32 0").partition(".amdgpu_metadata")[0]
    assert CodeObject(drylane.compile(text, "gfx1100").hsaco).descriptors[0].descriptor.wave == 64
    assert error_of(text.replace(", vcc", ", vcc_lo"), "gfx1100", wave=32).message.endswith(
        "for 32"
    )


def test_each_instruction_has_its_line(tmp_path):
    code = assemble_program(read_source(FILL)).code_object()
    entry = code.kernels[0].entry
    assert code.lines.at(entry)[1:3] == (16, 3)
    store = code.lines.at(entry + 36)
    assert (store[1:3], store.used_at[0][1:3]) == ((6, 5), (22, 3))

    (tmp_path / "k.hsaco").write_bytes(drylane.compile(FILL, debug=True).hsaco)
    entry = CodeObject((tmp_path / "k.hsaco").read_bytes()).kernels[0].entry
    found = run_oracle("llvm-symbolizer-22", "--obj", tmp_path / "k.hsaco", entry + 36).stdout
    assert found.split()[1] == f"{FILL}:6:5"


def test_of_two_ops_with_one_text_the_wrong_one_is_blamed():
    text = """gpu.module @m { gpu.func @k(%x: i32, %y: i64) kernel {
      %a = llvm.inline_asm has_side_effects "s_nop 0\\0Av_not_b32 $0, $1", "=v,v" %x : (i32) -> i32
      %b = llvm.inline_asm has_side_effects "s_nop 0\\0Av_not_b32 $0, $1", "=v,v" %y : (i64) -> i32
      %c = llvm.inline_asm has_side_effects "s_nop 0\\0Av_not_b32 $0, $1", "=v,v" %b : (i32) -> i32
      gpu.return } }"""
    assert error_of(text, "gfx942").line == 3


def test_assembly_runs_and_its_findings_have_its_lines():
    out = np.zeros(256, np.int32)
    assert not drylane.run(FILL, out, 7, block=64).findings
    assert (out == 7).all()
    (finding, *_) = drylane.run(drylane.compile(FILL), out[:255].copy(), 7, block=64).findings
    assert f"{FILL}:6:5" in str(finding)
    assert f"used at {FILL}:22:3" in str(finding)


def test_llvm_ir_runs():
    out = np.zeros(1, np.float32)
    assert not drylane.run(IR, out, 5.0, 0, bytes(16), chipset="gfx1100", block=1).findings
    assert out[0] == np.float32(5) * np.float32(0.1)


def test_assembly_without_a_kernel(tmp_path):
    (path := tmp_path / "k.s").write_text(".if 0\ns_endpgm\n.endif\n")
    with pytest.raises(drylane.DrylaneError, match="no kernel and no instruction"):
        drylane.compile(path, "gfx942")
    path.write_text("s_endpgm\n")
    assert "no kernel" in drylane.compile(path, "gfx942").warnings[0].message
    assert not drylane.compile(path, "gfx942", emit="obj").warnings


@pytest.mark.parametrize(
    ("type", "bits"),
    [("half", 0x4200), ("bfloat", 0x4040), ("float", 0x40400000), ("double", 0x4008 << 48)],
)
def test_llvm_ir_says_that_a_number_is_a_float(type, bits):
    text = f"""define amdgpu_kernel void @k(ptr addrspace(1) %out, {type} %x) {{
      store {type} %x, ptr addrspace(1) %out
      ret void
    }}"""
    for three in (3, 3.0):
        drylane.run(text, out := np.zeros(1, np.uint64), three, chipset="gfx942", grid=1, block=1)
        assert out[0] == bits
    with pytest.raises(drylane.DrylaneError, match="argument 1"):
        drylane.run(text, out, 10**400, chipset="gfx942", grid=1, block=1)
