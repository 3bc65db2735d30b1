"""The driver that Triton takes for HIP's."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache, partial
from typing import Any
from weakref import WeakSet

import triton
from triton.backends.amd.driver import HIPDriver
from triton.compiler.compiler import CompiledKernel, max_shared_mem
from triton.runtime.jit import JITFunction

from drylane.objects.loader import CodeObject
from drylane.triton.launcher import Launcher, LoadedBinary
from drylane.triton.patches import Patches
from drylane.triton.properties import properties_of
from drylane.triton.session import current

_binary = lru_cache(64)(LoadedBinary)
"""So that the next simulation need not translate them again."""


class Utilities:
    def load_binary(
        self, name: str, data: bytes, shared: int, device: int
    ) -> tuple[CodeObject, LoadedBinary, int, int, int]:
        """The module, the function, its registers, its spills and its most threads."""
        binary = _binary(name, data, current().target.id)
        info = binary.info
        return binary.code, binary, info.vgprs, info.scratch // 4, info.max_workgroup_size

    def unload_module(self, module: CodeObject) -> None:
        """The garbage collector does it."""

    def get_device_properties(self, device: int | None = None) -> dict[str, int | str]:
        known = properties_of(current().target)
        return {
            "arch": known.gcnArchName,
            "cooperativeLaunch": 1,
            "max_num_regs": known.regs_per_multiprocessor,
            "max_shared_mem": known.shared_memory_per_block,
            "max_threads_per_sm": known.max_threads_per_multi_processor,
            "mem_bus_width": known.memory_bus_width,
            "mem_clock_rate": known.memory_clock_rate,
            "multiprocessor_count": known.multi_processor_count,
            "sm_clock_rate": known.clock_rate,
            "warpSize": known.warp_size,
        }


class Driver(HIPDriver):
    def __init__(self) -> None:
        super(HIPDriver, self).__init__()  # its own would load the HIP runtime
        self.get_current_stream = lambda device=None: 0
        self.utils, self.launcher_cls = Utilities(), Launcher


def _kernels_of_chip(function: Any) -> Any:
    """Triton keeps kernels by the number of the device, which is 0 for every chip."""
    by_chip, chip = vars(function).setdefault("_drylane_kernels", {}), current().target.chip.name
    if chip not in by_chip:
        by_chip[chip] = defaultdict(function.create_binder)
    return by_chip[chip]


def _set_kernels(function: Any, kernels: Any) -> None:
    vars(function).update(device_caches=kernels, _drylane_kernels={})


def _load(loaded: WeakSet[Any], original: Any, kernel: Any) -> None:
    if kernel.module is None:
        loaded.add(kernel)
        original(kernel)


def _unload(loaded: WeakSet[Any]) -> None:
    """Else a kernel that outlives the simulation would ask for a real driver, to be unloaded."""
    for kernel in loaded:
        kernel.module = kernel.function = kernel._run = None


def forget_device() -> None:
    max_shared_mem.cache_clear()


def install(patches: Patches) -> None:
    driver = Driver()
    patches.set(triton.runtime.driver, _active=driver, _default=driver)
    patches.set(JITFunction, device_caches=property(_kernels_of_chip, _set_kernels))
    loaded = WeakSet[Any]()
    patches.wrap(CompiledKernel, "_init_handles", partial(_load, loaded))
    patches.stack.callback(_unload, loaded)
