"""Chooses the target, and reads a file as often as it takes for its sizes to settle."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from drylane.isa import expressions
from drylane.isa.encoding import encoder
from drylane.isa.lexer import Refusal
from drylane.isa.program import targets
from drylane.isa.program.assembler import Assembler
from drylane.isa.program.includes import Includes
from drylane.isa.program.reader import Reader
from drylane.isa.program.result import Program
from drylane.isa.program.text import Log, code_lines
from drylane.isa.program.unit import Unit
from drylane.support import files
from drylane.support.diagnostics import DrylaneError, Source
from drylane.target import Target

_MOST_ERRORS = 50
_MOST_PASSES = 12


def assemble_program(
    source: Source,
    target: Target | None = None,
    *,
    wave: int | None = None,
    version: int = 6,
    changes: tuple[str, ...] = (),
    include_dirs: Sequence[str | os.PathLike[str]] | None = (),
    defines: Mapping[str, int] | None = None,
    listing: bool = False,
) -> Program:
    """A bad line is reported in the result, not raised. With `listing`, every one of them is.

    The file's own `.amdgcn_target` stands in for `target`, and its kernels' wave size for `wave`.
    `.amdhsa_code_object_version` overrides `version`.
    `changes` are features as for `-mattr`. With `include_dirs` None, no file may be included.
    """
    lines = code_lines(source.text)
    code = "\n".join(lines)
    target = _target_for(source, code, target)
    stated = targets.stated_wave(code)
    size = wave or (stated if stated and stated in target.chip.wave_sizes else target.wave)
    includes = Includes(include_dirs)
    guesses: list[int] = []
    for passes in range(1, _MOST_PASSES + 1):
        target = Target(target.chip, size, target.sramecc, target.xnack)
        unit = Unit(target, includes, Log(None if listing else _MOST_ERRORS), guesses)
        unit.version = version
        assembler = Assembler(unit, encoder(target.chip.name, size, changes), listing)
        for name, value in (defines or {}).items():
            unit.symbols.assign(name, expressions.wrapped(value))
        is_whole = Reader(assembler, unit.symbols, includes, unit.log).read(source, lines)
        if not wave and passes == 1 and unit.waves == {96 - size} <= {*target.chip.wave_sizes}:
            size = 96 - size  # it was stated through a macro or in an included file
        elif not is_whole or not (guesses := assembler.better_guesses(passes == _MOST_PASSES)):
            break
    if is_whole:
        assembler.finish()
    unit.waves.update([stated] if stated else [])
    return Program(unit, assembler.encoder, assembler.listing.lines if assembler.listing else [])


def _target_for(source: Source, code: str, given: Target | None) -> Target:
    found = targets.stated_target(code)
    if found is None:
        if given:
            return given
        note = "give --chipset, or an .amdgcn_target in the file"
        raise DrylaneError("no chip is named", files.start_of(source.name), [note])
    try:
        stated = targets.parse_target(found[0])
    except Refusal as refusal:
        if given:  # the directive is refused in its turn
            return given
        line = source.first_line + code.count("\n", 0, found[1])
        raise DrylaneError(refusal.message, source.at(line), refusal.notes) from None
    return targets.narrowed(given, stated) if given else stated
