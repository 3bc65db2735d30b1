"""Runs a kernel of a code object, whoever compiled it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from drylane.driver.launching import LaunchOptions, kernel_name
from drylane.ir.runtime import building_ir
from drylane.objects.bundle import code_objects
from drylane.objects.lines import LineTable
from drylane.objects.loader import CodeObject, LoadedKernel
from drylane.objects.signature import Parameter, Signature
from drylane.simulator.checks.findings import Report
from drylane.simulator.checks.journal import Journal
from drylane.simulator.debugging.inquiry import Inquiry
from drylane.simulator.machine.abi import Launch
from drylane.simulator.machine.arguments import BoundArguments, explicit_slots, spelled
from drylane.simulator.machine.device import DeviceMemory
from drylane.simulator.machine.launch import Executable, Outcome
from drylane.simulator.machine.sites import Locator, TrapFinder
from drylane.support.diagnostics import DrylaneError, Location, Source, listed
from drylane.support.files import place_in, start_of
from drylane.target import Target
from drylane.target.chips import find_chip


@lru_cache(16)
def _loaded(data: bytes) -> list[CodeObject]:
    """The same objects for the same bytes, so that they keep their translations."""
    return list(map(CodeObject, code_objects(data)))


def choose_code(data: bytes, chipset: str | None, wave: int | None) -> tuple[CodeObject, Target]:
    """The code object for the chip. A generic one runs as any chip that it covers."""
    codes = _loaded(data)
    has = listed(code.target.id for code in codes)
    if chipset is None:
        if len(codes) > 1:
            raise DrylaneError(f"the bundle has code for {has}: choose with chipset= or --chipset")
        code, wanted = codes[0], codes[0].target
    else:
        wanted = Target.parse_real(chipset, wave)
        fitting = [code for code in codes if _runs_on(code.target, wanted)]
        if not fitting:
            raise DrylaneError(f"this code is for {has}, so it does not run on {wanted.id}")
        code = min(fitting, key=lambda code: code.target.chip.is_generic)
    chip = find_chip(wanted.chip.covers[0])
    if not chip.has("gfx9-insts"):
        raise DrylaneError(f"the machine code of {chip} is not modelled; that of gfx9 and later is")
    ecc = code.target.sramecc if wanted.sramecc is None else wanted.sramecc
    return code, Target(chip, None, ecc)


def _runs_on(built: Target, wanted: Target) -> bool:
    pairs = ((built.sramecc, wanted.sramecc), (built.xnack, wanted.xnack))
    agree = all(None in pair or pair[0] == pair[1] for pair in pairs)
    return agree and wanted.chip.name in (built.chip.name, *built.chip.covers)


def locator(tables: Sequence[Callable[[], LineTable]], sources: Sequence[Source] = ()) -> Locator:
    """By the first table that has the address. A file that is not among `sources` is read."""
    known = {source.name: source for source in sources}
    loaded = [cache(table) for table in tables]

    def locate(address: int) -> Location | None:
        line = next((found for table in loaded if (found := table().at(address))), None)
        if line is None:
            return None
        if line.file in known:
            place = known[line.file].at(line.line, line.column or 1)
        else:
            place = place_in(line.file, line.line, line.column)
        return Location(place.source, place.offset, line)

    return locate


class BinarySimulation:
    """`names` are those of the arguments, where the caller knows better than the metadata."""

    def __init__(
        self,
        code: CodeObject,
        target: Target,
        file: str,
        kernel: str | None,
        wave: int | None = None,
        locate: Locator | None = None,
        names: Sequence[str] = (),
        find_trap: TrapFinder = lambda _: None,
    ) -> None:
        self.location = start_of(file)
        kernels = {each.name: each for each in code.kernels}
        found = kernels[kernel_name(list(kernels), kernel, self.location)]
        if wave not in (None, found.descriptor.wave):
            message = f"kernel {found.name} is compiled for waves of {found.descriptor.wave} lanes"
            raise DrylaneError(f"{message}, not {wave}", self.location)
        self.target = Target(target.chip, found.descriptor.wave, target.sramecc)
        self.signature = _signature(found)
        self._names = names
        self.thread_limit = (
            found.info.max_workgroup_size if found.info else target.chip.max_workgroup_size
        )
        self.executable = Executable(
            code, found, self.target, locate or locator([lambda: code.lines]), find_trap
        )

    def bind(
        self, arguments: Sequence[Any], options: LaunchOptions, notes: list[str]
    ) -> tuple[Launch, Callable[[], None]]:
        """The launch, and what to call after it. Adds to `notes`."""
        kernel, parameters = self.executable.kernel, self.signature.parameters
        bound = BoundArguments(kernel, arguments, self._names, parameters)
        geometry = options.geometry(
            self.signature, self.target, self.thread_limit, arguments, notes
        )
        lds = (options.dynamic_lds or 0) + bound.lds
        return Launch(geometry, bound.layout, bound.slots, lds), lambda: None

    def execute(
        self, launch: Launch, options: LaunchOptions, with_notes: bool = True
    ) -> tuple[Report, Outcome]:
        """Notes name their lines, and those can take a compile to find."""
        if options.questions:
            from drylane.simulator.machine.observers.debugging import Debugging

            inquiry = Inquiry(options.questions, launch.slots, self.signature, launch.geometry)
            debugging = Debugging(inquiry, self.executable)
            observed = options._replace(questions=None, observation=debugging)
            with inquiry.explaining():
                try:
                    report, outcome = self.execute(launch, observed, with_notes)
                finally:
                    debugging.answer(self.executable.sites(options.sanitize, debugging.observer))
            return inquiry.answered(report), outcome
        with building_ir():  # as with IR, the collector's passes would cost much and find nothing
            self.executable.translate(options.sanitize, options.observation)
        journal = Journal()
        try:
            outcome = self.executable.run(
                launch,
                options.memory or DeviceMemory(),
                journal,
                checked=options.sanitize,
                max_steps=options.max_steps,
                observation=options.observation,
                progress=options.progress,
            )
        finally:
            if options.echo and journal.output:
                options.echo.write("".join(journal.output))
        if with_notes:
            outcome.note_approximations(journal)
        return journal.report(), outcome

    def observe(self, arguments: Sequence[Any], options: LaunchOptions) -> tuple[Report, Outcome]:
        notes: list[str] = []
        try:
            options = options.checked(self.signature)
            launch, finish = self.bind(arguments, options, notes)
            try:
                report, outcome = self.execute(launch, options)
            finally:
                finish()
        except DrylaneError as error:
            raise error.located(self.location) from None
        report.notes[:0] = notes
        return report, outcome

    def run(self, arguments: Sequence[Any], options: LaunchOptions) -> Report:
        return self.observe(arguments, options)[0]


def _signature(kernel: LoadedKernel) -> Signature:
    """As much of one as the metadata tells."""
    parameters = tuple(
        Parameter(
            kind="scalar" if slot.kind == "by_value" and slot.size != 8 else "pointer",
            type=spelled(slot),
            element="",
            element_bits=0,
            element_shape=(),
            shape=(),
            strides=(),
            offset=0,
            is_expanded=False,
        )
        for slot in explicit_slots(kernel)
    )
    block = kernel.info.required_workgroup_size if kernel.info else None
    return Signature(
        name=kernel.name,
        parameters=parameters,
        known_block=block,
        known_grid=None,
        block=block,
        grid=None,
        dynamic_lds=0,
    )
