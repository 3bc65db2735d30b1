"""Autocast by the rules for "cuda", which give other types than those for the CPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils._pytree import tree_map_only

from drylane.triton.cuda.places import is_on_device, tensors_among

_NAMES = {
    "narrow": """__matmul__ __rmatmul__ addbmm addmm addmv addr baddbmm bmm chain_matmul conv1d
        conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d convolution einsum
        gru_cell linear lstm_cell matmul mm multi_dot mv prelu rnn_relu_cell rnn_tanh_cell
        scaled_dot_product_attention vecdot""",
    "f32": """__pow__ __rpow__ __rtruediv__ acos asin binary_cross_entropy_with_logits cdist cosh
        cosine_embedding_loss cosine_similarity cross_entropy cumprod cumsum dist erfinv exp expm1
        group_norm hinge_embedding_loss huber_loss interpolate kl_div l1_loss layer_norm log log10
        log1p log2 log_softmax logsumexp margin_ranking_loss matrix_norm mse_loss multi_margin_loss
        multilabel_margin_loss native_layer_norm nll_loss norm pdist poisson_nll_loss pow prod
        reciprocal renorm rms_norm rsqrt sinh smooth_l1_loss soft_margin_loss softmax softplus
        square sum tan triplet_margin_loss vector_norm""",
    "widest": """addcdiv addcmul atan2 bilinear cross dot grid_sample index_put scatter_add
        tensordot vdot""",
}
RULES: dict[Callable[..., Any], str] = {
    getattr(owner, name): rule
    for rule, names in _NAMES.items()
    for name in names.split()
    for owner in (torch, Tensor, functional, torch.linalg)
    if hasattr(owner, name)
}
_CAST = {torch.float16, torch.bfloat16, torch.float32}


def cast(function: Callable[..., Any], arguments: Any, options: Any) -> tuple[Any, Any]:
    """The arguments and the options that it is to get."""
    if options.get("out") is not None:
        return arguments, options
    with torch._C.DisableTorchFunction():
        given = tensors_among([*arguments, *options.values()])
        types = {id(t): t.dtype for t in given if t.dtype in _CAST and is_on_device(t)}
        rule = RULES[function]
        is_wide = rule == "f32" or (rule == "widest" and torch.float32 in types.values())
        dtype = torch.float32 if is_wide else torch.get_autocast_dtype("cuda")
        return tree_map_only(  # type: ignore[no-any-return]
            Tensor, lambda t: t.to(dtype) if id(t) in types else t, (arguments, options)
        )
