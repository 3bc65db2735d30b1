"""Runs a kernel that is written in MLIR: its source, its machine code, or both."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property, lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

from drylane.driver.compiler import serve
from drylane.driver.launching import LaunchOptions, kernel_name
from drylane.driver.request import Request
from drylane.driver.stages import options_for
from drylane.frontend import pipeline
from drylane.frontend.kinds import Input, Kind
from drylane.ir.core import Operation
from drylane.ir.runtime import building_ir
from drylane.lowering.checked import CheckedBuilder
from drylane.lowering.probes import PROBE, lower_with_probes
from drylane.objects.signature import DEFAULT_WORKGROUP_LIMIT, Signature
from drylane.simulator.checks.comparison import Snapshot, differences
from drylane.simulator.checks.findings import Finding, Report
from drylane.simulator.checks.journal import NotModelled
from drylane.simulator.checks.sites import Site
from drylane.simulator.debugging.inquiry import Inquiry
from drylane.simulator.debugging.questions import Questions
from drylane.simulator.host.arguments import Binding
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.source.judging import Judge
from drylane.simulator.source.labels import add_pointees, name_buffers
from drylane.simulator.source.launch import Launch
from drylane.simulator.source.tracing import Trial
from drylane.support.diagnostics import DrylaneError, Source

if TYPE_CHECKING:
    from drylane.driver.compiled import CompiledSimulation

_LOWERING_OPTIONS = ("wave", "index_bits", "memref_abi", "unsafe_fp_atomics")
_INSTRUCTIONS_FOR_AN_OP = 16
"""How much further the machine code may go than a source that has ended."""


@lru_cache(8)
def _lowered(
    file: str,
    text: str,
    first_line: int,
    chipset: str,
    kernel: str | None,
    options: tuple[tuple[str, Any], ...],
) -> tuple[pipeline.Program, Signature]:
    """With the kernel's signature. Tests run a kernel many times, and this is a third of a run."""
    unit, request = (
        pipeline.load(Input(Source(file, text, first_line), Kind.MLIR)),
        Request(**dict(options)),
    )
    target = (
        unit.target_for(chipset, request.wave) if chipset else unit.own_targets(request.wave)[0]
    )
    name = kernel_name(list(unit.kernels), kernel, unit.module.loc)
    lowering = options_for(request)
    lowering.will_link = False
    program = pipeline.lower(unit, target, lowering, CheckedBuilder).accepted()
    signature = program.kernels[name]
    add_pointees(unit.kernels[name], signature)
    return program, signature


class Simulation:
    """One kernel for one chip. `level` is source, machine, or None for both."""

    def __init__(
        self, source: Input, kernel: str | None, level: str | None, request: Request
    ) -> None:
        options = tuple((name, getattr(request, name)) for name in _LOWERING_OPTIONS)
        file = source.name, source.text, source.first_line
        self._program, self.signature = _lowered(*file, ",".join(request.chipsets), kernel, options)
        self.target, op = self._program.target, self._program.unit.kernels[self.signature.name]
        self.location = op.loc
        self._labels = name_buffers(op)
        self._thread_limit = _thread_limit(op, self.signature)
        self._source, self._level, self._request = source, level, request

    @cached_property
    @building_ir()
    def machine(self) -> CompiledSimulation:
        from drylane.driver.compiled import CompiledSimulation

        self._request.chipsets, self._request.wave = [self.target.id], self.target.wave
        code = serve(self._source, self._request, use_cache=True)
        machine = CompiledSimulation(
            code, None, self.signature.name, None, self.signature, self._labels
        )
        machine.executable.is_tritons = self._program.unit.is_tritons
        return machine

    def run(self, arguments: Sequence[Any], options: LaunchOptions) -> Report:
        notes = [f"{warning.message} (line {warning.line})" for warning in self._program.warnings]
        try:
            options = options.checked(self.signature)
            binding = Binding(self.signature, arguments, self._labels)
            notes += binding.notes
            limit = self._thread_limit
            geometry = options.geometry(self.signature, self.target, limit, arguments, notes)
            try:
                report = _Run(self, binding, geometry, options).at(self._level)
            finally:
                binding.write_back()
        except DrylaneError as error:
            raise error.located(self.location) from None
        report.notes[:0] = notes
        return report


class _Run:
    def __init__(
        self, simulation: Simulation, binding: Binding, geometry: Geometry, options: LaunchOptions
    ) -> None:
        self._simulation, self._binding = simulation, binding
        self._geometry, self._options = geometry, options
        self._module = simulation._program.module
        self._inquiry: Inquiry | None = None
        """Once the source has answered the questions."""

    def at(self, level: str | None) -> Report:
        report = self._at(level)
        return self._inquiry.answered(report) if self._inquiry else report

    def _at(self, level: str | None) -> Report:
        if level is not None:
            return self._source() if level == "source" else self._machine(self._options)
        try:
            self._require_machine()
        except DrylaneError as error:
            return _alone(self._source(), "source", error)
        if self._options.sanitize:
            return self._both()
        if self._options.questions:  # the source has the names and the types
            return self._source()
        before = (
            Snapshot(self._binding.slots)
            if self._simulation.machine.executable.may_refuse()
            else None
        )
        try:
            return self._machine(self._options)
        except NotModelled as error:
            if before is None:
                raise
            before.exchange()
            return _alone(self._source(), "source", error)

    @building_ir()
    def _launch(self, trial: Trial | None = None, inquiry: Inquiry | None = None) -> Launch:
        simulation, options = self._simulation, self._options
        return Launch(
            _with_probes(simulation._program, inquiry.questions) if inquiry else self._module,
            simulation.signature.name,
            self._binding.slots,
            simulation.target,
            self._geometry,
            sanitize=options.sanitize,
            dynamic_lds=options.dynamic_lds or 0,
            max_steps=options.max_steps,
            trial=trial,
            inquiry=inquiry,
        )

    def _source(self) -> Report:
        return self._launched()[0]

    def _launched(self) -> tuple[Report, Launch]:
        inquiry, signature = None, self._simulation.signature
        if questions := self._options.questions:
            inquiry = Inquiry(questions, self._binding.slots, signature, self._geometry)
        launch = self._launch(inquiry=inquiry)
        try:
            with inquiry.explaining() if inquiry else nullcontext():
                report = launch.run(self._options.progress)
        finally:
            if self._options.echo and launch.output:
                self._options.echo.write(launch.output)
        self._inquiry = inquiry
        return report, launch

    def _require_machine(self) -> CompiledSimulation:
        machine, threads = self._simulation.machine, prod(self._geometry.block)
        if self._simulation._thread_limit is None and threads > DEFAULT_WORKGROUP_LIMIT:
            raise DrylaneError(f"the machine code is not for workgroups of {threads} threads")
        return machine

    def _machine(self, options: LaunchOptions, with_notes: bool = True) -> Report:
        machine = self._require_machine()
        launch = machine.launch(self._binding, self._geometry, options)
        return machine.execute(launch, options, with_notes)[0]

    def _both(self) -> Report:
        before = Snapshot(self._binding.slots)
        try:
            report, source = self._launched()
        except NotModelled as error:
            before.exchange()
            try:
                return _alone(self._machine(self._options), "machine code", error)
            except NotModelled:
                before.exchange()
                raise error from None
        results = before.exchange()
        steps = self._options.max_steps * _INSTRUCTIONS_FOR_AN_OP
        try:
            quiet = self._options._replace(echo=None, max_steps=steps, questions=None)
            compiled = self._machine(quiet, False)
        except DrylaneError as error:
            if not report.findings and not isinstance(error, NotModelled):
                error.diagnostics[0].notes += (
                    "that is in the machine code; the source ran to its end",
                )
                raise
            before.write(results)
            return _alone(report, "source", error)
        if self._simulation._program.unit.is_tritons:
            report.findings[:] = [f for f in report.findings if not _is_of_spare_wave(f, compiled)]
        differing = [] if report.findings else list(differences(before, results))
        # Running again takes long, so approximate results that are close are let be.
        differing = [d for d in differing if not (d.is_slight and source.approximates(d.label))]
        judge = Judge(self._launch, before, Site(self._simulation.location))
        report.findings.extend(judge.explain(differing) if differing else [])
        news = [each for each in compiled.findings if self._is_news(each, report)]
        if any(each.kind == "race" and len(each.lines) < 2 for each in news):  # stores that merged
            news = judge.suspects() or news
        report.findings.extend(news)
        return report

    def _has(self, *words: str) -> bool:
        return any(word in op.name for op in self._module.walk() for word in words)

    def _is_news(self, finding: Finding, report: Report) -> bool:
        """Machine code hides which accesses are atomic and which values are frozen.

        After one fault in the source, most of those in the machine code follow from it.
        """
        kinds = {each.kind for each in report.findings}
        if kinds:
            return finding.kind in {"hazard", "missing-wait"} - kinds
        if finding.kind == "race":
            if finding.buffer == "LDS":  # LLVM reads it ahead of the branch that guards the read
                return False
            is_ordered = any(op.props.get("ordering") for op in self._module.walk())
            return not is_ordered and not self._has("atomic", "cmpxchg")
        return finding.kind != "uninitialized" or not self._has("freeze")


def _with_probes(program: pipeline.Program, questions: Questions) -> Operation:
    source = program.unit.module
    main_file = next(iter(program.unit.kernels.values())).loc.file

    def is_watched(op: Operation) -> bool:
        return any(place.holds(op.loc, main_file) for place in questions.watch)

    module = lower_with_probes(
        source, program.target, program.options, is_watched, questions.first_nan
    )
    probed = [
        op.loc for op in module.walk() if (probe := op.annotation(PROBE)) and not probe.checks
    ]
    for place in questions.watch:
        if not any(place.holds(location, main_file) for location in probed):
            note = "an op counts at the line where it starts; for an address, use level machine"
            raise DrylaneError(f"no op at {place} gives or stores a number", notes=[note])
    return module


def _is_of_spare_wave(finding: Finding, compiled: Report) -> bool:
    """Only the machine simulator follows whether a wave of Triton's uses the value that raced."""
    is_candidate = finding.kind == "race" and (finding.buffer or "").startswith("argument")
    is_candidate &= "read" in finding.message and "no barrier lies" in finding.message
    return is_candidate and all(each.kind != "race" for each in compiled.findings)


def _alone(report: Report, level: str, error: DrylaneError) -> Report:
    report.notes.append(f"only the {level} ran: {error.diagnostics[0].message}")
    return report


def _thread_limit(kernel: Operation, signature: Signature) -> int | None:
    """The largest workgroup that the kernel says it is for."""
    for name in ("rocdl.flat_work_group_size", "rocdl.max_flat_work_group_size"):
        # The first is the string "least,most", and the second a number.
        most = str(getattr(kernel.attrs.get(name), "value", "")).rpartition(",")[2].strip()
        if most.isdecimal():
            return int(most[:9])
    return prod(signature.known_block) if signature.known_block else None
