"""Runs torch's operations on "cuda" tensors on the CPU, and keeps track of which those are."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode, redispatch_function
from torch.utils import _device, checkpoint

from drylane.triton.cuda.places import (
    CPU,
    GPU,
    holder_of,
    is_gpu,
    is_on_device,
    place,
    unmarked_is_on_device,
)
from drylane.triton.cuda.precision import SUMMING, in_f32
from drylane.triton.memory import ADDRESSES, View
from drylane.triton.patches import Patches

Function = Callable[..., Any]
OVERRIDERS: WeakSet[Any] = WeakSet()
"""The libraries that give torch's own operators other kernels on "cuda"."""
_real_data_ptr = Tensor.data_ptr
_parse_to = torch._C._nn._parse_to


def _tensors(values: Iterable[Any]) -> list[Any]:
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, tuple | list) and value and not isinstance(value[0], int | float):
            found += _tensors(value)
    return found


def _moved(tensor: Any, to_device: bool, *arguments: Any, **options: Any) -> Any:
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
    return _moved(tensor, to_device, dtype or tensor.dtype, copy=copy, memory_format=layout)


def _cuda(tensor: Any, device: Any = None, non_blocking: bool = False, **options: Any) -> Any:
    return _moved(tensor, True, **options)


def _gradient(tensor: Any) -> Any:
    if (gradient := tensor.grad) is not None:
        place(gradient, is_on_device(tensor))
    return gradient


def _either(on_device: Any, real: Function) -> tuple[Function, Function]:
    return real, lambda tensor: on_device if is_on_device(tensor) else real(tensor)


_STAND_INS: dict[Function, Function] = {
    Tensor.to: _to,
    Tensor.cuda: _cuda,
    Tensor.cpu: lambda tensor, **options: _moved(tensor, False, **options),
    Tensor.type_as: lambda tensor, other: _to(tensor, other),
    Tensor.pin_memory: lambda tensor, *_: _moved(tensor, False, copy=True),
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
_BACKWARD = {Tensor.backward, torch.autograd.backward, torch.autograd.grad}
_MAY_ALIAS = {torch.as_tensor, torch.asarray}
_OPERATORS = torch._ops.OpOverload, torch._ops.OpOverloadPacket


class DeviceMode(TorchFunctionMode):
    def __torch_function__(
        self, function: Function, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        __tracebackhide__ = True
        options = options or {}
        if stand_in := _STAND_INS.get(function):
            with torch._C.DisableTorchFunction():
                return stand_in(*arguments, **options)
        device = options.get("device")
        if device is None and _device.CURRENT_DEVICE and function in _device._device_constructors():
            device = _device.CURRENT_DEVICE
        if function in _BACKWARD or _is_custom(function):
            return self._call_back(function, types, arguments, options)
        if is_gpu(device):
            options = {**options, "device": CPU}
        if options.get("pin_memory"):
            options = {**options, "pin_memory": False}
        if OVERRIDERS:  # the operation may reach a library's kernels
            with _running_on(is_gpu(device) or any_on_device(arguments, options)):
                result = function(*arguments, **options)
        elif function in SUMMING and any_on_device(arguments, options):
            result = in_f32(function, *arguments, **options)
        else:
            result = function(*arguments, **options)
        if isinstance(result, Tensor | tuple | list) and (outputs := _tensors([result])):
            with torch._C.DisableTorchFunction():
                inputs = _tensors([*arguments, *options.values()])
                if function in _MAY_ALIAS and device is not None and outputs[0].is_cpu:
                    is_new = isinstance(next(iter(arguments), None), list | tuple | int | float)
                    if not is_new and (is_gpu(device) or inputs):
                        return _moved(_placed(result, inputs, None), is_gpu(device))
                for output in outputs:
                    _placed(output, inputs, device)
        return result

    def _call_back(self, function: Function, types: Any, arguments: Any, options: Any) -> Any:
        """It runs the program's own Python, for which the mode must be on again."""
        __tracebackhide__ = True
        with _running_on(any_on_device(arguments, options) or is_gpu(options.get("device"))):
            with self:
                result = redispatch_function(function, types, arguments, options)
            with torch._C.DisableTorchFunction():
                for output in _tensors([result]):
                    place(output, is_on_device(output))
        return result


@contextmanager
def _running_on(on_device: bool) -> Iterator[None]:
    token = unmarked_is_on_device.set(on_device)
    try:
        yield
    finally:
        unmarked_is_on_device.reset(token)


def any_on_device(arguments: Any, options: Any) -> bool:
    with torch._C.DisableTorchFunction():
        return any(map(is_on_device, _tensors([*arguments, *options.values()])))


def _is_custom(function: Function) -> bool:
    return isinstance(function, _OPERATORS) and not str(function).startswith("aten.")


def _placed(output: Any, inputs: list[Any], device: Any) -> Any:
    """A view stays with its base. A new tensor goes to `device`, or else to its inputs."""
    holder = holder_of(output)
    if all(holder is not holder_of(each) for each in inputs):
        place(output, any(map(is_on_device, inputs)) if device is None else is_gpu(device))
    return output


def _data_ptr(tensor: Any) -> int:
    """Whoever has the address may give it to a kernel. Triton only looks at its alignment."""
    caller = sys._getframe(1).f_globals.get("__name__", "")
    with torch._C.DisableTorchFunction():
        address = int(_real_data_ptr(tensor))
        if not address or caller.startswith("torch."):
            return address
        storage, on_device = tensor.untyped_storage(), is_on_device(tensor)
        if not caller.startswith("triton.backends."):
            ADDRESSES.reveal(storage, View.of(tensor), on_device)
        return address - int(storage.data_ptr()) + ADDRESSES.start(storage, on_device)


def _described(tensor: Any) -> dict[str, Any]:
    """Checkpointing compares what it saw inside an operation, with the mode off, and outside."""
    return {"shape": tensor.shape, "dtype": tensor.dtype}


def install(patches: Patches) -> None:
    checks = {"default": _described, "none": lambda tensor: None}
    patches.set(checkpoint, _allowed_determinism_checks_to_fns=checks)
    patches.set(Tensor, data_ptr=_data_ptr)
    patches.stack.enter_context(DeviceMode())
