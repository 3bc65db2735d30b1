import io
import pickle

import msgpack
import pytest
from elftools.elf.elffile import ELFFile

from drylane import DrylaneError
from drylane.objects.elf import ElfFile
from drylane.objects.metadata import read_code_object

from support import run_oracle
from support.llvm_ir import build, kernel

BUSY = """
@lds = internal addrspace(3) global [100 x i32] poison
define amdgpu_kernel void @busy(i8 %flag, ptr addrspace(1) %out, double %scale, i32 %n)
    "amdgpu-flat-work-group-size"="128,128" !reqd_work_group_size !{i32 64, i32 2, i32 1} {
  %stack = alloca [300 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %stack, i32 %n
  store volatile i32 %n, ptr addrspace(5) %at
  store volatile i32 %n, ptr addrspace(3) @lds
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %blocks = load i32, ptr addrspace(4) %hidden
  store i32 %blocks, ptr addrspace(1) %out
  call void asm sideeffect "", "~{v39},~{a7},~{s50}"()
  ret void
}"""


@pytest.mark.parametrize(
    "data", [b"", b"\xdd\xff\xff\xff\xff\0", b"\x81\x90\0", b"\xc1", b"\xa5ab"]
)
def test_damaged_messagepack(data):
    whole = build(kernel())
    [note] = [body for _, _, body in ElfFile(whole).notes()]
    with pytest.raises(DrylaneError, match="damaged"):
        read_code_object(whole.replace(note, data.ljust(len(note), b"\x91")))


@pytest.mark.parametrize("emit", ["hsaco", "obj"])
def test_a_kernels_arguments_and_resources(emit):
    data = build(BUSY, emit=emit)
    (busy,) = read_code_object(data).kernels
    assert [(a.name, a.offset, a.size, a.kind) for a in busy.arguments if not a.hidden] == [
        ("flag", 0, 1, "by_value"),
        ("out", 8, 8, "global_buffer"),
        ("scale", 16, 8, "by_value"),
        ("n", 24, 4, "by_value"),
    ]
    assert (busy.arguments[4].kind, busy.arguments[4].offset) == ("hidden_block_count_x", 32)
    assert (busy.name, busy.symbol, busy.kernarg_size) == ("busy", "busy.kd", 32 + 256)
    assert (busy.vgprs, busy.agprs, busy.lds, busy.wave) == (48, 8, 400, 64)
    assert (busy.max_workgroup_size, busy.required_workgroup_size) == (128, (64, 2, 1))
    (note,) = ELFFile(io.BytesIO(data)).get_section_by_name(".note").iter_notes()
    (theirs,) = msgpack.unpackb(note["n_descdata"])["amdhsa.kernels"]
    assert busy.scratch == theirs[".private_segment_fixed_size"] >= 1200
    assert busy.sgprs == theirs[".sgpr_count"] > 50


def test_spills_are_counted():
    loads = [f"%v{i} = load volatile <16 x i32>, ptr addrspace(1) %out" for i in range(6)]
    stores = [f"store volatile <16 x i32> %v{i}, ptr addrspace(1) %out" for i in range(6)]
    (spilling,) = read_code_object(build(kernel("\n".join(loads + stores)), "gfx900")).kernels
    assert spilling.vgpr_spills >= 96 - spilling.vgprs > 0
    assert spilling.sgpr_spills == 0


def test_it_pickles():
    info = read_code_object(build(BUSY))
    assert pickle.loads(pickle.dumps(info)) == info != read_code_object(build())


def test_kernels_from_several_object_files(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(build(kernel(name=name), emit="obj"))
    run_oracle("ld.lld-22", "-shared", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "both")
    info = read_code_object((tmp_path / "both").read_bytes())
    assert [each.name for each in info.kernels] == ["a", "b"]


def test_without_section_headers(tmp_path):
    (tmp_path / "k").write_bytes(build())
    run_oracle("llvm-objcopy-22", "--strip-sections", tmp_path / "k")
    assert read_code_object((tmp_path / "k").read_bytes()) == read_code_object(build())
