"""Time `drylane mc` beside llvm-mc-22, whole process, in both directions.

    python benchmarks/assembler.py [--lines 100000] [--runs 5]

The lines are those of the corpus's kernels as drylane compiles them for the chip. Where there are
too few, they are taken again with other VGPRs, so that they repeat no more than in the kernels.
The outputs must be identical, or nothing is reported.
"""

import argparse
import filecmp
import itertools
import os
import re
import resource
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from processes import ROOT, install, peak_mib, run

import drylane

CORPUS = Path(os.environ.get("DRYLANE_CORPUS", ROOT.parent / "shared" / "corpus"))
CHIP_NAMES = ("gfx942", "gfx1201")
PEER = "llvm-mc-22"
CASES = ("-show-encoding", "-filetype=obj -o -", "-disassemble")
VGPRS = re.compile(r"\bv(\d+)|\bv\[(\d+):(\d+)\]")


def kernel_lines(chip):
    """Without the branches, whose labels would clash."""
    for path in sorted(p for f in ("gemms", "wave", "kernels") for p in CORPUS.glob(f"{f}/*.mlir")):
        if not path.name.endswith(".wave.mlir"):
            with suppress(drylane.DrylaneError):
                text = drylane.compile(path, chipset=chip, emit="asm").text
                lines = re.findall(r"(?m)^\t([a-z]+_[^;\n]*?)\s*(?:;.*)?$", text)
                yield from (line for line in lines if not re.search(r"\.L|@", line))


def moved(line, step):
    """With each VGPR `step` higher, if all stay within reach of every encoding that they were."""
    numbers = [int(n) for match in VGPRS.findall(line) for n in match if n]
    if any(n // 128 != (n + step) // 128 for n in numbers):
        return line
    return VGPRS.sub(lambda m: re.sub(r"\d+", lambda n: str(int(n[0]) + step), m[0]), line)


def write_inputs(chip, count, folder):
    """The lines, LLVM's bytes for them, and how many are distinct."""
    real = list(kernel_lines(chip))
    if not real:
        sys.exit(f"no kernels in {CORPUS}")
    rounds = (moved(line, step) for step in itertools.count(0, 4) for line in real)
    lines = list(itertools.islice(rounds, count))
    text, listing, words = folder / "lines.s", folder / "listing.s", folder / "words.txt"
    text.write_text("".join(f"\t{line}\n" for line in lines))
    run([PEER, "-triple=amdgcn", f"-mcpu={chip}", "-show-encoding", text], output=listing)
    words.write_text("\n".join(re.findall(r"encoding: \[(.*)\]", listing.read_text())) + "\n")
    return text, words, len(set(lines))


def code_of(path):
    """The two write their object files in different orders."""
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as file:
        return ELFFile(file).get_section_by_name(".text").data()


def cpu_seconds(command, output):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run(command, output=output)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compare(commands, runs, folder):
    """For the peer's command and for ours, the least CPU seconds of `runs` and the peak MiB."""
    outputs = folder / "peer.out", folder / "ours.out"
    turns = [
        [cpu_seconds(command, output) for command, output in zip(commands, outputs, strict=True)]
        for _ in range(runs)
    ]
    is_object = "-filetype=obj" in commands[0]
    if len({*map(code_of, outputs)}) > 1 if is_object else not filecmp.cmp(*outputs, shallow=False):
        sys.exit(f"the outputs differ for {commands[0]}")
    seconds = map(min, zip(*turns, strict=True))
    return *seconds, *(peak_mib(command, folder=folder) for command in commands)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--chipset", default=",".join(CHIP_NAMES))
    args = parser.parse_args()

    print("| Chip | Distinct lines | Flags | llvm-mc | drylane | Ratio | Peak memory |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install(folder / "env")
        programs = [PEER], [folder / "env" / "bin" / "drylane", "mc"]
        (one := folder / "one.s").write_text("v_add_f32 v0, v1, v2\n")
        for chip in args.chipset.split(","):
            text, words, distinct = write_inputs(chip, args.lines, folder)
            cases = [(words if "-disassemble" in f else text, f"{distinct:,}", f) for f in CASES]
            for path, lines, flags in [*cases, (one, "1, alone", CASES[0])]:
                arguments = ["-triple=amdgcn", f"-mcpu={chip}", *flags.split(), path]
                commands = [[*program, *arguments] for program in programs]
                peer, ours, peer_mib, our_mib = compare(commands, args.runs, folder)
                memory = f"{our_mib:.0f} MiB, against {peer_mib:.0f}"
                print(
                    f"| {chip} | {lines} | `{flags.removesuffix(' -o -')}` | {peer:.2f} s "
                    f"| {ours:.2f} s | {ours / peer:.2f} | {memory} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
