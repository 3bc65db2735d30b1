"""Host memory for native code."""

from __future__ import annotations

import ctypes
import mmap
from typing import Any

import numpy as np

from drylane.simulator.host.arrays import Array

_ALIGNMENT = 64
_MAPPED_BYTES = 1 << 17


def _address(data: Array) -> int:
    """A launch makes many blocks, and NumPy's `ctypes.data` is slow."""
    return ctypes.addressof(ctypes.c_char.from_buffer(data))


class Block:
    """Zeros at `address`, for as long as this object lives. Unused pages take no memory."""

    def __init__(self, size: int) -> None:
        if size < _MAPPED_BYTES:
            spare = np.zeros(size + _ALIGNMENT, np.uint8)
            skipped = -(start := _address(spare)) % _ALIGNMENT
            self.data: Array = spare[skipped : skipped + size]
            self.address = start + skipped
        else:
            self.data = np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)
            self.address = _address(self.data)

    def view(self, dtype: Any) -> Array:
        return self.data.view(dtype)
