"""Checks MLIR by lowering it, once for each group of chips that answer the lowering alike."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from drylane.diagnostics import Diagnostic, DrylaneError, Source
from drylane.frontend.unit import Unit
from drylane.ir.runtime import busy
from drylane.lowering.options import Options
from drylane.lowering.verdicts import Reason, Verdict
from drylane.pipeline import load, lower
from drylane.portability.findings import UNSUPPORTED, Finding, Findings
from drylane.target import Target


def check_mlir(source: Source, targets: Sequence[Target], wave: int | None) -> Findings:
    """Where `wave` is None, the file may ask for a size other than a chip's default."""
    with busy():
        unit = load(source)
        findings = Findings(notes=list(unit.warnings))
        lowerings: list[tuple[Verdict, list[Reason]]] = []
        for asked in targets:
            found: list[Finding] = []
            target = asked
            try:
                target = unit.target_for(asked.id, wave)
            except DrylaneError as error:  # the other reasons are still worth knowing
                found += _refusals(error)
            try:
                found += _findings(_reasons(unit, target, lowerings), target)
            except DrylaneError as error:
                found += _refusals(error)
            findings.by_target[asked], findings.waves[asked] = found, target.wave
    return findings


def _refusals(error: DrylaneError) -> list[Finding]:
    return [Finding(UNSUPPORTED, diagnostic) for diagnostic in error.diagnostics]


def _reasons(
    unit: Unit, target: Target, lowerings: list[tuple[Verdict, list[Reason]]]
) -> list[Reason]:
    for verdict, reasons in reversed(lowerings):  # neighbours are most alike
        if verdict.holds_for(target):
            return reasons
    verdict = lower(unit, target, Options(will_link=True)).verdict
    lowerings.append((verdict, verdict.reasons))
    return lowerings[-1][1]


def _findings(reasons: list[Reason], target: Target) -> Iterator[Finding]:
    """An unrolled kernel repeats one refusal hundreds of times, so each is put in words once."""
    worded: dict[tuple[str, str], Diagnostic] = {}
    for reason in reasons:
        key = reason.message, reason.needs
        if key not in worded:
            worded[key] = reason.diagnostic(target)
        model = worded[key]
        diagnostic = Diagnostic(model.message, reason.location, model.notes, model.severity)
        yield Finding(reason.kind, diagnostic)
