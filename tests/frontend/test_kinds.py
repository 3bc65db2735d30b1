import subprocess
import sys

import pytest

import drylane
from drylane.frontend.kinds import Kind, as_input

MLIR = "// a kernel\nmodule {\n  llvm.func @k() attributes {gpu.kernel} {\n llvm.return\n}\n}\n"
TTGIR = "#blocked = #ttg.blocked<{}>\nmodule {\n  tt.func public @k() {\n tt.return\n}\n}\n"
LLVM_IR = "; ModuleID = 'k'\ndefine amdgpu_kernel void @k() {\n  ret void\n}\n"
HIP = "__global__ void k(float *p) { *p = 1; }\n"


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("k.txt", MLIR, Kind.MLIR),
        ("k.ttgir", MLIR, Kind.MLIR),
        ("k.mlir", TTGIR, Kind.TRITON_IR),
        ("k.log", f"// -----// IR Dump\n{TTGIR}// -----// IR Dump\n{MLIR}", Kind.MLIR),
        ("k.mlir", LLVM_IR, Kind.LLVM_IR),
        ("k", "%T = type { i32 }\n" + LLVM_IR, Kind.LLVM_IR),
        ("K.S", "nonsense", Kind.ASSEMBLY),
        ("k.amdgcn", "", Kind.ASSEMBLY),
        ("k.inc", "/*\n * for __global__ use\n */\ns_mov_b32 s2, 64\n", Kind.ASSEMBLY),
        ("k.inc", "// flush\nbuffer_wbl2\n", Kind.ASSEMBLY),
        ("k.inc", "s_dcache_wb ; flush\n", Kind.ASSEMBLY),
        ("k.h", "V_ACCVGPR_READ_B32 v0, a0\n", Kind.ASSEMBLY),
        ("k.ttgir", "module { tt.func public @k() { tt.return } }", Kind.TRITON_IR),
        ("k.inc", ".macro put x\n.endm\n", Kind.ASSEMBLY),
        ("k.h", "#define N 4\nloop: v_add_f32 sum, x, y\n", Kind.ASSEMBLY),
        ("k.inc", "buffer_t x;\nglobal_id = 1, y = 2;\nS s = {\n  .text = 1,\n};\n", Kind.HIP),
        ("k.h", 'void f() { asm volatile(R"(\n s_nop 0\n)"); }', Kind.HIP),
        ("k.h", "kernel void k(global int *p) {}", Kind.OPENCL),
        ("k", HIP, Kind.HIP),
        ("k.c", HIP, Kind.C),
        ("k", "", Kind.MLIR),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text(tmp_path, name, text, kind, encoding):
    (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert as_input(tmp_path / name).kind is kind
    if name == "k":
        assert as_input(text).kind is as_input(text.encode(encoding)).kind is kind


@pytest.mark.parametrize(
    ("data", "kind"), [(b"\x7fELF\r\n\xff", Kind.CODE_OBJECT), (b"CCOB\r\0", Kind.BUNDLE)]
)
def test_a_binary_file_keeps_its_bytes(tmp_path, data, kind):
    (tmp_path / "k.mlir").write_bytes(data)
    for given in (data, bytearray(data), tmp_path / "k.mlir"):
        assert (as_input(given).kind, as_input(given).data) == (kind, data)


@pytest.mark.parametrize("function", [drylane.compile, drylane.run])
@pytest.mark.parametrize(
    ("name", "text", "hint"), [("k.hip", HIP, "hipcc"), ("k.ttgir", TTGIR, ".llir")]
)
def test_the_error_says_what_to_give_instead(tmp_path, function, name, text, hint):
    (tmp_path / name).write_text(text)
    with pytest.raises(drylane.DrylaneError) as caught:
        function(tmp_path / name, chipset="gfx942")
    (found,) = caught.value.diagnostics
    assert found.file.endswith(name)
    assert hint in found.notes[0]


def test_deciding_loads_no_ir():
    program = "import sys, drylane.frontend.kinds; assert 'drylane.ir' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
