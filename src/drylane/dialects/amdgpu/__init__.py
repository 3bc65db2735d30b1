"""The amdgpu dialect, a module for each family of ops."""

from drylane.ir.registry import declared_in

declared_in(__name__, "sync matrix buffers lds conversions lanes tensors")
