"""`assemble` and `disassemble`."""

from __future__ import annotations

import os
import warnings

from drylane.isa.assembler import Assembler
from drylane.isa.decoder import Decoder
from drylane.isa.encoder import Encoded
from drylane.isa.instruction import Instruction, instruction_of
from drylane.isa.instruction_set import InstructionSet, instruction_set
from drylane.isa.source import batches_of, diagnostic_at
from drylane.support import files
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target


def assemble(source: str | os.PathLike[str], chipset: str) -> list[Instruction]:
    """The buffer instructions of `source`, which is assembly text or a Path.

    Raises a `DrylaneError` with every bad line. What LLVM accepts and then leaves out of the
    bits, such as the top of a large offset, gives a `UserWarning`.
    """
    text = files.as_source(source)
    assembler = Assembler(_instruction_set(chipset), text.name)
    for lines in batches_of(text.text, text.name):
        assembler.read(lines)
    assembler.finish()
    if errors := [found for found in assembler.diagnostics if found.severity == "error"]:
        raise DrylaneError.of(errors)
    for warning in assembler.diagnostics:
        warnings.warn(str(warning), stacklevel=2)
    return [instruction_of(text, encoding) for text, encoding in assembler.output if encoding]


def disassemble(data: bytes | bytearray | memoryview, chipset: str) -> list[Instruction]:
    """The buffer instructions that make up `data`.

    Raises a `DrylaneError` at the first bytes that are not one; its column is their offset plus 1.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        message = f"the data must be bytes, not {type(data).__name__}"
        raise DrylaneError(message, files.start_of("<bytes>"))
    data = bytes(data)
    decoder = Decoder(_instruction_set(chipset))
    found: list[Encoded] = []
    end = decoder.decode(data, 0, len(data), found)
    if end < len(data):
        message, notes = decoder.why_invalid(data, end)
        notes = [f"the bytes at offset {end} are {data[end : end + 12].hex(' ')}", *notes]
        raise DrylaneError.of([diagnostic_at("<bytes>", 1, end, "", message, notes)])
    return [instruction_of(text, encoding) for text, encoding in found]


def _instruction_set(chipset: str) -> InstructionSet:
    try:
        return instruction_set(Target.parse_real(chipset).chip)
    except DrylaneError as error:
        raise error.located(files.start_of("<chipset>")) from None
