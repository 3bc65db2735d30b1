"""An instruction names a register that the kernel descriptor does not give its waves."""

from __future__ import annotations

from drylane.simulator.checks.findings import Culprits
from drylane.simulator.checks.journal import Journal
from drylane.simulator.machine.flow import Flow
from drylane.simulator.machine.operands import register_name
from drylane.simulator.machine.runner import Job
from drylane.simulator.machine.sites import Sites
from drylane.simulator.machine.state import AGPR, SLOTS, VGPR


def check_registers(job: Job, flow: Flow, sites: Sites, journal: Journal) -> None:
    vgprs, agprs = job.setup.vgprs, job.setup.agprs
    given = (1 << VGPR + vgprs) - 1 | (1 << agprs) - 1 << AGPR
    if not job.program.slots & ~given:
        return
    for site, (_, _, plan, refusal) in enumerate(flow.instructions):
        if plan and not refusal and (beyond := plan.slots & ~given) and flow.counts[site]:
            name = register_name(min(beyond.bit_length() - 1, SLOTS), plan.chip)
            has = f"{agprs} AGPRs" if name.startswith("a") else f"{vgprs} VGPRs"
            who = Culprits(
                job.geometry.group_id(0), list(range(job.setup.existing[0].bit_length()))
            )
            message = f"{plan.name} uses {name}, but the kernel descriptor gives a wave only {has}"
            note = "raise .amdhsa_next_free_vgpr, and .amdhsa_accum_offset if the kernel has it"
            journal.add("undefined-behavior", [sites[site]], message, who, notes=[note])
            return
