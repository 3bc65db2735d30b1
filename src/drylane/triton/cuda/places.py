"""Which tensors count as being on the GPU. The mark is on the storage, which views share."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

import torch

GPU, CPU = torch.device("cuda", 0), torch.device("cpu")

unmarked_is_on_device = ContextVar("unmarked_is_on_device", default=False)
"""Autograd makes gradients where we cannot see it."""


def holder_of(tensor: Any) -> Any:
    return tensor.untyped_storage() if tensor.layout == torch.strided else tensor


def is_on_device(tensor: Any) -> bool:
    mark = getattr(holder_of(tensor), "_drylane_on_device", None)
    return unmarked_is_on_device.get() and tensor.is_cpu if mark is None else bool(mark)


def place(tensor: Any, on_device: bool) -> None:
    holder_of(tensor)._drylane_on_device = on_device and tensor.is_cpu


def is_gpu(device: Any) -> bool:
    if isinstance(device, str):
        return device.partition(":")[0] == "cuda"
    return type(device) is int or (isinstance(device, torch.device) and device.type == "cuda")
