"""The rocdl dialect. `dialects.intrinsics.intrinsic_call` gives the call that an op stands for."""

from drylane.dialects.rocdl import conversions, matrix, memory, waves

__all__ = ["conversions", "matrix", "memory", "waves"]
