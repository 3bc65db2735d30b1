"""Splits C-family source into directives and runs of tokens, once for all chips."""

from __future__ import annotations

import re
from typing import NamedTuple

from drylane.support.diagnostics import DrylaneError, Location, Source

_SPLICE = r"\\[ \t]*\n"
_TOKEN = re.compile(
    rf"""
      (?P<skip> (?: [^\S\n]++ | {_SPLICE} | //(?:{_SPLICE}|[^\n])*+ | /\*.*?\*/ )++ )
    | (?P<newline> \n )
    | (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{{0,16}})\(.*?(?:\)(?P=fence)"|\Z)
    | (?:u8|[uUL])?(?: "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'? )
    | \.?\d(?:[eEpP][+-]|'?\w|\.)*+
    | (?P<word> [\w$]++(?:{_SPLICE}[\w$]++)*+ )
    | (?P<unclosed> /\* )
    | \#\#|\.\.\.|::|<<|>>|[<>=!]=|&&|\|\||.
    """,
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    """`hidden` has the macros that produced the token, which it may not call again."""

    text: str
    source: Source
    offset: int
    hidden: frozenset[str] = frozenset()

    @property
    def location(self) -> Location:
        return Location(self.source, self.offset)

    @property
    def is_name(self) -> bool:
        return self.text.replace("$", "_").isidentifier()


class Directive(NamedTuple):
    name: Token
    operands: list[Token]

    @property
    def text(self) -> str:
        """The operands as they are written."""
        if not self.operands:
            return ""
        first, last = self.operands[0], self.operands[-1]
        written = first.source.text[first.offset : last.offset + len(last.text)]
        return " ".join(re.sub(_SPLICE, "", written).split())


Piece = Directive | list[Token]


def pieces_of(source: Source) -> list[Piece]:
    pieces: list[Piece] = []
    for line in _lines(source):
        if line[0].text == "#":
            pieces += [Directive(line[1], line[2:])] if line[1:] else []
        elif pieces and isinstance(pieces[-1], list):
            pieces[-1] += line
        else:
            pieces.append(line)
    return pieces


def _lines(source: Source) -> list[list[Token]]:
    """The logical lines that have tokens. An unclosed quote ends with its line, as in `#if 0`."""
    lines: list[list[Token]] = [[]]
    for match in _TOKEN.finditer(source.text):
        kind, text = match.lastgroup, match[0]
        if kind == "newline":
            lines += [[]] if lines[-1] else []
        elif kind == "unclosed":
            raise DrylaneError("unterminated /* comment", Location(source, match.start()))
        elif kind != "skip":
            if kind == "word" and "\n" in text:
                text = re.sub(_SPLICE, "", text)
            lines[-1].append(Token(text, source, match.start()))
    return [line for line in lines if line]
