"""Time the machine simulator beside PoCL, and beside the source simulator.

    python benchmarks/machine.py [--runs 9] [--avx2] [--scaling]

It needs Debian's pocl-opencl-icd. Both are held to one core, and each time is the least CPU time
of a launch whose code is compiled already. Every result is checked against NumPy.
"""

import argparse
import ctypes
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["POCL_MAX_PTHREAD_COUNT"] = "1"

import numpy as np

import drylane

from workloads.corpus import CORPUS
from workloads.simulated import ADD, MATMUL, OPENCL

CHIP = "gfx942"
ALL_CORES = os.sched_getaffinity(0)


class Pocl:
    """One of the OpenCL kernels, on the arrays' own memory."""

    def __init__(self, name, arguments, threads, block):
        self._library = library = ctypes.CDLL("libOpenCL.so.1")
        platform, device, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t
        assert not library.clGetPlatformIDs(1, ctypes.byref(platform), None)
        assert not library.clGetDeviceIDs(platform, size(2), 1, ctypes.byref(device), None)
        context = self._create("Context", None, 1, ctypes.byref(device), None, None)
        self._queue = self._create("CommandQueue", context, device, size(0))
        text = ctypes.c_char_p(OPENCL.encode())
        program = self._create("ProgramWithSource", context, 1, ctypes.byref(text), None)
        assert not library.clBuildProgram(program, 0, None, b"", None, None)
        self._kernel = self._create("Kernel", program, name.encode())
        for number, given in enumerate(arguments):
            if isinstance(given, int):
                value = ctypes.c_uint64(given)
            else:
                host = ctypes.c_void_p(given.ctypes.data)
                value = self._create("Buffer", context, size(8), size(given.nbytes), host)
            assert not library.clSetKernelArg(self._kernel, number, size(8), ctypes.byref(value))
        self._sizes = [(size * len(each))(*each) for each in (threads, block)]

    def _create(self, what, *arguments):
        function = getattr(self._library, f"clCreate{what}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments, None))

    def __call__(self):
        launch = self._kernel, len(self._sizes[0]), None, *self._sizes, 0, None, None
        assert not self._library.clEnqueueNDRangeKernel(self._queue, *launch)
        assert not self._library.clFinish(self._queue)


def least_seconds(runs, launch, result, want, clock=time.process_time):
    times = []
    for _ in range(runs + 1):
        result[...] = 0
        start = clock()
        report = launch()
        times.append(clock() - start)
        assert not report or not report.findings, report
        np.testing.assert_allclose(result, want, rtol=1e-3, atol=1e-2)
    return min(times[1:])


def ours(source, arguments, **launch):
    """A launch without the checks, and one with them."""
    code = drylane.compile(source, CHIP)
    return [
        lambda on=on: drylane.run(code, *arguments, sanitize=on, **launch) for on in (False, True)
    ]


def matmul(n):
    a, b, c = np.random.default_rng(0).standard_normal((3, n, n), np.float32)
    source = MATMUL.replace("256", str(n))
    return ours(source, (a, b, c), grid=(n // 16,) * 2, block=(16, 16)), (a, b, c), a @ b


def add(n):
    a, b, c = np.random.default_rng(0).standard_normal((3, n), np.float32)
    return ours(ADD, (a, b, c, n), grid=n // 256, block=256), (a, b, c, n), a + b


def gemm(n):
    a, b = np.random.default_rng(0).standard_normal((2, n, n)).astype(np.float16)
    arguments = a, b, np.zeros((n, n), np.float32), n, n, n
    want = a.astype(np.float32) @ b.astype(np.float32).T
    return ours(CORPUS / "wave" / "gemm_f16_dynamic.wave.mlir", arguments), arguments, want


def compare(runs):
    print("| Kernel | Peer | `sanitize=False` | Every check on |\n|---|---|---|---|")

    def row(name, peer_name, peer, launches, arguments, want, peer_runs=runs):
        theirs = least_seconds(peer_runs, peer, arguments[2], want)
        times = [least_seconds(runs, launch, arguments[2], want) for launch in launches]
        cells = " | ".join(f"{1e3 * each:.1f} ms ({theirs / each:.2f}x)" for each in times)
        print(f"| {name} | {peer_name}, {1e3 * theirs:.1f} ms | {cells} |", flush=True)

    case = matmul(256)
    row("256^3 LDS matmul", "PoCL", Pocl("matmul", case[1], (256, 256), (16, 16)), *case)
    case = add(1 << 20)
    row("1M-element vector add", "PoCL", Pocl("add", case[1], (1 << 20,), (256,)), *case)
    case, path = gemm(1024), CORPUS / "wave" / "gemm_f16_dynamic.wave.mlir"

    def source():
        return drylane.run(path, *case[1], chipset=CHIP, level="source", sanitize=False)

    row("1024^3 MFMA GEMM", "The source simulator", source, *case, peer_runs=1)


def scale():
    """Each at its size above, and with ten times the work."""
    print("| Kernel | Checked | On all cores | Peak memory |\n|---|---|---|---|")
    for make, sizes in ((matmul, (256, 560)), (gemm, (1024, 2240)), (add, (1 << 20, 10 << 20))):
        for size in sizes:
            launches, arguments, want = make(size)
            alone = least_seconds(2, launches[1], arguments[2], want)
            os.sched_setaffinity(0, ALL_CORES)
            spread = least_seconds(2, launches[1], arguments[2], want, time.perf_counter)
            os.sched_setaffinity(0, [min(ALL_CORES)])
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            print(f"| {make.__name__}({size}) | {alone:.3f} s | {spread:.3f} s | {peak} MiB |")


def start_up():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "add.hsaco"
        path.write_bytes(
            drylane.compile(Path(__file__).parent.parent / "examples/vadd.mlir", CHIP).hsaco
        )
        flat = ["zeros:1000:f32", "zeros:1000:f32", "0", "1000", "1"] * 3
        command = [
            sys.executable,
            "-m",
            "drylane",
            "run",
            path,
            "--grid",
            "4",
            "--block",
            "256",
            *flat,
        ]
        for state in ("an empty cache", "the cache filled"):
            start = time.perf_counter()
            subprocess.run(
                command,
                env=os.environ | {"XDG_CACHE_HOME": folder},
                capture_output=True,
                check=True,
            )
            print(
                f"The command on a small kernel, with {state}: {time.perf_counter() - start:.2f} s"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--avx2", action="store_true", help="compile our handlers for AVX2 alone")
    parser.add_argument("--scaling", action="store_true")
    options = parser.parse_args()
    if options.avx2:
        os.environ["DRYLANE_HOST_CPU"] = "x86-64-v3"
    os.sched_setaffinity(0, [min(ALL_CORES)])
    if options.scaling:
        scale()
    else:
        compare(options.runs)
        start_up()


if __name__ == "__main__":
    main()
