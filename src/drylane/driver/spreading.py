"""Spreads a batch over the cores.

Threads do for a few cores, since LLVM has its own processes. But a sixth of each job is Python,
which threads take in turns, so on a larger machine each thread hands its jobs to a process.
multiprocessing is no use for that: it runs an unguarded main script again.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from drylane.codegen.pool import cores
from drylane.codegen.process import OWN_GROUP
from drylane.driver.threads import as_finished
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypeVar

    T = TypeVar("T")

# Below either, starting the processes takes longer than they save.
_LEAST_CORES = 4
_LEAST_JOBS = 32

_BOOTSTRAP = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer);"
    "from drylane.driver.spreading import serve; serve()"
)


def spread(
    function: Callable[..., T], arguments: Callable[[int], tuple[Any, ...]], count: int
) -> Iterator[tuple[int, T | DrylaneError]]:
    """Each number below `count` with `function(*arguments(number))`, as they end."""
    if cores() < _LEAST_CORES or count < _LEAST_JOBS:
        yield from as_finished(lambda number: function(*arguments(number)), count)
        return
    helpers = _Helpers()
    try:
        yield from as_finished(lambda number: helpers.call(function, arguments(number)), count)
    finally:
        helpers.close()


def serve() -> None:
    """A helper's life. It ends on None, or at any failure that is not a DrylaneError."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while request := pickle.load(sys.stdin.buffer):
        function, arguments = request
        try:
            result = function(*arguments)
        except DrylaneError as error:
            result = error
        pickle.dump(result, replies)
        replies.flush()


class _Helpers:
    """Processes, started as they are needed."""

    def __init__(self) -> None:
        self._idle: list[_Helper] = []
        self._started: list[_Helper] = []
        self._is_closed = False

    def call(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> T | DrylaneError:
        """What a helper cannot do is done here, where any exception has its true traceback."""
        with suppress(Exception):
            request = pickle.dumps((function, arguments))
            helper = self._take()
            result: T | DrylaneError = helper.ask(request)
            self._idle.append(helper)
            return result
        return DrylaneError("the batch was stopped") if self._is_closed else function(*arguments)

    def close(self) -> None:
        self._is_closed = True
        for helper in self._started:  # all first, so that they wind down side by side
            helper.stop(at_once=helper not in self._idle)
        for helper in self._started:
            helper.wait()

    def _take(self) -> _Helper:
        with suppress(IndexError):
            return self._idle.pop()
        helper = _Helper()
        self._started.append(helper)
        if self._is_closed:
            helper.stop(at_once=True)
        return helper


class _Helper:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **OWN_GROUP,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        pickle.dump(sys.path, self._requests)

    def ask(self, request: bytes) -> Any:
        self._requests.write(request)
        self._requests.flush()
        return pickle.load(self._replies)

    def stop(self, at_once: bool) -> None:
        if at_once:
            self._process.kill()
        with suppress(OSError, ValueError), self._requests:
            pickle.dump(None, self._requests)  # closing is not enough if a fork holds the pipe too

    def wait(self) -> None:
        self._process.wait()
        self._replies.close()
