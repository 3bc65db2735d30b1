"""Finds and reads the files of `.include` and `.incbin`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from drylane.isa.lexer import Refusal
from drylane.isa.program.text import Undecided, code_lines
from drylane.support import files
from drylane.support.diagnostics import DrylaneError, Source


class Includes:
    """Without `folders`, no file may be included."""

    def __init__(self, folders: Sequence[str | os.PathLike[str]] | None) -> None:
        self._folders = folders
        self._binaries: dict[str, bytes] = {}
        self._sources: dict[str, tuple[Source, list[str]]] = {}

    def read(self, name: str, inside: Source, at: int) -> tuple[Source, list[str], bool]:
        """The file, its lines of code, and whether this is the first time."""
        path = self._find(name, inside, at)
        key = os.path.realpath(path)
        if is_new := key not in self._sources:
            source = files.source_of(files.decode(_contents(path, at)), path)
            self._sources[key] = source, code_lines(source.text)
        return *self._sources[key], is_new

    def read_bytes(self, name: str, inside: Source, at: int) -> memoryview:
        path = os.path.realpath(self._find(name, inside, at))
        if path not in self._binaries:
            self._binaries[path] = _contents(path, at)
        return memoryview(self._binaries[path])

    def _find(self, name: str, inside: Source, at: int) -> str:
        if self._folders is None:
            raise Undecided("inline assembly cannot include a file", at)
        for folder in ("", *self._folders, os.path.dirname(inside.name)):
            path = os.path.join(folder, name)
            if os.path.isfile(path):  # a device or a pipe could keep us waiting
                return os.path.join(".", path) if path == "-" else path
        raise Undecided(f"cannot find the file '{name}'", at, ["name its folder with -I"])


def _contents(path: str, at: int) -> bytes:
    try:
        return files.read_bytes(path)
    except DrylaneError as error:
        raise Refusal(f"{path}: {error.diagnostics[0].message}", at) from None
