"""Views, allocations, globals and atomics, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import drylane
from drylane.frontend.pipeline import load, lower
from drylane.lowering.options import Options
from drylane.target import Target

from support.kernels import BY_PASSES, after, assert_compiles, kernel, run, simulate, values
from support.mlir import assert_agrees_with_upstream

A = np.arange(48, dtype=np.float32).reshape(6, 8)
STATIC, DYNAMIC = "memref<6x8xf32>", "memref<?x?xf32>"
ANY = "strided<[?, ?], offset: ?>"
CAST = f"%d = memref.cast %a : {STATIC} to {DYNAMIC}\n"


@pytest.mark.parametrize(
    ("view", "type", "want"),
    [
        (f"%v = memref.subview %a[1, 2] [2, 3] [3, 2] : {STATIC} to TYPE", "memref<2x3xf32, strided<[24, 2], offset: 10>>", A[1::3, 2::2]),
        (f"%v = memref.subview %a[1, %n] [5, 1] [1, 1] : {STATIC} to TYPE", "memref<5xf32, strided<[8], offset: ?>>", A[1:, 2]),
        (f"{CAST}%v = memref.subview %d[%n, 1] [%n, 3] [%n, %n] : {DYNAMIC} to TYPE", f"memref<?x3xf32, {ANY}>", A[2::2, 1:7:2]),
        (f"%v = memref.subview %a[5, 0] [3, 8] [-2, 1] : {STATIC} to TYPE", "memref<3x8xf32, strided<[-16, 1], offset: 40>>", A[::-2]),
        (f"%v = memref.transpose %a (i, j) -> (j, i) : {STATIC} to TYPE", "memref<8x6xf32, strided<[1, 8]>>", A.T),
        (f"{CAST}%v = memref.collapse_shape %d [[0, 1]] : {DYNAMIC} into TYPE", "memref<?xf32>", A.ravel()),
        (f"{CAST}%v = memref.expand_shape %d [[0, 1], [2, 3]] output_shape [3, %n, %n, 4] : {DYNAMIC} into TYPE", "memref<3x?x?x4xf32>", A.reshape(3, 2, 2, 4)),
        (f"%v = memref.reinterpret_cast %a to offset: [%n], sizes: [3, %n], strides: [5, %n] : {STATIC} to TYPE", "memref<3x?xf32, strided<[5, ?], offset: ?>>", np.array([[2, 4], [7, 9], [12, 14]])),
        (f"%v = memref.memory_space_cast %a : {STATIC} to TYPE", "memref<6x8xf32, 1>", A),
        (f"%v = memref.assume_alignment %a, 4 : {STATIC}", STATIC, A),
        (
            f"%s = memref.subview %a[1, 2] [2, 3] [1, 1] : {STATIC} to memref<2x3xf32, strided<[8, 1], offset: 10>>\n"
            "%base, %at, %sizes:2, %steps:2 = memref.extract_strided_metadata %s : memref<2x3xf32, strided<[8, 1], offset: 10>> -> memref<f32>, index, index, index, index, index\n"
            "%v = memref.reinterpret_cast %base to offset: [%at], sizes: [%sizes#1, %sizes#0], strides: [%steps#1, %steps#0] : memref<f32> to TYPE",
            f"memref<?x?xf32, {ANY}>",
            A[1:3, 2:5].T,
        ),
    ],
)  # fmt: skip
@pytest.mark.parametrize("by_passes", [False, True])
def test_views(view, type, want, by_passes):
    out = f"memref<{'x'.join(map(str, want.shape))}xf32>"
    body = f"{view.replace('TYPE', type)}\nmemref.copy %v, %out : {type} to {out}"
    text = kernel(f"%a: {STATIC}, %n: index, %out: {out}", body)
    result = np.zeros(want.shape, np.float32)
    run(after(BY_PASSES, text) if by_passes else text, A.copy(), 2, result)
    np.testing.assert_array_equal(result, want)


def test_a_collapsed_dimension_of_size_one_gives_no_stride():
    source, flat = f"memref<?x?xf32, {ANY}>", "memref<?xf32, strided<[?], offset: ?>>"
    body = f"""%v = memref.collapse_shape %a [[0, 1]] : {source} into {flat}
    memref.copy %v, %out : {flat} to memref<6xf32>"""
    out = np.zeros(6, np.float32)
    run(kernel(f"%a: {source}, %out: memref<6xf32>", body), A.copy()[:, 3:4], out)
    np.testing.assert_array_equal(out, A[:, 3])


def test_lds_views_private_arrays_and_globals():
    beside = """
    memref.global "private" constant @table : memref<2x2xi32> = dense<[[5, 6], [7, -8]]>
    memref.global "private" @shared : memref<4xi32, 3> = uninitialized"""
    body = """
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %id = arith.index_cast %t : index to i32
    %mirror = affine.apply affine_map<(t) -> (3 - t)>(%t)
    %raw = memref.alloc() : memref<32xi8, #gpu.address_space<workgroup>>
    %view = memref.view %raw[%c16][] : memref<32xi8, #gpu.address_space<workgroup>> to memref<4xi32, #gpu.address_space<workgroup>>
    %shared = memref.get_global @shared : memref<4xi32, 3>
    %table = memref.get_global @table : memref<2x2xi32>
    %column = affine.apply affine_map<(t) -> (t mod 2)>(%t)
    %r0 = memref.load %table[%c1, %column] : memref<2x2xi32>
    memref.store %id, %view[%t] : memref<4xi32, #gpu.address_space<workgroup>>
    memref.store %r0, %shared[%t] : memref<4xi32, 3>
    gpu.barrier
    %r1 = memref.load %view[%mirror] : memref<4xi32, #gpu.address_space<workgroup>>
    %r2 = memref.load %shared[%mirror] : memref<4xi32, 3>
    %own = memref.alloca() : memref<4xi32>
    memref.store %id, %own[%mirror] : memref<4xi32>
    %r3 = memref.load %own[%mirror] : memref<4xi32>"""
    got = values(body, 4, "i32", threads=4, beside=beside)
    assert got.tolist() == [[7, -8, 7, -8], [3, 2, 1, 0], [-8, 7, -8, 7], [0, 1, 2, 3]]


def test_an_allocation_with_a_negative_stride_holds_all_its_elements():
    type = "memref<2x4xindex, strided<[4, -1], offset: 3>, 3>"
    body = f"""%c1 = arith.constant 1 : index
    %m = memref.alloc() : {type}
    memref.store %t, %m[%c1, %t] : {type}
    %r0 = memref.load %m[%c1, %t] : {type}"""
    assert values(body, 1, threads=4).tolist() == [[0, 1, 2, 3]]


def test_a_loop_may_swap_buffers_but_not_pass_on_new_ones():
    type = "memref<4xindex, 3>"
    body = f"""%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %first = memref.alloc() : {type}
    %second = memref.alloc() : {type}
    memref.store %t, %first[%t] : {type}
    %last:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %first, %b = %second) -> ({type}, {type}) {{
      %new = memref.alloc() : {type}
      %view = memref.cast %new : {type} to {type}
      %x = memref.load %a[%t] : {type}
      %twice = arith.addi %x, %x : index
      memref.store %twice, %b[%t] : {type}
      scf.yield %b, %a : {type}, {type}
    }}
    %r0 = memref.load %last#0[%t] : {type}"""
    assert values(body, 1, threads=4).tolist() == [[0, 8, 16, 24]]
    with pytest.raises(
        drylane.DrylaneError, match=r":12:14: error: .* each iteration a new buffer"
    ):
        values(body.replace("yield %b, %a", "yield %b, %view"), 1)


def test_threads_write_neighbouring_halves_of_a_byte():
    beside = (
        'memref.global "private" constant @g : memref<8xi4> = dense<[1, -2, 3, -4, 5, -6, 7, -8]>'
    )
    body = """
    %g = memref.get_global @g : memref<8xi4>
    %x = memref.load %g[%t] : memref<8xi4>
    %at = affine.apply affine_map<(t) -> (7 - t)>(%t)
    memref.store %x, %out[%at] : memref<8xi4>"""
    out = np.ones(8, ml_dtypes.int4)
    run(kernel("%out: memref<8xi4>", body, beside), out, block=8)
    assert out.astype(int).tolist() == [-8, 7, -6, 5, -4, 3, -2, 1]


@pytest.mark.parametrize(
    ("kind", "type", "combine"),
    [
        ("addi", "i32", np.add), ("muli", "i64", np.multiply), ("maxs", "i32", np.maximum),
        ("mins", "i8", np.minimum), ("andi", "i16", np.bitwise_and), ("ori", "i32", np.bitwise_or),
        ("xori", "i64", np.bitwise_xor), ("addf", "f32", np.add), ("addf", "f16", np.add),
        ("mulf", "f64", np.multiply), ("maximumf", "f32", np.maximum), ("minnumf", "f64", np.fmin),
    ],
)  # fmt: skip
def test_atomics_from_every_thread(kind, type, combine):
    dtype = np.dtype(type.replace("i", "int").replace("f", "float"))
    given, total = np.array([3, -1, 2, 1, -2, 1, 1, 5] * 2, dtype), np.array([7], dtype)
    body = f"""%c0 = arith.constant 0 : index
    %x = memref.load %in[%t] : memref<16x{type}>
    %old = memref.atomic_rmw {kind} %x, %total[%c0] : ({type}, memref<1x{type}>) -> {type}"""
    want = combine.reduce([*total, *given])
    run(kernel(f"%in: memref<16x{type}>, %total: memref<1x{type}>", body), given, total, block=16)
    assert total[0] == want


def test_a_generic_atomic_gives_each_thread_its_own_old_value():
    body = """%old = memref.generic_atomic_rmw %count[] : memref<f32> {
    ^bb0(%x: f32):
      %one = arith.constant 1.0 : f32
      %next = arith.addf %x, %one : f32
      memref.atomic_yield %next : f32
    }
    memref.store %old, %seen[%t] : memref<128xf32>"""
    count, seen = np.zeros(1, np.float32), np.zeros(128, np.float32)
    run(kernel("%count: memref<f32>, %seen: memref<128xf32>", body), count, seen, block=128)
    assert (count[0], sorted(seen)) == (128, list(range(128)))


@pytest.mark.parametrize("chipset", ["gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1201", "gfx1250"])
@pytest.mark.parametrize("unsafe", [False, True])
@pytest.mark.parametrize(
    "atomic", ["addf f32", "addf f64", "maxnumf f32", "maxnumf f64", "addi i32", "ori i64"]
)
def test_an_atomic_is_called_emulated_when_llvm_loops(chipset, unsafe, atomic):
    kind, type = atomic.split()
    body = f"%old = memref.atomic_rmw {kind} %x, %m[%t] : ({type}, memref<64x{type}>) -> {type}"
    text = kernel(f"%m: memref<64x{type}>, %x: {type}", body)
    lowered, assembly = (
        drylane.compile(text, chipset, emit=stage, unsafe_fp_atomics=unsafe).text
        for stage in ("llvm", "asm")
    )
    assert ("!amdgpu." in lowered) == (unsafe and type[0] == "f")
    verdict = lower(load(text), Target.parse(chipset), Options(unsafe_fp_atomics=unsafe)).verdict
    assert [reason.kind for reason in verdict.reasons] == ["emulated"] * ("cmpswap" in assembly)


@pytest.mark.parametrize("opt_level", [0, 3])
@pytest.mark.parametrize("space", ["", ", 5"])
def test_small_atomics_and_packed_stores_on_the_stack(space, opt_level):
    """The helper hides from the lowering, but not from LLVM, where the memory is."""
    shorts, nibbles = f"memref<8xi16{space}>", f"memref<8xi4{space}>"
    helper = f"""func.func @put(%m: {nibbles}, %i: index, %x: i4) {{
      memref.store %x, %m[%i] : {nibbles}
      return
    }}"""
    body = f"""%c0 = arith.constant 0 : index
    %five = arith.constant 5 : i16
    %two = arith.constant 2 : i4
    %ones = arith.constant dense<1> : vector<8xi4>
    %m = memref.alloca() : {shorts}
    memref.store %five, %m[%i] : {shorts}
    %old = memref.atomic_rmw addi %five, %m[%t] : (i16, {shorts}) -> i16
    %sum = memref.load %m[%i] : {shorts}
    %n = memref.alloca() : {nibbles}
    vector.store %ones, %n[%c0] : {nibbles}, vector<8xi4>
    %low = arith.trunci %sum : i16 to i4
    memref.store %low, %n[%i] : {nibbles}
    func.call @put(%n, %j, %two) : ({nibbles}, index, i4) -> ()
    %all = vector.load %n[%c0] : {nibbles}, vector<8xi4>
    vector.store %all, %out[%c0] : memref<8xi4>, vector<8xi4>"""
    text, out = (
        kernel("%out: memref<8xi4>, %i: index, %j: index", body, helper),
        np.zeros(8, ml_dtypes.uint4),
    )
    simulate(text, out, 0, 5, chipset="gfx1250")
    assert out.astype(int).tolist() == [10, 1, 1, 1, 1, 2, 1, 1]
    assert_compiles(text, "gfx1250", opt_level=opt_level)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%m = memref.alloc() : memref<4xf32>", "cannot allocate global memory"),
        ("%m = memref.alloc(%t) : memref<?xf32, 3>", "needs a static size"),
        ('%m = memref.alloca() : memref<4xf32, "nowhere">', "no memory space"),
        ("%m = memref.alloca() : memref<4xf32, affine_map<(i) -> (i mod 3)>>", "static shape and layout"),
        ("%m = memref.alloca() : memref<4xf32, strided<[-1], offset: 2>>", "elements before its start"),
        ("%m = memref.alloc() : memref<16385xf32, 3>", "needs 65540 bytes of LDS, more than gfx942 has"),
    ],
)  # fmt: skip
def test_refusals(body, message):
    with pytest.raises(drylane.DrylaneError, match=f"^<string>:5:6: error: .*{message}"):
        drylane.compile(kernel("", body), "gfx942")


def test_reshape_reads_its_sizes():
    source = kernel(
        "%a: memref<12xi32>, %shape: memref<2xi32>",
        """%m = memref.reshape %a(%shape) : (memref<12xi32>, memref<2xi32>) -> memref<?x?xi32>
        %x = affine.load %m[2, 1] : memref<?x?xi32>
        affine.store %x, %a[0] : memref<12xi32>""",
    )
    assert_agrees_with_upstream(source)
    for shape in ((3, 4), (4, 3)):
        data = np.arange(12, dtype=np.int32)
        run(source, data, np.array(shape, np.int32))
        assert data[0] == np.arange(12).reshape(shape)[2, 1]
