"""The func and cf dialects' syntax and verifiers, against upstream's."""

from support.mlir import (
    assert_agrees_with_upstream,
    assert_each_refused_like_upstream,
)

SAMPLE = """
func.func private @pair(i32, memref<?xf32>) -> (i32, f32)
func.func @calls(%w: i32, %m: memref<?xf32>, %none: () -> ()) -> f32 {
  %f = constant @pair : (i32, memref<?xf32>) -> (i32, f32)
  %r:2 = call_indirect %f(%w, %m) {t.note} : (i32, memref<?xf32>) -> (i32, f32)
  func.call_indirect %none() : () -> ()
  cf.br ^end(%r#1 : f32)
^end(%x: f32):
  return %x : f32
}
"""


def test_upstream_reads_what_we_print_as_the_same_ir():
    assert_agrees_with_upstream(SAMPLE)


REFUSED = [
    ("%r = func.call @f(%n) : (index) -> f32", "the operands of @f"),
    ("cf.cond_br %c weights([1]), ^next, ^next ^next:", "needs one branch weight for each successor"),
    ("%g = func.constant @f : () -> ()", "the result must be"),
    ("func.call_indirect %x() : f32", "must be function type"),
    ("%g = func.constant @f : (index, i1, f32, memref<8x16xf32>) -> () func.call_indirect %g(%n) : (index, i1, f32, memref<8x16xf32>) -> ()", "1 operands are given, but 4 types"),
]  # fmt: skip


def test_refuses_what_upstream_refuses():
    assert_each_refused_like_upstream(REFUSED)
