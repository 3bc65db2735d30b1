// gemm.mlir without bank conflicts: each row of a tile has its groups of four in another order.
// docs/profiler.md shows how the profiler finds that. Launch with a grid of (4, 4).
!input = memref<128x256xf16>
!tile = memref<32x32xf16, #gpu.address_space<workgroup>>

#tile_start = affine_map<(group, offset) -> (group * 32 + offset)>

gpu.module @examples {
  // column ^ (row / 2 % 8 * 4)
  func.func private @swizzle(%row: index, %column: index) -> index {
    %key = affine.apply affine_map<(row) -> (row floordiv 2 mod 8 * 4)>(%row)
    %swizzled = arith.xori %column, %key : index
    return %swizzled : index
  }

  gpu.func @gemm(%a: !input, %b: !input, %c: memref<128x128xf32>)
      workgroup(%a_tile: !tile, %b_tile: !tile) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c256 = arith.constant 256 : index
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    %thread = gpu.thread_id x
    %group_m = gpu.block_id x
    %group_n = gpu.block_id y

    // For copying, each thread takes four neighbours in one row of a tile.
    %row = affine.apply affine_map<(t) -> (t floordiv 8)>(%thread)
    %column = affine.apply affine_map<(t) -> (t mod 8 * 4)>(%thread)
    %stored = func.call @swizzle(%row, %column) : (index, index) -> index
    %a_row = affine.apply #tile_start(%group_m, %row)
    %b_row = affine.apply #tile_start(%group_n, %row)

    // For multiplying, a lane holds four neighbours along k of one row of a and one of b.
    %wave_m, %wave_n, %quad, %line = affine.delinearize_index %thread into (2, 2, 4, 16)
        : index, index, index, index
    %m = affine.linearize_index [%wave_m, %line] by (2, 16) : index
    %n = affine.linearize_index [%wave_n, %line] by (2, 16) : index

    %sums = scf.for %k0 = %c0 to %c256 step %c32 iter_args(%so_far = %zeros) -> (vector<4xf32>) {
      %k = arith.addi %k0, %column : index
      %from_a = vector.load %a[%a_row, %k] : !input, vector<4xf16>
      %from_b = vector.load %b[%b_row, %k] : !input, vector<4xf16>
      amdgpu.lds_barrier
      vector.store %from_a, %a_tile[%row, %stored] : !tile, vector<4xf16>
      vector.store %from_b, %b_tile[%row, %stored] : !tile, vector<4xf16>
      amdgpu.lds_barrier

      %next = scf.for %k1 = %c0 to %c32 step %c16 iter_args(%acc = %so_far) -> (vector<4xf32>) {
        %at = affine.apply affine_map<(k, quad) -> (k + quad * 4)>(%k1, %quad)
        %a_at = func.call @swizzle(%m, %at) : (index, index) -> index
        %b_at = func.call @swizzle(%n, %at) : (index, index) -> index
        %x = vector.load %a_tile[%m, %a_at] : !tile, vector<4xf16>
        %y = vector.load %b_tile[%n, %b_at] : !tile, vector<4xf16>
        %d = amdgpu.mfma 16x16x16 %x * %y + %acc blgp = none
            : vector<4xf16>, vector<4xf16>, vector<4xf32>
        scf.yield %d : vector<4xf32>
      }
      scf.yield %next : vector<4xf32>
    }

    // A lane ends with four rows of one column of c.
    %c_column = affine.apply #tile_start(%group_n, %n)
    scf.for %i = %c0 to %c4 step %c1 {
      %offset = affine.linearize_index [%wave_m, %quad, %i] by (2, 4, 4) : index
      %c_row = affine.apply #tile_start(%group_m, %offset)
      %sum = vector.extract %sums[%i] : f32 from vector<4xf32>
      memref.store %sum, %c[%c_row, %c_column] : memref<128x128xf32>
    }
    gpu.return
  }
}
