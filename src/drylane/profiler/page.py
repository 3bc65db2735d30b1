"""A profile as one page: the source beside its assembly. It loads nothing from anywhere."""

from __future__ import annotations

import html
import linecache
import os
from base64 import b64encode
from collections.abc import Iterator, Mapping
from hashlib import sha256
from importlib.resources import files

from drylane.profiler.picture import svg
from drylane.profiler.records import Cause, Instruction, Line
from drylane.profiler.summary import COLUMNS, Json, heading, overview
from drylane.support.diagnostics import Source, printable

_LONGEST_LINE = 400
_CONTRAST = 0.7
_CONTEXT = 40
"""The lines of a file that are shown around those that have code."""
_MOST_PICTURES, _MOST_CAUSES = 200, 20


def _escaped(text: object) -> str:
    """All of a user's text goes through here."""
    return html.escape(printable(str(text).expandtabs(4)))


def page(
    profile: Json, lines: list[Line], instructions: list[Instruction], sources: Mapping[str, Source]
) -> str:
    style, script = (
        files(__package__).joinpath(f"page.{end}").read_text("utf-8") for end in ("css", "js")
    )
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    body = _Body(lines, instructions)
    title = _escaped(heading(profile))
    facts = [*overview(profile), *(("note", note) for note in profile["notes"])]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{style}</style><header><h1>{title}</h1><dl>",
        *(f"<dt>{name}<dd>{_escaped(text)}" for name, text in facts),
        "</dl><ol>",
        *body.causes(),
        '</ol></header><main><section aria-label="source">',
        *(row for file, source in sources.items() for row in body.source(file, source)),
        *body.without_lines(),
        '</section><section aria-label="assembly">',
        *body.assembly(),
        "</section></main>",
        *body.pictures(),
        f"<script>{script}</script></html>\n",
    ]
    return "\n".join(parts)


class _Body:
    """The rows of a line and of its instructions have the same `data-line`."""

    def __init__(self, lines: list[Line], instructions: list[Instruction]) -> None:
        self._lines, self._instructions = lines, instructions
        self._numbers = {each.address: n for n, l in enumerate(lines) for each in l.instructions}  # noqa: E741
        drawn = sorted((each for each in instructions if each.picture), key=lambda each: -each.cost)
        self._pictures: dict[str, int] = {}
        """Instructions that differ only in an offset share one."""
        self._picture_at: dict[int, int] = {}
        for each in drawn:
            drawing = svg(each.picture) if each.picture else ""
            if drawing in self._pictures or len(self._pictures) < _MOST_PICTURES:
                number = self._pictures.setdefault(drawing, len(self._pictures))
                self._picture_at[each.address] = number

    def causes(self) -> Iterator[str]:
        found = [(n, line, cause) for n, line in enumerate(self._lines) for cause in line.causes]
        for number, line, cause in sorted(found, key=lambda each: -each[2].waste)[:_MOST_CAUSES]:
            place = f"{os.path.basename(line.file)}:{line.line}" if line.file else line.text
            button = f'<button data-line="{number}">{_escaped(place)}</button>'
            yield f"<li>{button} {_spelled(cause)}"

    def source(self, file: str, source: Source) -> Iterator[str]:
        own = {line.line or 0: n for n, line in enumerate(self._lines) if line.file == file}
        is_whole = "\n" in source.text
        texts = source.text.split("\n") if is_whole else []
        if not is_whole and os.path.isfile(file):
            texts = linecache.getlines(file)
        first = source.first_line if is_whole else 1
        near = {n for line in own for n in range(line - _CONTEXT, line + _CONTEXT + 1)}
        yield _table("line", file)
        for number in sorted({n for n in near if first <= n < first + len(texts)} | own.keys()):
            text = texts[number - first] if 0 <= number - first < len(texts) else ""
            if number in own:
                yield from self._line(own[number], str(number), text.rstrip())
            else:
                yield _row("", None, 1, str(number), text.rstrip())
        yield "</table>"

    def without_lines(self) -> Iterator[str]:
        if numbers := [n for n, line in enumerate(self._lines) if not line.file]:
            yield _table("", "instructions without a line")
            for number in numbers:
                yield from self._line(number, "", self._lines[number].text)
            yield "</table>"

    def _line(self, number: int, label: str, text: str) -> Iterator[str]:
        line = self._lines[number]
        yield _row(f' data-line="{number}" tabindex="0"', line, self._lines[0].cost, label, text)
        for cause in line.causes:
            yield f'<tr class="cause"><td colspan="{len(COLUMNS) + 1}"><td><p>{_spelled(cause)}'

    def assembly(self) -> Iterator[str]:
        most = max((each.cost for each in self._instructions), default=0)
        yield _table("address", "assembly")
        for each in self._instructions:
            attributes = f' data-cost="{each.cost}"'
            if each.address in self._numbers:
                attributes += f' data-line="{self._numbers[each.address]}"'
            if each.address in self._picture_at:
                attributes += f' data-picture="{self._picture_at[each.address]}" tabindex="0"'
            yield _row(attributes, each, most, f"{each.address:x}", each.text)
        yield "</table>"

    def pictures(self) -> Iterator[str]:
        yield "<footer hidden><p><b></b> in the wave with the most conflicts."
        yield "A number is a lane, and a row a cycle; + marks a dword that lanes share.</p>"
        for drawing, number in self._pictures.items():
            yield f'<figure id="picture-{number}" hidden>{drawing}</figure>'
        yield "</footer>"


def _spelled(cause: Cause) -> str:
    remedy = f"; <em>{_escaped(cause.remedy)}</em>" if cause.remedy else ""
    return f"<b>{cause.kind}</b>: {_escaped(cause.message)}{remedy}"


def _table(label: str, title: str) -> str:
    titles = ["runs" if name == "instructions" and label == "address" else name for name in COLUMNS]
    return "<table><tr>" + "".join(f"<th>{_escaped(each)}" for each in (*titles, label, title))


def _row(attributes: str, counted: Line | Instruction | None, most: int, *texts: str) -> str:
    counts = [sum(counted.counts[n] for n in names) if counted else 0 for names in COLUMNS.values()]
    if counted and counted.cost:
        details = "&#10;".join(f"{name}: {n:,}" for name, n in counted.counts.items() if n)
        heat = (counted.cost / most) ** _CONTRAST
        attributes += f' style="--heat:{heat:.2f}" title="{details}"'
    cells = [f"{n:,}" if n else "" for n in counts] + [_escaped(t[:_LONGEST_LINE]) for t in texts]
    return f"<tr{attributes}>" + "".join(f"<td>{cell}" for cell in cells)
