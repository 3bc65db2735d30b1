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


def read_mnemonic(reader: Reader) -> str:
    """That of a dual instruction is both its halves'. Only the first is taken."""
    if not is_name(reader.peek()):
        raise reader.unexpected("an instruction")
    name = reader.take().lower()
    second = _SECOND_HALF.search(reader.text, reader.at) if name.startswith(DUAL) else None
    return f"{name} :: {second[1].lower()}" if second else name


def read_rest(reader: Reader, kinds: Sequence[str], scc_after: Container[int]) -> Line:
    """Commas are optional, as in LLVM.

    `kinds` are those of the instruction's operands. After as many operands as `scc_after` has,
    `scc` is a cache policy and not the register.
    """
    found: list[tuple[Written, int]] = []
    given: list[Given] = []
    while token := reader.peek():
        at, kind = reader.at, kinds[len(found)] if len(found) < len(kinds) else "source"
        is_operand = kind == "branch" or (token == "scc" and len(found) not in scc_after)
        if modifiers.is_next(reader) and not is_operand:
            given.append(modifiers.read(reader))
        elif token == "::" and found and not given and reader.peek(1).lower().startswith(DUAL):
            reader.position += 2
            continue
        elif reader.peek(1) == ":" or (given and not _is_early_format(reader, found, given[-1])):
            notes = nearest(token[:100], modifiers.WORDS)
            raise Refusal(f"expected a modifier, found '{token[:40]}'", at, notes)
        else:
            found.append((operands.read(reader, kind), at))
        reader.accept(",")
    return Line(found, given, reader.at)


def _is_early_format(reader: Reader, found: Sequence[object], last: Given) -> bool:
    """The older syntax has `dfmt:` and `nfmt:` before soffset, and gfx10 on `format:`."""
    is_old = last.word != "format" or reader.isa.has("gfx10-insts")
    return last.name == "format" and len(found) == _BEFORE_SOFFSET and is_old
