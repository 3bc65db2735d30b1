"""These need Triton and torch, so they run only when this folder is named."""

import os

import pytest

from drylane.triton import simulate

os.environ["TRITON_DEFAULT_FP_FUSION"] = "1"  # Triton warns unless it is set


@pytest.fixture
def session(request):
    """On gfx942, or on the chip that an indirect parameter names."""
    with simulate(getattr(request, "param", "gfx942")) as session:
        yield session
