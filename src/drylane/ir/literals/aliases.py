"""The `#name` and `!name` aliases of a file, and the limits on what they expand to.

A few aliases that each use the one before twice would otherwise fill the memory.
"""

from __future__ import annotations

import re
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from drylane.ir.attributes import ArrayAttr, DialectAttr, DictAttr, TypeAttr
from drylane.ir.literals.scanner import ANY_STRING
from drylane.ir.types import Type
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.literals.scanner import Scanner

_SHORT = 1000
"""An alias of at most this many characters is used without being counted."""
_NATURAL_GROWTH = 8
"""How many times longer than its text an attribute without aliases may print: `1.` as a float."""
_LONGEST_ORIGIN = 1 << 14
"""Every op prints its own location, so one that expands further is cut short."""
_MAY_HOLD_ALIASES = (Type, TypeAttr, ArrayAttr, DictAttr, DialectAttr)


class Aliases:
    """The short aliases are in `attributes` and `types`, where a parser looks them up itself."""

    def __init__(self, scanner: Scanner, types: dict[str, Type]) -> None:
        self.attributes: dict[str, Attribute] = {}
        self.types = types
        self.locations: dict[str, str] = {}
        self._scanner = scanner
        self._long: dict[str, tuple[Type | Attribute, int]] = {}
        self._growth = 0

    def __contains__(self, name: str) -> bool:
        """Whether it is the alias of a type or an attribute."""
        return name in self.attributes or name in self.types or name in self._long

    def define(self, name: str, value: Type | Attribute, start: int) -> None:
        """`value` has just been read, from `start` on."""
        scanner = self._scanner
        if isinstance(value, _MAY_HOLD_ALIASES):
            spelling = value.text
            # Aliases that each wrap the one before nest deeply without looking so.
            if _depth_exceeds(spelling, limits.NESTING):
                raise scanner.too_deep(start)
        else:
            spelling = scanner.text[start : scanner.previous_end]
        if len(spelling) > _SHORT:
            self._long[name] = value, len(spelling)
        elif isinstance(value, Type):
            self.types[name] = value
        else:
            self.attributes[name] = value

    def accept_long(self) -> Any:
        """If the next token is a long alias, consume it, count it, and return its value."""
        value, length = self._long.get(self._scanner.token, (None, 0))
        if value is not None:
            self._add_growth(length, self._scanner.start)
            self._scanner.advance()
        return value

    def expand(self, text: str) -> str:
        """`text`, which has just been read, with each alias that is known by now written out."""
        if "#" not in text and "!" not in text:
            return text
        growth, end = 0, self._scanner.previous_end

        def spelling(found: re.Match[str]) -> str:
            nonlocal growth
            name = found[0]
            value = self.attributes.get(name) or self.types.get(name)
            if name in self._long:
                value = self._long[name][0]
            expanded = value.text if value else name
            growth += len(expanded) - len(name)
            if growth > limits.SPELLING_LENGTH:
                raise self._too_long(end)
            return expanded

        expanded = re.sub(rf"{ANY_STRING}|[#!][\w$.]+", spelling, text)
        self._add_growth(growth, end)
        return expanded

    def check_length(self, spelling: str, start: int) -> None:
        """Count what aliases added to the type or attribute that was read from `start` on."""
        growth = len(spelling) - _NATURAL_GROWTH * (self._scanner.previous_end - start)
        if growth > limits.SPELLING_LENGTH:
            raise self._too_long(start)
        if growth > 0:
            self._add_growth(growth, start)

    def _add_growth(self, growth: int, start: int) -> None:
        self._growth += growth
        if self._growth > limits.ALIAS_GROWTH + len(self._scanner.text):
            limit = f"{limits.ALIAS_GROWTH >> 20} MiB"
            raise self._scanner.error(f"the file's aliases expand past the limit of {limit}", start)

    def _too_long(self, start: int) -> DrylaneError:
        message = f"the aliases here expand past the limit of {limits.SPELLING_LENGTH} characters"
        return self._scanner.error(message, start)


class Origin:
    """What stands in an op's `loc(...)`: where it came from, before this file.

    Its aliases are defined at the end of the file, so they are looked up only when it is printed.
    """

    __slots__ = ("_aliases", "text")

    def __init__(self, text: str, aliases: dict[str, str]) -> None:
        self.text = text
        self._aliases = aliases

    def __str__(self) -> str:
        text, growth = self.text, 0

        def expand(found: re.Match[str]) -> str:
            nonlocal growth
            name = found[0]
            if name[0] == '"' or "." in name:
                return name
            spelling = self._aliases.get(name, "unknown")
            growth += len(spelling)
            return spelling if growth < _LONGEST_ORIGIN else "unknown"

        for _ in range(limits.NESTING):
            before, text = text, re.sub(rf"{ANY_STRING}|#[\w$.]+", expand, text)
            if text == before:
                return text
        return "unknown"


def _depth_exceeds(spelling: str, limit: int) -> bool:
    if sum(map(spelling.count, "([{<")) <= limit:
        return False
    brackets = re.findall(rf"{ANY_STRING}|->|[<>]=|([][(){{}}<>])", spelling)
    steps = [1 if bracket in "([{<" else -1 for bracket in brackets if bracket]
    return max(accumulate(steps), default=0) > limit
