"""Holds HIP, OpenCL or C source against the chips."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from drylane.portability.c_source.builtins import builtin_uses
from drylane.portability.c_source.inline_assembly import assembly_uses
from drylane.portability.c_source.preprocessor import Preprocessed, Project
from drylane.portability.c_source.reach import Compiled
from drylane.portability.c_source.shared_memory import lds_uses
from drylane.portability.c_source.uses import Code, Demand, Fault
from drylane.portability.findings import CONDITIONAL, UNDECIDED, UNSUPPORTED, FileFindings, Finding
from drylane.support.diagnostics import Diagnostic, DrylaneError, Source
from drylane.support.files import start_of
from drylane.target import Target

_MARKS_OF_C = {";", "}", "(", ","}


def check_c_source(source: Source, targets: Sequence[Target], project: Project) -> FileFindings:
    if "\0" in source.text:
        raise DrylaneError("this is a binary file, not source text", start_of(source.name))
    findings = FileFindings()
    passes: list[_Pass] = []
    for target in targets:
        match = next((earlier for earlier in passes if earlier.output.holds_for(target)), None)
        if match is None:
            passes.append(match := _Pass(Preprocessed(project, source, target), project.language))
            findings.notes += match.output.notes
        findings.by_target[target] = match.findings_for(target)
    return findings


class _Pass:
    """Serves all the chips for which preprocessing gives this output."""

    def __init__(self, output: Preprocessed, language: str) -> None:
        self.output = output
        self._code = code = Code([token.text for token in output.tokens], language)
        uses = [*builtin_uses(code), *assembly_uses(code), *lds_uses(code)]
        self._uses = sorted(uses, key=lambda use: (use.at, -use.compiled))
        self._demands = dict.fromkeys(use.demand for use in uses)
        self._by_faults: dict[str, list[Finding]] = {}
        if output.tokens and _MARKS_OF_C.isdisjoint(code.outline.words):
            message = "not judged: this is no C or C++, or is only a piece of a statement"
            place, notes = output.tokens[0].location, ["-x names the language"]
            output.findings.append(Finding(UNDECIDED, Diagnostic(message, place, notes, "warning")))

    def findings_for(self, target: Target) -> list[Finding]:
        faults = {demand: demand.faults(target) for demand in self._demands}
        if (key := repr(list(faults.values()))) not in self._by_faults:
            self._by_faults[key] = [*self.output.findings, *self._placed(faults)]
        return self._by_faults[key]

    def _placed(self, faults: dict[Demand, list[Fault]]) -> Iterator[Finding]:
        refused = set()
        for at, demand, compiled in self._uses:
            for kind, message, notes in () if at in refused else faults[demand]:
                if kind == UNSUPPORTED and compiled is Compiled.SURELY:
                    refused.add(at)
                elif kind == UNSUPPORTED:
                    message += f" (conditional: in {self._code.reach.why_not_surely(at)})"
                    kind = UNDECIDED if compiled is Compiled.MAYBE else CONDITIONAL
                elif compiled is Compiled.NEVER:
                    continue
                severity = "error" if kind == UNSUPPORTED else "warning"
                location = self.output.tokens[at].location
                yield Finding(kind, Diagnostic(message, location, notes, severity))
