"""The memref dialect's syntax and verifiers, against upstream's."""

import pytest

from support.mlir import (
    assert_agrees_with_upstream,
    assert_each_refused_like_upstream,
    assert_read_alike,
    in_function,
)

SAMPLE = """
memref.global "private" constant @table : memref<2x2xf32> = dense<[[1.0, 2.0], [3.0, 4.0]]> {alignment = 16}
memref.global @lds : memref<4xi8, 3> = uninitialized
memref.global @outside : memref<i32>
func.func @memref(%n: index, %m: memref<8x16xf32>, %x: f32, %raw: memref<?xi8>) {
  %t = memref.get_global @table : memref<2x2xf32>
  %a = memref.alloc(%n) {alignment = 8} : memref<?x4xf32>
  %p = memref.alloca() : memref<4xf32, #gpu.address_space<private>>
  %v = memref.load %m[%n, %n] {nontemporal = true} : memref<8x16xf32>
  memref.store %v, %t[%n, %n] : memref<2x2xf32>
  %o = memref.atomic_rmw maxnumf %x, %m[%n, %n] : (f32, memref<8x16xf32>) -> f32
  %g = memref.generic_atomic_rmw %m[%n, %n] : memref<8x16xf32> { ^bb0(%old: f32): memref.atomic_yield %x : f32 }
  memref.prefetch %m[%n, %n], read, locality<2>, data : memref<8x16xf32>
  %c = memref.cast %m : memref<8x16xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
  memref.copy %m, %c : memref<8x16xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
  %y = memref.memory_space_cast %m : memref<8x16xf32> to memref<8x16xf32, 1>
  %r = memref.reinterpret_cast %m to offset: [%n], sizes: [4, %n], strides: [%n, 1] : memref<8x16xf32> to memref<4x?xf32, strided<[?, 1], offset: ?>>
  %s = memref.subview %m[2, 1] [1, 4] [1, 2] : memref<8x16xf32> to memref<4xf32, strided<[2], offset: 33>>
  %w = memref.view %raw[%n][%n] : memref<?xi8> to memref<?x2xf16>
  %e = memref.expand_shape %a [[0, 1], [2]] output_shape [%n, 2, 4] : memref<?x4xf32> into memref<?x2x4xf32>
  %f = memref.collapse_shape %m [[0, 1]] : memref<8x16xf32> into memref<128xf32>
  %h = memref.transpose %m (i, j) -> (j, i) : memref<8x16xf32> to memref<16x8xf32, strided<[1, 16]>>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %f : memref<128xf32> -> memref<f32>, index, index, index
  %i = memref.extract_aligned_pointer_as_index %m : memref<8x16xf32> -> index
  %j = memref.assume_alignment %m, 16 : memref<8x16xf32>
  %k:2 = memref.distinct_objects %m, %f : memref<8x16xf32>, memref<128xf32>
  %d = memref.dim %a, %n : memref<?x4xf32>
  %l = memref.rank %a : memref<?x4xf32>
  %z = memref.alloca_scope -> (f32) { memref.alloca_scope.return %x : f32 }
  memref.dealloc %a : memref<?x4xf32>
  return
}
"""


def test_upstream_reads_what_we_print_as_the_same_ir():
    assert_agrees_with_upstream(SAMPLE)


REFUSED = [
    ("%r = memref.load %m[%n] : memref<8x16xf32>", "requires 2 indices"),
    ("%r = memref.cast %m : memref<8x16xf32> to memref<8x8xf32>", "cannot cast memref<8x16xf32> to"),
    ("%r = memref.cast %m : memref<8x16xf32> to memref<8x16xf32, strided<[32, 1]>>", "cannot cast memref<8x16xf32> to"),
    ("%r = memref.subview %m[1, 0] [2, 2] [1, 1] : memref<8x16xf32> to memref<2x2xf32>", "offset 16"),
    ("%r = memref.subview %m[7, 0] [2, 2] [1, 1] : memref<8x16xf32> to memref<2x2xf32, strided<[16, 1], offset: 112>>", "reaches outside dimension 0 of its source"),
    ("%r = memref.reinterpret_cast %m to offset: [1], sizes: [4], strides: [1] : memref<8x16xf32> to memref<4xf32>", "is given the offsets [1], but its result has [0]"),
    ("%r = memref.collapse_shape %m [[0, 1]] : memref<8x16xf32> into memref<100xf32>", "needs size #0 to be the product of its group"),
    ("%r = memref.atomic_rmw addi %x, %m[%n, %n] : (f32, memref<8x16xf32>) -> f32", "integer type"),
    ("%r = memref.alloc() : memref<?xf32>", "needs an operand for each '?' in its shape"),
    ("%r = memref.get_global @none : memref<4xf32>", "names 'none', which is no memref.global of this module"),
    ("%r = memref.subview %m[0, 0] [-1, 2] [1, 1] : memref<8x16xf32> to memref<?x2xf32, strided<[16, 1]>>", "has -1 among its sizes, which cannot be negative"),
    ("%r = memref.subview %m[-1, 0] [%n, 2] [1, 1] : memref<8x16xf32> to memref<?x2xf32, strided<[16, 1], offset: -16>>", "has -1 among its offsets, which cannot be negative"),
    ("%r = memref.subview %m[9, 0] [%n, 2] [1, 1] : memref<8x16xf32> to memref<?x2xf32, strided<[16, 1], offset: 144>>", "reaches outside dimension 0 of its source"),
    ("%r = memref.reinterpret_cast %m to offset: [0], sizes: [-4], strides: [1] : memref<8x16xf32> to memref<?xf32>", "has -4 among its sizes, which cannot be negative"),
    ("%r = memref.memory_space_cast %m : memref<8x16xf32> to memref<8x16xf32, strided<[?, 1]>, 1>", "cannot cast memref<8x16xf32> to"),
    ("%r = memref.memory_space_cast %m : memref<8x16xf32> to memref<*xf32, 1>", "cannot cast memref<8x16xf32> to"),
    ("%r = memref.alloca()[%n] : memref<4xf32>", "symbol operands"),
    ("%r = memref.generic_atomic_rmw %m[%n, %n] : memref<8x16xf32> { ^bb0(%old: f32): scf.if %c { memref.store %x, %m[%n, %n] : memref<8x16xf32> } memref.atomic_yield %x : f32 }", "not 'memref.store'"),
]  # fmt: skip


def test_refuses_what_upstream_refuses():
    assert_each_refused_like_upstream(REFUSED)


SPELLINGS = [
    (
        "%r = memref.expand_shape %m [[0], [1, 2]] : memref<8x16xf32> into memref<8x4x4xf32>",
        "%r = memref.expand_shape %m [[0], [1, 2]] output_shape [8, 4, 4] : memref<8x16xf32> into memref<8x4x4xf32>",
    ),
    (
        "%r = memref.atomic_rmw maxf %x, %m[%n, %n] : (f32, memref<8x16xf32>) -> f32",
        "%r = memref.atomic_rmw maximumf %x, %m[%n, %n] : (f32, memref<8x16xf32>) -> f32",
    ),
]  # fmt: skip


@pytest.mark.parametrize(("other", "today"), SPELLINGS)
def test_another_releases_spelling_is_read_as_todays(other, today):
    assert_read_alike(in_function(other), in_function(today))
