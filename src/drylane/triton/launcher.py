"""Launches the code object that Triton compiled, in the machine simulator."""

from __future__ import annotations

import linecache
import operator
import re
import sys
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from math import prod
from typing import Any

import torch
from triton.runtime import _allocation

from drylane.driver.binaries import choose_code
from drylane.objects.metadata import KernelInfo
from drylane.profiler.measurement import Measurement
from drylane.profiler.profiles import Profile
from drylane.simulator.host.geometry import Geometry, Triple
from drylane.simulator.host.sizes import check_threads
from drylane.simulator.machine.abi import Launch
from drylane.simulator.machine.launch import Executable
from drylane.simulator.machine.observers.counting import Counting
from drylane.support.diagnostics import DrylaneError, Location
from drylane.support.files import place_in
from drylane.target import Target
from drylane.triton.arguments import (
    Argument,
    HardwareDescriptor,
    flattened,
    scalar_bytes,
    tensors_in,
    unwrapped,
)
from drylane.triton.cuda import graphs
from drylane.triton.cuda.places import is_on_device, is_on_host
from drylane.triton.findings import Tensor, TensorJournal, error_of
from drylane.triton.lines import Places
from drylane.triton.memory import LaunchMemory
from drylane.triton.session import Session, current

_geometry = lru_cache(64)(Geometry)
_DEF = re.compile(r"\s*def\s")
_ONE_AT_A_TIME = threading.RLock()


class LoadedBinary:
    """What Triton holds as a kernel's function."""

    def __init__(self, name: str, data: bytes, chipset: str) -> None:
        self.code, target = choose_code(data, chipset, None)
        kernel = next(kernel for kernel in self.code.kernels if kernel.name == name)
        assert kernel.info
        self.info: KernelInfo = kernel.info
        self.places = Places(self.code)
        target = Target(target.chip, kernel.descriptor.wave, target.sramecc)
        self.executable = Executable(self.code, kernel, target, self.places.at, is_tritons=True)


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._source, self._metadata = source, metadata
        self._signature = [
            (name if isinstance(name, str) else f"argument {name}", kind)
            for name, kind in source.signature.items()
        ]

    @cached_property
    def _definition(self) -> Location | None:
        function = getattr(getattr(self._source, "fn", None), "fn", None)
        if function is None:  # it was compiled from IR
            return None
        file, first = function.__code__.co_filename, function.__code__.co_firstlineno
        lines = enumerate(linecache.getlines(file)[first - 1 :], first)  # from its decorators on
        number, text = next((pair for pair in lines if _DEF.match(pair[1])), (first, ""))
        return place_in(file, number, len(text) - len(text.lstrip()) + 1)

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: int,
        binary: LoadedBinary,
        packed_metadata: Any,
        launch_metadata: Any,
        enter_hook: Any,
        exit_hook: Any,
        *values: Any,
    ) -> None:
        __tracebackhide__ = True
        grid = operator.index(x), operator.index(y), operator.index(z)
        if enter_hook is not None:
            enter_hook(launch_metadata)
        launch = partial(self._launch, binary, grid, stream, values)
        graphs.record(launch, tensors_in(values))
        launch()
        if exit_hook is not None:
            exit_hook(launch_metadata)

    def _launch(self, binary: LoadedBinary, grid: Triple, stream: int, values: Any) -> None:
        __tracebackhide__ = True
        session = current()
        try:
            if min(grid) < 0:
                raise DrylaneError(f"the grid {grid} has a negative size")
            if all(grid):
                arguments = [*flattened(self._signature, values, self._metadata)]
                _check_places(arguments)
                with _ONE_AT_A_TIME:
                    self._run(session, binary, grid, arguments + self._scratch(prod(grid), stream))
        except DrylaneError as error:
            if self._definition:
                error.located(self._definition)
            raise error.with_traceback(None) from None

    def _scratch(self, programs: int, stream: int) -> list[Argument]:
        """The two pointers that follow the kernel's own arguments."""
        metadata, ordinary, profiling = self._metadata, None, None
        if size := programs * (getattr(metadata, "global_scratch_size", 0) or 0):
            ordinary = _allocation._allocator.get()(size, metadata.global_scratch_align, stream)
        if size := programs * metadata.profile_scratch_size:
            profiling = torch.zeros(size, dtype=torch.int8, device="cuda")
        return [
            Argument("the global scratch memory", "*i8", ordinary),
            Argument("the profiler's scratch memory", "*i8", profiling),
        ]

    def _run(
        self, session: Session, binary: LoadedBinary, grid: Triple, arguments: Sequence[Argument]
    ) -> None:
        metadata, executable = self._metadata, binary.executable
        target, binary.places.definition = executable.target, self._definition
        if target.chip is not session.target.chip:
            raise DrylaneError(f"this kernel is compiled for {target.chip}, not {session.target}")
        if metadata.num_ctas > 1:
            raise DrylaneError("the simulator does not model clusters: num_ctas must be 1")
        block = metadata.num_warps * target.wave, 1, 1
        check_threads(grid, block)
        arguments = [Argument(each.name, each.type, _pointee(each)) for each in arguments]
        memory, journal = LaunchMemory(session.bounds == "storage"), TensorJournal()
        with torch._C.DisableTorchFunction():
            slots = [_slot(argument, memory, journal) for argument in arguments]
        geometry = _geometry(grid, block, target.wave)
        try:
            outcome = executable.run(
                Launch(geometry, binary.info.arguments, slots, metadata.shared),
                memory.complete(),
                journal,
                checked=session.sanitize,
                max_steps=session.max_steps,
                observation=Counting() if session.profile else None,
            )
        finally:
            sys.stdout.write("".join(journal.output))
            session.reports.append(report := journal.report())
        if session.profile:
            session.profiles.append(Profile(Measurement(executable, outcome), report))
        if findings := [each for each in report.findings if each.kind not in session.allow]:
            session.faults.append(error := error_of(findings))
            raise error


def _check_places(arguments: Sequence[Argument]) -> None:
    """A launch may have only CPU tensors. One among "cuda" tensors is a slip that a GPU refuses."""
    with torch._C.DisableTorchFunction():
        tensors = [(each.name, t) for each in arguments for t in tensors_in(each.value)]
        strays = [name for name, tensor in tensors if is_on_host(tensor) and tensor.numel()]
        if strays and any(is_on_device(tensor) for _, tensor in tensors):
            raise ValueError(
                f"Pointer argument {strays[0]} is a CPU tensor, which a GPU cannot reach"
            )


def _pointee(argument: Argument) -> Any:
    """An object of another library is asked for its address, which reveals its tensor."""
    value = unwrapped(argument.value)
    if argument.type[0] != "*" or isinstance(value, torch.Tensor | int | HardwareDescriptor):
        return value
    return 0 if value is None else value.data_ptr()


def _slot(argument: Argument, memory: LaunchMemory, journal: TensorJournal) -> bytes:
    name, kind, value = argument
    if isinstance(value, HardwareDescriptor):
        pointer = Argument(name, kind, _pointee(Argument(name, kind, value.descriptor.base)))
        return value.at(int.from_bytes(_slot(pointer, memory, journal), "little"))
    if kind[0] == "*" and isinstance(value, torch.Tensor):
        if value.is_meta or value.layout != torch.strided:
            raise DrylaneError(f"{name} must be a strided tensor that has its data")
        mapping, address = memory.add(value, name, is_on_device(value))
        first = value.storage_offset() * value.element_size() - (address - mapping.address)
        storage = range(-first, value.untyped_storage().nbytes() - first)
        journal.tensors[mapping.label] = Tensor(kind.lstrip("*k"), mapping.span, storage)
        value = address
    return scalar_bytes(kind, value)
