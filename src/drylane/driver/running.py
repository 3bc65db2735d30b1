"""`drylane.run`: a kernel on the CPU, as a given chip would run it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from math import prod
from os import PathLike
from typing import Any, TextIO

from drylane.frontend import pipeline
from drylane.ir.core import Operation
from drylane.objects.signature import DEFAULT_WORKGROUP_LIMIT, Signature
from drylane.simulator.checks.findings import Report
from drylane.simulator.host import sizes
from drylane.simulator.host.arguments import Binding
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.host.sizes import Size
from drylane.simulator.source.labels import add_pointees, name_buffers
from drylane.simulator.source.launch import Launch
from drylane.support.diagnostics import DrylaneError, Location, Source, listed, nearest

MAX_STEPS = 3_000_000


def run(
    source: str | PathLike[str] | Source,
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
) -> Report:
    """Run a kernel, update its arrays in place, and report its faults.

    source       A `Path`, or MLIR text.
    arguments    An array or a CPU DLPack tensor for each memref or pointer; a number for a scalar.
    grid, block  In workgroups and in threads. They default to what the file says.
    kernel       Its name, where the file has several.
    sanitize     False turns the checks off, for speed.
    workgroups   Run only these: each is (x, y, z), or a number that counts x fastest.
    dynamic_lds  Bytes of dynamic shared memory.
    max_steps    Where a wave is said to hang. An op is 1 step, an access 16 and an atomic 64.
    """
    return Simulation(source, chipset, kernel, wave).run(
        arguments,
        grid=grid,
        block=block,
        sanitize=sanitize,
        workgroups=workgroups,
        dynamic_lds=dynamic_lds,
        max_steps=max_steps,
        echo=sys.stdout,
    )


class Simulation:
    """One kernel, lowered for one chip. The command needs its signature to make the arguments."""

    def __init__(
        self,
        source: str | PathLike[str] | Source,
        chipset: str | None,
        kernel: str | None,
        wave: int | None,
    ) -> None:
        unit = pipeline.load(source)
        self.target = (
            unit.own_targets(wave)[0] if chipset is None else unit.target_for(chipset, wave)
        )
        name = _kernel_name(list(unit.kernels), kernel, unit.module.loc)
        self.location = unit.kernels[name].loc
        self._program = pipeline.lower(unit, self.target).accepted()
        self.signature = self._program.kernels[name]
        add_pointees(unit.kernels[name], self.signature)
        self._labels = name_buffers(unit.kernels[name])
        self._thread_limit = _thread_limit(unit.kernels[name], self.signature)

    def run(
        self,
        arguments: Sequence[Any],
        *,
        grid: Size | None,
        block: Size | None,
        sanitize: bool,
        workgroups: Iterable[Size] | None,
        dynamic_lds: int | None,
        max_steps: int,
        echo: TextIO | None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Report:
        """As `drylane.run`. What the kernel prints goes to `echo` too, even if the run fails."""
        signature = self.signature
        dynamic_lds = signature.dynamic_lds if dynamic_lds is None else dynamic_lds
        notes = [f"{warning.message} (line {warning.line})" for warning in self._program.warnings]
        try:
            binding = Binding(signature, arguments, self._labels)
            notes += binding.notes
            launch = Launch(
                self._program.module,
                signature.name,
                binding.slots,
                self.target,
                self._geometry(grid, block, workgroups, arguments, notes),
                sanitize=bool(sanitize),
                dynamic_lds=sizes.checked_count("dynamic_lds", dynamic_lds),
                max_steps=sizes.checked_count("max_steps", max_steps),
            )
        except DrylaneError as error:
            raise error.located(self.location) from None
        try:
            report = launch.run(progress)
        finally:
            binding.write_back()
            if echo and launch.output:
                echo.write(launch.output)
        report.notes[:0] = notes
        return report

    def _geometry(
        self,
        grid: Size | None,
        block: Size | None,
        workgroups: Iterable[Size] | None,
        arguments: Sequence[Any],
        notes: list[str],
    ) -> Geometry:
        """Adds to `notes`."""
        signature, limit = self.signature, self._thread_limit
        if grid is None and signature.grid is None:
            notes.append("no grid was given, so one workgroup ran")
        grid = sizes.grid_size(signature, grid, arguments)
        block = sizes.block_size(signature, block, self.target.chip, limit)
        sizes.check_threads(grid, block)
        if limit is None and prod(block) > DEFAULT_WORKGROUP_LIMIT:
            notes.append(
                f"as compiled, the kernel launches with at most {DEFAULT_WORKGROUP_LIMIT}"
                " threads in a workgroup; give it a known_block_size"
            )
        chosen = None if workgroups is None else sizes.chosen_workgroups(workgroups, grid)
        return Geometry(grid, block, self.target.wave, chosen)


def _kernel_name(names: list[str], wanted: str | None, location: Location) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    if isinstance(wanted, str) and (name := wanted.removeprefix("@")) in names:
        return name
    notes = [f"it has {listed('@' + name for name in names)}"]
    if wanted is None:
        message = f"the file has {len(names)} kernels: choose one with kernel= or --kernel"
    else:
        message = f"the file has no kernel @{wanted}"
        notes += nearest(str(wanted), names) if len(names) > 1 else []
    raise DrylaneError(message, location, notes)


def _thread_limit(kernel: Operation, signature: Signature) -> int | None:
    """The largest workgroup that the kernel says it is for."""
    for name in ("rocdl.flat_work_group_size", "rocdl.max_flat_work_group_size"):
        # The first is the string "least,most", and the second a number.
        most = str(getattr(kernel.attrs.get(name), "value", "")).rpartition(",")[2].strip()
        if most.isdecimal():
            return int(most[:9])
    return prod(signature.known_block) if signature.known_block else None
