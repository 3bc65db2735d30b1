"""Finds a matrix instruction by any of its names."""

from __future__ import annotations

from drylane.support.diagnostics import DrylaneError, nearest
from drylane.target import Target, chips_with
from drylane.target.builtins import BUILTINS, compiles
from drylane.target.matrix import MatrixInstruction, instructions_of, matrix_instructions
from drylane.target.requirements import any_of


def matrix_rows_named(name: str) -> list[MatrixInstruction]:
    """The instructions of any chip with this mnemonic, builtin, intrinsic or rocdl op."""
    key = _normalized(BUILTINS[name].intrinsic if name in BUILTINS else name)
    return [row for row in matrix_instructions() if key in map(_normalized, _spellings(row))]


def mnemonics_of(row: MatrixInstruction) -> list[str]:
    return list(dict.fromkeys(row.mnemonic(chip) for chip in chips_with(row.requires)))


def _spellings(row: MatrixInstruction) -> list[str]:
    return [row.name, *mnemonics_of(row)]


def _normalized(name: str) -> str:
    name = name.lower()
    for prefix in ("llvm.amdgcn.", "rocdl.", "v_"):
        name = name.removeprefix(prefix)
    return name.replace("_", "").replace(".", "")


def find_instruction(name: str, target: Target) -> MatrixInstruction:
    """The target's instruction of that name, or an error that says what it has."""
    rows = matrix_rows_named(name)
    usable = [row for row in rows if target.has(row.requires)]
    if usable and name in BUILTINS and not compiles(name, target):
        notes = target.why_not(BUILTINS[name].back_end_requires or "")
        raise DrylaneError(
            f"'{name}' is not available on {target} in wave{target.wave}", None, notes
        )
    if usable:
        return usable[0]
    offered = dict.fromkeys(row.mnemonic(target.chip) for row in instructions_of(target.chip))
    if not rows:
        every = (spelling for row in matrix_instructions() for spelling in _spellings(row))
        notes = nearest(name, offered) or nearest(name, dict.fromkeys(every))
        raise DrylaneError(f"unknown matrix instruction '{name}'", notes=notes)
    notes = target.why_not(any_of(*(row.requires for row in rows)))
    raise DrylaneError(
        f"'{name}' is not available on {target}", notes=notes + nearest(name, offered)
    )
