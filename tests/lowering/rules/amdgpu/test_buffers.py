"""Raw buffer ops and fat pointers, by value."""

import re

import ml_dtypes
import numpy as np
import pytest

import drylane

from support.amdgpu import FAT, cast, function, refusal, run, source, to_rocdl

FAMILIES = ["gfx942", "gfx1030", "gfx1201", "gfx1250"]
DYNAMIC = "memref<?x?xi32, strided<[?, ?], offset: ?>>"


def random_bytes(count):
    return np.random.default_rng(count).integers(0, 256, count, np.uint8).view(np.int8)


def load(buffer, type="f32", attributes=""):
    place = f"%m{{memref<{buffer}>}}[%i{{i32}}]"
    return f"amdgpu.raw_buffer_load {attributes} {place} : memref<{buffer}>, i32 -> {type}"


@pytest.mark.parametrize(
    ("count", "element", "bits"),
    [
        *[(count, "i8", 8) for count in (1, 3, 7, 13)],
        (3, "f16", 16),
        (5, "bf16", 16),
        (1, "f32", 32),
        (2, "f64", 64),
        (3, "f8E4M3FN", 8),
        (8, "i4", 4),
        (3, "f4E2M1FN", 4),
        (4, "i6", 6),
        (16, "i2", 2),
    ],
)
def test_any_width_moves_its_bits_and_no_others(count, element, bits):
    """Lane n copies from element n * (count + 1), so packed ones start on and off a byte."""
    lanes, size = 8, 192
    value, view = f"vector<{count}x{element}>", f"memref<{8 * size // bits}x{element}>"
    data, out = random_bytes(size), np.full(size, -1, np.int8)
    body = f"""
    %from = memref.view %data[%c0][] : memref<{size}xi8> to {view}
    %to = memref.view %out[%c0][] : memref<{size}xi8> to {view}
    %step = arith.constant {count + 1} : i32
    %i = arith.muli %lane32, %step : i32
    %v = amdgpu.raw_buffer_load %from[%i] : {view}, i32 -> {value}
    amdgpu.raw_buffer_store %v -> %to[%i] : {value} -> {view}, i32"""
    run(f"%data: memref<{size}xi8>, %out: memref<{size}xi8>", body, data, out, lanes=lanes)
    elements = np.arange(8 * size) // bits
    copied = (elements % (count + 1) < count) & (elements < lanes * (count + 1))
    expected = np.where(copied, np.unpackbits(data.view(np.uint8), bitorder="little"), 1)
    np.testing.assert_array_equal(np.unpackbits(out.view(np.uint8), bitorder="little"), expected)


def test_packed_elements_out_of_range_read_as_zero():
    data, out = np.full(8, -1, np.int8), np.full(8, 9, np.int8)
    body = """
    %all = memref.view %data[%c0][] : memref<8xi8> to memref<16xi4>
    %some = memref.subview %all[3] [5] [1] : memref<16xi4> to memref<5xi4, strided<[1], offset: 3>>
    %v = amdgpu.raw_buffer_load {indexOffset = -1 : i32} %some[%lane32]
        : memref<5xi4, strided<[1], offset: 3>>, i32 -> i4
    %wide = arith.extui %v : i4 to i8
    memref.store %wide, %out[%lane] : memref<8xi8>"""
    run("%data: memref<8xi8>, %out: memref<8xi8>", body, data, out, lanes=8)
    assert out.tolist() == [0, 15, 15, 15, 15, 15, 0, 0]


def test_an_i1_takes_a_byte():
    data, out = np.array([1, 0, 0, 1, 1, 0, 1], bool), np.zeros(7, bool)
    body = """
    %v = amdgpu.raw_buffer_load {indexOffset = 2 : i32} %data[%lane32] : memref<7xi1>, i32 -> vector<5xi1>
    amdgpu.raw_buffer_store %v -> %out[%lane32] : vector<5xi1> -> memref<7xi1>, i32"""
    run("%data: memref<7xi1>, %out: memref<7xi1>", body, data, out, lanes=1)
    assert out.tolist() == [*data[2:], False, False]


@pytest.mark.parametrize("chip", FAMILIES)
def test_a_strided_view_is_a_buffer_from_its_first_element(chip):
    whole = np.arange(1, 101, dtype=np.int32).reshape(10, 10)
    out = np.full(8, -1, np.int32)
    body = f"""
    %one = arith.constant 1 : i32
    %v = amdgpu.raw_buffer_load {{indexOffset = 3 : i32}} %view[%lane32, %one] sgprOffset %one
        : {DYNAMIC}, i32, i32 -> i32
    memref.store %v, %out[%lane] : memref<8xi32>"""
    run(f"%view: {DYNAMIC}, %out: memref<8xi32>", body, whole[2:6, 1::2], out, chip=chip, lanes=8)
    assert out.tolist() == [*whole[2:6, 7], 0, 0, 0, 0]


@pytest.mark.parametrize("is_static", [False, True])
@pytest.mark.parametrize(
    ("sizes", "strides", "want"),
    [
        ((0, 4), (4, 1), [0, 0, 0, 0]),
        ((4, 0), (4, 1), [0, 0, 0, 0]),
        ((4, 4), (0, 0), [1, 1, 1, 1]),
        ((4, 4), (1, 1), [1, 3, 5, 7]),
    ],
)
def test_a_buffer_has_all_the_elements_of_its_view_and_none_of_an_empty_one(
    sizes, strides, want, is_static
):
    static = "memref<{}x{}xi32, strided<[{}, {}]>>".format(*sizes, *strides)
    type = static if is_static else DYNAMIC
    body = f"""
    %view = memref.reinterpret_cast %data to offset: [0], sizes: {list(sizes)}, strides: {list(strides)}
        : memref<16xi32> to {static}
    %given = memref.cast %view : {static} to {type}
    %v = amdgpu.raw_buffer_load %given[%lane32, %lane32] : {type}, i32, i32 -> i32
    memref.store %v, %out[%lane] : memref<4xi32>"""
    data, out = np.arange(1, 17, dtype=np.int32), np.full(4, -1, np.int32)
    run("%data: memref<16xi32>, %out: memref<4xi32>", body, data, out, lanes=4)
    assert out.tolist() == want


def read_through(kind, view, clauses=""):
    """Lines that store element `%lane` of `%view` in `%out`, by a raw op or by a fat pointer."""
    store = "memref.store %v, %out[%lane] : memref<4xi32>"
    if kind == "raw":
        return f"%v = amdgpu.raw_buffer_load %view[%lane32] : {view}, i32 -> i32\n{store}"
    fat = view.replace(", offset: ?", "") if kind == "reset" else view
    fat = f"{fat[:-1]}, {FAT}>"
    return f"""%b = amdgpu.fat_raw_buffer_cast %view {clauses} {"resetOffset" * (kind == "reset")} : {view} to {fat}
    %v = memref.load %b[%lane] : {fat}
    {store}"""


def read_view(kind, offset, size, stride, chip="gfx942", valid=None):
    view = "memref<?xi32, strided<[?], offset: ?>>"
    body = f"""%view = memref.reinterpret_cast %data to offset: [%o], sizes: [%n], strides: [%s]
        : memref<8xi32> to {view}
    {read_through(kind, view, "validBytes(%bytes)" if valid else "")}"""
    parameters = (
        "%data: memref<8xi32>, %out: memref<4xi32>, %o: index, %n: index, %s: index, %bytes: i64"
    )
    data, out = np.arange(1, 9, dtype=np.int32), np.full(4, -1, np.int32)
    run(parameters, body, data, out, offset, size, stride, valid or 0, chip=chip, lanes=4)
    return out.tolist()


@pytest.mark.parametrize("chip", FAMILIES)
@pytest.mark.parametrize("kind", ["raw", "reset", "offset"])
def test_a_buffer_that_turns_out_to_pass_4_gib_traps(kind, chip):
    assert read_view(kind, 0, (1 << 30) - 1, 1, chip) == [1, 2, 3, 4]
    for size, stride in ((1 << 30) + 1, 1), (1 << 62, 1), (2, 1 << 30):
        with pytest.raises(drylane.DrylaneError, match=r":10:.*4 GiB or more"):
            read_view(kind, 0, size, stride, chip)


@pytest.mark.parametrize("valid", [None, 16])
def test_an_offset_that_turns_out_to_pass_4_gib_traps(valid):
    with pytest.raises(drylane.DrylaneError, match="4 GiB or more"):
        read_view("offset", 1 << 30, 4, 1, valid=valid)


def test_valid_bytes_and_the_memref_each_bound_what_must_be_reached():
    assert read_view("reset", 1, 1 << 40, 1, valid=12) == [2, 3, 4, 0]
    assert read_view("reset", 1, 4, 1, valid=1 << 40) == [2, 3, 4, 5]
    with pytest.raises(drylane.DrylaneError, match="4 GiB or more"):
        read_view("reset", 1, 1 << 40, 1, valid=1 << 40)


@pytest.mark.parametrize("kind", ["raw", "reset", "offset"])
def test_a_negative_size_is_an_empty_buffer(kind):
    assert read_view(kind, 0, -5, 1) == [0] * 4


def test_a_negative_stride_must_stay_inside_the_buffer():
    assert read_view("offset", 7, 4, -2) == [8, 6, 4, 2]
    assert read_view("raw", 7, 1, -2) == [8, 0, 0, 0]
    for kind, offset, valid in (
        ("raw", 7, None),
        ("reset", 7, None),
        ("reset", 7, 16),
        ("offset", 2, None),
    ):
        with pytest.raises(drylane.DrylaneError, match="negative stride"):
            read_view(kind, offset, 4, -1, valid=valid)


def test_an_element_before_the_start_reads_as_zero():
    assert read_view("offset", -1, 3, 1) == [0, 1, 2, 0]


@pytest.mark.parametrize(
    "lines",
    [
        f"""%b = amdgpu.fat_raw_buffer_cast %view resetOffset : VIEW to memref<8xi4, {FAT}>
        %v = vector.load %b[%c0] : memref<8xi4, {FAT}>, vector<8xi4>""",
        """%lds = memref.alloc() : memref<8xi4, 3>
        amdgpu.gather_to_lds %view[%c0], %lds[%c0] : i32, VIEW, memref<8xi4, 3>
        amdgpu.memory_counter_wait load(0)
        %v = vector.load %lds[%c0] : memref<8xi4, 3>, vector<8xi4>""",
    ],
    ids=["resetOffset", "gather_to_lds"],
)
def test_an_address_that_turns_out_to_be_inside_a_byte_traps(lines):
    body = f"""%view = memref.subview %data[%at] [8] [1] : memref<16xi4> to VIEW
    {lines}
    vector.store %v, %out[%c0] : memref<8xi4>, vector<8xi4>"""
    body = body.replace("VIEW", "memref<8xi4, strided<[1], offset: ?>>")
    parameters = "%data: memref<16xi4>, %out: memref<8xi4>, %at: index"
    data, out = np.arange(16).astype(ml_dtypes.uint4), np.zeros(8, ml_dtypes.uint4)
    run(parameters, body, data, out, 2, lanes=1)
    assert out.astype(int).tolist() == [*range(2, 10)]
    with pytest.raises(drylane.DrylaneError, match="inside a byte"):
        run(parameters, body, data, out, 3, lanes=1)


@pytest.mark.parametrize("reset", [False, True])
def test_a_fat_pointer_spans_the_whole_view(reset):
    data, out = np.arange(1, 17, dtype=np.int32), np.full(8, -1, np.int32)
    layout = "strided<[1], offset: 4>"
    buffer = f"memref<6xi32, {FAT}>" if reset else f"memref<6xi32, {layout}, {FAT}>"
    body = f"""
    %view = memref.subview %data[4] [6] [1] : memref<16xi32> to memref<6xi32, {layout}>
    %b = amdgpu.fat_raw_buffer_cast %view {"resetOffset" * reset} : memref<6xi32, {layout}> to {buffer}
    %v = memref.load %b[%lane] : {buffer}
    memref.store %v, %out[%lane] : memref<8xi32>"""
    run("%data: memref<16xi32>, %out: memref<8xi32>", body, data, out, lanes=8)
    assert out.tolist() == [*data[4:10], 0, 0]


@pytest.mark.parametrize("chip", ["gfx900", "gfx908", "gfx942", "gfx950", "gfx1030", "gfx1100"])
@pytest.mark.parametrize(
    ("kind", "element", "dtype", "combine"),
    [
        ("fadd", "f32", np.float32, np.add),
        ("fadd", "bf16", ml_dtypes.bfloat16, np.add),
        ("fmax", "f64", np.float64, np.fmax),
    ],
)
def test_contended_atomics_lose_no_update(chip, kind, element, dtype, combine):
    """Two waves update five places, the last of which is out of range."""
    width = 2 if element == "bf16" else 1
    values = np.random.default_rng(0).integers(-3, 4, (128, width)).astype(dtype)
    values[7] = np.nan if kind == "fmax" else 1
    total, expected = np.ones(4 * width, dtype), np.ones((5, width))
    combine.at(expected, np.arange(128) % 5, values.astype(float))
    type = f"vector<2x{element}>" if width == 2 else element
    given, buffer = f"memref<128x{width}x{element}>", f"memref<{4 * width}x{element}>"
    read = f"vector.load %values[%lane, %c0] : {given}, {type}"
    body = f"""
    %five = arith.constant 5 : i32
    %width = arith.constant {width} : i32
    %place = arith.remui %lane32, %five : i32
    %i = arith.muli %place, %width : i32
    %v = {read if width == 2 else f"memref.load %values[%lane, %c0] : {given}"}
    amdgpu.raw_buffer_atomic_{kind} %v -> %total[%i] : {type} -> {buffer}, i32"""
    run(f"%values: {given}, %total: {buffer}", body, values, total, chip=chip, lanes=128)
    np.testing.assert_array_equal(total.astype(float), expected[:4].ravel())


@pytest.mark.parametrize(
    ("kind", "type", "native", "emulated"),
    [
        ("fadd", "f32", "gfx908 gfx90a gfx1100", "gfx906 gfx90c gfx1030"),
        ("fadd", "vector<2xf16>", "gfx908 gfx942 gfx1201", "gfx900 gfx1100"),
        ("fadd", "vector<2xbf16>", "gfx950 gfx1201", "gfx942 gfx1100"),
        ("fmax", "f32", "gfx1030 gfx1100", "gfx90a gfx942"),
        ("fmax", "f64", "gfx90a gfx1030", "gfx908 gfx1100 gfx1201"),
    ],
)
def test_an_atomic_is_emulated_only_where_it_must_be(kind, type, native, emulated):
    buffer = f"memref<8x{type.strip('>').rpartition('x')[2]}>"
    body = f"amdgpu.raw_buffer_atomic_{kind} %v -> %m[%lane32] : {type} -> {buffer}, i32"
    chips = drylane.check(source(f"%v: {type}, %m: {buffer}", body))["chips"]
    assert {chips[chip]["status"] for chip in native.split()} == {"ok"}
    assert {chips[chip]["status"] for chip in emulated.split()} == {"emulated"}


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.int64])
def test_compare_and_swap_of_any_width(dtype):
    type = f"i{8 * np.dtype(dtype).itemsize}"
    data, seen = np.array([5, 6, 5, 7], dtype), np.full(6, -1, dtype)
    body = f"""
    %five = arith.constant 5 : {type}
    %new = arith.constant -2 : {type}
    %old = amdgpu.raw_buffer_atomic_cmpswap %new, %five -> %data[%lane32]
        : {type} -> memref<4x{type}>, i32
    memref.store %old, %seen[%lane] : memref<6x{type}>"""
    run(f"%data: memref<4x{type}>, %seen: memref<6x{type}>", body, data, seen, lanes=6)
    assert (data.tolist(), seen.tolist()) == ([-2, 6, -2, 7], [5, 6, 5, 7, 0, 0])


@pytest.mark.parametrize("descriptor", ["pointer", "words"])
def test_the_pass_alone_computes_the_same(descriptor):
    """With a stride that was an i32 before, so that narrowing it again leaves nothing."""
    view = "memref<4xi8, strided<[?]>>"
    body = f"""%stride = arith.index_cast %step : i32 to index
    %view = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [%stride]
        : memref<12xi8> to {view}
    %v = amdgpu.raw_buffer_load %view[%lane32] : {view}, i32 -> i8
    memref.store %v, %out[%lane] : memref<6xi8>"""
    text = source("%m: memref<12xi8>, %out: memref<6xi8>, %step: i32", body)
    for form in (text, to_rocdl(text, "gfx1100", descriptor=descriptor)):
        data, out = np.arange(1, 13, dtype=np.int8), np.full(6, -1, np.int8)
        drylane.run(form, data, out, 3, chipset="gfx1100", grid=(1, 1, 1), block=(6, 1, 1))
        assert out.tolist() == [1, 4, 7, 10, 0, 0]


def test_an_index_that_wraps_back_into_range_is_found():
    body = """%v = amdgpu.raw_buffer_load %m[%i] : memref<4xi32>, i32 -> i32
    memref.store %v, %m[%c0] : memref<4xi32>"""
    text, data = source("%m: memref<4xi32>, %i: i32", body), np.zeros(4, np.int32)
    report = drylane.run(text, data, 1 << 30, chipset="gfx942", grid=(1, 1, 1), block=(1, 1, 1))
    assert [finding.kind for finding in report.findings] == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("chip", "checked", "words"),
    [
        ("gfx908", "true", [256, 0x27000]),
        ("gfx908", "false", [256, 0x27000]),
        ("gfx1030", "true", [256, 0x31027000]),
        ("gfx1201", "false", [256, 0x21027000]),
        ("gfx1250", "true", [256 >> 7, 0]),
        ("gfx1250", "false", [-1, 63]),
    ],
)
def test_the_descriptor_as_words(chip, checked, words):
    text = function(load("64xf32", attributes=f"{{boundsCheck = {checked}}}"))
    ops = list(drylane.parse(to_rocdl(text, chip, descriptor="words")).walk())
    inserts = [op.operands for op in ops if op.name == "llvm.insertelement"]
    assert [position.op["value"].value for _, _, position in inserts] == [0, 1, 2, 3]
    assert [word.op["value"].value for _, word, _ in inserts[2:]] == words
    assert "rocdl.raw.buffer.load" in [op.name for op in ops]


def test_a_32_bit_index_is_widened_before_the_size_is_multiplied_out():
    lowered = to_rocdl(function(load("?xf64", "f64")), "gfx942", index_bits=32)
    assert re.search(r"llvm.zext \S+ : i32 to i64.*llvm.mul \S+ \S+ : i64", lowered, re.DOTALL)


@pytest.mark.parametrize(
    ("op", "chip", "message"),
    [
        (load("8xf32"), "gfx803", "gfx803: it needs gfx900 or later"),
        (load("8xf32"), "gfx000", "it needs gfx900 or later"),
        (cast("8xi8", f"8xi8, {FAT}"), "gfx000", "depends on the chip"),
        (load("1073741824xf32"), "gfx942", "45-bit-num-records-buffer-resource, which gfx1250"),
        (load("2xf32, strided<[1073741824]>"), "gfx1100", "a buffer of 4294967300 bytes"),
        (cast(f"{1 << 45}xi8", f"{1 << 45}xi8, {FAT}"), "gfx1250", "at most 4294967296"),
        (load("1073741825xf32"), "gfx1250", "a buffer of 4294967300 bytes"),
        (load("8xf32", attributes="{indexOffset = 1073741824 : i32}"), "gfx942", "past 4 GiB"),
        (load("8xf32", "vector<8xf32>"), "gfx942", "no more than 128 bits"),
        (load("8xf32", "vector<2x2xf32>"), "gfx942", "a scalar or a 1-D vector"),
        (load("8xf32, strided<[-1], offset: 7>"), "gfx942", "negative stride"),
        (cast("8xi4, strided<[1], offset: 3>", f"8xi4, {FAT}", "resetOffset"), "gfx942", "a byte"),
        (cast("8xi8, 3", f"8xi8, {FAT}"), "gfx942", "in global memory"),
    ],
)
def test_refusals(op, chip, message):
    assert message in refusal(op, chip)


@pytest.mark.parametrize(
    "op",
    [
        "amdgpu.raw_buffer_load %m[%lane32] : memref<8xf32>, i32 -> f32",
        f"amdgpu.fat_raw_buffer_cast %m : memref<8xf32> to memref<8xf32, {FAT}>",
    ],
)
def test_the_stack_is_no_buffer(op):
    with pytest.raises(drylane.DrylaneError, match="this one is in private memory"):
        drylane.compile(source("", f"%m = memref.alloca() : memref<8xf32>\n{op}"), "gfx942")


@pytest.mark.parametrize("chip", ["gfx908", "gfx90a", "gfx1100", "gfx1250"])
def test_a_float_atomic_on_a_fat_pointer_keeps_subnormals(chip):
    body = f"""%b = amdgpu.fat_raw_buffer_cast %m : memref<1xf32> to memref<1xf32, {FAT}>
    %old = memref.atomic_rmw addf %x, %b[%c0] : (f32, memref<1xf32, {FAT}>) -> f32"""
    total = np.zeros(1, np.float32)
    run("%m: memref<1xf32>, %x: f32", body, total, 2.0**-140, chip=chip, lanes=8)
    assert total[0] == 2.0**-137


def test_a_written_descriptor_may_not_lose_its_size():
    body = """%zero = llvm.mlir.constant(0 : i16) : i16
    %size = llvm.mlir.constant(4294967312 : i64) : i64
    %flags = llvm.mlir.constant(159744 : i32) : i32
    %r = rocdl.make.buffer.rsrc %p, %zero, %size, %flags : !llvm.ptr to !llvm.ptr<8>"""
    with pytest.raises(drylane.DrylaneError, match="cannot hold the size 4294967312"):
        drylane.compile(source("%p: !llvm.ptr", body), "gfx942")


def test_a_tensor_size_that_turns_out_too_large_traps():
    body = """%tile = memref.alloc() : memref<4xi32, 3>
    %base = amdgpu.make_dma_base %m[%c0], %tile[%c0]
        : memref<4xi32>, memref<4xi32, 3> -> !amdgpu.tdm_base<i32>
    %copy = amdgpu.make_dma_descriptor %base globalSize [%n] globalStride [1] sharedSize [4]
        : !amdgpu.tdm_base<i32> -> !amdgpu.tdm_descriptor"""
    arguments = "%m: memref<4xi32>, %n: index", body, np.zeros(4, np.int32)
    run(*arguments, (1 << 32) - 1, chip="gfx1250", lanes=32)
    with pytest.raises(drylane.DrylaneError, match="has a size out of range"):
        run(*arguments, 1 << 32, chip="gfx1250", lanes=32)
