"""Operations that a GPU sums in f32, where torch's CPU kernels may round each step to 16 bits.

Tests take them as the reference, with tolerances that are meant for the GPU's.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_HALVES = torch.float16, torch.bfloat16
_PRODUCTS = "addmm", "baddbmm", "bmm", "matmul", "mm", "mv"
_LAYERS = "conv1d conv2d conv3d cross_entropy group_norm layer_norm linear nll_loss"
SUMMING = {
    *(getattr(owner, name) for owner in (torch, Tensor) for name in _PRODUCTS),
    *(getattr(functional, name) for name in _LAYERS.split()),
    torch.layer_norm,
    torch.group_norm,
    torch.einsum,
    Tensor.__matmul__,
}


def in_f32(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Mixed types and autocast have rules of their own, so those are left to torch."""
    values = [*arguments, *options.values()]
    kinds = {each.dtype for each in values if isinstance(each, Tensor) and each.is_floating_point()}
    is_plain = options.get("out") is None and not torch.is_autocast_enabled("cpu")
    has_own_type = any(isinstance(each, torch.dtype) for each in values)
    if len(kinds) != 1 or (kind := kinds.pop()) not in _HALVES or not is_plain or has_own_type:
        return function(*arguments, **options)

    def widened(value: Any) -> Any:
        return value.float() if isinstance(value, Tensor) and value.dtype == kind else value

    wide = {name: widened(value) for name, value in options.items()}
    return function(*map(widened, arguments), **wide).to(kind)
