"""What compilers emit for debuggers."""

from __future__ import annotations

import os

from drylane.isa.lexer import Refusal, Tokens
from drylane.isa.program.text import string_value
from drylane.isa.program.unit import Directives, Unit, number_in, skip_rest
from drylane.objects import elf
from drylane.objects.line_writer import Loc

_FILE_NUMBERS = range(1 << 16)
_POSITIONS = range(1 << 32)
_LOC_SWITCHES = ("basic_block", "prologue_end", "epilogue_begin")
_LOC_NUMBERS = ("is_stmt", "isa", "discriminator")


def _file(unit: Unit, tokens: Tokens) -> None:
    if tokens.peek().startswith('"'):
        string_value(tokens)
        return
    at, number = tokens.at, number_in(unit, tokens, _FILE_NUMBERS, "the file's number")
    folder, name = b"", string_value(tokens)
    if tokens.peek().startswith('"'):
        folder, name = name, string_value(tokens)
    if b"\0" in folder + name:
        raise Refusal("a file's name cannot hold a zero byte", at)
    if unit.files.setdefault(number, (folder, name)) != (folder, name):
        raise Refusal(f"file {number} is already {os.fsdecode(unit.files[number][1])}", at)
    skip_rest(unit, tokens)  # its checksum and its text


def _loc(unit: Unit, tokens: Tokens) -> None:
    at, file = tokens.at, number_in(unit, tokens, _FILE_NUMBERS, "the file's number")
    if file not in unit.files:
        raise Refusal(f"no .file has the number {file}", at)
    line, column = (
        number_in(unit, tokens, _POSITIONS, what) if tokens.peek()[:1].isdigit() else 0
        for what in ("the line", "the column")
    )
    options = {"is_stmt": int(unit.last_loc.is_stmt)}
    while word := tokens.peek():
        if word not in _LOC_SWITCHES + _LOC_NUMBERS:
            raise tokens.unexpected("an option of .loc")
        tokens.take()
        options[word] = word in _LOC_SWITCHES or unit.symbols.absolute(tokens)
    flags = (bool(options.get(name)) for name in Loc._fields[3:])
    unit.last_loc = Loc(file, line, column, *flags)
    if unit.section.flags & elf.SHF_EXECINSTR:
        unit.locs.setdefault(unit.section, []).append((unit.section.size, unit.last_loc))


def _ident(unit: Unit, tokens: Tokens) -> None:
    section = unit.section_named(b".comment")
    section.flags, section.entry_size = elf.SHF_MERGE | elf.SHF_STRINGS, 1
    section.append(b"\0" * (not section.size) + string_value(tokens) + b"\0")


DIRECTIVES: Directives = {".file": _file, ".loc": _loc, ".ident": _ident, ".line": skip_rest}
