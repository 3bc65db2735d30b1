"""Sets up a kernel's memory, and runs its grid in batches of bounded size."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from drylane.dialects.llvm_types import GLOBAL, PointerType
from drylane.ir.core import Operation, Value
from drylane.simulator.checks.findings import Report
from drylane.simulator.debugging.inquiry import Inquiry
from drylane.simulator.host.arguments import Pointer
from drylane.simulator.host.arrays import Span
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.source.code import Code
from drylane.simulator.source.dataflow import Dataflow
from drylane.simulator.source.debugging import Debugger
from drylane.simulator.source.encoding import from_bytes
from drylane.simulator.source.memory import Memory
from drylane.simulator.source.observers import Pointee, observers
from drylane.simulator.source.regions import Region
from drylane.simulator.source.scheduler import CALL_DEPTH, Scheduler
from drylane.simulator.source.state import Batch, State
from drylane.simulator.source.tracing import Trace, Trial
from drylane.simulator.source.values import Held, uniform
from drylane.simulator.source.variables import place_globals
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
        trial: Trial | None = None,
        inquiry: Inquiry | None = None,
    ) -> None:
        """With a `trial` and `sanitize`, the run leaves a `trace`."""
        self._max_steps = max_steps
        symbols = {op.props["sym_name"]: op for op in module.body.ops if "sym_name" in op.props}
        self._kernel = symbols[kernel]
        self._state = state = State(self._kernel, target, geometry, sanitize, dynamic_lds)
        self._memory = memory = Memory(state)
        allocas = sum(op.name == "llvm.alloca" for op in module.walk())
        memory.addresses.expect_regions(
            in_global=len(arguments) + len(symbols) + _LAUNCH_RECORDS,
            in_lds=len(symbols),
            in_private=allocas * CALL_DEPTH,
        )
        self._arrays: dict[str, Pointee] = {}
        self._pointees: dict[Value, Pointee] = {}
        """For each parameter of the kernel that is a pointer. A memref's descriptor has two."""
        pairs = zip(self._kernel.body.arguments, arguments, strict=True)
        self._arguments = [self._held(parameter, argument) for parameter, argument in pairs]
        place_globals(memory, symbols)
        self.trace = Trace(memory, dict(self._arrays.values()), trial) if trial else None
        debugger = Debugger(inquiry, state) if inquiry else None
        memory.observers += [debugger] if debugger else []
        self._code = Code(memory, symbols, self.trace, debugger)
        self._dataflow = Dataflow(self._code)
        if sanitize:
            memory.observers += observers(memory, self._dataflow, self._arguments, self._pointees)

    @property
    def output(self) -> str:
        """What printf has written, in a run that failed too."""
        return "".join(self._state.journal.output)

    def approximates(self, label: str) -> bool:
        """Whether all that the kernel computes for this argument may be rounded in several ways."""
        pointers = [value for value, (_, region) in self._pointees.items() if region.label == label]
        return self._dataflow.stores_only_approximations(pointers, self._pointees)

    def run(self, progress: Callable[[int, int], None] | None = None) -> Report:
        """`progress` is told now and then how many workgroups have ended, of how many."""
        journal, self._state.progress = self._state.journal, progress
        try:
            with np.errstate(all="ignore"):
                self._run_batches()
        except DrylaneError as error:
            journal.explain(error.located(self._kernel.loc))
            raise
        return journal.report()

    def _run_batches(self) -> None:
        state, total = self._state, self._state.geometry.groups
        few, size = max(1, _FEW_LANES // state.geometry.width), self._batch_size()
        room = _RESIDENT_BATCHES * size
        size = min(size, few) if self._dataflow.retries or self._dataflow.polling else size
        paused: deque[Scheduler] = deque()
        started, may_start = 0, True
        while (done := state.groups_done) < total:
            # Paused batches wait for others. New ones start beside them until one runs to its end.
            if started < total and (not paused or (may_start and started - done < room)):
                is_probe = not started and total > 4 * few
                count = min(min(few, size) if is_probe else size, total - started)
                scheduler = Scheduler(
                    state,
                    Batch(state, started, count),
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
                scheduler.batch.flush_output(state.journal)
            if self._memory.collisions:
                self._memory.collisions.settle()
            may_start = not (has_ended and is_new)
            if has_ended:
                state.groups_done += scheduler.batch.count
                state.show_progress()
            else:
                paused.append(scheduler)

    def _batch_size(self) -> int:
        state = self._state
        per_lane = sum(function.bytes_per_lane for function in self._code.functions)
        per_lane += 2 * state.private_bytes
        lds = state.static_lds + state.dynamic_lds
        width = state.geometry.width
        per_group = per_lane * width + lds * (_SHADOW_FACTOR if state.sanitize else 1)
        return max(1, min(_LANES // width, _BATCH_BYTES // (per_group + 1)))

    def _held(self, parameter: Value, argument: Pointer | bytes) -> Held:
        type = parameter.type
        if isinstance(argument, bytes):
            return from_bytes(uniform(list(argument), np.uint8), type)
        if not isinstance(type, PointerType) or type.width != 64:
            message = f"{argument.label} is a {type}, which cannot point to an array of the host"
            raise DrylaneError(message, self._kernel.loc)
        if argument.label not in self._arrays:
            span = Span(argument.array)
            region = Region.over(argument.label, span)
            self._memory.addresses.spaces[GLOBAL].place(region, span.page_offset)
            self._arrays[argument.label] = span, region
        _, region = self._pointees[parameter] = self._arrays[argument.label]
        return uniform(region.base + region.origin + argument.offset, np.uint64)
