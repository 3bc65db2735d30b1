"""Line tables, which lead from machine code back to the lines of the MLIR file."""

from __future__ import annotations

import os
from collections.abc import Callable

from drylane.ir.attributes import quoted
from drylane.ir.core import Operation
from drylane.support.diagnostics import Location

_WIDEST_COLUMN = 0xFFFF


class LineTables:
    def __init__(self, special_node: Callable[..., str], file_name: str) -> None:
        self._node = special_node
        self._file_name, self._file = file_name, self._file_node(file_name)
        # DWARF has no code for MLIR, and debuggers step through what claims to be C.
        self.unit = self._node(
            f'!DICompileUnit(language: DW_LANG_C, file: {self._file}, producer: "drylane", '
            "isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly)",
            "unit",
        )
        self._type = self._node(f"!DISubroutineType(types: {self._node('!{}')})")
        self._scope = self._scope_file = ""
        self._attachments: dict[Location, str] = {}

    def _file_node(self, file_name: str) -> str:
        # A debugger finds a relative path from the directory.
        is_relative = not os.path.isabs(file_name) and not file_name.startswith("<")
        directory = quoted(os.getcwd() if is_relative else "")
        # LLVM copies the name into comments of the assembly, where a line break would end one.
        name = quoted(file_name.replace("\n", "\\n").replace("\r", "\\r"))
        return self._node(f"!DIFile(filename: {name}, directory: {directory})")

    def enter(self, function: Operation) -> str:
        """Start a function, and return what its header needs."""
        line, file = _line(function.loc), self._file
        if line and function.loc.file != self._file_name:
            file = self._file_node(function.loc.file)
        self._scope_file = function.loc.file if line else self._file_name
        self._scope = self._node(
            f"!DISubprogram(name: {quoted(function['sym_name'])}, scope: {self._file}, "
            f"file: {file}, line: {line}, type: {self._type}, scopeLine: {line}, "
            f"spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: {self.unit})",
            function,
        )
        self._attachments = {}
        return f" !dbg {self._scope}"

    def at(self, op: Operation) -> str:
        """What ends an instruction that comes from `op`."""
        loc = op.loc
        if loc not in self._attachments:
            column = loc.column if loc.column <= _WIDEST_COLUMN else 0
            scope = self._scope
            if _line(loc) and loc.file != self._scope_file:  # Triton's ops stand in Python files
                file = self._file_node(loc.file)
                scope = self._node(
                    f"!DILexicalBlockFile(scope: {scope}, file: {file}, discriminator: 0)"
                )
            text = f"!DILocation(line: {_line(loc)}, column: {column}, scope: {scope})"
            self._attachments[loc] = f", !dbg {self._node(text)}"
        return self._attachments[loc]


def _line(loc: Location) -> int:
    """0 stands for code that comes from no line."""
    return loc.line if loc.source.text else 0
