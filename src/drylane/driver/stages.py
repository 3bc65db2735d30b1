"""Takes a source through the stages, as far as the request asks, for each of its chips."""

from __future__ import annotations

from drylane import pipeline
from drylane.diagnostics import Diagnostic, DrylaneError
from drylane.driver.code import Code
from drylane.driver.request import MACHINE_CODE
from drylane.ir.runtime import busy
from drylane.llvmir import translate
from drylane.lowering.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from drylane.diagnostics import Location, Source
    from drylane.driver.request import Request
    from drylane.frontend.unit import Unit
    from drylane.pipeline import Program
    from drylane.target import Target


def run_stages(source: Source, request: Request) -> Code:
    with busy():
        unit = pipeline.load(source)
        named = [unit.target_for(name, request.wave) for name in request.chipsets]
        targets = list(dict.fromkeys(named or unit.own_targets(request.wave)))
        if request.emit not in MACHINE_CODE:  # no wait for LLVM, so the collector can stay paused
            return build(unit, targets, request)
    return build(unit, targets, request)


def build(unit: Unit, targets: list[Target], request: Request) -> Code:
    _check_targets(targets, request)
    options = Options(
        index_bits=request.index_bits,
        memref_abi=request.memref_abi,
        device_libs=request.device_libs,
        will_link=request.emit in MACHINE_CODE,
    )
    with busy():
        programs = _lower_for_all(unit, targets, options)
        texts = [_text_of(program, request) for program in programs]
    found = {str(warning): warning for program in programs for warning in program.warnings}
    warnings = list(found.values())
    if request.emit not in MACHINE_CODE:
        output = texts[0].encode("utf-8", "surrogateescape")
    elif len(targets) == 1:
        output = _generate(programs[0], texts[0], request, warnings)
    else:
        output = _bundle(programs, texts, request, warnings)
    signatures = list(programs[0].kernels.values())
    return Code(request.emit, output, [target.id for target in targets], signatures, warnings)


def _check_targets(targets: list[Target], request: Request) -> None:
    if len(targets) > 1:
        from drylane.codegen.objects.bundle import check_target_ids

        if request.emit != "hsaco":
            raise DrylaneError(
                f"'{request.emit}' is for one chip; only code objects can be bundled"
            )
        check_target_ids(target.id for target in targets)
    if request.emit in MACHINE_CODE:
        from drylane.codegen.generate import check_target

        for target in targets:
            check_target(target, request.code_object_version)


def _lower_for_all(unit: Unit, targets: list[Target], options: Options) -> list[Program]:
    """The error has the refusals of every chip, not only the first."""
    programs, refusals = [], []
    for target in targets:
        program = pipeline.lower(unit, target, options)
        try:
            programs.append(program.accepted())
        except DrylaneError as error:
            refusals += error.diagnostics
    if refusals:
        raise DrylaneError.of(refusals)
    return programs


def _text_of(program: Program, request: Request) -> str:
    if request.emit == "mlir":
        from drylane.ir.printer import print_ir
        from drylane.lowering.finishing import place_constants, remove_unused

        remove_unused(program.module)
        place_constants(program.module)
        return print_ir(program.module, locations=request.debug)
    version = request.code_object_version
    return translate(
        program.module, target=program.target, code_object_version=version, debug=request.debug
    )


def _generate(program: Program, text: str, request: Request, warnings: list[Diagnostic]) -> bytes:
    from drylane.codegen.generate import generate

    try:
        generated = generate(
            text,
            program.target,
            emit=request.emit,
            opt_level=request.opt_level,
            code_object_version=request.code_object_version,
            device_libs=request.device_libs,
        )
    except DrylaneError as error:
        raise error.located(_blame(program.unit, str(error))) from None
    for message in generated.warnings:
        warnings.append(Diagnostic(message, _blame(program.unit, message), severity="warning"))
    if request.emit == "asm" and request.debug:
        from drylane.codegen.listing import with_source_lines

        return with_source_lines(generated.data, program.module.loc.source)
    return generated.data


def _bundle(
    programs: list[Program], texts: list[str], request: Request, warnings: list[Diagnostic]
) -> bytes:
    from drylane.codegen.objects.bundle import write_bundle
    from drylane.driver.threads import as_finished

    def generate(i: int) -> tuple[bytes, list[Diagnostic]]:
        own: list[Diagnostic] = []
        return _generate(programs[i], texts[i], request, own), own

    objects = {}
    for i, outcome in sorted(as_finished(generate, len(programs))):
        if isinstance(outcome, DrylaneError):
            raise outcome
        objects[programs[i].target.id] = outcome[0]
        warnings += outcome[1]
    return write_bundle(objects)


def _blame(unit: Unit, message: str) -> Location:
    """LLVM knows no lines, so point at the kernel that it names, or else at the first."""
    named = [name for name in unit.kernels if name in message]
    return unit.kernels[max(named, key=len, default=next(iter(unit.kernels)))].loc
