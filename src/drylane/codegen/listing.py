"""Changes to the assembly that LLVM prints."""

from __future__ import annotations

import re

from drylane.support.diagnostics import Source, printable

_WIDTH = 200


def with_exact_write_back(assembly: bytes) -> bytes:
    """LLVM sets two policy bits in gfx90a's `buffer_wbl2` that its assembly cannot spell."""
    pattern = rb"(?s)(;;#ASMSTART.*?;;#ASMEND)|\tbuffer_wbl2(?=\s)"
    return re.sub(pattern, lambda m: m[1] or b"\t.long 0xe0a0c000, 0 ; buffer_wbl2", assembly)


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
