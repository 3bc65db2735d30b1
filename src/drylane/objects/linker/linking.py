"""Gathers an object file's sections, resolves its symbols and applies its relocations."""

from __future__ import annotations

from collections.abc import Iterator

from drylane.objects import elf
from drylane.objects.linker.dynamic import DynamicTables, is_exported
from drylane.objects.linker.image import Image, OutputSection
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError, listed

# What a relocation measures: an address, its distance from the place, or that of its GOT slot.
_ABSOLUTE, _RELATIVE, _VIA_GOT = range(3)
# By type: what it measures, how far that is shifted right, and the bytes written.
_RELOCATIONS = {
    elf.R_ABS32_LO: (_ABSOLUTE, 0, 4),
    elf.R_ABS32_HI: (_ABSOLUTE, 32, 4),
    elf.R_ABS64: (_ABSOLUTE, 0, 8),
    elf.R_REL32: (_RELATIVE, 0, 4),
    elf.R_REL64: (_RELATIVE, 0, 8),
    elf.R_ABS32: (_ABSOLUTE, 0, 4),
    elf.R_GOTPCREL: (_VIA_GOT, 0, 4),
    elf.R_GOTPCREL32_LO: (_VIA_GOT, 0, 4),
    elf.R_GOTPCREL32_HI: (_VIA_GOT, 32, 4),
    elf.R_REL32_LO: (_RELATIVE, 0, 4),
    elf.R_REL32_HI: (_RELATIVE, 32, 4),
    elf.R_REL16: (_RELATIVE, 2, 2),
}
# `.text.NAME` joins `.text`, and so on.
_FAMILIES = (b".text", b".rodata", b".data.rel.ro", b".data", b".bss")
_KEPT_TYPES = (elf.SHT_PROGBITS, elf.SHT_NOBITS, elf.SHT_NOTE)
# The linker makes these itself.
_OWN_NAMES = (
    *(b".dynamic", b".dynstr", b".dynsym", b".hash", b".gnu.hash", b".rela.dyn", b".got"),
    *(b".relro_padding", b".symtab", b".strtab", b".shstrtab"),
)
_WRITABLE = elf.SHF_ALLOC | elf.SHF_WRITE
_NAMES_IN_AN_ERROR = 8


def link(object_file: bytes) -> bytes:
    return _Linker(elf.ElfFile(object_file)).link()


def link_with_addresses(object_file: bytes) -> tuple[bytes, dict[int, int]]:
    """The code object, and where each section went, by its index in the object file."""
    linker = _Linker(elf.ElfFile(object_file))
    return linker.link(), linker.addresses()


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
        self._relocations = list(self._read_relocations())

    def _read_relocations(self) -> Iterator[tuple[OutputSection, int, int, elf.Symbol, int]]:
        for table in self._file.sections:
            if table.type == elf.SHT_RELA and table.info in self._places:
                output, start = self._places[table.info]
                for offset, kind, number, addend in self._file.entries(table, elf.RELOCATION):
                    end = start + offset + _RELOCATIONS.get(kind, (0, 0, 0))[2]
                    if number >= len(self._symbols) or end > len(output.data):
                        raise elf.damaged("a relocation names no place or no symbol")
                    yield output, start + offset, kind, self._symbols[number], addend

    def addresses(self) -> dict[int, int]:
        return {index: output.address + start for index, (output, start) in self._places.items()}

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
            elif kind == elf.R_ABS64 and section.flags & elf.SHF_WRITE:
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
        sizes = [s.size + s.align for s in self._file.sections]
        sizes += [s.size + s.value for s in self._symbols if s.section == elf.SHN_COMMON]
        if sum(sizes) > limits.IMAGE_BYTES:
            limit = limits.IMAGE_BYTES >> 20
            raise DrylaneError(f"cannot link: the sections exceed the limit of {limit} MiB")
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
            if name in _OWN_NAMES:
                raise DrylaneError(f"cannot link: the section name {name.decode()} is the linker's")
            flags = section.flags & (_WRITABLE | elf.SHF_EXECINSTR)
            output = self._image.section(name, section.type, flags)
            if (output.type, output.flags) != (section.type, flags):
                shown = name.decode(errors="replace")
                raise DrylaneError(
                    f"cannot link: the parts of {shown} differ in their type or flags"
                )
            start = output.append(file.contents(section), section.align, section.size)
            self._places[index] = output, start

    def _locate(self, symbol: elf.Symbol) -> tuple[int, int]:
        """The symbol's section index and address in the output."""
        if symbol.section not in self._places:
            return elf.SHN_ABS, symbol.value
        section, start = self._places[symbol.section]
        return section.index, (section.address + start + symbol.value) % (1 << 64)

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
        if kind == elf.R_REL16:  # a branch counts from the instruction after it
            value -= 4
            if value % 4 or not -(1 << 17) <= value < 1 << 17:
                raise DrylaneError("cannot link: a branch to another section does not reach it")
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
