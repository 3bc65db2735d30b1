"""Checks an assembly file by assembling it for each chip."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.isa.expressions import Unresolved
from drylane.isa.program import Program, assemble_program, parse_defines
from drylane.isa.program.text import NotAssembled, Undecided
from drylane.objects.linker import undefined_symbols
from drylane.portability.findings import UNDECIDED, UNSUPPORTED, WARNING, FileFindings, Finding
from drylane.support.diagnostics import Diagnostic, DrylaneError, Source
from drylane.support.files import start_of
from drylane.target import Target

_DEFINE = "-D NAME=VALUE gives a symbol a value"


def check_assembly(
    source: Source,
    targets: Sequence[Target],
    wave: int | None,
    defines: Sequence[str],
    include_dirs: Sequence[str],
) -> FileFindings:
    symbols, findings = parse_defines(defines), FileFindings()

    def attempt(target: Target, size: int | None) -> tuple[Program, list[Finding]]:
        program = assemble_program(
            source, target, wave=size, include_dirs=include_dirs, defines=symbols
        )
        return program, _findings(program, source)

    for target in targets:
        program, found = attempt(target, target.wave if wave else None)
        if (
            not wave
            and not program.states_wave
            and len(target.chip.wave_sizes) > 1
            and _fails(found)
        ):
            other = attempt(target, 96 - program.target.wave)
            program, found = (program, found) if _fails(other[1]) else other
        findings.by_target[target], findings.waves[target] = found, program.target.wave
    return findings


def _fails(found: list[Finding]) -> bool:
    return any(finding.kind == UNSUPPORTED for finding in found)


def verdicts(program: Program) -> list[Finding]:
    """After a directive that could not be followed, a refusal may be only its consequence."""
    found, is_lost = [], False
    for diagnostic, cause in zip(program.diagnostics, program.refusals, strict=True):
        kind = WARNING if cause is None else UNSUPPORTED
        if cause and (is_lost or isinstance(cause, Unresolved | Undecided | NotAssembled)):
            kind, diagnostic.severity = UNDECIDED, "warning"
            diagnostic.message = f"not judged: {diagnostic.message}"
            is_lost |= diagnostic.excerpt.lstrip().startswith(".")
        found.append(Finding(kind, diagnostic))
    return found


def _findings(program: Program, source: Source) -> list[Finding]:
    found = verdicts(program)
    for finding, cause in zip(found, program.refusals, strict=True):
        if isinstance(cause, Unresolved) and "symbol" in cause.message:
            finding.diagnostic.notes += (_DEFINE,)
    if any(program.refusals):
        return found
    start = start_of(source.name)
    if not program.has_instructions:
        message = "not judged: the file has no instructions outside macros that it does not use"
        return [*found, Finding(UNDECIDED, Diagnostic(message, start, severity="warning"))]
    if missing := undefined_symbols(program.object_file()):
        message = f"not judged: the file does not define '{missing[0].decode(errors='replace')}'"
        return [*found, Finding(UNDECIDED, Diagnostic(message, start, [_DEFINE], "warning"))]
    try:
        program.code_object()
    except DrylaneError as error:
        found += [Finding(UNSUPPORTED, each) for each in error.located(start).diagnostics]
    return found
