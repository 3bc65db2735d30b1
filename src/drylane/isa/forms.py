"""The ways to write a row, and how well a line fits one."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from drylane.isa import constraints, mnemonics, placing
from drylane.isa.architecture import Architecture
from drylane.isa.expressions import Expression, Symbol
from drylane.isa.lexer import Refusal
from drylane.isa.memo import Memo
from drylane.isa.placing import BUS, LITERAL_WORDS, ONES, ZEROS, Place
from drylane.isa.syntax import modifiers
from drylane.isa.syntax.lines import Line
from drylane.isa.syntax.operands import Registers
from drylane.isa.table import NO_BIT, Operand, Row
from drylane.support.diagnostics import listed, nearest

_BUS_OPERANDS = re.compile("(src[012]|imm)[XY]?")


class Fixup(NamedTuple):
    offset: int
    kind: str
    """`branch` is 16 bits that count words from the next instruction. The others are `literal32`
    and `literal64`."""
    expression: Expression


class Encoded(NamedTuple):
    data: bytes
    """With zeros where the fixups go."""
    fixups: tuple[Fixup, ...]
    row: Row
    written: Mapping[int, str] | None = None
    """By their place, the operands that are printed otherwise than they would disassemble."""


class Misfit(NamedTuple):
    rank: tuple[int, ...]
    """The further into the line a form fails, the likelier it is the one that was meant."""
    refusal: Refusal
    """Without its traceback, which would make a cycle while the collector is off."""


class Form:
    """A row, with the operands that a line gives: all of them, or all but the optional ones."""

    def __init__(self, isa: Architecture, row: Row, given: Sequence[Operand]) -> None:
        self.isa, self.row, self.size = isa, row, row.shape.size
        self.places = [_place(isa, row, operand) for operand in given]
        self.base = row.bits | constraints.implicit_bus_use(isa, row)
        for modifier in row.shape.modifiers:
            self.base &= ~modifier.mask
        self.modifier_names = {modifier.name for modifier in row.shape.modifiers}
        names = [operand.name for operand in given]
        self.ends_in_offset = row.encoding == "SMEM" and names[-2:] == ["sbase", "offset"]
        """A line may then leave it out."""
        self.second_half = names.index("vdstY") if "vdstY" in names else 0
        self.rule = constraints.rule_for(isa, row.shape)
        self._bus_limit = constraints.bus_limit(isa, row)
        self._breaches: Memo[int, str | None] = Memo(partial(constraints.breach, isa, row))

    def fit(self, line: Line, at: int) -> Encoded | Misfit:
        total, texts, fixups, shape = self.base, {}, [], self.row.shape
        if len(self.places) < len(line.operands) == len(shape.operands):
            return Misfit((), self._miscount(line))  # the form with all of them knows better
        is_whole = len(self.places) == len(line.operands)
        preference = (is_whole, not shape.form, shape.suffix == "_e64")
        for place, (written, offset) in zip(self.places, line.operands, strict=False):
            try:
                piece, text, fixup = placing.place_operand(self.isa, place, written)
            except Refusal as refusal:
                refusal.at = refusal.at or offset
                return Misfit((offset, *preference), refusal.with_traceback(None))
            total |= piece
            if text is not None:
                texts[shape.operands.index(place.operand)] = text
            if fixup:
                assert not isinstance(written.value, Registers | float)
                fixups.append(Fixup(0 if fixup == "branch" else self.size, fixup, written.value))
        if not is_whole:
            miscount = self._miscount(line)
            return Misfit((miscount.at - 1, *preference), miscount)
        if line.second_half != self.second_half:
            message = f"the first half takes {self.second_half} operands, not {line.second_half}"
            return Misfit((line.end, *preference), Refusal(message, at))
        try:
            total |= placing.place_modifiers(self.isa, self.row, line.modifiers)
        except Refusal as refusal:
            refusal.at = line.end if refusal.at < 0 else refusal.at
            return Misfit((refusal.at, *preference), refusal.with_traceback(None))
        if reason := self.objection(total, len(fixups)):
            return Misfit((line.end + 1, *preference), Refusal(reason, at))
        return Encoded(self.bytes_of(total), tuple(fixups), self.row, texts or None)

    def objection(self, total: int, fixups: int = 0) -> str | None:
        """Why operands that each fit do not go together. `total` is the OR of all the pieces."""
        clash = total & total >> ZEROS & ONES
        if clash >> 8 * self.size or total >> LITERAL_WORDS & 3 == 3 or fixups > 1:
            return "an instruction has room for only one literal"
        if clash:
            return self._shared_field(clash)
        if (reads := (total >> BUS).bit_count()) > self._bus_limit:
            return (
                f"it reads {reads} scalar values, and the constant bus of {self.isa.chip} carries "
                f"{self._bus_limit} for it"
            )
        return self._breaches[total & self.rule.mask] if self.rule else None

    def bytes_of(self, total: int) -> bytes:
        return (total & ONES).to_bytes(self.size + 4 * (total >> LITERAL_WORDS & 3), "little")

    def _shared_field(self, clash: int) -> str:
        for operand in self.row.shape.operands:
            if operand.acc != NO_BIT and clash >> operand.acc & 1:
                return "its data and its result must be all VGPRs or all AGPRs"
            if operand.parity != NO_BIT and clash >> operand.parity & 1:
                return "one result must be an even register and the other an odd one"
        return "op_sel disagrees with the halves of the registers"

    def _miscount(self, line: Line) -> Refusal:
        count = len(self.places)
        for written, offset in line.operands[count : count + 1]:
            if isinstance(written.value, Symbol):
                name = written.value.name[:100]
                return Refusal(f"unknown modifier '{name}'", offset, nearest(name, modifiers.WORDS))
        offsets = [at for _, at in line.operands[count:]] + [each.at for each in line.modifiers]
        notes = [f"they are {listed(place.operand.name for place in self.places)}"] * (count > 1)
        wanted = f"{count} operand{'s' * (count != 1)}"
        message = f"{self.row.name} takes {wanted}, not {len(line.operands)}"
        return Refusal(message, (*offsets, line.end)[0], notes)


def forms_of(isa: Architecture, mnemonic: str) -> list[Form]:
    """In the order in which they are tried."""
    forms = []
    for row in mnemonics.rows_for(isa, mnemonic):
        every = row.shape.operands
        fewer = [each for each in every if not each.optional and each.kind != "optional"]
        ways = [every, fewer] if len(fewer) < len(every) else [every]
        forms += [Form(isa, row, way) for way in ways if "graphics" not in row.flags]
    return forms


def _place(isa: Architecture, row: Row, operand: Operand) -> Place:
    shape = row.shape
    uses_bus = "valu" in row.flags and bool(_BUS_OPERANDS.fullmatch(operand.name))
    frees_m0 = (row.name, operand.name) == ("v_writelane_b32", "src1")
    required = [each.type for each in shape.operands if each.kind == "literal"]
    is_short = shape.size == 4 and "valu" in row.flags and not required
    literal64 = ""
    if operand.type in ("b64", "f64") and shape.size == 4 and isa.has("64-bit-literals"):
        literal64 = "must" if "f64" in required else "may"
    folds_signs = is_short and "f" in operand.type[:2]
    return Place(operand, shape.size, uses_bus, frees_m0, folds_signs, literal64)
