"""Instructions as the Python API gives them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from drylane.isa.old_registers import register_text

_OPERAND_NAMES = ("vdata", "vaddr", "srsrc", "soffset")
_REGISTER = re.compile(r"(v|a|s|ttmp)\[?(\d+)(?::(\d+)\])?")
_REMARK = re.compile(r"/\*.*?\*/")


@dataclass(frozen=True, slots=True)
class Register:
    """`count` registers from `first` in `file` (v, a, s or ttmp), or a special one such as m0."""

    file: str
    first: int | None = None
    count: int = 1

    def __str__(self) -> str:
        return self.file if self.first is None else register_text(self.file, self.first, self.count)


@dataclass(frozen=True, slots=True)
class Instruction:
    """`str()` gives `text`, which is what llvm-mc prints, and `bytes()` gives `encoding`."""

    text: str
    encoding: bytes
    mnemonic: str = field(compare=False)
    operands: Mapping[str, Register | int | float | None] = field(compare=False)
    """Those of `vdata`, `vaddr`, `srsrc` and `soffset` that it has. `off` is None."""
    modifiers: Mapping[str, bool | int | str] = field(compare=False)
    """Such as `{"offen": True, "offset": 16, "th": "TH_LOAD_NT"}`. Defaults are left out."""

    def __str__(self) -> str:
        return self.text

    def __bytes__(self) -> bytes:
        return self.encoding


def instruction_of(text: str, encoding: bytes) -> Instruction:
    """Take apart what the printer wrote, which is regular: commas follow only operands."""
    mnemonic, *words = _REMARK.sub("", text).split()
    commas = sum(word.endswith(",") for word in words)
    count = commas + 1 if commas else 0  # there are no operands, or at least two
    names = _OPERAND_NAMES[len(_OPERAND_NAMES) - count :]
    operands = {name: _operand(word.rstrip(",")) for name, word in zip(names, words, strict=False)}
    return Instruction(text, encoding, mnemonic, operands, dict(map(_modifier, words[count:])))


def _operand(word: str) -> Register | int | float | None:
    if match := _REGISTER.fullmatch(word):
        first = int(match[2])
        return Register(match[1], first, int(match[3] or first) - first + 1)
    word = word.removeprefix("lit(").removesuffix(")")
    if word[0].isalpha():
        return None if word == "off" else Register(word)
    return float(word) if "." in word else int(word, 0)


def _modifier(word: str) -> tuple[str, bool | int | str]:
    name, _, value = word.partition(":")
    return name, int(value, 0) if value[:1].isdigit() else value.strip("[]") or True
