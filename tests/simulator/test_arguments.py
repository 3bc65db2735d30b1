"""The caller's arrays and numbers, as the kernel sees them."""

import ctypes

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

from drylane.simulator.host.dlpack import tensor_in

from support.simulator import (
    ints,
    kernel,
    refusal,
    run_clean,
    the_finding,
)


def doubling(type, element="i32"):
    op = "addi" if element[0] == "i" else "addf"
    body = f"%x = memref.load %a[%g, %t]\n%y = arith.{op} %x, %x : {element}\nmemref.store %y, %a[%g, %t]"
    return kernel(f"%a: {type}", body)


VIEWS = {
    "whole": lambda x: x[:3, :4].copy(),
    "window": lambda x: x[1:4, 2:6],
    "transposed": lambda x: x.T[:3, :4],
    "stepped": lambda x: x[::3, ::2],
    "reversed": lambda x: x[2::-1, :3:-1],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize(
    "layout",
    ["", ", strided<[?, ?], offset: ?>", ", strided<[?, 1]>", ", strided<[8, 1], offset: 10>"],
)
def test_strides_are_honoured_and_nothing_else_changes(view, layout):
    whole = np.arange(64, dtype=np.int32).reshape(8, 8)
    want, array = whole.copy(), view(whole)
    doubled = 2 * array
    view(want)[...] = doubled
    report = run_clean(doubling(f"memref<3x4xi32{layout}>"), array, grid=3, block=4)
    np.testing.assert_array_equal(array, doubled)
    np.testing.assert_array_equal(whole, want)
    if "?, ?" in layout or (not layout and array.flags.c_contiguous):
        assert not report.notes
    elif not layout:
        assert "a copy was used" in report.notes[0]


def test_a_dynamic_shape_without_a_layout_is_dense():
    body = """%flat = memref.collapse_shape %a [[0, 1]] : memref<?x?xi32> into memref<?xi32>
        memref.store %ti, %flat[%t] : memref<?xi32>"""
    whole = np.zeros((2, 3), np.int32)
    run_clean(kernel("%a: memref<?x?xi32>", body), whole[:, 1:], block=4)
    assert whole.tolist() == [[0, 0, 1], [0, 2, 3]]


def test_arguments_that_alias_still_do_when_they_need_a_copy():
    body = "memref.store %ti, %a[%t]\n%x = memref.load %b[%t]\n%y = arith.addi %x, %i1 : i32\nmemref.store %y, %b[%t]"
    text, whole = kernel("%a: memref<3xi32>, %b: memref<3xi32>", body), ints(6, 9)
    run_clean(text, whole[::2], whole[::2], block=3)
    assert whole.tolist() == [1, 9, 2, 9, 3, 9]
    run_clean(text, whole[::2], whole[1::2], block=3)
    assert whole.tolist() == [0, 10, 1, 10, 2, 10]
    assert "argument 1 (%b) overlaps argument 0" in refusal(text, whole[::2], whole[:3], block=3)


class Tensor:
    """Offers an array only through DLPack, with another type code if asked."""

    def __init__(self, array, code=None, device=1):
        self.array, self.code, self.device = array, code, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        if self.code is not None:
            tensor_in(capsule)[0].code = ctypes.c_uint8(self.code)
        return capsule


class OlderTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("wrap", [Tensor, OlderTensor])
def test_a_dlpack_tensor_is_updated_in_place(wrap):
    whole = np.ones((4, 6), np.float32)
    run_clean(
        doubling("memref<?x?xf32, strided<[?, ?]>>", "f32"), wrap(whole.T[::2]), grid=3, block=4
    )
    assert whole.tolist() == [[2, 1] * 3] * 4


def test_a_dlpack_tensor_may_be_bf16_but_not_on_a_gpu():
    text, array = doubling("memref<1x2xbf16>", "bf16"), np.array([[1, 3]], ml_dtypes.bfloat16)
    run_clean(text, Tensor(array.view(np.uint16), code=4), block=2)
    assert array.tolist() == [[2, 6]]
    assert "in the CPU's memory" in refusal(text, Tensor(array, device=10))


@pytest.mark.parametrize("packed", [True, False])
def test_elements_below_a_byte(packed):
    values = np.array([[1, -2, 3, -4]], ml_dtypes.int4)
    array = np.array([0xE1, 0xC3], np.uint8) if packed else values
    run_clean(doubling("memref<1x4xi4>", "i4"), array, block=4)
    assert array.tolist() == ([0xC2, 0x86] if packed else [[2, -4, 6, -8]])


def test_scalars():
    body = """%x = arith.extf %half : f16 to f32
        %y = arith.sitofp %byte : i8 to f32
        %z = vector.extract %pair[1] : f32 from vector<2xf32>
        %w = arith.select %flag, %x, %y : f32
        %all = vector.from_elements %x, %y, %z, %w : vector<4xf32>
        vector.store %all, %out[%c0] : memref<4xf32>, vector<4xf32>"""
    text = kernel(
        "%out: memref<4xf32>, %half: f16, %byte: i8, %pair: vector<2xf32>, %flag: i1", body
    )
    out = np.zeros(4, np.float32)
    run_clean(text, out, np.array(1.5), -3, [4, 5], np.False_)
    assert out.tolist() == [1.5, -3, 5, -3]


MATRIX = kernel("%a: memref<2x?xf32>, %p: !llvm.ptr, %n: i32", "memref.store %f1, %a[%c0, %c0]")


GOOD = np.zeros((2, 3), np.float32)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((GOOD, GOOD), "takes 3 arguments, but got 2"),
        ((GOOD.astype(float), GOOD, 1), "must be an array of float32 and shape (2, ?), but got an array of float64 and shape (2, 3)"),
        ((GOOD.T, GOOD, 1), "shape (2, ?), but got an array of float32 and shape (3, 2)"),
        ((GOOD.astype(">f4"), GOOD, 1), "but got an array of >f4"),
        (([[1.0]], GOOD, 1), "must be a NumPy array of numbers or a DLPack tensor, but got [[1.0]]"),
        ((GOOD, GOOD[:, :2], 1), "argument 1 of @k (!llvm.ptr) must be a contiguous array"),
        ((GOOD, GOOD, 1.5), "must be an integer, but got 1.5"),
        ((GOOD, GOOD, 1 << 32), "must be an integer of 32 bits"),
        ((GOOD, GOOD, GOOD), "must be a number, but got an array"),
        ((np.broadcast_to(GOOD, (2, 3)), GOOD, 1), "writes to argument 0 (%a), which is read-only"),
    ],
)  # fmt: skip
def test_wrong_arguments(arguments, words):
    assert words in refusal(MATRIX, *arguments)
    assert not GOOD.any()


def test_a_view_whose_axes_interleave_has_gaps_too():
    memory = ints(8)
    view = as_strided(memory, (3, 2), (8, 12))
    text = kernel("%a: memref<?x?xi32, strided<[?, ?]>>", "memref.store %i1, %a[%g, %t] // here")
    run_clean(text, view, grid=3, block=2)
    assert memory.tolist() == [1, 0, 1, 1, 1, 1, 0, 1]
    assert the_finding("out-of-bounds", text, view, block=3).offset == 24


@pytest.mark.parametrize(
    ("element", "shape", "dtype"),
    [
        ("i12", (), np.int16),
        ("vector<3xi32>", (3,), np.int32),
        ("vector<2x3xi8>", (2, 3), np.int8),
        ("vector<2x2x3xi16>", (2, 2, 3), np.int16),
        ("vector<3xi4>", (3,), ml_dtypes.int4),
        ("vector<2x5xi4>", (2, 5), ml_dtypes.int4),
        ("vector<2xi24>", (2,), np.int32),
    ],
)
def test_elements_with_padding_or_odd_widths(element, shape, dtype):
    numbers = np.random.default_rng(0).integers(0, 4, (2, 3, *shape))
    numbers *= -1 if shape else 1  # bits above the width of a scalar are not kept
    array = numbers.astype(dtype)
    text = doubling(f"memref<2x3x{element}>").replace("%x : i32", f"%x : {element}")
    run_clean(text, array, grid=2, block=3)
    np.testing.assert_array_equal(array.astype(int), 2 * numbers)


@pytest.mark.parametrize(
    ("element", "array"),
    [
        ("i1", np.array([[0, 1, 0], [1, 0, 1]], bool)),
        ("i1", np.array([[0b010], [0b101]], np.uint8)),
        ("i4", np.array([[7, 1, 7], [7, 0, 7]], ml_dtypes.int4)),
        ("i4", np.array([0x17, 0x07, 0x07, 0x07], np.uint8)),
        ("i24", np.array([[-1, 1, -1], [-1, 0, -1]], np.int32)),
    ],
)
def test_the_numbers_of_a_vector_are_packed(element, array):
    body = f"""%v = memref.load %a[%t]
        %x = vector.extract %v[1] : {element} from vector<3x{element}>
        %y = arith.extui %x : {element} to i32
        memref.store %y, %out[%t]"""
    text, out = kernel(f"%a: memref<2xvector<3x{element}>>, %out: memref<2xi32>", body), ints(2, 9)
    run_clean(text, array, out, block=2)
    assert out.tolist() == [1, 0]


def test_the_rows_of_a_vector_passed_by_value_are_padded():
    body = "%x = vector.extract %v[1, 1] : i8 from vector<2x3xi8>\nmemref.store %x, %out[%c0]"
    out = np.zeros(1, np.int8)
    run_clean(kernel("%v: vector<2x3xi8>, %out: memref<1xi8>", body), [1, 2, 3, 4, 5, 6], out)
    assert out[0] == 5


def test_a_number_is_not_a_struct():
    assert "must be 16 bytes" in refusal(kernel("%s: !llvm.struct<(i64, i64)>", ""), 1)


def test_an_array_may_hold_the_bytes_of_a_struct():
    type = "!llvm.struct<(i32, i32, i32)>"
    body = f"%x = llvm.extractvalue %s[2] : {type}\nmemref.store %x, %out[%c0]"
    out = ints(1)
    run_clean(kernel(f"%s: {type}, %out: memref<1xi32>", body), np.array([4, 5, 6], np.int32), out)
    assert out[0] == 6


@pytest.mark.parametrize("type", ["!llvm.ptr<1> {tt.pointee_type = f32}", "memref<f32>"])
def test_an_address_whose_elements_are_known_takes_only_those_or_bytes(type):
    text = kernel(f"%p: {type}", "")
    for dtype in (np.float32, np.uint8):
        run_clean(text, np.zeros(8, dtype))
    for dtype in (np.float64, np.int32, ml_dtypes.bfloat16):
        assert "must be an array of float32" in refusal(text, np.zeros(8, dtype))


def test_a_float_that_would_become_infinity_is_refused():
    text = kernel("%x: f16", "")
    for value in (65504, 65519.0, np.inf, np.nan):
        run_clean(text, value)
    assert "must be a number that fits f16" in refusal(text, 70000)
