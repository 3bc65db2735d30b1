"""Sets up the interpreter for work on IR."""

from __future__ import annotations

import gc
import sys

# Enough for the deepest input that the limits allow. Python-to-Python calls use no C stack.
_RECURSION_LIMIT = 20_000


class building_ir:
    """A context that allows deep recursion, and pauses the garbage collector.

    The collector's passes over a growing IR cost much and find nothing.
    """

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        if self._was_enabled:  # or it could undo the exit of another thread, and stay off
            gc.disable()
        if sys.getrecursionlimit() < _RECURSION_LIMIT:
            sys.setrecursionlimit(_RECURSION_LIMIT)

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()
