"""`torch.cuda` and its kin, for one device that finishes each call before it returns."""

from __future__ import annotations

import math
import struct
from collections import defaultdict
from contextlib import nullcontext
from typing import Any

import torch

from drylane.support.diagnostics import DrylaneError
from drylane.triton.cuda.places import GPU, is_gpu
from drylane.triton.patches import Patches
from drylane.triton.properties import Properties, properties_of
from drylane.triton.session import current

_STATE = struct.Struct("<2Q")
_HIP_VERSION = "7.0.0"
_DO_NOTHING = """empty_cache init ipc_collect reset_accumulated_memory_stats
    reset_max_memory_allocated reset_max_memory_cached reset_peak_memory_stats set_device set_stream
    synchronize"""
_COUNT_NO_BYTES = "max_memory_allocated max_memory_reserved memory_allocated memory_reserved"


def _giving(value: Any) -> Any:
    return lambda *arguments, **options: value


_nothing = _giving(None)


class Event:
    __init__ = record = synchronize = wait = _nothing
    query = _giving(True)
    elapsed_time = _giving(math.nan)
    """The CPU's time would say nothing of a GPU's."""


class Stream(nullcontext[Any]):
    cuda_stream = stream_id = priority = device_index = 0
    device = GPU
    synchronize = wait_event = wait_stream = _nothing
    query, is_capturing, record_event = _giving(True), _giving(False), _giving(Event())

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(self)


class Device(nullcontext[None]):
    idx = 0

    def __init__(self, device: Any = None) -> None:
        super().__init__()


class Graph:
    def __init__(self, *arguments: Any, **options: Any) -> None:
        raise DrylaneError("CUDA graphs are not simulated; launch the kernels directly")


_RealGenerator = torch.Generator


class _Generators(type(_RealGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, _RealGenerator)


class Generator(torch.Generator, metaclass=_Generators):
    def __new__(cls, device: Any = "cpu") -> Any:
        return _RealGenerator("cpu" if is_gpu(device) else device)


def _properties(device: Any = None) -> Properties:
    return properties_of(current().target)


class Philox:
    """The device's generator, from which kernels that draw their own numbers take a seed."""

    device = GPU

    def __init__(self) -> None:
        self._seed, self._offset = torch.initial_seed(), 0

    def manual_seed(self, seed: int) -> Philox:
        """It seeds torch's own operations on "cuda" too, which draw from the CPU's."""
        torch.default_generator.manual_seed(int(seed))
        self._seed, self._offset = torch.initial_seed(), 0
        return self

    def initial_seed(self) -> int:
        return int(self._seed)

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> None:
        self._offset = offset

    def get_state(self) -> Any:
        return torch.tensor([*_STATE.pack(self._seed, self._offset)], dtype=torch.uint8)

    def set_state(self, state: Any) -> None:
        self._seed, self._offset = _STATE.unpack(bytes(state.tolist()))


def _autocast(
    original: Any, self: Any, device_type: str, dtype: Any = None, *a: Any, **k: Any
) -> None:
    if device_type == "cuda":
        device_type, dtype = "cpu", dtype or torch.float16
    original(self, device_type, dtype, *a, **k)


def _of_the_cpu(original: Any, device_type: str = "cuda") -> Any:
    return original("cpu" if device_type == "cuda" else device_type)


def _uncompiled(original: Any, model: Any = None, **options: Any) -> Any:
    return (lambda function: function) if model is None else model


def _of_any_accelerator(stream: Stream) -> dict[str, Any]:
    """Each function is a new one, since torch's compiler tells them apart by their identity."""
    return {
        "is_available": _giving(True),
        "device_count": _giving(1),
        "current_stream": _giving(stream),
        **{name: _giving(None) for name in _DO_NOTHING.split()},
        **{name: _giving(0) for name in _COUNT_NO_BYTES.split()},
        "memory_stats": lambda device=None: defaultdict(int),
    }


def install(patches: Patches) -> None:
    stream, generator = Stream(), Philox()
    patches.set(
        torch.cuda,
        **_of_any_accelerator(stream),
        current_device=_giving(0),
        default_stream=_giving(stream),
        is_bf16_supported=_giving(True),
        is_current_stream_capturing=_giving(False),
        get_device_properties=_properties,
        get_device_name=lambda device=None: _properties().name,
        get_device_capability=lambda device=None: (_properties().major, _properties().minor),
        get_arch_list=lambda: [current().target.chip.name],
        mem_get_info=lambda device=None: (_properties().total_memory,) * 2,
        manual_seed=lambda seed: generator.manual_seed(seed),
        manual_seed_all=lambda seed: generator.manual_seed(seed),
        initial_seed=lambda: generator.initial_seed(),
        default_generators=(generator,),
        get_rng_state=lambda device=None: torch.get_rng_state(),
        get_rng_state_all=lambda: [torch.get_rng_state()],
        set_rng_state=lambda state, device=None: torch.set_rng_state(state),
        set_rng_state_all=lambda states: torch.set_rng_state(states[0]),
        device=Device,
        device_of=lambda tensor: Device(),
        stream=lambda stream: Device(),
        Event=Event,
        Stream=Stream,
        ExternalStream=_giving(stream),
        CUDAGraph=Graph,
    )
    patches.set(torch.cuda.nvtx, **{n: _giving(None) for n in ("range_push", "range_pop", "mark")})
    patches.set(
        torch.accelerator,
        **_of_any_accelerator(stream),
        current_accelerator=_giving(torch.device("cuda")),
        current_device_index=_giving(0),
        set_device_index=_giving(None),
        device_index=lambda device: Device(),
    )
    patches.set(torch.version, hip=_HIP_VERSION, cuda=None)
    patches.set(torch, Generator=Generator)
    patches.wrap(torch.autocast, "__init__", _autocast)
    for name in ("is_autocast_enabled", "get_autocast_dtype"):
        patches.wrap(torch, name, _of_the_cpu)
    # torch.compile would build for a real GPU. Left alone, a function calls the same kernels.
    patches.wrap(torch, "compile", _uncompiled)
