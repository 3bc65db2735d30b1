"""The parts of 64-bit little-endian ELF that AMDGPU code objects use, and a reader for them."""

from __future__ import annotations

from struct import Struct
from typing import TYPE_CHECKING

from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MAGIC = b"\x7fELF"
EM_AMDGPU = 224
ET_REL, ET_DYN = 1, 3
PT_LOAD, PT_DYNAMIC, PT_NOTE, PT_PHDR = 1, 2, 4, 6
PT_GNU_STACK, PT_GNU_RELRO = 0x6474E551, 0x6474E552
PF_X, PF_W, PF_R = 1, 2, 4
SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_HASH, SHT_DYNAMIC = 1, 2, 3, 4, 5, 6
SHT_NOTE, SHT_NOBITS, SHT_DYNSYM, SHT_GNU_HASH = 7, 8, 11, 0x6FFFFFF6
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR, SHF_MERGE, SHF_STRINGS, SHF_INFO_LINK = 1, 2, 4, 16, 32, 64
SHN_UNDEF, SHN_ABS, SHN_COMMON = 0, 0xFFF1, 0xFFF2
STB_LOCAL, STB_GLOBAL, STB_WEAK = 0, 1, 2
STT_NOTYPE, STT_OBJECT, STT_FUNC, STT_SECTION, STT_FILE = range(5)
STV_DEFAULT, STV_INTERNAL, STV_HIDDEN, STV_PROTECTED = range(4)
R_ABS32_LO, R_ABS32_HI, R_ABS64, R_REL32, R_REL64, R_ABS32, R_GOTPCREL = range(1, 8)
R_GOTPCREL32_LO, R_GOTPCREL32_HI, R_REL32_LO, R_REL32_HI = range(8, 12)
R_RELATIVE64, R_REL16 = 13, 14

HEADER = Struct("<16sHHIQQQIHHHHHH")
SEGMENT = Struct("<IIQQQQQQ")
SECTION = Struct("<IIQQQQIIQQ")
SYMBOL = Struct("<IBBHQQ")
RELOCATION = Struct("<QIIq")  # offset, type, symbol, addend
_NOTE = Struct("<III")


def align_up(value: int, alignment: int) -> int:
    return value + -value % alignment


def damaged(what: str) -> DrylaneError:
    return DrylaneError(f"the file is damaged or cut short: {what}")


def piece(data: bytes, offset: int, size: int, what: str) -> bytes:
    if offset + size > len(data):
        raise damaged(f"{what} runs past the end")
    return data[offset : offset + size]


def record(layout: Struct, data: bytes, offset: int, what: str) -> tuple[Any, ...]:
    return layout.unpack(piece(data, offset, layout.size, what))


class Section:
    """A section's header. `name` is an offset, which `ElfFile.name_of` looks up."""

    __slots__ = ("address", "align", "flags", "info", "link", "name", "offset", "size", "type")

    def __init__(self, name: int, *fields: int) -> None:
        self.name = name
        self.type, self.flags, self.address, self.offset, self.size = fields[:5]
        self.link, self.info, self.align = fields[5], fields[6], max(fields[7], 1)


class Symbol:
    __slots__ = ("binding", "name", "section", "size", "type", "value", "visibility")

    def __init__(self, name: bytes, info: int, other: int, *place: int) -> None:
        self.name = name
        self.binding, self.type, self.visibility = info >> 4, info & 15, other & 3
        self.section, self.value, self.size = place

    def pack(self, name: int, section: int, value: int) -> bytes:
        info = self.binding << 4 | self.type
        return SYMBOL.pack(name, info, self.visibility, section, value, self.size)


class ElfFile:
    """Every read is checked, so a damaged file gives a DrylaneError."""

    __slots__ = ("_names", "data", "flags", "ident", "sections", "segments", "type")

    def __init__(self, data: bytes) -> None:
        header = record(HEADER, data, 0, "the ELF header")
        self.data = data
        self.ident: bytes = header[0]
        self.type: int = header[1]
        self.flags: int = header[7]
        if self.ident[:6] != MAGIC + b"\2\1" or header[2] != EM_AMDGPU:
            raise DrylaneError("this is not an ELF file for an AMD GPU")
        segments = piece(data, header[5], header[10] * SEGMENT.size, "the table of segments")
        sections = piece(data, header[6], header[12] * SECTION.size, "the table of sections")
        self.segments = list(SEGMENT.iter_unpack(segments))
        self.sections = [Section(*fields) for fields in SECTION.iter_unpack(sections)]
        self._names: int = header[13]

    def contents(self, section: Section) -> bytes:
        if section.type == SHT_NOBITS:
            return b""
        return piece(self.data, section.offset, section.size, "a section")

    def name_of(self, section: Section) -> bytes:
        return string_at(self._table(self._names), section.name)

    def entries(self, section: Section, layout: Struct) -> Iterator[tuple[Any, ...]]:
        if section.size % layout.size:
            raise damaged("a table ends within an entry")
        return layout.iter_unpack(self.contents(section))

    def symbols(self, kind: int = SHT_SYMTAB) -> list[Symbol]:
        table = next((section for section in self.sections if section.type == kind), None)
        if table is None:
            return []
        names = self._table(table.link)
        return [
            Symbol(string_at(names, name), *rest) for name, *rest in self.entries(table, SYMBOL)
        ]

    def notes(self) -> Iterator[tuple[bytes, int, bytes]]:
        """The owner, type and contents of each note."""
        places = [(s.offset, s.size) for s in self.sections if s.type == SHT_NOTE]
        places = places or [(s[2], s[5]) for s in self.segments if s[0] == PT_NOTE]
        if sum(size for _, size in places) > len(self.data):
            raise damaged("the notes are larger than the file")
        for start, size in places:
            data, offset = piece(self.data, start, size, "a note"), 0
            while offset < size:
                owner_size, body_size, kind = record(_NOTE, data, offset, "a note")
                owner = piece(data, offset + _NOTE.size, owner_size, "a note")
                offset += _NOTE.size + align_up(owner_size, 4)
                yield owner.rstrip(b"\0"), kind, piece(data, offset, body_size, "a note")
                offset += align_up(body_size, 4)

    def _table(self, index: int) -> bytes:
        if index >= len(self.sections):
            raise damaged("a table of names is missing")
        return self.contents(self.sections[index])


def string_at(table: bytes, offset: int) -> bytes:
    end = table.find(0, offset)
    if end < 0:
        raise damaged("a name runs past the end of its table")
    return table[offset:end]
