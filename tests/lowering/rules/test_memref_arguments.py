"""What a memref argument's address space and attributes mean."""

import pytest

import drylane

from support.kernels import kernel


@pytest.mark.parametrize("space", ["2", "#amdgpu.address_space<buffer_rsrc>", "9"])
def test_a_memref_that_llvm_cannot_access_is_refused_before_it(space):
    type = f"memref<f32, {space}>"
    source = kernel(f"%a: {type}, %x: f32", f"memref.store %x, %a[] : {type}")
    with pytest.raises(drylane.DrylaneError, match="cannot load or store in the space of"):
        drylane.compile(source, "gfx942", emit="llvm")


@pytest.mark.parametrize(
    "write",
    [
        "memref.store %x, %a[%i] : {}",
        "vector.maskedstore %a[%i], %mask, %v : {}, vector<2xi1>, vector<2xf32>",
        "memref.atomic_rmw addf %x, %a[%i] : (f32, {}) -> f32",
    ],
)
def test_a_write_to_constant_memory_is_not_dropped_in_silence(write):
    type = "memref<4xf32, 4>"
    arguments = f"%a: {type}, %i: index, %x: f32, %v: vector<2xf32>, %mask: vector<2xi1>"
    with pytest.raises(drylane.DrylaneError, match=r":5:1: error: .* in constant memory"):
        drylane.compile(kernel(arguments, write.format(type)), "gfx942", emit="llvm")


def test_every_part_of_an_inreg_memref_is_preloaded():
    source = kernel(
        "%a: memref<?xf32> {llvm.inreg}, %x: f32 {llvm.inreg}",
        "affine.store %x, %a[1] : memref<?xf32>",
    )
    assert "kernarg_preload_length 11" in drylane.compile(source, "gfx942", emit="asm").text


def test_a_masked_access_takes_the_largest_alignment():
    source = kernel(
        "%a: memref<4xf32>, %v: vector<2xf32>, %mask: vector<2xi1>",
        "vector.maskedstore %a[%t], %mask, %v {alignment = 4294967296} : memref<4xf32>, vector<2xi1>, vector<2xf32>",
    )
    assert f"align {1 << 30} " in drylane.compile(source, "gfx942", emit="llvm").text
