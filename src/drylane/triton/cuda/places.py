"""Which tensors count as being on the GPU. The mark is on the storage, which views share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch._C._functorch import get_unwrapped, is_functorch_wrapped_tensor

GPU, CPU = torch.device("cuda", 0), torch.device("cpu")

unmarked_is_on_device = ContextVar("unmarked_is_on_device", default=False)
"""Autograd makes gradients where we cannot see it."""


@contextmanager
def running_on(on_device: bool) -> Iterator[None]:
    token = unmarked_is_on_device.set(on_device)
    try:
        yield
    finally:
        unmarked_is_on_device.reset(token)


def holder_of(tensor: Any) -> Any:
    while is_functorch_wrapped_tensor(tensor):  # within `vmap` and its kin
        tensor = get_unwrapped(tensor)
    return tensor.untyped_storage() if tensor.layout == torch.strided else tensor


def mark_of(holder: Any) -> bool | None:
    """None if we did not see it made."""
    return getattr(holder, "_drylane_on_device", None)


def mark(holder: Any, on_device: bool) -> None:
    holder._drylane_on_device = on_device


def is_on_device(tensor: Any) -> bool:
    known = mark_of(holder_of(tensor))
    return unmarked_is_on_device.get() and tensor.is_cpu if known is None else known


def is_on_host(tensor: Any) -> bool:
    """For certain, and not pinned, so that a GPU could not reach it."""
    return mark_of(holder_of(tensor)) is False and not is_pinned(tensor)


def is_pinned(tensor: Any) -> bool:
    return hasattr(holder_of(tensor), "_drylane_pinned")


def pin(tensor: Any) -> Any:
    holder_of(tensor)._drylane_pinned = True
    return tensor


def place(tensor: Any, on_device: bool) -> None:
    mark(holder_of(tensor), on_device and tensor.is_cpu)


def is_gpu(device: Any) -> bool:
    if isinstance(device, str):
        return device.partition(":")[0] == "cuda"
    return type(device) is int or (isinstance(device, torch.device) and device.type == "cuda")


def tensors_among(values: Iterable[Any]) -> list[Any]:
    found = []
    for value in values:
        if isinstance(value, torch.Tensor):
            found.append(value)
        elif isinstance(value, tuple | list) and value and not isinstance(value[0], int | float):
            found += tensors_among(value)
    return found


def any_on_device(arguments: Any, options: Any) -> bool:
    with torch._C.DisableTorchFunction():
        return any(map(is_on_device, tensors_among([*arguments, *options.values()])))
