"""All that `drylane inspect` says about a file, as values that JSON can hold."""

from __future__ import annotations

from typing import Any

from drylane.objects.bundle import code_objects
from drylane.objects.metadata import KernelInfo, read_code_object
from drylane.objects.occupancy import occupancy
from drylane.target import CHIPS, Chip


def describe(data: bytes, dynamic_lds: int | None = None) -> list[dict[str, Any]]:
    """An entry for each code object in `data`."""
    entries = []
    for info in map(read_code_object, code_objects(data)):
        chip = CHIPS.get(info.target.partition(":")[0])
        kernels = [_describe_kernel(kernel, chip, dynamic_lds) for kernel in info.kernels]
        entries.append(vars(info) | {"kernels": kernels})
    return entries


def _describe_kernel(
    kernel: KernelInfo, chip: Chip | None, dynamic_lds: int | None
) -> dict[str, Any]:
    # A later compiler may build for a chip that we do not know.
    known = chip is not None and kernel.wave in chip.wave_sizes
    return vars(kernel) | {
        "arguments": [vars(argument) for argument in kernel.arguments],
        "dynamic_lds": kernel.dynamic_lds if dynamic_lds is None else dynamic_lds,
        "occupancy": occupancy(kernel, chip, dynamic_lds or 0)._asdict()
        if chip and known
        else None,
    }
