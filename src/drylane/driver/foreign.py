"""Compiles LLVM IR and assembly, which have no stages of ours before machine code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.driver.code import Code
from drylane.objects.bundle import write_bundle
from drylane.objects.elf import ElfFile
from drylane.objects.metadata import KernelInfo, Slot, read_code_object
from drylane.objects.signature import Parameter, Signature
from drylane.support.diagnostics import Diagnostic, DrylaneError, Location
from drylane.target import Target

if TYPE_CHECKING:
    from drylane.codegen.foreign_ir import ForeignIr
    from drylane.driver.request import Request
    from drylane.isa.program import Program
    from drylane.support.diagnostics import Source

_FLOATS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}


def assembled(source: Source, chipset: str | None, request: Request) -> Program:
    from drylane.isa.program import assemble_program, parse_defines

    return assemble_program(
        source,
        None if chipset is None else Target.parse_real(chipset, request.wave),
        wave=request.wave,
        version=request.code_object_version,
        include_dirs=request.include_dirs,
        defines=parse_defines(request.defines),
    )


def compile_assembly(source: Source, request: Request) -> Code:
    if request.emit not in ("hsaco", "obj"):
        notes = ["`drylane mc` lists it with its macros expanded"]
        raise DrylaneError(
            f"assembly can become 'hsaco' or 'obj', not '{request.emit}'", notes=notes
        )
    outputs, warnings = {}, dict[str, Diagnostic]()
    for name in [*request.chipsets] or [None]:
        program = assembled(source, name, request)
        if request.emit == "obj":
            outputs[program.target.id] = program.object_file(request.debug)
        else:
            outputs[program.target.id] = program.code_object(request.debug).file.data
            if not program.has_kernels:
                message, notes = "the file has no kernel", [".amdhsa_kernel NAME declares one"]
                if not program.has_instructions:
                    raise DrylaneError(f"{message} and no instruction", notes=notes)
                warnings[message] = Diagnostic(message, Location(source), notes, "warning")
        warnings |= {str(warning): warning for warning in program.warnings}
    return _code(request.emit, outputs, {}, list(warnings.values()))


def compile_llvm_ir(source: Source, request: Request) -> Code:
    from drylane.codegen.foreign_ir import ForeignIr
    from drylane.llvmir.module import DATA_LAYOUTS

    if request.emit == "mlir":
        notes = ["`mlir-translate --import-llvm` does that"]
        raise DrylaneError("LLVM IR cannot become 'mlir'", notes=notes)
    return compile_module(ForeignIr(source, DATA_LAYOUTS[22]), request)


def compile_module(module: ForeignIr, request: Request) -> Code:
    from drylane.codegen.generate import generate

    source, types = module.source, module.argument_types()
    if not types and request.emit == "hsaco":
        notes = ["a kernel is written as `define amdgpu_kernel void @NAME(...)`"]
        raise DrylaneError("this LLVM IR has no kernel", notes=notes)
    outputs, warnings = {}, []
    for target in [module.target(name, request.wave) for name in request.chipsets or [""]]:
        text, version = module.for_target(target, request.code_object_version)
        if request.emit == "llvm":
            outputs[target.id] = text.encode(errors="surrogateescape")
            continue
        try:
            generated = generate(
                text,
                target,
                emit=request.emit,
                opt_level=request.opt_level,
                code_object_version=version,
                device_libs=request.device_libs,
                llvm=request.llvm,
            )
        except DrylaneError as error:
            raise module.explained(error) from None
        outputs[target.id] = generated.data
        warnings += [
            Diagnostic(words, Location(source), (), "warning") for words in generated.warnings
        ]
    return _code(request.emit, outputs, types, warnings)


def _code(
    emit: str, outputs: dict[str, bytes], types: dict[str, list[str]], warnings: list[Diagnostic]
) -> Code:
    first, *others = outputs.values()
    if others and emit != "hsaco":
        raise DrylaneError(f"'{emit}' is for one chip; only code objects can be bundled")
    has_metadata = emit in ("hsaco", "obj") and any(
        owner == b"AMDGPU" for owner, _, _ in ElfFile(first).notes()
    )
    kernels = read_code_object(first).kernels if has_metadata else []
    signatures = [_signature(kernel, types.get(kernel.name, [])) for kernel in kernels]
    return Code(
        emit, write_bundle(outputs) if others else first, list(outputs), signatures, warnings
    )


def _signature(kernel: KernelInfo, types: list[str]) -> Signature:
    slots = [slot for slot in kernel.arguments if not slot.hidden]
    types = types if len(types) == len(slots) else [""] * len(slots)
    size = kernel.required_workgroup_size
    return Signature(
        name=kernel.name,
        parameters=tuple(map(_parameter, slots, types)),
        known_block=size,
        known_grid=None,
        block=size,
        grid=None,
        dynamic_lds=0,
    )


def _parameter(slot: Slot, llvm_type: str) -> Parameter:
    """Metadata gives no types. A value whose type is not known is fitted to its size."""
    is_integer = llvm_type[:1] == "i" and llvm_type[1:].isdigit()
    element = llvm_type if is_integer else _FLOATS.get(llvm_type, "")
    fields: tuple[object, ...]
    if slot.kind != "by_value":
        fields = "pointer", "!llvm.ptr", "", 0, ()
    elif llvm_type in ("ptr<7>", "ptr<8>"):
        fields = "pointer", f"!llvm.{llvm_type}", "", 0, ()
    elif element:
        fields = "scalar", element, element, int(llvm_type[1:]) if is_integer else 8 * slot.size, ()
    elif slot.size in (1, 2, 4, 8):
        fields = "scalar", f"{slot.size} bytes", "", 8 * slot.size, ()
    else:
        fields = "scalar", f"!llvm.array<{slot.size} x i8>", "i8", 8, (slot.size,)
    names = "kind", "type", "element", "element_bits", "element_shape"
    return Parameter(
        **dict(zip(names, fields, strict=True)), shape=(), strides=(), offset=0, is_expanded=False
    )
