"""Say which chips a kernel runs on, and why not the others.

The exit status is 1 if a chip in --chipset is unsupported.
"""

from __future__ import annotations

import argparse
import json
import textwrap
from collections.abc import Iterator

from drylane.cli import flags
from drylane.cli.styled import Line, show, table
from drylane.frontend.kinds import read_input
from drylane.ir.runtime import building_ir
from drylane.portability.checking import LANGUAGES, check_sources
from drylane.portability.findings import EMULATED, OK, UNDECIDED, UNSUPPORTED, CheckResult
from drylane.portability.report_text import summary

_COLOURS = {OK: "green", EMULATED: "yellow", UNDECIDED: "yellow", UNSUPPORTED: "red"}
_CHIPS_WIDTH = 72


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_file(parser, "MLIR, LLVM IR, OpenCL, HIP, C++ or assembly", "files", nargs="+")
    flags.add_chipset(parser, "every chip", several="each gets a verdict")
    flags.add_wave(parser)
    add = parser.add_argument
    language = "what the files are in (default: by the name, or else the text)"
    add("-x", "--language", choices=LANGUAGES, help=language)
    folder = "a folder that #include and .include search"
    add("-I", metavar="DIR", dest="include_dirs", action="append", help=folder)
    macro = "set a macro, or a symbol of assembly"
    add("-D", metavar="NAME[=VALUE]", dest="defines", action="append", help=macro)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    sources = [read_input(path) for path in args.files]
    defines, include_dirs = args.defines or (), args.include_dirs or ()
    with building_ir():
        outcome = check_sources(
            sources, args.chipset, args.wave, args.language, defines, include_dirs
        )
        if args.json:
            print(json.dumps(outcome.report()))
        else:
            show(_lines(outcome))
    refused = any(result.status == UNSUPPORTED for result in outcome.chips.values())
    return int(refused and args.chipset is not None)


def _lines(outcome: CheckResult) -> Iterator[Line]:
    rows, paragraphs = summary(outcome)
    cells: list[Line] = []
    for status, reasons, chips in rows:
        first, *rest = textwrap.wrap(", ".join(chips), _CHIPS_WIDTH, break_on_hyphens=False)
        cells.append([(status, _COLOURS[status]), first, reasons])
        cells += (["", line, ""] for line in rest)
    yield from table(("status", "chips", "reasons" if paragraphs else ""), cells)
    for paragraph in (*paragraphs, "\n".join(map(str, outcome.notes))):
        if paragraph:
            first, *rest = paragraph.split("\n")
            yield from ([], [(first, "bold" if first.startswith("[") else "")])
            yield from ([line] for line in rest)
