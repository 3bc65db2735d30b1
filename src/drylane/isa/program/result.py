"""An assembled file, as an object file or as a code object."""

from __future__ import annotations

import os
import posixpath
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from drylane.isa.lexer import Refusal
from drylane.isa.program.symbols import TEMPORARY
from drylane.isa.program.unit import Placed, Unit
from drylane.objects import elf, identity, line_writer
from drylane.objects.lines import LineTable, SourceLine
from drylane.objects.linker import link_with_addresses
from drylane.objects.loader import DESCRIPTOR_SUFFIX, CodeObject
from drylane.objects.metadata import read_code_object
from drylane.objects.writer import ObjectSection, ObjectSymbol, note, write_object
from drylane.support.diagnostics import Diagnostic, DrylaneError

if TYPE_CHECKING:
    from drylane.isa.encoding import Encoded, Encoder

_METADATA_NOTE = b"AMDGPU", 32
_ENTRY_ALIGNMENT, _DESCRIPTOR_ALIGNMENT = 256, 64


class Program:
    def __init__(self, unit: Unit, encoder: Encoder, listing: list[str | Encoded]) -> None:
        self.target = unit.target
        self.encoder = encoder
        self.listing = listing
        self.has_instructions = bool(unit.encoded)
        self.has_kernels = bool(unit.kernels)
        self.diagnostics = unit.log.diagnostics
        self.refusals = unit.log.refusals
        """The cause of each diagnostic; None for a warning."""
        self.states_wave = bool(unit.waves)
        self.has_locs = bool(unit.locs)
        self._unit = unit
        self._object_file: bytes | None = None

    @cached_property
    def instructions(self) -> list[Placed]:
        return list(self._unit.placed())

    def accepted(self) -> Program:
        if errors := [found for found in self.diagnostics if found.severity == "error"]:
            raise DrylaneError.of(errors)
        return self

    @property
    def warnings(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "warning"]

    def object_file(self, debug: bool = False) -> bytes:
        """With `debug`, a file that has no `.loc` gets a line table of its own lines."""
        unit = self.accepted()._unit
        if self._object_file is None:
            for body, _ in unit.notes:
                section = unit.section_named(b".note")
                section.flags |= elf.SHF_ALLOC
                section.append(note(*_METADATA_NOTE, body), 4)
            if debug and self.has_instructions and not unit.files:
                self._locate_own_lines()
            if unit.files:
                first = unit.files[min(unit.files)]
                files = [unit.files.get(number, first) for number in range(max(unit.files) + 1)]
                line_writer.write_lines(unit.section_named(b".debug_line"), files, unit.locs)
            header = identity.header_for(self.target, unit.version)
            self._object_file = write_object([*unit.sections.values()], self._symbols(), *header)
        return self._object_file

    def code_object(self, debug: bool = False) -> CodeObject:
        """Linked. Its `lines` are those of `.loc` where there is one, and else the assembly's."""
        data, addresses = link_with_addresses(self.object_file(debug))
        code = CodeObject(data)
        self._check_kernels(code)
        code.lines = _Lines(self, addresses)
        return code

    def _check_kernels(self, code: CodeObject) -> None:
        """Refuse what would assemble, and then not load or not start."""
        unit = self._unit
        exported = {symbol.name for symbol in code.file.symbols(elf.SHT_DYNSYM)}
        addresses = {symbol.name: symbol.address for symbol in code.symbols}
        for name, place in unit.kernels.items():
            descriptor, entry = (
                unit.symbols.entry(name + DESCRIPTOR_SUFFIX),
                unit.symbols.entry(name),
            )
            if not (
                isinstance(entry.section, ObjectSection) and entry.section.flags & elf.SHF_EXECINSTR
            ):
                problem = "is no label in a section of code", "put .text before its label"
            elif descriptor.name.encode(errors="surrogateescape") not in exported:
                problem = (
                    "is not exported, so no program could launch it",
                    f"put .globl {name} before this",
                )
            elif addresses.get(name, 0) % _ENTRY_ALIGNMENT:
                problem = (
                    "does not start at a multiple of 256 bytes",
                    "put .p2align 8 before its label",
                )
            elif addresses.get(descriptor.name, 0) % _DESCRIPTOR_ALIGNMENT:
                problem = (
                    "has its descriptor at no multiple of 64 bytes",
                    "put .p2align 6 before this",
                )
            elif (lds := unit.lds_sizes.get(name, 0)) > (chip := self.target.chip).lds_bytes:
                problem = f"needs {lds} bytes of LDS", f"{chip} has {chip.lds_bytes}"
            else:
                continue
            raise DrylaneError.of(
                [place.diagnostic(f"the kernel {name} {problem[0]}", 0, problem[1:])]
            )
        if unit.notes:
            try:
                listed = read_code_object(code.file.data).kernels
            except DrylaneError as error:
                message = error.diagnostics[0].message.rpartition(": ")[2]
                raise DrylaneError.of([unit.notes[0][1].diagnostic(message)]) from None
            for info in listed:
                if info.symbol not in addresses:
                    message = f"the metadata names {info.symbol}, which no .amdhsa_kernel defines"
                    raise DrylaneError.of([unit.notes[0][1].diagnostic(message)])

    def _symbols(self) -> list[ObjectSymbol]:
        table = self._unit.symbols
        for name, expression in table.variables().items():
            with suppress(Refusal):  # a variable that nothing uses needs no value
                value, entry = table.value(expression), table.entry(name)
                if isinstance(value, int):
                    entry.section, entry.value = elf.SHN_ABS, value
                elif value.plus and not value.minus and not value.specifier:
                    entry.section, entry.value = value.plus.section, value.plus.value + value.addend
                    entry.type, entry.size = (
                        entry.type or value.plus.type,
                        entry.size or value.plus.size,
                    )
        return [
            entry
            for name, entry in table.entries.items()
            if entry.binding != elf.STB_LOCAL
            or (entry.is_defined and not name.startswith(TEMPORARY))
        ]

    def _locate_own_lines(self) -> None:
        unit, numbers = self._unit, dict[str, int]()
        for placed in self.instructions:
            file, line, column, _ = placed.place.source_line()
            loc = line_writer.Loc(numbers.setdefault(file, len(numbers)), line, column)
            unit.locs.setdefault(placed.section, []).append((placed.offset, loc))
        folder = os.fsencode(os.getcwd())
        unit.files = {number: (folder, os.fsencode(file)) for file, number in numbers.items()}
        info, abbreviations, lines = map(
            unit.section_named, (b".debug_info", b".debug_abbrev", b".debug_line")
        )
        line_writer.write_unit(
            info, abbreviations, lines, self.instructions[0].section, unit.files[0][1]
        )


class _Lines(LineTable):
    """Most runs have no finding, so a line is worked out only when it is asked for."""

    def __init__(self, program: Program, addresses: dict[int, int]) -> None:
        unit = program._unit
        self._places = {
            addresses.get(placed.section.index, 0) + placed.offset: placed.place
            for placed in program.instructions
            if placed.section.flags & elf.SHF_EXECINSTR
        }
        names = {
            number: os.fsdecode(posixpath.join(folder, name) if number else name)
            for number, (folder, name) in unit.files.items()
        }
        rows: list[tuple[int, SourceLine | None]] = []
        for section, locs in unit.locs.items() if program.has_locs else ():
            start = addresses.get(section.index, 0)
            rows.insert(0, (start + section.size, None))
            for offset, loc in locs:
                line = SourceLine(names[loc.file], loc.line, loc.column) if loc.line else None
                rows.append((start + offset, line))
        super().__init__(rows)

    def __bool__(self) -> bool:
        return True

    def at(self, address: int) -> SourceLine | None:
        return super().at(address) or self.assembly_at(address)

    def assembly_at(self, address: int) -> SourceLine | None:
        place = self._places.get(address)
        return place.source_line() if place else None
