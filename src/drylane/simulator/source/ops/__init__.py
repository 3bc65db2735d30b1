"""What each op means. Importing a module enters its models in the table of `sites`."""

from drylane.simulator.source.ops import (  # noqa: F401
    atomics,
    barriers,
    buffers,
    casts,
    floating,
    hints,
    integers,
    lanes,
    masked,
    matrix,
    packing,
    pointers,
    printing,
    queries,
    spans,
    tensors,
    transfers,
    vectors,
)
from drylane.simulator.source.ops.constants import CONSTANTS

__all__ = ["CONSTANTS"]
