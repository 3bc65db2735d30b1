"""From MLIR text to verified IR."""

from __future__ import annotations

import drylane.dialects  # noqa: F401  (it tells the parser where each dialect is declared)
from drylane.diagnostics import DrylaneError, Location
from drylane.files import as_source
from drylane.ir.parser import Parser
from drylane.ir.runtime import busy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike

    from drylane.diagnostics import Diagnostic, Source
    from drylane.ir.core import Operation

_BYTECODE_MAGIC = "ML\udcefR"


def parse(
    source: str | PathLike[str] | Source, *, allow_unregistered_dialects: bool = False
) -> Operation:
    """Read and verify MLIR, from a `Path` or from text, and return its module."""
    return read_module(as_source(source), "generic" if allow_unregistered_dialects else "refuse")[0]


def read_module(source: Source, unknown_ops: str = "refuse") -> tuple[Operation, list[Diagnostic]]:
    """The module, and the warnings about it. `Parser` describes `unknown_ops`."""
    if source.text.startswith(_BYTECODE_MAGIC):
        note = "`mlir-opt FILE -o FILE.mlir`, of the release that wrote it, turns it into text"
        error = DrylaneError(
            "this is MLIR bytecode; drylane reads only text", Location(source), [note]
        )
        error.diagnostics[0].excerpt = ""
        raise error
    with busy():
        parser = Parser(source, unknown_ops)
        return parser.file(), parser.warnings
