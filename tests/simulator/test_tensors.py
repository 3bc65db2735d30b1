"""The tensor data mover, against NumPy's slices."""

import re

import numpy as np
import pytest

import drylane

from support.simulator import kernel, refusal, run, run_clean

TENSOR = "memref<3x40x50xi16>"
TILE = "memref<4096xi16, LDS>"
COPY_OUT = """
    scf.for %j = %t to %c4096 step %c32 {
      %v = memref.load %tile[%j]
      memref.store %v, %out[%g, %j]
    }"""
FILL = """
    scf.for %j = %t to %c4096 step %c32 {
      %v = arith.index_cast %j : index to i16
      memref.store %v, %tile[%j]
    }"""


def copy(op, sizes, tile, options="", row="%g"):
    """A tile that starts in row `row`, with `sizes` of the tensor left from there."""
    strides = [2000, 50, 1][-len(sizes) :]
    return f"""
    %base = amdgpu.make_dma_base %tensor[%c0, {row}, %c0], %tile[%c0] : {TENSOR}, {TILE} -> !amdgpu.tdm_base<i16>
    %copy = amdgpu.make_dma_descriptor %base globalSize {sizes} globalStride {strides} sharedSize {tile} {options}
      : !amdgpu.tdm_base<i16> -> !amdgpu.tdm_descriptor
    amdgpu.{op} %copy : !amdgpu.tdm_descriptor
    amdgpu.memory_counter_wait tensor(0)"""


def text_of(body):
    return kernel(f"%tensor: {TENSOR}, %out: memref<2x4096xi16>", body, f"%tile: {TILE}")


def arguments():
    return -np.arange(1, 6001, dtype=np.int16).reshape(3, 40, 50), np.zeros((2, 4096), np.int16)


@pytest.mark.parametrize(
    ("sizes", "tile"),
    [([45], [64]), ([30, 50], [8, 16]), ([5, 20], [8, 32]), ([2, 30, 50], [3, 32, 40])],
)
def test_a_load_gives_zeros_outside_the_tensor(sizes, tile):
    tensor, out = arguments()
    text = text_of(FILL + copy("tensor_load_to_lds", sizes, tile) + COPY_OUT)
    run_clean(text, tensor, out, chipset="gfx1250", grid=2, block=32)
    for group in range(2):
        wanted = np.arange(4096, dtype=np.int16)
        inside = tuple(map(slice, map(min, sizes, tile)))
        loaded = np.zeros(tile, np.int16)
        loaded[inside] = tensor[:, group:][(0,) * (3 - len(tile))][inside]
        wanted[: loaded.size] = loaded.ravel()
        np.testing.assert_array_equal(out[group], wanted)


def test_padding_skips_words_of_lds():
    tensor, out = arguments()
    load = copy("tensor_load_to_lds", [30, 50], [4, 16], "padShared(%i2 every %i8)")
    run_clean(text_of(FILL + load + COPY_OUT), tensor, out, chipset="gfx1250", block=32)
    wanted = np.arange(80, dtype=np.int16).reshape(4, 20)
    wanted[:, :16] = tensor[0, :4, :16]
    np.testing.assert_array_equal(out[0, :80].reshape(4, 20), wanted)


def test_a_store_drops_what_lies_outside_the_tensor():
    tensor, out = arguments()
    wanted = tensor.copy()
    wanted[0, :5, :20] = np.arange(256).reshape(8, 32)[:5, :20]
    text = text_of(FILL + copy("tensor_store_from_lds", [5, 20], [8, 32]))
    run_clean(text, tensor, out, chipset="gfx1250", block=32)
    np.testing.assert_array_equal(tensor, wanted)


@pytest.mark.parametrize(
    ("body", "grid", "kind"),
    [
        (FILL + copy("tensor_store_from_lds", [5, 20], [8, 32]), 2, "race"),
        (copy("tensor_store_from_lds", [5, 20], [8, 32]), 1, "uninitialized"),
        (copy("tensor_load_to_lds", [200, 8], [200, 8]), 1, "out-of-bounds"),
        (copy("tensor_load_to_lds", [40, 50], [100, 50]), 1, "out-of-bounds"),
    ],
    ids=["two workgroups", "unwritten LDS", "past the array", "past the LDS"],
)
def test_a_copy_is_checked_like_any_access(body, grid, kind):
    report = run(text_of(body), *arguments(), chipset="gfx1250", grid=grid, block=32)
    assert [finding.kind for finding in report.findings] == [kind]


def test_a_copy_that_iterates_is_refused():
    load = copy("tensor_load_to_lds", [30, 50], [4, 16], "iterate %c1, %i1, %c2")
    assert "that iterates" in refusal(text_of(load), *arguments(), chipset="gfx1250", block=32)


def test_a_descriptor_of_two_groups_is_a_tile_of_two_dimensions():
    lowered = drylane.compile(
        text_of(FILL + copy("tensor_load_to_lds", [30, 50], [8, 16]) + COPY_OUT),
        "gfx1250",
        emit="mlir",
    ).text
    short, count = re.subn(r"(tensor.load.to.lds)( %\w+, %\w+), %\w+, %\w+", r"\1.d2\2", lowered)
    tensor, out = arguments()
    run_clean(short, tensor, out, chipset="gfx1250", block=32)
    assert count == 1
    np.testing.assert_array_equal(out[0, :128].reshape(8, 16), tensor[0, :8, :16])
