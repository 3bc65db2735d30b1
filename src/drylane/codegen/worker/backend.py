"""One job of the worker: LLVM IR text in, an object file or assembly out."""

from __future__ import annotations

import re

from drylane.codegen.workarounds.module import Module
from drylane.codegen.workarounds.table import after_optimising, before_optimising
from drylane.codegen.worker.llvm import Llvm, LlvmError
from drylane.codegen.worker.optimize import end_long_regions, optimize, passes_to_skip

_UNEXPORTED = frozenset(
    b"private internal linkonce linkonce_odr available_externally hidden".split()
)


def compile_module(
    llvm: Llvm,
    *,
    text: bytes,
    chip: str,
    features: str,
    opt_level: int,
    as_object: bool,
    as_bitcode: bool = False,
    as_text: bool = False,
    libraries: tuple[str, ...] = (),
    library_constants: bytes = b"",
    without: tuple[str, ...] = (),
) -> tuple[bytes, bool]:
    """The output, and whether it is an object file, which inline assembly prevents."""
    context = llvm.new_context()
    if as_text:  # only read and verify it
        return llvm.text_of(llvm.parse(context, text)), False
    if not as_bitcode:  # the machine has these features too, and loses one with no second parse
        cpu = f'"target-cpu"="{chip}"'
        text = text.replace(f'{cpu} "target-features"="{features}"'.encode(), cpu.encode())
    source = Module(text, opt_level, lambda text: llvm.text_of(llvm.parse(context, text)))
    before_optimising(source, without)
    module = llvm.parse(context, bytes(source))
    _refuse_unexported_kernels(text)
    if libraries:
        _link_libraries(llvm, context, module, libraries, library_constants)
    machine = llvm.machine(chip, features, opt_level)
    llvm.set_option("pick-merged-source-locations", 1)  # or a ds_read2 of two lines has none
    optimize(llvm, machine, module, source, is_whole=not libraries)
    if as_bitcode:
        return llvm.bitcode_of(module), False
    printed = llvm.text_of(module)
    after_optimising(edited := Module(printed, opt_level), without)
    for name, value in edited.options.items():
        llvm.set_option(name, value)
    _show_dynamic_lds(edited)
    end_long_regions(edited)
    if (skipped := passes_to_skip(edited)) or bytes(edited) != printed:
        context = llvm.context_without(machine, skipped) if skipped else llvm.new_context()
        module = llvm.parse(context, bytes(edited))
    machine = llvm.machine(chip, features + edited.features_off, opt_level)
    direct = as_object
    if as_object and (libraries or b" asm " in text):
        module, direct = _without_assembly_comments(llvm, context, module)
    if direct:
        return _emit(llvm, machine, module, chip, as_object=True), True

    from drylane.codegen.worker.quoting import restore_names, swap_unusual_names

    spellings = swap_unusual_names(llvm, module, exact=as_object)
    return restore_names(_emit(llvm, machine, module, chip, as_object=False), spellings), False


def _show_dynamic_lds(module: Module) -> None:
    """Metadata tells of dynamic LDS only by a hidden argument, so the kernel must keep those."""
    if re.search(r"\n@.* addrspace\(3\) global \[0 x ", module.text):
        module.text = module.text.replace(' "amdgpu-no-implicitarg-ptr"', "")


def _emit(llvm: Llvm, machine: int, module: int, chip: str, as_object: bool) -> bytes:
    promised = llvm.exported_functions(module)
    output = llvm.emit(machine, module, as_object)
    # LLVM deletes a function that does not suit the chip, and says nothing.
    if dropped := promised - llvm.exported_functions(module):
        raise LlvmError(
            f"LLVM dropped '{min(dropped).decode(errors='replace')}', "
            f"which asks for a wave size or another feature that {chip} lacks"
        )
    return output


def _refuse_unexported_kernels(text: bytes) -> None:
    for definition in text.split(b"\ndefine ")[1:]:
        keywords, _, rest = definition.partition(b"@")
        words = keywords.split()
        if b"amdgpu_kernel" in words and (barred := _UNEXPORTED.intersection(words)):
            name = rest.partition(b"(")[0].strip(b'"').decode(errors="replace")
            raise LlvmError(
                f"kernel '{name}' is {min(barred).decode()}, so no program could launch it"
            )


def _link_libraries(
    llvm: Llvm, context: int, module: int, paths: tuple[str, ...], constants: bytes
) -> None:
    own = {name for name, _ in llvm.definitions(module, "Function", "Global")}
    for path in paths:
        try:
            with open(path, "rb") as file:
                bitcode = file.read()
        except OSError as error:
            raise LlvmError(f"cannot read {path}: {error.strerror}") from None
        llvm.link(module, llvm.parse_bitcode(context, bitcode, path), path)
    llvm.link(module, llvm.parse(context, constants), "the device libraries' constants")
    for name, value in llvm.definitions(module, "Function", "Global"):
        if name not in own and not name.startswith(b"llvm."):
            llvm.internalize(value)


def _without_assembly_comments(llvm: Llvm, context: int, module: int) -> tuple[int, bool]:
    """The module, and whether llvmlite can write its object file: only with no inline assembly.

    Inline assembly that is one comment, as in ockl's optimisation barriers, does as well empty.
    """
    # Quotes within a string are escaped, so the pieces alternate between code and string.
    pieces = llvm.text_of(module).split(b'"')
    keywords = (b" asm ", b" sideeffect ", b" alignstack ", b" inteldialect ", b" unwind ")
    found = [i for i in range(1, len(pieces), 2) if pieces[i] and pieces[i - 1].endswith(keywords)]
    if not found:
        return module, True
    for i in found:
        if not pieces[i].lstrip().startswith(b";") or b"\\" in pieces[i]:  # `\0A` starts a line
            return module, False
        pieces[i] = b""
    return llvm.parse(context, b'"'.join(pieces)), True
