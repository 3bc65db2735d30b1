"""The counts of one launch, as a table with a row for each instruction."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from drylane.objects.metadata import KernelInfo
from drylane.objects.occupancy import Occupancy, occupancy
from drylane.profiler.work import UNITS, work_of
from drylane.simulator.host.arrays import Array
from drylane.simulator.machine.launch import Executable, Outcome
from drylane.simulator.machine.observers import counting
from drylane.simulator.machine.observers.counting import PARTS, Counts, Recorded
from drylane.simulator.machine.plan import Memory, Plan
from drylane.simulator.machine.program import Program
from drylane.support.diagnostics import listed
from drylane.target.memory_system import DISPUTED, KNOWN, read_request

_STATIC = np.dtype(
    [
        *((name, int) for name in ("unit", "lanes", "lane_flops", "matrix_flops", "matrix_cycles")),
        *((name, int, PARTS) for name in ("reads", "request_bytes", "is_in_frame")),
    ]
)
_STATICS: WeakKeyDictionary[Program, Array] = WeakKeyDictionary()


class Traffic(NamedTuple):
    """One access of an instruction that ran. `tally` has the words of `counting.Tally`."""

    site: int
    plan: Plan
    access: Memory
    tally: dict[str, int]
    recorded: list[Recorded]


class Measurement:
    """`columns` has, for each count, an array by site."""

    def __init__(self, executable: Executable, outcome: Outcome) -> None:
        self.target, self.kernel = executable.target, executable.kernel
        self.geometry, self.lds_bytes = outcome.job.geometry, outcome.job.setup.lds_bytes
        self.instructions, self.sites = outcome.flow.instructions, outcome.sites
        self._counts = Counts(outcome.notebooks, len(self.instructions), self.target.wave)
        self._static = _static_of(outcome.job.program)[: len(self.instructions)]
        self.columns = self._columns(np.array(outcome.flow.counts, np.int64))

    def _columns(self, runs: Array) -> dict[str, Array]:
        static, info = self._static, self.kernel.info

        def summed(name: str, weight: Array = 1) -> Array:
            return (self._counts.tallies[name].astype(np.int64) * weight).sum(1)

        idle = self._counts.idle.astype(np.int64)
        active, reads = runs * static["lanes"] - idle, static["reads"]
        has_spills = bool(info and (info.vgpr_spills or info.sgpr_spills))
        return {
            "instructions": runs,
            **{f"{u}_instructions": runs * (static["unit"] == n) for n, u in enumerate(UNITS)},
            "active_lanes": active,
            "idle_lanes": idle,
            "lds_bytes": summed("lds_bytes"),
            "lds_conflict_cycles": summed("conflict_cycles"),
            "read_requests": summed("requests", reads),
            "write_requests": summed("requests", 1 - reads),
            "bytes_read": summed("global_bytes", reads),
            "bytes_written": summed("global_bytes", 1 - reads),
            "bytes_used": summed("used_bytes"),
            "bytes_requested": summed("requests", static["request_bytes"]),
            "scratch_bytes": summed("private_bytes"),
            "spill_bytes": summed("private_bytes", static["is_in_frame"] * has_spills),
            "matrix_cycles": runs * static["matrix_cycles"].clip(0),
            "matrix_flops": runs * static["matrix_flops"],
            "flops": runs * static["matrix_flops"] + active * static["lane_flops"],
        }

    def occupancy(self) -> Occupancy:
        """At the size of the launch's workgroups, and with its dynamic LDS."""
        descriptor = self.kernel.descriptor
        used = self.kernel.info or KernelInfo(
            vgprs=descriptor.vgprs, sgprs=0, wgp_mode=bool(descriptor.workgroup_processor_mode)
        )
        launched = {"required_workgroup_size": self.geometry.block, "lds": self.lds_bytes}
        return occupancy(
            KernelInfo(**vars(used) | launched | {"wave": self.target.wave}), self.target.chip
        )

    def traffic(self, word: str) -> Iterator[Traffic]:
        """The accesses for which this word of the tally is not 0."""
        tallies = self._counts.tallies
        for site, part in np.argwhere(tallies[word]).tolist():
            plan = self.instructions[site].plan
            assert plan
            access = plan.accesses[part]
            tally = dict(zip(tallies.dtype.names or (), tallies[site, part].item(), strict=True))
            is_sampled = (access.space == "lds") == (word == "lds_accesses")
            recorded = self._counts.recorded(site, part, access.space == "lds") * is_sampled
            yield Traffic(site, plan, access, tally, recorded)

    def notes(self) -> Iterator[str]:
        """What the counts leave out, and which rest on a rule that nobody has measured."""
        geometry, chip = self.geometry, self.target.chip
        if geometry.groups < prod(geometry.grid):
            ran = f"{geometry.groups:,} of {prod(geometry.grid):,} workgroups ran"
            yield f"this is a sample: {ran}, and the counts are theirs alone"
        doubtful: dict[str, set[str]] = {}
        for site, part in np.argwhere(self._counts.tallies["lds_accesses"]).tolist():
            if plan := self.instructions[site].plan:
                evidence = counting.banking_of(plan, plan.accesses[part]).evidence
                doubtful.setdefault(evidence, set()).add(plan.name)
        for evidence, names in sorted(doubtful.items()):
            if evidence != KNOWN:
                how = "; 64 banks and one phase were taken" if evidence == DISPUTED else ""
                yield f"on {chip}, the bank rule is {evidence} for {listed(sorted(names))}{how}"
        size, evidence = read_request(self.target)
        if evidence != KNOWN and self.columns["bytes_requested"].any():
            yield f"on {chip}, requests of {size} bytes for reads and 64 for writes are {evidence}"
        ran = self.columns["instructions"] > 0
        if (self._static["matrix_cycles"][ran] < 0).any():
            yield f"the cycles of the matrix instructions of {chip} are not known, and count as 0"
        plans = (self.instructions[site].plan for site in np.flatnonzero(ran))
        if any(plan and counting.copies_a_tensor(plan) for plan in plans):
            yield "the requests of tensor copies are inferred, and their conflicts are not counted"


def _static_of(program: Program) -> Array:
    known = _STATICS.get(program)
    if known is None or len(known) < len(program.instructions):
        plans = [each.plan for each in program.instructions]
        rows = {plan: _static_row(plan) for plan in set(plans) if plan}
        blank = np.zeros((), _STATIC).item()
        known = _STATICS[program] = np.array([rows[p] if p else blank for p in plans], _STATIC)
    return known


def _static_row(plan: Plan) -> tuple[object, ...]:
    unit, lane_flops, matrix_flops, cycles = work_of(plan)
    parts = [
        (
            access.kind == "load",
            counting.request_bytes(plan, access),
            not any(each.is_vector for each in access.addressing),
        )
        for access in plan.accesses[:PARTS]
    ]
    parts += [(False, 0, False)] * (PARTS - len(parts))
    return (
        UNITS.index(unit),
        plan.lanes * counting.obeys_exec(plan),
        lane_flops,
        matrix_flops,
        -1 if cycles is None else cycles,
        *zip(*parts, strict=True),
    )
