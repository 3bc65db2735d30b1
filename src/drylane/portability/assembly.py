"""Checks the buffer instructions of an assembly file."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.isa.survey import survey
from drylane.portability.findings import UNSUPPORTED, WARNING, FileFindings, Finding
from drylane.support.diagnostics import Diagnostic, Source
from drylane.support.files import start_of
from drylane.target import Target


def check_assembly(source: Source, targets: Sequence[Target]) -> FileFindings:
    found = survey(source, dict.fromkeys(target.chip for target in targets))
    findings = FileFindings(notes=list(found.unjudged))
    for target in targets:
        findings.by_target[target] = [
            *(Finding(UNSUPPORTED, diagnostic) for diagnostic in found.refused[target.chip]),
            *(Finding(WARNING, diagnostic) for diagnostic in found.warnings[target.chip]),
        ]
    if found.other or not found.judged:
        message = (
            f"only buffer instructions are judged: {found.judged} of those, and {found.other} "
            "other instructions that were passed over"
        )
        findings.notes.append(Diagnostic(message, start_of(source.name), severity="note"))
    return findings
