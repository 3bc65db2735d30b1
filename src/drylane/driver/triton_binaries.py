"""Runs a kernel from Triton's cache, with the launch that the cache records."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from drylane.driver.binaries import BinarySimulation
from drylane.driver.launching import LaunchOptions
from drylane.frontend.triton_cache import CachedKernel
from drylane.objects.loader import CodeObject
from drylane.objects.signature import Parameter, Signature
from drylane.simulator.host import sizes
from drylane.simulator.machine.abi import Launch
from drylane.simulator.machine.arguments import FLOAT_BITS
from drylane.simulator.machine.sites import Locator
from drylane.support.diagnostics import DrylaneError, listed
from drylane.target import Target


class TritonSimulation(BinarySimulation):
    """It takes the arguments that are neither constexprs nor specialised away."""

    def __init__(
        self,
        cached: CachedKernel,
        code: CodeObject,
        target: Target,
        file: str,
        kernel: str | None,
        wave: int | None,
        locate: Locator | None = None,
    ) -> None:
        super().__init__(code, target, file, kernel, wave, locate)
        self.executable.is_tritons = True
        self._cached, whole = cached, self.signature
        own = whole.parameters[: len(whole.parameters) - len(cached.scratch)]
        if cached.name != whole.name:
            message = f"{cached.file} is for the kernel {cached.name}, not for {whole.name}"
            raise DrylaneError(message, self.location)
        self._names = cached.names(len(whole.parameters))
        if self._names:
            own = tuple(map(_typed, own, (kind for _, kind in cached.parameters)))
        launch = {"parameters": own, "block": (cached.threads, 1, 1), "dynamic_lds": cached.lds}
        self.signature = Signature(**vars(whole) | launch)

    def bind(
        self, arguments: Sequence[Any], options: LaunchOptions, notes: list[str]
    ) -> tuple[Launch, Callable[[], None]]:
        name, parameters = self.signature.name, self.signature.parameters
        if len(arguments) != len(parameters):
            they = listed(self._names[: len(parameters)] or [each.type for each in parameters])
            raise DrylaneError(
                f"kernel {name} takes {len(parameters)} arguments, but got {len(arguments)}",
                notes=[
                    f"they are {they}",
                    "leave out constexprs, integers that were 1 when it was compiled, and scratch",
                ],
            )
        groups = prod(sizes.grid_size(self.signature, options.grid, arguments))
        scratch = [np.zeros(groups * n, np.uint8) if n else None for n in self._cached.scratch]
        return super().bind([*arguments, *scratch], options, notes)


def _typed(parameter: Parameter, kind: str) -> Parameter:
    element = kind.removeprefix("!tt.ptr<")
    known = {
        "element": element,
        "element_bits": FLOAT_BITS.get(element, 0),
        "kind": "scalar" if element == kind else "pointer",
    }
    return Parameter(**vars(parameter) | known) if element.isalnum() else parameter
