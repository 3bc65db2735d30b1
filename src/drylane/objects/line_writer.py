"""Writes a DWARF 5 line table, and the least debug information through which tools find it."""

from __future__ import annotations

from struct import pack
from typing import NamedTuple

from drylane.objects import elf
from drylane.objects.writer import ObjectSection, Relocation

# The instruction size, operations an instruction, is_stmt, line base, line range, first special
# opcode, and the operands of each standard opcode.
_MACHINE = bytes([1, 1, 1, 0xFB, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1])
_FOLDER_FORMAT = bytes([1, 1, 0x08])  # a path as a string
_FILE_FORMAT = bytes([2, 1, 0x08, 2, 0x0F])  # that, and the number of a folder
_COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE, _SET_COLUMN, _NEGATE_STMT = range(1, 7)
_PROLOGUE_END, _EPILOGUE_BEGIN = 10, 11
_SET_ADDRESS, _END_SEQUENCE = bytes([0, 9, 2]), bytes([0, 1, 1])
# A compile unit with no children: its name, line table, first address and length.
_ABBREVIATIONS = bytes([1, 0x11, 0, 0x03, 0x08, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0, 0])


class Loc(NamedTuple):
    """What a `.loc` directive says."""

    file: int
    line: int
    column: int = 0
    is_stmt: bool = True
    prologue_end: bool = False
    epilogue_begin: bool = False


def leb128(value: int, signed: bool = False) -> bytes:
    data = bytearray()
    while not (-64 <= value < 64 if signed else value < 128):
        data.append(value & 127 | 128)
        value >>= 7
    return bytes([*data, value & 127])


def write_lines(
    output: ObjectSection,
    files: list[tuple[bytes, bytes]],
    rows: dict[ObjectSection, list[tuple[int, Loc]]],
) -> None:
    """`files` has a folder and a name for each number. The first folder is the current one."""
    listed = list(dict.fromkeys([files[0][0], *(folder for folder, _ in files if folder)]))
    numbers = {b"": 0} | {folder: i for i, folder in enumerate(listed)}
    header = _MACHINE + _FOLDER_FORMAT + leb128(len(listed)) + b"\0".join([*listed, b""])
    header += _FILE_FORMAT + leb128(len(files))
    header += b"".join(name + b"\0" + leb128(numbers[folder]) for folder, name in files)
    start = output.append(pack("<IHBBI", 0, 5, 8, 0, len(header)) + header)
    for section, located in rows.items():
        address = output.append(_SET_ADDRESS + bytes(8)) + len(_SET_ADDRESS)
        output.relocations.append(Relocation(address, elf.R_ABS64, section.symbol, 0))
        output.append(_sequence(located, section.size))
    output.data[start : start + 4] = pack("<I", output.size - start - 4)


def _sequence(rows: list[tuple[int, Loc]], end: int) -> bytes:
    program, address, last = bytearray(), 0, Loc(1, 1)
    for offset, loc in rows:
        if loc.file != last.file:
            program += bytes([_SET_FILE]) + leb128(loc.file)
        if loc.column != last.column:
            program += bytes([_SET_COLUMN]) + leb128(loc.column)
        if loc.line != last.line:
            program += bytes([_ADVANCE_LINE]) + leb128(loc.line - last.line, signed=True)
        program += bytes([_NEGATE_STMT] * (loc.is_stmt != last.is_stmt))
        program += bytes(
            [_PROLOGUE_END] * loc.prologue_end + [_EPILOGUE_BEGIN] * loc.epilogue_begin
        )
        program += bytes([_ADVANCE_PC]) + leb128(offset - address) + bytes([_COPY])
        address, last = offset, loc
    return bytes(program + bytes([_ADVANCE_PC]) + leb128(end - address) + _END_SEQUENCE)


def write_unit(
    info: ObjectSection,
    abbreviations: ObjectSection,
    lines: ObjectSection,
    code: ObjectSection,
    name: bytes,
) -> None:
    """A compile unit for `code`, whose table is the next that is written to `lines`."""
    start = info.append(pack("<IHBB", 0, 5, 1, 8))
    for before, kind, size, section, addend in (
        (b"", elf.R_ABS32, 4, abbreviations, abbreviations.append(_ABBREVIATIONS)),
        (b"\1" + name + b"\0", elf.R_ABS32, 4, lines, lines.size),
        (b"", elf.R_ABS64, 8, code, 0),
    ):
        offset = info.append(before + bytes(size)) + len(before)
        info.relocations.append(Relocation(offset, kind, section.symbol, addend))
    info.append(pack("<I", code.size))
    info.data[start : start + 4] = pack("<I", info.size - start - 4)
