"""`drylane.parse`."""

from drylane.frontend.kinds import Kind, Readable, as_input
from drylane.ir.core import Operation
from drylane.ir.reading import read_module


def parse(source: Readable, *, allow_unregistered_dialects: bool = False) -> Operation:
    """Read and verify MLIR, from a `Path` or from text, and return its module."""
    text = as_input(source).expect("parse", Kind.MLIR, Kind.TRITON_IR)
    return read_module(text, "generic" if allow_unregistered_dialects else "refuse")[0]
