"""LLVM IR text to a code object, an object file or assembly."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from drylane.codegen import pool
from drylane.codegen.device_libs import Place, constants_for, needed_by
from drylane.codegen.failures import warnings_in
from drylane.codegen.workarounds import NEEDLESS_WITH, switched_off
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target


class Generated(NamedTuple):
    """The output's bytes, and what LLVM warned of."""

    data: bytes
    warnings: list[str]


def check_target(target: Target, code_object_version: int = 6) -> None:
    """Refuse what LLVM would abort on."""
    chip = target.chip
    if code_object_version not in (5, 6):
        raise DrylaneError(f"the code object version must be 5 or 6, not {code_object_version!r}")
    if not chip.has_backend:
        raise DrylaneError(f"cannot generate code: {chip.no_backend_reason}")
    if chip.is_generic and code_object_version < 6:
        raise DrylaneError(f"{chip.name} is a generic target, which needs code object version 6")


def generate(
    llvm_ir: str,
    target: Target,
    *,
    emit: str = "hsaco",
    opt_level: int = 2,
    code_object_version: int = 6,
    device_libs: Place = None,
    llvm: str = "",
    meanwhile: Callable[[], None] = lambda: None,
) -> Generated:
    """Compile `llvm_ir`, whose module flag must hold the same `code_object_version`.

    `meanwhile` is called while LLVM works.
    """

    def while_waiting() -> None:
        meanwhile()
        import_module("drylane.objects.linker")

    if emit not in ("hsaco", "obj", "asm", "bitcode"):
        raise DrylaneError(f"code generation emits hsaco, obj, asm or bitcode, not {emit!r}")
    if type(opt_level) is not int or not 0 <= opt_level <= 3:
        raise DrylaneError(f"the optimisation level must be 0 to 3, not {opt_level!r}")
    check_target(target, code_object_version)
    if "printf" in llvm_ir:
        from drylane.codegen.opencl_printf import with_allocator

        llvm_ir = with_allocator(llvm_ir)
    libraries = needed_by(llvm_ir, device_libs)
    job = pool.job_for(
        target,
        llvm_ir.encode("utf-8", "surrogateescape"),
        opt_level=opt_level,
        as_object=emit != "asm",
        as_bitcode=emit == "bitcode",
        libraries=libraries,
        without=(*switched_off(), *(row for row, feature in NEEDLESS_WITH if target.has(feature))),
        library_constants=constants_for(target, code_object_version) if libraries else b"",
    )
    (data, is_object), printed = pool.run(job, llvm, while_waiting)
    from drylane.objects import linker

    warnings = warnings_in(printed)
    if not is_object and emit != "bitcode":
        from drylane.codegen import assembler, listing

        if target.has("gfx90a-insts,!gfx940-insts"):
            data = listing.with_exact_write_back(data)
        if emit == "asm":
            linker.refuse_undefined(assembler.undefined_symbols(data))
        else:
            data, more = assembler.assemble(data, target)
            warnings += more
    if emit == "obj":
        linker.refuse_undefined(linker.undefined_symbols(data))
    elif emit == "hsaco":
        data = linker.link(data)
    return Generated(data, warnings)
