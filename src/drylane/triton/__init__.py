"""Runs Triton and Gluon kernels as an AMD chip would. Triton compiles, and we launch its code.

Importing this package loads neither Triton, torch nor the simulator.
"""

from drylane.triton.session import Session
from drylane.triton.simulation import simulate

__all__ = ["Session", "simulate"]
