// y = softmax(x) along each row, with a mistake: it does not subtract the row's maximum first.
// docs/debugging.md finds that. Launch with a grid of 1. A thread takes one row.
!matrix = memref<64x4xf32>

gpu.module @examples {
  gpu.func @softmax(%x: !matrix, %y: !matrix) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %zero = arith.constant 0.0 : f32
    %row = gpu.thread_id x
    %total = scf.for %i = %c0 to %c4 step %c1 iter_args(%sum = %zero) -> f32 {
      %value = memref.load %x[%row, %i] : !matrix
      %weight = math.exp %value : f32
      memref.store %weight, %y[%row, %i] : !matrix
      %next = arith.addf %sum, %weight : f32
      scf.yield %next : f32
    }
    scf.for %i = %c0 to %c4 step %c1 {
      %weight = memref.load %y[%row, %i] : !matrix
      %share = arith.divf %weight, %total : f32
      memref.store %share, %y[%row, %i] : !matrix
    }
    gpu.return
  }
}
