"""An instruction names a register that the kernel descriptor does not give its waves."""

from __future__ import annotations

from collections.abc import Iterator

from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal
from drylane.simulator.machine.flow import Flow
from drylane.simulator.machine.job import Job
from drylane.simulator.machine.operands import register_name
from drylane.simulator.machine.plan import Plan
from drylane.simulator.machine.sites import Sites
from drylane.simulator.machine.state import AGPR, SLOTS, VGPR

_NOTE = "raise .amdhsa_next_free_vgpr, and .amdhsa_accum_offset if the kernel has it"


def check_registers(
    job: Job, flow: Flow, accum_offset: int, sites: Sites, journal: Journal
) -> None:
    if fault := _beyond(job, flow) or _shared(job, flow, accum_offset):
        site, message = fault
        who = Culprits(job.geometry.group_id(0), list(range(job.setup.existing[0].bit_length())))
        journal.add("undefined-behavior", [sites[site]], message, who, notes=[_NOTE])


def _executed(flow: Flow) -> Iterator[tuple[int, Plan]]:
    for site, (_, _, plan, refusal) in enumerate(flow.instructions):
        if plan and not refusal and flow.counts[site]:
            yield site, plan


def _beyond(job: Job, flow: Flow) -> tuple[int, str] | None:
    vgprs, agprs = job.setup.vgprs, job.setup.agprs
    given = (1 << VGPR + vgprs) - 1 | (1 << agprs) - 1 << AGPR
    for site, plan in _executed(flow) if job.program.slots & ~given else ():
        if beyond := plan.slots & ~given:
            name = register_name(min(beyond.bit_length() - 1, SLOTS), plan.chip)
            has = f"{agprs} AGPRs" if name.startswith("a") else f"{vgprs} VGPRs"
            return (
                site,
                f"{plan.name} uses {name}, but the kernel descriptor gives a wave only {has}",
            )
    return None


def _shared(job: Job, flow: Flow, accum_offset: int) -> tuple[int, str] | None:
    """The AGPRs start at `accum_offset` in the one file. We keep the two names apart."""

    def both(slots: int) -> int:
        return slots % (1 << AGPR) >> VGPR + accum_offset & slots >> AGPR

    used = 0
    for site, plan in _executed(flow) if accum_offset and both(job.program.slots) else ():
        if shared := both(used := used | plan.slots):
            number = shared.bit_length() - 1
            names = f"v{accum_offset + number} and a{number}"
            return site, f"the kernel uses {names}, but its descriptor makes them one register"
    return None
