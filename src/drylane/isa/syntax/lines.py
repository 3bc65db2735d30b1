"""Reads a whole instruction token by token."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from drylane.isa.lexer import Refusal, is_name
from drylane.isa.syntax import modifiers, operands
from drylane.isa.syntax.modifiers import Given
from drylane.isa.syntax.operands import Written
from drylane.isa.syntax.reader import Reader
from drylane.support.diagnostics import nearest

DUAL = "v_dual_"
_SECOND_HALF = re.compile(r"::\s*(\w*)")
_BEFORE_SOFFSET = 3


class Line(NamedTuple):
    operands: list[tuple[Written, int]]
    """Each with its offset in the line."""
    modifiers: list[Given]
    end: int
    second_half: int = 0
    """Of a dual instruction, how many operands come before the `::`."""


def read_mnemonic(reader: Reader) -> str:
    """That of a dual instruction is both its halves'. Only the first is taken."""
    if not is_name(reader.peek()):
        raise reader.unexpected("an instruction")
    name = reader.take().lower()
    second = _SECOND_HALF.search(reader.text, reader.at) if name.startswith(DUAL) else None
    return f"{name} :: {second[1].lower()}" if second else name


def read_rest(reader: Reader, kinds: Sequence[str], fewest: int, scc_after: Container[int]) -> Line:
    """Commas are optional, as in LLVM.

    `kinds` are those of the instruction's operands. Among the `fewest` that it takes, a symbol may
    have a modifier's name. After as many as `scc_after` has, `scc` is a cache policy.
    """
    found: list[tuple[Written, int]] = []
    given: list[Given] = []
    second_half = 0
    while token := reader.peek():
        at, kind = reader.at, kinds[len(found)] if len(found) < len(kinds) else "source"
        is_operand = kind == "branch" or (token == "scc" and len(found) not in scc_after)
        if len(found) < fewest and token in modifiers.WORDS and reader.peek(1) != ":":
            is_operand |= reader.symbol(token) is not None
        if modifiers.is_next(reader) and not is_operand:
            given.append(modifiers.read(reader))
        elif token == "::" and found and not given and reader.peek(1).lower().startswith(DUAL):
            if second_half:
                raise Refusal("a dual instruction has only two halves", at)
            reader.position += 2
            second_half = len(found)
            continue
        elif reader.peek(1) == ":" or (given and not _is_early_format(reader, found, given[-1])):
            notes = nearest(token[:100], modifiers.WORDS)
            raise Refusal(f"expected a modifier, found '{token[:40]}'", at, notes)
        else:
            found.append((operands.read(reader, kind), at))
        reader.accept(",")
    return Line(found, given, reader.at, second_half)


def _is_early_format(reader: Reader, found: Sequence[object], last: Given) -> bool:
    """The older syntax has `dfmt:` and `nfmt:` before soffset, and gfx10 on `format:`."""
    is_old = last.word != "format" or reader.isa.has("gfx10-insts")
    return last.name == "format" and len(found) == _BEFORE_SOFFSET and is_old
