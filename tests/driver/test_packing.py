"""A kernel's `arguments` and `pack`."""

import re
import struct

import pytest

import drylane

from support import ROOT
from support.kernels import kernel

GEMM, VADD = ROOT / "examples/gemm.mlir", ROOT / "examples/vadd.mlir"
ARGUMENTS = kernel(
    "%a: memref<4x8xf32>, %flag: i1, %h: f16, %b: memref<?x8xi8>, %n: index, %v: vector<2xi32>, %p: !llvm.ptr",
    "",
)


def test_arguments_are_laid_out_and_packed():
    k = drylane.compile(ARGUMENTS, "gfx942").kernels["k"]
    assert [(a.kind, a.offset, a.size) for a in k.arguments] == [
        ("memref", 0, 8), ("scalar", 8, 1), ("scalar", 10, 2), ("memref", 16, 56),
        ("scalar", 72, 8), ("scalar", 80, 8), ("pointer", 88, 8),
    ]  # fmt: skip
    want = struct.pack(
        "<Q?xe4x2Q5qq2iQ", 0x1000, True, -1.5, 0x2000, 0x2000, 0, 3, 8, 8, 1, -7, 1, -2, 64
    )
    assert k.pack(0x1000, True, -1.5, (0x2000, (3, 8)), -7, [1, -2], 64) == want


def test_a_tensor_gives_its_address_shape_and_strides():
    class Tensor:
        shape = (3, 5)

        def data_ptr(self):
            return 0x4000

        def stride(self):
            return (1, 3)

    k = drylane.compile(kernel("%a: memref<?x?xf32, strided<[?, ?]>>", ""), "gfx942").kernels["k"]
    assert k.pack(Tensor()) == struct.pack("<7q", 0x4000, 0x4000, 0, 3, 5, 1, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({7: 0}, "takes 7 arguments, but got 8"),
        ({0: (16, (8, 4))}, r"argument 0 .* must be of shape \[4, 8\]"),
        ({0: "text"}, "must be an address"),
        ({1: 2}, "an integer of 1 bits"),
        ({3: 16}, "given with its shape"),
        ({3: (16, (3, 8), (16, 1))}, r"of strides \[8, 1\]"),
        ({4: 1.5}, "must be an integer"),
        ({5: [1]}, "2 numbers"),
    ],
)
def test_pack_says_what_is_wrong(change, message):
    arguments = dict(enumerate([16, 1, 1.0, (16, (3, 8)), 1, [1, 2], 16])) | change
    with pytest.raises(drylane.DrylaneError, match=message):
        drylane.compile(ARGUMENTS, "gfx942").kernels["k"].pack(*arguments.values())


def test_the_descriptor_convention_expands_every_memref():
    k = drylane.compile(GEMM, "gfx942", memref_abi="descriptor").kernels["gemm"]
    assert k.pack(1, 2, 3)[-56:] == struct.pack("<7q", 3, 3, 0, 128, 128, 128, 1)
    narrow = drylane.compile(VADD, "gfx942", index_bits=32).kernels["vadd"]
    assert narrow.pack(*[(8, (5,))] * 3)[:28] == struct.pack("<2q3i", 8, 8, 0, 5, 1)


def compiled(arguments, body="", chip="gfx942", **options):
    return drylane.compile(kernel(arguments, body), chip, **options).kernels["k"]


FAT = "#amdgpu.address_space<fat_raw_buffer>"


def test_a_byref_struct_takes_its_bytes():
    k = compiled("%z: i8, %s: !llvm.ptr<4> {llvm.byref = !llvm.struct<(i32, f64)>}, %n: i32")
    data = struct.pack("<i4xd", 3, 2.5)
    assert k.pack(1, data, 9) == struct.pack("<b7x16si", 1, data, 9)
    with pytest.raises(drylane.DrylaneError, match="must be 16 bytes"):
        k.pack(1, 0x1000, 9)


@pytest.mark.parametrize(
    ("type", "value", "size"),
    [
        (f"memref<4x8xf32, {FAT}>", 0x1234_5678_9000, 128),
        (f"memref<4x8xf16, strided<[16, 1], offset: 3>, {FAT}>", 0x1234_5678_9000, 118),
        (f"memref<9xi4, {FAT}>", 0x1234_5678_9000, 5),
        (f"memref<2xvector<3xf32>, {FAT}>", 0x1234_5678_9000, 32),
        ("!llvm.ptr<7>", (0x1234_5678_9000, [100]), 100),
        ("!llvm.ptr<8>", (0x1234_5678_9000, [100]), 100),
    ],
)
def test_a_buffer_gets_a_descriptor(type, value, size):
    for chip, flags in (("gfx942", 0x00027000), ("gfx1100", 0x31027000)):
        descriptor = struct.pack("<QII", 0x1234_5678_9000, size, flags)
        k = compiled(f"%b: {type}", chip=chip)
        want = descriptor if "<8>" in type else bytes(4) + descriptor + bytes(12)
        assert k.pack(value) == k.pack(descriptor) == want


def test_the_code_reads_a_fat_pointer_as_it_is_packed():
    type = f"memref<8xi32, {FAT}>"
    body = f"%x = arith.constant 1 : i32\nmemref.store %x, %b[%t] : {type}"
    assembly = drylane.compile(kernel(f"%b: {type}", body), "gfx942", emit="asm").text
    first = re.search(r"s_load_dwordx4 s\[(\d+):\d+\], s\[\d:\d\], 0x0\n", assembly)[1]
    assert f"v_lshl_add_u32 v0, v0, 2, s{first}\n" in assembly  # the offset comes first


def test_a_dynamic_buffer_on_gfx1250():
    descriptor = ((0x1000 | 20 << 57) << 32).to_bytes(32, "little")
    k = compiled(f"%b: memref<?xf32, {FAT}>", chip="gfx1250")
    assert k.pack((0x1000, [5])) == 2 * descriptor + struct.pack("<3q", 0, 5, 1)


class Doubles:
    shape, data_ptr, stride, element_size = (8,), lambda _: 64, lambda _: (1,), lambda _: 8


@pytest.mark.parametrize(
    ("type", "value", "message"),
    [
        ("memref<8xf32, #gpu.address_space<workgroup>>", 16, "is in LDS"),
        ("memref<?xf32, #gpu.address_space<private>>", (16, [2]), "is in private memory"),
        ("!llvm.ptr<3>", 16, "is in LDS"),
        ("!llvm.ptr<6>", 1 << 32, "what 32 bits can hold"),
        ("!llvm.ptr<8>", 16, "the 16 bytes of a descriptor"),
        (f"memref<?xf32, {FAT}>", (16, [1 << 30]), "small enough for a buffer descriptor"),
        (f"memref<?xf32, strided<[?]>, {FAT}>", (16, [4], [-1]), "without negative strides"),
        ("memref<?xf32>", (16, [1 << 32]), "what 32 bits can hold"),
        ("memref<8xf32>", Doubles(), "4 bytes to an element"),
        ("f16", 70000, "fits f16"),
        ("f8E4M3FN", float("inf"), "fits f8E4M3FN"),
        ("f4E2M1FN", 7.5, "fits f4E2M1FN"),
    ],
)
def test_pack_refuses_what_it_cannot_pass(type, value, message):
    with pytest.raises(drylane.DrylaneError, match=message):
        compiled(f"%a: {type}", index_bits=32).pack(value)


def test_the_edges_of_a_float_are_packed():
    k = compiled("%a: f16, %b: f16, %c: f32")
    assert k.pack(65519.0, float("-inf"), 1e-60) == struct.pack("<eef", 65504, float("-inf"), 0)
