"""Where something is in the input, and what is wrong there."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

_EXCERPT_WIDTH = 160
_MESSAGE_LENGTH = 1000


class Source:
    """A named text. `first_line` is above 1 where the text is a piece of a file."""

    __slots__ = ("_last_line", "_line_starts", "first_line", "name", "text")

    def __init__(self, name: str, text: str, first_line: int = 1) -> None:
        self.name = name
        self.text = text
        self.first_line = first_line
        self._line_starts: list[int] = []
        self._last_line = -1, ""

    @property
    def line_starts(self) -> list[int]:
        if not self._line_starts:
            lengths = (len(line) + 1 for line in self.text.split("\n"))
            self._line_starts = [0, *accumulate(lengths)]
        return self._line_starts

    def line_text(self, line: int) -> str:
        starts, row = self.line_starts, line - self.first_line
        if not 0 <= row < len(starts) - 1:
            return ""
        last = self._last_line  # the diagnostics of one very long line share it
        if last[0] != row:
            last = self._last_line = row, self.text[starts[row] : starts[row + 1] - 1]
        return last[1]

    def at(self, line: int, column: int = 1) -> Location:
        starts = self.line_starts
        row = min(max(line - self.first_line, 0), len(starts) - 2)
        return Location(self, min(starts[row] + column - 1, starts[row + 1] - 1))


class Location:
    """A place in a source. `origin` is the `loc(...)` that the text gives for it, if any."""

    __slots__ = ("offset", "origin", "source")

    def __init__(self, source: Source, offset: int = 0, origin: object = None) -> None:
        self.source = source
        self.offset = offset
        self.origin = origin

    @property
    def file(self) -> str:
        return self.source.name

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.offset) - 1 + self.source.first_line

    @property
    def column(self) -> int:
        return self.offset - self.source.line_starts[self.line - self.source.first_line] + 1

    def __repr__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


UNKNOWN_LOCATION = Location(Source("<unknown>", ""))


class Diagnostic:
    """An error, warning or note. It holds plain values, so it pickles without its source."""

    __slots__ = ("column", "excerpt", "file", "line", "message", "notes", "severity")

    def __init__(
        self,
        message: str,
        location: Location | None = None,
        notes: Iterable[str] = (),
        severity: str = "error",
    ) -> None:
        self.message = message
        self.notes = tuple(notes)
        self.severity = severity
        self.file, self.line, self.column, self.excerpt = "", 0, 0, ""
        if location is not None:
            self.place(location)

    def place(self, location: Location) -> None:
        self.file, self.line, self.column = location.file, location.line, location.column
        self.excerpt = location.source.line_text(self.line)

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}:{self.column}" if self.file else "drylane"
        message = self.message
        if len(message) > _MESSAGE_LENGTH:  # it quotes an absurd name or type
            message = f"{message[: _MESSAGE_LENGTH // 2]} ... {message[-_MESSAGE_LENGTH // 2 :]}"
        lines = [f"{where}: {self.severity}: {message}", *self._excerpt_with_caret()]
        lines += [f"note: {note}" for note in self.notes]
        return "\n".join(map(printable, lines))

    def __repr__(self) -> str:
        return f"<Diagnostic {str(self).splitlines()[0]}>"

    def _excerpt_with_caret(self) -> list[str]:
        if not self.excerpt.strip():
            return []
        caret = self.column - 1
        start = max(0, caret - _EXCERPT_WIDTH // 2) if caret >= _EXCERPT_WIDTH else 0
        end = start + 2 * _EXCERPT_WIDTH
        text = self.excerpt.replace("\t", " ")
        before = ("..." if start else "") + text[start:caret]
        after = text[caret:end] + ("..." if len(text) > end else "")
        return [before + after, " " * len(printable(before)) + "^"]


class DrylaneError(Exception):
    """Every failure. `diagnostics` has all that was found, the first cause first."""

    def __init__(
        self, message: str, location: Location | None = None, notes: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.diagnostics = [Diagnostic(message, location, notes)]

    @classmethod
    def of(cls, diagnostics: Iterable[Diagnostic]) -> DrylaneError:
        found = list(diagnostics)
        error = cls(found[0].message)
        error.diagnostics = found
        return error

    def located(self, location: Location) -> DrylaneError:
        """Give `location` to the diagnostics that have none, and return this error."""
        for diagnostic in self.diagnostics:
            if not diagnostic.file:
                diagnostic.place(location)
        return self

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def printable(text: str) -> str:
    """Escape what would drive a terminal, since names in the input can hold anything."""
    if text.isprintable():
        return text
    # A surrogate stands for a byte that is not UTF-8.
    return "".join(c if c.isprintable() else ascii(c)[1:-1].replace("\\udc", "\\x") for c in text)


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """`a`, `a and b`, or `a, b and c`."""
    *rest, last = list(words) or [""]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def nearest(name: str, known: Iterable[str], prefix: str = "") -> list[str]:
    """A note that names the closest of `known`, or no note if none is close.

    Only those with `prefix` count, and it is not compared, since it would make them all seem near.
    """
    from difflib import get_close_matches

    rests = [each.removeprefix(prefix) for each in known if each.startswith(prefix)]
    matches = get_close_matches(name.removeprefix(prefix)[:200], rests, n=3, cutoff=0.6)
    return did_you_mean([prefix + match for match in matches])


def did_you_mean(names: list[str]) -> list[str]:
    """A note that suggests the names, or no note if there are none."""
    return [f"did you mean {listed(names, 'or')}?"] if names else []
