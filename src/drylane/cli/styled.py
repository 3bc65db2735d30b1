"""Lines that are coloured on a terminal, and plain text when piped or under NO_COLOR."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence

from drylane.support.diagnostics import printable

Span = str | tuple[str, str]
"""Text, or text and its style in rich's notation."""
Line = Sequence[Span]


def show(lines: Iterable[Line]) -> None:
    styled = ([(printable(_text(span)), _style(span)) for span in line] for line in lines)
    if os.environ.get("NO_COLOR") or not sys.stdout.isatty():
        for line in styled:
            print("".join(text for text, _ in line).rstrip())
        return

    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for line in styled:
        console.print(Text.assemble(*line))


def table(heading: Sequence[str], rows: Iterable[Line]) -> list[Line]:
    """Lines with the cells in columns."""
    cells: list[Line] = [[(title, "bold") for title in heading], *rows]
    widths = [max(len(_text(cell)) for cell in column) + 2 for column in zip(*cells, strict=True)]
    widths[-1] = 0
    return [
        [(_text(cell).ljust(width), _style(cell)) for cell, width in zip(row, widths, strict=True)]
        for row in cells
    ]


def _text(span: Span) -> str:
    return span if isinstance(span, str) else span[0]


def _style(span: Span) -> str:
    return "" if isinstance(span, str) else span[1]
