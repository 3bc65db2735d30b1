// RUN: drylane opt %s --convert-gpu-to-rocdl | FileCheck %s
// RUN: drylane opt %s --convert-gpu-to-rocdl='index-bitwidth=32 use-bare-ptr-memref-call-conv' | FileCheck %s --check-prefix=BARE

// CHECK: llvm.data_layout
// CHECK: llvm.mlir.global internal @__wg_k() {addr_space = 3 : i32
// CHECK: llvm.func @k(%arg0: !llvm.ptr, %arg1: !llvm.ptr {llvm.noalias}, %arg2: i64, %arg3: i64, %arg4: i64)
// CHECK-SAME: rocdl.flat_work_group_size = "64,64", rocdl.kernel
// BARE: llvm.func @k(%arg0: !llvm.ptr {llvm.noalias})
gpu.module @m {
  gpu.func @k(%m: memref<64xf32> {llvm.noalias}) workgroup(%lds: memref<64xf32, 3>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // CHECK: rocdl.workitem.id.x range <i32, 0, 64> : i32
    // CHECK: llvm.sext
    // BARE-NOT: llvm.sext
    %t = gpu.thread_id x
    // The loop is for another pass, so casts stand at its edges. It may hold only one block, so the
    // compare-and-swap loop gets a region of its own.
    // CHECK: builtin.unrealized_conversion_cast %{{.*}} : i64 to index
    // CHECK: scf.for
    // CHECK: scf.execute_region -> (f32)
    // CHECK: llvm.cmpxchg
    // CHECK: scf.yield
    // CHECK: llvm.store
    scf.for %i = %t to %t step %t {
      %x = memref.load %m[%i] : memref<64xf32>
      %old = memref.atomic_rmw mulf %x, %lds[%i] : (f32, memref<64xf32, 3>) -> f32
      memref.store %old, %m[%i] : memref<64xf32>
    }
    // CHECK: rocdl.barrier
    gpu.barrier
    gpu.return
  }
}
