"""The device code of a file, read once and ready to be lowered for any chip."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.dialects.data_layout import index_bits_in
from drylane.dialects.gpu.kernels import is_kernel
from drylane.frontend.launches import Launch, host_launches
from drylane.frontend.merging import merge
from drylane.frontend.targets import attached_targets, triton_chip
from drylane.ir.reading import read_module
from drylane.ir.runtime import building_ir
from drylane.ir.spec import UNDECLARED
from drylane.support.diagnostics import Diagnostic, DrylaneError, Location, Source, listed
from drylane.target import Target

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from drylane.ir.core import Operation


def read_unit(source: Source) -> Unit:
    warnings: list[Diagnostic] = []
    if " IR Dump " in source.text:
        from drylane.frontend.logs import latest_ir

        source, warnings = latest_ir(source)
    with building_ir():
        root, more = read_module(source, unknown_ops="skip")
        return Unit(root, warnings + more)


class Unit:
    def __init__(self, root: Operation, warnings: Iterable[Diagnostic] = ()) -> None:
        self.warnings = list(warnings)
        self._launches: dict[Operation, Launch] = {}
        self.index_bits = 0
        """The width in the modules that hold the kernels, by their data layout."""
        self._containers = list(self._device_containers(root, 64))
        self.is_tritons = any(map(triton_chip, self._containers))
        self.module = merge(self._containers, root.loc)
        self.kernels = {op["sym_name"]: op for op in self.module.body.ops if is_kernel(op)}
        if not self.kernels:
            from drylane.frontend.no_kernel import why_no_kernel

            raise why_no_kernel(root)
        for name, kernel in self.kernels.items():
            if not kernel.regions[0].blocks:
                raise DrylaneError(f"kernel @{name} has no body", kernel.loc)

    def launch_of(self, kernel: Operation) -> Launch:
        return self._launches.get(kernel) or Launch()

    def target_for(self, chipset: str, wave: int | None = None) -> Target:
        """The target of that name, in the wave size that the kernels were written for, if any."""
        try:
            target = Target.parse(chipset, wave)
        except DrylaneError as error:
            raise error.located(Location(self.module.loc.source)) from None
        for kernel, launch in self._launches.items():
            if launch.wave is None:
                continue
            chip = target.chip
            subject = f"kernel @{kernel['sym_name']} is written for waves of {launch.wave} lanes"
            if wave not in (None, launch.wave):
                raise DrylaneError(f"{subject}, not {wave}", kernel.loc)
            if launch.wave not in chip.wave_sizes:
                note = f"its waves have {listed(map(str, chip.wave_sizes), 'or')} lanes"
                raise DrylaneError(f"{subject}, which {chip.name} lacks", kernel.loc, [note])
            wave = launch.wave
        return Target(target.chip, wave, target.sramecc, target.xnack)

    def own_targets(self, wave: int | None = None) -> list[Target]:
        """The targets that the file names, for when the user names none."""
        written_for = next((each.wave for each in self._launches.values() if each.wave), None)
        found = [attached_targets(each, wave or written_for) for each in self._containers]
        if any(targets != found[0] for targets in found) or not found[0]:
            problem = (
                "its modules name different chips" if any(found) else "it has no #rocdl.target"
            )
            raise DrylaneError(
                f"no chipset is given, and the file does not decide: {problem}",
                Location(self.module.loc.source),
                ["name one, as in --chipset gfx942; `drylane chips` lists them"],
            )
        return found[0]

    def _device_containers(self, module: Operation, index_bits: int) -> Iterator[Operation]:
        """The modules that directly hold kernels."""
        if module.name == "builtin.module" and "gpu.launch" in module.loc.source.text:
            from drylane.frontend.outlining import outline_launches

            outline_launches(module, sink_constants=True)
            self._launches |= host_launches(module)
        if module.name == "builtin.module" and triton_chip(module):
            from drylane.frontend.triton import adopt_kernels

            self._launches |= adopt_kernels(module)
        ops = [op for region in module.regions for block in region.blocks for op in block.ops]
        index_bits = index_bits_in(module, index_bits)
        if any(map(is_kernel, ops)):
            if self.index_bits not in (0, index_bits):
                note = (
                    "the kernels of a file make one code object; put these in a file of their own"
                )
                raise module.error("has another width of index than the module before it", [note])
            self.index_bits = index_bits
            yield module
        for op in ops:
            if op.name in ("builtin.module", "gpu.module"):
                yield from self._device_containers(op, index_bits)
            elif op.name == "stream.executable":
                from drylane.frontend.iree import adopt_executable

                yield from adopt_executable(op, self._launches)
            elif op.regions and op.spec is UNDECLARED:
                yield from self._device_containers(op, index_bits)
