"""A cursor over one instruction's tokens that also knows the chip and the symbols."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from drylane.isa import expressions
from drylane.isa.architecture import Architecture
from drylane.isa.lexer import Refusal, Tokens, is_name
from drylane.support.diagnostics import listed, nearest

Choice = TypeVar("Choice")
_MOST_LISTED = 12


class Reader(Tokens):
    __slots__ = ("_symbols", "isa", "used_symbols")

    def __init__(
        self, text: str, start: int, isa: Architecture, symbols: expressions.Symbols
    ) -> None:
        super().__init__(text, start)
        self.isa = isa
        self._symbols = symbols
        self.used_symbols = False

    def symbol(self, name: str) -> int | None:
        self.used_symbols = True
        return self._symbols(name)

    def absolute(self) -> int:
        return expressions.parse_absolute(self, self.symbol)

    def number(self, what: str, lowest: int, highest: int) -> int:
        at = self.at
        return within(self.absolute(), what, lowest, highest, at)

    def numbers(self, what: str, highest: int, lengths: range) -> tuple[int, ...]:
        """A list in brackets."""
        at = self.at
        self.expect("[")
        found = [self.number(f"an element of {what}", 0, highest)]
        while self.accept(","):
            found.append(self.number(f"an element of {what}", 0, highest))
        self.expect("]")
        if len(found) not in lengths:
            most = "at most " * (len(lengths) > 1)
            raise Refusal(f"{what} has {most}{lengths[-1]} elements, not {len(found)}", at)
        return tuple(found)

    def choice(self, what: str, choices: Mapping[str, Choice]) -> Choice:
        name = self.peek()
        if name in choices:
            return choices[self.take()]
        if not is_name(name):
            raise self.unexpected(what)
        few = len(choices) <= _MOST_LISTED
        notes = [f"it can be {listed(choices, 'or')}"] if few else nearest(name[:100], choices)
        raise Refusal(f"'{name[:100]}' is not {what} on {self.isa.chip}", self.at, notes)

    def accept_call(self, name: str) -> bool:
        """`name(`"""
        found = self.peek() == name and self.peek(1) == "("
        self.position += 2 * found
        return found


def within(value: int, what: str, lowest: int, highest: int, at: int) -> int:
    if not lowest <= value <= highest:
        allowed = f"from {lowest} to {highest}" if lowest < highest else str(lowest)
        raise Refusal(f"{what} must be {allowed}, not {value}", at)
    return value
