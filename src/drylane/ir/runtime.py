"""Sets up the interpreter for work on IR, and leaves it as it was."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Enough for the deepest input that the limits allow. Python-to-Python calls use no C stack.
_RECURSION_LIMIT = 20_000


class _Interpreter:
    """Its threads share one recursion limit: the first to come raises it, and the last restores it.

    The collector is resumed by the thread that paused it, or threads whose work overlaps could keep
    it off for good.
    """

    def __init__(self) -> None:
        self.threads: dict[int, bool] = {}
        """Those that work on IR, each with whether it paused the collector."""
        self._lock = threading.RLock()  # a signal handler may work on IR too
        self._callers_limit = self._our_limit = 0

    def enter(self, thread: int) -> None:
        with self._lock:
            is_first = not self.threads
            self.threads[thread] = gc.isenabled()
            gc.disable()
            if is_first:
                self._callers_limit = sys.getrecursionlimit()
                self._our_limit = max(self._callers_limit, _RECURSION_LIMIT)
                sys.setrecursionlimit(self._our_limit)

    def leave(self, thread: int) -> None:
        with self._lock:
            if self.threads.pop(thread, False):
                gc.enable()
            # A limit that the program has set in the meantime stays.
            if not self.threads and sys.getrecursionlimit() == self._our_limit:
                with suppress(RecursionError):  # this thread went past it while it was raised
                    sys.setrecursionlimit(self._callers_limit)

    def after_fork(self) -> None:
        """The other threads are gone, and one of them may have held the lock."""
        self._lock = threading.RLock()
        for thread in self.threads.keys() - {threading.get_ident()}:
            self.leave(thread)


_interpreter = _Interpreter()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_interpreter.after_fork)


def resume_collector() -> None:
    """For a thread that is about to wait, and so has time for a pass over the new IR."""
    if _interpreter.threads.get(thread := threading.get_ident()):
        _interpreter.threads[thread] = False
        gc.enable()


@contextmanager
def building_ir() -> Iterator[None]:
    """A context, or a decorator, that allows deep recursion and pauses the garbage collector.

    The collector's passes over a growing IR cost much and find nothing.
    """
    thread = threading.get_ident()
    if thread in _interpreter.threads:
        yield
        return
    try:
        _interpreter.enter(thread)
        yield
    finally:
        _interpreter.leave(thread)
