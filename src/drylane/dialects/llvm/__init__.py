"""The llvm dialect: what upstream's lowering prints, and what kernels use when written by hand."""

from drylane.dialects.llvm import control, intr, memory, symbols, values

__all__ = ["control", "intr", "memory", "symbols", "values"]
