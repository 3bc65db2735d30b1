"""Holds each use of a builtin against the chips."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from drylane.portability.c_source.preprocessor import Preprocessed, Project
from drylane.portability.c_source.uses import Use, uses_in
from drylane.portability.findings import CONDITIONAL, UNSUPPORTED, FileFindings, Finding
from drylane.support.diagnostics import Diagnostic, DrylaneError, Source, nearest
from drylane.support.files import start_of
from drylane.target import Target
from drylane.target.builtins import (
    BUILTINS,
    DECIDING_ARGUMENTS,
    PREFIX,
    argument_requires,
    back_end_selects,
    chips_compiling,
    clang_accepts,
    compiles,
)
from drylane.target.wording import COMPILES_FOR, describe_chips, needs_note, other_wave_note


def check_builtins(source: Source, targets: Sequence[Target], project: Project) -> FileFindings:
    if "\0" in source.text:
        raise DrylaneError("this is a binary file, not source text", start_of(source.name))
    findings = FileFindings()
    passes: list[_Pass] = []
    for target in targets:
        match = next((earlier for earlier in passes if earlier.output.holds_for(target)), None)
        if match is None:
            passes.append(match := _Pass(Preprocessed(project, source, target)))
            findings.notes += match.output.notes
        findings.by_target[target] = match.findings_for(target)
    return findings


class _Pass:
    """Serves all the chips for which preprocessing gives this output."""

    def __init__(self, output: Preprocessed) -> None:
        self.output = output
        self._uses = uses_in(output.tokens)
        self._forms = {(use.name.text, use.constant) for use in self._uses}
        self._by_faults: dict[str, list[Finding]] = {}

    def findings_for(self, target: Target) -> list[Finding]:
        faults = {
            (name, constant): _fault(name, target) or _argument_fault(name, constant, target)
            for name, constant in self._forms
        }
        if (key := repr(faults)) not in self._by_faults:
            found = [
                Finding(UNSUPPORTED if error.severity == "error" else CONDITIONAL, error)
                for error in self.output.errors
            ]
            for use in self._uses:
                if fault := faults[use.name.text, use.constant]:
                    found.append(_finding(use, *fault))
            self._by_faults[key] = found
        return self._by_faults[key]


def _finding(use: Use, message: str, notes: list[str]) -> Finding:
    if not use.context:
        return Finding(UNSUPPORTED, Diagnostic(message, use.name.location, notes))
    message += f" (conditional: in {use.context})"
    return Finding(CONDITIONAL, Diagnostic(message, use.name.location, notes, "warning"))


def _fault(name: str, target: Target) -> tuple[str, list[str]] | None:
    if name not in BUILTINS:
        return f"use of unknown builtin '{name}'", _nearest_builtins(name)
    builtin, chip = BUILTINS[name], target.chip
    if not clang_accepts(name, target):
        message = f"'{name}' needs target feature {builtin.clang_requires}"
        notes = [_where_it_compiles(name)]
    elif not back_end_selects(name, target):
        message = f"clang accepts '{name}' on {chip}, but the back end cannot select it"
        notes = [_where_it_compiles(name)]
        if builtin.back_end_requires is not None:
            notes = [needs_note(builtin.back_end_requires)]
    else:
        return None
    waves = (wave for wave in chip.wave_sizes if compiles(name, Target(chip, wave)))
    return message, notes + [other_wave_note(chip, wave) for wave in waves]


def _argument_fault(name: str, value: int | None, target: Target) -> tuple[str, list[str]] | None:
    needed = "" if value is None else argument_requires(name, value)
    if needed is not None and target.has(needed):
        return None
    position = DECIDING_ARGUMENTS[name][0] + 1
    message = f"'{name}' does not take {value} ({value:#x}) as argument {position} on {target.chip}"
    return message, ["no chip takes it"] if needed is None else target.why_not(needed)


@cache
def _where_it_compiles(name: str) -> str:
    return COMPILES_FOR + describe_chips(chips_compiling(name))


@cache
def _nearest_builtins(name: str) -> list[str]:
    return nearest(name, BUILTINS, PREFIX)
