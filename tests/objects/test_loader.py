import re
import struct

import pytest

from drylane import DrylaneError
from drylane.objects.kernel_descriptor import fields_of
from drylane.objects.loader import CodeObject
from drylane.target import CHIPS

from support import run_oracle

SOURCE = """
global int counter = 7;
global int *global pointer = &counter;
kernel void first(global int *out) {
  out[0] = *pointer;
}
kernel void second(global float *out, float x) {
  local float shared[64];
  shared[__builtin_amdgcn_workitem_id_y()] = x;
  __builtin_amdgcn_s_barrier();
  out[0] = shared[(int)x];
}
"""


def build(folder, chip, *flags):
    (folder / "k.cl").write_text(SOURCE)
    common = "-target", "amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", "-cl-std=CL2.0", "-O2"
    run_oracle("clang-22", *common, *flags, "-c", folder / "k.cl", "-o", folder / "k.o")
    run_oracle("ld.lld-22", "-shared", folder / "k.o", "-o", folder / "k.hsaco")
    return CodeObject((folder / "k.hsaco").read_bytes())


@pytest.mark.parametrize(
    "chip", ["gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]
)
def test_descriptor_is_what_llvm_objdump_reads(tmp_path, chip):
    kernel = build(tmp_path, chip).kernels[1]
    only = f"--disassemble-symbols={kernel.name}.kd"
    listing = run_oracle("llvm-objdump-22", "-D", only, tmp_path / "k.hsaco").stdout
    wanted = {name: int(value) for name, value in re.findall(r"\.amdhsa_(\w+) (\d+)\n", listing)}
    found = kernel.descriptor.directives()
    shared = wanted.keys() & fields_of(CHIPS[chip]).keys() | {"next_free_vgpr"}
    assert len(shared) > 25
    assert {name: found[name] for name in shared} == {name: wanted[name] for name in shared}
    assert kernel.descriptor.accum_offset == wanted.get("accum_offset", 0)


@pytest.mark.parametrize("version", [4, 5, 6])
@pytest.mark.parametrize("name", ["k.hsaco", "k.o"])
def test_image_symbols_and_kernels(tmp_path, version, name):
    build(tmp_path, "gfx90a:xnack-", f"-mcode-object-version={version}")
    code = CodeObject((tmp_path / name).read_bytes())
    assert (code.version, code.target.id) == (version, "gfx90a:xnack-")
    symbols = {symbol.name: symbol for symbol in code.symbols}
    base = 5 << 40
    image = code.image(base)
    assert struct.unpack_from("<i", image, symbols["counter"].address) == (7,)
    (pointer,) = struct.unpack_from("<Q", image, symbols["pointer"].address)
    assert pointer == base + symbols["counter"].address
    kernels = {kernel.name: kernel for kernel in code.kernels}
    assert kernels["second"].entry == symbols["second"].address
    assert (
        kernels["second"].info.lds == kernels["second"].descriptor.group_segment_fixed_size == 256
    )
    assert not code.lines


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
def test_lines_are_what_llvm_symbolizer_finds(tmp_path, dwarf):
    code = build(tmp_path, "gfx942", dwarf)
    second = next(symbol for symbol in code.symbols if symbol.name == "second")
    addresses = range(second.address, second.address + second.size, 4)
    arguments = "--no-inlines", "--functions=none", "--obj", tmp_path / "k.hsaco", *addresses
    wanted = [
        tuple(map(int, place.split(":")[1:]))
        for place in run_oracle("llvm-symbolizer-22", *arguments).stdout.split()
    ]
    found = [code.lines.at(address) for address in addresses]
    assert [line[1:3] for line in found if line] == [place for place in wanted if place[0]]
    assert {line.file for line in found if line} == {str(tmp_path / "k.cl")}
    assert code.lines.at(0) is None


def test_a_file_cut_short_is_refused(tmp_path):
    data = build(tmp_path, "gfx942").file.data
    with pytest.raises(DrylaneError, match="damaged or cut short"):
        CodeObject(data[:-100])
