"""Sets up a kernel's memory, and runs its grid in batches of bounded size."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from drylane.diagnostics import DrylaneError
from drylane.dialects.llvm_types import GLOBAL, LDS, PRIVATE, PointerType
from drylane.ir.core import Operation, Value
from drylane.simulator.code import Code
from drylane.simulator.dataflow import Dataflow
from drylane.simulator.encoding import from_bytes
from drylane.simulator.findings import Report
from drylane.simulator.geometry import Geometry
from drylane.simulator.machine import Batch, Machine
from drylane.simulator.races import Shadow
from drylane.simulator.regions import AddressSpace, Region, region_of_array
from drylane.simulator.scheduler import CALL_DEPTH, Scheduler
from drylane.simulator.symbols import place_globals
from drylane.simulator.values import Array, Held, uniform
from drylane.target import Target

_LANES = 1 << 16
"""In a batch: enough to hide Python's overhead, and few enough to stay in the CPU's cache."""
_BATCH_BYTES = 64 << 20
_FEW_LANES = 1 << 10
"""The first batch, where an endless loop is cheap to find; and all, if lanes wait or contend."""
_RESIDENT_BATCHES = 8
"""Full batches that may be under way at once while workgroups wait for later ones."""
_SHADOW_FACTOR = 8


class Pointer(NamedTuple):
    """An argument that points `offset` bytes after element 0 of an array."""

    label: str
    array: Array
    offset: int = 0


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
        self._machine = machine = Machine(target, geometry, sanitize, dynamic_lds)
        self._max_steps = max_steps
        symbols = {op.props["sym_name"]: op for op in module.body.ops if "sym_name" in op.props}
        self._kernel = symbols[kernel]
        allocas = sum(op.name == "llvm.alloca" for op in module.walk())
        machine.memory.spaces = {
            GLOBAL: AddressSpace(1 << 44, 1 << 47, len(arguments) + len(symbols) + 2),
            LDS: AddressSpace(0, 1 << 32, len(symbols)),
            PRIVATE: AddressSpace(0, 1 << 32, allocas * CALL_DEPTH),
        }
        self._regions: dict[str, tuple[Region, Array, list[Value]]] = {}
        pairs = zip(self._kernel.body.arguments, arguments, strict=True)
        self._arguments = [self._held(parameter, argument) for parameter, argument in pairs]
        place_globals(machine, symbols, self._kernel)
        self._code = Code(machine, symbols, self._kernel)
        self._flow = Dataflow(self._code, machine.sites)
        machine.order.expect_sites(len(machine.sites))
        if sanitize and geometry.groups * geometry.waves > 1:
            machine.synchronizes = any(site.acquires for site in machine.sites)
            machine.orders_unevenly = machine.synchronizes or self._flow.splits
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
        size = min(size, few) if self._flow.retries or self._flow.polling else size
        paused: deque[Scheduler] = deque()
        started, may_start = 0, True
        while (done := machine.groups_done) < total:
            if started < total and (not paused or (may_start and started - done < room)):
                is_probe = not started and total > 4 * few
                count = min(min(few, size) if is_probe else size, total - started)
                scheduler = Scheduler(
                    machine,
                    Batch(machine, started, count),
                    self._code.kernel,
                    self._arguments,
                    self._flow.polling,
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
        if argument.label not in self._regions:
            region = region_of_array(argument.label, argument.array)
            self._machine.memory.spaces[GLOBAL].place(region)
            self._regions[argument.label] = region, argument.array, []
        region, _, parameters = self._regions[argument.label]
        parameters.append(parameter)
        return uniform(region.base + region.origin + argument.offset, np.uint64)

    def _watch_arguments(self) -> None:
        """Give a shadow to each that may be written. Arrays that overlap share one."""
        clusters: list[list[tuple[int, Region]]] = []
        starts = [(byte_bounds(array)[0], region) for region, array, _ in self._regions.values()]
        written = {r for r, _, uses in self._regions.values() if self._flow.written & set(uses)}
        end = 0
        for start, region in sorted(starts, key=itemgetter(0)):
            if start >= end:
                clusters.append([])
            clusters[-1].append((start, region))
            end = max(end, start + region.size)
        for cluster in clusters:
            if any(region in written for _, region in cluster):
                low = cluster[0][0]
                shadow = Shadow(max(start + region.size for start, region in cluster) - low)
                for start, region in cluster:
                    region.shadow, region.shadow_offset = shadow, start - low
