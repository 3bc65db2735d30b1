// RUN: drylane opt %s --cse --reconcile-unrealized-casts | FileCheck %s

// An op is reused only where it dominates, and never if it reads memory.
// CHECK-LABEL: func.func @scopes
// CHECK: %[[OUTER:.*]] = arith.addi
// CHECK: scf.if
// CHECK-NEXT: %[[INNER:.*]] = arith.muli %[[OUTER]], %[[OUTER]]
// CHECK-NEXT: memref.store %[[INNER]]
// CHECK: arith.muli %[[OUTER]], %[[OUTER]]
// CHECK: memref.load
// CHECK: memref.load
// CHECK-NOT: unrealized_conversion_cast
func.func @scopes(%c: i1, %x: i32, %m: memref<i32>) -> (i32, i32) {
  %a = arith.addi %x, %x : i32
  scf.if %c {
    %b = arith.addi %x, %x : i32
    %p = arith.muli %a, %b : i32
    memref.store %p, %m[] : memref<i32>
  }
  %q = arith.muli %a, %a : i32
  %before = memref.load %m[] : memref<i32>
  memref.store %q, %m[] : memref<i32>
  %after = memref.load %m[] : memref<i32>
  %f = builtin.unrealized_conversion_cast %after : i32 to f32
  %g = builtin.unrealized_conversion_cast %f : f32 to index
  %h = builtin.unrealized_conversion_cast %g : index to i32
  return %before, %h : i32, i32
}

// Under a branch fewer lanes are active, so a move between lanes gives other values.
// CHECK-LABEL: func.func @lanes
// CHECK: %[[ALL:.*]] = amdgpu.swizzle_bitmode
// CHECK-NEXT: scf.if
// CHECK-NEXT: %[[SOME:.*]] = amdgpu.swizzle_bitmode
// CHECK-NEXT: memref.store %[[SOME]]
// CHECK: return %[[ALL]], %[[ALL]]
func.func @lanes(%c: i1, %x: i32, %m: memref<i32>) -> (i32, i32) {
  %all = amdgpu.swizzle_bitmode %x 31 0 1 : i32
  %again = amdgpu.swizzle_bitmode %x 31 0 1 : i32
  scf.if %c {
    %some = amdgpu.swizzle_bitmode %x 31 0 1 : i32
    memref.store %some, %m[] : memref<i32>
  }
  return %all, %again : i32, i32
}
