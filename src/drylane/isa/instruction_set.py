"""The buffer instructions of one chip, and the forms that they take."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from drylane.isa.encodings import FAMILIES
from drylane.isa.formats import DEFAULT_FORMAT, Formats
from drylane.isa.memo import Memo
from drylane.isa.policy import MISSING_BITS, POLICY_FIELDS, flags_of, policy_text
from drylane.isa.registers import SCALARS, VECTOR_REGISTERS, register_text
from drylane.isa.table import ATOMIC, CACHE, LDS_STORE, LOAD, ROWS, SCOPED_CACHE, STORE, Row
from drylane.target import Chip
from drylane.target.requirements import holds

ADDRESS_FIELDS = ("idxen", "offen", "addr64")
_ALIGNMENT_NOTE = "/*Invalid register, operand has '{}_{}_Align2' register class*/"


class InstructionSet:
    """`features` are the chip's unless `-mattr` changed them; the family is always the chip's."""

    def __init__(
        self, chip: Chip, features: frozenset[str] | None = None, table: Iterable[Row] = ROWS
    ) -> None:
        self.chip = chip
        self.features = chip.features if features is None else features
        self.answers: dict[str, bool] = {}
        """Every requirement asked about so far. Chips that answer alike behave alike."""
        self.family = next(family for family in FAMILIES if chip.has(family.requires))
        self.rows = [row for row in table if row.family is self.family and self.has(row.requires)]
        self.formats = Formats(self.has)
        self.flags = flags_of(self.has)
        self.has_agprs = self.has("gfx90a-insts")
        self.aligns_tuples = self.has("vgpr-align2")

        self.by_name: dict[str, list[Row]] = {}
        self._by_opcode: dict[int, list[tuple[int, int, Row]]] = {}
        for row in self.rows:
            opcode = row.bits & row.encoding.opcode_mask
            self._by_opcode.setdefault(opcode, []).append((row.mask, row.bits, row))
            for name in row.names:
                self.by_name.setdefault(name, []).append(row)

        encodings = (self.family.untyped, self.family.typed)
        self.form_masks = {
            encoding.tag: encoding.opcode_mask
            | encoding.fields.mask(*ADDRESS_FIELDS, "lds", "tfe", "glc")
            | (encoding.fields.pack(th=1) if "th" in encoding.fields else 0)
            for encoding in encodings
        }
        """By encoding tag, the bits of a word that decide its form."""
        self._opcode_masks = {encoding.tag: encoding.opcode_mask for encoding in encodings}
        self.forms: Memo[int, Form | None] = Memo(self._form)

        scalars = [scalar for scalar in SCALARS if self.has(scalar.encodes)]
        self.scalar_names = {scalar.code: scalar.name for scalar in scalars}
        self.scalar_codes = {s.name: s.code for s in scalars if self.has(s.requires)}
        self.srsrc_texts = self._descriptor_texts()
        self.vector_texts = cache(self._vector_texts)
        self.policy_texts = cache(self._policy_texts)

    def has(self, requirement: str) -> bool:
        if requirement not in self.answers:
            self.answers[requirement] = holds(requirement, self.features)
        return self.answers[requirement]

    def row_of(self, bits: int) -> Row | None:
        rows = self._by_opcode.get(bits & self._opcode_masks[bits >> 26 & 63], ())
        return next((row for mask, fixed, row in rows if bits & mask == fixed), None)

    def _form(self, bits: int) -> Form | None:
        row = self.row_of(bits)
        return Form(self, row, bits) if row else None

    def _descriptor_texts(self) -> list[str | None]:
        """The descriptor's registers for each value of the srsrc field."""
        encoding = self.family.untyped
        texts: list[str | None] = []
        for value in range(encoding.fields.largest("srsrc") + 1):
            code = value * encoding.srsrc_step
            name = self.scalar_names.get(code & ~3, "")
            file = name.rstrip("0123456789")
            if file in ("s", "ttmp") and name != "s104":
                texts.append(register_text(file, int(name[len(file) :]), 4))
            else:
                texts.append("null" if self.scalar_names.get(code) == "null" else None)
        return texts

    def _vector_texts(self, file: str, count: int, kind: str) -> list[str | None]:
        """An operand of `count` registers and its comma, for each first register.

        `kind` is LLVM's register class, which its remark on a misaligned operand names.
        """
        remarks = self.aligns_tuples and count > 1 and kind
        note = _ALIGNMENT_NOTE.format(kind, 32 * count) if remarks else ""
        return [
            None
            if file == "a" and first + count > VECTOR_REGISTERS
            else f"{register_text(file, first, count)}{note * (first & 1)}, "
            for first in range(VECTOR_REGISTERS)
        ]

    def _policy_texts(self, kind: str, typed: bool) -> Memo[int, str]:
        fields = (self.family.typed if typed else self.family.untyped).fields
        flags = self.flags if kind != SCOPED_CACHE or self.has("gfx940-insts") else {}
        return Memo(lambda bits: policy_text(fields.unpack(bits), kind, flags))


class Form:
    """A row with its addressing mode and the width and file of its data: all but the operands.

    It serves both directions, since the assembler prints the bits that it has made.
    """

    __slots__ = (
        "address_count", "address_texts", "data_count", "data_file", "data_texts",
        "fault", "filler", "filler_mask", "forbidden", "kept", "row", "size", "text",
    )  # fmt: skip

    def __init__(self, isa: InstructionSet, row: Row, bits: int) -> None:
        fields, kind = row.encoding.fields, row.kind
        values = fields.unpack(bits)
        modes = [mode for mode in ADDRESS_FIELDS if values.get(mode)]
        tfe = values["tfe"] and not isa.has_agprs
        self.row = row
        self.size = row.encoding.size
        self.data_file = "a" if values["tfe"] and isa.has_agprs else "v"
        self.data_count = row.dwords + bool(tfe)
        self.address_count = 2 if "addr64" in modes else len(modes)
        self.fault = _fault(row, modes, bool(tfe), self.data_file)
        """Why an assembler refuses the form; "" if it does not."""

        used = [*ADDRESS_FIELDS, "lds", "tfe"]
        policy = fields.mask(*POLICY_FIELDS)
        self.forbidden = fields.mask("offset_sign")
        """A word with one of these bits set is no instruction."""
        if self.fault and not (kind == STORE and tfe and self.fault == _TFE_ON_STORE):
            self.forbidden = -1
        if kind in (CACHE, SCOPED_CACHE):
            policy = fields.mask("glc", "scc") if kind == SCOPED_CACHE else 0
            self.forbidden |= fields.mask("glc", "dlc", "scc") & ~policy
        else:
            used += ["srsrc", "soffset", "offset"]
            used += ["vdata"] * bool(self.data_count) + ["vaddr"] * bool(modes)
            used += ["format"] * row.is_typed
        for field, requires, pattern, is_invalid in MISSING_BITS:
            if isa.has(requires) and re.search(pattern, row.names[0]):
                policy &= ~fields.mask(field)
                self.forbidden |= fields.mask(field) * is_invalid
        self.filler_mask = 0 if row.is_typed else fields.mask("format")
        self.filler = self.filler_mask and fields.pack(format=DEFAULT_FORMAT)
        """What an assembler puts in a field that means nothing: gfx12's format, when untyped."""
        self.kept = row.encoding.opcode_mask | fields.mask(*used) | policy | self.filler
        """The bits that the form gives a meaning to."""

        self.data_texts = _NO_OPERAND
        if self.data_count:
            data_class = "AV" if isa.has_agprs else "VReg"
            self.data_texts = isa.vector_texts(self.data_file, self.data_count, data_class)
        self.address_texts = _NO_OPERAND if kind == LDS_STORE else _OFF
        if modes:
            self.address_texts = isa.vector_texts(
                "v", self.address_count, "" if row.is_typed else "VReg"
            )
        self.text = self._printer(isa, modes, "lds" if values.get("lds") else "tfe" if tfe else "")
        """`text(bits, soffset, offset)`: the last two are apart, as they may not fit the bits."""

    def _printer(
        self, isa: InstructionSet, modes: list[str], last: str
    ) -> Callable[[int, str, int], str | None]:
        row = self.row
        name, fields = row.names[0], row.encoding.fields
        policies = isa.policy_texts(row.kind, row.is_typed)
        policy_mask = fields.mask(*POLICY_FIELDS)
        if row.kind in (CACHE, SCOPED_CACHE):
            return lambda bits, soffset, offset: name + policies[bits & policy_mask]

        data_texts, address_texts, srsrc_texts = (
            self.data_texts,
            self.address_texts,
            isa.srsrc_texts,
        )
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


_NO_OPERAND: list[str | None] = [""] * VECTOR_REGISTERS
_OFF: list[str | None] = ["off, "] * VECTOR_REGISTERS
_TFE_ON_STORE = "tfe has no meaning for a store"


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


@lru_cache(maxsize=32)
def instruction_set(chip: Chip, features: frozenset[str] | None = None) -> InstructionSet:
    return InstructionSet(chip, features)
