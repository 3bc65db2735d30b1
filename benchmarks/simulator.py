"""Time the source simulator beside Oclgrind on one thread, and on the corpus's Wave kernels.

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
from workloads.simulated import ADD, MATMUL, OPENCL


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
            report = drylane.run(
                source, *arguments, chipset="gfx942", level="source", sanitize=sanitize, **launch
            )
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
