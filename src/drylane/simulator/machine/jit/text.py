"""The LLVM IR of the function that is being traced."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any


class Body:
    """`lanes` is the wave size, and `chunk` how many of them the host's vectors hold."""

    def __init__(self, lanes: int, chunk: int) -> None:
        self.lanes = lanes
        self.chunk = chunk
        self.lines: list[str] = []
        self.variables: list[str] = []
        self.declarations: dict[str, str] = {}
        """Of each function that it calls, by name."""
        self.constants: list[str] = []
        self.callees: list[Any] = []
        self.here: Any = None
        self.following: Any = None
        """In a handler, the addresses of its step and of the next."""
        self._count = 0

    def fresh(self) -> str:
        self._count += 1
        return f"t{self._count}"


_current: ContextVar[Body] = ContextVar("body")
current = _current.get


@contextmanager
def tracing(body: Body) -> Iterator[None]:
    token = _current.set(body)
    try:
        yield
    finally:
        _current.reset(token)


def emit(instruction: str) -> str:
    """Append an instruction that has a result, and name that."""
    body = current()
    name = "%" + body.fresh()
    body.lines.append(f"{name} = {instruction}")
    return name


def do(instruction: str) -> None:
    current().lines.append(instruction)
