"""The ways to make a value. Importing them registers them."""

from . import control, floats, graphs, integers, memory, vectors

__all__ = ["control", "floats", "graphs", "integers", "memory", "vectors"]
