"""What each op means. Importing a module enters its models in the table of `sites`."""

from drylane.simulator.ops import (  # noqa: F401
    atomics,
    buffers,
    casts,
    floating,
    integers,
    lanes,
    matrix,
    packing,
    pointers,
    printing,
    system,
    transfers,
    vectors,
)
from drylane.simulator.ops.constants import CONSTANTS

__all__ = ["CONSTANTS"]
