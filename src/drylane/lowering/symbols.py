"""The functions and globals that lowering adds to a module."""

from __future__ import annotations

from collections.abc import Hashable

from drylane.ir.core import Operation
from drylane.ir.symbols import FreshNames, symbol_table


class Symbols:
    def __init__(self, module: Operation) -> None:
        self.source = symbol_table(module)
        """What the module had before, by name."""
        self.added: dict[str, Operation] = {}
        self.names: dict[Hashable, str] = {}
        """For rules that add a thing once: its name, under a key of their choice."""
        self.fresh_name = FreshNames(self.source, self.added)

    def add(self, op: Operation) -> None:
        self.added[op["sym_name"]] = op
