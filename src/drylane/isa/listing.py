"""Instructions with their bytes, as llvm-mc lists them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from drylane.isa.encoding import Encoded, Encoder
from drylane.isa.expressions import symbols_in, text_of
from drylane.isa.printing import Printed
from drylane.isa.table import Row

_TEXT_WIDTH = 39
"""llvm-mc pads an instruction to this before its encoding."""
# The bytes that each kind of fixup covers, and LLVM's name for it
_FIXUPS = {
    "branch": (2, "fixup_si_sopp_br"),
    "literal32": (4, "FK_Data_4"),
    "literal64": (8, "FK_Data_8"),
}


def assembled(encoder: Encoder, lines: Sequence[str | Encoded], show_encoding: bool) -> str:
    """A str among the `lines` is finished already."""
    # The encoder gives one object for equal lines.
    keys = list(map(id, lines))
    texts = {
        key: f"{line}\n" if isinstance(line, str) else _assembled(encoder, line, show_encoding)
        for key, line in dict(zip(keys, lines, strict=True)).items()
    }
    return "".join(map(texts.__getitem__, keys))


def _assembled(encoder: Encoder, encoded: Encoded, show_encoding: bool) -> str:
    text = encoder.text(encoded)
    if not show_encoding:
        return f"\t{text}\n"
    if not encoded.fixups:
        return _with_bytes(text, encoded.data)
    [(offset, kind, expression)] = encoded.fixups
    size, name = _FIXUPS[kind]
    if any("rel" in symbol.specifier for symbol in symbols_in(expression)):
        name = name.replace("Data", "PCRel")
    shown = [f"{byte:#04x}" for byte in encoded.data]
    shown[offset : offset + size] = "A" * size
    return (
        f"\t{text.ljust(_TEXT_WIDTH)} ; encoding: [{','.join(shown)}]\n{' ' * (_TEXT_WIDTH + 1)}"
        f";   fixup A - offset: {offset}, value: {text_of(expression)}, kind: {name}\n"
    )


def disassembled(printed: Iterable[Printed], show_encoding: bool) -> str:
    if not show_encoding:
        return "".join([f"\t{text}\n" for text, _, _ in printed])
    return "".join([_with_bytes(text, _as_encoded(data, row)) for text, data, row in printed])


def _as_encoded(data: bytes, row: Row) -> bytes:
    """With the bits that mean nothing as the assembler sets them."""
    word = int.from_bytes(data, "little")
    stray = (word ^ row.bits) & row.shape.ignored
    return (word ^ stray).to_bytes(len(data), "little") if stray else data


def _with_bytes(text: str, data: bytes) -> str:
    return f"\t{text.ljust(_TEXT_WIDTH)} ; encoding: [0x{data.hex(',').replace(',', ',0x')}]\n"
