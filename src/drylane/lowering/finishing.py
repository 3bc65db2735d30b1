"""Tidies lowered IR for those who read it. LLVM needs neither step."""

from __future__ import annotations

from collections.abc import Callable

from drylane.ir.core import Operation, Value
from drylane.ir.dominance import in_dominator_scopes
from drylane.lowering.folding import Constant

ONE_OP_INSIDE = "vector.mask"


def remove_unused(root: Operation, may_go: Callable[[Operation], bool] = lambda op: True) -> None:
    """Remove the ops that have no effect and whose results nothing needs."""

    def is_removable(op: Operation) -> bool:
        return op.spec.effect != "any" and bool(op.results) and not op.regions and may_go(op)

    ops = root.walk()
    pending = [op for op in ops if not is_removable(op)]
    needed = set(pending)
    while pending:
        for operand in pending.pop().operands:
            if operand.op and operand.op not in needed:
                needed.add(operand.op)
                pending.append(operand.op)
    for block in (block for op in ops for region in op.regions for block in region.blocks):
        block.ops[:] = [op for op in block.ops if op in needed]


def place_constants(root: Operation, placed: dict[Value, Value] | None = None) -> None:
    """Put each constant just before its first use, and again where that does not dominate."""
    if placed is None or "isolated" in root.spec.traits:
        placed = {}
    for region in root.regions:
        for block in in_dominator_scopes(region, placed):
            ops: list[Operation] = []
            for op in block.ops:
                users = op.walk() if op.name == ONE_OP_INSIDE else (op,)
                for operand in (operand for user in users for operand in user.operands):
                    if isinstance(operand, Constant) and operand.op and operand not in placed:
                        ops.append(operand.op.like(()))
                        ops[-1].loc = op.loc
                        placed[operand] = ops[-1].result
                op.operands = [placed.get(operand, operand) for operand in op.operands]
                place_constants(op, placed)
                ops.append(op)
            block.ops[:] = ops
