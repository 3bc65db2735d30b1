"""`torch.cuda` and its kin, for one device that finishes each call before it returns."""

from __future__ import annotations

import math
from collections import defaultdict
from contextlib import nullcontext
from typing import Any

import torch

from drylane.triton.cuda.places import GPU, is_gpu
from drylane.triton.patches import Patches
from drylane.triton.properties import Properties, properties_of
from drylane.triton.session import current

_HIP_VERSION = "7.0.0"
_DO_NOTHING = """empty_cache init ipc_collect reset_accumulated_memory_stats
    reset_max_memory_allocated reset_max_memory_cached reset_peak_memory_stats set_device set_stream
    synchronize"""
_ONLY_CUDA_DOES_NOTHING = "_lazy_init _sleep set_per_process_memory_fraction set_sync_debug_mode"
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
    priority_range = _giving((0, -1))

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(self)


class Device(nullcontext[None]):
    idx = 0

    def __init__(self, device: Any = None) -> None:
        super().__init__()


def or_on_gpu(real: Any, stand_in: Any, default: str = "cuda") -> Any:
    """A class like `real`, which takes a device first, and is `stand_in` on the GPU."""

    class Both(type(real)):  # type: ignore[misc]
        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, real | stand_in)

    def new(cls: Any, device: Any = None, *arguments: Any, **options: Any) -> Any:
        device = default if device is None else device
        return stand_in() if is_gpu(device) else real(device, *arguments, **options)

    return Both(real.__name__, (real,), {"__new__": new})


def _properties(device: Any = None) -> Properties:
    return properties_of(current().target)


def _empty_strided(shape: Any, strides: Any, dtype: Any) -> Any:
    return torch.empty_strided(shape, strides, dtype=dtype, device=GPU)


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
    stream = Stream()
    patches.set(
        torch.cuda,
        **_of_any_accelerator(stream),
        current_device=_giving(0),
        default_stream=_giving(stream),
        is_bf16_supported=_giving(True),
        is_initialized=_giving(True),
        get_device_properties=_properties,
        get_device_name=lambda device=None: _properties().name,
        get_device_capability=lambda device=None: (_properties().major, _properties().minor),
        get_arch_list=lambda: [current().target.chip.name],
        mem_get_info=lambda device=None: (_properties().total_memory,) * 2,
        device=Device,
        device_of=lambda tensor: Device(),
        stream=lambda stream: Device(),
        Event=Event,
        Stream=Stream,
        ExternalStream=_giving(stream),
        StreamContext=Device,
        _DeviceGuard=Device,
        memory_summary=_giving(""),
        memory_snapshot=lambda *arguments, **options: [],
        can_device_access_peer=_giving(False),
        **{name: _giving(None) for name in _ONLY_CUDA_DOES_NOTHING.split()},
    )
    patches.set(torch.cuda.streams, Event=Event, Stream=Stream)
    memory = torch.cuda.memory
    patches.set(
        memory, **{n: getattr(torch.cuda, n) for n in memory.__all__ if hasattr(torch.cuda, n)}
    )
    patches.set(torch.cuda.profiler, start=_giving(None), stop=_giving(None))
    # Libraries call these to save microseconds.
    patches.set(torch._C, _cuda_getCurrentRawStream=_giving(0), _cuda_getDevice=_giving(0))
    patches.set(torch._C._dynamo.guards, _empty_strided_cuda=_empty_strided)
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
    patches.set(torch, Event=or_on_gpu(torch.Event, Event), Stream=or_on_gpu(torch.Stream, Stream))
    patches.wrap(torch, "get_device_module", lambda original, device=None: original(device or GPU))
    # torch.compile would build for a real GPU. Left alone, a function calls the same kernels.
    patches.wrap(torch, "compile", _uncompiled)
