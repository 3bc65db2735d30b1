"""Fills in the fields that rest on labels, or leaves a relocation for the linker."""

from __future__ import annotations

from drylane.isa.expressions import Expression, Operation, Symbol, Unresolved, symbols_in, wrapped
from drylane.isa.lexer import Refusal
from drylane.isa.program.symbols import TEMPORARY, Relative, SymbolTable
from drylane.isa.program.unit import Fixup, field_bytes
from drylane.objects import elf
from drylane.objects.writer import ObjectSection, ObjectSymbol, Relocation
from drylane.support.diagnostics import nearest

# By specifier: the relocation, and the bytes that it writes.
_SPECIFIED = {
    "abs32@lo": (elf.R_ABS32_LO, 4),
    "abs32@hi": (elf.R_ABS32_HI, 4),
    "abs64": (elf.R_ABS64, 8),
    "rel32@lo": (elf.R_REL32_LO, 4),
    "rel32@hi": (elf.R_REL32_HI, 4),
    "rel64": (elf.R_REL64, 8),
    "gotpcrel": (elf.R_GOTPCREL, 4),
    "gotpcrel32@lo": (elf.R_GOTPCREL32_LO, 4),
    "gotpcrel32@hi": (elf.R_GOTPCREL32_HI, 4),
}
# By the field's bytes, and whether it counts from its own place.
_PLAIN = {
    (4, False): elf.R_ABS32,
    (8, False): elf.R_ABS64,
    (4, True): elf.R_REL32,
    (8, True): elf.R_REL64,
}
_ABSOLUTE_SHIFTS = {"abs32@lo": 0, "abs32@hi": 32, "abs64": 0}
_BRANCH_WORDS = range(-(1 << 15), 1 << 15)


def resolve(fixup: Fixup, symbols: SymbolTable) -> None:
    at = _column(fixup.expression)
    value = symbols.value(fixup.expression)
    if isinstance(value, Relative):
        for symbol in (value.plus, value.minus):
            if (
                symbol
                and not symbol.is_defined
                and (symbol.name.startswith(TEMPORARY) or symbol is value.minus)
            ):
                raise symbols.undefined(symbol, at)
    if fixup.kind == "branch":
        _branch(fixup, value, symbols, at)
    elif isinstance(value, int):
        _write(fixup, value, at)
    elif not value.plus or (value.minus and value.minus.section is not fixup.section):
        raise Refusal("only the distance between labels of one section can be taken", at)
    elif value.specifier:
        _specified(fixup, value.plus, value, at)
    else:
        # As in LLVM, a bare label in an instruction stands for its distance from the literal.
        is_relative = bool(value.minus) or (fixup.kind == "literal" and _is_bare(fixup.expression))
        if (fixup.size, is_relative) not in _PLAIN:
            raise Refusal(f"an address does not fit {8 * fixup.size} bits", at)
        addend = value.addend + (fixup.offset - value.minus.value if value.minus else 0)
        if (
            is_relative
            and value.plus.section is fixup.section
            and value.plus.binding == elf.STB_LOCAL
        ):
            _write(fixup, value.plus.value + addend - fixup.offset, at)
        else:
            _relocate(fixup, _PLAIN[fixup.size, is_relative], value.plus, addend)


def branch_words(fixup: Fixup, value: int | Relative) -> int | None:
    """How far the branch goes from the instruction after it, if its label is in its section."""
    if isinstance(value, int) or not value.plus or value.plus.section is not fixup.section:
        return None
    distance = value.plus.value + value.addend - fixup.offset - 4
    if distance % 4:
        raise Refusal(
            "this branch goes to an address that is no multiple of 4", _column(fixup.expression)
        )
    return distance // 4


def _branch(fixup: Fixup, value: int | Relative, symbols: SymbolTable, at: int) -> None:
    if isinstance(value, int):
        _write(fixup, value, at)
    elif not value.plus or value.minus or value.specifier:
        raise Refusal("a branch takes a label or a number", at)
    elif not value.plus.is_defined:
        labels = [name for name, entry in symbols.entries.items() if entry.is_defined]
        notes = nearest(value.plus.name, labels[:2000])
        raise Unresolved(f"the label '{value.plus.name[:100]}' is not defined", at, notes)
    elif (words := branch_words(fixup, value)) is None:
        _relocate(fixup, elf.R_REL16, value.plus, value.addend)
    elif words in _BRANCH_WORDS:
        _write(fixup, words, at)
    else:
        note = "s_getpc_b64 and s_setpc_b64 can go further"
        raise Refusal(
            f"the label is {4 * words} bytes away, and a branch reaches 128 KiB", at, [note]
        )


def _specified(fixup: Fixup, symbol: ObjectSymbol, value: Relative, at: int) -> None:
    if value.specifier not in _SPECIFIED:
        notes = nearest(value.specifier, _SPECIFIED)
        raise Refusal(f"there is no relocation @{value.specifier[:40]}", at, notes)
    kind, size = _SPECIFIED[value.specifier]
    if size > fixup.size:
        raise Refusal(f"@{value.specifier} does not fit {8 * fixup.size} bits", at)
    if symbol.section == elf.SHN_ABS and value.specifier in _ABSOLUTE_SHIFTS:
        number = symbol.value + value.addend >> _ABSOLUTE_SHIFTS[value.specifier]
        _write(fixup, number % (1 << 8 * size), at)
    else:
        _relocate(fixup, kind, symbol, value.addend, by_name=value.specifier.startswith("got"))


def _write(fixup: Fixup, value: int, at: int) -> None:
    fixup.section.data[fixup.offset : fixup.offset + fixup.size] = field_bytes(
        value, fixup.size, at
    )


def _relocate(
    fixup: Fixup, kind: int, symbol: ObjectSymbol, addend: int, by_name: bool = False
) -> None:
    if not symbol.is_defined:
        symbol.binding = symbol.binding or elf.STB_GLOBAL
    elif (
        symbol.binding == elf.STB_LOCAL
        and isinstance(symbol.section, ObjectSection)
        and not by_name
    ):
        symbol, addend = symbol.section.symbol, addend + symbol.value
    fixup.section.relocations.append(Relocation(fixup.offset, kind, symbol, wrapped(addend)))


def _is_bare(expression: Expression) -> bool:
    if isinstance(expression, Operation):
        is_difference = expression.operator == "-" and len(expression.operands) == 2
        return not is_difference and any(map(_is_bare, expression.operands))
    return isinstance(expression, Symbol)


def _column(expression: Expression) -> int:
    return next((symbol.at for symbol in symbols_in(expression)), 0)
