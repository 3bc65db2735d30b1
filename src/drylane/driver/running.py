"""`drylane.run`: a kernel on the CPU, as a given chip would run it."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from drylane.driver.launching import MAX_STEPS, LaunchOptions
from drylane.frontend.kinds import Kind, Readable, as_input
from drylane.simulator.checks.findings import Report
from drylane.simulator.host.sizes import Size
from drylane.simulator.machine.device import DeviceMemory
from drylane.support.diagnostics import DrylaneError
from drylane.support.files import start_of

if TYPE_CHECKING:
    from drylane.driver.binaries import BinarySimulation
    from drylane.driver.simulation import Simulation


def run(
    source: Readable,
    *arguments: Any,
    chipset: str | None = None,
    grid: Size | None = None,
    block: Size | None = None,
    kernel: str | None = None,
    wave: int | None = None,
    sanitize: bool = True,
    workgroups: Iterable[Size] | None = None,
    dynamic_lds: int | None = None,
    max_steps: int = MAX_STEPS,
    memory: DeviceMemory | None = None,
) -> Report:
    """Run a kernel, update its arrays in place, and report its faults.

    source       A `Path`, MLIR text, or the bytes of a code object.
    arguments    An array or a CPU DLPack tensor for each memref or pointer; a number for a scalar.
    grid, block  In workgroups and in threads. They default to what the file says.
    kernel       Its name, where the file has several.
    sanitize     False turns the checks off, for speed.
    workgroups   Run only these: each is (x, y, z), or a number that counts x fastest.
    dynamic_lds  Bytes of dynamic shared memory.
    max_steps    Where a wave is said to hang. An op is 1 step, an access 16 and an atomic 64.
    memory       The arrays that machine code may reach besides its arguments.
    """
    options = grid, block, sanitize, workgroups, dynamic_lds, max_steps, memory, sys.stdout
    return prepare(source, chipset, kernel, wave).run(arguments, LaunchOptions(*options))


def prepare(
    source: Readable, chipset: str | None, kernel: str | None, wave: int | None
) -> Simulation | BinarySimulation:
    file = as_input(source).expect("run", Kind.MLIR, Kind.CODE_OBJECT, Kind.BUNDLE)
    if file.kind is Kind.MLIR:
        from drylane.driver.simulation import Simulation

        return Simulation(file, chipset, kernel, wave)
    from drylane.driver.binaries import BinarySimulation, choose_code

    try:
        return BinarySimulation(*choose_code(file.data, chipset, wave), file.name, kernel, wave)
    except DrylaneError as error:
        raise error.located(start_of(file.name)) from None
