"""LLVM's assembly text. llvmlite cannot parse it, so with inline assembly we assemble it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from drylane.support.diagnostics import DrylaneError, Source

if TYPE_CHECKING:
    from drylane.target import Target

QUOTED = "the line is: "
_NAME = rb'("(?:[^"\\\n]|\\.)*"|[\w.$]+)'
_REFERENCE = re.compile(rb", " + _NAME + rb"@(?:gotpcrel|rel32|rel64|abs32|abs64)")
_DEFINITION = re.compile(rb"^(?:\t\.(?:set|comm) *\t?)?" + _NAME + rb"(?::|,| = )", re.MULTILINE)
_FILE = "<LLVM's assembly>"


def undefined_symbols(assembly: bytes) -> list[bytes]:
    missing = set(_REFERENCE.findall(assembly)) - set(_DEFINITION.findall(assembly))
    return sorted(name.strip(b'"') for name in missing)


def assemble(assembly: bytes, target: Target) -> tuple[bytes, list[str]]:
    """The object file, and warnings. An error has no place, but quotes its line in a note."""
    from drylane.isa.program import assemble_program

    source = Source(_FILE, assembly.decode(errors="surrogateescape"))
    program = assemble_program(source, target, wave=target.wave, include_dirs=None)
    for found in program.diagnostics:
        if found.severity == "error":
            notes = [QUOTED + found.excerpt.strip(), *(n for n in found.notes if _FILE not in n)]
            raise DrylaneError(f"cannot assemble the inline assembly: {found.message}", notes=notes)
    return program.object_file(), [
        f"inline assembly: {found.message}" for found in program.warnings
    ]
