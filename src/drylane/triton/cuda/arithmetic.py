"""Where torch's CPU kernels lack an operation of the GPU's, or round each step of a sum to 16 bits.

Tests take them as the reference, with tolerances that are meant for the GPU's.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Function = Callable[..., Any]

_HALVES = {torch.float16, torch.bfloat16}
_PRODUCTS = "addbmm", "addmm", "addmv", "baddbmm", "bmm", "dot", "matmul", "mm", "mv"
_LAYERS = """conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d cross_entropy
    group_norm layer_norm linear nll_loss"""
_SUMMING = (
    *(getattr(owner, name) for owner in (torch, Tensor) for name in _PRODUCTS),
    *(getattr(functional, name) for name in _LAYERS.split()),
    torch.layer_norm,
    torch.group_norm,
    torch.einsum,
    Tensor.__matmul__,
)


def is_lacking(error: RuntimeError) -> bool:
    return bool(re.search("not implemented for '(Half|BFloat16)'", str(error)))


def in_f32(function: Function, /, *arguments: Any, **options: Any) -> Any:
    """Mixed types have rules of their own, so those are left to torch."""
    if arguments and isinstance(arguments[-1], torch.dtype):
        arguments, options = arguments[:-1], {**options, "out_dtype": arguments[-1]}
    wanted, out = options.pop("out_dtype", None), options.pop("out", None)
    values = [*arguments, *options.values()]
    kinds = {each.dtype for each in values if isinstance(each, Tensor) and each.is_floating_point()}
    is_narrow = len(kinds) == 1 and kinds <= _HALVES
    if not wanted and (out is not None or not is_narrow):
        return function(*arguments, **options, **({} if out is None else {"out": out}))

    def widened(value: Any) -> Any:
        return value.float() if isinstance(value, Tensor) and value.dtype in _HALVES else value

    wide = {name: widened(value) for name, value in options.items()}
    result = function(*map(widened, arguments), **wide).to(wanted or kinds.pop())
    if out is not None and out.shape != result.shape:
        out.resize_(result.shape)
    return result if out is None else out.copy_(result)


def _histogram(function: Function, /, input: Any, *arguments: Any, **options: Any) -> Any:
    """A GPU takes integers too."""
    if input.is_floating_point():
        return function(input, *arguments, **options)
    return function(input.double(), *arguments, **options).to(input.dtype)


def _attention(function: Function, /, *arguments: Any, **options: Any) -> Any:
    """The program may have asked for a back end that only a GPU has."""
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]):
        return function(*arguments, **options)


LIKE_A_GPU: dict[Function, Function] = {
    **dict.fromkeys(_SUMMING, in_f32),
    torch.histc: _histogram,
    Tensor.histc: _histogram,
    functional.scaled_dot_product_attention: _attention,
}
"""Each takes the operation, and then its arguments."""
