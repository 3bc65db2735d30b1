"""CUDA graphs: a capture records torch's operations and Triton's launches, to do them again.

They run as they are recorded, since the program needs their results' shapes. A GPU runs nothing
then, so the memory that they wrote gets its old contents back at the end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from drylane.triton.cuda.places import is_on_host, running_on, tensors_among
from drylane.triton.memory import ADDRESSES
from drylane.triton.patches import Patches

_CAPTURES: list[Capture] = []


class Capture(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Callable[[], None]] = []
        self.saved: dict[Any, Any] = {}
        self.is_in_operation = False

    def save(self, storages: Iterable[Any]) -> None:
        for storage in storages:
            if storage not in self.saved:
                self.saved[storage] = storage.clone()

    def __torch_dispatch__(
        self, operation: Any, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        options = options or {}
        if operation.is_view or torch.Tag.inplace_view in operation.tags:
            return operation(*arguments, **options)
        with torch._C.DisableTorchFunction():
            parameters = operation._schema.arguments
            given = dict(zip((each.name for each in parameters), arguments, strict=False)) | options
            written = tensors_among(given.get(each.name) for each in parameters if each.is_write)
            self.save(each.untyped_storage() for each in written if not is_on_host(each))
            inputs = _as_they_are((arguments, options))
        self.is_in_operation = True
        try:
            result = operation(*arguments, **options)
        finally:
            self.is_in_operation = False
        with torch._C.DisableTorchFunction():
            outputs = _as_they_are(tensors_among([result]))
        self.steps.append(partial(_repeat, operation, inputs[0], inputs[1], outputs, written))
        return result


def _as_they_are(values: Any) -> Any:
    """A tensor's shape may change later."""
    return tree_map_only(torch.Tensor, torch.Tensor.detach, values)


def _repeat(operation: Any, arguments: Any, options: Any, outputs: Any, written: Any) -> None:
    if not all(map(is_on_host, outputs + written)):
        results = tensors_among([operation(*arguments, **options)])
        for output, result in zip(outputs, results, strict=True):
            output.copy_(result)


def record(launch: Callable[[], None], tensors: Iterable[Any]) -> None:
    """Call it before a launch."""
    for capture in _CAPTURES:
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            capture.save([*(each.untyped_storage() for each in tensors), *ADDRESSES.revealed])
        if not capture.is_in_operation:  # which is repeated whole
            capture.steps.append(launch)


class Graph:
    def __init__(self, keep_graph: bool = False) -> None:
        self.reset()

    def reset(self) -> None:
        self._capture = Capture()

    def capture_begin(self, *arguments: Any, **options: Any) -> None:
        _CAPTURES.append(self._capture.__enter__())

    def capture_end(self) -> None:
        _CAPTURES.remove(self._capture)
        self._capture.__exit__(None, None, None)
        while self._capture.saved:
            storage, old = self._capture.saved.popitem()
            if storage.nbytes() == old.nbytes():
                storage.copy_(old)

    def replay(self) -> None:
        __tracebackhide__ = True
        with torch.inference_mode(), torch.autocast("cuda", enabled=False), running_on(True):
            for step in self._capture.steps:
                step()

    def pool(self) -> tuple[int, int]:
        return 0, id(self)

    def instantiate(self) -> None:
        """It is ready when its capture ends."""

    def register_generator_state(self, generator: Any) -> None:
        """Each replay draws new numbers anyway."""


@contextmanager
def _capturing(cuda_graph: Graph, *arguments: Any, **options: Any) -> Iterator[None]:
    cuda_graph.capture_begin()
    try:
        yield
    finally:
        cuda_graph.capture_end()


def install(patches: Patches) -> None:
    pools = count(1)
    for module in (torch.cuda, torch.cuda.graphs):
        patches.set(
            module,
            CUDAGraph=Graph,
            graph=_capturing,
            graph_pool_handle=lambda: (0, next(pools)),
            is_current_stream_capturing=lambda: bool(_CAPTURES),
        )
