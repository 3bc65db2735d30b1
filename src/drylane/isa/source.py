"""Reads assembly a batch of lines at a time, so that memory does not grow with the file."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator

from drylane.support import files
from drylane.support.diagnostics import Diagnostic, DrylaneError

LINE_CHARACTERS = 8 << 20
STATEMENT_CHARACTERS = 1 << 16
"""A line without its comments. Bytes to disassemble are not held to it."""

_BATCH_CHARACTERS = 1 << 16
_LONGEST_EXCERPT = 1 << 12


def read_batches(path: str | os.PathLike[str]) -> Iterator[list[str]]:
    """The file's lines without their ends, however it was saved; `-` is standard input."""
    name = files.display_name(path)
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            codec = files.encoding_of(file.peek(4))
            errors = "surrogateescape" if codec == "utf-8" else "replace"
            text = io.TextIOWrapper(file, "utf-8-sig" if codec == "utf-8" else codec, errors)
            yield from _batches(iter(lambda: text.read(_BATCH_CHARACTERS), ""), name)
    except (OSError, ValueError) as error:
        raise files.unreadable(name, error) from None


def batches_of(text: str, name: str) -> Iterator[list[str]]:
    starts = range(0, len(text), _BATCH_CHARACTERS)
    return _batches((text[start : start + _BATCH_CHARACTERS] for start in starts), name)


def _batches(chunks: Iterable[str], name: str) -> Iterator[list[str]]:
    unfinished: list[str] = []
    count = 0
    for chunk in chunks:
        *lines, rest = chunk.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            count += len(lines)
            yield lines
        unfinished.append(rest)
        if len(unfinished) * _BATCH_CHARACTERS > LINE_CHARACTERS:
            message = f"the line is longer than the limit of {LINE_CHARACTERS >> 20} MiB"
            raise DrylaneError.of([diagnostic_at(name, count + 1, 0, "", message)])
    last = "".join(unfinished)
    if last.strip():
        yield [last]


def diagnostic_at(
    name: str,
    number: int,
    offset: int,
    line: str,
    message: str,
    notes: Iterable[str] = (),
    severity: str = "error",
) -> Diagnostic:
    diagnostic = Diagnostic(message, None, notes, severity)
    diagnostic.file, diagnostic.line, diagnostic.column = name, number, offset + 1
    diagnostic.excerpt = line if len(line) <= _LONGEST_EXCERPT else ""
    return diagnostic
