"""All that `drylane inspect` says about a file, as values that JSON can hold."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from drylane.frontend.triton_cache import CachedKernel
from drylane.isa.decoding import decoder
from drylane.objects.bundle import code_objects
from drylane.objects.loader import CodeObject
from drylane.objects.metadata import KernelInfo, read_code_object
from drylane.objects.occupancy import occupancy
from drylane.support.diagnostics import DrylaneError
from drylane.target import CHIPS, Chip

_LDS_ACCESS = re.compile("ds_(?!b?permute|swizzle|nop|gws)")


def describe(
    data: bytes, dynamic_lds: int | None = None, cached: CachedKernel | None = None
) -> list[dict[str, Any]]:
    """An entry for each code object in `data`."""
    entries = []
    for code_object in code_objects(data):
        info = read_code_object(code_object)
        chip = CHIPS.get(info.target.partition(":")[0])
        if cached and [kernel.name for kernel in info.kernels] == [cached.name]:
            _add_launch(info.kernels[0], cached)
            dynamic_lds = cached.lds if dynamic_lds is None else dynamic_lds
        if chip and dynamic_lds is None:
            _find_dynamic_lds(code_object, info.kernels)
        kernels = [_describe_kernel(kernel, chip, dynamic_lds) for kernel in info.kernels]
        entries.append(vars(info) | {"kernels": kernels})
    return entries


def _add_launch(kernel: KernelInfo, cached: CachedKernel) -> None:
    kernel.required_workgroup_size = cached.threads, 1, 1
    explicit = [slot for slot in kernel.arguments if not slot.hidden]
    for slot, name in zip(explicit, cached.names(len(explicit)), strict=False):
        slot.name = name


def _find_dynamic_lds(data: bytes, kernels: list[KernelInfo]) -> None:
    """Triton's metadata does not tell of it, but its kernels access LDS and have no static one."""
    suspects = {k.symbol: k for k in kernels if not k.lds and k.dynamic_lds == 0}
    if not suspects:
        return
    with suppress(DrylaneError):  # the metadata is worth showing even so
        loaded = CodeObject(data)
        decode = decoder(loaded.target.chip.name).decode
        sizes = {symbol.address: symbol.size for symbol in loaded.symbols if symbol.size}
        for kernel in loaded.kernels:
            if kernel.info and kernel.info.symbol in suspects:
                code, at = loaded.read(kernel.entry, sizes.pop(kernel.entry, 0), "a kernel"), 0
                while (found := decode(code, at)) and not _LDS_ACCESS.match(found.name):
                    at += found.size
                suspects[kernel.info.symbol].dynamic_lds = None if found else 0


def _describe_kernel(
    kernel: KernelInfo, chip: Chip | None, dynamic_lds: int | None
) -> dict[str, Any]:
    # A later compiler may build for a chip that we do not know.
    known = chip and kernel.wave in chip.wave_sizes and occupancy(kernel, chip, dynamic_lds or 0)
    shown = {name: value for name, value in vars(kernel).items() if name != "printf_formats"}
    return shown | {
        "arguments": [vars(argument) for argument in kernel.arguments],
        "dynamic_lds": kernel.dynamic_lds if dynamic_lds is None else dynamic_lds,
        "occupancy": known._asdict() if known else None,
    }
