"""Finds drylane's own modules without a search.

A compile imports some 130 of them, and Python's general finders take a tenth of a small one's time.
Loading is left to Python's own loader, with its bytecode cache.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from typing import Any

_OWN_SPEC: Any = __spec__  # its classes spare importing importlib


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not path or not name.startswith("drylane."):
            return None
        file = f"{path[0]}{os.sep}{name.rpartition('.')[2]}.py"
        if not os.access(file, os.F_OK):  # a package, which Python finds
            return None
        spec: ModuleSpec = type(_OWN_SPEC)(name, type(_OWN_SPEC.loader)(name, file), origin=file)
        spec.has_location = True
        spec.cached = ""  # the loader works the path out anyway
        return spec


def install() -> None:
    if type(_OWN_SPEC.loader).__name__ == "SourceFileLoader":
        sys.meta_path.insert(0, _Finder())
