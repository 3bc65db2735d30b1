"""The layout of a shared object: which section goes where, in the file and in memory.

The order and the padding are those of `ld.lld -shared`, which is what AMD's loader is tested with.
"""

from __future__ import annotations

from drylane.objects import elf
from drylane.objects.elf import align_up

_PAGE = 0x1000
# Loaded sections fall into these segments, in this order. The loader makes the third read-only
# once it has relocated it.
_READ_ONLY, _CODE, _RELRO, _WRITABLE, _NOT_LOADED = range(5)
_PERMISSIONS = (elf.PF_R, elf.PF_R | elf.PF_X, elf.PF_R | elf.PF_W, elf.PF_R | elf.PF_W)
_RELRO_NAMES = (b".data.rel.ro", b".dynamic", b".got", b".relro_padding")
_FIRST_TYPES = (
    elf.SHT_NOTE,
    elf.SHT_DYNSYM,
    elf.SHT_GNU_HASH,
    elf.SHT_HASH,
    elf.SHT_STRTAB,
    elf.SHT_RELA,
)
_ENTRY_SIZES = {
    elf.SHT_SYMTAB: elf.SYMBOL.size,
    elf.SHT_DYNSYM: elf.SYMBOL.size,
    elf.SHT_RELA: elf.RELOCATION.size,
    elf.SHT_DYNAMIC: 16,
    elf.SHT_HASH: 4,
}


class OutputSection:
    __slots__ = (
        *("name", "type", "flags", "align", "link", "info", "entry_size"),
        *("data", "size", "index", "address", "offset"),
    )

    def __init__(self, name: bytes, kind: int, flags: int) -> None:
        self.name, self.type, self.flags = name, kind, flags
        self.link: OutputSection | None = None
        self.data = bytearray()
        self.align, self.entry_size = 1, _ENTRY_SIZES.get(kind, 0)
        self.info = self.size = self.index = self.address = self.offset = 0

    def append(self, data: bytes, align: int = 1, size: int = 0) -> int:
        """Add `data`, or `size` zero bytes, and return where they start."""
        start = align_up(self.size, align)
        self.size = start + (size or len(data))
        self.align = max(self.align, align)
        if self.type != elf.SHT_NOBITS:
            self.data += bytes(self.size - len(self.data) - len(data)) + data
        return start

    @property
    def segment(self) -> int:
        if not self.flags & elf.SHF_ALLOC:
            return _NOT_LOADED
        if self.flags & elf.SHF_WRITE:
            return _RELRO if self.name in _RELRO_NAMES else _WRITABLE
        return _CODE if self.flags & elf.SHF_EXECINSTR else _READ_ONLY

    @property
    def rank(self) -> tuple[int, int]:
        if self.segment == _READ_ONLY and self.type in _FIRST_TYPES:
            return _READ_ONLY, _FIRST_TYPES.index(self.type) - len(_FIRST_TYPES)
        if self.segment == _RELRO:
            return _RELRO, _RELRO_NAMES.index(self.name)
        return self.segment, self.type == elf.SHT_NOBITS


class Image:
    """Add the sections, `place` them, fill them in, and `write` the file."""

    __slots__ = ("_segments", "sections")

    def __init__(self) -> None:
        self.sections: dict[bytes, OutputSection] = {}
        self._segments: list[tuple[int, ...]] = []

    def section(self, name: bytes, kind: int, flags: int = 0) -> OutputSection:
        if name not in self.sections:
            self.sections[name] = OutputSection(name, kind, flags)
        return self.sections[name]

    def place(self) -> None:
        """Give each loaded section its address and offset. Their sizes must be final."""
        padding = self.section(b".relro_padding", elf.SHT_NOBITS, elf.SHF_ALLOC | elf.SHF_WRITE)
        ordered = sorted(self.sections.values(), key=lambda section: section.rank)
        self.sections = {section.name: section for section in ordered}
        for index, section in enumerate(ordered, 1):
            section.index = index
        loads = {
            segment: members
            for segment in range(_NOT_LOADED)
            if (members := [section for section in ordered if section.segment == segment])
        }
        notes = [section for section in loads[_READ_ONLY] if section.type == elf.SHT_NOTE]
        table_size = elf.SEGMENT.size * (4 + len(loads) + bool(notes))
        start = elf.HEADER.size
        self._segments = [(elf.PT_PHDR, elf.PF_R, start, start, start, table_size, table_size, 8)]

        address = offset = start + table_size
        for segment, members in loads.items():
            page = max(_PAGE, *(section.align for section in members))
            if segment != _READ_ONLY:  # a new page in memory, but no gap in the file
                address = align_up(align_up(address, _PAGE) + address % _PAGE, members[0].align)
                offset += (address - offset) % page
            shift = address - offset
            for section in members:
                section.address = align_up(address, section.align)
                address = section.address + section.size
                if section.type == elf.SHT_NOBITS:
                    section.offset = offset
                else:
                    section.offset, offset = section.address - shift, address - shift
            if segment == _RELRO:
                padding.size = -padding.address % _PAGE
            self._add_segment(elf.PT_LOAD, _PERMISSIONS[segment], members, page)

        self._add_segment(elf.PT_DYNAMIC, elf.PF_R | elf.PF_W, [self.sections[b".dynamic"]], 8)
        self._add_segment(elf.PT_GNU_RELRO, elf.PF_R, loads[_RELRO], 1)
        self._segments.append((elf.PT_GNU_STACK, elf.PF_R | elf.PF_W, 0, 0, 0, 0, 0, 0))
        if notes:
            self._add_segment(elf.PT_NOTE, elf.PF_R, notes, 4)

    def _add_segment(self, kind: int, flags: int, members: list[OutputSection], align: int) -> None:
        first, last = members[0], members[-1]
        offset, address = first.offset, first.address
        if kind == elf.PT_LOAD and first.segment == _READ_ONLY:
            offset = address = 0  # it holds the headers too
        sizes = last.offset + len(last.data) - offset, last.address + last.size - address
        self._segments.append((kind, flags, offset, address, address, *sizes, align))

    def write(self, ident: bytes, flags: int) -> bytes:
        return write_file(elf.ET_DYN, ident, flags, list(self.sections.values()), self._segments)


def write_file(
    kind: int,
    ident: bytes,
    flags: int,
    sections: list[OutputSection],
    segments: list[tuple[int, ...]],
) -> bytes:
    """The sections of `segments` have their offsets already; the others follow them."""
    names = OutputSection(b".shstrtab", elf.SHT_STRTAB, 0)
    names.append(b"\0")
    sections = [*sections, names]
    name_offsets = [names.append(section.name + b"\0") for section in sections]
    for index, section in enumerate(sections, 1):
        section.index = index

    file = bytearray(elf.HEADER.size)
    file += b"".join(elf.SEGMENT.pack(*segment) for segment in segments)
    table = bytearray(elf.SECTION.size)
    for name, section in zip(name_offsets, sections, strict=True):
        if not segments or section.segment == _NOT_LOADED:
            section.offset = align_up(len(file), min(section.align, _PAGE))
        file += bytes(section.offset - len(file)) + section.data
        place = section.address, section.offset, section.size
        links = section.link.index if section.link else 0, section.info
        sizes = section.align, section.entry_size
        table += elf.SECTION.pack(name, section.type, section.flags, *place, *links, *sizes)
    file += bytes(-len(file) % 8)
    file[: elf.HEADER.size] = elf.HEADER.pack(
        *(ident, kind, elf.EM_AMDGPU, 1, 0, elf.HEADER.size * bool(segments), len(file), flags),
        *(elf.HEADER.size, elf.SEGMENT.size * bool(segments), len(segments)),
        *(elf.SECTION.size, len(sections) + 1, names.index),
    )
    return bytes(file + table)
