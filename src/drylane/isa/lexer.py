"""The tokens of one statement, and the error that reading one raises."""

from __future__ import annotations

import re
from collections.abc import Iterable

_TOKEN = re.compile(
    r"""\s*(
        [A-Za-z_$][\w$.?@]*
      | 0[xX][0-9a-fA-F]*+\.?[0-9a-fA-F]*+[pP][-+]?\d+
      | (?:\d+\.\d*|\.\d++(?![\w$.?@](?<![eE])))(?:[eE][-+]?\d+)? | \d+[eE][-+]?\d+
      | \d++[bf]\b
      | (?:0[xX][0-9a-fA-F]+|0[bB][01]+|\d+)[uU]?[lL]{0,2}
      | \.[\w$.?@]*
      | '(?:[^\\']|\\.)' | "(?:[^\\"]|\\.)*+"?
      | <<|>>|<=|>=|<>|==|!=|&&|\|\||::
      | \S
    )""",
    re.VERBOSE | re.ASCII,
)
_REAL = re.compile(
    r"0[xX][0-9a-fA-F.]+[pP][-+]?\d+|(?=.*[.eE])(\d++\.?\d*+|\.\d++)([eE][-+]?\d+)?", re.ASCII
)
_STRAY = {
    "\x1b": ["the file holds a terminal's colour codes; save it without colour"],
    "\0": ["the file is binary, or UTF-16 without a byte order mark"],
}
_NAME_STARTS = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$")


class Refusal(Exception):
    """Why a statement cannot be assembled. `at` is an offset in its line, from 0."""

    def __init__(self, message: str, at: int = 0, notes: Iterable[str] = ()) -> None:
        self.message = message
        self.at = at
        self.notes = notes


def is_name(token: str) -> bool:
    return token[:1] in _NAME_STARTS or (token[:1] == "." and not is_real(token))


def is_symbol(token: str) -> bool:
    """A name, or any text in double quotes."""
    return is_name(token) or (len(token) > 2 and token[0] == token[-1] == '"')


def is_real(token: str) -> bool:
    return bool(_REAL.fullmatch(token))


def real_value(token: str) -> float:
    try:
        return float.fromhex(token) if token[1:2] in ("x", "X") else float(token)
    except (OverflowError, ValueError):
        return float("inf")


class Tokens:
    """A cursor over `text`, which has no comments, from offset `start`. After the last comes ""."""

    __slots__ = ("_offsets", "_tokens", "position", "text")

    def __init__(self, text: str, start: int = 0) -> None:
        self.text = text = text.rstrip()
        matches = list(_TOKEN.finditer(text, start))
        self._tokens = [match[1] for match in matches] + ["", "", ""]
        self._offsets = [match.start(1) for match in matches] + [max(start, len(text))]
        self.position = 0
        """How many tokens were taken. Set it to go back."""

    @property
    def at(self) -> int:
        """The offset of the next token in the text."""
        return self._offsets[self.position]

    def peek(self, ahead: int = 0) -> str:
        """`ahead` is at most 2."""
        return self._tokens[self.position + ahead]

    def take(self) -> str:
        token = self._tokens[self.position]
        self.position += bool(token)
        return token

    def accept(self, token: str) -> bool:
        found = self._tokens[self.position] == token
        self.position += found
        return found

    def expect(self, token: str) -> None:
        if self.peek() != token:
            raise self.unexpected(f"'{token}'" if token else "the end of the line")
        self.take()

    def unexpected(self, wanted: str) -> Refusal:
        token = self.peek()
        found = f"'{token[:40]}'" if token else "the end of the line"
        return Refusal(f"expected {wanted}, found {found}", self.at, _STRAY.get(token, ()))
