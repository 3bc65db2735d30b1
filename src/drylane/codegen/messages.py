"""What passes between a worker and its parent.

A request arrives on the worker's standard input. The answer leaves on the pipe that is both its
standard output and its standard error, so that LLVM's last words arrive even if it aborts:

    the request's marker, whatever LLVM prints, the marker again, the reply
"""

from __future__ import annotations

import marshal
import os
from typing import Any

REFUSAL = "unusable library: "
"""Starts the last words of a worker that cannot use its LLVM."""
UNFIT = "unfit"
"""The error with which a worker asks to be replaced, and the job to be given to the new one."""

_LENGTH_BYTES = 8
_PIPE_BYTES = 1 << 16


def send(pipe: int, message: Any, prefix: bytes = b"") -> None:
    body = marshal.dumps(message)
    rest = memoryview(prefix + len(body).to_bytes(_LENGTH_BYTES) + body)
    while rest:
        rest = rest[os.write(pipe, rest) :]


class Receiver:
    """The reading end of a pipe. Its methods raise EOFError once the other end is closed."""

    __slots__ = ("_pipe", "unread")

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self.unread = bytearray()

    def until(self, marker: bytes) -> bytes:
        start = 0
        while (end := self.unread.find(marker, start)) < 0:
            start = max(0, len(self.unread) - len(marker))
            self._fill()
        return bytes(self._take(end + len(marker))[:end])

    def message(self) -> Any:
        return marshal.loads(self._take(int.from_bytes(self._take(_LENGTH_BYTES))))

    def _take(self, size: int) -> bytearray:
        while len(self.unread) < size:
            self._fill()
        taken = self.unread[:size]
        del self.unread[:size]
        return taken

    def _fill(self) -> None:
        chunk = os.read(self._pipe, _PIPE_BYTES)
        if not chunk:
            raise EOFError
        self.unread += chunk
