"""The amdgpu dialect, a module for each family of ops."""

from drylane.dialects.amdgpu import buffers, conversions, lanes, lds, matrix, sync, tensors

__all__ = ["buffers", "conversions", "lanes", "lds", "matrix", "sync", "tensors"]
