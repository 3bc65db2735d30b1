"""Runs torch's operations on "cuda" tensors on the CPU, and keeps track of which those are."""

from __future__ import annotations

import threading
from types import FunctionType
from typing import Any, ClassVar
from weakref import WeakSet

import torch
from torch import Tensor
from torch._C import _disabled_torch_function_impl
from torch.overrides import TorchFunctionMode, redispatch_function
from torch.utils import _device

from drylane.triton.cuda import autocast
from drylane.triton.cuda.arithmetic import LIKE_A_GPU, in_f32, is_lacking
from drylane.triton.cuda.places import (
    CPU,
    any_on_device,
    holder_of,
    is_gpu,
    is_on_device,
    mark_of,
    pin,
    place,
    running_on,
    tensors_among,
)
from drylane.triton.cuda.tensors import STAND_INS, Function, moved
from drylane.triton.patches import Patches
from drylane.triton.session import SESSIONS

OVERRIDERS: WeakSet[Any] = WeakSet()
"""The libraries that give torch's own operators other kernels on "cuda"."""
_BACKWARD = {Tensor.backward, torch.autograd.backward, torch.autograd.grad}
_MAY_ALIAS = {torch.as_tensor, torch.asarray}
_OPERATORS = torch._ops.OpOverload, torch._ops.OpOverloadPacket


class DeviceMode(TorchFunctionMode):
    patches: ClassVar[Patches]
    known_classes: ClassVar[set[type]]

    def __torch_function__(
        self, function: Function, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        __tracebackhide__ = True
        options = options or {}
        if not SESSIONS:  # in a thread that has outlived them
            return function(*arguments, **options)
        if any(map(_has_own_functions, types)) and torch._C._is_torch_function_enabled():
            return NotImplemented  # so the subclass has its turn first, with this mode on
        if stand_in := STAND_INS.get(function):
            with torch._C.DisableTorchFunction():
                return stand_in(*arguments, **options)
        device, is_pinned = options.get("device"), options.get("pin_memory")
        if device is None and _device.CURRENT_DEVICE and function in _device._device_constructors():
            device = _device.CURRENT_DEVICE
        if function in _BACKWARD or _is_custom(function):
            return self._call_back(function, types, arguments, options)
        if is_gpu(device):
            options = {**options, "device": CPU}
        if is_pinned:
            options = {**options, "pin_memory": False}
        result = self._compute(function, types, arguments, options, is_gpu(device))
        if isinstance(result, Tensor | tuple | list) and (outputs := tensors_among([result])):
            with torch._C.DisableTorchFunction():
                inputs = tensors_among([*arguments, *options.values()])
                if function in _MAY_ALIAS and device is not None and outputs[0].is_cpu:
                    is_new = isinstance(next(iter(arguments), None), list | tuple | int | float)
                    if not is_new and (is_gpu(device) or inputs):
                        return moved(_placed(result, inputs, None), is_gpu(device))
                for output in outputs:
                    _placed(pin(output) if is_pinned else output, inputs, device)
        return result

    def _compute(
        self, function: Function, types: Any, arguments: Any, options: Any, to_gpu: bool
    ) -> Any:
        __tracebackhide__ = True
        is_special = OVERRIDERS or function in LIKE_A_GPU or torch.is_autocast_enabled("cuda")
        for each in arguments:
            if isinstance(each, Tensor) and type(each) not in self.known_classes:
                self._adopt(type(each))
        try:
            if not is_special or not (to_gpu or any_on_device(arguments, options)):
                return function(*arguments, **options)
            with running_on(True):
                if torch.is_autocast_enabled("cuda"):
                    if function in autocast.RULES:
                        arguments, options = autocast.cast(function, arguments, options)
                    elif isinstance(function, FunctionType):  # what it calls may have a rule
                        return self._call_back(function, types, arguments, options)
                if function in LIKE_A_GPU and not OVERRIDERS:
                    return LIKE_A_GPU[function](function, *arguments, **options)
                return function(*arguments, **options)
        except RuntimeError as error:
            is_in_place = getattr(function, "__name__", "").endswith("_")
            if is_in_place or not is_lacking(error) or not any_on_device(arguments, options):
                raise
        return in_f32(function, *arguments, **options)

    def _adopt(self, subclass: Any) -> None:
        """torch turns modes off for a library's `__torch_dispatch__`, which may launch kernels."""
        self.known_classes.add(subclass)
        own = getattr(subclass.__torch_dispatch__, "__func__", None)
        if own is None or subclass.__module__.startswith("torch."):
            return

        def dispatch(*arguments: Any, **options: Any) -> Any:
            with (
                torch._C._EnableTorchFunction(),
                DeviceMode(),
                torch._C.DisableTorchFunctionSubclass(),
            ):
                return own(*arguments, **options)

        self.patches.set(subclass, __torch_dispatch__=classmethod(dispatch))

    def _call_back(self, function: Function, types: Any, arguments: Any, options: Any) -> Any:
        """It runs the program's own Python, for which the mode must be on again."""
        __tracebackhide__ = True
        with running_on(any_on_device(arguments, options) or is_gpu(options.get("device"))):
            with self:
                result = redispatch_function(function, types, arguments, options)
            _keep_places(result)
        return result


def _keep_places(result: Any) -> None:
    """Its tensors go on counting as where they do now, also those that no mode saw made."""
    with torch._C.DisableTorchFunction():
        for output in tensors_among([result]):
            place(output, is_on_device(output))


def _has_own_functions(kind: Any) -> bool:
    return kind is not Tensor and kind.__torch_function__ is not _disabled_torch_function_impl


def _is_custom(function: Function) -> bool:
    return isinstance(function, _OPERATORS) and not str(function).startswith("aten.")


def _placed(output: Any, inputs: list[Any], device: Any) -> Any:
    """A view stays with its base. A new tensor goes to `device`, or else to its inputs."""
    holder, holders = holder_of(output), [*map(holder_of, inputs)]
    if any(holder is each for each in holders):
        return output
    if device is not None:
        place(output, is_gpu(device))
    elif any(map(is_on_device, inputs)):
        place(output, True)
    elif all(mark_of(each) is False for each in holders):
        place(output, False)
    return output


def _start(original: Function, thread: Any) -> None:
    """Each thread has its own modes."""

    def run() -> None:
        with DeviceMode():
            own()

    own, thread.run = thread.run, run
    original(thread)


def _call_script(original: Function, script: Any, /, *arguments: Any, **options: Any) -> Any:
    """TorchScript runs its operations where no mode sees them."""
    on_device = any_on_device(arguments, options)
    with running_on(on_device):
        result = original(script, *arguments, **options)
        if on_device:
            _keep_places(result)
    return result


def _forget_default_device(before: Any) -> None:
    if is_gpu(_device.CURRENT_DEVICE):
        torch.set_default_device(before)


def install(patches: Patches) -> None:
    patches.set(DeviceMode, patches=patches, known_classes={Tensor})
    patches.wrap(threading.Thread, "start", _start)
    for script in (torch.ScriptFunction, torch.ScriptMethod):
        patches.wrap(script, "__call__", _call_script)
    patches.stack.callback(_forget_default_device, _device.CURRENT_DEVICE)
    patches.stack.enter_context(DeviceMode())
