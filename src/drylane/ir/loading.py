"""Imports a dialect's modules when they are first needed. Their names are the only index."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module

DIALECTS = "drylane.dialects"
"""Only ever imported by name, so that `ir` depends on no dialect."""


@cache
def import_family(package: str, name: str) -> None:
    """Import what `package` has of `name.py`, `name_*.py` and `name/*.py`."""
    list(_family(package, name))


@cache
def import_usual(package: str, name: str) -> None:
    """Import `name` and the modules that it lists as USUAL, which most kernels need."""
    list(_usual(package, name))


def import_in_turn(package: str, name: str) -> Iterator[str]:
    """Import and name the family's modules, the usual ones first, until the caller stops."""
    yield from _usual(package, name)
    yield from _family(package, name)


def _usual(package: str, name: str) -> Iterator[str]:
    if name in modules_of(package):
        outer = import_module(f"{package}.{name}")
        yield outer.__name__
        for inner in getattr(outer, "USUAL", ()):
            yield import_module(f".{inner}", outer.__name__).__name__


def _family(package: str, name: str) -> Iterator[str]:
    for module in modules_of(package):
        if module.partition("_")[0] == name:
            for inner in modules_of(f"{package}.{module}"):
                yield import_module(f"{package}.{module}.{inner}").__name__


@cache
def modules_of(package: str) -> list[str]:
    """Import a module, and list those inside it. `pkgutil` would import `inspect` for that."""
    folders = getattr(import_module(package), "__path__", ())
    names = (entry.removesuffix(".py") for folder in folders for entry in os.listdir(folder))
    return sorted(name for name in names if name.isidentifier() and name[0] != "_")
