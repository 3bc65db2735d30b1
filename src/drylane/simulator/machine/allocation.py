"""Host memory for native code."""

from __future__ import annotations

import mmap
from typing import Any

import numpy as np

from drylane.simulator.host.arrays import Array

_ALIGNMENT = 64
_MAPPED_BYTES = 1 << 17


class Block:
    """Zeros at `address`, for as long as this object lives. Unused pages take no memory."""

    def __init__(self, size: int) -> None:
        if size < _MAPPED_BYTES:
            spare = np.zeros(size + _ALIGNMENT, np.uint8)
            skipped = -spare.ctypes.data % _ALIGNMENT
            self.data: Array = spare[skipped : skipped + size]
        else:
            self.data = np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)
        self.address: int = self.data.ctypes.data

    def view(self, dtype: Any) -> Array:
        return self.data.view(dtype)
