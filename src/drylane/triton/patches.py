"""Changes to Triton and torch that last as long as a simulation."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from typing import Any
from unittest import mock


class Patches:
    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack

    def set(self, owner: Any, **values: Any) -> None:
        self.stack.enter_context(mock.patch.multiple(owner, create=True, **values))

    def wrap(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """`wrapper` gets the original before the arguments."""
        original = getattr(owner, name)

        @wraps(original)
        def wrapped(*arguments: Any, **options: Any) -> Any:
            return wrapper(original, *arguments, **options)

        self.set(owner, **{name: wrapped})
