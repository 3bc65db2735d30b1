"""Runs one kernel of a code object."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from drylane.objects.loader import CodeObject, LoadedKernel
from drylane.simulator.checks.journal import Journal
from drylane.simulator.machine import abi, threads
from drylane.simulator.machine.allocation import Block
from drylane.simulator.machine.device import DeviceMemory
from drylane.simulator.machine.flow import Flow
from drylane.simulator.machine.hazards.reporting import check_hazards, search_hazards
from drylane.simulator.machine.instrumenting import Instruments, Observation, Observer
from drylane.simulator.machine.job import Job
from drylane.simulator.machine.modes import Mode
from drylane.simulator.machine.program import Program
from drylane.simulator.machine.register_limits import check_registers
from drylane.simulator.machine.reporting import Reporter
from drylane.simulator.machine.runner import Runner, Stop
from drylane.simulator.machine.services.host import Host
from drylane.simulator.machine.sites import Locator, Sites, TrapFinder
from drylane.simulator.machine.state import IMAGE_BASE
from drylane.simulator.machine.trial import unused_reads
from drylane.target import Target

_PROGRAMS: WeakKeyDictionary[CodeObject, dict[object, dict[Instruments, Program]]] = (
    WeakKeyDictionary()
)


class Outcome(NamedTuple):
    job: Job
    sites: Sites
    flow: Flow
    notebooks: list[Block]

    def note_approximations(self, journal: Journal) -> None:
        program = self.job.program
        for site in program.noted:
            if self.flow.counts[site] and (plan := program.instructions[site].plan):
                for note in plan.notes:
                    journal.note(self.sites[site], note)


class Executable:
    """A kernel for one chip. Its translations last as long as its code object."""

    def __init__(
        self,
        code: CodeObject,
        kernel: LoadedKernel,
        target: Target,
        locate: Locator,
        find_trap: TrapFinder = lambda _: None,
        is_tritons: bool = False,
    ) -> None:
        self.is_tritons = is_tritons
        self.code, self.kernel, self.target = code, kernel, target
        self.locate, self._find_trap = locate, find_trap
        self._programs = _PROGRAMS.setdefault(code, {}).setdefault((kernel.entry, target.chip), {})

    @cached_property
    def _image(self) -> bytes:
        return bytes(self.code.image(IMAGE_BASE))

    def _program(self, checked: bool, observer: Observer | None) -> Program:
        descriptor = self.kernel.descriptor
        shares_cache = not descriptor.workgroup_processor_mode and not descriptor.tg_split
        # gfx1250's one cache has two ports, with no order between them.
        keeps_order = shares_cache and not self.target.has("gfx1250-insts")
        instruments = Instruments(checked, keeps_order, observer, self.is_tritons)
        if instruments not in self._programs:
            segments = self.code.segments
            runnable = [range(s.address, s.address + s.size) for s in segments if s.executable]
            program = Program(self._image, runnable, self.target.chip, descriptor.wave, instruments)
            self._programs[instruments] = program
        return self._programs[instruments]

    def sites(self, checked: bool, observer: Observer) -> Sites:
        """Those of an observed run, also of one that failed."""
        return Sites(self._program(checked, observer), self.locate)

    @cached_property
    def _start(self) -> tuple[int, Mode]:
        return abi.entry_of(self.kernel), abi.first_mode(self.kernel.descriptor, self.target)

    def translate(self, checked: bool, observation: Observation | None) -> None:
        """What a first run would have to do."""
        program = self._program(checked, observation.observer if observation else None)
        program.enter(*self._start)
        if checked:
            search_hazards(program)

    def may_refuse(self) -> bool:
        """Whether an unchecked run might reach something that is not modelled."""
        program = self._program(False, None)
        program.enter(*self._start)
        return any(
            each.refusal or "pc_" in each.plan.name for each in program.instructions if each.plan
        )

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
        observation: Observation | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Outcome:
        """`memory` has the arrays that the kernel may reach besides its arguments."""
        memory = memory.copy()
        host = Host(self.kernel, launch.geometry, memory, journal)
        setup = abi.Setup(self.kernel, launch, memory, host.addresses)
        self._load(memory)
        program = self._program(checked, observation.observer if observation else None)
        entry = program.enter(*self._start)
        mappings = memory.mappings()
        job = Job(
            program, entry, setup, launch.geometry, mappings, max_steps, host.on_sleep, observation
        )
        job.may_restart &= not host.prints
        sites, runners = Sites(program, self.locate), list[Runner]()
        reporter = Reporter(job, self.target.chip, sites, journal)
        try:
            threads.run(job, runners, progress)
        except Stop as stop:
            reporter.report(runners)
            error = reporter.error(stop, self._find_trap, host.complaint())
            journal.explain(error)
            raise error from None
        finally:
            host.finish()
        reporter.report(runners, unused_reads(job, runners))
        taken, arrivals = np.sum([runner.counts() for runner in runners], 0).tolist()
        arrivals[program.sites[self._start]] += launch.geometry.groups * launch.geometry.waves
        flow = Flow(program, taken, arrivals)
        check_registers(job, flow, self.kernel.descriptor.accum_offset or 0, sites, journal)
        if checked:
            check_hazards(job, flow, sites, journal)
        return Outcome(job, sites, flow, [runner.notebook for runner in runners])
