"""What `opt` and `translate` take over from upstream's tools: flags, split files, expectations."""

from __future__ import annotations

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import Any

from drylane.diagnostics import Diagnostic, DrylaneError, Location, Source
from drylane.files import read_source, write_output

_SPLIT = "// -----"
_EXPECTATION = (
    r"expected-(error|warning|remark)(-re)?\s*(?:@([-+]\d{1,9}|above|below))?\s*\{\{(.*)\}\}"
)


def add_flag(parser: ArgumentParser, name: str, help: str, **details: Any) -> None:
    """A flag with one dash or two. Without `details` it is a switch."""
    parser.add_argument(f"--{name}", f"-{name}", help=help, **(details or {"action": "store_true"}))


def add_common_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", help="MLIR text (default: standard input)")
    parser.add_argument("-o", "--o", dest="output", default="-", help="default: standard output")
    add_flag(parser, "split-input-file", f"treat each piece between '{_SPLIT}' lines as a file")
    add_flag(parser, "verify-diagnostics", "succeed if the diagnostics are the expected-* ones")
    add_flag(parser, "allow-unregistered-dialect", "keep generic ops of unknown dialects")


def process(args: Namespace, convert: Callable[[Source, list[Diagnostic]], str]) -> int:
    """Write what `convert` makes of each piece of the input. It adds its warnings to the list."""
    whole = read_source(args.file)
    outputs, failed = [], False
    for source in _pieces(whole) if args.split_input_file else [whole]:
        found: list[Diagnostic] = []
        try:
            outputs.append(convert(source, found))
        except DrylaneError as error:
            found += error.located(Location(source)).diagnostics
            outputs.append("")
        for diagnostic in _unexpected(source, found) if args.verify_diagnostics else found:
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


def _unexpected(source: Source, found: list[Diagnostic]) -> list[Diagnostic]:
    """An error for each diagnostic that no comment expects, and for each that did not come."""
    waiting, problems = list(_expectations(source)), []
    for diagnostic in found:
        text = "\n".join([diagnostic.message, *diagnostic.notes])
        place = diagnostic.severity, diagnostic.line
        met = next((e for e in waiting if e[:2] == place and e[2].search(text)), None)
        if met:
            waiting.remove(met)
        else:
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            where = source.at(diagnostic.line, diagnostic.column)
            problems.append(Diagnostic(message, where, diagnostic.notes))
    return problems + [missing for *_, missing in waiting]


def _expectations(source: Source) -> Iterator[tuple[str, int, re.Pattern[str], Diagnostic]]:
    """Each one's severity, line and pattern, and what to say if it does not come."""
    comments = [re.search(_EXPECTATION, line) for line in source.text.split("\n")]
    for row, comment in enumerate(comments):
        if not comment:
            continue
        severity, is_regex, where, text = comment.groups()
        step = {"above": -1, "below": 1}.get(where, 0)
        meant = row + (step or int(where or 0))
        while step and 0 <= meant < len(comments) and comments[meant]:
            meant += step
        pieces = re.split(r"\{\{(.*?)\}\}", text) if is_regex else [text]
        place = source.at(source.first_line + row, comment.start() + 1)
        try:
            pattern = re.compile(
                "".join(p if i % 2 else re.escape(p) for i, p in enumerate(pieces))
            )
        except re.error as error:
            raise DrylaneError(f"invalid regular expression: {error}", place) from None
        missing = Diagnostic(f'expected {severity} "{text}" was not produced', place)
        yield severity, source.first_line + meant, pattern, missing
