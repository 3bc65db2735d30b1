"""`drylane.profile`: what a kernel's machine code does, counted on the CPU."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from drylane.driver.binaries import BinarySimulation
from drylane.driver.code import Code
from drylane.driver.launching import LaunchOptions
from drylane.driver.request import DEFAULT
from drylane.driver.running import prepare
from drylane.frontend.kinds import Input, Kind, Readable, as_input
from drylane.profiler.layouts import Rows
from drylane.profiler.measurement import Measurement
from drylane.profiler.profiles import Profile
from drylane.simulator.machine.observers.counting import Counting
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.driver.simulation import Simulation

_LAUNCH_OPTIONS = ("grid", "block", "workgroups", "dynamic_lds", "max_steps", "memory")
_COMPILE_OPTIONS = {"chipset", *vars(DEFAULT)} - {"chipsets", "emit"}


def profile(
    source: Readable | Code,
    *arguments: Any,
    kernel: str | None = None,
    level: str | None = None,
    sanitize: bool = False,
    **options: Any,
) -> Profile:
    """Run a kernel's machine code, update its arrays in place, and count what it did.

    It takes what `run` takes to launch a kernel. The checks are off unless `sanitize` is given.
    """
    if level not in (None, "machine"):
        raise DrylaneError(f"a profile is of the machine code, so level cannot be {level!r:.60}")
    launch = {name: options.pop(name) for name in _LAUNCH_OPTIONS if name in options}
    if unknown := [name for name in options if name not in _COMPILE_OPTIONS]:
        raise TypeError(f"profile() got an unexpected keyword argument {unknown[0]!r}")
    file = source if isinstance(source, Code) else as_input(source)
    simulation = prepare(file, kernel, "machine", **options)
    given = LaunchOptions(sanitize=sanitize, echo=sys.stdout, **launch)
    return profile_of(file, simulation, arguments, given)


def profile_of(
    file: Input | Code,
    simulation: Simulation | BinarySimulation,
    arguments: Sequence[Any],
    options: LaunchOptions,
) -> Profile:
    """`simulation` is what `prepare` made of the file."""
    machine = simulation if isinstance(simulation, BinarySimulation) else simulation.machine
    report, outcome = machine.observe(arguments, options._replace(observation=Counting()))
    if isinstance(file, Code):
        mlir = as_input(file._recipe.source) if file._recipe else None
    else:
        mlir = file if file.kind is Kind.MLIR else None
    rows = cache(lambda: _rows_by_line(mlir) if mlir and mlir.kind is Kind.MLIR else {})
    measured = Measurement(machine.executable, outcome)
    return Profile(measured, report, lambda line: rows().get((line.file, line.line)))


def _rows_by_line(mlir: Input) -> dict[tuple[str | None, int | None], Rows]:
    """For each op on a memref in LDS that has rows of a known length."""
    from drylane.dialects.address_spaces import address_space
    from drylane.dialects.llvm_types import LDS
    from drylane.frontend import pipeline
    from drylane.ir.types import MemRefType

    found: dict[tuple[str | None, int | None], Rows] = {}
    for op in pipeline.load(mlir).module.walk():
        for value in op.operands:
            type = value.type
            if isinstance(type, MemRefType) and type.rank > 1 and address_space(type) == LDS:
                bits = type.element.element.width * type.element.count
                pitch, step = (type.strides or (0, 0))[-2:]
                if step == 1 and pitch > 1 and bits and bits % 8 == 0:
                    rows = Rows(value.name or "", pitch * bits // 8, bits // 8)
                    found[op.loc.file, op.loc.line] = rows
    return found
