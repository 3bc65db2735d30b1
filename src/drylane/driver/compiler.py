"""`drylane.compile`: the cache, in front of the compiler proper."""

from __future__ import annotations

import marshal
import os
from typing import TYPE_CHECKING

from drylane.driver.code import Code, Recipe
from drylane.driver.request import DEFAULT, MACHINE_CODE, Request
from drylane.frontend.kinds import Input, Kind, Readable, as_input
from drylane.objects.signature import Signature
from drylane.support.diagnostics import Diagnostic, DrylaneError, Location

if TYPE_CHECKING:
    from collections.abc import Sequence

    from drylane.support.diagnostics import Source


def compile(
    source: Readable,
    chipset: str | Sequence[str] | None = None,
    *,
    emit: str = DEFAULT.emit,
    opt_level: int = DEFAULT.opt_level,
    wave: int | None = None,
    memref_abi: str = DEFAULT.memref_abi,
    index_bits: int = DEFAULT.index_bits,
    code_object_version: int = DEFAULT.code_object_version,
    device_libs: str | os.PathLike[str] | None = None,
    llvm: str | os.PathLike[str] | None = None,
    debug: bool = False,
    unsafe_fp_atomics: bool = False,
    include_dirs: Sequence[str | os.PathLike[str]] = (),
    defines: Sequence[str] = (),
    cache: bool = True,
) -> Code:
    """Compile the kernels of a file (a `Path`) or text (a `str`): MLIR, LLVM IR or assembly.

    `chipset` is a chip, a target ID, a product, or several of them for a bundle. Without it, the
    file's own target decides. The other options are the command's; docs/python.md has them.
    """
    text = as_input(source)
    try:
        request = Request(
            chipset,
            emit=emit,
            opt_level=opt_level,
            wave=wave,
            memref_abi=memref_abi,
            index_bits=index_bits,
            code_object_version=code_object_version,
            device_libs=device_libs,
            llvm=llvm,
            debug=debug,
            unsafe_fp_atomics=unsafe_fp_atomics,
            include_dirs=include_dirs,
            defines=defines,
        )
    except DrylaneError as error:
        raise error.located(Location(text)) from None
    return serve(text, request, cache)


def serve(source: Source, request: Request, use_cache: bool, may_fork: bool = False) -> Code:
    """`may_fork` is for a process that has one thread and ends soon."""
    source = as_input(source).expect("compile", Kind.MLIR, Kind.LLVM_IR, Kind.ASSEMBLY)
    code = _cached_or_new(source, request, use_cache, may_fork)
    code._recipe = Recipe(source, request, use_cache)
    return code


def _cached_or_new(source: Input, request: Request, use_cache: bool, may_fork: bool) -> Code:
    key = None
    # Without LLVM a hit would save little. Assembly also rests on the files that it includes.
    needs_llvm = request.emit in MACHINE_CODE and source.kind is not Kind.ASSEMBLY
    if use_cache and needs_llvm:
        from drylane.codegen import cache

        # Line tables hold the file's path.
        path = (os.getcwd(), source.name, source.first_line) if request.debug else None
        data = source.text.encode("utf-8", "surrogatepass")
        key = cache.key(
            data, (vars(request), source.kind.name, path), request.device_libs, request.llvm
        )
        if stored := cache.get(key):
            return _restore(stored, source)
    try:
        if needs_llvm:
            _start_llvm(request, may_fork)
        code = _compiled(source, request)
    except DrylaneError as error:
        raise error.located(Location(source)) from None
    if needs_llvm and may_fork:
        from drylane.codegen import pool

        pool.dismiss()
    if key:
        cache.put(key, _store(code))
    return code


def _compiled(source: Input, request: Request) -> Code:
    if source.kind is Kind.MLIR:
        from drylane.driver.stages import run_stages

        return run_stages(source, request)
    from drylane.driver import foreign

    if source.kind is Kind.LLVM_IR:
        return foreign.compile_llvm_ir(source, request)
    return foreign.compile_assembly(source, request)


def _start_llvm(request: Request, may_fork: bool) -> None:
    """It loads in its own process, while this one imports the compiler and reads the file."""
    from drylane.codegen import pool
    from drylane.target import Target

    target = Target.parse(request.chipsets[0]) if request.chipsets else None
    count = min(max(len(request.chipsets), 1), pool.cores())
    pool.warm_up(target, count=count, fork=may_fork, llvm=request.llvm)


def _store(code: Code) -> bytes:
    warnings = [(w.message, w.line, w.column, w.notes) for w in code.warnings]
    signatures = [signature.to_plain() for signature in code._signatures]
    return marshal.dumps((code.emit, code.output, code.chipsets, signatures, warnings))


def _restore(stored: bytes, source: Source) -> Code:
    emit, output, chipsets, signatures, warnings = marshal.loads(stored)
    diagnostics = [
        Diagnostic(message, source.at(line, column), notes, "warning")
        for message, line, column, notes in warnings
    ]
    return Code(emit, output, chipsets, list(map(Signature.from_plain, signatures)), diagnostics)
