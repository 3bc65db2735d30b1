"""Variables, and the binding, visibility, type and size of symbols."""

from __future__ import annotations

from functools import partial

from drylane.isa import expressions
from drylane.isa.lexer import Tokens
from drylane.isa.program.directives.data import alignment, move_to
from drylane.isa.program.symbols import symbol_name
from drylane.isa.program.unit import Directives, Unit, items, number_in, skip_rest
from drylane.objects import elf
from drylane.support import limits

_ATTRIBUTES = {
    ".globl": ("binding", elf.STB_GLOBAL),
    ".global": ("binding", elf.STB_GLOBAL),
    ".weak": ("binding", elf.STB_WEAK),
    ".local": ("binding", elf.STB_LOCAL),
    ".hidden": ("visibility", elf.STV_HIDDEN),
    ".protected": ("visibility", elf.STV_PROTECTED),
    ".internal": ("visibility", elf.STV_INTERNAL),
}
_TYPES = {
    "function": elf.STT_FUNC,
    "STT_FUNC": elf.STT_FUNC,
    "object": elf.STT_OBJECT,
    "STT_OBJECT": elf.STT_OBJECT,
    "common": elf.STT_OBJECT,
    "notype": elf.STT_NOTYPE,
    "STT_NOTYPE": elf.STT_NOTYPE,
}
ASSIGNMENTS = (".set", ".equ", ".equiv")


def assign(unit: Unit, name: str, tokens: Tokens, at: int) -> expressions.Expression:
    if name == ".":
        move_to(unit, tokens)
        return unit.section.size
    value = expressions.parse(tokens, unit.symbols.lookup)
    tokens.expect("")
    unit.symbols.assign(name, value, at)
    return value


def _attribute(attribute: str, value: int, unit: Unit, tokens: Tokens) -> None:
    if not tokens.peek():
        raise tokens.unexpected("the name of a symbol")
    for _ in items(tokens):
        entry = unit.symbols.entry(symbol_name(tokens))
        setattr(entry, attribute, value)
        if (attribute, value) == _ATTRIBUTES[".local"]:
            unit.locals.add(entry.name)


def _type(unit: Unit, tokens: Tokens) -> None:
    entry = unit.symbols.entry(symbol_name(tokens))
    tokens.accept(",")
    tokens.position += tokens.peek() in ("@", "%", "#")
    if tokens.peek().strip('"') not in _TYPES:
        raise tokens.unexpected("@function, @object or @notype")
    entry.type = _TYPES[tokens.take().strip('"')]


def _size(unit: Unit, tokens: Tokens) -> None:
    entry = unit.symbols.entry(symbol_name(tokens))
    tokens.expect(",")
    at, size = tokens.at, unit.symbols.parse(tokens)

    def finish() -> None:
        entry.size = unit.symbols.number(size, at) % (1 << 64)

    unit.postpone(finish)


def _common(is_local: bool, unit: Unit, tokens: Tokens) -> None:
    """No other file can share the variable, so it goes straight to `.bss`."""
    at, name = tokens.at, symbol_name(tokens)
    tokens.expect(",")
    size = number_in(unit, tokens, range(limits.IMAGE_BYTES + 1), "the size")
    step = alignment(unit, tokens) if tokens.accept(",") else 1
    outer, unit.section = unit.section, unit.section_named(b".bss")
    try:
        unit.section.align = max(unit.section.align, step)
        unit.emit(b"\0", -unit.section.size % step)
        entry = unit.symbols.define_label(name, at)
        unit.emit(b"\0", size)
    finally:
        unit.section = outer
    entry.type, entry.size = elf.STT_OBJECT, size
    if not is_local and name not in unit.locals:
        entry.binding = entry.binding or elf.STB_GLOBAL


DIRECTIVES: Directives = {
    **{name: partial(_attribute, *row) for name, row in _ATTRIBUTES.items()},
    ".type": _type,
    ".size": _size,
    ".comm": partial(_common, False),
    ".lcomm": partial(_common, True),
    # These guide a linker that merges or drops symbols, which ours does not.
    **dict.fromkeys((".addrsig", ".addrsig_sym", ".no_dead_strip", ".extern"), skip_rest),
    **dict.fromkeys((".cg_profile", ".lto_discard"), skip_rest),
}
