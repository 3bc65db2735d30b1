"""Write docs/coverage.md: the instructions that the machine simulator lacks on each chip."""

import re
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from drylane.isa.architecture import architecture
from drylane.simulator.machine.plan import translator_for
from drylane.simulator.machine.program import load_translators
from drylane.target.chips import find_chip

PAGE = Path(__file__).resolve().parents[1] / "docs" / "coverage.md"
CHIPS = [
    "gfx900",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1030",
    "gfx1100",
    "gfx1151",
    "gfx1201",
    "gfx1250",
]
KINDS = {
    "Scalar": ("SOP", "SMEM"),
    "Vector": ("VOP",),
    "LDS": ("DS",),
    "Memory": ("FLAT", "GLOBAL", "SCRATCH", "MUBUF", "MTBUF", "TENSOR"),
}
HEADER = """# Instructions in the machine simulator

`python tools/coverage_table.py` writes this page. An instruction without semantics is refused, by
name and address, when a wave reaches it. So are a few uses of the others, such as `gds` and a
cluster's barrier. Image, export and interpolation instructions are absent, and not counted here.

Each cell has the instructions with semantics, and then all that the chip has.
"""


def instructions(name):
    """By mnemonic: its kind, and whether it has semantics."""
    chip, found = find_chip(name), {}
    for row in architecture(name, None, ("+real-true16",)).rows:
        if not row.flags & {"graphics", "synonym"} and row.encoding != "VOPD":
            kind = next(kind for kind, starts in KINDS.items() if row.encoding.startswith(starts))
            found[row.name] = kind, bool(translator_for((row.name, row.canonical), chip))
    return found


def families(absent):
    """Names that start alike and are absent on the same chips share a row."""
    groups = defaultdict(list)
    for name, chips in sorted(absent.items()):
        start = re.match(r".*_(format|gws|bvh)|cluster|s_scratch|.*", name)[0]
        groups[tuple(chips), start].append(name)
    rows = defaultdict(list)
    for (chips, _), names in groups.items():
        same = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
        rows[chips] += ["".join(each[0] for each in same) + "*"] if len(names) > 3 else names
    return rows


def page():
    load_translators()
    lines = [HEADER, f"| Chip | {' | '.join(KINDS)} |", "|---" * (len(KINDS) + 1) + "|"]
    absent = defaultdict(list)
    for chip in CHIPS:
        found = instructions(chip)
        counts = [[has for kind, has in found.values() if kind == each] for each in KINDS]
        lines.append(f"| {chip} | {' | '.join(f'{sum(each)} of {len(each)}' for each in counts)} |")
        for name in {re.sub(r"ds_.*_src2_.*", "ds_*_src2_*", n) for n in found if not found[n][1]}:
            absent[name].append(chip)
    lines += ["", "## Absent", "", "| Chips | Instructions |", "|---|---|"]
    rows = families(absent)
    for chips, names in sorted(rows.items(), key=lambda row: [*map(CHIPS.index, row[0])]):
        lines.append(f"| {', '.join(chips)} | {', '.join(f'`{name}`' for name in names)} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
