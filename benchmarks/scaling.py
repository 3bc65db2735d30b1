"""Measure how cost grows with the input, and what a refusal past each limit costs.

python benchmarks/scaling.py [growth] [code] [refusals] [--ops 50000] [--only TEXT] [--ir FILE ...]

Each measurement is CPU time and peak memory in a process of its own, so it needs a Unix.
"""

import argparse
import marshal
import os
import resource
import signal
import sys
import time
from functools import partial
from pathlib import Path

import drylane
import drylane.driver.stages
from drylane.codegen import pool
from drylane.passes.manager import Manager
from drylane.passes.pipelines import parse_pipeline

from workloads.extremes import ACCEPTED, CHAINS, REFUSED

PASSES = (
    "builtin.module(gpu-kernel-outlining, canonicalize, cse, convert-scf-to-cf, "
    "gpu.module(convert-gpu-to-rocdl{chipset=gfx942}), reconcile-unrealized-casts)"
)
MEMORY_BYTES = 4 << 30
CODE_OPS = 2000


def stages(text):
    """The CPU seconds of each."""
    found = {}

    def timed(name, function, *arguments, **options):
        start = time.process_time()
        result = function(*arguments, **options)
        found[name] = time.process_time() - start
        return result

    timed("compile", drylane.compile, text, "gfx942", emit="llvm")
    timed("check", drylane.check, text, language="mlir")
    if "t.op" not in text:  # only the readers of kernels pass over unknown ops
        module = timed("parse", drylane.parse, text)
        timed("print", str, module)
        timed("passes", Manager().run, module, parse_pipeline(PASSES))
    return found


def refusal(text):
    start = time.process_time()
    try:
        drylane.compile(text, "gfx942", cache=False)
    except drylane.DrylaneError as error:
        str(error)
        return time.process_time() - start
    raise AssertionError("it was not refused")


def in_own_process(measure, make, seconds):
    """What `measure` gives for the text, and the peak MiB; None if it fails or takes too long."""
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
            signal.setitimer(signal.ITIMER_PROF, seconds)
            os.write(writer, marshal.dumps(measure(make())))
        except Exception as error:
            print(repr(error)[:200], file=sys.stderr)
        finally:
            os._exit(0)
    os.close(writer)
    peak = os.wait4(pid, 0)[2].ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    with open(reader, "rb") as pipe:
        result = pipe.read()
    return (marshal.loads(result) if result else None), peak


def growth(ops, only):
    names = ("parse", "print", "passes", "compile", "check")
    print(f"Microseconds an op at {ops:,} ops, and at {10 * ops:,}; peak MiB at each.\n")
    print(f"| Input | {' | '.join(names)} | MiB |\n{'|---' * 7}|")
    stages(ACCEPTED["ifs in a row"](9))  # imports
    for name in (name for name in ACCEPTED if only in name):
        runs = {
            n: in_own_process(stages, partial(ACCEPTED[name], n), 5 + n / 1000)
            for n in (ops, 10 * ops)
        }
        cells = [
            ", ".join(
                f"{t[stage] / n * 1e6:.0f}" if t and stage in t else "-"
                for n, (t, _) in runs.items()
            )
            for stage in names
        ]
        peaks = ", ".join(str(peak) for _, peak in runs.values())
        print(f"| {name} | {' | '.join(cells)} | {peaks} |", flush=True)


def machine_code(source, chip):
    """The CPU seconds of this process and of its worker."""
    drylane.compile(source, chip, cache=False)
    pool._pool.end_all()
    return sum(os.times()[:4])


def code(only, files):
    print(f"Seconds to a code object, at {CODE_OPS:,} ops and at {10 * CODE_OPS:,}.\n")
    print("| Input | Seconds | Ratio |\n|---|---|---|")
    measure = partial(machine_code, chip="gfx942")
    for name in (name for name in CHAINS if only in name):
        sizes = CODE_OPS, 10 * CODE_OPS
        small, large = (in_own_process(measure, partial(CHAINS[name], n), 60)[0] for n in sizes)
        cells = f"{small:.2f}, {large:.2f} | {large / small:.1f}" if small and large else "failed |"
        print(f"| {name} | {cells} |", flush=True)
    for path in files:
        lines = path.read_text().count("\n  ")
        seconds, _ = in_own_process(partial(machine_code, chip=None), lambda path=path: path, 60)
        cells = f"{seconds:.2f} | {1e6 * seconds / lines:.0f} us each" if seconds else "failed |"
        print(f"| {path.name}, {lines:,} instructions | {cells} |", flush=True)


def refusals(only):
    print("| Input | Seconds | MiB |\n|---|---|---|")
    for name in (name for name in REFUSED if only in name):
        seconds, peak = in_own_process(refusal, REFUSED[name][0], 6)
        print(
            f"| {name} | {'failed' if seconds is None else f'{seconds:.2f}'} | {peak} |", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["growth", "code", "refusals"])
    parser.add_argument(
        "--ops", type=int, default=50_000, help="the larger input has ten times that"
    )
    parser.add_argument("--only", default="", help="the inputs with this in their name")
    parser.add_argument("--ir", nargs="*", type=Path, default=[], help="LLVM IR files for `code`")
    args = parser.parse_args()
    if "growth" in args.parts:
        growth(args.ops, args.only)
    if "code" in args.parts:
        code(args.only, args.ir)
    if "refusals" in args.parts:
        refusals(args.only)


if __name__ == "__main__":
    main()
