"""The ways to make a value. Importing them registers them."""

from . import atomics, control, floats, graphs, integers, memory, vectors

__all__ = ["atomics", "control", "floats", "graphs", "integers", "memory", "vectors"]
