"""Imports a dialect's modules when they are first needed. Their names are the only index."""

from __future__ import annotations

import os
from functools import cache
from importlib import import_module

DIALECTS = "drylane.dialects"
"""Only ever imported by name, so that `ir` depends on no dialect."""


@cache
def import_family(package: str, name: str) -> None:
    """Import what `package` has of `name.py`, `name_*.py` and `name/*.py`."""
    for module in modules_of(package):
        if module.partition("_")[0] == name:
            for inner in modules_of(f"{package}.{module}"):
                import_module(f"{package}.{module}.{inner}")


@cache
def import_usual(package: str, name: str) -> list[str]:
    """Import `name` and the modules that it lists as USUAL, which most kernels need. Name them."""
    if name not in modules_of(package):
        return []
    outer = import_module(f"{package}.{name}")
    inner = [import_module(f".{each}", outer.__name__) for each in getattr(outer, "USUAL", ())]
    return [module.__name__ for module in (outer, *inner)]


@cache
def modules_of(package: str) -> list[str]:
    """Import a module, and list those inside it. `pkgutil` would import `inspect` for that."""
    folders = getattr(import_module(package), "__path__", ())
    names = (entry.removesuffix(".py") for folder in folders for entry in os.listdir(folder))
    return sorted(name for name in names if name.isidentifier() and name[0] != "_")
