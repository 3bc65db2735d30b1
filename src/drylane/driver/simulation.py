"""Runs a kernel that is written in MLIR."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from drylane.driver.launching import LaunchOptions, kernel_name
from drylane.frontend import pipeline
from drylane.frontend.kinds import Input
from drylane.ir.core import Operation
from drylane.objects.signature import Signature
from drylane.simulator.checks.findings import Report
from drylane.simulator.host.arguments import Binding
from drylane.simulator.source.labels import add_pointees, name_buffers
from drylane.simulator.source.launch import Launch
from drylane.support.diagnostics import DrylaneError


class Simulation:
    """One kernel, lowered for one chip. The command needs its signature to make the arguments."""

    def __init__(
        self, source: Input, chipset: str | None, kernel: str | None, wave: int | None
    ) -> None:
        unit = pipeline.load(source)
        self.target = (
            unit.own_targets(wave)[0] if chipset is None else unit.target_for(chipset, wave)
        )
        name = kernel_name(list(unit.kernels), kernel, unit.module.loc)
        self.location = unit.kernels[name].loc
        self._program = pipeline.lower(unit, self.target).accepted()
        self.signature = self._program.kernels[name]
        add_pointees(unit.kernels[name], self.signature)
        self._labels = name_buffers(unit.kernels[name])
        self._thread_limit = _thread_limit(unit.kernels[name], self.signature)

    def run(self, arguments: Sequence[Any], options: LaunchOptions) -> Report:
        signature = self.signature
        notes = [f"{warning.message} (line {warning.line})" for warning in self._program.warnings]
        try:
            options = options.checked(signature)
            binding = Binding(signature, arguments, self._labels)
            notes += binding.notes
            launch = Launch(
                self._program.module,
                signature.name,
                binding.slots,
                self.target,
                options.geometry(signature, self.target, self._thread_limit, arguments, notes),
                sanitize=options.sanitize,
                dynamic_lds=options.dynamic_lds or 0,
                max_steps=options.max_steps,
            )
        except DrylaneError as error:
            raise error.located(self.location) from None
        try:
            report = launch.run(options.progress)
        finally:
            binding.write_back()
            if options.echo and launch.output:
                options.echo.write(launch.output)
        report.notes[:0] = notes
        return report


def _thread_limit(kernel: Operation, signature: Signature) -> int | None:
    """The largest workgroup that the kernel says it is for."""
    for name in ("rocdl.flat_work_group_size", "rocdl.max_flat_work_group_size"):
        # The first is the string "least,most", and the second a number.
        most = str(getattr(kernel.attrs.get(name), "value", "")).rpartition(",")[2].strip()
        if most.isdecimal():
            return int(most[:9])
    return prod(signature.known_block) if signature.known_block else None
