"""Tokens, read one at a time from any position in the text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from drylane.ir.attributes import string_bytes
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError, Location, Source

if TYPE_CHECKING:
    T = TypeVar("T")

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
ANY_STRING = STRING + "?"
"""Also one that is never closed, or a search would try again from each quote inside it."""
_next_token = re.compile(
    r"\s*+(?://.*+\s*+)*+"  # spaces and comments
    r"([%^][\w$.-]++(?:#\d++)?"  # a value or a block
    r"|[#!@]?[A-Za-z_][\w$.]*+"  # a keyword, an attribute, a type or a symbol
    r"|0x[\da-fA-F]++|\d++(?:\.\d*+(?:[eE][-+]?\d++)?)?"  # a number
    rf"|->|::|@?{STRING}|#\d++|.|)",  # all else, or nothing at the end
    re.ASCII,
).match
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_ODD_TOKENS = {"": "the end of the input", '"': "a string that is never closed"}
_MAX_DIGITS = limits.INTEGER_BITS // 3


class Scanner:
    """`token` is the next token's text, empty at the end; it spans `start` to `end`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.token = ""
        self.start = self.end = self.previous_end = 0
        self.depth = 0
        self.advance()

    def advance(self) -> str:
        """Consume the token, and return it."""
        token = self.token
        self.previous_end = self.end
        found = _next_token(self.text, self.end)
        self.token = found[1]  # type: ignore[index]
        self.start, self.end = found.span(1)  # type: ignore[union-attr]
        return token

    def seek(self, position: int) -> None:
        self.end = position
        self.advance()

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def accept_ellipsis(self) -> bool:
        """`...`, which is three tokens."""
        if not self.text.startswith("...", self.start):
            return False
        self.seek(self.start + 3)
        return True

    def expect(self, token: str) -> None:
        if self.token != token:
            raise self.expected(f"'{token}'")
        self.advance()

    def location(self, position: int | None = None) -> Location:
        return Location(self.source, self.start if position is None else position)

    def error(
        self, message: str, position: int | None = None, notes: Iterable[str] = ()
    ) -> DrylaneError:
        return DrylaneError(message, self.location(position), notes)

    def expected(self, what: str, notes: Iterable[str] = ()) -> DrylaneError:
        found = _ODD_TOKENS.get(self.token) or f"'{self.token[:40]}'"
        # What is missing at the end of a line is that line's fault, not the next one's.
        on_later_line = "\n" in self.text[self.previous_end : self.start] and self.previous_end
        position = self.previous_end if on_later_line else self.start
        return self.error(f"expected {what}, found {found}", position, notes)

    def nest(self) -> None:
        """Go one level deeper. The caller lowers `depth` again."""
        self.depth += 1
        if self.depth > limits.NESTING:
            raise self.too_deep(self.start)

    def too_deep(self, position: int) -> DrylaneError:
        return self.error(f"nesting is deeper than the limit of {limits.NESTING}", position)

    def at_keyword(self) -> bool:
        return self.token[:1].isidentifier() and self.token.isascii()

    def keyword(self, what: str = "a keyword") -> str:
        if not self.at_keyword():
            raise self.expected(what)
        return self.advance()

    def at_integer(self) -> bool:
        return self.token == "-" or "0" <= self.token[:1] <= "9"

    def integer(self) -> int:
        negative = self.accept("-")
        token = self.token
        if not "0" <= token[:1] <= "9" or "." in token:
            raise self.expected("an integer")
        value = self.to_integer(token)
        self.advance()
        return -value if negative else value

    def to_integer(self, digits: str) -> int:
        if len(digits) > _MAX_DIGITS:
            raise self.error(f"the number is wider than the limit of {limits.INTEGER_BITS} bits")
        return int(digits, 16) if digits[:2] == "0x" else int(digits)

    def string(self) -> str:
        if len(self.token) < 2 or self.token[0] != '"':
            raise self.expected("a string")
        return self._unquote(self.token)

    def name(self) -> str:
        """A keyword or a string."""
        return self.string() if self.token[:1] == '"' else self.keyword("a name")

    def symbol(self) -> str:
        if len(self.token) < 2 or self.token[0] != "@":
            raise self.expected("a symbol such as @name")
        return self._unquote(self.token[1:]) if self.token[1] == '"' else self.advance()[1:]

    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items, with commas between them."""
        items = [item()]
        while self.token == ",":
            self.advance()
            items.append(item())
        return items

    def enclosed(self, opener: str, item: Callable[[], T]) -> list[T]:
        """Zero or more items in brackets."""
        self.expect(opener)
        closer = _CLOSERS[opener]
        items = [] if self.token == closer else self.separated(item)
        self.expect(closer)
        return items

    def bracketed_text(self, angles: bool = True) -> str:
        """Consume a bracket, and everything up to its partner. Return what was between them.

        In an op's own syntax `<` and `>` need not pair up: pass `angles=False`.
        """
        opened = self.start
        if self.token not in _CLOSERS:
            raise self.expected("an opening bracket")
        word = _next_token(self.text, self.end)[1]  # type: ignore[index]
        if word.isidentifier() and self.text.startswith(f"<{word}>", opened) and angles:
            self.seek(opened + len(word) + 2)  # most are an enum's case, which needs no search
            return word
        pending: list[str] = []
        marks = rf"{ANY_STRING}|//.*|[][(){{}}]" + ("|->|[<>]=|[<>]" if angles else "")
        for found in re.compile(marks).finditer(self.text, opened):
            token = found[0]
            if token in _CLOSERS:
                pending.append(_CLOSERS[token])
                if len(pending) > limits.NESTING:
                    raise self.too_deep(found.start())
            elif token in ")]}>":
                if not pending or token != pending.pop():
                    raise self.error(f"unbalanced '{token}'", found.start())
                if not pending:
                    self.seek(found.end())
                    return self.text[opened + 1 : found.start()]
        raise self.error(f"this '{self.token}' is never closed")

    def _unquote(self, literal: str) -> str:
        def unescape(found: re.Match[bytes]) -> bytes:
            code = found[1]
            if len(code) == 1 and code not in _ESCAPES:
                raise self.error("unknown escape in a string")
            return _ESCAPES.get(code) or bytes([int(code, 16)])

        value = literal[1:-1]
        if "\\" in value:
            data = re.sub(rb"\\([\da-fA-F]{2}|.)", unescape, string_bytes(value))
            value = data.decode("utf-8", "surrogateescape")
        self.advance()
        return value
