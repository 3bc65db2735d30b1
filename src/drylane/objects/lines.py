"""Which line of the source an instruction came from."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left, bisect_right
from contextlib import suppress
from io import BytesIO
from struct import Struct
from typing import TYPE_CHECKING, Any, NamedTuple

from drylane.objects import elf
from drylane.objects.inlining import inlined_calls

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_START = Struct("<IH")  # the length of the rest, the version
_LIBRARY = re.compile(r"/triton/(experimental/gluon/)?language/|include/(hip|c\+\+)/|lib/clang/")
"""The files of `tl.sum`, `atomicAdd` and their kin, where a line would not help their user."""


class SourceLine(NamedTuple):
    """For a line of a macro, `used_at` has the places that expanded it, the innermost first."""

    file: str
    line: int
    column: int = 0
    used_at: tuple[SourceLine, ...] = ()

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")


class LineTable:
    """A row holds from its address to the next row's. None marks code with no line."""

    def __init__(self, rows: Iterable[tuple[int, SourceLine | None]] = ()) -> None:
        self.rows = sorted(rows, key=lambda row: row[0])

    def __bool__(self) -> bool:
        return bool(self.rows)

    def at(self, address: int) -> SourceLine | None:
        index = bisect_right(self.rows, address, key=lambda row: row[0])
        return self.rows[index - 1][1] if index else None


def read_lines(file: elf.ElfFile) -> LineTable:
    """The DWARF line tables of a linked file. Damaged ones are left out: the code is still good.

    What was inlined from a language's own library has the line that calls it.
    """
    sections = {file.name_of(section): section for section in file.sections}
    if b".debug_line" not in sections:
        return LineTable()
    strings = {
        form: file.contents(sections[name]) if name in sections else b""
        for form, name in (
            ("DW_FORM_line_strp", b".debug_line_str"),
            ("DW_FORM_strp", b".debug_str"),
        )
    }
    data, offset = file.contents(sections[b".debug_line"]), 0
    ends: list[tuple[int, SourceLine | None]] = []
    rows: list[tuple[int, SourceLine | None]] = []
    files: dict[int, list[str]] = {}
    while offset + _START.size <= len(data):
        length, version = _START.unpack_from(data, offset)
        try:
            table = _Unit(data[offset : offset + 4 + length], version, strings)
            unit, files[offset] = list(table.rows()), table.files
        except Exception:  # pyelftools has no one class for what bad input makes it raise
            break
        rows += [(address, line) for address, line, is_end in unit if not is_end]
        ends += [(address, None) for address, _, is_end in unit if is_end]
        offset += 4 + length
    lines = LineTable(ends + rows)  # a sequence may start where another ends
    if any(_LIBRARY.search(name) for names in files.values() for name in names):
        with suppress(Exception):
            return _at_callers(lines, file.data, files)
    return lines


def _at_callers(lines: LineTable, data: bytes, files: dict[int, list[str]]) -> LineTable:
    calls = [
        (call, SourceLine(name, call.line, call.column))
        for call in inlined_calls(data)
        if call.line and not _LIBRARY.search(name := files[call.table][call.file])
    ]
    edges = {address for call, _ in calls for address in (call.start, call.end)}
    addresses = sorted(edges.union(address for address, _ in lines.rows))
    own = [lines.at(address) for address in addresses]
    shown = own.copy()
    for call, caller in calls:
        for number in range(bisect_left(addresses, call.start), bisect_left(addresses, call.end)):
            if (line := own[number]) is None or _LIBRARY.search(line.file):
                shown[number] = caller
    return LineTable(zip(addresses, shown, strict=True))


class _Unit:
    """pyelftools finds line tables only through `.debug_info`, which assembled files lack."""

    def __init__(self, data: bytes, version: int, strings: dict[str, bytes]) -> None:
        from elftools.dwarf.structs import DWARFStructs

        self._structs: Any = DWARFStructs(True, 32, 8, version)
        self._stream, self._size = BytesIO(data), len(data)
        self._version, self._strings = version, strings
        self.files: list[str] = []

    def rows(self) -> Iterator[tuple[int, SourceLine | None, bool]]:
        from elftools.dwarf.lineprogram import LineProgram

        header, files = self._header()
        self.files = files
        start = self._stream.tell()
        program = LineProgram(header, self._stream, self._structs, start, self._size)
        for entry in program.get_entries():
            if state := entry.state:
                line = (
                    SourceLine(files[state.file], state.line, state.column) if state.line else None
                )
                yield state.address, line, state.end_sequence

    def _header(self) -> tuple[Any, list[str]]:
        if self._version >= 5:
            self._check_tables()
        self._stream.seek(0)
        header = self._structs.Dwarf_lineprog_header.parse_stream(self._stream)
        if self._version < 5:
            folders = [b"", *header.include_directory]
            files = [(0, b""), *((entry.dir_index, entry.name) for entry in header.file_entry)]
        else:
            paths = self._paths(header.directory_entry_format, header.directories)
            folders = [b"", *paths[1:]]  # the first is where the compiler ran
            paths = self._paths(header.file_name_entry_format, header.file_names)
            numbers = [entry.get("DW_LNCT_directory_index", 0) for entry in header.file_names]
            files = list(zip(numbers, paths, strict=True))
        joined = (posixpath.join(folders[folder], name) for folder, name in files)
        return header, [path.decode(errors="replace") for path in joined]

    def _check_tables(self) -> None:
        """Entries that take no bytes would keep pyelftools busy for as many as the file claims."""
        from elftools.dwarf.enums import ENUM_DW_FORM

        stream, number = self._stream, self._structs.Dwarf_uleb128("").parse_stream
        form_names = {code: name for name, code in ENUM_DW_FORM.items()}
        stream.seek(17)
        stream.seek(stream.read(1)[0] - 1, 1)  # past the lengths of the standard opcodes
        for _ in ("directories", "files"):
            forms = [(number(stream), number(stream))[1] for _ in range(stream.read(1)[0])]
            count = number(stream)
            if count > self._size:
                raise ValueError
            for form in forms * count:
                self._structs.Dwarf_dw_form[form_names[form]].parse_stream(stream)

    def _paths(self, layout: Any, entries: Any) -> list[bytes]:
        form = next(field.form for field in layout if field.content_type == "DW_LNCT_path")
        paths = [entry["DW_LNCT_path"] for entry in entries]
        if form == "DW_FORM_string":
            return paths
        return [elf.string_at(self._strings[form], offset) for offset in paths]
