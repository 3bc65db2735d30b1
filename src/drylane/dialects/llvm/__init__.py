"""The llvm dialect: what upstream's lowering prints, and what kernels use when written by hand."""

from drylane.ir.registry import declared_in

declared_in(__name__, "values memory control symbols intr")
