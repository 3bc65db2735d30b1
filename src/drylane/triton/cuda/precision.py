"""Operations that a GPU sums in f32, where torch's CPU kernels may round each step to 16 bits.

Tests take them as the reference, with tolerances that are meant for the GPU's.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_HALVES = {torch.float16, torch.bfloat16}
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
    if arguments and isinstance(arguments[-1], torch.dtype):
        arguments, options = arguments[:-1], {**options, "out_dtype": arguments[-1]}
    wanted, out = options.pop("out_dtype", None), options.pop("out", None)
    values = [*arguments, *options.values()]
    kinds = {each.dtype for each in values if isinstance(each, Tensor) and each.is_floating_point()}
    is_narrow = len(kinds) == 1 and kinds <= _HALVES and not torch.is_autocast_enabled("cpu")
    if not wanted and (out is not None or not is_narrow):
        return function(*arguments, **options, **({} if out is None else {"out": out}))

    def widened(value: Any) -> Any:
        return value.float() if isinstance(value, Tensor) and value.dtype in _HALVES else value

    wide = {name: widened(value) for name, value in options.items()}
    result = function(*map(widened, arguments), **wide).to(wanted or kinds.pop())
    if out is not None and out.shape != result.shape:
        out.resize_(result.shape)
    return result if out is None else out.copy_(result)
