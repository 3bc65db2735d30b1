"""Says how far a long launch has come."""

from __future__ import annotations

import sys
import time

_QUIET_SECONDS = 2
_SECONDS_BETWEEN_LINES = 10


class Progress:
    """Silent for a short run. A terminal gets one line that changes, a log an occasional one."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._due = self._start + _QUIET_SECONDS
        self._is_drawn = False

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        self._erase()

    def show(self, done: int, total: int) -> None:
        now = time.monotonic()
        self._erase()
        if now >= self._due and done < total:
            self._is_drawn = sys.stderr.isatty()
            line = f"{done} of {total} workgroups done after {now - self._start:.0f} s"
            print(line, end="" if self._is_drawn else "\n", file=sys.stderr, flush=True)
            self._due = now if self._is_drawn else now + _SECONDS_BETWEEN_LINES

    def _erase(self) -> None:
        if self._is_drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_drawn = False
