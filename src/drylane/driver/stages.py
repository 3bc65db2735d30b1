"""Takes a source through the stages, as far as the request asks, for each of its chips."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.driver.code import Code
from drylane.driver.request import MACHINE_CODE
from drylane.frontend import pipeline
from drylane.ir.runtime import building_ir
from drylane.llvmir import translate
from drylane.lowering.options import Options
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.driver.request import Request
    from drylane.frontend.pipeline import Program
    from drylane.frontend.unit import Unit
    from drylane.support.diagnostics import Source
    from drylane.target import Target


@building_ir()  # throughout, so that the collector never scans the IR between two stages
def run_stages(source: Source, request: Request) -> Code:
    unit = pipeline.load(source)
    named = [unit.target_for(name, request.wave) for name in request.chipsets]
    return build(unit, list(dict.fromkeys(named or unit.own_targets(request.wave))), request)


@building_ir()
def build(unit: Unit, targets: list[Target], request: Request) -> Code:
    """The same for kernels that are read already."""
    _check_targets(targets, request)
    programs = _lower_for_all(unit, targets, options_for(request))
    return _finish(programs, [_text_of(program, request) for program in programs], request)


def options_for(request: Request) -> Options:
    return Options(
        index_bits=request.index_bits,
        memref_abi=request.memref_abi,
        device_libs=request.device_libs,
        unsafe_fp_atomics=request.unsafe_fp_atomics,
        will_link=request.emit in MACHINE_CODE,
    )


def _finish(programs: list[Program], texts: list[str], request: Request) -> Code:
    found = {str(warning): warning for program in programs for warning in program.warnings}
    warnings = list(found.values())
    if request.emit in MACHINE_CODE:
        from drylane.driver.machine_code import machine_code

        output = machine_code(programs, texts, request, warnings)
    else:
        output = texts[0].encode("utf-8", "surrogateescape")
    chipsets = [program.target.id for program in programs]
    return Code(request.emit, output, chipsets, list(programs[0].kernels.values()), warnings)


def _check_targets(targets: list[Target], request: Request) -> None:
    if len(targets) > 1:
        from drylane.objects.bundle import check_target_ids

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
