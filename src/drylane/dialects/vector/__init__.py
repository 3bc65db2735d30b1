"""The vector dialect, for vectors of fixed size."""

from drylane.dialects.vector import combining, masks, memory, shapes, transfers

__all__ = ["combining", "masks", "memory", "shapes", "transfers"]
