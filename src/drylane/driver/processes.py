"""Runs a batch on every core.

Threads do for a few cores, since LLVM has its own processes. But a sixth of each job is Python,
which threads take in turns, so on a larger machine each thread hands its jobs to a process.
"""

from __future__ import annotations

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

from drylane.codegen.pool import cores
from drylane.driver.threads import as_finished
from drylane.support.diagnostics import DrylaneError

T = TypeVar("T")

# Below either, starting the processes takes longer than they save.
_LEAST_CORES = 4
_LEAST_JOBS = 32
_IDLE_SECONDS = 60  # so that the processes end even if this one is killed


def on_every_core(
    function: Callable[..., T], arguments: Callable[[int], tuple[Any, ...]], count: int
) -> Iterator[tuple[int, T | DrylaneError]]:
    """Each number below `count` with `function(*arguments(number))`, as they end."""
    if cores() < _LEAST_CORES or count < _LEAST_JOBS or multiprocessing.current_process().daemon:
        yield from as_finished(lambda number: function(*arguments(number)), count)
        return

    from loky import ProcessPoolExecutor  # multiprocessing's runs an unguarded main script again

    ignore_ctrl_c = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    executor = ProcessPoolExecutor(min(cores(), count), timeout=_IDLE_SECONDS, **ignore_ctrl_c)

    def job(number: int) -> T:
        given = arguments(number)
        try:
            result: T = executor.submit(function, *given).result()
        except BrokenExecutor:  # one killed process takes the others with it
            return function(*given)
        return result

    is_done = False
    try:
        yield from as_finished(job, count)
        is_done = True
    finally:
        executor.shutdown(kill_workers=not is_done)
