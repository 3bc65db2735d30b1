"""The scf, affine, memref and gpu dialects, against upstream."""

import pytest

import drylane

from support.mlir import assert_agrees_with_upstream, assert_refused_like_upstream

SCF = """
func.func @scf(%n: index, %c: i1, %x: f32, %w: i32) -> f32 {
  scf.for %i = %n to %n step %n { }
  %a:2 = scf.for unsigned %i = %w to %w step %w iter_args(%p = %x, %q = %w) -> (f32, i32) : i32 {
    scf.yield %p, %i : f32, i32
  } {t.note}
  scf.if %c { }
  scf.if %c { "t.a"() : () -> () } else { "t.b"() : () -> () }
  %b = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %a#0 : f32 }
  %d:2 = scf.while (%p = %x) : (f32) -> (f32, i32) { scf.condition(%c) %p, %w : f32, i32 } do {
  ^bb0(%q: f32, %r: i32):
    scf.yield %q : f32
  } attributes {t.note}
  scf.while : () -> () { scf.condition(%c) } do { scf.yield }
  %e = scf.index_switch %n -> f32
  case 2 { scf.yield %x : f32 }
  case -5 { scf.yield %b : f32 }
  default { scf.yield %d#0 : f32 }
  %f = scf.execute_region -> f32 no_inline { cf.br ^next  ^next: scf.yield %e : f32 }
  scf.parallel (%i) = (%n) to (%n) step (%n) { }
  %g = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) init (%x) -> f32 {
    scf.reduce(%f : f32) { ^bb0(%l: f32, %r: f32): scf.reduce.return %r : f32 }
  }
  return %g : f32
}
"""
AFFINE = """
func.func @affine(%n: index, %m: memref<8x?xf32>, %x: f32) {
  %a = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 4 + s0)>(%n)[%n]
  %b = affine.min affine_map<()[s0] -> (s0, 4)>()[%n]
  %c = affine.max affine_map<(d0) -> (d0, -d0)>(%n)
  %s = affine.for %i = 0 to %n step 2 iter_args(%t = %x) -> (f32) {
    affine.for %j = max affine_map<(d0) -> (d0, 1)>(%i) to min affine_map<()[s0] -> (s0, 9)>()[%n] {
      %v = affine.load %m[%i + 1, symbol(%n) - %j] : memref<8x?xf32>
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
MEMREF = """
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
GPU = """
module attributes {gpu.container_module} {
gpu.module @m [#rocdl.target<chip = "gfx942">] attributes {t.note} {
  gpu.func @k(%x: f32 {t.a}, %w: i32) workgroup(%l: memref<4xf32, #gpu.address_space<workgroup>> {llvm.align = 16})
      private(%p: memref<2xi8, 5>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id y upper_bound 4
    %g = gpu.global_id z
    %i = gpu.lane_id
    %n = gpu.num_subgroups upper_bound 2 : index
    gpu.barrier
    %a, %ok = gpu.shuffle up %x, %w, %w : f32
    %b, %ok2 = gpu.rotate %x, 1, 16 : f32
    %c = gpu.subgroup_broadcast %x, specific_lane %w : f32
    %d = gpu.subgroup_broadcast %x, first_active_lane : f32
    %e = gpu.subgroup_reduce maxnumf %x uniform cluster(size = 4, stride = 2) : (f32) -> f32
    %f = gpu.all_reduce add %x {} : (f32) -> f32
    %h = gpu.all_reduce %x uniform { ^bb0(%u: f32, %v: f32): gpu.yield %v : f32 } : (f32) -> f32
    %s = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    gpu.printf "%d %f\\n", %t, %x : index, f32
    gpu.printf "done"
    gpu.return
  }
}
gpu.binary @b [#gpu.object<#rocdl.target<chip = "gfx90a">, bin = "\\7FELF">]
func.func @host(%n: index, %x: f32, %w: i32) {
  %t = gpu.wait async
  %m, %u = gpu.alloc async [%t] (%n) : memref<?xf32>
  gpu.memset %m, %x : memref<?xf32>, f32
  %v = gpu.memcpy async [%t, %u] %m, %m : memref<?xf32>, memref<?xf32>
  gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %w args(%x : f32, %w : i32)
  %z = gpu.launch_func async [%v] @b::@k clusters in (%w, %w, %w) blocks in (%w, %w, %w) threads in (%w, %w, %w) : i32
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n)
      function(@named) workgroup(%lds: memref<4xf32, 3>) {
    "t.use"(%b, %f, %g, %k, %lds) : (index, index, index, index, memref<4xf32, 3>) -> ()
    gpu.terminator
  }
  gpu.dealloc %m : memref<?xf32>
  return
}
}
"""


@pytest.mark.parametrize("text", [SCF, AFFINE, MEMREF, GPU], ids=["scf", "affine", "memref", "gpu"])
def test_round_trip(text):
    assert_agrees_with_upstream(text)


def in_function(body):
    return f"func.func @f(%n: index, %c: i1, %x: f32, %m: memref<8x16xf32>) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%r = scf.if %c -> f32 { scf.yield %x : f32 }", "must have an else block"),
        ("%r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> (f32) { scf.yield %c : i1 }", "yields"),
        ("scf.while : () -> () { scf.yield } do { scf.yield }", "scf.condition"),
        ("scf.index_switch %n case 1 { scf.yield } case 1 { scf.yield } default { }", "duplicate"),
        ("scf.yield", "must be the last operation"),
        ("%r = affine.apply affine_map<(d0) -> (d0, d0)>(%n)", "one value"),
        ("%r = affine.apply affine_map<(d0, d1) -> (d0 * d1)>(%n, %n)", "non-affine"),
        ("%r = affine.apply affine_map<(d0)[s0] -> (d0)>(%n)", "1 symbols"),
        ("%r:2 = affine.delinearize_index %n into (0, 4) : index, index", "non-positive"),
        ("%r = memref.load %m[%n] : memref<8x16xf32>", "requires 2 indices"),
        ("%r = memref.cast %m : memref<8x16xf32> to memref<8x8xf32>", "cast incompatible"),
        ("%r = memref.cast %m : memref<8x16xf32> to memref<8x16xf32, strided<[32, 1]>>", "cast incompatible"),
        ("%r = memref.subview %m[1, 0] [2, 2] [1, 1] : memref<8x16xf32> to memref<2x2xf32>", "offset 16"),
        ("%r = memref.subview %m[7, 0] [2, 2] [1, 1] : memref<8x16xf32> to memref<2x2xf32, strided<[16, 1], offset: 112>>", "out-of-bounds"),
        ("%r = memref.reinterpret_cast %m to offset: [1], sizes: [4], strides: [1] : memref<8x16xf32> to memref<4xf32>", "offsets = [1]"),
        ("%r = memref.collapse_shape %m [[0, 1]] : memref<8x16xf32> into memref<100xf32>", "does not match"),
        ("%r = memref.atomic_rmw addi %x, %m[%n, %n] : (f32, memref<8x16xf32>) -> f32", "integer type"),
        ("%r = memref.alloc() : memref<?xf32>", "dimension operand count"),
        ("%r = memref.get_global @none : memref<4xf32>", "valid global"),
        ("%r = gpu.subgroup_reduce xor %x : (f32) -> f32", "not compatible"),
        ("%r = gpu.subgroup_reduce add %x cluster(size = 3) : (f32) -> f32", "power of two"),
        ("%r = gpu.thread_id w", "one of x, y or z"),
        ("%r = func.call @f(%n) : (index) -> f32", "the operands of @f"),
    ],
)  # fmt: skip
def test_refusals(body, message):
    assert_refused_like_upstream(in_function(body), message)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('gpu.printf "%f" %x : f32', 'gpu.printf "%f", %x : f32'),
        ("%r = gpu.subgroup_reduce max %x : (f32) -> f32", "%r = gpu.subgroup_reduce maxnumf %x : (f32) -> f32"),
        (
            "%r = memref.expand_shape %m [[0], [1, 2]] : memref<8x16xf32> into memref<8x4x4xf32>",
            "%r = memref.expand_shape %m [[0], [1, 2]] output_shape [8, 4, 4] : memref<8x16xf32> into memref<8x4x4xf32>",
        ),
    ],
)  # fmt: skip
def test_older_spellings(old, new):
    assert str(drylane.parse(in_function(old))) == str(drylane.parse(in_function(new)))
