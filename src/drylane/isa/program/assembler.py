"""Takes a file's statements into sections, and finishes what had to wait for its end."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from contextlib import suppress
from functools import partial

from drylane.isa.encoding import Encoded, Encoder, encoder
from drylane.isa.expressions import Expression
from drylane.isa.lexer import Refusal, Tokens
from drylane.isa.mnemonics import rows_for
from drylane.isa.program import fixups
from drylane.isa.program.directives import DIRECTIVES, kernel, naming
from drylane.isa.program.directives.data import S_NOP
from drylane.isa.program.listing import Listing
from drylane.isa.program.symbols import symbol_name
from drylane.isa.program.text import Frame, NotAssembled, Place, Undecided
from drylane.isa.program.unit import Fixup, Run, Unit
from drylane.isa.table import BUFFERS_ONLY
from drylane.objects.elf import SHT_NOBITS
from drylane.support.diagnostics import nearest

_FIXUP_SIZES = {"branch": 2, "literal32": 4, "literal64": 8}
_VERSION = tuple(f".amdgcn.gfx_generation_{part}" for part in ("number", "minor", "stepping"))
# These have a value, but are not defined: files for HSA test for that before they set them.
_OLD_VERSION = tuple(f".option.machine_version_{part}" for part in ("major", "minor", "stepping"))
_NEXT_FREE = (".amdgcn.next_free_vgpr", ".amdgcn.next_free_sgpr")
_HALVES = re.compile(r"[\d\]]\.[lh]\b")
_BUGGY_BRANCH_WORDS = 0x3F


class Assembler:
    def __init__(self, unit: Unit, encoder: Encoder, listing: bool) -> None:
        self.unit, self.encoder = unit, encoder
        self.listing = Listing() if listing else None
        self._counted = 0  # the instructions whose registers are in `_NEXT_FREE`
        chip, symbols = unit.target.chip, unit.symbols
        version = chip.major, chip.minor, chip.stepping
        self._defaults = dict(zip(_OLD_VERSION, version, strict=True))
        for name, value in zip(_VERSION, version, strict=True):
            symbols.assign(name, value)
        for name in _NEXT_FREE:
            symbols.assign(name, 0)
        symbols.lookup = self._lookup
        self._pads_branches = unit.target.has("offset-3f-bug")

    def _lookup(self, name: str) -> int | None:
        if name in _NEXT_FREE:
            self._count_registers()
        value = self.unit.symbols.constant(name)
        return self._defaults.get(name) if value is None else value

    def _count_registers(self) -> None:
        """It takes a decode for each instruction, so it waits until a file asks."""
        constants, instructions = self.unit.symbols.constants, self.unit.encoded
        for encoded in {each.data: each for each in instructions[self._counted :]}.values():
            for name, count in zip(
                _NEXT_FREE, self.encoder.highest_registers(encoded), strict=False
            ):
                if name in constants:
                    constants[name] = max(constants[name], count)
        self._counted = len(instructions)

    def blank(self, place: Place) -> None:
        if self.listing:
            self.listing.blank(place)

    def label(self, name: str, place: Place, at: int) -> None:
        entry = self.unit.symbols.define_label(name, at)
        if self.listing:
            self.listing.label(entry.name)

    def plain_instructions(self, frame: Frame, macros: Container[str]) -> None:
        unit, lines, section = self.unit, frame.lines, self.unit.section
        if section.type == SHT_NOBITS:
            return
        first = len(unit.encoded)
        self.encoder.encode_plain(lines, frame.next, self._lookup, macros, unit.encoded)
        if found := unit.encoded[first:]:
            rows = range(frame.next, frame.next + len(found))
            unit.runs.append(Run(frame, lines, rows, section, section.size))
            frame.next = rows.stop
            section.data += b"".join([each.data for each in found])  # the limits on lines bound it
            section.size = len(section.data)
            if self.listing:
                self.listing.lines += found

    def instruction(self, place: Place, at: int) -> None:
        unit, (frame, row, code) = self.unit, place
        try:
            encoded = self.encoder.encode(code, self._lookup, at)
        except Refusal as refusal:
            encoded = self._otherwise(refusal, code, at)
        # Before it is emitted, since `.` is its start.
        bound = [unit.symbols.bind(field.expression) for field in encoded.fixups]
        offset = unit.emit(encoded.data)
        if bound:
            encoded = self._note_fixups(encoded, bound, offset, place)
        unit.encoded.append(encoded)
        unit.runs.append(Run(frame, frame.lines, range(row, row + 1), unit.section, offset))
        if self.listing:
            self.listing.lines.append(encoded)

    def _otherwise(self, refusal: Refusal, code: str, at: int) -> Encoded:
        """llvm-mc needs a flag for the halves of gfx12's registers, which later compilers emit."""
        target = self.unit.target
        if not self.listing and target.has("true16,!real-true16") and _HALVES.search(code):
            with_halves = encoder(target.chip.name, target.wave, ("+real-true16",))
            return with_halves.encode(code, self._lookup, at)
        if self._is_beyond_us(Tokens(code, at).peek().lower()):
            raise NotAssembled(refusal.message, refusal.at, refusal.notes) from None
        raise refusal

    def _is_beyond_us(self, mnemonic: str) -> bool:
        isa = self.encoder.isa
        if isa.table.family in BUFFERS_ONLY:
            return not mnemonic.startswith(("buffer_", "tbuffer_"))
        return any("graphics" in row.flags for row in rows_for(isa, mnemonic))

    def _note_fixups(
        self, encoded: Encoded, bound: list[Expression], offset: int, place: Place
    ) -> Encoded:
        unit, shown = self.unit, []
        for field, expression in zip(encoded.fixups, bound, strict=True):
            kind, size = field.kind.rstrip("0123456789"), _FIXUP_SIZES[field.kind]
            fixup = Fixup(unit.section, offset + field.offset, size, kind, expression, place)
            unit.fixups.append(fixup)
            if self.listing:
                shown.append(field._replace(expression=self.listing.shown(expression)))
            if kind == "branch" and self._pads_branches:
                self._pad_branch(fixup)
        return encoded._replace(fixups=tuple(shown)) if self.listing else encoded

    def _pad_branch(self, fixup: Fixup) -> None:
        """gfx10.1 fails at one distance of a branch. An `s_nop` after it makes that one more."""
        symbols, padding = self.unit.symbols, 0

        def needs_padding() -> int:
            value = symbols.value(fixup.expression)
            if not isinstance(value, int) and value.plus and not value.plus.is_defined:
                raise symbols.undefined(value.plus, 0)
            return padding or fixups.branch_words(fixup, value) == _BUGGY_BRANCH_WORDS

        padding = self.unit.foresee(needs_padding, fixup.place)
        self.unit.emit(S_NOP, padding)

    def assignment(self, name: str, place: Place, at: int, start: int) -> None:
        self.unit.place = place
        self._assign("=", name, Tokens(place.code, start), at)

    def _assign(self, directive: str, name: str, tokens: Tokens, at: int) -> None:
        if directive == ".equiv" and self.unit.symbols.is_defined(name):
            raise Refusal(f"'{name[:100]}' is already defined", at)
        if name in _NEXT_FREE:
            self._count_registers()
        value = naming.assign(self.unit, name, tokens, at)
        if self.listing:
            self.listing.assignment(directive, name, value)

    def directive(self, name: str, place: Place, at: int, start: int) -> None:
        unit, tokens = self.unit, Tokens(place.code, start)
        unit.place = place
        if name in naming.ASSIGNMENTS:
            at, symbol = tokens.at, symbol_name(tokens)
            tokens.expect(",")
            self._assign(name, symbol, tokens, at)
            return
        before = unit.section
        if name in DIRECTIVES:
            DIRECTIVES[name](unit, tokens)
        elif name.startswith(kernel.PREFIX):
            kernel.setting(unit, name, tokens, at)
        elif name.startswith(".cfi_"):  # call frames are for debuggers, and we write none
            tokens = Tokens("")
        else:
            known = [*DIRECTIVES, *naming.ASSIGNMENTS, ".macro", ".rept", ".include", ".if"]
            written = place.code[at:start][:100]
            raise Refusal(f"{written} is no directive and no macro", at, nearest(name, known))
        tokens.expect("")
        if self.listing:
            self.listing.directive(name, place.code[start:], unit.section is not before)

    def block(self, name: str, place: Place, lines: list[str]) -> None:
        if name == ".amdgpu_pal_metadata":
            raise Undecided("this metadata is for a graphics driver, not for HIP or OpenCL")
        if name != ".amdgpu_metadata":
            kernel.refuse_version_2(self.unit, Tokens(""))
        from drylane.isa.program.metadata import packed_metadata

        self.unit.notes.append((packed_metadata(lines, place), place))
        if self.listing:
            self.listing.lines += [f"\t{name}", *lines, f"\t.end_{name[1:]}"]

    def better_guesses(self, is_last: bool) -> list[int]:
        """The numbers that were foreseen as they turned out, or none if all were right."""
        found = []
        for guess, work_out, place in self.unit.foreseen:
            found.append(guess)
            with suppress(Refusal):
                found[-1] = work_out()
            if is_last and found[-1] != guess:
                self.unit.log.refuse(Refusal("this size changes whenever it is worked out"), place)
        is_settled = found == [guess for guess, _, _ in self.unit.foreseen]
        return [] if is_last or is_settled else found

    def finish(self) -> None:
        unit = self.unit
        if unit.open_kernel:
            refusal = Refusal("this .amdhsa_kernel has no .end_amdhsa_kernel")
            unit.log.refuse(refusal, unit.open_kernel[1])
        actions: list[tuple[Callable[[], object], Place]] = [
            *unit.postponed,
            *((partial(fixups.resolve, fixup, unit.symbols), fixup.place) for fixup in unit.fixups),
            *((work_out, place) for _, work_out, place in unit.foreseen),
        ]
        for action, place in actions:
            try:
                action()
            except Refusal as refusal:
                unit.log.refuse(refusal, place)
                if unit.log.is_full:
                    break
