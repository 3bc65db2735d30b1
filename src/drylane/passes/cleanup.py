"""Passes that remove what is redundant."""

from __future__ import annotations

from typing import Any

from drylane.ir.core import Operation, Value, types_of
from drylane.ir.dominance import in_dominator_scopes
from drylane.ir.literals.aliases import Origin
from drylane.lowering.finishing import remove_unused
from drylane.lowering.partial import CAST
from drylane.passes.manager import Run
from drylane.support.diagnostics import Location

_ACROSS_LANES = ("amdgpu.dpp", "amdgpu.permlane_swap", "amdgpu.swizzle_bitmode")
"""What these give depends on which lanes are active, so they merge only within a block."""


def cse(run: Run) -> None:
    replacements: dict[Value, Value] = {}
    _merge_equal(run.op, {}, replacements)
    run.op.replace_uses(replacements)
    remove_unused(run.op)


def identity_of(op: Operation) -> tuple[Any, ...]:
    """Equal for two ops without regions if they compute the same."""
    props, attrs = frozenset(op.props.items()), frozenset(op.attrs.items())
    return op.name, props, attrs, *op.operands, *types_of(op.results)


def _merge_equal(
    parent: Operation, seen: dict[Any, Operation], replacements: dict[Value, Value]
) -> None:
    if "isolated" in parent.spec.traits:
        seen = {}
    for region in parent.regions:
        for block in in_dominator_scopes(region, seen):
            for op in block.ops:
                op.operands = [replacements.get(value, value) for value in op.operands]
                if op.regions:
                    _merge_equal(op, seen, replacements)
                elif op.spec.effect == "none":
                    place = block if op.name in _ACROSS_LANES else None
                    first = seen.setdefault((place, identity_of(op)), op)
                    replacements.update(zip(op.results, first.results, strict=True))


def cancelled_cast(op: Operation) -> list[Value] | None:
    """The values that a chain of casts began with, if it ends in their types."""
    wanted, source, seen = types_of(op.results), op, set()
    while source not in seen:  # in a module's own body, a chain can be a ring
        seen.add(source)
        if types_of(source.operands) == wanted:
            return list(source.operands)
        before = source.operands[0].op if source.operands else None
        if before is None or before.name != CAST or list(before.results) != list(source.operands):
            break
        source = before
    return None


def reconcile_casts(run: Run) -> None:
    replacements: dict[Value, Value] = {}
    for op in run.op.walk():
        if op.name == CAST:
            op.operands = [replacements.get(value, value) for value in op.operands]
            replacements.update(zip(op.results, cancelled_cast(op) or (), strict=False))
    run.op.replace_uses(replacements)
    remove_unused(run.op, lambda op: op.name == CAST)


def strip_debuginfo(run: Run) -> None:
    """The place in this file stays, for later errors to point at."""
    unknown = Origin("unknown", {})
    for op in run.op.walk():
        op.loc = Location(op.loc.source, op.loc.offset, unknown)
