"""Runs one kernel of a code object."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drylane.objects.loader import CodeObject, LoadedKernel
from drylane.simulator.checks.journal import Journal
from drylane.simulator.machine import abi, threads
from drylane.simulator.machine.device import DeviceMemory
from drylane.simulator.machine.flow import Flow
from drylane.simulator.machine.instrumenting import Instruments, Observer
from drylane.simulator.machine.program import Program
from drylane.simulator.machine.reporting import Reporter
from drylane.simulator.machine.runner import Job, Runner, Stop
from drylane.simulator.machine.sites import Locator, Sites
from drylane.simulator.machine.state import IMAGE_BASE
from drylane.target import Target

FUEL_IN_A_STEP = 16


class Outcome(NamedTuple):
    job: Job
    sites: Sites
    flow: Flow


class Executable:
    """A kernel for one chip. It keeps its translations, so a second launch costs little."""

    def __init__(
        self,
        code: CodeObject,
        kernel: LoadedKernel,
        target: Target,
        locate: Locator,
        trap_message: Callable[[int], str | None] = lambda _: None,
    ) -> None:
        self.code, self.kernel, self.target = code, kernel, target
        self.locate, self._trap_message = locate, trap_message
        self._programs: dict[Instruments, Program] = {}

    @cached_property
    def _image(self) -> bytes:
        return bytes(self.code.image(IMAGE_BASE))

    def _program(self, checked: bool, observers: tuple[Observer, ...]) -> Program:
        descriptor = self.kernel.descriptor
        shares_cache = not descriptor.workgroup_processor_mode and not descriptor.tg_split
        instruments = Instruments(checked, shares_cache, observers)
        if instruments not in self._programs:
            segments = self.code.segments
            runnable = [range(s.address, s.address + s.size) for s in segments if s.executable]
            program = Program(self._image, runnable, self.target.chip, descriptor.wave, instruments)
            self._programs[instruments] = program
        return self._programs[instruments]

    def _load(self, memory: DeviceMemory) -> None:
        """Each launch starts from the globals' first values."""
        for segment in self.code.segments:
            data = np.frombuffer(self._image, np.uint8, segment.size, segment.address)
            label = f"the code object's {'globals' if segment.writable else 'constants'}"
            memory.map(
                data.copy() if segment.writable else data, label, IMAGE_BASE + segment.address
            )

    def run(
        self,
        launch: abi.Launch,
        memory: DeviceMemory,
        journal: Journal,
        *,
        checked: bool,
        max_steps: int,
        observers: tuple[Observer, ...] = (),
        progress: Callable[[int, int], None] | None = None,
    ) -> Outcome:
        """`memory` has the arrays that the kernel may reach besides its arguments."""
        memory = memory.copy()
        setup = abi.Setup(self.kernel, launch, memory)
        self._load(memory)
        program = self._program(checked, observers)
        start = abi.entry_of(self.kernel), abi.first_mode(self.kernel.descriptor, self.target)
        entry, limit = program.enter(*start), max_steps * FUEL_IN_A_STEP
        job = Job(program, entry, setup, launch.geometry, memory.mappings(), limit, None)
        sites, runners = Sites(program, self.locate), list[Runner]()
        reporter = Reporter(job, self.target.chip, sites, journal)
        try:
            threads.run(job, runners, progress)
        except Stop as stop:
            reporter.report(runners)
            error = reporter.error(stop, self._trap_message)
            journal.explain(error)
            raise error from None
        reporter.report(runners)
        taken, arrivals = np.sum([runner.counts() for runner in runners], 0).tolist()
        arrivals[program.sites[start]] += launch.geometry.groups * launch.geometry.waves
        flow = Flow(program, taken, arrivals)
        for site in program.noted:
            if flow.counts[site] and (plan := program.instructions[site].plan):
                for note in plan.notes:
                    journal.note(sites[site], note)
        return Outcome(job, sites, flow)
