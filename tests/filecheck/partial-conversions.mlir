// RUN: drylane opt %s --convert-amdgpu-to-rocdl=chipset=gfx942 --convert-arith-to-llvm | FileCheck %s
// RUN: drylane opt %s --convert-gpu-to-rocdl=chipset=gfx942 | FileCheck %s --check-prefix=ALL

gpu.module @m {
  // The casts and constants of a masked op stand before the mask, which holds only that op.
  // CHECK-LABEL: func @masked
  // CHECK: vector.mask
  // CHECK-NOT: llvm.
  // CHECK-NOT: unrealized_conversion_cast
  // CHECK: vector.transfer_write
  func.func @masked(%m: memref<8xi32>, %i: index, %mask: vector<4xi1>) {
    %b = amdgpu.fat_raw_buffer_cast %m : memref<8xi32> to memref<8xi32, #amdgpu.address_space<fat_raw_buffer>>
    %ones = arith.constant dense<1> : vector<4xi32>
    vector.mask %mask { vector.transfer_write %ones, %b[%i] : vector<4xi32>, memref<8xi32, #amdgpu.address_space<fat_raw_buffer>> } : vector<4xi1>
    return
  }

  // CHECK-LABEL: func @marked
  // CHECK: llvm.mlir.constant({{.*}}) {my.constant}
  // CHECK: llvm.fadd {{.*}} {my.sum = 1 : i32}
  // ALL-LABEL: func @marked
  // ALL: llvm.call @marked({{.*}}) {my.call}
  // ALL: llvm.br ^bb1 {my.branch}
  // ALL: llvm.return {my.return}
  func.func @marked(%x: f32) -> (f32, f32) {
    %one = arith.constant {my.constant} 1.0 : f32
    %y = arith.addf %x, %one {my.sum = 1 : i32} : f32
    %z:2 = func.call @marked(%y) {my.call} : (f32) -> (f32, f32)
    cf.br ^end {my.branch}
  ^end:
    return {my.return} %z#0, %z#1 : f32, f32
  }
}
