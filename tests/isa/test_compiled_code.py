"""Each instruction that `drylane compile` emits assembles to the bytes that LLVM gave it."""

import json
import re

import pytest

import drylane
from drylane.isa import assemble, disassemble

from support import corpus_files, run_oracle

KERNEL = """
gpu.module @kernels {
  gpu.func @accesses(%bytes: memref<256xi8>, %ints: memref<64xi32>, %floats: memref<64xf32>,
                     %step: i32) kernel {
    %tid = gpu.thread_id x
    %i = arith.index_cast %tid : index to i32
    %byte = amdgpu.raw_buffer_load {indexOffset = 3 : i32} %bytes[%i] : memref<256xi8>, i32 -> i8
    %int = arith.extsi %byte : i8 to i32
    %quad = amdgpu.raw_buffer_load %floats[%i] sgprOffset %step
        : memref<64xf32>, i32 -> vector<4xf32>
    amdgpu.raw_buffer_atomic_smax %int -> %ints[%i] : i32 -> memref<64xi32>, i32
    %old = amdgpu.raw_buffer_atomic_cmpswap %int, %i -> %ints[%step] : i32 -> memref<64xi32>, i32
    amdgpu.raw_buffer_store %quad -> %floats[%old] : vector<4xf32> -> memref<64xf32>, i32
    gpu.return
  }
}
"""
GENERATIONS = ("gfx900", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250")


def check_instructions(source, chip, tmp_path, wave=None):
    """Hold ours against llvm-objdump's in both directions, and give how many there were."""
    path = tmp_path / "kernel.hsaco"
    path.write_bytes(drylane.compile(source, chipset=chip, wave=wave).hsaco)
    # It does not look at the kernel's descriptor for the wave size.
    features = [f"--mattr=+wavefrontsize{wave}"] if wave else []
    dump = run_oracle("llvm-objdump-22", "-d", *features, path).stdout
    found = re.findall(r"(?m)^\t(\w.*?)\s*// [0-9A-F]+: ([0-9A-F ]+)(?:<.*)?$", dump)
    assert len(found) == len(re.findall(r"(?m)^\t\w", dump))
    expected = [
        (text, b"".join(int(word, 16).to_bytes(4, "little") for word in words.split()))
        for text, words in found
    ]
    assembled = assemble("\n".join(text for text, _ in expected), chip, wave=wave)
    assert [(ours.text, ours.encoding) for ours in assembled] == expected
    assert disassemble(b"".join(data for _, data in expected), chip, wave=wave) == assembled
    return len(found)


@pytest.mark.parametrize("chip", GENERATIONS)
def test_loads_stores_and_atomics(chip, tmp_path):
    assert check_instructions(KERNEL, chip, tmp_path) >= 5


def targets_of(path):
    """Each chip and wave size that the corpus gives for the file."""
    stem = path.name.partition(".")[0]
    if path.parent.name == "gemms":
        return [("gfx950" if stem.startswith("mxfp4") else "gfx942", None)]
    index = json.loads((path.parent / "index.json").read_text())
    entries = [entry for name, entry in index.items() if entry.get("file", name) == stem]
    return list(dict.fromkeys((entry["chipset"], entry.get("wave")) for entry in entries))


@pytest.mark.exhaustive
@pytest.mark.parametrize("path", corpus_files("gemms/*.mlir", "wave/*.mlir", "kernels/*.mlir"))
def test_corpus(path, tmp_path):
    counts = [check_instructions(path, c, tmp_path, wave) for c, wave in targets_of(path)]
    assert counts
    assert all(counts)
