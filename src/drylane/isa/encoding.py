"""One line of assembly to machine code."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from drylane.isa import constraints, mnemonics, placing
from drylane.isa.architecture import Architecture, architecture
from drylane.isa.decoding import RegisterOperand, decoder_for
from drylane.isa.expressions import Expression, Symbol, Symbols, no_symbols, text_of
from drylane.isa.lexer import Refusal, is_name
from drylane.isa.memo import CAPACITY, Memo
from drylane.isa.placing import BUS, LITERAL_WORDS, ONES, ZEROS, Place
from drylane.isa.printing import Printer, printer_for
from drylane.isa.syntax import modifiers, operands
from drylane.isa.syntax.modifiers import Given
from drylane.isa.syntax.operands import Registers, Written
from drylane.isa.syntax.reader import Reader
from drylane.isa.table import NO_BIT, Operand, Row
from drylane.support.diagnostics import listed, nearest

_MISFIT = -1
"""As a piece it has every bit, so that the whole instruction is it too."""
_NEEDS_TOKENS = 1 << 1024
"""In a piece: the operand fits, but there is more to say of it than its bits."""
_BUS_OPERANDS = re.compile("(src[012]|imm)[XY]?")
_VECTOR_MEMORY = ("MUBUF", "MTBUF", "FLAT", "GLOBAL", "SCRATCH")
"""For these, scc after the operands is a cache policy."""
_DUAL = re.compile(r"\s*(\w+) (.*) :: (\w+) (.*)", re.ASCII)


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


class _Form:
    """A row with the operands that one way of writing it gives."""

    def __init__(self, encoder: Encoder, row: Row, given: Sequence[Operand]) -> None:
        isa, shape = encoder.isa, row.shape
        self.row = row
        self.places = [_place(isa, row, operand) for operand in given]
        self.pieces = [encoder.pieces_of(place) for place in self.places]
        self.base = row.bits | constraints.implicit_bus_use(isa, row)
        for modifier in shape.modifiers:
            self.base &= ~modifier.mask
        self.bus_limit = constraints.bus_limit(isa, row)
        self.modifier_names = {modifier.name for modifier in shape.modifiers}
        self.rule = constraints.rule_for(row)
        self.tails = encoder.tails_of(row)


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


class _Line(NamedTuple):
    operands: list[tuple[Written, int]]
    """Each with its offset in the line."""
    modifiers: list[Given]
    end: int


class Encoder:
    """Most lines are plain: their operands are cut apart at commas and looked up by their text.

    Any other line, and any that is refused, is read token by token. Both ways end in `placing`.
    """

    def __init__(self, isa: Architecture) -> None:
        self.isa = isa
        self._lines: dict[str, Encoded] = {}
        self._forms: Memo[str, list[_Form]] = Memo(self._new_forms)
        self._plain_forms: Memo[tuple[str, int], list[_Form]] = Memo(self._new_plain_forms)
        self._plain_operands: Memo[tuple[str, str], Written | None] = Memo(self._plain_operand)
        self._plain_modifiers: Memo[str, Given | None] = Memo(self._plain_modifier)
        self.pieces_of = cache(lambda place: Memo(partial(self._plain_piece, place)))
        self._tails: dict[object, Memo[str, int]] = {}

    def encode(self, line: str, symbols: Symbols = no_symbols, start: int = 0) -> Encoded:
        """From `start` on, `line` has one instruction and no comment. Raises a `Refusal`."""
        text = line[start:]
        found = self._lines.get(text)
        if found:
            return found
        found = self._encode_plain(text)
        if not found:
            reader = Reader(line, start, self.isa, symbols)
            found = self._encode_tokens(reader)
            if reader.used_symbols:
                return found
        if len(self._lines) >= CAPACITY:
            self._lines.clear()
        self._lines[text] = found
        return found

    def text(self, encoded: Encoded) -> str:
        """As llvm-mc prints it."""
        word = int.from_bytes(encoded.data, "little")
        written = encoded.written
        if written and encoded.fixups:
            expression = text_of(encoded.fixups[0].expression)
            written = {place: text or expression for place, text in written.items()}
        found = self._printer.text_as(encoded.row, word, written)
        assert found
        return found[0]

    def highest_registers(self, encoded: Encoded) -> tuple[int, int, int]:
        """One past the highest VGPR, SGPR and AGPR that it names."""
        decoded = decoder_for(self.isa).decode_as(
            encoded.row, int.from_bytes(encoded.data, "little")
        )
        ends = {"v": 0, "s": 0, "a": 0}
        for value in decoded.operands.values() if decoded else ():
            if (
                isinstance(value, RegisterOperand)
                and value.first is not None
                and value.file in ends
            ):
                ends[value.file] = max(ends[value.file], value.first + value.count)
        return ends["v"], ends["s"], ends["a"]

    @cached_property
    def _printer(self) -> Printer:
        return printer_for(self.isa)

    def _new_forms(self, mnemonic: str) -> list[_Form]:
        forms = []
        for row in mnemonics.rows_for(self.isa, mnemonic):
            every = row.shape.operands
            fewer = [each for each in every if not each.optional and each.kind != "optional"]
            ways = [every, fewer][: 1 + (len(fewer) < len(every))]
            forms += [_Form(self, row, way) for way in ways if "graphics" not in row.flags]
        return forms

    # The plain way

    def _encode_plain(self, text: str) -> Encoded | None:
        if "::" in text and (dual := _DUAL.match(text)):
            mnemonic, rest = f"{dual[1]} :: {dual[3]}", f"{dual[2]}, {dual[4].rstrip()}"
        else:
            mnemonic, _, rest = text.strip().partition(" ")
        words = rest.split(", ")
        words[-1], _, tail = words[-1].partition(" ")
        for form in self._plain_forms[mnemonic, len(words)]:
            total = form.base
            for pieces, word in zip(form.pieces, words):  # noqa: B905
                total |= pieces[word]
            if total > 0 and (total := total | form.tails[tail]) > 0:
                if total >= _NEEDS_TOKENS or self._objection(form, total):
                    return None
                return Encoded(_bytes(form, total), (), form.row)
        return None

    def _new_plain_forms(self, key: tuple[str, int]) -> list[_Form]:
        return [form for form in self._forms[key[0]] if len(form.places) == key[1]]

    def _plain_operand(self, key: tuple[str, str]) -> Written | None:
        reader = Reader(key[0], 0, self.isa, no_symbols)
        try:
            found = operands.read(reader, key[1])
        except Refusal:
            return None
        return None if reader.peek() or reader.used_symbols or key[0] in modifiers.WORDS else found

    def _plain_piece(self, place: Place, text: str) -> int:
        written = self._plain_operands[text, place.operand.kind]
        if written is None:
            return _MISFIT
        try:
            piece, printed, _ = placing.place_operand(self.isa, place, written)
        except Refusal:
            return _MISFIT
        return piece if printed is None else _NEEDS_TOKENS

    def _plain_modifier(self, text: str) -> Given | None:
        reader = Reader(text, 0, self.isa, no_symbols)
        try:
            found = modifiers.read(reader) if modifiers.is_next(reader) else None
        except Refusal:
            return None
        return None if reader.peek() or reader.used_symbols else found

    def tails_of(self, row: Row) -> Memo[str, int]:
        """From the text of all the modifiers to their piece."""

        def piece(tail: str) -> int:
            given = [self._plain_modifiers[word] for word in tail.split()]
            try:
                known = [each for each in given if each]
                is_plain = len(known) == len(given)
                return placing.place_modifiers(self.isa, row, known) if is_plain else _MISFIT
            except Refusal:
                return _MISFIT

        return self._tails.setdefault(row.shape, Memo(piece))

    # Token by token

    def _encode_tokens(self, reader: Reader) -> Encoded:
        at = reader.at
        mnemonic = _mnemonic(reader)
        forms = self._forms[mnemonic]
        if not forms:
            raise mnemonics.refusal(self.isa, mnemonic, at)
        line = _read_line(reader, forms)
        names, refusals = {each.name for each in line.modifiers}, []
        for form in forms:
            if names <= form.modifier_names:
                found = self._fit(form, line, at)
                if isinstance(found, Encoded):
                    return found
                refusals.append(found)
        if not refusals:
            raise mnemonics.unwanted_modifier(self.isa, mnemonic, line.modifiers)
        raise max(refusals, key=lambda each: each[0])[1]

    def _fit(self, form: _Form, line: _Line, at: int) -> Encoded | tuple[tuple[int, ...], Refusal]:
        """If it does not, a refusal with a rank: the further into the line, the likelier meant."""
        total, texts, fixups = form.base, {}, []
        shape, count = form.row.shape, len(form.places)
        preference = (count == len(line.operands), not shape.form, shape.suffix == "_e64")
        for place, (written, offset) in zip(form.places, line.operands, strict=False):
            try:
                piece, text, fixup = placing.place_operand(self.isa, place, written)
            except Refusal as refusal:
                refusal.at = refusal.at or offset
                return (offset, *preference), refusal
            total |= piece
            if text is not None:
                texts[shape.operands.index(place.operand)] = text
            if fixup:
                assert not isinstance(written.value, Registers | float)
                fixups.append(Fixup(0 if fixup == "branch" else shape.size, fixup, written.value))
        if count != len(line.operands):
            miscount = _miscount(form, line)
            return (miscount.at - 1, *preference), miscount
        try:
            total |= placing.place_modifiers(self.isa, form.row, line.modifiers)
        except Refusal as refusal:
            refusal.at = line.end if refusal.at < 0 else refusal.at
            return (refusal.at, *preference), refusal
        if reason := self._objection(form, total, fixups):
            return (line.end + 2, *preference), Refusal(reason, at)
        return Encoded(_bytes(form, total), tuple(fixups), form.row, texts or None)

    def _objection(self, form: _Form, total: int, fixups: Sequence[Fixup] = ()) -> str | None:
        """Why operands that each fit do not go together."""
        if clash := total & total >> ZEROS & ONES:
            return _clash(form, clash)
        if total >> LITERAL_WORDS & 3 == 3 or len(fixups) > 1:
            return _clash(form, 1 << 8 * form.row.shape.size)
        if (reads := (total >> BUS).bit_count()) > form.bus_limit:
            return (
                f"it reads {reads} scalar values, and the constant bus of {self.isa.chip} carries "
                f"{form.bus_limit} for it"
            )
        if form.rule and (decoded := decoder_for(self.isa).decode_as(form.row, total & ONES)):
            return form.rule(self.isa, form.row, decoded.operands)
        return None


def _miscount(form: _Form, line: _Line) -> Refusal:
    count = len(form.places)
    for written, offset in line.operands[count : count + 1]:
        if isinstance(written.value, Symbol):
            name = written.value.name[:100]
            return Refusal(f"unknown modifier '{name}'", offset, nearest(name, modifiers.WORDS))
    offsets = [at for _, at in line.operands[count:]] + [each.at for each in line.modifiers]
    notes = [f"they are {listed(place.operand.name for place in form.places)}"] * (count > 1)
    message = f"{form.row.name} takes {count} operand{'s' * (count != 1)}, not {len(line.operands)}"
    return Refusal(message, (*offsets, line.end)[0], notes)


def _bytes(form: _Form, total: int) -> bytes:
    size = form.row.shape.size + 4 * (total >> LITERAL_WORDS & 3)
    return (total & ONES).to_bytes(size, "little")


def _clash(form: _Form, bits: int) -> str:
    """Why two pieces wanted different values for the same bits."""
    if bits >> 8 * form.row.shape.size:
        return "an instruction has room for only one literal"
    for operand in form.row.shape.operands:
        if operand.acc != NO_BIT and bits >> operand.acc & 1:
            return "its data and its result must be all VGPRs or all AGPRs"
        if operand.parity != NO_BIT and bits >> operand.parity & 1:
            return "one result must be an even register and the other an odd one"
    return "op_sel disagrees with the halves of the registers"


def _mnemonic(reader: Reader) -> str:
    """That of a dual instruction is both its halves'. Only the first is taken."""
    if not is_name(reader.peek()):
        raise mnemonics.stray(reader.peek(), reader.at)
    name = reader.take().lower()
    second = re.search(r"::\s*(\w*)", reader.text[reader.at :]) if name[:7] == "v_dual_" else None
    return f"{name} :: {second[1].lower()}" if second else name


def _read_line(reader: Reader, forms: Sequence[_Form]) -> _Line:
    """Commas are optional, as in LLVM."""
    kinds = [place.operand.kind for place in forms[0].places]
    found: list[tuple[Written, int]] = []
    given: list[Given] = []
    while reader.peek():
        at, kind = reader.at, kinds[len(found)] if len(found) < len(kinds) else "source"
        is_register = reader.peek() == "scc" and not any(
            len(form.places) == len(found) and form.row.encoding in _VECTOR_MEMORY for form in forms
        )
        if kind != "branch" and modifiers.is_next(reader) and not is_register:
            given.append(modifiers.read(reader))
        elif (
            reader.peek() == "::"
            and found
            and not given
            and reader.peek(1)[:7].lower() == "v_dual_"
        ):
            reader.position += 2
            continue
        elif reader.peek(1) == ":" or (given and (given[-1].name != "format" or len(found) != 3)):
            notes = nearest(reader.peek()[:100], modifiers.WORDS)
            raise Refusal(f"expected a modifier, found '{reader.peek()[:40]}'", at, notes)
        elif given and given[-1].word == "format" and not reader.isa.has("gfx10-insts"):
            raise Refusal(f"format must come after soffset on {reader.isa.chip}", given[-1].at)
        else:
            found.append((operands.read(reader, kind), at))
        reader.accept(",")
    return _Line(found, given, reader.at)


encoder_for = cache(Encoder)


def encoder(chip_name: str, wave_size: int | None = None, changes: Sequence[str] = ()) -> Encoder:
    return encoder_for(architecture(chip_name, wave_size, changes))
