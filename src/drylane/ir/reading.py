"""From MLIR text to verified IR."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.ir.runtime import building_ir
from drylane.ir.text.parser import Parser
from drylane.support.diagnostics import DrylaneError
from drylane.support.files import start_of

if TYPE_CHECKING:
    from collections.abc import Container

    from drylane.ir.core import Operation
    from drylane.support.diagnostics import Diagnostic, Source

# By how it starts: what a file is instead of MLIR text, and what to do with it.
_OTHER_FORMATS = {
    "ML\udcefR": (
        "MLIR bytecode",
        "`mlir-opt FILE -o FILE.mlir`, of the release that wrote it, turns it into text",
    ),
    "\x7fELF": ("a compiled object", "`drylane inspect` reads a code object"),
    "__CLANG_OFFLOAD_BUNDLE__": ("a bundle of code objects", "`drylane inspect` reads it"),
    "BC\udcc0\udcde": ("LLVM bitcode", "`mlir-translate --import-llvm` turns it into MLIR"),
    "; ModuleID": ("LLVM IR", "`mlir-translate --import-llvm` turns it into MLIR"),
    "\x1f\udc8b": ("a compressed file", "unpack it with gunzip"),
}


def read_module(
    source: Source, unknown_ops: str = "refuse", carried: Container[str] = ()
) -> tuple[Operation, list[Diagnostic]]:
    """The module, and the warnings about it. `Parser` describes the options."""
    for magic, (what, note) in _OTHER_FORMATS.items():
        if source.text.startswith(magic):
            message = f"this is {what}; drylane reads only MLIR text"
            raise DrylaneError(message, start_of(source.name), [note])
    with building_ir():
        parser = Parser(source, unknown_ops, carried)
        return parser.file(), parser.warnings
