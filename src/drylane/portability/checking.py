"""Checks files of any language against many chips at once."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from drylane.diagnostics import Diagnostic, DrylaneError, Source, listed
from drylane.files import as_source, start_of
from drylane.portability.findings import (
    UNSUPPORTED,
    WARNING,
    Finding,
    Findings,
    Judged,
    Outcome,
    Report,
)
from drylane.target import CHIPS, NO_CHIP, Target

Input = str | os.PathLike[str] | Source

# hipcc compiles C++ as HIP, and a header is most likely of HIP too.
SUFFIXES = {
    "mlir": ".mlir",
    "hip": ".hip .cu .cuh .cpp .cc .cxx .c++ .hpp .hh .hxx .h .inc .inl .ipp",
    "opencl": ".cl .clcpp .clh",
    "c": ".c",
    "asm": ".s .asm",
}
# For text without a telling name, the first of these that occurs in it decides.
_SIGNS = {
    "mlir": r"^[ \t]*\"?(module|(builtin|gpu|func|llvm)\.(module|func))\b",
    "opencl": r"\b(__kernel|kernel void|__global)\b",
    "hip": r"__builtin_amdgcn_|__global__|__device__|^[ \t]*#[ \t]*(include|define|if|ifn?def)\b",
    "asm": r"^[ \t]*(t?buffer_\w+|s_endpgm|\.amdgcn_target)\b",
}


def check(
    source: Input | Iterable[Input],
    chipset: str | Iterable[str] | None = None,
    *,
    wave: int | None = None,
    language: str | None = None,
    defines: Iterable[str] = (),
    include_dirs: Iterable[str | os.PathLike[str]] = (),
) -> Report:
    """Say for each chip whether the source is `ok`, `emulated` or `unsupported` there, and why.

    `source` is a Path, text as a str, or several of either. `chipset` has names, or one str with
    commas between them, and is every chip by default. `language` is mlir, hip, opencl, c or asm,
    and by default follows from the file's name or text. `defines` (`NAME` or `NAME=VALUE`) and
    `include_dirs` are the preprocessor's -D and -I.
    """
    sources = [as_source(one) for one in _one_or_many(source)]
    chipsets = None if chipset is None else _strings(chipset)
    return judge(
        sources, chipsets, wave, language, _strings(defines), _strings(include_dirs)
    ).report()


def judge(
    sources: Sequence[Source],
    chipsets: Iterable[str] | None,
    wave: int | None,
    language: str | None,
    defines: Sequence[str],
    include_dirs: Sequence[str],
) -> Outcome:
    if not sources:
        raise DrylaneError("there is no source to check")
    if language not in (None, *SUFFIXES):
        raise DrylaneError(f"the language must be {listed(SUFFIXES, 'or')}, not {language!r}")
    if wave not in (None, 32, 64):
        raise DrylaneError(f"the wave size must be 32 or 64, not {wave!r}")
    names = list(CHIPS) if chipsets is None else _split(chipsets)
    chips = {name: _start(name, wave, sources[0]) for name in names}
    targets = list(dict.fromkeys(j.target for j in chips.values() if not j.findings))
    notes = [
        Diagnostic(target.chip.no_backend_reason, severity="note")
        for target in targets
        if chipsets is not None and not target.chip.has_backend
    ]
    for source in sources:
        own_language = language or _language_of(source)
        found = _check_one(source, own_language, targets, wave, defines, include_dirs)
        notes += found.notes
        for judged in chips.values():
            judged.findings += found.by_target.get(judged.target, ())
            judged.wave = found.waves.get(judged.target, judged.wave)
    for judged in chips.values():  # a header may come in by several files
        judged.findings = [*{_place(f.diagnostic): f for f in judged.findings}.values()]
    return Outcome(chips, list({_place(note): note for note in notes}.values()))


def _one_or_many(value: object) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [value]


def _strings(value: object) -> list[str]:
    items = _one_or_many(value)
    for item in items:
        if not isinstance(item, str | os.PathLike):
            raise DrylaneError(f"expected a str, not {type(item).__name__}")
    return list(map(os.fspath, items))


def _split(chipsets: Iterable[str]) -> list[str]:
    names = [name.strip() for names in chipsets for name in names.split(",") if name.strip()]
    if not names:
        raise DrylaneError("the list of chipsets is empty")
    return names


def _start(name: str, wave: int | None, source: Source) -> Judged:
    """A chip without the wave size is unsupported before anything is read."""
    target = Target.parse(name)
    if target.chip is NO_CHIP:
        raise DrylaneError(NO_CHIP.no_backend_reason)
    try:
        target = Target.parse(name, wave)
    except DrylaneError as error:
        (diagnostic,) = error.located(source.at(source.first_line)).diagnostics
        diagnostic.excerpt = ""
        return Judged(target, wave or target.wave, [Finding(UNSUPPORTED, diagnostic)])
    return Judged(target, target.wave, [])


def _place(diagnostic: Diagnostic) -> tuple[object, ...]:
    return diagnostic.file, diagnostic.line, diagnostic.column, diagnostic.message


def _language_of(source: Source) -> str:
    suffix = os.path.splitext(source.name)[1].lower()
    for language, suffixes in SUFFIXES.items():
        if suffix in suffixes.split():
            return language
    found = (name for name, sign in _SIGNS.items() if re.search(sign, source.text, re.MULTILINE))
    return next(found, "mlir")


def _check_one(
    source: Source,
    language: str,
    targets: Sequence[Target],
    wave: int | None,
    defines: Sequence[str],
    include_dirs: Sequence[str],
) -> Findings:
    if language == "mlir":
        from drylane.portability.mlir import check_mlir

        return check_mlir(source, targets, wave)
    if language == "asm":
        return _check_assembly(source, targets)

    from drylane.portability.c_source.builtins import check_builtins
    from drylane.portability.c_source.preprocessor import Project

    return check_builtins(source, targets, Project(language, defines, include_dirs))


def _check_assembly(source: Source, targets: Sequence[Target]) -> Findings:
    from drylane.isa.survey import survey

    found = survey(source, dict.fromkeys(target.chip for target in targets))
    findings = Findings(notes=list(found.unjudged))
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
