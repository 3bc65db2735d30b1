"""Take one wait, barrier or s_nop out of the corpus's assembly, and count how often a run says so.

    PYTHONPATH=benchmarks python tools/mutate_assembly.py [--seed N] [--each N] [KIND ...]

It prints each omission that passed without a finding, among its neighbours, and then the rates.
"""

import argparse
import json
import re
from collections import Counter
from random import Random
from typing import NamedTuple

import drylane

from workloads.corpus import CORPUS, arrays, launch

# What is taken out, and the findings that count. gfx12 has its barrier in two halves.
KINDS = {
    "s_waitcnt": (
        r"s_waitcnt(_vscnt)?\s|s_wait_(load|store|ds|km|async|tensor)cnt",
        "missing-wait",
    ),
    "s_barrier": (r"s_barrier(_signal\s|$)", "race missing-wait uninitialized"),
    "s_nop": (r"s_nop\s", "hazard"),
}
OUTCOMES = ("reported", "missed", "carry", "mask")


class Trial(NamedTuple):
    """`outcome` is reported, missed, unreached, or what the s_nop preceded: a carry or a mask."""

    kind: str
    outcome: str
    chip: str
    listing: str


def correct_entries(folders=("kernels", "wave")):
    for folder in folders:
        for name, entry in json.loads((CORPUS / folder / "index.json").read_text()).items():
            if "finding" not in entry and not entry.get("may_refuse"):
                yield entry | {"stem": f"{folder}/{entry.get('file', name)}"}


def _findings(lines, entry):
    options = launch(entry) | {"workgroups": [0]}
    report = drylane.run("\n".join(lines), *arrays(entry)[0], **options)
    return {finding.kind for finding in report.findings}


def _is_clean(lines, entry):
    try:
        assert not _findings(lines, entry), entry["stem"]
    except drylane.DrylaneError as error:
        if " arguments, but got " not in str(error):
            raise
        return False
    return True


def _without(lines, place):
    gone = {place}
    if lines[place].startswith("s_barrier_signal"):
        gone.add(next(n for n in range(place, len(lines)) if lines[n].startswith("s_barrier_wait")))
    return [line for n, line in enumerate(lines) if n not in gone]


def _outcome(lines, place, entry, wanted):
    if _findings(_without(lines, place), entry) & set(wanted.split()):
        return "reported"
    try:
        _findings([*lines[:place], "s_trap 2", *lines[place:]], entry)
    except drylane.DrylaneError:
        return _needless(lines, place) or "missed"
    return "unreached"


def _needless(lines, place):
    """LLVM waits before a carry or a mask is read, and AMD's hand-written kernels do not."""
    if lines[place].startswith("s_nop"):
        for name, start in (("carry", ("v_addc", "v_subb")), ("mask", "v_cndmask")):
            if lines[place + 1].startswith(start):
                return name
    return None


def _listing(lines, place):
    def near(part):
        return [f"    {line}" for line in part if re.match(r"[a-z]+_|\.LBB", line)]

    return "\n".join(
        [*near(lines[:place])[-3:], f"  - {lines[place]}", *near(lines[place + 1 :])[:3]]
    )


def trials(entry, kinds, each, seed):
    """Up to `each` of every kind. A kernel whose assembly takes other arguments has none."""
    path = CORPUS / f"{entry['stem']}.mlir"
    code = drylane.compile(path, entry["chipset"], wave=entry.get("wave"), emit="asm")
    lines = [line.lstrip("\t") for line in code.text.splitlines()]
    if not _is_clean(lines, entry):
        return
    for kind in kinds:
        pattern, wanted = KINDS[kind]
        places = [n for n, line in enumerate(lines) if re.match(pattern, line)]
        random = Random(f"{seed} {entry['stem']} {kind}")
        for place in random.sample(places, min(each, len(places))):
            outcome = _outcome(lines, place, entry, wanted)
            yield Trial(kind, outcome, entry["chipset"], _listing(lines, place))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=1, help="omissions of a kind in one kernel")
    options, counts = parser.parse_args(), Counter()
    for entry in correct_entries():
        for trial in trials(entry, options.kinds, options.each, options.seed):
            for chip in (trial.chip, "all chips"):
                counts[trial.kind, chip, trial.outcome] += 1
            if trial.outcome == "missed":
                print(
                    f"{trial.kind} in {entry['stem']} on {trial.chip}\n{trial.listing}", flush=True
                )
    for kind, chip in sorted({key[:2] for key in counts}):
        reported, *others = (counts[kind, chip, outcome] for outcome in OUTCOMES)
        total = reported + sum(others)
        rest = ", ".join(f"{n} {name}" for n, name in zip(others, OUTCOMES[1:], strict=True) if n)
        print(f"{kind:10} {chip:10} {reported} of {total} ({reported / max(1, total):.0%}); {rest}")


if __name__ == "__main__":
    main()
