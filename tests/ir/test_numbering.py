"""The names that the printer gives to values."""

import drylane
from drylane.ir.printer import print_ir

from support.mlir import upstream_reprint

NAMED = """
func.func @f(%m: memref<4x?xf32>, %c: i1, %w: i32) {
  %a = arith.constant 0 : index
  %b = arith.constant 0 : index
  %d = arith.constant -1 : i32
  %e = arith.constant true
  %g = arith.constant 1.0 : f32
  %h = index.constant 3
  %p:6 = memref.extract_strided_metadata %m
    : memref<4x?xf32> -> memref<f32>, index, index, index, index, index
  %q:2 = arith.mului_extended %d, %w : i32
  %s:2 = gpu.shuffle xor %g, %q#0, %q#1 : f32
  %r:2 = scf.if %c -> (index, f32) {
    %x = arith.constant 2.0 : f32
    %y = arith.addi %p#3, %h : index
    scf.yield %y, %x : index, f32
  } else {
    %x = arith.constant 3.0 : f32
    %y = gpu.thread_id y
    scf.yield %y, %x : index, f32
  }
  scf.for %i = %a to %r#0 step %h {
    %t = memref.alloca() : memref<4xf32>
    %u = memref.cast %t : memref<4xf32> to memref<?xf32>
    %v = memref.dim %u, %b : memref<?xf32>
  }
  %z = arith.addf %r#1, %s#0 : f32
  return
}"""


def test_values_are_named_as_upstream_names_them():
    assert str(drylane.parse(NAMED)).split() == upstream_reprint(NAMED).split()


def test_the_generic_form_is_numbered_as_upstream_numbers_it():
    def names(text):
        return [word for word in text.replace("(", " ").split() if word[0] == "%"]

    ours = print_ir(drylane.parse(NAMED), generic=True)
    assert names(ours) == names(upstream_reprint(NAMED, "--mlir-print-op-generic"))
