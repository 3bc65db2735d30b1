// b = transpose(a), in the three steps by which docs/profiler.md tunes it.
// Launch with a grid of (8, 8). A workgroup takes a 32x32 tile.
!matrix = memref<256x256xf32>
!tile = memref<32x32xf32, #gpu.address_space<workgroup>>
!padded = memref<32x33xf32, #gpu.address_space<workgroup>>

#tile_start = affine_map<(group, offset) -> (group * 32 + offset)>

gpu.module @examples {
  // Neighbouring lanes write to different rows of b.
  gpu.func @direct(%a: !matrix, %b: !matrix) kernel
      attributes {known_block_size = array<i32: 32, 32, 1>} {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %group_x = gpu.block_id x
    %group_y = gpu.block_id y
    %row = affine.apply #tile_start(%group_y, %y)
    %column = affine.apply #tile_start(%group_x, %x)
    %value = memref.load %a[%row, %column] : !matrix
    memref.store %value, %b[%column, %row] : !matrix
    gpu.return
  }

  // The tile is turned in LDS, where a column lies in one bank.
  gpu.func @tiled(%a: !matrix, %b: !matrix) workgroup(%tile: !tile) kernel
      attributes {known_block_size = array<i32: 32, 32, 1>} {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %group_x = gpu.block_id x
    %group_y = gpu.block_id y
    %row = affine.apply #tile_start(%group_y, %y)
    %column = affine.apply #tile_start(%group_x, %x)
    %value = memref.load %a[%row, %column] : !matrix
    memref.store %value, %tile[%y, %x] : !tile
    gpu.barrier
    %turned = memref.load %tile[%x, %y] : !tile
    %b_row = affine.apply #tile_start(%group_x, %y)
    %b_column = affine.apply #tile_start(%group_y, %x)
    memref.store %turned, %b[%b_row, %b_column] : !matrix
    gpu.return
  }

  // With one more element in a row, a column lies in all banks.
  gpu.func @padded(%a: !matrix, %b: !matrix) workgroup(%tile: !padded) kernel
      attributes {known_block_size = array<i32: 32, 32, 1>} {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %group_x = gpu.block_id x
    %group_y = gpu.block_id y
    %row = affine.apply #tile_start(%group_y, %y)
    %column = affine.apply #tile_start(%group_x, %x)
    %value = memref.load %a[%row, %column] : !matrix
    memref.store %value, %tile[%y, %x] : !padded
    gpu.barrier
    %turned = memref.load %tile[%x, %y] : !padded
    %b_row = affine.apply #tile_start(%group_x, %y)
    %b_column = affine.apply #tile_start(%group_y, %x)
    memref.store %turned, %b[%b_row, %b_column] : !matrix
    gpu.return
  }
}
