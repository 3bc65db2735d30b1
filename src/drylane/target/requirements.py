"""Requirements: feature expressions in clang's syntax, with negation added.

`a,b` is "and", `a|b` is "or" and binds less tightly, `!a` is "not", parentheses group, and the
empty string is always true.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Container

    Terms = tuple[tuple[str, ...], ...]

_parsed: dict[str, Terms] = {}


def terms(expression: str) -> Terms:
    """The ways to meet `expression`. Each lists what must all hold, as `a` or `!a`."""
    found = _parsed.get(expression)
    if found is None:
        spaced = expression
        for mark in ",|()":
            spaced = spaced.replace(mark, f" {mark} ")
        tokens = ["", *reversed(spaced.split())]  # a stack, with the next token on top
        found = _parse_or(tokens) if expression else ((),)
        if tokens != [""]:
            raise ValueError(f"malformed requirement {expression!r}")
        _parsed[expression] = found
    return found


def names_in(expression: str) -> set[str]:
    return {literal.removeprefix("!") for term in terms(expression) for literal in term}


def holds(expression: str, features: Container[str]) -> bool:
    return any(
        all((literal.removeprefix("!") in features) != literal.startswith("!") for literal in term)
        for term in terms(expression)
    )


def all_of(*expressions: str) -> str:
    """The requirement that each of `expressions` holds."""
    parts = [part for part in dict.fromkeys(expressions) if part]
    return ",".join(f"({part})" if "|" in part and len(parts) > 1 else part for part in parts)


def any_of(*expressions: str) -> str:
    """The requirement that at least one of `expressions` holds."""
    return "|".join(dict.fromkeys(expressions)) if all(expressions) else ""


def _parse_or(tokens: list[str]) -> Terms:
    found = _parse_and(tokens)
    while tokens[-1] == "|":
        tokens.pop()
        found += _parse_and(tokens)
    return found


def _parse_and(tokens: list[str]) -> Terms:
    found = _parse_operand(tokens)
    while tokens[-1] == ",":
        tokens.pop()
        right = _parse_operand(tokens)
        found = tuple(first + second for first in found for second in right)
    return found


def _parse_operand(tokens: list[str]) -> Terms:
    token = tokens.pop()
    if token == "(":
        found = _parse_or(tokens)
        if tokens.pop() == ")":
            return found
    elif token not in ("", ",", "|", ")", "!"):
        return ((token,),)
    raise ValueError("malformed requirement")
