"""Time `drylane mc` beside llvm-mc-22, whole process, in both directions.

    python benchmarks/assembler.py [--lines 100000] [--runs 5]

Every line is drawn afresh: any instruction of the chip, with random registers, addressing mode,
offset, format and cache policy. The outputs must be identical, or nothing is reported.
"""

import argparse
import compileall
import filecmp
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import drylane
from drylane.isa.instruction_set import instruction_set
from drylane.isa.registers import register_text
from drylane.isa.table import ATOMIC, LOAD, RETURNING, STORE, TO_LDS
from drylane.target import CHIPS

CHIP_NAMES = ("gfx900", "gfx942", "gfx1100", "gfx1200")
PEER = ["llvm-mc-22"]
OURS = [sys.executable, "-m", "drylane", "mc"]
HINTS = {
    LOAD: ("RT", "NT", "HT", "NT_RT"),
    STORE: ("RT", "NT", "HT", "NT_WB"),
    ATOMIC: ("RT", "NT"),
}


def policy(rng, isa, row):
    if isa.has("gfx12-insts"):
        hint = "RETURN" if row.variant == RETURNING else rng.choice(HINTS[row.kind])
        return [
            f"th:TH_{row.kind.upper()}_{hint}",
            f"scope:SCOPE_{rng.choice(['CU', 'SE', 'DEV'])}",
        ]
    chosen = {field: rng.random() < 0.3 for field in isa.flags}
    if row.kind == ATOMIC:
        chosen["glc"] = row.variant == RETURNING
    return [word for field, word in isa.flags.items() if chosen[field]]


def line(rng, isa, row):
    def vector(count):
        return register_text("v", rng.randrange(0, 252, 2 if isa.aligns_tuples else 1), count)

    modes = rng.choice([[], ["offen"], ["idxen"], ["idxen", "offen"]])
    operands = [vector(row.dwords)] if row.dwords else []
    operands += [vector(len(modes)) if modes else "off"]
    operands += [register_text("s", 4 * rng.randrange(25), 4), f"s{rng.randrange(100)}"]
    modifiers = [isa.formats.texts[rng.randrange(64)].strip()] * row.is_typed + modes
    modifiers.append(f"offset:{rng.randint(0, row.encoding.fields.largest('offset'))}")
    modifiers += policy(rng, isa, row) + ["lds"] * (row.variant == TO_LDS)
    return f"{row.names[0]} {', '.join(operands)} {' '.join(modifiers)}\n"


def write_inputs(chip, count, folder):
    """The lines, and LLVM's bytes for them."""
    rng, isa = random.Random(chip), instruction_set(CHIPS[chip])
    rows = [row for row in isa.rows if row.kind in (LOAD, STORE, ATOMIC)]
    text, listing, words = folder / "lines.s", folder / "listing.s", folder / "words.txt"
    with text.open("w") as file:
        file.writelines(line(rng, isa, rng.choice(rows)) for _ in range(count))
    run([*PEER, "-triple=amdgcn", f"-mcpu={chip}", "-show-encoding", text], listing)
    with listing.open() as listed, words.open("w") as file:
        file.writelines(re.search(r"encoding: \[(.*)\]", row)[1] + "\n" for row in listed)
    return text, words


def run(command, output):
    """Wall seconds, CPU seconds and peak MiB."""
    with output.open("wb") as file:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} failed")
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


def compare(flags, runs, folder):
    """The best of `runs` for the peer and for us, taken in turns."""
    outputs = folder / "peer.out", folder / "ours.out"
    results = [], []
    for _ in range(runs):
        for command, output, found in zip((PEER, OURS), outputs, results, strict=True):
            found.append(run([*command, *flags], output))
    if not filecmp.cmp(*outputs, shallow=False):
        sys.exit(f"the outputs differ for {flags}")
    return [tuple(map(min, zip(*found, strict=True))) for found in results]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--chipset", default=",".join(CHIP_NAMES))
    args = parser.parse_args()
    compileall.compile_dir(Path(drylane.__file__).parent, quiet=1)

    print("| Chip | Direction | llvm-mc | drylane | Wall ratio | CPU ratio | Peak memory |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for chip in args.chipset.split(","):
            text, words = write_inputs(chip, args.lines, folder)
            for direction, path in (("assemble", text), ("disassemble", words)):
                flags = ["-triple=amdgcn", f"-mcpu={chip}", "-show-encoding", f"-{direction}", path]
                peer, ours = compare(flags, args.runs, folder)
                print(
                    f"| {chip} | {direction} | {peer[0]:.2f} s | {ours[0]:.2f} s "
                    f"| {ours[0] / peer[0]:.2f} | {ours[1] / peer[1]:.2f} "
                    f"| {ours[2]:.0f} MiB, against {peer[2]:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
