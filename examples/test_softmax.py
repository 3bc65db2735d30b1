"""Without a GPU: pytest --drylane gfx942,gfx1201 examples/test_softmax.py"""

import pytest
import torch
from softmax import softmax


@pytest.mark.parametrize("columns", [64, 781])
def test_softmax(columns):
    x = torch.randn(16, 1024, device="cuda")[:, :columns]
    torch.testing.assert_close(softmax(x), torch.softmax(x, 1))
