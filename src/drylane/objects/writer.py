"""Writes a relocatable ELF file: what an assembler makes, and the linker takes."""

from __future__ import annotations

from struct import pack
from typing import NamedTuple

from drylane.objects import elf
from drylane.objects.linker.image import OutputSection, write_file


class ObjectSection(OutputSection):
    __slots__ = ("relocations", "symbol")

    def __init__(self, name: bytes, kind: int, flags: int) -> None:
        super().__init__(name, kind, flags)
        self.relocations: list[Relocation] = []
        self.symbol = ObjectSymbol("", self)
        self.symbol.type = elf.STT_SECTION


class ObjectSymbol:
    """`section` is a section, or a special index such as `SHN_ABS`."""

    __slots__ = ("binding", "name", "section", "size", "type", "value", "visibility")

    def __init__(
        self, name: str, section: ObjectSection | int = elf.SHN_UNDEF, value: int = 0
    ) -> None:
        self.name, self.section, self.value = name, section, value
        self.binding, self.type, self.visibility = elf.STB_LOCAL, elf.STT_NOTYPE, elf.STV_DEFAULT
        self.size = 0

    @property
    def is_defined(self) -> bool:
        return self.section != elf.SHN_UNDEF


class Relocation(NamedTuple):
    offset: int
    kind: int
    symbol: ObjectSymbol
    addend: int


def note(owner: bytes, kind: int, body: bytes) -> bytes:
    padded = (part + bytes(-len(part) % 4) for part in (owner + b"\0", body))
    return pack("<III", len(owner) + 1, len(body), kind) + b"".join(padded)


def write_object(
    sections: list[ObjectSection], symbols: list[ObjectSymbol], ident: bytes, flags: int
) -> bytes:
    """The symbols that relocations name are added to `symbols`. `sections[i]` gets index i + 1."""
    table = OutputSection(b".symtab", elf.SHT_SYMTAB, 0)
    names = table.link = OutputSection(b".strtab", elf.SHT_STRTAB, 0)
    for index, section in enumerate(sections, 1):
        section.index = index
    used = [relocation.symbol for section in sections for relocation in section.relocations]
    ordered = sorted(dict.fromkeys(symbols + used), key=lambda s: s.binding != elf.STB_LOCAL)
    numbers = {symbol: number for number, symbol in enumerate(ordered, 1)}

    names.append(b"\0")
    table.append(bytes(elf.SYMBOL.size), 8)
    table.info = 1 + sum(symbol.binding == elf.STB_LOCAL for symbol in ordered)
    for symbol in ordered:
        name = symbol.name.encode(errors="surrogateescape")
        index = symbol.section if isinstance(symbol.section, int) else symbol.section.index
        kind = symbol.binding << 4 | symbol.type, symbol.visibility
        place = index, symbol.value % (1 << 64), symbol.size
        table.append(elf.SYMBOL.pack(names.append(name + b"\0") if name else 0, *kind, *place))

    relocations = []
    for section in sections:
        if section.relocations:
            rows = OutputSection(b".rela" + section.name, elf.SHT_RELA, elf.SHF_INFO_LINK)
            rows.link, rows.info = table, section.index
            for offset, number, symbol, addend in section.relocations:
                rows.append(elf.RELOCATION.pack(offset, number, numbers[symbol], addend), 8)
            relocations.append(rows)
    return write_file(elf.ET_REL, ident, flags, [*sections, *relocations, table, names], [])
