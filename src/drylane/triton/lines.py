"""From an address in a Triton kernel's code to its Python line."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from drylane.objects.loader import CodeObject
from drylane.support.diagnostics import Location
from drylane.support.files import place_in


class Places:
    """Triton's cache goes by a kernel's text, so its lines may name another copy of the file."""

    def __init__(self, code: CodeObject) -> None:
        self._code = code
        self.definition: Location | None = None
        """Of the kernel that is launched. An instruction without a line is said to be there."""

    def at(self, address: int) -> Location | None:
        line = self._code.lines.at(address)
        return place_in(self._today(line.file), line.line, line.column) if line else self.definition

    @cached_property
    def _first_file(self) -> str:
        """The kernel's, since its code starts with the line of its `def`."""
        entry = self._code.kernels[0].entry
        return next((line.file for at, line in self._code.lines.rows if line and at >= entry), "")

    def _today(self, file: str) -> str:
        if not self.definition:
            return file
        then, now, named = Path(self._first_file), Path(self.definition.file), Path(file)
        if named == then:
            return self.definition.file
        while then.name and then.name == now.name:  # up to the folder that has moved
            then, now = then.parent, now.parent
        moved = now / named.relative_to(then) if named.is_relative_to(then) else named
        return str(moved) if moved.is_file() else file
