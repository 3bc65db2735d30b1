"""Say what a builtin, intrinsic, op, instruction or feature needs, and which chips have it.

  drylane explain __builtin_amdgcn_global_atomic_fadd_f32
  drylane explain rocdl.mfma.f32.16x16x8.xf32

For a name that is not known, the nearest ones are suggested.
"""

from __future__ import annotations

import argparse
import json
import textwrap
from collections.abc import Iterator

from drylane.cli import flags
from drylane.cli.styled import Line, show
from drylane.lookups.explain import Explanation, explain
from drylane.target import CHIPS
from drylane.target.wording import chip_ranges, describe_requirement

_MARGIN, _WIDTH = 14, 100


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="what to look up")
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    found = explain(args.name)
    if args.json:
        print(json.dumps(found, indent=2))
    else:
        show(_lines(found))
    return 0


def _lines(found: Explanation) -> Iterator[Line]:
    yield [(found["name"], "bold"), f" ({found['kind']})"]
    yield from ([line] for line in textwrap.wrap(found["summary"], _WIDTH, break_on_hyphens=False))
    if found["chips"] is None:
        yield ["Its chips depend on how it is used: `drylane check` tells for a kernel."]
    for form in found["forms"]:
        yield []
        yield from _field("form", form["form"])
        if form["requires"] is not None and found["kind"] != "feature":
            yield from _field("needs", describe_requirement(form["requires"]))
        chips = "all" if len(form["chips"]) == len(CHIPS) else _ranges(form["chips"])
        yield from _field("chips", chips or "none")
    if found["counterparts"]:
        yield []
    for level, names in found["counterparts"].items():
        yield from _field("LLVM IR" if level == "llvm_ir" else level, ", ".join(names))


def _ranges(names: list[str]) -> str:
    return ", ".join(chip_ranges(CHIPS[name] for name in names))


def _field(label: str, text: str) -> Iterator[Line]:
    lines = textwrap.wrap(text, _WIDTH - _MARGIN, break_on_hyphens=False, break_long_words=False)
    for line in lines:
        yield [(label.ljust(_MARGIN), "cyan"), line]
        label = ""
