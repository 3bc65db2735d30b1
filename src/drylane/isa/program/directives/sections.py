"""Which section the lines go to."""

from __future__ import annotations

import re
from functools import partial

from drylane.isa.lexer import Refusal, Tokens
from drylane.isa.program.text import as_bytes, string_text, string_value
from drylane.isa.program.unit import Directives, Unit, number_in, skip_rest
from drylane.objects import elf
from drylane.support.diagnostics import listed

# A file is linked alone, so groups, link order, retention and exclusion change nothing.
_FLAGS = {
    "a": elf.SHF_ALLOC,
    "w": elf.SHF_WRITE,
    "x": elf.SHF_EXECINSTR,
    "M": elf.SHF_MERGE,
    "S": elf.SHF_STRINGS,
    **dict.fromkeys("GoRe?", 0),
}
_FLAG_WORDS = {"alloc": "a", "write": "w", "execinstr": "x", "exclude": "e"}
_TYPES = {
    "progbits": elf.SHT_PROGBITS,
    "nobits": elf.SHT_NOBITS,
    "note": elf.SHT_NOTE,
    "init_array": elf.SHT_PROGBITS,
    "fini_array": elf.SHT_PROGBITS,
}
_LOADING = elf.SHF_ALLOC | elf.SHF_WRITE | elf.SHF_EXECINSTR


def _usual(name: bytes, unit: Unit, tokens: Tokens) -> None:
    unit.switch_to(unit.section_named(name))


def _section(unit: Unit, tokens: Tokens) -> None:
    at, name = tokens.at, _name(tokens)
    is_new = name not in unit.sections
    section = unit.section_named(name)
    unit.switch_to(section)
    if not tokens.accept(","):
        return
    flags = _flags(tokens)
    kind = _type(tokens) if tokens.accept(",") else section.type
    if flags & elf.SHF_MERGE:
        tokens.expect(",")
        section.entry_size = number_in(unit, tokens, range(1, 1 << 16), "the size of an entry")
    skip_rest(unit, tokens)
    if is_new:
        section.type, section.flags = kind, section.flags | flags
    elif kind != section.type or flags & _LOADING & ~section.flags:
        raise Refusal("this section had another type or other flags before", at)


def _name(tokens: Tokens) -> bytes:
    at = tokens.at
    if tokens.peek().startswith('"'):
        name = string_value(tokens)
    else:
        spelling = re.split(r"[\s,]", tokens.text[at:], maxsplit=1)[0]
        while tokens.peek() and tokens.at < at + len(spelling):
            tokens.take()
        name = as_bytes(spelling)
    if not name or b"\0" in name:
        raise Refusal("expected the name of a section", at)
    return name


def _flags(tokens: Tokens) -> int:
    at, letters = tokens.at, ""
    if tokens.peek() != "#":
        letters = string_text(tokens)
    while tokens.accept("#"):
        if tokens.peek() not in _FLAG_WORDS:
            raise tokens.unexpected(listed(_FLAG_WORDS, "or"))
        letters += _FLAG_WORDS[tokens.take()]
        tokens.position += (tokens.peek(), tokens.peek(1)) == (",", "#")
    if unknown := set(letters) - _FLAGS.keys():
        raise Refusal(f"'{min(unknown)}' is no flag of a section", at)
    return sum({_FLAGS[letter] for letter in letters})


def _type(tokens: Tokens) -> int:
    tokens.position += tokens.peek() in ("@", "%")
    if tokens.peek().strip('"') not in _TYPES:
        raise tokens.unexpected("@progbits, @nobits or @note")
    return _TYPES[tokens.take().strip('"')]


def _push(unit: Unit, tokens: Tokens) -> None:
    unit.pushed.append((unit.section, unit.previous))
    _section(unit, tokens)


def _pop(unit: Unit, tokens: Tokens) -> None:
    if not unit.pushed:
        raise Refusal("this .popsection has no .pushsection")
    unit.section, unit.previous = unit.pushed.pop()


DIRECTIVES: Directives = {
    **{name: partial(_usual, name.encode()) for name in (".text", ".rodata", ".data", ".bss")},
    ".section": _section,
    ".pushsection": _push,
    ".popsection": _pop,
    ".previous": lambda unit, tokens: unit.switch_to(unit.previous),
}
