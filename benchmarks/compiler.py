"""Time drylane's compiler beside upstream MLIR 22, and compare their machine code.

    python benchmarks/compiler.py [ROW ...] [--runs 3] [--only TEXT] [--each]

docs/performance.md has the method. A wrong output ends the run.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean, median

import kernels
import numpy as np
from processes import install, peak_mib, run

import drylane
from drylane.codegen import pool
from drylane.objects import metadata

from workloads import corpus, upstream
from workloads.corpus import CORPUS

SHARED_ROWS = ("command", "library", "own", "hit")
ROWS = ("version", "llvm", "large", *SHARED_ROWS, "batch", "code")
LARGE_OPS = 50_000
BATCH = 200

mnemonics = cache(upstream.instructions)


def require(holds, what):
    if not holds:
        sys.exit(f"wrong output: {what}")


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def span(seconds):
    low, high = min(seconds), max(seconds)
    if low > 1:
        return f"{low:.2f} s"
    return f"{1000 * low:.0f} to {1000 * high:.0f} ms" if low < high else f"{1000 * low:.0f} ms"


def has_right_values(path):
    entry = json.loads((path.parent / "index.json").read_text())[path.stem]
    arguments, wants = corpus.arrays(entry | {"stem": f"wave/{path.stem}"})
    drylane.run(path, *arguments, level="machine", sanitize=False, **corpus.launch(entry))
    return corpus.agree(entry, arguments, wants)


class Benchmark:
    def __init__(self, folder, runs, only, each):
        self.folder, self.runs, self.each = folder, runs, each
        self.python, self.command = (
            folder / "env" / "bin" / name for name in ("python", "drylane")
        )
        self.toolkit = upstream.lay_out_toolkit(folder / "rocm")
        found = upstream.corpus_kernels().items()
        self.corpus = {path: chip for path, chip in found if only in path.stem}

    def best(self, *contestants):
        """Each contestant's least time, with the runs taken in turns."""
        rounds = [[contestant() for contestant in contestants] for _ in range(self.runs)]
        return list(map(min, zip(*rounds, strict=True)))

    def report(self, case, theirs, ours, names=()):
        ratios = [peer / own for peer, own in zip(theirs, ours, strict=True)]
        self.row(case, span(theirs), span(ours), f"{geometric_mean(ratios):.2f}x")
        if names:
            least, name = min(zip(ratios, names, strict=True))
            self.row(f"- the worst, {name.stem}", "", "", f"{least:.2f}x")
        for name, peer, own in zip(names, theirs, ours, strict=False) if self.each else ():
            self.row(f"- {name.stem}", span([peer]), span([own]), f"{peer / own:.2f}x")

    def row(self, *cells):
        print(f"| {' | '.join(cells)} |", flush=True)

    def compile_command(self, path, chip, *flags):
        return [self.command, "compile", path, "--chipset", chip, *flags]

    def build_upstream(self, path, chip):
        command = upstream.to_code_object(path, chip, self.toolkit)
        return run(command, output=self.folder / f"{path.stem}.binary")

    def upstream_code(self, path, chip):
        if not (printed := self.folder / f"{path.stem}.binary").exists():
            self.build_upstream(path, chip)
        return upstream.code_object_in(printed.read_bytes())

    def check_code(self, path, chip, code):
        ours, theirs = map(mnemonics, (code, self.upstream_code(path, chip)))
        same = upstream.matrix_instructions(ours) == upstream.matrix_instructions(theirs)
        require(same, f"{path.name} has other matrix instructions than upstream's build")

    def check_values(self):
        """The machine simulator runs the code objects."""
        for path in self.corpus:
            if path.with_suffix(".npz").exists():
                require(has_right_values(path), path.name)
        for kernel in kernels.configurations()[:4]:
            arguments, want, grid = kernel.example()
            text = kernels.module_of([kernel])
            report = drylane.run(text, *arguments, chipset=kernels.CHIP, grid=grid, level="machine")
            require(
                not report.findings and np.allclose(arguments[-1], want, atol=1e-3), kernel.name
            )

    def version(self):
        commands = [self.python, "-c", "pass"], [self.command, "--version"]
        rounds = [[run(command) for command in commands] for _ in range(10 * self.runs)]
        bare, ours = map(median, zip(*rounds, strict=True))
        later = f"{1000 * (ours - bare):+.1f} ms"
        self.row("`drylane --version`, against bare Python", span([bare]), span([ours]), later)

    def to_llvm_ir(self, path, chip, threads=False):
        """The two commands, and the least time of each."""
        outputs = self.folder / "theirs.ll", self.folder / "ours.ll"
        theirs = upstream.to_llvm_ir(path, chip, threads)
        ours = [self.compile_command(path, chip, "--emit", "llvm")]
        times = self.best(
            partial(run, *theirs, output=outputs[0]), partial(run, *ours, output=outputs[1])
        )
        run(["llvm-as-22", outputs[1], "-o", os.devnull])
        for word in ("define amdgpu_kernel", "@llvm.amdgcn.mfma", "@llvm.amdgcn.wmma"):
            counts = {output.read_text().count(word) for output in outputs}
            require(len(counts) == 1, f"the LLVM IR of {path.name} differs in its '{word}'")
        return (theirs, ours), times

    def llvm(self):
        times = [self.to_llvm_ir(path, chip)[1] for path, chip in self.corpus.items()]
        self.report("The command, to LLVM IR", *zip(*times, strict=True), self.corpus)

    def large(self):
        chosen, ops = [], 0
        for kernel in kernels.configurations():
            if ops < LARGE_OPS:
                chosen.append(kernel)
                ops += kernels.op_count(kernel)
        self.large_module(f"{ops:,} ops in {len(chosen)} GEMMs", kernels.module_of(chosen), ops)
        scalar = kernels.scalar_module(LARGE_OPS)
        self.large_module(f"{LARGE_OPS:,} scalar ops in one kernel", scalar, LARGE_OPS)

    def large_module(self, what, text, ops):
        path = self.folder / "large.mlir"
        path.write_text(text)
        commands, times = self.to_llvm_ir(path, kernels.CHIP, threads=True)
        self.report(f"The same on {what}", times[:1], times[1:])
        theirs, ours = (peak_mib(*piped, folder=self.folder) for piped in commands)
        self.row("- peak memory", f"{theirs:.0f} MiB", f"{ours:.0f} MiB", f"{theirs / ours:.2f}x")
        self.row("- ops a second", *(f"{ops / seconds:,.0f}" for seconds in times), "")

    def to_code_objects(self, rows):
        """The SHARED_ROWS, which share upstream's runs."""
        made, own_llvm = {}, upstream.shared_library()

        def by_command(path, chip, *flags):
            output = self.folder / "ours.hsaco"
            seconds = run(self.compile_command(path, chip, "-o", output, *flags))
            made[output.read_bytes()] = path, chip
            return seconds

        def by_library(path, chip, llvm=""):
            seconds, code = timed(drylane.compile, path, chip, cache=False, llvm=llvm)
            made[code.hsaco] = path, chip
            return seconds

        cases = {
            "command": (
                "The command, to a code object",
                lambda *job: by_command(*job, "--no-cache"),
            ),
            "library": ("`drylane.compile` in a running process", by_library),
            "own": ("The same with Debian's LLVM named", partial(by_library, llvm=own_llvm)),
            "hit": ("The command, cache hit", by_command),
        }
        contestants = [self.build_upstream, *(cases[row][1] for row in rows)]
        times = []
        for number, job in enumerate(self.corpus.items()):
            if "hit" in rows:
                by_command(*job)
            for row in {"library", "own"}.intersection(rows) if not number else ():
                cases[row][1](*job)
            times.append(self.best(*(partial(contestant, *job) for contestant in contestants)))
        require(len(made) == len(self.corpus), "one kernel gave two different code objects")
        for code, job in made.items():
            self.check_code(*job, code)
        theirs, *ours = zip(*times, strict=True)
        for row, own in zip(rows, ours, strict=True):
            self.report(cases[row][0], theirs, own, self.corpus)

    def batch(self):
        chip, paths, outputs = kernels.CHIP, [], self.folder / "batch"
        for kernel in kernels.configurations()[:BATCH]:
            paths.append(self.folder / f"{kernel.name}.mlir")
            paths[-1].write_text(kernels.module_of([kernel]))
        with ThreadPoolExecutor(pool.cores()) as threads:
            theirs, _ = timed(lambda: list(threads.map(self.build_upstream, paths, [chip] * BATCH)))
        flags = "--chipset", chip, "--no-cache", "-o", outputs
        command = run([self.command, "compile", *paths, *flags])
        library, codes = timed(drylane.compile_many, paths, chip, cache=False)
        for path, code in zip(paths, codes, strict=True):
            written = (outputs / path.name).with_suffix(".hsaco").read_bytes()
            require(written == code.hsaco, f"{path.name} gave two different code objects")
            self.check_code(path, chip, written)
        self.report(f"{BATCH} different kernels, the command", [theirs], [command])
        self.report(f"{BATCH} different kernels, `compile_many`", [theirs], [library])
        self.compare_code(
            "their", dict.fromkeys(paths, chip), [code.hsaco for code in codes], False
        )

    def code(self):
        codes = [drylane.compile(*job, cache=False).hsaco for job in self.corpus.items()]
        self.compare_code("The corpus's", self.corpus, codes, self.each)

    def compare_code(self, whose, jobs, codes, each):
        def measures(code):
            (kernel,) = metadata.read_code_object(code).kernels
            return mnemonics(code).total(), kernel.vgprs, kernel.scratch

        pairs = []
        for job, code in zip(jobs.items(), codes, strict=True):
            self.check_code(*job, code)
            pairs.append((measures(self.upstream_code(*job)), measures(code)))
        lead = "- " * whose.islower() + whose
        for i, what in enumerate(("instructions", "VGPRs")):
            theirs, ours = (geometric_mean(pair[side][i] for pair in pairs) for side in (0, 1))
            self.row(f"{lead} {what}", f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.3f}x")
        more = [str(sum(pair[side][2] > pair[1 - side][2] for pair in pairs)) for side in (0, 1)]
        self.row(f"{lead} kernels with more scratch", *more, "")
        for path, pair in zip(jobs, pairs, strict=True) if each else ():
            cells = ("{} instructions, {} VGPRs, {} B scratch".format(*side) for side in pair)
            self.row(f"- {path.stem}", *cells, f"{pair[0][0] / pair[1][0]:.2f}x")

    def measure(self, rows):
        self.row("Case", "Upstream", "drylane", "Upstream / drylane")
        self.row(*["---"] * 4)
        shared = [row for row in SHARED_ROWS if row in rows]
        for row in (row for row in ROWS if row in rows):
            if row not in shared:
                getattr(self, row)()
            elif row == shared[0]:
                self.to_code_objects(shared)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all)")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", metavar="TEXT", help="corpus kernels named so")
    parser.add_argument("--each", action="store_true", help="a line for each corpus kernel too")
    parser.add_argument("--no-values", action="store_true", help="do not run the simulator")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no such row: {min(unknown)}")
    if not CORPUS.is_dir():
        parser.error("this needs the corpus; set DRYLANE_CORPUS")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install(folder / "env")
        os.environ.pop("DRYLANE_LLVM", None)
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        benchmark = Benchmark(folder, args.runs, args.only, args.each)
        if not benchmark.corpus:
            parser.error(f"no kernel of the corpus has '{args.only}' in its name")
        benchmark.measure(args.rows or ROWS)
        if not args.no_values:
            benchmark.check_values()


if __name__ == "__main__":
    main()
