"""Checks LLVM IR by compiling it for each chip."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.codegen.foreign_ir import ForeignIr
from drylane.driver.foreign import compile_module
from drylane.driver.request import Request
from drylane.llvmir.module import DATA_LAYOUTS
from drylane.portability.findings import UNDECIDED, UNSUPPORTED, WARNING, FileFindings, Finding
from drylane.support.diagnostics import Diagnostic, DrylaneError, Source
from drylane.support.files import start_of
from drylane.target import Target


def check_llvm_ir(source: Source, targets: Sequence[Target], wave: int | None) -> FileFindings:
    module, findings = ForeignIr(source, DATA_LAYOUTS[22]), FileFindings()
    for target in targets:
        try:
            findings.waves[target] = module.target(target.id, wave).wave
            found = _findings(module, target, wave)
        except DrylaneError as error:
            diagnostics = error.located(start_of(source.name)).diagnostics
            found = [Finding(UNSUPPORTED, diagnostic) for diagnostic in diagnostics]
        findings.by_target[target] = found
    return findings


def _findings(module: ForeignIr, target: Target, wave: int | None) -> list[Finding]:
    if not target.chip.has_backend:
        message = f"only LLVM can judge this, and it has no back end for {target.chip}"
        place = start_of(module.source.name)
        return [Finding(UNDECIDED, Diagnostic(message, place, severity="warning"))]
    code = compile_module(module, Request(target.id, wave=wave))
    return [Finding(WARNING, warning) for warning in code.warnings]
