"""Accesses that are still in flight when their wave goes on, until it waits for them."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from drylane.simulator.host.arrays import Array

_CAPACITY = 63
"""A counter that is full makes older operations finish."""


class Queue(NamedTuple):
    """Operations that finish in order. `wait` says how to wait for them all."""

    wait: str
    is_private: bool
    """Whether the wave that issued one may touch its bytes with no wait."""

    def holds(self, is_write: bool, is_global: bool) -> bool:
        """Whether such an access by one of its operations can be overtaken."""
        return not self.is_private or (is_write and is_global == (self is STORES))


STORES = Queue("gpu.barrier, a release fence or `amdgpu.memory_counter_wait store(0)`", True)
"""To global memory, on a chip where the waves of a workgroup do not share its first cache."""
LOADS_TO_LDS = Queue("amdgpu.lds_barrier or `amdgpu.memory_counter_wait load(0)`", True)
"""LLVM waits for these before a wave's own access to LDS, but not before a bare barrier."""
ASYNC_COPIES = Queue("`rocdl.s.wait.asynccnt 0`", False)
TENSOR_COPIES = Queue("`amdgpu.memory_counter_wait tensor(0)`", False)


class Counter:
    """A queue of each wave. Arrays are (workgroups, waves), with one row while all agree."""

    def __init__(self, waves: int) -> None:
        self.done: Array = np.zeros((1, waves), np.int64)
        """The time before which all that a wave issued has finished."""
        self._issued = self.done
        self._pending: deque[tuple[int, Array]] = deque()
        """The time of each that matters, and what each wave had issued with it."""

    def count(self, waves: Array, amount: int = 1) -> None:
        """Operations that only take up places in the queue."""
        if self._pending:
            self._issued = self._issued + waves * amount

    def issue(self, waves: Array, time: int) -> None:
        self._issued = self._issued + waves
        self._pending.append((time, self._issued))
        if len(self._pending) > 2 * _CAPACITY:
            self.wait(np.ones_like(waves), _CAPACITY, time)

    def wait(self, waves: Array, left: int, now: int) -> None:
        """Until at most `left` are in flight."""
        if not left:
            self.done = np.where(waves, now, self.done)
        for time, issued in self._pending if left else ():
            if not (finished := waves & (issued + left <= self._issued)).any():
                break
            self.done = np.maximum(self.done, finished * (time + 1))
        while self._pending and self._pending[0][0] < self.done.min():
            self._pending.popleft()
