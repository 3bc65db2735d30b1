"""Symbols that the command line gives."""

from __future__ import annotations

from collections.abc import Iterable

from drylane.isa.expressions import parse_absolute
from drylane.isa.lexer import Refusal, Tokens
from drylane.isa.program.symbols import symbol_name
from drylane.support.diagnostics import DrylaneError


def parse_defines(defines: Iterable[str]) -> dict[str, int]:
    """Each is `NAME=VALUE`, or `NAME` for 1."""
    values: dict[str, int] = {}
    for define in defines:
        tokens = Tokens(define)
        try:
            name = symbol_name(tokens)
            values[name] = parse_absolute(tokens, values.get) if tokens.accept("=") else 1
            tokens.expect("")
        except Refusal as refusal:
            note = "a symbol of assembly is given as NAME=NUMBER"
            raise DrylaneError(
                f"cannot define {define[:100]}: {refusal.message}", notes=[note]
            ) from None
    return values
