"""What a file has built so far: the state that instructions and directives change."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from drylane.isa.expressions import Expression, Unresolved
from drylane.isa.lexer import Refusal, Tokens
from drylane.isa.program.includes import Includes
from drylane.isa.program.registers import chip_functions
from drylane.isa.program.symbols import SymbolTable
from drylane.isa.program.text import Frame, Log, Place
from drylane.objects import elf
from drylane.objects.line_writer import Loc
from drylane.objects.writer import ObjectSection
from drylane.support import limits
from drylane.target import Target

if TYPE_CHECKING:
    from drylane.isa.encoding import Encoded

_CODE = elf.SHF_ALLOC | elf.SHF_EXECINSTR
_DATA = elf.SHF_ALLOC | elf.SHF_WRITE
# The type and flags of `.NAME` and `.NAME.anything`.
_USUAL_SECTIONS = {
    b"text": (elf.SHT_PROGBITS, _CODE),
    b"rodata": (elf.SHT_PROGBITS, elf.SHF_ALLOC),
    b"data": (elf.SHT_PROGBITS, _DATA),
    b"bss": (elf.SHT_NOBITS, _DATA),
    b"note": (elf.SHT_NOTE, 0),
}
_MOST_SECTIONS = 30_000  # with one of relocations each, their indices fit 16 bits


class Fixup(NamedTuple):
    """A field whose value is filled in at the end. `kind` is `data`, `literal` or `branch`."""

    section: ObjectSection
    offset: int
    size: int
    kind: str
    expression: Expression
    place: Place


class Placed(NamedTuple):
    """An instruction, and where it is."""

    encoded: Encoded
    section: ObjectSection
    offset: int
    place: Place

    @property
    def data(self) -> bytes:
        """With the distances to labels filled in."""
        return bytes(self.section.data[self.offset : self.offset + len(self.encoded.data)])


class Run(NamedTuple):
    """Instructions on the `rows` of `lines`, which follow each other from `offset` on."""

    frame: Frame
    lines: list[str]
    rows: range
    section: ObjectSection
    offset: int


class Unit:
    def __init__(self, target: Target, includes: Includes, log: Log, guesses: list[int]) -> None:
        self.target, self.includes, self.log = target, includes, log
        self.version = 6
        self.sections: dict[bytes, ObjectSection] = {}
        self.section = self.previous = self.section_named(b".text")
        self.pushed: list[tuple[ObjectSection, ObjectSection]] = []
        self.symbols = SymbolTable(
            self.sections, lambda: (self.section, self.section.size), chip_functions(target)
        )
        self.place: Place
        """The line of the directive that is being read."""
        self.encoded: list[Encoded] = []
        self.runs: list[Run] = []
        """Where those are. Most jobs never ask, so `placed` works out the rest."""
        self.fixups: list[Fixup] = []
        self.postponed: list[tuple[Callable[[], None], Place]] = []
        self.files: dict[int, tuple[bytes, bytes]] = {}
        self.locs: dict[ObjectSection, list[tuple[int, Loc]]] = {}
        self.last_loc = Loc(0, 0)
        self.kernels: dict[str, Place] = {}
        self.lds_sizes: dict[str, int] = {}
        self.locals: set[str] = set()
        """The names that `.local` gave."""
        self.open_kernel: tuple[str, Place, dict[str, tuple[Expression, Place, int]]] | None = None
        self.waves: set[int] = set()
        """The wave sizes that kernels state."""
        self.notes: list[tuple[bytes, Place]] = []
        self.foreseen: list[tuple[int, Callable[[], int], Place]] = []
        self._guesses = guesses
        self._bytes = 0

    def placed(self) -> Iterator[Placed]:
        instructions = iter(self.encoded)
        for frame, lines, rows, section, offset in self.runs:
            for row, encoded in zip(rows, instructions, strict=False):
                yield Placed(encoded, section, offset, Place(frame, row, lines[row]))
                offset += len(encoded.data)

    def section_named(self, name: bytes) -> ObjectSection:
        if name not in self.sections:
            if len(self.sections) >= _MOST_SECTIONS:
                raise Refusal(f"the file has more sections than the limit of {_MOST_SECTIONS:,}")
            family = name[1:].partition(b".")[0] if name.startswith(b".") else b""
            kind, flags = _USUAL_SECTIONS.get(family, (elf.SHT_PROGBITS, 0))
            section = self.sections[name] = ObjectSection(name, kind, flags)
            section.align = 4 if flags & elf.SHF_EXECINSTR else 1
        return self.sections[name]

    def switch_to(self, section: ObjectSection) -> None:
        self.previous, self.section = self.section, section

    def emit(self, data: bytes, count: int = 1) -> int:
        """Add `data` so many times, and return where it starts."""
        section, size = self.section, len(data) * count
        if section.type == elf.SHT_NOBITS:
            if any(data):
                raise Refusal(f"{section.name.decode(errors='replace')} can hold only zeros")
            total, limit = section.size + size, limits.IMAGE_BYTES
        else:
            total, limit = self._bytes + size, limits.FILE_BYTES
        if total > limit:
            raise Refusal(f"the output would be larger than the limit of {limit >> 20} MiB")
        if section.type != elf.SHT_NOBITS:
            self._bytes = total
            section.data += data * count
        section.size += size
        return section.size - size

    def emit_field(self, expression: Expression, size: int) -> None:
        if self.section.type == elf.SHT_NOBITS:
            raise Refusal(f"{self.section.name.decode(errors='replace')} can hold only zeros")
        offset = self.emit(bytes(size))
        self.fixups.append(Fixup(self.section, offset, size, "data", expression, self.place))

    def postpone(self, action: Callable[[], None]) -> None:
        """Do it when all symbols are defined. What it refuses is reported at this line."""
        self.postponed.append((action, self.place))

    def foresee(self, work_out: Callable[[], int], place: Place) -> int:
        """A number that decides a size, but may rest on a later line.

        It is then a guess, and the file is assembled again until all guesses are right.
        """
        earlier, number = self._guesses, len(self.foreseen)
        try:
            value = work_out()
        except Unresolved:
            value = earlier[number] if number < len(earlier) else 0
        self.foreseen.append((value, work_out, place))
        return value


Directives = dict[str, Callable[[Unit, Tokens], None]]


def items(tokens: Tokens) -> Iterator[int]:
    """The start of each item of a list with commas. The caller takes the item's tokens."""
    if tokens.peek():
        yield tokens.at
        while tokens.accept(","):
            yield tokens.at


def number_in(unit: Unit, tokens: Tokens, allowed: range, what: str) -> int:
    at, value = tokens.at, unit.symbols.absolute(tokens)
    if value not in allowed:
        raise Refusal(f"{what} must be from {allowed[0]} to {allowed[-1]}, not {value}", at)
    return value


def field_bytes(value: int, size: int, at: int) -> bytes:
    """The value may be signed or not."""
    if not -(1 << 8 * size - 1) <= value < 1 << 8 * size:
        raise Refusal(f"{value} does not fit {8 * size} bits", at)
    return (value % (1 << 8 * size)).to_bytes(size, "little")


def skip_rest(unit: Unit, tokens: Tokens) -> None:
    while tokens.take():
        pass
