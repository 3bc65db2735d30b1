"""The forms of a buffer instruction: which bits each uses, and how it is printed."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from drylane.isa.buffer_table import ATOMIC, CACHE_KINDS, LDS_STORE, LOAD, SCOPED_CACHE, STORE, Row
from drylane.isa.old_registers import VECTOR_REGISTERS
from drylane.isa.policy import MISSING_BITS, POLICY_FIELDS
from drylane.isa.syntax.formats import DEFAULT_FORMAT

if TYPE_CHECKING:
    from drylane.isa.instruction_set import InstructionSet

ADDRESS_FIELDS = ("idxen", "offen", "addr64")
_NO_OPERAND: list[str | None] = [""] * VECTOR_REGISTERS
_OFF: list[str | None] = ["off, "] * VECTOR_REGISTERS
_TFE_ON_STORE = "tfe has no meaning for a store"
_EVERY_BIT = -1


class Form:
    """A row with its addressing mode and the width and file of its data: all but the operands.

    It serves both directions, since the assembler prints the bits that it has made.
    """

    __slots__ = (
        "address_count", "data_count", "data_file", "fault", "filler", "forbidden", "kept", "row",
        "size", "text", "unusual",
    )  # fmt: skip

    def __init__(self, isa: InstructionSet, row: Row, bits: int) -> None:
        fields = row.encoding.fields
        values = fields.unpack(bits)
        modes = [mode for mode in ADDRESS_FIELDS if values.get(mode)]
        tfe = bool(values["tfe"]) and not isa.has_agprs
        self.row = row
        self.size = row.encoding.size
        self.data_file = "a" if values["tfe"] and isa.has_agprs else "v"
        self.data_count = row.dwords + tfe
        self.address_count = 2 if "addr64" in modes else len(modes)
        self.fault = _fault(row, modes, tfe, self.data_file)
        """Why an assembler refuses the form; "" if it does not."""

        policy, invalid_policy = _policy_bits(isa, row)
        decodes = self.fault in ("", _TFE_ON_STORE)  # LLVM's disassembler reads that one
        self.forbidden = fields.mask("offset_sign") | invalid_policy if decodes else _EVERY_BIT
        """A word with one of these bits set is no instruction."""
        has_filler = "format" in fields and not row.is_typed
        self.filler = fields.pack(format=DEFAULT_FORMAT) if has_filler else 0
        """What an assembler puts in a field that means nothing: gfx12's format, when untyped."""
        used = [*ADDRESS_FIELDS, "lds", "tfe", *self._operand_fields()]
        self.kept = row.encoding.opcode_mask | fields.mask(*used) | policy | self.filler
        """The bits that the form gives a meaning to."""
        self.unusual = ~self.kept | self.forbidden | self.filler | row.encoding.srsrc_low_bits
        """Of these bits, the word that an assembler makes has only `filler`."""
        self.text = self._printer(isa, modes, "lds" if values.get("lds") else "tfe" if tfe else "")
        """`text(bits, soffset, offset)`: the last two are apart, as they may not fit the bits."""

    def canonical(self, bits: int) -> tuple[int, bytes]:
        """An unusual word without the bits that mean nothing, and as LLVM would encode it again."""
        encoding = self.row.encoding
        if self.filler and bits & encoding.fields.mask("format") != self.filler:
            bits &= ~self.filler
        bits &= self.kept
        return bits, (bits & ~encoding.srsrc_low_bits).to_bytes(self.size, "little")

    def _operand_fields(self) -> list[str]:
        if self.row.kind in CACHE_KINDS:
            return []
        has = {"vdata": self.data_count, "vaddr": self.address_count, "format": self.row.is_typed}
        return ["srsrc", "soffset", "offset", *(name for name in has if has[name])]

    def _vector_texts(self, isa: InstructionSet) -> tuple[list[str | None], list[str | None]]:
        """The data and the address operand, for each first register."""
        data, address = _NO_OPERAND, _NO_OPERAND if self.row.kind == LDS_STORE else _OFF
        if self.data_count:
            register_class = "AV" if isa.has_agprs else "VReg"
            data = isa.vector_texts(self.data_file, self.data_count, register_class)
        if self.address_count:
            register_class = "" if self.row.is_typed else "VReg"
            address = isa.vector_texts("v", self.address_count, register_class)
        return data, address

    def _printer(
        self, isa: InstructionSet, modes: list[str], last: str
    ) -> Callable[[int, str, int], str | None]:
        row = self.row
        name, fields = row.names[0], row.encoding.fields
        policies = isa.policy_texts(row.kind, row.is_typed)
        policy_mask = fields.mask(*POLICY_FIELDS)
        if row.kind in CACHE_KINDS:
            return lambda bits, soffset, offset: name + policies[bits & policy_mask]

        data_texts, address_texts = self._vector_texts(isa)
        srsrc_texts = isa.srsrc_texts
        format_texts = isa.formats.texts if row.is_typed else _NO_OPERAND
        data_at, address_at, srsrc_at = (fields.spans[f][0] for f in ("vdata", "vaddr", "srsrc"))
        format_at = fields.spans["format"][0] if row.is_typed else 0
        srsrc_mask = fields.largest("srsrc")
        mode = "".join(f" {mode}" for mode in modes)
        last = last and f" {last}"
        early, late = (last, "") if row.kind == LDS_STORE else ("", last)

        def text(bits: int, soffset: str, offset: int) -> str | None:
            data = data_texts[bits >> data_at & 255]
            srsrc = srsrc_texts[bits >> srsrc_at & srsrc_mask]
            if data is None or srsrc is None:
                return None
            return (
                f"{name} {data}{address_texts[bits >> address_at & 255]}{srsrc}, {soffset}"
                f"{format_texts[bits >> format_at & 127]}{mode}"
                f"{f' offset:{offset}' if offset else ''}"
                f"{early}{policies[bits & policy_mask]}{late}"
            )

        return text


def _policy_bits(isa: InstructionSet, row: Row) -> tuple[int, int]:
    """The cache policy bits that the row has, and those that make a word of it invalid."""
    fields = row.encoding.fields
    policy, invalid = fields.mask(*POLICY_FIELDS), 0
    if row.kind in CACHE_KINDS:
        policy = fields.mask("glc", "scc") if row.kind == SCOPED_CACHE else 0
        invalid = fields.mask("glc", "dlc", "scc") & ~policy
    for field, requires, pattern, is_invalid in MISSING_BITS:
        if isa.has(requires) and re.search(pattern, row.names[0]):
            policy &= ~fields.mask(field)
            invalid |= fields.mask(field) if is_invalid else 0
    return policy, invalid


def _fault(row: Row, modes: list[str], tfe: bool, data_file: str) -> str:
    name = row.names[0]
    if "addr64" in modes and len(modes) > 1:
        return "addr64 cannot go with idxen or offen"
    if modes and row.kind not in (LOAD, STORE, ATOMIC):
        return f"{name} takes no {modes[0]}"
    if data_file == "a" and not row.dwords:
        return f"{name} has no data operand in this form"
    if tfe and (row.is_typed or not row.dwords or row.kind == ATOMIC):
        return "a load to LDS takes no tfe" if not row.dwords else f"{name} takes no tfe"
    return _TFE_ON_STORE if tfe and row.kind == STORE else ""
