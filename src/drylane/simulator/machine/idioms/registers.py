"""The registers that instructions read and write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from drylane.simulator.machine.operands import Operand, operand_of
from drylane.simulator.machine.plan import Compute, Plan
from drylane.simulator.machine.state import VCC


def operations(plan: Plan) -> Iterator[tuple[str, Compute]]:
    """What it computes, by name. The halves of a dual instruction are two."""
    for half in plan.decoded.halves:
        operands = {name: operand_of(half, name, plan.mode) for name in half.operands}
        result = operands["vdst"] if "fmac" in half.name else operands.pop("vdst")
        mask = [Operand(VCC)] * ("cndmask" in half.name)
        yield half.name, Compute((), [*operands.values(), *mask], [result])
    if not plan.decoded.halves:
        yield from ((plan.name, part) for part in plan.parts if isinstance(part, Compute))


def slots_of(operands: Iterable[Operand]) -> set[int]:
    return {slot for each in operands for slot in each.slots}
