"""Runs the machine code of a `Code` that was compiled from MLIR, on the arguments of that."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from drylane.driver.binaries import BinarySimulation, choose_code, locator
from drylane.driver.code import Code
from drylane.driver.launching import LaunchOptions, kernel_name
from drylane.driver.source_map import SourceMap
from drylane.frontend import pipeline
from drylane.objects.signature import Signature
from drylane.simulator.host.arguments import Binding
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.machine.abi import Launch
from drylane.simulator.source.labels import name_buffers
from drylane.support.files import start_of


@dataclass(frozen=True)
class _Origin:
    """What takes a parse or a compile to learn of a code object, so runs share it."""

    code: Code = field(compare=False)
    output: bytes
    file: str
    text: str
    chipset: str | None

    @cached_property
    def source_map(self) -> SourceMap:
        return SourceMap(self.code, self.chipset)

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        kernels = pipeline.load(self.code._recipe.source).kernels if self.code._recipe else {}
        return {name: name_buffers(kernel) for name, kernel in kernels.items()}


@lru_cache(16)
def _shared(origin: _Origin) -> _Origin:
    return origin


class CompiledSimulation(BinarySimulation):
    """`signature` and `labels` are for a caller that has the MLIR, which tells more."""

    def __init__(
        self,
        code: Code,
        chipset: str | None,
        kernel: str | None,
        wave: int | None,
        signature: Signature | None = None,
        labels: list[str] | None = None,
    ) -> None:
        sources = [code._recipe.source] if code._recipe else []
        file = sources[0].name if sources else "<code>"
        signatures = {each.name: each for each in code._signatures}
        name = kernel_name(list(signatures), kernel, start_of(file))
        loaded, target = choose_code(code.output, chipset, wave)
        built_for = next((c for c in code.chipsets if c == loaded.target.id), None)
        origin = _shared(
            _Origin(code, code.output, file, sources[0].text if sources else "", built_for)
        )
        source_map = origin.source_map
        locate = locator([lambda: source_map.lines], sources)
        symbol = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
        super().__init__(loaded, target, file, symbol, wave, locate, find_trap=source_map.trap_at)
        self.signature = signature or signatures[name]
        self._labels = (
            labels
            or origin.labels.get(name)
            or [f"argument {n}" for n in range(len(self.signature.parameters))]
        )

    def bind(
        self, arguments: Sequence[Any], options: LaunchOptions, notes: list[str]
    ) -> tuple[Launch, Callable[[], None]]:
        binding = Binding(self.signature, arguments, self._labels)
        notes += binding.notes
        geometry = options.geometry(
            self.signature, self.target, self.thread_limit, arguments, notes
        )
        return self.launch(binding, geometry, options), binding.write_back

    def launch(self, binding: Binding, geometry: Geometry, options: LaunchOptions) -> Launch:
        info = self.executable.kernel.info
        return Launch(
            geometry, info.arguments if info else [], binding.slots, options.dynamic_lds or 0
        )
