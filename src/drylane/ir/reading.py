"""From MLIR text to verified IR."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.ir.parsing.parser import Parser
from drylane.ir.runtime import building_ir

if TYPE_CHECKING:
    from collections.abc import Container

    from drylane.ir.core import Operation
    from drylane.support.diagnostics import Diagnostic, Source


def read_module(
    source: Source, unknown_ops: str = "refuse", carried: Container[str] = ()
) -> tuple[Operation, list[Diagnostic]]:
    """The module, and the warnings about it. `Parser` describes the options."""
    with building_ir():
        parser = Parser(source, unknown_ops, carried)
        return parser.file(), parser.warnings
