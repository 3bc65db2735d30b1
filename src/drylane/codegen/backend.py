"""One job of the worker: LLVM IR text in, an object file or assembly out."""

from __future__ import annotations

from drylane.codegen.llvm import Llvm, LlvmError
from drylane.codegen.optimize import optimize


def compile_module(
    llvm: Llvm,
    context: int,
    *,
    text: bytes,
    chip: str,
    features: str,
    opt_level: int,
    as_object: bool,
    libraries: tuple[str, ...] = (),
    library_constants: bytes = b"",
) -> tuple[bytes, bool]:
    """The output, and whether it is an object file, which inline assembly prevents."""
    module = llvm.parse(context, text)
    promised = llvm.exported(module)
    if libraries:
        _link_libraries(llvm, context, module, libraries, library_constants)
    machine = llvm.machine(chip, features, opt_level)
    optimize(llvm, machine, module, opt_level)
    if as_object and (libraries or b" asm " in text):
        as_object = not _has_inline_assembly(llvm.text_of(module))
    output = llvm.emit(machine, module, as_object)
    # LLVM deletes a function that does not suit the chip, and says nothing.
    dropped = [name for name in promised - llvm.exported(module) if not name.startswith(b"llvm.")]
    if dropped:
        raise LlvmError(
            f"LLVM dropped '{min(dropped).decode(errors='replace')}', "
            f"which asks for a wave size or another feature that {chip} lacks"
        )
    return output, as_object


def _link_libraries(
    llvm: Llvm, context: int, module: int, paths: tuple[str, ...], constants: bytes
) -> None:
    own = {name for name, _ in llvm.definitions(module)}
    for path in paths:
        try:
            with open(path, "rb") as file:
                bitcode = file.read()
        except OSError as error:
            raise LlvmError(f"cannot read {path}: {error.strerror}") from None
        llvm.link(module, llvm.parse_bitcode(context, bitcode, path), path)
    llvm.link(module, llvm.parse(context, constants), "the device libraries' constants")
    for name, value in llvm.definitions(module):
        if name not in own and not name.startswith(b"llvm."):
            llvm.internalize(value)


def _has_inline_assembly(text: bytes) -> bool:
    """Whether `text`, as LLVM prints it, has inline assembly that is not empty."""
    # Quotes within a string are escaped, so the pieces alternate between code and string.
    pieces = text.split(b'"')
    keywords = (b" asm ", b" sideeffect ", b" alignstack ", b" inteldialect ", b" unwind ")
    return any(
        string and code.endswith(keywords)
        for code, string in zip(pieces[::2], pieces[1::2], strict=False)
    )
