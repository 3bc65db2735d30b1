"""A kernel's `arguments` and `pack`."""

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
