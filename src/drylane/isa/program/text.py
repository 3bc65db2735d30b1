"""The lines that are being read, where each came from, and the diagnostics about them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from drylane.isa.lexer import Refusal, Tokens
from drylane.objects.lines import SourceLine
from drylane.support.diagnostics import Diagnostic, Source

STRING = r'"(?:[^\\"\n]|\\.)*+"'
NAME = rf"[A-Za-z_.$][\w$.?@]*+|{STRING}"

_COMMENT = re.compile(rf"""{STRING}?|'(?:[^\\'\n]|\\.)'|//.*+|;.*+|/\*(?s:.*?)(?:\*/|\Z)""")
_ANY_COMMENT = re.compile(rf"{_COMMENT.pattern}|\n[ \t]*+\#.*+")  # slower: it stops at each line
_LINE_COMMENT = re.compile(r"//.*+|;.*+")
_ODD_SPACE = re.compile(rf"{STRING}?|([^\S \t\n])")
_PREPROCESSOR = re.compile(
    r"\s*+#(?:\s*+include\s*+[\"<]|define\s++\w|ifn?def\s++\w++\s*+(?:$|/[/*])|endif\b|"
    r"if\s++(?:defined|[!(\d]|[A-Z_]{2}))"
)
_LABELS = re.compile(rf"(?:\s*+(?:{NAME}|\d++)\s*+:)*+\s*+", re.ASCII)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]+)|(.))")
_ESCAPED = {b"b": 8, b"f": 12, b"n": 10, b"r": 13, b"t": 9, b'"': 34, b"\\": 92}
_USES_SHOWN = 6
_MOST_REPEATS = 10_000  # of errors that are known already


def code_lines(text: str) -> list[str]:
    """The lines without comments, each in its columns.

    What is not to be read as a comment stays: a `/*` with no end, and the C preprocessor's lines.
    """
    text = "\n" + text.removesuffix("\n")
    if "#" in text:
        text = _ANY_COMMENT.sub(_blanked, text)
    elif any(mark in text for mark in ('"', "'", "/*")):
        text = _COMMENT.sub(_blanked, text)
    else:
        text = _LINE_COMMENT.sub("", text)
    if not text.isascii() or any(mark in text for mark in "\r\f\v\x1c\x1d\x1e\x1f"):
        # Such as the no-break spaces of text that was copied from a manual.
        text = _ODD_SPACE.sub(lambda match: " " if match[1] else match[0], text)
    return text.split("\n")[1:]


def _blanked(match: re.Match[str]) -> str:
    found = match[0]
    if found[0] in "\"'":
        return found
    if found[0] == "\n":
        return "\n" + found[1:].partition("/*")[0] * bool(_PREPROCESSOR.match(found))
    if not found.startswith("/*"):
        return ""
    if len(found) < 4 or not found.endswith("*/"):
        return "/*"
    return "\n" * found.count("\n") + " " * len(found.rpartition("\n")[2])


def string_value(tokens: Tokens) -> bytes:
    at = tokens.at
    if not re.fullmatch(STRING, tokens.peek()):
        raise tokens.unexpected("a string in double quotes")

    def unescaped(match: re.Match[bytes]) -> bytes:
        octal, hexadecimal, other = match.groups()
        code = int(octal, 8) if octal else int(hexadecimal[-2:], 16) if hexadecimal else None
        if (code := _ESCAPED.get(other) if code is None else code) is None or code > 255:
            raise Refusal(f"the escape {match[0].decode(errors='replace')} is not known", at)
        return bytes([code])

    return _ESCAPE.sub(unescaped, as_bytes(tokens.take()[1:-1]))


def string_text(tokens: Tokens) -> str:
    return string_value(tokens).decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise Refusal("this text has a character that UTF-8 cannot hold") from None


class Frame:
    """A file, a macro's expansion or a repeat. `lines[0]` is on line `first` of `source`."""

    __slots__ = (
        *("source", "first", "lines", "kind", "opened_at", "title"),
        *("next", "turns", "turn_count", "turns_left", "conditions", "own_lines", "before"),
    )

    def __init__(
        self,
        source: Source,
        first: int,
        lines: list[str],
        kind: str = "file",
        opened_at: Place | None = None,
        title: str = "",
    ) -> None:
        self.source, self.first, self.lines = source, first, lines
        self.kind, self.opened_at, self.title = kind, opened_at, title
        self.next = 0
        self.turns: Iterator[list[str]] | None = None
        """The lines of a repeat's later turns."""
        self.turn_count = self.turns_left = self.own_lines = 0
        self.before = 0, 0, 0
        """The counts of `Growth` when it was opened."""
        self.conditions: list[tuple[Place, bool]] = []
        """Each open `.if`, and whether its `.else` has been seen."""


class Place(NamedTuple):
    """A line as it is assembled: `code` has no comments, and its macro's arguments are in it."""

    frame: Frame
    row: int
    code: str

    @property
    def line(self) -> int:
        return self.frame.first + self.row

    def outer(self) -> Iterator[tuple[Frame, Place]]:
        """Each frame that holds this place and the place that opened it, the innermost first."""
        frame = self.frame
        while frame.opened_at:
            yield frame, frame.opened_at
            frame = frame.opened_at.frame

    def source_line(self) -> SourceLine:
        uses = (use._position() for frame, use in self.outer() if frame.kind == "macro")
        return self._position()._replace(used_at=tuple(uses))

    def _position(self) -> SourceLine:
        written = self.frame.source.line_text(self.line)
        labels = _LABELS.match(self.code if len(self.code) <= len(written) else written)
        return SourceLine(self.frame.source.name, self.line, labels.end() + 1 if labels else 1)

    def diagnostic(
        self, message: str, at: int = 0, notes: Iterable[str] = (), severity: str = "error"
    ) -> Diagnostic:
        source = self.frame.source
        written, notes = source.line_text(self.line), list(notes)
        if self.frame.kind != "file" and not _is_as_written(self.code, written):
            notes.append(f"expanded, the line is: {self.code.strip()[:200]}")
            at = at if self.code[:at] == written[:at] else self._position().column - 1
        uses = [f"{frame.title} {use._position()}" for frame, use in self.outer() if frame.title]
        if len(uses) > _USES_SHOWN:
            uses[_USES_SHOWN - 2 : -1] = [f"and {len(uses) - _USES_SHOWN + 1} more"]
        return Diagnostic(message, source.at(self.line, at + 1), [*notes, *uses], severity)


def _is_as_written(code: str, written: str) -> bool:
    return code.rstrip() == code_lines(written)[0].rstrip()


class Stop(Exception):
    """Nothing more of the file is to be read."""


class Undecided(Refusal):
    """The file may be right, but it needs something that we were not given or do not read."""


class TooMuch(Refusal):
    """A limit was passed, and the reading ends."""


class NotAssembled(Refusal):
    """An instruction that the chip may have, but that we do not encode."""


class Misplaced(Refusal):
    """A refusal of another line than the one that the reader was at."""

    def __init__(self, refusal: Refusal, place: Place) -> None:
        self.refusal: Refusal = refusal
        self.place = place


class Log:
    """A line that is refused in every turn of a repeat or use of a macro is reported once."""

    def __init__(self, most_errors: int | None) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.refusals: list[Refusal | None] = []
        """For each diagnostic, its cause; None for a warning."""
        self._room, self._repeats = most_errors, 0
        self._seen: set[tuple[str, int]] = set()

    def refuse(self, refusal: Refusal, place: Place) -> None:
        if isinstance(refusal, Misplaced):
            place, refusal = refusal.place, refusal.refusal
        if self._room == 0:
            return
        if not (self._is_new(place) or isinstance(refusal, TooMuch)):
            self._repeats += 1
            self._room = 0 if self._repeats > _MOST_REPEATS else self._room
            return
        self.diagnostics.append(place.diagnostic(refusal.message, refusal.at, refusal.notes))
        self.refusals.append(refusal)
        if isinstance(refusal, TooMuch):
            self._room = 0
        elif self._room is not None:
            self._room -= 1
            if not self._room:
                self.diagnostics[-1].notes += ("there may be more errors after this one",)

    def warn(self, message: str, place: Place, at: int) -> None:
        if self._is_new(place, "warning"):
            self.diagnostics.append(place.diagnostic(message, at, severity="warning"))
            self.refusals.append(None)

    def _is_new(self, place: Place, kind: str = "") -> bool:
        key, count = (kind + place.frame.source.name, place.line), len(self._seen)
        self._seen.add(key)
        return len(self._seen) > count

    @property
    def is_full(self) -> bool:
        return self._room == 0
