"""Symbols: what a module defines, and what an op refers to."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Set
from typing import TYPE_CHECKING

from drylane.ir.props import Symbol
from drylane.ir.registry import find_spec
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.ir.core import Operation

_REFERRING: dict[str, list[str]] = {}


class FreshNames:
    """Makes names that `tables` lack, as upstream does. The caller enters each in one of them."""

    def __init__(self, *tables: Container[str]) -> None:
        self._tables = tables
        self._suffixes: dict[str, int] = {}

    def __call__(self, stem: str) -> str:
        name = stem
        while any(name in table for table in self._tables):
            self._suffixes[stem] = self._suffixes.get(stem, -1) + 1
            name = f"{stem}_{self._suffixes[stem]}"
        return name


def symbol_table(owner: Operation) -> dict[str, Operation]:
    table: dict[str, Operation] = {}
    for op in (op for region in owner.regions for block in region.blocks for op in block.ops):
        name = op.props.get("sym_name")
        if isinstance(name, str) and table.setdefault(name, op) is not op:
            note = f"the first definition is at {table[name].loc}"
            raise DrylaneError(f"the symbol '{name}' is defined twice", op.loc, [note])
    return table


def references(root: Operation) -> Iterator[tuple[Operation, str]]:
    """Each op in `root` that names a symbol, with the property that does."""
    for op in root.walk():
        names = _REFERRING.get(op.name)
        if names is None:
            kinds = find_spec(op.name).props.items()
            names = _REFERRING[op.name] = [name for name, kind in kinds if isinstance(kind, Symbol)]
        for name in names:
            if name in op.props:
                yield op, name


def reachable(roots: Iterable[Operation], table: Mapping[str, Operation]) -> Set[Operation]:
    """`roots`, and the ops of `table` that they refer to, directly or not, as they are met."""
    found = dict.fromkeys(roots)
    pending = list(found)
    while pending:
        for op, name in references(pending.pop()):
            symbol = table.get(op.props[name])
            if symbol is not None and symbol not in found:
                found[symbol] = None
                pending.append(symbol)
    return found.keys()
