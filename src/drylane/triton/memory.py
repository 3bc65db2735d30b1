"""Where tensors lie on the simulated device, and which of them a launch can reach.

A "cuda" storage has a device address far from all others. A kernel reaches the views that it is
given, and those whose `data_ptr()` the program has asked for.
"""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, finalize

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.machine.device import DeviceMemory, Mapping, stagger
from drylane.support.diagnostics import DrylaneError

_FIRST_ADDRESS, _ADDRESS_BITS = 8 << 40, 46
"""Above those that `DeviceMemory` chooses, and below the host's."""
_FAR_APART = 1 << 13
"""So many storages lie 8 GiB apart. More of them halve the distances."""


class View(NamedTuple):
    """Of a storage. All but `shape` count bytes."""

    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    item_size: int

    @classmethod
    def of(cls, tensor: Any) -> View:
        size = tensor.element_size()
        strides = tuple(stride * size for stride in tensor.stride())
        return cls(tensor.storage_offset() * size, tuple(tensor.shape), strides, size)

    @classmethod
    def whole(cls, storage: Any, item_size: int = 1) -> View:
        return cls(0, (storage.nbytes() // item_size,), (item_size,), item_size)

    @property
    def end(self) -> int:
        reach = sum((n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True))
        return self.offset + (reach + self.item_size if all(self.shape) else 0)

    def array(self, storage: Any) -> Array:
        """Valid while the storage keeps its size."""
        dtype = np.dtype(f"V{self.item_size}")
        if not all(self.shape):
            return np.empty(self.shape, dtype)
        if self.end > storage.nbytes():
            raise DrylaneError("a tensor reaches past the end of its storage, which was resized")
        data = (ctypes.c_char * (self.end - self.offset)).from_address(
            storage.data_ptr() + self.offset
        )
        return np.ndarray(self.shape, dtype, memoryview(data), 0, self.strides)


class Addresses:
    """They outlast a simulation, as its tensors do."""

    def __init__(self) -> None:
        self._starts: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._numbers, self._freed = count(), deque[int]()
        self.revealed: WeakKeyDictionary[Any, tuple[bool, set[View]]] = WeakKeyDictionary()
        """By storage: whether it is on the device, and the views whose address was asked for."""

    def start(self, storage: Any, is_on_device: bool) -> int:
        """A CPU tensor's address must stay the host's, where programs may use it."""
        if not is_on_device:
            return int(storage.data_ptr())
        if storage not in self._starts:
            # Reusing an address late keeps a dangling pointer an error.
            is_time = len(self._freed) > _FAR_APART // 2
            number = self._freed.popleft() if is_time else next(self._numbers)
            finalize(storage, self._freed.append, number).atexit = False
            start = _FIRST_ADDRESS + int(f"{number:0{_ADDRESS_BITS}b}"[::-1], 2)
            self._starts[storage] = start + stagger(number) * (number < _FAR_APART)
        return self._starts[storage]

    def reveal(self, storage: Any, view: View, is_on_device: bool) -> None:
        self.revealed.setdefault(storage, (is_on_device, set()))[1].add(view)


ADDRESSES = Addresses()


class LaunchMemory:
    """The device's memory for one launch."""

    def __init__(self, takes_storages: bool) -> None:
        self._memory, self._takes_storages = DeviceMemory(), takes_storages
        self._revealed = dict(ADDRESSES.revealed)
        self._placed: dict[tuple[Any, View], Mapping] = {}
        self._occupied: set[Any] = set()

    def add(self, tensor: Any, label: str, is_on_device: bool) -> tuple[Mapping, int]:
        """What the kernel may reach through it, and the address of its first element."""
        storage, view = tensor.untyped_storage(), View.of(tensor)
        if not self._takes_storages:
            mapping = self._place(storage, view, label, is_on_device)
            return mapping, mapping.address
        whole = View.whole(storage, view.item_size)
        mapping = self._place(storage, whole, f"the storage of {label}", is_on_device)
        return mapping, mapping.address + view.offset

    def _place(self, storage: Any, view: View, label: str, is_on_device: bool) -> Mapping:
        """At its `data_ptr()`, unless another view of the storage is there to blur its bounds."""
        if (storage, view) not in self._placed:
            _, revealed = self._revealed.get(storage, (False, set()))
            start = None
            if (is_on_device or revealed) and revealed <= {view} and storage not in self._occupied:
                start = ADDRESSES.start(storage, is_on_device) + view.offset
                self._occupied.add(storage)
            self._placed[storage, view] = self._memory.map(view.array(storage), label, start)
        return self._placed[storage, view]

    def complete(self) -> DeviceMemory:
        for storage, (is_on_device, views) in self._revealed.items():
            if storage not in self._occupied:
                start, size = ADDRESSES.start(storage, is_on_device), storage.nbytes()
                views = {View.whole(storage)} if self._takes_storages else views
                for view in _apart([view for view in views if view.offset < view.end <= size]):
                    label = f"the tensor at {start + view.offset:#x}"
                    self._memory.map(view.array(storage), label, start + view.offset)
        return self._memory


def _apart(views: list[View]) -> Iterator[View]:
    """An address must lie in one view, so those that interleave give way to all that they span."""
    last = None
    for view in sorted(views):
        if last and view.offset < last.end:
            last = View(last.offset, (max(last.end, view.end) - last.offset,), (1,), 1)
            continue
        if last:
            yield last
        last = view
    if last:
        yield last
