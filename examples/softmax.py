"""A Triton kernel, as it would be written for a GPU."""

import torch
import triton
import triton.language as tl


@triton.jit
def softmax_kernel(x, y, stride, columns, BLOCK: tl.constexpr):
    row, column = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * stride + column, mask=column < columns, other=-float("inf"))
    powers = tl.exp(values - tl.max(values))
    tl.store(y + row * columns + column, powers / tl.sum(powers), mask=column < columns)


def softmax(x):
    rows, columns = x.shape
    y = torch.empty(rows, columns, device=x.device)
    softmax_kernel[(rows,)](x, y, x.stride(0), columns, triton.next_power_of_2(columns))
    return y
