// total += the sum of the input. Launch with any number of workgroups.
// Each thread sums a strided share, the workgroup halves its sums in LDS, and one thread adds the
// result to the total.
!lds = memref<256xf32, #gpu.address_space<workgroup>>

gpu.module @examples {
  gpu.func @reduce(%input: memref<?xf32>, %total: memref<1xf32>) workgroup(%sums: !lds) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c128 = arith.constant 128 : index
    %zero = arith.constant 0.0 : f32
    %thread = gpu.thread_id x
    %first = gpu.global_id x
    %groups = gpu.grid_dim x
    %stride = affine.apply affine_map<()[groups] -> (groups * 256)>()[%groups]
    %n = memref.dim %input, %c0 : memref<?xf32>

    %share = scf.for %i = %first to %n step %stride iter_args(%sum = %zero) -> (f32) {
      %x = memref.load %input[%i] : memref<?xf32>
      %next = arith.addf %sum, %x : f32
      scf.yield %next : f32
    }
    memref.store %share, %sums[%thread] : !lds

    scf.for %round = %c0 to %c8 step %c1 {
      gpu.barrier
      %half = arith.shrui %c128, %round : index
      %takes_part = arith.cmpi ult, %thread, %half : index
      scf.if %takes_part {
        %partner = arith.addi %thread, %half : index
        %mine = memref.load %sums[%thread] : !lds
        %theirs = memref.load %sums[%partner] : !lds
        %both = arith.addf %mine, %theirs : f32
        memref.store %both, %sums[%thread] : !lds
      }
    }

    %is_first = arith.cmpi eq, %thread, %c0 : index
    scf.if %is_first {
      %sum = memref.load %sums[%c0] : !lds
      %old = memref.atomic_rmw addf %sum, %total[%c0] : (f32, memref<1xf32>) -> f32
    }
    gpu.return
  }
}
