"""What a check found for each chip, and its form as JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from drylane.support.diagnostics import Diagnostic
from drylane.target import Target
from drylane.target.wording import NEEDS

# From the best to the worst. A chip is undecided where something that matters was not judged.
STATUSES = OK, EMULATED, UNDECIDED, UNSUPPORTED = "ok", "emulated", "undecided", "unsupported"
# These kinds of reason leave a chip's status as it is.
CONDITIONAL, WARNING = "conditional", "warning"


class Finding(NamedTuple):
    """`kind` is a status other than `OK`, or `CONDITIONAL` or `WARNING`."""

    kind: str
    diagnostic: Diagnostic


@dataclass
class FileFindings:
    """What was found in one file. `notes` leave every status as it is."""

    by_target: dict[Target, list[Finding]] = field(default_factory=dict)
    notes: list[Diagnostic] = field(default_factory=list)
    waves: dict[Target, int] = field(default_factory=dict)
    """The wave size that a target was judged in, where the file has a say."""


class ReasonReport(TypedDict):
    kind: str
    file: str
    line: int
    column: int
    message: str
    notes: list[str]


class ChipReport(TypedDict):
    status: str
    wave: int
    reasons: list[ReasonReport]


class CheckReport(TypedDict):
    """What `drylane check --json` prints. `chips` is keyed by the names as they were given."""

    chips: dict[str, ChipReport]
    notes: list[ReasonReport]


@dataclass
class ChipResult:
    """`wave` is the size that it was judged in, which `target` may lack."""

    target: Target
    wave: int
    findings: list[Finding]

    @property
    def status(self) -> str:
        kinds = {finding.kind for finding in self.findings}
        return next((kind for kind in reversed(STATUSES) if kind in kinds), OK)


class CheckResult(NamedTuple):
    """The results for all files, by the chips' names as they were given."""

    chips: dict[str, ChipResult]
    notes: list[Diagnostic]

    def report(self) -> CheckReport:
        chips = {
            name: ChipReport(
                status=result.status,
                wave=result.wave,
                reasons=[_reason(*finding) for finding in result.findings],
            )
            for name, result in self.chips.items()
        }
        return CheckReport(chips=chips, notes=[_reason("note", note) for note in self.notes])


def _reason(kind: str, found: Diagnostic) -> ReasonReport:
    message, notes = found.message, list(found.notes)
    if notes and notes[0].startswith(NEEDS):  # so that the message names the feature
        message = f"{message}: {notes.pop(0)}"
    return ReasonReport(
        kind=kind,
        file=found.file,
        line=found.line,
        column=found.column,
        message=message,
        notes=notes,
    )
