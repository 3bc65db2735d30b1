"""Lists a code object: its code with labels and source lines, and its kernel descriptors."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, pairwise
from typing import NamedTuple

from drylane.isa.printing import printer
from drylane.isa.program.high_registers import HighRegisters
from drylane.isa.program.listing import quoted
from drylane.objects import elf, identity
from drylane.objects.lines import LineTable, read_lines
from drylane.objects.loader import CodeObject, LoadedKernel
from drylane.support.diagnostics import DrylaneError, printable

_BRANCH = re.compile(
    r"s_(?:c?branch(?!_(?:g_fork|join))\w*|call_[bi]64|subvector_loop_\w+) .*?(?=-?\d+$)"
)
_PADDING = ("s_nop 0", "s_code_end")
_HALVES = ("+real-true16",)
_LONGEST_RUN = 8
_TEXT_WIDTH = 58


class Line(NamedTuple):
    """An instruction, or bytes that are none."""

    address: int
    data: bytes
    text: str

    @property
    def destination(self) -> int | None:
        if not _BRANCH.match(self.text):
            return None
        return self.address + 4 + 4 * int.from_bytes(self.data[:2], "little", signed=True)


class Disassembly:
    def __init__(self, data: bytes) -> None:
        self._file = elf.ElfFile(data)
        self.target = identity.target_of(self._file)
        self.kernels: list[LoadedKernel] = []
        self.problem = ""
        """Why the kernels could not be read. The code is listed all the same."""
        try:
            code = CodeObject(data)
            self._file, self.kernels = code.file, code.descriptors
        except DrylaneError as error:
            self.problem = error.diagnostics[0].message
        self.kernels.sort(key=lambda kernel: kernel.entry)
        self._entries = [kernel.entry for kernel in self.kernels]
        self._lines = LineTable()
        if self._file.type != elf.ET_REL:  # the tables of an unlinked file have no addresses
            with suppress(DrylaneError):
                self._lines = read_lines(self._file)

    def listing(self, only: str | None = None) -> Iterator[str]:
        """The lines of the whole file, or of the kernel or function `only`."""
        yield f'\t.amdgcn_target "amdgcn-amd-amdhsa--{self.target.id}"'
        if self.problem:
            yield printable(f"; no kernel descriptors are shown: {self.problem}")
        for section, symbols in self._sections():
            names = _names(section, symbols)
            spans = [(section.address, section.address + section.size)]
            if only is not None:
                spans = self._spans_of(only, section, symbols)
            if spans:
                name = self._file.name_of(section).decode(errors="replace")
                yield "\t.text" if name == ".text" else f'\t.section {quoted(name)}, "ax"'
            for start, end in spans:
                yield from self._labelled(self.instructions(section, names, start, end), names)
        for kernel in self.kernels:
            if only in (None, kernel.name):
                yield from (
                    "",
                    "\t.rodata",
                    "\t.p2align 6",
                    f"\t.amdhsa_kernel {quoted(kernel.name)}",
                )
                for name, value in kernel.descriptor.directives().items():
                    yield f"\t\t.amdhsa_{name} {value}"
                yield "\t.end_amdhsa_kernel"

    def functions(self) -> list[str]:
        found = [_name(s) for _, symbols in self._sections() for s in symbols if _is_function(s)]
        return list(dict.fromkeys([*(kernel.name for kernel in self.kernels), *found]))

    def _sections(self) -> list[tuple[elf.Section, list[elf.Symbol]]]:
        file = self._file
        found: dict[int, tuple[elf.Section, list[elf.Symbol]]] = {
            index: (section, [])
            for index, section in enumerate(file.sections)
            if section.flags & elf.SHF_EXECINSTR and section.type == elf.SHT_PROGBITS
        }
        if sum(section.size for section, _ in found.values()) > len(file.data):
            raise elf.damaged("the code is larger than the file")
        for symbol in file.symbols() or file.symbols(elf.SHT_DYNSYM):
            if symbol.name and symbol.section in found:
                found[symbol.section][1].append(symbol)
        return list(found.values())

    def _spans_of(
        self, name: str, section: elf.Section, symbols: list[elf.Symbol]
    ) -> list[tuple[int, int]]:
        """Hand-written kernels state no size, or too small a one, so each runs to the next."""
        end = section.address + section.size
        starts = [kernel.entry for kernel in self.kernels if kernel.name == name]
        starts = starts or [symbol.value for symbol in symbols if _name(symbol) == name]
        bounds = [
            *self._entries,
            *(symbol.value for symbol in symbols if symbol.type == elf.STT_FUNC),
        ]
        return [
            (start, min([end, *(bound for bound in bounds if bound > start)]))
            for start in starts[:1]
            if section.address <= start < end
        ]

    def instructions(
        self, section: elf.Section, names: dict[int, list[str]], start: int, end: int
    ) -> list[Line]:
        """Decoding starts afresh at each symbol, so that data cannot swallow the code after it."""
        contents, lines, high = self._file.contents(section), [], HighRegisters()
        for first, last in pairwise([start, *sorted(a for a in names if start < a < end), end]):
            data = contents[first - section.address : last - section.address]
            chip, wave, offset = self.target.chip.name, self._wave_at(first), 0
            while offset < len(data):
                found, before = printer(chip, wave).run(data, offset, len(data))[0], offset
                # gfx12 has instructions that LLVM 22 knows only with this feature.
                for printed in (
                    found or printer(chip, wave, _HALVES).run(data, offset, offset + 1)[0]
                ):
                    lines.append(Line(first + offset, printed[1], high.text(printed)))
                    offset += len(printed[1])
                if offset == before:
                    rest = data[offset : offset + 4]
                    lines.append(Line(first + offset, rest, _as_data(rest)))
                    offset += len(rest)
        return lines

    def _wave_at(self, address: int) -> int:
        if not self.kernels:
            return self.target.wave
        return self.kernels[max(bisect_right(self._entries, address) - 1, 0)].descriptor.wave

    def _labelled(self, lines: list[Line], names: dict[int, list[str]]) -> Iterator[str]:
        starts = {line.address for line in lines}
        goals = {line.address: line.destination for line in lines if line.text.startswith("s_")}
        labels = {
            goal: [f".L{goal:x}"] for goal in goals.values() if goal in starts and goal
        } | names
        shown = None

        def run_of(line: Line) -> object:
            return (
                line.text if line.text in _PADDING and line.address not in labels else line.address
            )

        for _, group in groupby(lines, run_of):
            run = list(group)
            for name in labels.get(run[0].address, ()):
                yield f"{quoted(name)}:"
            if self._lines and (source := self._lines.at(run[0].address)) and source[:2] != shown:
                shown = source[:2]
                yield printable(f"; {source}")
            if len(run) > _LONGEST_RUN:
                yield from (f"\t.rept {len(run)}", _row(run[0], run[0].text), "\t.endr")
                continue
            for line in run:
                text, goal = line.text, goals.get(line.address)
                if goal in starts and goal in labels:
                    text = f"{text.rpartition(' ')[0]} {quoted(labels[goal][0])}"
                yield _row(line, text)


def _name(symbol: elf.Symbol) -> str:
    return symbol.name.decode(errors="replace")


def _is_function(symbol: elf.Symbol) -> bool:
    return symbol.type == elf.STT_FUNC or symbol.binding != elf.STB_LOCAL


def _names(section: elf.Section, symbols: list[elf.Symbol]) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for symbol in symbols:
        names.setdefault(symbol.value, []).append(_name(symbol))
    return names


def _as_data(data: bytes) -> str:
    if len(data) == 4:
        return f".long {int.from_bytes(data, 'little'):#010x}"
    return ".byte " + ", ".join(f"{byte:#04x}" for byte in data)


def _row(line: Line, text: str) -> str:
    words = " ".join(reversed(line.data[::-1].hex(" ", 4).split()))
    return f"\t{text.ljust(_TEXT_WIDTH)} ; {line.address:06x}: {words}"
