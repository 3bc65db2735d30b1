"""Gathers the steps of an ALU instruction and the registers that they use."""

from __future__ import annotations

from drylane.simulator.machine.instructions.alu import fetching
from drylane.simulator.machine.instructions.alu.fetching import INDEXED, MOST_INDEXED, NOWHERE
from drylane.simulator.machine.jit.functions import Step
from drylane.simulator.machine.operands import Operand, Unmodelled
from drylane.simulator.machine.plan import Plan
from drylane.simulator.machine.state import AGPR, M0, VGPR

ROLES = ("src0", "src1", "src2", "vdst")
"""In the order of their bits in `op_sel` and in the mode's `gpr_index`."""
_INDEX_BITS = 8


class Work:
    def __init__(self, plan: Plan, indexes: tuple[tuple[str, int, int], ...] = ()) -> None:
        self.plan = plan
        self.steps: list[Step] = []
        self.reads: list[Operand] = []
        self.writes: list[Operand] = []
        self.crosses_lanes = False
        self._indexed: list[Operand] = []
        self._last: list[Step] = []
        self._indexes = {role: (low, width) for role, low, width in indexes}
        if on := plan.mode.get("gpr_index"):
            self._indexes = {role: (0, _INDEX_BITS) for n, role in enumerate(ROLES) if on >> n & 1}

    def read(self, operand: Operand, role: str = "") -> Operand:
        """Where the steps find it."""
        if role in self._indexes and operand.is_vector:
            return self._copied(operand, role, back=False)
        self.reads.append(operand)
        return operand

    def write(self, operand: Operand, role: str = "vdst") -> Operand:
        if role in self._indexes and operand.is_vector:
            return self._copied(operand, role, back=True)
        self.writes.append(operand)
        return operand

    def _copied(self, operand: Operand, role: str, back: bool) -> Operand:
        if operand.count > MOST_INDEXED:
            raise Unmodelled("with indexed registers")
        file = Operand(AGPR if operand.slot >= AGPR else VGPR, 256)
        if self.plan.chip.has("1024-addressable-vgprs"):
            file = Operand(VGPR, 1024)
        copy, (low, width) = INDEXED + MOST_INDEXED * ROLES.index(role), self._indexes[role]

        def step(instead: int, back: bool) -> Step:
            words = copy, operand.slot, file.slots.stop, instead, low, (1 << width) - 1
            return fetching.copy_indexed(*words, count=operand.count, back=back)

        self.steps.append(step(VGPR, back=False))
        self._last += [step(NOWHERE, back=True)] * back
        if file not in self._indexed:
            self._indexed.append(file)
            self.reads.append(Operand(M0))
        return operand._replace(slot=copy)

    def finish(self) -> None:
        self.plan.compute(
            *self.steps,
            *self._last,
            reads=self.reads,
            writes=self.writes,
            crosses_lanes=self.crosses_lanes,
            indexed=self._indexed,
        )
