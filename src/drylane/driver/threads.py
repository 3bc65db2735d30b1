"""Runs jobs side by side. Each spends most of its time waiting for an LLVM worker."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import Any, TypeVar

from drylane.codegen.pool import cores
from drylane.support.diagnostics import DrylaneError

T = TypeVar("T")


def as_finished(job: Callable[[int], T], count: int) -> Iterator[tuple[int, T | DrylaneError]]:
    """Each number below `count` with what `job` made of it, in the order in which they end."""
    waiting = list(reversed(range(count)))
    finished: SimpleQueue[tuple[int, Any]] = SimpleQueue()

    def work() -> None:
        while True:
            try:
                number = waiting.pop()
            except IndexError:
                return
            try:
                finished.put((number, job(number)))
            except BaseException as error:
                finished.put((number, error))

    # One more than the workers, so that the next job is ready when one is free. They are daemons,
    # unlike an executor's, so that Ctrl-C need not wait for LLVM.
    for _ in range(min(count, cores() + 1)):
        threading.Thread(target=work, daemon=True).start()
    try:
        for _ in range(count):
            number, outcome = finished.get()
            if isinstance(outcome, BaseException) and not isinstance(outcome, DrylaneError):
                raise outcome
            yield number, outcome
    finally:
        waiting.clear()
