"""The buffer instructions of one chip."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache

from drylane.isa.buffer_table import ROWS, SCOPED_CACHE, Row
from drylane.isa.encodings import FAMILIES
from drylane.isa.forms import ADDRESS_FIELDS, Form
from drylane.isa.memo import Memo
from drylane.isa.old_registers import SCALARS, VECTOR_REGISTERS, register_text
from drylane.isa.policy import flags_of, policy_text
from drylane.isa.syntax.formats import Formats
from drylane.target import Chip
from drylane.target.requirements import holds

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
        self._opcode_masks = {encoding.opcode_mask for encoding in encodings}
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
        for opcode_mask in self._opcode_masks:
            for mask, fixed, row in self._by_opcode.get(bits & opcode_mask, ()):
                if bits & mask == fixed:
                    return row
        return None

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
            if file in ("s", "ttmp") and name != "s104":  # s106 and s107 do not exist
                texts.append(register_text(file, int(name[len(file) :]), 4))
            else:
                texts.append("null" if self.scalar_names.get(code) == "null" else None)
        return texts

    def _vector_texts(self, file: str, count: int, register_class: str) -> list[str | None]:
        """An operand of `count` registers and its comma, for each first register.

        LLVM names `register_class` in its remark on a misaligned operand; with "" it makes none.
        """
        remarks = self.aligns_tuples and count > 1 and register_class
        note = _ALIGNMENT_NOTE.format(register_class, 32 * count) if remarks else ""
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


@lru_cache(maxsize=32)
def instruction_set(chip: Chip, features: frozenset[str] | None = None) -> InstructionSet:
    return InstructionSet(chip, features)
