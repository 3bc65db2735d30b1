"""The affine dialect's syntax and verifiers, against upstream's."""

from support.mlir import (
    assert_agrees_with_upstream,
    assert_each_refused_like_upstream,
)

SAMPLE = """
func.func @affine(%n: index, %m: memref<8x?xf32>, %x: f32) {
  %a = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 4 + s0)>(%n)[%n]
  %b = affine.min affine_map<()[s0] -> (s0, 4)>()[%n]
  %c = affine.max affine_map<(d0) -> (d0, -d0)>(%n)
  %s = affine.for %i = 0 to %n step 2 iter_args(%t = %x) -> (f32) {
    affine.for %j = max affine_map<(d0) -> (d0, 1)>(%i) to min affine_map<()[s0] -> (s0, 9)>()[%n] {
      %v = affine.load %m[%i + 1, symbol(%n) - %j] : memref<8x?xf32>
      affine.prefetch %m[%i + 1, %j], write, locality<3>, data : memref<8x?xf32>
      affine.store %v, %m[%j, %j mod 2] : memref<8x?xf32>
      %u = affine.vector_load %m[0, %j] : memref<8x?xf32>, vector<4xf32>
      affine.vector_store %u, %m[%i, 4] : memref<8x?xf32>, vector<4xf32>
    }
    %r = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%i)[%n] -> f32 { affine.yield %t : f32 } else { affine.yield %x : f32 }
    affine.yield %r : f32
  }
  %d:3 = affine.delinearize_index %a into (%n, 4) : index, index, index
  %l = affine.linearize_index disjoint [%d#0, %b] by (2, %c) : index
  return
}
"""


def test_upstream_reads_what_we_print_as_the_same_ir():
    assert_agrees_with_upstream(SAMPLE)


REFUSED = [
    ("%r = affine.apply affine_map<(d0) -> (d0, d0)>(%n)", "needs a map with a single result"),
    ("%r = affine.apply affine_map<(d0, d1) -> (d0 * d1)>(%n, %n)", "this is not affine: one operand of '*' must be free of"),
    ("%r = affine.apply affine_map<(d0)[s0] -> (d0)>(%n)", "1 symbols"),
    ("%r:2 = affine.delinearize_index %n into (0, 4) : index, index", "has a size below 1 in its basis"),
    ("affine.prefetch %m[%n], read, locality<1>, data : memref<8x16xf32>", "needs a subscript for each dimension of its memref"),
]  # fmt: skip


def test_refuses_what_upstream_refuses():
    assert_each_refused_like_upstream(REFUSED)
