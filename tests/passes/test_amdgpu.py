"""The amdgpu passes: what they leave is valid upstream, and computes the same."""

import re

import numpy as np
import pytest

import drylane

from support import corpus_files
from support.amdgpu import FAT, source
from support.mlir import upstream_reprint

LDS = "#gpu.address_space<workgroup>"


@pytest.fixture
def opt(opt):
    """Upstream must read all that these passes leave."""

    def run(text, *flags):
        output = opt(text, *flags)
        upstream_reprint(output, "--split-input-file")
        return output

    return run


def results(text, *arguments, lanes=8):
    arguments = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
    drylane.run(text, *arguments, chipset="gfx942", grid=(1, 1, 1), block=(lanes, 1, 1))
    return [a.tolist() for a in arguments if isinstance(a, np.ndarray)]


@pytest.mark.parametrize(
    ("chip", "kept"),
    [
        ("gfx906", ["smax"]),
        ("gfx908", ["fadd", "smax"]),
        ("gfx1030", ["fmax", "smax"]),
        ("gfx000", ["smax"]),
    ],
)
def test_emulate_atomics_even_in_a_loop(opt, chip, kept):
    text = source(
        "%sums: memref<2xf32>, %most: memref<1xi32>",
        """%c1 = arith.constant 1 : index
        %zero = arith.constant 0 : i32
        %x = arith.sitofp %lane32 : i32 to f32
        scf.for %i = %c0 to %lane step %c1 {
          amdgpu.raw_buffer_atomic_fadd %x -> %sums[%zero] : f32 -> memref<2xf32>, i32
        }
        amdgpu.raw_buffer_atomic_fmax {indexOffset = 1 : i32} %x -> %sums[%zero]
            : f32 -> memref<2xf32>, i32
        amdgpu.raw_buffer_atomic_smax %lane32 -> %most[%zero] : i32 -> memref<1xi32>, i32""",
    )
    after = opt(text, f"--amdgpu-emulate-atomics=chipset={chip}")
    assert re.findall(r"atomic_(fadd|fmax|smax)", after) == kept
    assert results(after, np.zeros(2, np.float32), np.zeros(1, np.int32)) == [[140, 7], [7]]


def test_emulate_atomics_on_a_pair_of_halves(opt):
    text = source(
        "%sums: memref<2xf16>",
        """%x = arith.constant dense<[1.0, 2.0]> : vector<2xf16>
        %zero = arith.constant 0 : i32
        amdgpu.raw_buffer_atomic_fadd %x -> %sums[%zero] : vector<2xf16> -> memref<2xf16>, i32""",
    )
    after = opt(text, "--amdgpu-emulate-atomics=chipset=gfx1100")
    assert "fadd" not in after
    assert results(after, np.zeros(2, np.float16)) == [[8, 16]]


@pytest.mark.parametrize("reset", [False, True])
def test_resolve_strided_metadata(opt, reset):
    view = "memref<?xi32, strided<[?], offset: ?>>"
    buffer = f"memref<?xi32, strided<[?]{'' if reset else ', offset: ?'}>, {FAT}>"
    text = source(
        "%data: memref<16xi32>, %out: memref<2xi32>, %n: index",
        f"""%view = memref.subview %data[%n] [%n] [%n] : memref<16xi32> to {view}
        %b = amdgpu.fat_raw_buffer_cast %view {"resetOffset" * reset} : {view} to {buffer}
        %base, %offset, %size, %stride = memref.extract_strided_metadata %b
            : {buffer} -> memref<i32, {FAT}>, index, index, index
        %first = memref.load %base[] : memref<i32, {FAT}>
        %sum = affine.apply affine_map<(a, b, c) -> (a * 100 + b * 10 + c)>(%offset, %size, %stride)
        %digits = arith.index_cast %sum : index to i32
        %both = vector.from_elements %first, %digits : vector<2xi32>
        vector.store %both, %out[%c0] : memref<2xi32>, vector<2xi32>""",
    )
    after = opt(text, "--amdgpu-resolve-strided-metadata")
    assert not re.search(r"extract_strided_metadata.*fat_raw_buffer", after)
    found = results(after, np.arange(16, dtype=np.int32), np.zeros(2, np.int32), 3)[1]
    assert found == ([3, 33] if reset else [0, 333])


@pytest.mark.parametrize("size", ["10", "?"])
def test_maskedload_to_load_keeps_the_mask_where_the_buffer_ends_inside_a_dword(opt, size):
    data, buffer = f"memref<{size}xi8>", f"memref<{size}xi8, {FAT}>"
    text = source(
        f"%data: {data}, %out: memref<3x4xi8>",
        f"""%b = amdgpu.fat_raw_buffer_cast %data : {data} to {buffer}
        %i = affine.apply affine_map<(n) -> (4 * n)>(%lane)
        %left = affine.min affine_map<(n) -> (10 - n, 3)>(%i)
        %mask = vector.create_mask %left : vector<4xi1>
        %other = arith.constant dense<-1> : vector<4xi8>
        %v = vector.maskedload %b[%i], %mask, %other
            : {buffer}, vector<4xi1>, vector<4xi8> into vector<4xi8>
        vector.store %v, %out[%lane, %c0] : memref<3x4xi8>, vector<4xi8>""",
    )
    after = opt(text, "--amdgpu-maskedload-to-load")
    assert (after.count("vector.load"), after.count("vector.maskedload")) == (1, 1)
    assert opt(after, "--amdgpu-maskedload-to-load") == after
    found = results(after, np.arange(10, dtype=np.int8), np.zeros((3, 4), np.int8), lanes=3)[1]
    assert found == [[0, 1, 2, -1], [4, 5, 6, -1], [8, 9, -1, -1]]


def test_maskedload_to_load_branches_on_a_mask_of_one_bit(opt):
    types = "memref<4x2xi32>, vector<2xi1>, vector<2xi32>"
    text = source(
        "%data: memref<4x2xi32>, %out: memref<4x2xi32>",
        f"""%odd = arith.trunci %lane32 : i32 to i1
        %nonzero = arith.cmpi ne, %lane, %c0 : index
        %reads = vector.broadcast %odd : i1 to vector<2xi1>
        %writes = vector.broadcast %nonzero : i1 to vector<2xi1>
        %other = arith.constant dense<-1> : vector<2xi32>
        %v = vector.maskedload %data[%lane, %c0], %reads, %other : {types} into vector<2xi32>
        vector.maskedstore %out[%lane, %c0], %writes, %v : {types}""",
    )
    after = opt(text, "--amdgpu-maskedload-to-load")
    assert "vector.masked" not in after
    data = np.arange(8, dtype=np.int32).reshape(4, 2)
    assert results(after, data, 0 * data, lanes=4)[1] == [[0, 0], [2, 3], [-1, -1], [6, 7]]


def test_fold_memrefs_ops(opt):
    view, tile = "memref<8xi32, strided<[2], offset: 49>>", f"memref<4x4xi32, {LDS}>"
    flat = f"memref<16xi32, {LDS}>"
    text = source(
        "%data: memref<128xi32>, %out: memref<8xi32>",
        f"""%tile = memref.alloc() : {tile}
        %rows = memref.expand_shape %data [[0, 1]] output_shape [8, 16]
            : memref<128xi32> into memref<8x16xi32>
        %view = memref.subview %rows[3, 1] [1, 8] [1, 2] : memref<8x16xi32> to {view}
        %flat = memref.collapse_shape %tile [[0, 1]] : {tile} into {flat}
        %c6 = arith.constant 6 : index
        amdgpu.gather_to_lds %view[%lane], %flat[%c6] : i32, {view}, {flat}
        amdgpu.memory_counter_wait load(0)
        %i = arith.addi %lane, %c6 : index
        %v = memref.load %flat[%i] : {flat}
        memref.store %v, %out[%lane] : memref<8xi32>""",
    )
    after = opt(text, "--amdgpu-fold-memrefs-ops")
    assert f": i32, memref<128xi32>, {tile}" in after
    found = results(after, np.arange(128, dtype=np.int32), np.zeros(8, np.int32))[1]
    assert found == list(range(49, 65, 2))


@pytest.mark.parametrize("path", corpus_files("llvm/mlir/Dialect/AMDGPU/*", without="invalid.mlir"))
def test_upstreams_own_cases_stay_valid(opt, path):
    passes = ["emulate-atomics=chipset=gfx906", "resolve-strided-metadata", "maskedload-to-load"]
    flags = [f"--amdgpu-{name}" for name in passes]
    after = opt(path.read_text(), "--split-input-file", *flags, "--canonicalize")
    assert "atomic_fadd " not in after
