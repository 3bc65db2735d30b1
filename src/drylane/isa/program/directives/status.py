"""Directives by which a file speaks to its user, or ends."""

from __future__ import annotations

from drylane.isa.lexer import Refusal, Tokens
from drylane.isa.program.text import Stop, string_text
from drylane.isa.program.unit import Directives, Unit


def _error(unit: Unit, tokens: Tokens) -> None:
    at = tokens.at
    raise Refusal(string_text(tokens) if tokens.peek() else "the file raises an error here", at)


def _warning(unit: Unit, tokens: Tokens) -> None:
    at = tokens.at
    unit.log.warn(string_text(tokens) if tokens.peek() else "the file warns here", unit.place, at)


def _end(unit: Unit, tokens: Tokens) -> None:
    raise Stop


DIRECTIVES: Directives = {
    **dict.fromkeys((".error", ".err", ".abort"), _error),
    **dict.fromkeys((".warning", ".print"), _warning),
    ".end": _end,
}
