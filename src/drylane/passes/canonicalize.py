"""`canonicalize`: one forward walk that applies the patterns, and gathers the constants."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from drylane.ir.core import Block, Operation, Value
from drylane.ir.dominance import reverse_postorder
from drylane.ir.spec import build
from drylane.lowering.finishing import remove_unused
from drylane.passes.cleanup import identity_of
from drylane.passes.manager import Run
from drylane.passes.patterns import CONSTANTS, MERGES, PATTERNS, integer_in
from drylane.passes.patterns import amdgpu as amdgpu  # each of these adds to PATTERNS
from drylane.passes.patterns import arith as arith
from drylane.passes.patterns import structure as structure


def canonicalize(run: Run) -> None:
    _Simplifier().regions_of(run.op)
    remove_unused(run.op)


class _Simplifier:
    def __init__(self) -> None:
        self._replacements: dict[Value, Value] = {}
        self._constants: dict[Any, Operation] = {}
        """Those of the enclosing function. They go to the start of it, each once."""

    def regions_of(self, parent: Operation) -> None:
        isolated = "isolated" in parent.spec.traits
        for region in parent.regions:
            outer = self._constants
            if isolated:
                self._constants = {}
            reached = reverse_postorder(region)
            for block in reached:
                pending, block.ops = block.ops, []
                for op in pending:
                    self._add(op, block.ops)
            live = set(reached)
            region.blocks = [block for block in region.blocks if block in live]
            if isolated and region.blocks:
                region.blocks[0].ops[:0] = self._constants.values()
            self._constants = outer

    def _add(self, op: Operation, ops: list[Operation]) -> Sequence[Value]:
        """Append what `op` simplifies to, and return what its results become."""

        def emit(name: str, *operands: Any, **details: Any) -> Sequence[Value]:
            return self._add(build(name, *operands, loc=op.loc, **details), ops)

        op.operands = [self._replacements.get(value, value) for value in op.operands]
        if op.name in CONSTANTS:
            results = self._constants.setdefault(identity_of(op), op).results
        elif op.name in MERGES and ops and ops[-1].name == op.name:
            MERGES[op.name](ops[-1], op)
            results = ()
        elif op.name == "scf.if" and (taken := integer_in(op.operands[0])) is not None:
            results = self._inline(op.regions[1 - taken].blocks, ops)
        else:
            self.regions_of(op)
            matches = (pattern(op, emit) for pattern in PATTERNS.get(op.name, ()))
            results = next((found for found in matches if found is not None), op.results)
            if results is op.results:
                ops.append(op)
        self._replacements.update(zip(op.results, results, strict=True))
        return results

    def _inline(self, blocks: Sequence[Block], ops: list[Operation]) -> Sequence[Value]:
        if not blocks:
            return []
        *body, end = blocks[0].ops
        for op in body:
            self._add(op, ops)
        return [self._replacements.get(value, value) for value in end.operands]
