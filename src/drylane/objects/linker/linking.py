"""Gathers an object file's sections, resolves its symbols and applies its relocations."""

from __future__ import annotations

from drylane.objects import elf
from drylane.objects.linker.dynamic import R_ABS64, DynamicTables, is_exported
from drylane.objects.linker.image import Image, OutputSection
from drylane.support.diagnostics import DrylaneError, listed

# What a relocation measures: an address, its distance from the place, or that of its GOT slot.
_ABSOLUTE, _RELATIVE, _VIA_GOT = range(3)
# By type: what it measures, how far that is shifted right, and the bytes written.
_RELOCATIONS = {
    R_ABS64: (_ABSOLUTE, 0, 8),
    4: (_RELATIVE, 0, 4),  # REL32
    5: (_RELATIVE, 0, 8),  # REL64
    6: (_ABSOLUTE, 0, 4),  # ABS32
    7: (_VIA_GOT, 0, 4),  # GOTPCREL
    8: (_VIA_GOT, 0, 4),  # GOTPCREL32_LO
    9: (_VIA_GOT, 32, 4),  # GOTPCREL32_HI
    10: (_RELATIVE, 0, 4),  # REL32_LO
    11: (_RELATIVE, 32, 4),  # REL32_HI
}
# `.text.NAME` joins `.text`, and so on.
_FAMILIES = (b".text", b".rodata", b".data.rel.ro", b".data", b".bss")
_KEPT_TYPES = (elf.SHT_PROGBITS, elf.SHT_NOBITS, elf.SHT_NOTE)
_WRITABLE = elf.SHF_ALLOC | elf.SHF_WRITE
_NAMES_IN_AN_ERROR = 8


def link(object_file: bytes) -> bytes:
    return _Linker(elf.ElfFile(object_file)).link()


def undefined_symbols(object_file: bytes) -> list[bytes]:
    return _Linker(elf.ElfFile(object_file)).undefined()


def refuse_undefined(symbols: list[bytes]) -> None:
    """lld would let these through, and the loader would then fail without naming them."""
    if not symbols:
        return
    names = [f"'{name.decode(errors='replace')}'" for name in symbols[:_NAMES_IN_AN_ERROR]]
    if len(symbols) > len(names):
        names.append(f"{len(symbols) - len(names)} more")
    if symbols[0].startswith(b"llvm."):
        note = "LLVM 22 has no intrinsic of that name"
    else:
        note = "a code object must define every function and variable that it uses"
    plural = "s" * (len(symbols) > 1)
    raise DrylaneError(f"undefined symbol{plural} {listed(names)}", notes=[note])


class _Linker:
    __slots__ = ("_file", "_got", "_image", "_places", "_relocations", "_symbols")

    def __init__(self, file: elf.ElfFile) -> None:
        self._file = file
        self._image = Image()
        self._symbols = file.symbols()
        self._got: dict[elf.Symbol, int] = {}
        # Where each input section went: the output section, and the offset in it.
        self._places: dict[int, tuple[OutputSection, int]] = {}
        self._gather_sections()
        self._relocations = [
            (output, start + offset, kind, self._symbols[number], addend)
            for table in file.sections
            if table.type == elf.SHT_RELA and table.info in self._places
            for output, start in [self._places[table.info]]
            for offset, kind, number, addend in file.entries(table, elf.RELOCATION)
        ]

    def undefined(self) -> list[bytes]:
        used = {relocation[3] for relocation in self._relocations}
        return sorted(s.name for s in used if s.name and s.section == elf.SHN_UNDEF)

    def link(self) -> bytes:
        refuse_undefined(self.undefined())
        pointers, fixed, via_got = [], [], set()
        for relocation in self._relocations:
            section, offset, kind, symbol, addend = relocation
            measure = _RELOCATIONS[kind][0] if kind in _RELOCATIONS else None
            if measure == _VIA_GOT:
                via_got.add(symbol)
            loaded, moves = section.flags & elf.SHF_ALLOC, symbol.section != elf.SHN_ABS
            if measure is not None and not (measure == _ABSOLUTE and loaded and moves):
                fixed.append(relocation)
            elif kind == R_ABS64 and section.flags & elf.SHF_WRITE:
                pointers.append((section, offset, symbol, addend))
            else:
                where = section.name.decode(errors="replace")
                raise DrylaneError(
                    f"cannot link: the loader cannot apply relocation type {kind} in {where}",
                    notes=["code and read-only data must not hold absolute addresses"],
                )
        for symbol in sorted(self._symbols, key=lambda symbol: symbol.binding == elf.STB_LOCAL):
            if symbol in via_got:
                got = self._image.section(b".got", elf.SHT_PROGBITS, _WRITABLE)
                self._got[symbol] = got.append(bytes(8), 8)
                pointers.append((got, self._got[symbol], symbol, 0))

        tables = DynamicTables(self._image, self._symbols, pointers)
        self._image.place()
        tables.fill(self._locate)
        for relocation in fixed:
            self._apply(*relocation)
        self._add_symbol_table()
        return self._image.write(self._file.ident, self._file.flags)

    def _gather_sections(self) -> None:
        for symbol in self._symbols:
            if symbol.section == elf.SHN_COMMON:  # its value is its alignment
                bss = self._image.section(b".bss", elf.SHT_NOBITS, _WRITABLE)
                self._places[elf.SHN_COMMON] = bss, 0
                symbol.value = bss.append(b"", max(symbol.value, 1), symbol.size)
        file = self._file
        for index, section in enumerate(file.sections):
            name = file.name_of(section)
            if section.type not in _KEPT_TYPES or name == b".note.GNU-stack":
                continue
            name = next((f for f in _FAMILIES if (name + b".").startswith(f + b".")), name)
            flags = section.flags & (_WRITABLE | elf.SHF_EXECINSTR)
            output = self._image.section(name, section.type, flags)
            start = output.append(file.contents(section), section.align, section.size)
            self._places[index] = output, start

    def _locate(self, symbol: elf.Symbol) -> tuple[int, int]:
        """The symbol's section index and address in the output."""
        if symbol.section not in self._places:
            return elf.SHN_ABS, symbol.value
        section, start = self._places[symbol.section]
        return section.index, section.address + start + symbol.value

    def _apply(
        self, section: OutputSection, offset: int, kind: int, symbol: elf.Symbol, addend: int
    ) -> None:
        measure, shift, size = _RELOCATIONS[kind]
        if measure == _VIA_GOT:
            value = self._image.sections[b".got"].address + self._got[symbol] + addend
        else:
            value = self._locate(symbol)[1] + addend
        if measure != _ABSOLUTE:
            value -= section.address + offset
        field = (value >> shift) % (1 << 8 * size)
        section.data[offset : offset + size] = field.to_bytes(size, "little")

    def _add_symbol_table(self) -> None:
        """For debuggers and disassemblers; the loader does not read it."""
        table = self._image.section(b".symtab", elf.SHT_SYMTAB)
        names = table.link = self._image.section(b".strtab", elf.SHT_STRTAB)
        names.append(b"\0")
        table.append(bytes(elf.SYMBOL.size), 8)
        table.info = 1  # the number of local symbols, which come first
        for symbol in sorted(self._symbols, key=is_exported):
            if symbol.section == elf.SHN_UNDEF or symbol.type == elf.STT_SECTION:
                continue
            if not is_exported(symbol):
                symbol.binding = elf.STB_LOCAL
                table.info += 1
            table.append(symbol.pack(names.append(symbol.name + b"\0"), *self._locate(symbol)))
