"""Vectors whose elements are of no usual width, which LLVM's back end fails on."""

import ml_dtypes
import numpy as np
import pytest

import drylane

from support.kernels import kernel, run
from support.vector import Memory, bits, check, numbered

TYPES = [(6, 4), (12, 4), (24, 3), (24, 6), (33, 2), (40, 16), (48, 3)]


def wrapped(numbers, width):
    return numbers << 64 - width >> 64 - width


@pytest.mark.parametrize(("width", "count"), TYPES)
def test_arithmetic_in_a_loop_and_a_call(width, count):
    odd, wide = f"vector<{count}xi{width}>", f"vector<{count}xi64>"
    helper = f"""func.func @twice(%x: {odd}) -> {odd} attributes {{no_inline}} {{
      %y = arith.addi %x, %x : {odd}
      return %y : {odd}
    }}"""
    body = f"""%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %three = arith.constant dense<3> : {odd}
    %given = vector.load %m[%c0] : memref<{count}xi64>, {wide}
    %x = arith.trunci %given : {wide} to {odd}
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x) -> {odd} {{
      %product = arith.muli %y, %three : {odd}
      %less = arith.cmpi slt, %product, %x : {odd}
      %shifted = arith.shrsi %product, %three : {odd}
      %next = arith.select %less, %shifted, %product : vector<{count}xi1>, {odd}
      scf.yield %next : {odd}
    }}
    %doubled = func.call @twice(%last) : ({odd}) -> {odd}
    %result = arith.extsi %doubled : {odd} to {wide}
    vector.store %result, %m[%c0] : memref<{count}xi64>, {wide}"""
    data = np.random.default_rng(width).integers(-(2**62), 2**62, count)
    x = y = wrapped(data, width)
    for _ in range(4):
        product = wrapped(3 * y, width)
        y = np.where(product < x, product >> 3, product)
    run(kernel(f"%m: memref<{count}xi64>, %n: index", body, helper), data, 4)
    np.testing.assert_array_equal(data, wrapped(2 * y, width))


@pytest.mark.parametrize(("width", "count"), TYPES)
def test_elements_are_moved(width, count):
    odd, order = f"vector<{count}xi{width}>", [2 * count - 1 - 2 * i for i in range(count)]
    lines = f"""
        %x = arith.index_cast %v : $v to {odd}
        %ones = arith.extsi %k : $k to {odd}
        %e = vector.extract %x[%i] : i{width} from {odd}
        %y = vector.insert %e, %ones[%j] : i{width} into {odd}
        %z = vector.shuffle %x, %y {order} : {odd}, {odd}
        %r = arith.index_cast %z : {odd} to $r"""
    v, k = numbered(count, np.int64), bits(count)
    y = -k.astype(np.int64)
    y[count - 1] = v[1]
    check(lines, np.concatenate([v, y])[order], v=v, k=k, i=1, j=count - 1)


def test_fp6_is_packed_in_memory_first_element_lowest():
    type, memref = "vector<4xf6E2M3FN>", "memref<4xf6E2M3FN>"
    body = f"""%c0 = arith.constant 0 : index
    %x = vector.load %m[%c0] : {memref}, {type}
    %factors = arith.constant dense<[1.0, 2.0, -1.0, 0.5]> : {type}
    %y = arith.mulf %x, %factors : {type}
    vector.store %y, %m[%c0] : {memref}, {type}"""
    data = np.array([1, 1.5, 2, 3], ml_dtypes.float6_e2m3fn)
    run(kernel(f"%m: {memref}", body), data)
    assert data.astype(float).tolist() == [1, 3, -2, 1.5]


@pytest.mark.parametrize("opt_level", [0, 2])
def test_a_constant_of_fp6_is_stored(opt_level):
    type, memref = "vector<32xf6E2M3FN>", "memref<32xf6E2M3FN>"
    body = f"""%c0 = arith.constant 0 : index
    %x = arith.constant dense<1.5> : {type}
    vector.store %x, %m[%c0] : {memref}, {type}"""
    data, text = np.zeros(32, ml_dtypes.float6_e2m3fn), kernel(f"%m: {memref}", body)
    report = drylane.run(text, data, chipset="gfx950", block=1, opt_level=opt_level)
    assert not report.findings, report
    assert data.astype(float).tolist() == [1.5] * 32


@pytest.mark.parametrize(("width", "count"), [(6, 3), (12, 6), (48, 3)])
def test_a_kernel_takes_one_by_value(width, count):
    odd, wide = f"vector<{count}xi{width}>", f"vector<{count}xi64>"
    body = f"""%c0 = arith.constant 0 : index
    %y = arith.extsi %x : {odd} to {wide}
    vector.store %y, %m[%c0] : memref<{count}xi64>, {wide}"""
    text = kernel(f"%first: i8, %x: {odd}, %m: memref<{count}xi64>", body)
    given, out = [5, -2, 7, 1, -9, 3][:count], np.zeros(count, np.int64)
    report = drylane.run(text, 1, given, out, chipset="gfx1030", grid=1, block=1)
    assert (report.findings, report.notes, out.tolist()) == ([], [], given)


def test_a_shuffle_of_odd_vectors_may_give_a_usual_one():
    lines = """
        %x = arith.index_cast %v : $v to vector<3xi48>
        %y = vector.shuffle %x, %x [2, 0] : vector<3xi48>, vector<3xi48>
        %r = arith.index_cast %y : vector<2xi48> to $r"""
    check(lines, np.array([-3, 1]), v=np.array([1, 2, -3]))


@pytest.mark.parametrize("width", [2, 4])
def test_a_mask_is_extended_to_a_few_bits(width):
    narrow, bytes = f"vector<8xi{width}>", f"vector<{width}xi8>"
    lines = f"""
        %mask = arith.trunci %v : $v to vector<8xi1>
        %ones = arith.extsi %mask : vector<8xi1> to {narrow}
        %r = vector.bitcast %ones : {narrow} to {bytes}"""
    v = np.array([1, 0, 0, 3, 1, 1, 2, 0], np.int8)
    check(lines, np.packbits(np.repeat(v & 1, width), bitorder="little").view(np.int8), v=v)


@pytest.mark.parametrize("set", [False, True])
def test_a_mask_of_one_element_across_a_branch(set):
    lines = """
        %mask = vector.create_mask %n : vector<1xi1>
        %x = vector.maskedload %m[%n], %mask, %mask : $m, vector<1xi1>, vector<1xi1> into vector<1xi1>
        %y = arith.ori %x, %mask : vector<1xi1>
        %wide = arith.extui %y : vector<1xi1> to vector<1xi32>
        %other = arith.extui %x : vector<1xi1> to vector<1xi32>
        %r = arith.addi %wide, %other : vector<1xi32>"""
    check(lines, np.array([2 * set], np.int32), m=Memory(np.ones(2, bool)), n=int(set))


def test_one_element_is_extended_in_two_ways_after_a_branch():
    lines = """
        %x = arith.index_cast %v : $v to vector<1xi16>
        %yes = arith.cmpi ne, %t, %n : index
        scf.if %yes { memref.store %n, %m[%c0] : $m }
        %word = arith.extsi %x : vector<1xi16> to vector<1xi32>
        %low = arith.extui %word : vector<1xi32> to vector<1xi64>
        %all = arith.extsi %x : vector<1xi16> to vector<1xi64>
        vector.store %low, %w[%c0] : $w, vector<1xi64>
        %r = arith.index_cast %all : vector<1xi64> to $r"""
    low = Memory(np.array([0]), np.array([2**32 - 2]), "memref<1xi64>")
    check(lines, np.array([-2]), v=np.array([0x1FFFE]), n=1, m=Memory(np.array([1])), w=low)


@pytest.mark.parametrize("width", [33, 48])
def test_a_vector_on_the_stack_is_read_by_the_element(width):
    odd, stack = f"vector<3xi{width}>", f"memref<6xi{width}>"
    lines = f"""
        %e = arith.index_cast %v : index to i{width}
        %x = vector.broadcast %e : i{width} to {odd}
        %m = memref.alloca() : {stack}
        vector.store %x, %m[%t] : {stack}, {odd}
        %y = memref.load %m[%t] : {stack}
        %r = arith.index_cast %y : i{width} to index"""
    check(lines, np.int64(-5), v=(1 << width) - 5)


@pytest.mark.parametrize("opt_level", [1, 2, 3])
def test_a_copy_on_the_stack_is_read_as_an_element_and_as_a_vector(opt_level):
    """LLVM aborts when it moves an array that is read both as i33 and as i64 into registers."""
    body = """%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %m = memref.alloca() : memref<40xi33, 5>
        memref.copy %given, %m : memref<40xi33> to memref<40xi33, 5>
        %x = memref.load %m[%c0] : memref<40xi33, 5>
        %y = vector.load %m[%c1] : memref<40xi33, 5>, vector<2xi33>
        %first = arith.extui %x : i33 to i64
        %rest = arith.extui %y : vector<2xi33> to vector<2xi64>
        memref.store %first, %out[%c0] : memref<3xi64>
        vector.store %rest, %out[%c1] : memref<3xi64>, vector<2xi64>"""
    given, out = np.arange(40) + (1 << 31), np.zeros(3, np.int64)
    text = kernel("%given: memref<40xi33>, %out: memref<3xi64>", body)
    report = drylane.run(text, given, out, chipset="gfx942", block=1, opt_level=opt_level)
    assert not report.findings, report
    assert out.tolist() == given[:3].tolist()
