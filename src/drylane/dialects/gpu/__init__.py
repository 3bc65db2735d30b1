"""The gpu dialect."""

from drylane.ir.registry import declared_in

declared_in(__name__, "kernels device host")
