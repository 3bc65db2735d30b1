"""Assembly with the source's lines among its instructions."""

from __future__ import annotations

import re

from drylane.support.diagnostics import Source, printable

_WIDTH = 200


def with_source_lines(assembly: bytes, source: Source) -> bytes:
    """Add a comment after each `.loc` directive that moves to another line."""
    last = 0

    def annotate(directive: re.Match[bytes]) -> bytes:
        nonlocal last
        line = int(directive[1])
        if line in (0, last):
            return directive[0]
        last = line
        return (
            directive[0]
            + f"; {line}: {printable(source.line_text(line).strip()[:_WIDTH])}\n".encode()
        )

    return re.sub(rb"(?m)^\t\.loc\t\d+ (\d+) .*\n", annotate, assembly)
