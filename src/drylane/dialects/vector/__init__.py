"""The vector dialect, for vectors of fixed size."""

from drylane.ir.registry import declared_in

declared_in(__name__, "memory shapes transfers combining masks")
