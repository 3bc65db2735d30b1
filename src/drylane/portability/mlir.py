"""Checks MLIR by lowering it, once for each group of chips that answer the lowering alike."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from drylane.dialects.gpu.kernels import is_kernel
from drylane.dialects.intrinsics import integer_of
from drylane.dialects.llvm_types import STRUCTURED_BUFFER, leaves, pointer, size_and_alignment
from drylane.frontend.pipeline import load, lower
from drylane.frontend.unit import Unit
from drylane.ir import Operation
from drylane.ir.runtime import building_ir
from drylane.ir.types import Type
from drylane.llvmir import translate
from drylane.lowering.options import Options
from drylane.lowering.verdicts import Reason, Verdict
from drylane.portability.findings import UNDECIDED, UNSUPPORTED, FileFindings, Finding
from drylane.support.diagnostics import Diagnostic, DrylaneError, Source
from drylane.target import Target

_STACK_THAT_FITS_ANYWHERE = 32 << 10
_INTRINSICS = ("llvm.intr.", "llvm.call_intrinsic")


def check_mlir(source: Source, targets: Sequence[Target], wave: int | None) -> FileFindings:
    """Where `wave` is None, the file may ask for a size other than a chip's default."""
    with building_ir():
        unit = load(source)
        lowerings = _Lowerings(unit)
        findings = FileFindings(notes=list(unit.warnings))
        for asked in targets:
            found: list[Finding] = []
            target = asked
            try:
                target = unit.target_for(asked.id, wave)
            except DrylaneError as error:  # the other reasons are still worth knowing
                found += _refusals(error)
            try:
                found.extend(lowerings.findings_for(target))
            except DrylaneError as error:
                found += _refusals(error)
            findings.by_target[asked], findings.waves[asked] = found, target.wave
    return findings


class _Lowering(NamedTuple):
    verdict: Verdict
    reasons: list[tuple[Reason, Diagnostic]]
    """Each with a diagnostic that has its place but no words yet."""
    for_llvm: Operation | None


class _Lowerings:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._done: list[_Lowering] = []
        self._has_translated = False

    def findings_for(self, target: Target) -> Iterator[Finding]:
        earlier = (done for done in reversed(self._done) if done.verdict.holds_for(target))
        lowering = next(earlier, None) or self._lower(target)
        yield from _in_words(lowering.reasons, target)
        if lowering.for_llvm and not target.chip.has_backend:
            message = f"only LLVM can judge this, and it has no back end for {target.chip}"
            yield Finding(UNDECIDED, Diagnostic(message, lowering.for_llvm.loc, severity="warning"))
        elif lowering.for_llvm:
            from drylane.driver.request import Request
            from drylane.driver.stages import build

            build(self._unit, [target], Request())

    def _lower(self, target: Target) -> _Lowering:
        program = lower(self._unit, target, Options(will_link=True))
        reasons = program.verdict.reasons
        accepted = all(reason.kind != UNSUPPORTED for reason in reasons)
        # What translation refuses, it refuses for every chip, so one success is enough.
        if accepted and not self._has_translated:
            translate(program.module, target=target)
            self._has_translated = True
        for_llvm = _only_llvm_can_judge(program.module) if accepted else None
        placed = [(reason, Diagnostic("", reason.location)) for reason in reasons]
        self._done.append(_Lowering(program.verdict, placed, for_llvm))
        return self._done[-1]


def _only_llvm_can_judge(module: Operation) -> Operation | None:
    """No table says if inline assembly assembles, a large stack fits or an odd type survives."""
    stack_bytes = 0
    for op in module.walk():
        if op.name == "llvm.call" and any(map(_aborts_in_a_call, _types(op))):
            return op
        if is_kernel(op) and any(map(_aborts_in_a_call, op["function_type"].inputs)):
            return op
        if op.name.startswith(_INTRINSICS) and any(map(_is_wide, _types(op))):
            return op
        if op.name == "llvm.inline_asm" and op["asm_string"].strip():
            return op
        if op.name == "llvm.alloca":
            count = integer_of(op.operands[0]) or 0
            stack_bytes += count * size_and_alignment(op["elem_type"])[0]
            if stack_bytes > _STACK_THAT_FITS_ANYWHERE:
                return op
    return None


def _types(op: Operation) -> list[Type]:
    return [value.type for value in (*op.operands, *op.results)]


def _aborts_in_a_call(type: Type) -> bool:
    """Whether LLVM may fail to split it into registers, unless it inlines the callee."""
    return any(
        (leaf.is_vector and leaf.width.bit_count() > 1) or leaf is pointer(STRUCTURED_BUFFER)
        for leaf in leaves(type)
    )


def _is_wide(type: Type) -> bool:
    """For an intrinsic on such integers, LLVM may want a library that GPUs lack."""
    return type.element.is_integer and type.width > 64


def _refusals(error: DrylaneError) -> list[Finding]:
    return [Finding(UNSUPPORTED, diagnostic) for diagnostic in error.diagnostics]


def _in_words(reasons: list[tuple[Reason, Diagnostic]], target: Target) -> Iterator[Finding]:
    """An unrolled kernel repeats one refusal hundreds of times, so each is put in words once."""
    worded: dict[tuple[str, str], Diagnostic] = {}
    for reason, place in reasons:
        key = reason.message, reason.needs
        if key not in worded:
            worded[key] = reason.diagnostic(target)
        model = worded[key]
        found = Diagnostic(model.message, None, model.notes, model.severity)
        found.file, found.line, found.column = place.file, place.line, place.column
        found.excerpt = place.excerpt
        yield Finding(reason.kind, found)
