"""The kernels that the simulators are timed on, in MLIR and in OpenCL. 256 is their size."""

TILE = "memref<16x16xf32, #gpu.address_space<workgroup>>"
MATRIX = "memref<256x256xf32>"

MATMUL = f"""
gpu.module @m {{
  gpu.func @matmul(%a: {MATRIX}, %b: {MATRIX}, %c: {MATRIX})
      workgroup(%ta: {TILE}, %tb: {TILE}) kernel {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c256 = arith.constant 256 : index
    %zero = arith.constant 0.0 : f32
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %column = gpu.global_id x
    %row = gpu.global_id y
    %total = scf.for %t = %c0 to %c256 step %c16 iter_args(%outer = %zero) -> f32 {{
      %ka = arith.addi %t, %x : index
      %kb = arith.addi %t, %y : index
      %va = memref.load %a[%row, %ka] : {MATRIX}
      %vb = memref.load %b[%kb, %column] : {MATRIX}
      memref.store %va, %ta[%y, %x] : {TILE}
      memref.store %vb, %tb[%y, %x] : {TILE}
      gpu.barrier
      %tile = scf.for %k = %c0 to %c16 step %c1 iter_args(%inner = %outer) -> f32 {{
        %p = memref.load %ta[%y, %k] : {TILE}
        %q = memref.load %tb[%k, %x] : {TILE}
        %product = arith.mulf %p, %q : f32
        %sum = arith.addf %inner, %product : f32
        scf.yield %sum : f32
      }}
      gpu.barrier
      scf.yield %tile : f32
    }}
    memref.store %total, %c[%row, %column] : {MATRIX}
    gpu.return
  }}
}}
"""
ADD = """
gpu.module @m {
  gpu.func @add(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>, %n: index) kernel {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %x = memref.load %a[%i] : memref<?xf32>
      %y = memref.load %b[%i] : memref<?xf32>
      %sum = arith.addf %x, %y : f32
      memref.store %sum, %c[%i] : memref<?xf32>
    }
    gpu.return
  }
}
"""
OPENCL = """
kernel void matmul(global const float *a, global const float *b, global float *c) {
  local float ta[16][16], tb[16][16];
  size_t x = get_local_id(0), y = get_local_id(1);
  size_t column = get_global_id(0), row = get_global_id(1);
  float total = 0;
  for (size_t t = 0; t < 256; t += 16) {
    ta[y][x] = a[row * 256 + t + x];
    tb[y][x] = b[(t + y) * 256 + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t k = 0; k < 16; k++) total += ta[y][k] * tb[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * 256 + column] = total;
}
kernel void add(global const float *a, global const float *b, global float *c, ulong n) {
  size_t i = get_global_id(0);
  if (i < n) c[i] = a[i] + b[i];
}
"""
