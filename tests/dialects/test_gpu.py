"""The gpu dialect's syntax and verifiers, against upstream's."""

import pytest

from support.mlir import (
    assert_agrees_with_upstream,
    assert_each_refused_like_upstream,
    assert_read_alike,
    in_function,
)

SAMPLE = """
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


def test_upstream_reads_what_we_print_as_the_same_ir():
    assert_agrees_with_upstream(SAMPLE)


REFUSED = [
    ("%r = gpu.subgroup_reduce xor %x : (f32) -> f32", "cannot reduce f32 by `xor`"),
    ("%r = gpu.subgroup_reduce add %x cluster(size = 3) : (f32) -> f32", "power of two"),
    ("%r = gpu.thread_id w", "one of x, y or z"),
]  # fmt: skip


def test_refuses_what_upstream_refuses():
    assert_each_refused_like_upstream(REFUSED)


SPELLINGS = [
    ('gpu.printf "%f" %x : f32', 'gpu.printf "%f", %x : f32'),
    ("%r = gpu.subgroup_reduce max %x : (f32) -> f32", "%r = gpu.subgroup_reduce maxnumf %x : (f32) -> f32"),
]  # fmt: skip


@pytest.mark.parametrize(("other", "today"), SPELLINGS)
def test_another_releases_spelling_is_read_as_todays(other, today):
    assert_read_alike(in_function(other), in_function(today))
