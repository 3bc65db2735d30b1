"""The `loc(...)` that the text gives an op: where it came from, before this file."""

from __future__ import annotations

import re

from drylane import limits
from drylane.ir.scanner import ANY_STRING

_LONGEST = 1 << 14
"""Every op prints its own, so aliases that use one another many times are cut short."""


class Origin:
    """Kept as it is spelled. Its aliases are defined at the end of the file, so they are looked up
    only when it is printed.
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
            return spelling if growth < _LONGEST else "unknown"

        for _ in range(limits.NESTING):
            before, text = text, re.sub(rf"{ANY_STRING}|#[\w$.]+", expand, text)
            if text == before:
                return text
        return "unknown"
