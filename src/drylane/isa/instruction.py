"""Instructions as the Python API gives them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from drylane.isa.architecture import Architecture
from drylane.isa.decoding import RegisterOperand, literal_size, operand_in
from drylane.isa.registers import register_text
from drylane.isa.syntax import modifiers
from drylane.isa.table import NO_BIT, Operand, Row

ModifierValue: TypeAlias = bool | int | str | tuple[int, ...] | tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Register:
    """`count` registers from `first` in `file` (v, a, s or ttmp), or a special one such as m0."""

    file: str
    first: int | None = None
    count: int = 1
    half: int | None = field(default=None, repr=False)
    """0 for `v1.l`, and 1 for `v1.h`."""

    def __str__(self) -> str:
        if self.first is None:
            return self.file
        return register_text(self.file, self.first, self.count, self.half)


@dataclass(frozen=True, slots=True)
class Instruction:
    """`str()` gives `text`, which is what llvm-mc prints, and `bytes()` gives `encoding`."""

    text: str
    encoding: bytes
    mnemonic: str = field(compare=False)
    operands: Mapping[str, Register | int | float | None] = field(compare=False)
    """By LLVM's names, such as `vdst` and `src0`, in the order of the text. `off` is None."""
    modifiers: Mapping[str, ModifierValue] = field(compare=False)
    """Such as `{"offen": True, "offset": 16, "th": "TH_LOAD_NT"}`: those that are printed."""

    def __str__(self) -> str:
        return self.text

    def __bytes__(self) -> bytes:
        return self.encoding


def instruction_of(isa: Architecture, row: Row, text: str, encoding: bytes) -> Instruction:
    word, shape = int.from_bytes(encoding, "little"), row.shape
    operands = {each.name: _operand(isa, row, each, word) for each in shape.operands}
    words = (modifiers.text_of(isa, shape, m, word, m.value_in(row.bits)) for m in shape.modifiers)
    found = dict(_modifier(each.strip()) for each in words if each)
    for name in ("neg", "abs", "sext"):
        bits = {each.name: getattr(each, name) for each in shape.operands}
        if sources := tuple(n for n, bit in bits.items() if bit != NO_BIT and word >> bit & 1):
            found[name] = sources
    return Instruction(text, encoding, row.mnemonic, operands, found)


def _operand(isa: Architecture, row: Row, operand: Operand, word: int) -> Register | float | None:
    value = operand_in(isa, operand._replace(decodes=f"{operand.decodes} {operand.accepts}"), word)
    if value is None or operand.text == "off":
        return None
    if isinstance(value, RegisterOperand):
        is_special = value.first is None
        return Register(value.file) if is_special else Register(*value[:4])
    size = literal_size(value)
    return word >> 8 * row.shape.size & (1 << 8 * size) - 1 if size else value.value


def _modifier(word: str) -> tuple[str, ModifierValue]:
    name, _, value = word.partition(":")
    if value[:1] == "[" and value[1].isdigit():
        return name, tuple(map(int, value[1:-1].split(",")))
    return name, int(value, 0) if value.lstrip("-")[:1].isdigit() else value.strip("[]") or True
