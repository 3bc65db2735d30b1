"""Runs LLVM for each chip of a request, and places what it says in the source."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.codegen.generate import Generated, generate
from drylane.ir.runtime import resume_collector
from drylane.llvmir import translate
from drylane.support.diagnostics import Diagnostic, DrylaneError

if TYPE_CHECKING:
    from drylane.driver.request import Request
    from drylane.frontend.pipeline import Program
    from drylane.support.diagnostics import Location


def machine_code(
    programs: list[Program], texts: list[str], request: Request, warnings: list[Diagnostic]
) -> bytes:
    """One chip's output, or a bundle. `texts` are LLVM IR. LLVM's warnings join `warnings`."""
    if len(programs) == 1:
        output, more = _for_one_chip(programs[0], texts[0], request)
        warnings += more
        return output

    from drylane.driver.threads import as_finished
    from drylane.objects.bundle import write_bundle

    objects = {}
    outcomes = as_finished(lambda i: _for_one_chip(programs[i], texts[i], request), len(programs))
    for i, outcome in sorted(outcomes):
        if isinstance(outcome, DrylaneError):
            raise outcome
        objects[programs[i].target.id], more = outcome
        warnings += more
    return write_bundle(objects)


def _for_one_chip(program: Program, text: str, request: Request) -> tuple[bytes, list[Diagnostic]]:
    try:
        generated = _generate(program, text, request)
    except DrylaneError as error:
        place = _inline_assembly_at_fault(program, str(error), request)
        raise error.located(place or _blame(program, str(error))) from None
    warnings = [
        Diagnostic(message, _blame(program, message), severity="warning")
        for message in generated.warnings
    ]
    if request.emit == "asm" and request.debug:
        from drylane.codegen.listing import with_source_lines

        return with_source_lines(generated.data, program.module.loc.source), warnings
    return generated.data, warnings


def _generate(program: Program, text: str, request: Request) -> Generated:
    return generate(
        text,
        program.target,
        emit=request.emit,
        opt_level=request.opt_level,
        code_object_version=request.code_object_version,
        device_libs=request.device_libs,
        llvm=request.llvm,
        meanwhile=resume_collector,
    )


def _inline_assembly_at_fault(program: Program, message: str, request: Request) -> Location | None:
    if not any(words in message for words in ("inline asm", "inline assembly", "constraint '")):
        return None
    from drylane.driver.inline_assembly import at_fault

    def compile_again() -> None:
        version = request.code_object_version
        text = translate(program.module, target=program.target, code_object_version=version)
        _generate(program, text, request)

    op = at_fault(message, program.module, compile_again)
    return op.loc if op else None


def _blame(program: Program, message: str) -> Location:
    """LLVM knows no lines: take the kernel that it names."""
    kernels = program.unit.kernels
    named = [name for name in kernels if name in message]
    return kernels[max(named, key=len, default=next(iter(kernels)))].loc
