"""Sets up a kernel's memory, and runs its grid in batches of bounded size."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from drylane.dialects.llvm_types import GLOBAL, PointerType
from drylane.ir.core import Operation, Value
from drylane.simulator.code import Code
from drylane.simulator.dataflow import Dataflow
from drylane.simulator.encoding import from_bytes
from drylane.simulator.findings import Report
from drylane.simulator.geometry import Geometry
from drylane.simulator.machine import Batch, Machine
from drylane.simulator.regions import Region, region_of_array
from drylane.simulator.scheduler import CALL_DEPTH, Scheduler
from drylane.simulator.shadows import Shadow
from drylane.simulator.values import Array, Held, uniform
from drylane.simulator.variables import place_globals
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target

_LANES = 1 << 16
"""In a batch: enough to hide Python's overhead, and few enough to stay in the CPU's cache."""
_BATCH_BYTES = 64 << 20
_FEW_LANES = 1 << 10
"""The first batch, where an endless loop is cheap to find; and all, if lanes wait or contend."""
_RESIDENT_BATCHES = 8
"""Full batches that may be under way at once while workgroups wait for later ones."""
_SHADOW_FACTOR = 8
"""About how many times as much memory LDS takes with the checks on."""
_LAUNCH_RECORDS = 2
"""The dispatch packet and the implicit arguments."""


class Pointer(NamedTuple):
    """An argument that points `offset` bytes after element 0 of an array."""

    label: str
    array: Array
    offset: int = 0


class _ArrayArgument(NamedTuple):
    region: Region
    array: Array
    parameters: list[Value]
    """Those of the kernel that point into it. A memref's descriptor has two."""


class Launch:
    """An argument is a `Pointer`, or the bytes of its value."""

    def __init__(
        self,
        module: Operation,
        kernel: str,
        arguments: Sequence[Pointer | bytes],
        target: Target,
        geometry: Geometry,
        *,
        sanitize: bool,
        dynamic_lds: int,
        max_steps: int,
    ) -> None:
        self._max_steps = max_steps
        symbols = {op.props["sym_name"]: op for op in module.body.ops if "sym_name" in op.props}
        self._kernel = symbols[kernel]
        self._machine = machine = Machine(self._kernel, target, geometry, sanitize, dynamic_lds)
        allocas = sum(op.name == "llvm.alloca" for op in module.walk())
        machine.addresses.expect_regions(
            in_global=len(arguments) + len(symbols) + _LAUNCH_RECORDS,
            in_lds=len(symbols),
            in_private=allocas * CALL_DEPTH,
        )
        self._arrays: dict[str, _ArrayArgument] = {}
        pairs = zip(self._kernel.body.arguments, arguments, strict=True)
        self._arguments = [self._held(parameter, argument) for parameter, argument in pairs]
        place_globals(machine, symbols)
        self._code = Code(machine, symbols)
        self._dataflow = Dataflow(self._code, machine.sites)
        machine.order.expect_sites(len(machine.sites))
        if sanitize and geometry.groups * geometry.waves > 1:
            machine.synchronizes = any(site.acquires for site in machine.sites)
            machine.orders_unevenly = machine.synchronizes or self._dataflow.splits
            self._watch_arguments()

    @property
    def output(self) -> str:
        """What printf has written, in a run that failed too."""
        return "".join(self._machine.journal.output)

    def run(self, progress: Callable[[int, int], None] | None = None) -> Report:
        """`progress` is told now and then how many workgroups have ended, of how many."""
        journal, self._machine.progress = self._machine.journal, progress
        try:
            with np.errstate(all="ignore"):
                self._run_batches()
        except DrylaneError as error:
            first = error.located(self._kernel.loc).diagnostics[0]
            first.notes += tuple(
                f"before that, {finding.kind} on line {finding.lines[-1]}: {finding.message}"
                for finding in journal.findings
            )
            raise
        return journal.report()

    def _run_batches(self) -> None:
        machine, total = self._machine, self._machine.geometry.groups
        few, size = max(1, _FEW_LANES // machine.geometry.width), self._batch_size()
        room = _RESIDENT_BATCHES * size
        size = min(size, few) if self._dataflow.retries or self._dataflow.polling else size
        paused: deque[Scheduler] = deque()
        started, may_start = 0, True
        while (done := machine.groups_done) < total:
            # Paused batches wait for others. New ones start beside them until one runs to its end.
            if started < total and (not paused or (may_start and started - done < room)):
                is_probe = not started and total > 4 * few
                count = min(min(few, size) if is_probe else size, total - started)
                scheduler = Scheduler(
                    machine,
                    Batch(machine, started, count),
                    self._code.kernel,
                    self._arguments,
                    self._dataflow.polling,
                    self._max_steps,
                )
                started += count
                is_new = True
            else:
                scheduler, is_new = paused.popleft(), False
            try:
                has_ended = scheduler.run()
            finally:
                scheduler.batch.flush_output(machine.journal)
            may_start = not (has_ended and is_new)
            if has_ended:
                machine.groups_done += scheduler.batch.count
                machine.show_progress()
            else:
                paused.append(scheduler)

    def _batch_size(self) -> int:
        machine = self._machine
        per_lane = sum(function.bytes_per_lane for function in self._code.functions)
        per_lane += 2 * machine.private_bytes
        lds = machine.static_lds + machine.dynamic_lds
        width = machine.geometry.width
        per_group = per_lane * width + lds * (_SHADOW_FACTOR if machine.sanitize else 1)
        return max(1, min(_LANES // width, _BATCH_BYTES // (per_group + 1)))

    def _held(self, parameter: Value, argument: Pointer | bytes) -> Held:
        type = parameter.type
        if isinstance(argument, bytes):
            return from_bytes(uniform(list(argument), np.uint8), type)
        if not isinstance(type, PointerType) or type.width != 64:
            message = f"{argument.label} is a {type}, which cannot point to an array of the host"
            raise DrylaneError(message, self._kernel.loc)
        if argument.label not in self._arrays:
            region = region_of_array(argument.label, argument.array)
            self._machine.addresses.spaces[GLOBAL].place(region)
            self._arrays[argument.label] = _ArrayArgument(region, argument.array, [])
        region, _, parameters = self._arrays[argument.label]
        parameters.append(parameter)
        return uniform(region.base + region.origin + argument.offset, np.uint64)

    def _watch_arguments(self) -> None:
        """Give a shadow to each that may be written. Arrays that overlap share one."""
        for cluster in _overlapping(self._arrays.values()):
            if any(self._dataflow.written.intersection(each.parameters) for each in cluster):
                bounds = [byte_bounds(each.array) for each in cluster]
                low = bounds[0][0]
                shadow = Shadow(self._machine.order, max(end for _, end in bounds) - low)
                for (start, _), (region, _, _) in zip(bounds, cluster, strict=True):
                    region.shadow, region.shadow_offset = shadow, start - low


def _overlapping(arguments: Iterable[_ArrayArgument]) -> list[list[_ArrayArgument]]:
    """In groups whose spans of the host's memory overlap, each in the order of its addresses."""
    clusters: list[list[_ArrayArgument]] = []
    end = 0
    filled = [argument for argument in arguments if argument.array.size]
    for argument in sorted(filled, key=lambda each: byte_bounds(each.array)):
        start, stop = byte_bounds(argument.array)
        if start >= end:
            clusters.append([])
        clusters[-1].append(argument)
        end = max(end, stop)
    return clusters
