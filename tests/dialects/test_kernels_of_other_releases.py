"""Whole kernels in the spellings of earlier releases."""

import numpy as np

import drylane

from support.kernels import kernel, simulate
from support.mlir import assert_agrees_with_upstream


def test_spellings_of_release_15():
    view = "memref<1xf32, offset: ?, strides: [1]>"
    source = kernel(
        "%a: memref<4xf32>",
        f"""%c0 = arith.constant 0 : index
        %own = memref.subview %a[%t] [1] [1] : memref<4xf32> to {view}
        %x = memref.load %own[%c0] : {view}
        %least = "gpu.all_reduce"(%x) ({{}}) {{op = #gpu<all_reduce_op min>}} : (f32) -> f32
        %most = gpu.all_reduce max %x {{}} : (f32) -> f32
        %span = arith.subf %most, %least : f32
        %old = memref.atomic_rmw minf %span, %own[%c0] : (f32, {view}) -> f32""",
    )
    data = np.array([2, 9, 4, 8], np.float32)
    simulate(source, data, block=4)
    assert data.tolist() == [2, 7, 4, 7]


def test_spellings_of_release_16():
    reduction = """scf.reduce(%x) : i32 {{
        ^bb0(%p: i32, %q: i32):
          %z = arith.{} %p, %q : i32
          scf.reduce.return %z : i32
        }}"""
    source = kernel(
        "%a: memref<?xi32>",
        f"""%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %one = arith.constant 1 : i32
        %m = memref.expand_shape %a [[0, 1]] : memref<?xi32> into memref<?x4xi32>
        %rows = memref.dim %m, %c0 : memref<?x4xi32>
        %unused = "memref.alloca"(%rows) {{operand_segment_sizes = array<i32: 1, 0>}}
          : (index) -> memref<?xi32>
        %r:2 = scf.parallel (%i) = (%c0) to (%rows) step (%c1) init (%one, %one) -> (i32, i32) {{
          %x = memref.load %m[%i, %c1] : memref<?x4xi32>
          {reduction.format("addi")}
          {reduction.format("muli")}
          scf.yield
        }}
        affine.store %r#0, %a[0] : memref<?xi32>
        affine.store %r#1, %a[1] : memref<?xi32>""",
    )
    assert_agrees_with_upstream(str(drylane.parse(source)))
    data = np.arange(12, dtype=np.int32)
    simulate(source, data)
    assert data[:2].tolist() == [1 + 1 + 5 + 9, 1 * 5 * 9]
