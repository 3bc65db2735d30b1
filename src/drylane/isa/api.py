"""`assemble` and `disassemble`."""

from __future__ import annotations

import os
import warnings

from drylane.isa.architecture import architecture
from drylane.isa.byte_text import diagnostic_at, why_invalid
from drylane.isa.instruction import Instruction, instruction_of
from drylane.isa.printing import MISALIGNED, printer_for
from drylane.isa.program import assemble_program
from drylane.support import files
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target


def assemble(
    source: str | os.PathLike[str], chipset: str, *, wave: int | None = None
) -> list[Instruction]:
    """The instructions of `source`, which is assembly text or a Path.

    Raises a `DrylaneError` with every bad line.
    """
    target = _target(chipset, wave)
    program = assemble_program(files.as_source(source), target, wave=wave, listing=True).accepted()
    for warning in program.warnings:
        warnings.warn(str(warning), stacklevel=2)
    encoder = program.encoder
    return [
        instruction_of(encoder.isa, placed.encoded.row, encoder.text(placed.encoded), placed.data)
        for placed in program.instructions
    ]


def disassemble(
    data: bytes | bytearray | memoryview, chipset: str, *, wave: int | None = None
) -> list[Instruction]:
    """The instructions that make up `data`.

    Raises a `DrylaneError` at the first bytes that are not one; its column is their offset plus 1.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        message = f"the data must be bytes, not {type(data).__name__}"
        raise DrylaneError(message, files.start_of("<bytes>"))
    data, target = bytes(data), _target(chipset, wave)
    isa = architecture(target.chip.name, target.wave)
    printed, end = printer_for(isa).run(data, 0, len(data))
    if misaligned := [index for index, each in enumerate(printed) if MISALIGNED in each[0]]:
        end = sum(len(encoding) for _, encoding, _ in printed[: misaligned[0]])
    if end < len(data):
        message, notes = why_invalid(isa, data, end)
        notes = [f"the bytes at offset {end} are {data[end : end + 12].hex(' ')}", *notes]
        raise DrylaneError.of([diagnostic_at("<bytes>", 1, end, "", message, notes)])
    return [instruction_of(isa, row, text, encoding) for text, encoding, row in printed]


def _target(chipset: str, wave: int | None) -> Target:
    try:
        target = Target.parse_real(chipset)
        return Target(target.chip, wave, target.sramecc, target.xnack)
    except DrylaneError as error:
        raise error.located(files.start_of("<chipset>")) from None
