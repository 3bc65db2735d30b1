"""What `opt` and `translate` take over from upstream's tools: their flags, and split files."""

from __future__ import annotations

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import Any

from drylane.cli import flags
from drylane.cli.expectations import mismatches
from drylane.frontend.kinds import Kind, read_input
from drylane.support.diagnostics import Diagnostic, DrylaneError, Location, Source
from drylane.support.files import write_output

_SPLIT = "// -----"


def add_flag(parser: ArgumentParser, name: str, help: str, **details: Any) -> None:
    """A flag with one dash or two. Without `details` it is a switch."""
    parser.add_argument(f"--{name}", f"-{name}", help=help, **(details or {"action": "store_true"}))


def add_common_flags(parser: ArgumentParser) -> None:
    flags.add_file(parser, "MLIR", nargs="?", default="-")
    add_flag(parser, "split-input-file", f"treat each piece between '{_SPLIT}' lines as a file")
    add_flag(parser, "verify-diagnostics", "succeed if the diagnostics are the expected-* ones")
    add_flag(parser, "allow-unregistered-dialect", "keep generic ops of unknown dialects")


def process(args: Namespace, convert: Callable[[Source, list[Diagnostic]], str]) -> int:
    """Write what `convert` makes of each piece of the input. It adds its warnings to the list."""
    whole = read_input(args.file).expect("this command", Kind.MLIR, Kind.TRITON_IR)
    outputs, failed = [], False
    for source in _pieces(whole) if args.split_input_file else [whole]:
        found: list[Diagnostic] = []
        try:
            outputs.append(convert(source, found))
        except DrylaneError as error:
            found += error.located(Location(source)).diagnostics
            outputs.append("")
        for diagnostic in mismatches(source, found) if args.verify_diagnostics else found:
            print(diagnostic, file=sys.stderr)
            failed |= diagnostic.severity == "error"
    if not failed or (args.output == "-" and any(outputs)):
        write_output(args.output, f"{_SPLIT}\n".join(outputs))
    return int(failed)


def _pieces(whole: Source) -> Iterator[Source]:
    line = whole.first_line
    for text in re.split(rf"(?m)^[ \t]*{_SPLIT}[ \t]*$", whole.text):
        yield Source(whole.name, text, line)
        line += text.count("\n")
