"""Time a profile beside an unchecked run; or profile our code beside upstream's, on the corpus.

    python benchmarks/profiler.py [--runs 7] [--upstream]

Each time is the least CPU time of a call on one core, whose code is compiled already.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import drylane

from workloads import corpus, upstream
from workloads.simulated import ADD, MATMUL

CHIP = "gfx942"
EXAMPLES = Path(__file__).parent.parent / "examples"
GATHER = """
gpu.module @m {
  gpu.func @gather(%a: memref<?xf32>, %at: memref<?xindex>, %c: memref<?xf32>) kernel {
    %i = gpu.global_id x
    %j = memref.load %at[%i] : memref<?xindex>
    %x = memref.load %a[%j] : memref<?xf32>
    memref.store %x, %c[%i] : memref<?xf32>
    gpu.return
  }
}
"""
COMPARED = ("instructions", "vmem_instructions", "lds_instructions", "lds_conflict_cycles")
COMPARED += ("read_requests", "write_requests", "scratch_bytes")


def launches():
    random, n = np.random.default_rng(0), 1 << 20
    square = random.standard_normal((3, 256, 256), np.float32)
    yield "256^3 LDS matmul", MATMUL, square, {"grid": (16, 16), "block": (16, 16)}
    a, b, c = random.standard_normal((3, n), np.float32)
    flat = {"grid": n // 256, "block": 256}
    yield "1M-element vector add", ADD, (a, b, c, n), flat
    yield "1M-element random gather", GATHER, (a, random.permutation(n), c), flat
    a, b = random.standard_normal((2, 1024, 1024)).astype(np.float16)
    arguments = a, b, np.zeros(a.shape, np.float32), *[1024] * 3
    yield "1024^3 MFMA GEMM", corpus.CORPUS / "wave/gemm_f16_dynamic.wave.mlir", arguments, {}
    arguments = a[:128, :256].copy(), b[:128, :256].copy(), np.zeros((128, 128), np.float32)
    yield "examples/gemm.mlir", EXAMPLES / "gemm.mlir", arguments, {"grid": (4, 4)}


def least_seconds(runs, function, *arguments, **options):
    times = []
    for _ in range(runs + 1):
        start = time.process_time()
        function(*arguments, **options)
        times.append(time.process_time() - start)
    return min(times[1:])


def overhead(runs):
    print("| Kernel | `sanitize=False` | Profile | Lines and remedies |\n|---|---|---|---|")
    for name, source, arguments, launch in launches():
        code = drylane.compile(source, CHIP)
        plain = least_seconds(runs, drylane.run, code, *arguments, sanitize=False, **launch)
        counted = least_seconds(runs, drylane.profile, code, *arguments, **launch)
        profiles = [drylane.profile(code, *arguments, **launch) for _ in range(3)]
        told = least_seconds(2, lambda left: str(left.pop()), profiles)
        ratio = f"{1e3 * counted:.1f} ms ({counted / plain:.1f}x)"
        print(f"| {name} | {1e3 * plain:.1f} ms | {ratio} | {1e3 * told:.0f} ms |", flush=True)


def growth():
    """The lanes beyond the arrays' end are idle, so only the grid grows."""
    code, a = drylane.compile(ADD, CHIP), np.zeros(1 << 20, np.float32)
    for grid in (1 << 12, 1 << 20):
        str(drylane.profile(code, a, a, a, a.size, grid=grid, block=256))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"Peak memory after {grid:,} workgroups: {peak} MiB")


def with_descriptors(arguments):
    """As upstream passes memrefs where one of them is dynamic."""
    for each in arguments:
        sizes = [0, *each.shape, *(stride // each.itemsize for stride in each.strides)]
        yield from [each, each, *sizes] if each.ndim else [each]


def both_builds(entry, toolkit):
    """The totals of ours and of upstream's, if that builds and gives the right values."""
    path, launch = corpus.CORPUS / f"{entry['stem']}.mlir", corpus.launch(entry)
    command = upstream.to_code_object(path, entry["chipset"], toolkit, entry.get("wave"))
    built = subprocess.run(command, capture_output=True)
    if built.returncode:
        return None
    arguments, wants = corpus.arrays(entry)
    is_bare = "bare-ptr-memref-call-conv=true" in command[2]
    given = arguments if is_bare else with_descriptors(arguments)
    try:
        theirs = drylane.profile(upstream.code_object_in(built.stdout), *given, **launch).totals
    except drylane.DrylaneError:  # it ignores a request for wave64
        return None
    if not corpus.agree(entry, arguments, wants):
        return None
    return drylane.profile(path, *corpus.arrays(entry)[0], **launch).totals, theirs


def beside_upstream():
    sums, ratios = [Counter(), Counter()], []
    print(f"| Where ours does more | {' | '.join(COMPARED)} |\n{'|---' * (1 + len(COMPARED))}|")
    with tempfile.TemporaryDirectory() as folder:
        toolkit = upstream.lay_out_toolkit(Path(folder))
        for group in ("wave", "kernels"):
            for name, entry in json.loads(
                (corpus.CORPUS / group / "index.json").read_text()
            ).items():
                entry["stem"] = f"{group}/{entry.get('file', name).removesuffix('.mlir')}"
                if "finding" in entry or not (pair := both_builds(entry, toolkit)):
                    continue
                ours, theirs = pair
                ratios.append(ours["instructions"] / theirs["instructions"])
                for total, counts in zip(sums, pair, strict=True):
                    total.update(counts)
                if any(ours[key] > 1.05 * theirs[key] for key in COMPARED):
                    print(row(name, ours, theirs), flush=True)
    print(row(f"All {len(ratios)} kernels", *sums))
    print(f"Instructions run, ours over upstream's: {np.exp(np.log(ratios).mean()):.2f}")


def row(name, ours, theirs):
    return f"| {name} | {' | '.join(f'{ours[key]:,} / {theirs[key]:,}' for key in COMPARED)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--upstream", action="store_true")
    options = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    if options.upstream:
        beside_upstream()
    else:
        growth()
        overhead(options.runs)


if __name__ == "__main__":
    main()
