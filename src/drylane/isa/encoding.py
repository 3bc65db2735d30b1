"""One line of assembly to machine code."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, cached_property, partial

from drylane.isa import mnemonics
from drylane.isa.architecture import Architecture, architecture
from drylane.isa.decoding import RegisterOperand, operand_in
from drylane.isa.expressions import Symbols, no_symbols, text_of
from drylane.isa.forms import Encoded, Fixup, Form, forms_of
from drylane.isa.memo import CAPACITY, Memo
from drylane.isa.printing import Printer, printer_for
from drylane.isa.shortcut import Shortcut
from drylane.isa.syntax import lines
from drylane.isa.syntax.operands import Written
from drylane.isa.syntax.reader import Reader

__all__ = ["Encoded", "Encoder", "Fixup", "encoder", "encoder_for"]

_VECTOR_MEMORY = ("MUBUF", "MTBUF", "FLAT", "GLOBAL", "SCRATCH")


class Encoder:
    def __init__(self, isa: Architecture) -> None:
        self.isa = isa
        self._read: dict[str, Encoded] = {}
        self._forms: Memo[str, list[Form]] = Memo(partial(forms_of, isa))
        self._shortcut = Shortcut(isa, self._forms)
        self.encode_plain = self._shortcut.encode_lines

    def encode(self, line: str, symbols: Symbols = no_symbols, start: int = 0) -> Encoded:
        """From `start` on, `line` has one instruction and no comment. Raises a `Refusal`."""
        text = line[start:]
        found = self._read.get(text) or self._shortcut.encode(text, symbols)
        if not found:
            reader = Reader(line, start, self.isa, symbols)
            found = self.encode_tokens(reader)
            if not reader.used_symbols:
                if len(self._read) >= CAPACITY:
                    self._read.clear()
                self._read[text] = found
        return found

    def encode_tokens(self, reader: Reader) -> Encoded:
        at = reader.at
        mnemonic = lines.read_mnemonic(reader)
        forms = self._forms[mnemonic]
        if not forms:
            raise mnemonics.refusal(self.isa, mnemonic, at)
        kinds = [place.operand.kind for place in forms[0].places]
        scc_after = [len(form.places) for form in forms if form.row.encoding in _VECTOR_MEMORY]
        fewest = min(len(form.places) for form in forms)
        line = lines.read_rest(reader, kinds, fewest, scc_after)
        if len(line.operands) == fewest - 1 and any(form.ends_in_offset for form in forms):
            line.operands.append((Written(0), line.end))
        names, misfits = {each.name for each in line.modifiers}, []
        for form in forms:
            if names <= form.modifier_names:
                found = form.fit(line, at)
                if isinstance(found, Encoded):
                    return found
                misfits.append(found)
        if not misfits:
            raise mnemonics.unwanted_modifier(self.isa, mnemonic, line.modifiers)
        raise max(misfits, key=lambda misfit: misfit.rank).refusal

    def text(self, encoded: Encoded) -> str:
        """As llvm-mc prints it."""
        data, fixups, row, written = encoded
        if written and fixups:
            expression = text_of(fixups[0].expression)
            written = {place: text or expression for place, text in written.items()}
        found = self._printer.text_as(row, int.from_bytes(data, "little"), written)
        assert found
        if row.name == "v_fmac_f16" and found[0].partition(",")[0].endswith(".h"):
            # src2 is the result's half. LLVM's assembler shows that, and its disassembler not.
            return re.sub(r"(op_sel:\[\d,\d),0", r"\1,1", found[0])
        return found[0]

    def highest_registers(self, encoded: Encoded) -> tuple[int, int, int]:
        """One past the highest VGPR, SGPR and AGPR that it names."""
        word, ends = int.from_bytes(encoded.data, "little"), {"v": 0, "s": 0, "a": 0}
        for operand in encoded.row.shape.operands:
            match operand_in(self.isa, operand, word):
                case RegisterOperand(file, int(first), count) if file in ends:
                    ends[file] = max(ends[file], first + count)
        return ends["v"], ends["s"], ends["a"]

    @cached_property
    def _printer(self) -> Printer:
        return printer_for(self.isa)


encoder_for = cache(Encoder)


def encoder(chip_name: str, wave_size: int | None = None, changes: Sequence[str] = ()) -> Encoder:
    return encoder_for(architecture(chip_name, wave_size, changes))
