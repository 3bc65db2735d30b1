"""Imports drylane's own modules by a short cut.

A compile imports over a hundred of them, and Python's general way of finding and reading each takes
a fifth of a small compile's time. This knows where they are, and reads the usual bytecode files
directly. Whatever is missing, stale or unusual is left to Python.
"""

from __future__ import annotations

import marshal
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec, SourceFileLoader
    from importlib.util import MAGIC_NUMBER
    from types import CodeType
else:  # the same, without importing importlib
    from _frozen_importlib import ModuleSpec
    from _frozen_importlib_external import MAGIC_NUMBER, SourceFileLoader

_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_BYTECODE_SUFFIX = f".{sys.implementation.cache_tag}.pyc"


class _Loader(SourceFileLoader):
    bytecode_path: str
    header: bytes
    """How the bytecode file starts if it was made from the source as it is now (PEP 552)."""

    def get_code(self, fullname: str) -> CodeType | None:
        try:
            file = os.open(self.bytecode_path, _READ_BYTES)
            try:
                data = os.read(file, os.fstat(file).st_size)
            finally:
                os.close(file)
        except OSError:
            return super().get_code(fullname)
        if not data.startswith(self.header):
            return super().get_code(fullname)
        code: CodeType = marshal.loads(data[len(self.header) :])
        return code


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not path or not name.startswith("drylane."):
            return None
        stem = name.rpartition(".")[2]
        if spec := _spec_at(name, path[0], stem):
            return spec
        package = f"{path[0]}{os.sep}{stem}"
        if spec := _spec_at(name, package, "__init__"):
            spec.submodule_search_locations = [package]
        return spec


def _spec_at(name: str, folder: str, stem: str) -> ModuleSpec | None:
    source = f"{folder}{os.sep}{stem}.py"
    try:
        status = os.stat(source)
    except OSError:
        return None
    loader = _Loader(name, source)
    loader.bytecode_path = f"{folder}{os.sep}__pycache__{os.sep}{stem}{_BYTECODE_SUFFIX}"
    stamp = (int(status.st_mtime) & 0xFFFFFFFF) << 32 | status.st_size << 64
    loader.header = MAGIC_NUMBER + stamp.to_bytes(12, "little")
    spec = ModuleSpec(name, loader, origin=source)
    spec.has_location = True
    spec.cached = loader.bytecode_path
    return spec


def install() -> None:
    if isinstance(__spec__.loader, SourceFileLoader) and not sys.pycache_prefix:
        sys.meta_path.insert(0, _Finder())
