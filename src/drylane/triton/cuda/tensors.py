"""What a tensor says of where it is, and how it moves."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, UntypedStorage, serialization
from torch.utils import checkpoint

from drylane.triton.cuda.places import (
    CPU,
    GPU,
    is_gpu,
    is_on_device,
    is_pinned,
    mark,
    mark_of,
    pin,
    place,
)
from drylane.triton.memory import ADDRESSES, View
from drylane.triton.patches import Patches

Function = Callable[..., Any]
_real_data_ptr, _real_storage_ptr = Tensor.data_ptr, UntypedStorage.data_ptr
_parse_to = torch._C._nn._parse_to


def moved(tensor: Any, to_device: bool, *arguments: Any, **options: Any) -> Any:
    options["copy"] = options.get("copy", False) or is_on_device(tensor) != to_device
    result = tensor.to(CPU, *arguments, **options)
    if result is not tensor:
        place(result, to_device)
    return result


def _to(tensor: Any, *arguments: Any, copy: bool = False, **options: Any) -> Any:
    first = next(iter(arguments), options.get("device"))
    if type(first) is int:
        arguments, options = arguments[1:], {**options, "device": GPU}
        options |= dict(zip(("dtype", "non_blocking"), arguments, strict=False))
        arguments = ()
    device, dtype, _, layout = _parse_to(*arguments, **options)
    if device is not None and device.type not in ("cpu", "cuda"):
        return tensor.to(*arguments, copy=copy, **options)
    if isinstance(first, Tensor):
        to_device = is_on_device(first)
    else:
        to_device = is_on_device(tensor) if device is None else is_gpu(device)
    if device is None and not tensor.is_cpu:
        return tensor.to(*arguments, copy=copy, **options)
    layout = layout or torch.preserve_format
    return moved(tensor, to_device, dtype or tensor.dtype, copy=copy, memory_format=layout)


def _cuda(tensor: Any, device: Any = None, non_blocking: bool = False, **options: Any) -> Any:
    return moved(tensor, True, **options)


def _type(tensor: Any, dtype: Any = None, non_blocking: bool = False, **options: Any) -> Any:
    """A type's name, such as "torch.cuda.HalfTensor", also says where the tensor is."""
    if dtype is None:
        name = tensor.type()
        return name.replace("torch.", "torch.cuda.", 1) if is_on_device(tensor) else name
    if isinstance(dtype, torch.dtype):
        return _to(tensor, dtype, **options)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    kind = torch.empty(0).type(name.replace("torch.cuda.", "torch.", 1)).dtype
    return moved(tensor, name.startswith("torch.cuda."), kind, **options)


def _gradient(tensor: Any) -> Any:
    if (gradient := tensor.grad) is not None:
        place(gradient, is_on_device(tensor))
    return gradient


def _either(on_device: Any, real: Function) -> tuple[Function, Function]:
    return real, lambda tensor: on_device if is_on_device(tensor) else real(tensor)


STAND_INS: dict[Function, Function] = {
    Tensor.to: _to,
    Tensor.cuda: _cuda,
    Tensor.cpu: lambda tensor, **options: moved(tensor, False, **options),
    Tensor.type: _type,
    Tensor.type_as: lambda tensor, other: _to(tensor, other),
    Tensor.pin_memory: lambda tensor, *_: pin(moved(tensor, False, copy=not is_pinned(tensor))),
    Tensor.is_pinned: lambda tensor, *_: is_pinned(tensor),
    Tensor.record_stream: lambda tensor, stream: None,
    Tensor.grad.__get__: _gradient,
    **dict(
        [
            _either(GPU, Tensor.device.__get__),
            _either(True, Tensor.is_cuda.__get__),
            _either(False, Tensor.is_cpu.__get__),
            _either(0, Tensor.get_device),
        ]
    ),
    torch.device: lambda *a, **k: torch.device(
        *(("cuda", *a) if a and type(a[0]) is int else a), **k
    ),
    _parse_to: _parse_to,
}


def _caller() -> str:
    return str(sys._getframe(2).f_globals.get("__name__"))


def _data_ptr(tensor: Any) -> int:
    """Whoever has the address may give it to a kernel. Triton only looks at its alignment."""
    caller = _caller()
    with torch._C.DisableTorchFunction():
        address = int(_real_data_ptr(tensor))
        if not address or caller.startswith("torch."):
            return address
        storage, on_device = tensor.untyped_storage(), is_on_device(tensor)
        if not caller.startswith("triton.backends."):
            ADDRESSES.reveal(storage, View.of(tensor), on_device)
        return address - int(_real_storage_ptr(storage)) + ADDRESSES.start(storage, on_device)


def _storage_ptr(storage: Any) -> int:
    address = int(_real_storage_ptr(storage))
    if not address or not mark_of(storage) or _caller().startswith(("torch.", "drylane.")):
        return address
    ADDRESSES.reveal(storage, View.whole(storage), True)
    return ADDRESSES.start(storage, True)


def _saved_place(storage: Any) -> str | None:
    return str(GPU) if mark_of(storage.untyped()) else None


def _loaded(storage: Any, location: str) -> Any:
    if not is_gpu(location):
        return None
    mark(storage, True)
    return storage


def _described(tensor: Any) -> dict[str, Any]:
    """Checkpointing compares what it saw inside an operation, with the mode off, and outside."""
    return {"shape": tensor.shape, "dtype": tensor.dtype}


def install(patches: Patches) -> None:
    checks = {"default": _described, "none": lambda tensor: None}
    patches.set(checkpoint, _allowed_determinism_checks_to_fns=checks)
    patches.set(Tensor, data_ptr=_data_ptr)
    patches.set(UntypedStorage, data_ptr=_storage_ptr)
    kinds = [(0, _saved_place, _loaded), *serialization._package_registry]
    patches.set(serialization, _package_registry=kinds)
