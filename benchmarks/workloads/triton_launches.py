"""Launches of Triton kernels at the sizes of tests. The corpus's folder must be on the path."""

import torch
import triton
import triton.language as tl
from test_right import attention, matmul, softmax, vadd
from torch.nn import functional


@triton.jit
def layer_norm(x, y, weight, bias, columns, BLOCK: tl.constexpr):
    row, column = tl.program_id(0) * columns, tl.arange(0, BLOCK)
    mask = column < columns
    values = tl.load(x + row + column, mask=mask, other=0).to(tl.float32)
    centred = tl.where(mask, values - tl.sum(values) / columns, 0)
    normal = centred * tl.rsqrt(tl.sum(centred * centred) / columns + 1e-5)
    scale, shift = tl.load(weight + column, mask=mask), tl.load(bias + column, mask=mask)
    tl.store(y + row + column, normal * scale + shift, mask=mask)


def launches(device):
    """The name, the launch, the tensor that it fills, and what that should hold."""

    def randn(*shape):
        return torch.randn(*shape, device=device).half()

    torch.manual_seed(0)
    a, b, out = randn(3, 512, 512)
    arguments = a, b, out, *[512] * 6, 128, 128, 64
    yield "matmul, 512^3", lambda: matmul[(16,)](*arguments), out, a.float() @ b.float()

    q, k, v, out = randn(4, 4, 512, 64)
    arguments = q, k, v, out, 0.125, 512, 64, 128, 64
    want = functional.scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=True)
    yield "attention, 4 heads of 512 x 64", lambda: attention[(4, 4)](*arguments), out, want

    x, out = (randn(256, 781).float() for _ in range(2))
    arguments = out, x, 781, 256, 781, 1024
    yield "softmax, 256 x 781", lambda: softmax[(256,)](*arguments), out, x.softmax(1)

    (x, out), (weight, bias) = randn(2, 256, 2048), randn(2, 2048)
    arguments = x, out, weight, bias, 2048, 2048
    want = functional.layer_norm(x.float(), [2048], weight.float(), bias.float())
    yield "layer norm, 256 x 2048", lambda: layer_norm[(256,)](*arguments), out, want

    x, y, out = (randn(16).float() for _ in range(3))
    yield "a launch that adds 16 numbers", lambda: vadd[(1,)](x, y, out, 16, 64), out, x + y
