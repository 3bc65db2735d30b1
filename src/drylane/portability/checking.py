"""Checks files of any language against many chips at once."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any

from drylane.frontend.kinds import Input, Kind, Readable, as_input
from drylane.portability.findings import (
    UNSUPPORTED,
    CheckReport,
    CheckResult,
    ChipResult,
    FileFindings,
    Finding,
)
from drylane.support.diagnostics import Diagnostic, DrylaneError, Source, listed
from drylane.target import CHIPS, Target

LANGUAGES = {
    "mlir": Kind.MLIR,
    "llvm": Kind.LLVM_IR,
    "hip": Kind.HIP,
    "opencl": Kind.OPENCL,
    "c": Kind.C,
    "asm": Kind.ASSEMBLY,
}


def check(
    source: Readable | Iterable[Readable],
    chipset: str | Iterable[str] | None = None,
    *,
    wave: int | None = None,
    language: str | None = None,
    defines: Iterable[str] = (),
    include_dirs: Iterable[str | os.PathLike[str]] = (),
) -> CheckReport:
    """Say for each chip whether the source is `ok`, `emulated`, `undecided` or `unsupported`.

    `source` is a Path, text as a str, or several of either. `chipset` has names, or one str with
    commas between them, and is every chip by default. `language` is mlir, llvm, hip, opencl, c or
    asm, and by default follows from the file's name or text. `defines` (`NAME` or `NAME=VALUE`) and
    `include_dirs` are the preprocessor's -D and -I.
    """
    sources = [as_input(one) for one in _one_or_many(source)]
    chipsets = None if chipset is None else _strings(chipset)
    options = wave, language, _strings(defines), _strings(include_dirs)
    return check_sources(sources, chipsets, *options).report()


def check_sources(
    sources: Sequence[Input],
    chipsets: Iterable[str] | None,
    wave: int | None,
    language: str | None,
    defines: Sequence[str],
    include_dirs: Sequence[str],
) -> CheckResult:
    """`check`, with the diagnostics whole."""
    if not sources:
        raise DrylaneError("there is no source to check")
    if language not in (None, *LANGUAGES):
        raise DrylaneError(f"the language must be {listed(LANGUAGES, 'or')}, not {language!r}")
    if wave not in (None, 32, 64):
        raise DrylaneError(f"the wave size must be 32 or 64, not {wave!r}")
    names = list(CHIPS) if chipsets is None else _chip_names(chipsets)
    chips = {name: _before_reading(name, wave, sources[0]) for name in names}
    targets = list(dict.fromkeys(each.target for each in chips.values() if not each.findings))
    notes = [
        Diagnostic(target.chip.no_backend_reason, severity="note")
        for target in targets
        if chipsets is not None and not target.chip.has_backend
    ]
    for source in sources:
        if language and not source.data:
            source = Input(source, LANGUAGES[language])
        found = _check_source(source, targets, wave, defines, include_dirs)
        notes += found.notes
        for result in chips.values():
            result.findings += found.by_target.get(result.target, ())
            result.wave = found.waves.get(result.target, result.wave)
    for result in chips.values():  # a header may come in by several files
        result.findings = [*{_place(f.diagnostic): f for f in result.findings}.values()]
    return CheckResult(chips, list({_place(note): note for note in notes}.values()))


def _one_or_many(value: object) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray | memoryview):
        return list(value)
    return [value]


def _strings(value: object) -> list[str]:
    items = _one_or_many(value)
    for item in items:
        if not isinstance(item, str | os.PathLike):
            raise DrylaneError(f"expected a str, not {type(item).__name__}")
    return list(map(os.fspath, items))


def _chip_names(chipsets: Iterable[str]) -> list[str]:
    names = [name.strip() for names in chipsets for name in names.split(",") if name.strip()]
    if not names:
        raise DrylaneError("the list of chipsets is empty")
    return names


def _before_reading(name: str, wave: int | None, source: Source) -> ChipResult:
    """A chip without the wave size is unsupported before anything is read."""
    target = Target.parse_real(name)
    try:
        target = Target.parse(name, wave)
    except DrylaneError as error:
        (diagnostic,) = error.located(source.at(source.first_line)).diagnostics
        diagnostic.excerpt = ""
        return ChipResult(target, wave or target.wave, [Finding(UNSUPPORTED, diagnostic)])
    return ChipResult(target, target.wave, [])


def _place(diagnostic: Diagnostic) -> tuple[object, ...]:
    return diagnostic.file, diagnostic.line, diagnostic.column, diagnostic.message


def _check_source(
    source: Input,
    targets: Sequence[Target],
    wave: int | None,
    defines: Sequence[str],
    include_dirs: Sequence[str],
) -> FileFindings:
    source.expect("check", *LANGUAGES.values())
    # Each checker is imported only for its language: they share little, and start-up counts.
    if source.kind is Kind.MLIR:
        from drylane.portability.mlir import check_mlir

        return check_mlir(source, targets, wave)
    if source.kind is Kind.LLVM_IR:
        from drylane.portability.llvm_ir import check_llvm_ir

        return check_llvm_ir(source, targets, wave)
    if source.kind is Kind.ASSEMBLY:
        from drylane.portability.assembly import check_assembly

        return check_assembly(source, targets, wave, defines, include_dirs)

    from drylane.portability.c_source.checking import check_c_source
    from drylane.portability.c_source.preprocessor import Project

    return check_c_source(source, targets, Project(source.kind.name.lower(), defines, include_dirs))
