"""A cache that is as quick as a dict, and stays small however long the input."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

CAPACITY = 1 << 14


class Memo(dict[Key, Value]):
    """`memo[key]` is `compute(key)`. When full, it starts again."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        super().__init__()
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        if len(self) >= CAPACITY:
            self.clear()
        value = self[key] = self._compute(key)
        return value
