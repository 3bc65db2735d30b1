"""`drylane.run`: a kernel on the CPU, as a given chip would run it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from drylane.driver.code import Code
from drylane.driver.launching import MAX_STEPS, LaunchOptions
from drylane.driver.request import DEFAULT, Request
from drylane.frontend import triton_cache
from drylane.frontend.kinds import Kind, Readable, as_input
from drylane.ir.runtime import building_ir
from drylane.simulator.checks.findings import Report
from drylane.simulator.debugging.questions import Questions
from drylane.simulator.host.sizes import Size
from drylane.simulator.machine.device import DeviceMemory
from drylane.support.diagnostics import DrylaneError
from drylane.support.files import start_of

if TYPE_CHECKING:
    from drylane.driver.binaries import BinarySimulation
    from drylane.driver.simulation import Simulation

LEVELS = ("source", "machine")


def run(
    source: Readable | Code,
    *arguments: Any,
    chipset: str | None = None,
    grid: Size | None = None,
    block: Size | None = None,
    kernel: str | None = None,
    wave: int | None = None,
    level: str | None = None,
    sanitize: bool = True,
    workgroups: Iterable[Size] | None = None,
    dynamic_lds: int | None = None,
    max_steps: int = MAX_STEPS,
    memory: DeviceMemory | None = None,
    watch: Iterable[int | str] | int | str = (),
    watch_workgroup: Size | None = None,
    watch_lanes: Iterable[int] | None = None,
    who: Iterable[Any] | str = (),
    first_nan: bool = False,
    opt_level: int = DEFAULT.opt_level,
    memref_abi: str = DEFAULT.memref_abi,
    index_bits: int = DEFAULT.index_bits,
    code_object_version: int = DEFAULT.code_object_version,
    device_libs: str | os.PathLike[str] | None = None,
    llvm: str | os.PathLike[str] | None = None,
    unsafe_fp_atomics: bool = False,
    include_dirs: Sequence[str | os.PathLike[str]] = (),
    defines: Sequence[str] = (),
) -> Report:
    """Run a kernel, update its arrays in place, and report its faults.

    source       MLIR, LLVM IR, assembly, a code object or a bundle, as a `Path` or as its contents;
                 or a `Code`.
    arguments    An array or a CPU DLPack tensor for each memref or pointer; a number for a scalar.
    grid, block  In workgroups and in threads. They default to what the file says.
    kernel       Its name, where the file has several.
    level        "source" or "machine". By default MLIR runs as both, and they are compared.
    sanitize     False turns the checks off, for speed.
    workgroups   Run only these: each is (x, y, z), or a number that counts x fastest.
    dynamic_lds  Bytes of dynamic shared memory.
    max_steps    Where a wave is said to hang.
    memory       The arrays that machine code may reach besides its arguments.
    watch        Lines whose values go to the report's `watches`: those of `watch_workgroup`, by
                 default the first, and of its `watch_lanes`, by default all.
    who          Elements, as "2[5,3]" or (2, (5, 3)), whose last writes go to `writers`.
    first_nan    Whether to name the first operation that made a NaN or an infinity.

    The other options are those of `compile`.
    """
    simulation = prepare(
        source,
        kernel,
        level,
        chipset=chipset,
        wave=wave,
        opt_level=opt_level,
        memref_abi=memref_abi,
        index_bits=index_bits,
        code_object_version=code_object_version,
        device_libs=device_libs,
        llvm=llvm,
        unsafe_fp_atomics=unsafe_fp_atomics,
        include_dirs=include_dirs,
        defines=defines,
    )
    options = grid, block, sanitize, workgroups, dynamic_lds, max_steps, memory, sys.stdout
    questions = Questions.of(watch, watch_workgroup, watch_lanes, who, first_nan)
    return simulation.run(arguments, LaunchOptions(*options, questions=questions))


@building_ir()
def prepare(
    source: Readable | Code, kernel: str | None, level: str | None, **options: Any
) -> Simulation | BinarySimulation:
    """The options are those of `Request`. Each simulator is imported only if it is needed."""
    kinds = Kind.MLIR, Kind.LLVM_IR, Kind.ASSEMBLY, Kind.CODE_OBJECT, Kind.BUNDLE
    file = source if isinstance(source, Code) else as_input(source).expect("run", *kinds)
    try:
        if level not in (None, *LEVELS):
            raise DrylaneError(f"level must be 'source', 'machine' or None, not {level!r:.60}")
        if not isinstance(chipset := options.get("chipset"), str | None):
            raise DrylaneError(f"the chipset must be a str, not {type(chipset).__name__}")
        if not isinstance(kernel, str | None):
            raise DrylaneError(f"the kernel must be a name, not {kernel!r:.60}")
        request = Request(**options)
        if not isinstance(file, Code) and file.kind is Kind.MLIR:
            from drylane.driver.simulation import Simulation

            return Simulation(file, kernel, level, request)
        if level == "source":
            raise DrylaneError("only MLIR runs at the level of its source")
        if isinstance(file, Code):
            return _of_code(file, chipset, kernel, request.wave)
        if file.kind in (Kind.LLVM_IR, Kind.ASSEMBLY):
            from drylane.driver.foreign_running import compiled

            return _of_code(compiled(file, request), chipset, kernel, request.wave)
        from drylane.driver.binaries import BinarySimulation, choose_code

        code, target = choose_code(file.data, chipset, request.wave)
        if cached := triton_cache.beside(file.name):
            from drylane.driver.triton_binaries import TritonSimulation

            return TritonSimulation(cached, code, target, file.name, kernel, request.wave)
        return BinarySimulation(code, target, file.name, kernel, request.wave)
    except DrylaneError as error:
        raise error if isinstance(file, Code) else error.located(start_of(file.name)) from None


def _of_code(
    code: Code, chipset: str | None, kernel: str | None, wave: int | None
) -> BinarySimulation:
    code._require("machine code to run", "hsaco", "obj")
    if code._recipe and as_input(code._recipe.source).kind is not Kind.MLIR:
        from drylane.driver.foreign_running import foreign_simulation

        return foreign_simulation(code, code._recipe, chipset, kernel, wave)
    from drylane.driver.compiled import CompiledSimulation

    return CompiledSimulation(code, chipset, kernel, wave)
