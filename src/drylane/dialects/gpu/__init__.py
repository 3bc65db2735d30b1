"""The gpu dialect."""

from drylane.dialects.gpu import device, host, kernels

__all__ = ["device", "host", "kernels"]
