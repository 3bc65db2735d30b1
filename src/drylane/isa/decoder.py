"""Turns bytes into buffer instructions."""

from __future__ import annotations

from drylane.isa import messages
from drylane.isa.encoder import Encoded
from drylane.isa.encodings import TAG_BYTE, TAG_SHIFT
from drylane.isa.instruction_set import InstructionSet
from drylane.isa.old_registers import CONSTANT_NAMES, LITERAL

WORD_BYTES = 4
LONGEST_INSTRUCTION = 12
# LLVM prints this code as a soffset, though it can be none.
_LDS_DIRECT = {254: "src_lds_direct/*Invalid register, operand has 'SReg_32' register class*/"}


class Decoder:
    """Reads what LLVM's disassembler reads, which is more than its assembler would write."""

    def __init__(self, isa: InstructionSet) -> None:
        self._isa = isa
        self._encoding = isa.family.untyped
        self._soffsets = isa.scalar_names | _LDS_DIRECT
        self._reads_literals = isa.has("gfx10-insts")
        fields = self._encoding.fields
        self._soffset_field = fields.spans["soffset"][0], fields.largest("soffset")
        self._offset_field = fields.spans["offset"][0], fields.largest("offset")

    def decode(self, data: bytes, start: int, stop: int, output: list[Encoded]) -> int:
        """Add the instructions that begin before `stop`, up to a bad one; give where that ends."""
        masks, forms, soffsets = self._isa.form_masks, self._isa.forms, self._soffsets
        soffset_at, soffset_mask = self._soffset_field
        offset_at, offset_mask = self._offset_field
        size, from_bytes = self._encoding.size, int.from_bytes
        stop = min(stop, len(data) - size + 1)
        while start < stop:
            end = start + size
            encoding = data[start:end]
            bits = from_bytes(encoding, "little")
            form = forms[bits & masks.get(encoding[TAG_BYTE] >> TAG_SHIFT, 0)]
            if form is None:
                break
            if bits & form.unusual != form.filler:
                if bits & form.forbidden:
                    break
                bits, encoding = form.canonical(bits)
            code = bits >> soffset_at & soffset_mask
            soffset = soffsets.get(code)
            if soffset is None:
                literal = data[end : end + WORD_BYTES]
                if code != LITERAL or not self._reads_literals or len(literal) < WORD_BYTES:
                    break
                soffset = _literal_text(from_bytes(literal, "little"))
                encoding += literal
                end += WORD_BYTES
            text = form.text(bits, soffset, bits >> offset_at & offset_mask)
            if text is None:
                break
            output.append((text, encoding))
            start = end
        return start

    def why_invalid(self, data: bytes, start: int) -> tuple[str, list[str]]:
        """The message and notes for the bytes at which `decode` stopped."""
        message, chip = "invalid instruction encoding", self._isa.chip.name
        word = data[start : start + WORD_BYTES]
        if len(word) == WORD_BYTES and word[TAG_BYTE] >> TAG_SHIFT not in self._isa.form_masks:
            return f"{message}: this is no buffer instruction of {chip}", [messages.OUT_OF_SCOPE]
        if len(data) - start < self._encoding.size:
            return f"{message}: a buffer instruction of {chip} is {self._encoding.size} bytes", []
        bits = int.from_bytes(data[start : start + self._encoding.size], "little")
        known = self._isa.row_of(bits)
        cause = f"these are no operands of {known.names[0]}" if known else "unknown opcode or form"
        return f"{message}: {cause} on {chip}", []


def _literal_text(value: int) -> str:
    return f"lit({value:#x})" if value in CONSTANT_NAMES else hex(value)
