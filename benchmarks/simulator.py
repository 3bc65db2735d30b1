"""Time `drylane.run` beside Oclgrind on one thread, and on the corpus's Wave kernels.

    python benchmarks/simulator.py [--runs 5] [--without-oclgrind]

Our time is the whole call in a running process: reading, lowering and simulating. Oclgrind's is
that of `oclgrind-kernel` with its checks off, less that of a run of one workgroup, which is its
start-up. Both are CPU time. Every result of ours is checked against NumPy.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import drylane

from workloads.corpus import CORPUS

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


def oclgrind_seconds(kernel, threads, block, elements, scalars=""):
    def seconds(folder, threads):
        buffers = f"<size={4 * elements} float fill=1.5>\n" * 3
        sizes = "\n".join(" ".join(map(str, size)) for size in (threads, block))
        (folder / "run.sim").write_text(f"k.cl\n{kernel}\n{sizes}\n{buffers}{scalars}\n")
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = ["oclgrind-kernel", "--num-threads", "1", "run.sim"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        assert not done.stderr, done.stderr
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "k.cl").write_text(OPENCL)
        return seconds(Path(name), threads) - seconds(Path(name), block)


def our_seconds(runs, source, arguments, result, want, tolerance, **launch):
    """The median without the checks, and with them."""
    medians = []
    for sanitize in (False, True):
        times = []
        for _ in range(runs):
            result[...] = 0
            start = time.process_time()
            report = drylane.run(source, *arguments, chipset="gfx942", sanitize=sanitize, **launch)
            times.append(time.process_time() - start)
            assert not report.findings, report
            np.testing.assert_allclose(result, want, rtol=tolerance, atol=tolerance)
        medians.append(float(np.median(times)))
    return medians


def row(name, ours, peer=None):
    ratios = [f" ({peer / seconds:.0f}x)" if peer else "" for seconds in ours]
    cells = [f"{seconds:.3f} s{ratio}" for seconds, ratio in zip(ours, ratios, strict=True)]
    print(f"| {name} | {f'{peer:.1f} s' if peer else ''} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--without-oclgrind", action="store_true")
    options = parser.parse_args()
    peer = (lambda *_: None) if options.without_oclgrind else oclgrind_seconds
    random = np.random.default_rng(0)
    print("| Kernel | Oclgrind | `sanitize=False` | Every check on |\n|---|---|---|---|")

    a, b, c = random.standard_normal((3, 256, 256), np.float32)
    ours = our_seconds(
        options.runs, MATMUL, (a, b, c), c, a @ b, 1e-4, grid=(16, 16), block=(16, 16)
    )
    row("256x256x256 matmul, LDS tiles", ours, peer("matmul", (256, 256, 1), (16, 16, 1), a.size))

    n = 1 << 20
    a, b, c = random.standard_normal((3, n), np.float32)
    ours = our_seconds(options.runs, ADD, (a, b, c, n), c, a + b, 0, grid=n // 256, block=256)
    theirs = peer("add", (n, 1, 1), (256, 1, 1), n, f"<size=8 ulong> {n}")
    row("1M-element vector add", ours, theirs)

    if not (CORPUS / "wave").is_dir():
        print("The Wave kernels need the corpus; set DRYLANE_CORPUS.")
        return
    n = 1024
    a, b = random.standard_normal((2, n, n)).astype(np.float16)
    c, want = np.zeros((n, n), np.float32), a.astype(np.float32) @ b.astype(np.float32).T
    source = CORPUS / "wave" / "gemm_f16_dynamic.wave.mlir"
    ours = our_seconds(min(options.runs, 3), source, (a, b, c, n, n, n), c, want, 1e-3)
    row("Wave `gemm_f16_dynamic`, 1024x1024x1024", ours)

    data = dict(np.load(CORPUS / "wave" / "attention.npz"))
    arguments = [data[f"arg{i}"] for i in range(4)]
    source = CORPUS / "wave" / "attention.wave.mlir"
    ours = our_seconds(options.runs, source, arguments, arguments[3], data["want3"], 2e-3)
    row("Wave `attention`, 2 heads of 128x128", ours)


if __name__ == "__main__":
    main()
