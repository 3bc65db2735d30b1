"""Time `drylane mc` beside llvm-mc-22, whole process, in both directions.

    python benchmarks/assembler.py [--lines 100000] [--runs 5]

Every line is drawn afresh: any instruction of the chip, with random registers, addressing mode,
offset, format and cache policy. The outputs must be identical, or nothing is reported.
"""

import argparse
import filecmp
import random
import re
import sys
import tempfile
from pathlib import Path

from processes import install, peak_mib, run

from drylane.isa.buffer_table import ATOMIC, LOAD, RETURNING, STORE, TO_LDS
from drylane.isa.instruction_set import instruction_set
from drylane.isa.old_registers import register_text
from drylane.target import CHIPS

CHIP_NAMES = ("gfx900", "gfx942", "gfx1100", "gfx1200")
PEER = "llvm-mc-22"
CASES = ("-show-encoding", "-disassemble -show-encoding", "-disassemble")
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
    run([PEER, "-triple=amdgcn", f"-mcpu={chip}", "-show-encoding", text], output=listing)
    with listing.open() as listed, words.open("w") as file:
        file.writelines(re.search(r"encoding: \[(.*)\]", row)[1] + "\n" for row in listed)
    return text, words


def compare(commands, runs, folder):
    """For the peer's command and for ours, the best seconds of `runs` and the peak MiB."""
    outputs = folder / "peer.out", folder / "ours.out"
    turns = [
        [run(command, output=output) for command, output in zip(commands, outputs, strict=True)]
        for _ in range(runs)
    ]
    if not filecmp.cmp(*outputs, shallow=False):
        sys.exit(f"the outputs differ for {commands[0]}")
    seconds = map(min, zip(*turns, strict=True))
    return *seconds, *(peak_mib(command, folder=folder) for command in commands)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--chipset", default=",".join(CHIP_NAMES))
    args = parser.parse_args()

    print("| Chip | Flags | llvm-mc | drylane | Ratio | Peak memory |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install(folder / "env")
        programs = [PEER], [folder / "env" / "bin" / "drylane", "mc"]
        for chip in args.chipset.split(","):
            text, words = write_inputs(chip, args.lines, folder)
            for flags in CASES:
                path = words if "-disassemble" in flags else text
                arguments = ["-triple=amdgcn", f"-mcpu={chip}", *flags.split(), path]
                commands = [[*program, *arguments] for program in programs]
                peer, ours, peer_mib, our_mib = compare(commands, args.runs, folder)
                print(
                    f"| {chip} | `{flags}` | {peer:.2f} s | {ours:.2f} s | {ours / peer:.2f} "
                    f"| {our_mib:.0f} MiB, against {peer_mib:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
