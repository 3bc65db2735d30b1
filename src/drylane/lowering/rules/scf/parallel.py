"""`scf.forall` to `scf.parallel`: each thread runs all of the loop."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects.scf_parallel import FORALL_LISTS
from drylane.dialects.shared import mixed
from drylane.ir.attributes import FloatAttr, IntegerAttr
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.spec import build
from drylane.ir.types import FloatType, Type
from drylane.lowering.builder import Builder
from drylane.lowering.combining import arith_name, neutral
from drylane.lowering.rules import rewrites
from drylane.lowering.rules.scf import index_constant


def _constant(b: Builder, value: Value | int) -> Value:
    return value if isinstance(value, Value) else index_constant(b, value)


def _identity(b: Builder, kind: str, type: Type) -> Value:
    number = neutral(b, kind, type)
    value = FloatAttr(number, type) if isinstance(type, FloatType) else IntegerAttr(number, type)
    return b.op("arith.constant", to=type, value=value).result


def _reduction(b: Builder, kind: str, type: Type) -> Region:
    block = Block([type, type])
    step = build(arith_name(kind, type), *block.arguments, loc=b.loc)
    block.ops = [step, build("scf.reduce.return", step.result, loc=b.loc)]
    return Region([block])


def parallel_loop(
    op: Operation, b: Builder, bounds: list[list[Value]], kinds: Sequence[str] = ()
) -> Sequence[Value]:
    if not op.body.arguments:
        return b.inline(op.body)
    *ops, end = op.body.ops
    types = types_of(op.results)
    reduced = list(zip(kinds, types, strict=True))
    regions = [_reduction(b, *pair) for pair in reduced]
    body = Block(ops=[*ops, build("scf.reduce", end.operands, loc=end.loc, regions=regions)])
    body.arguments = op.body.arguments
    initial = [_identity(b, *pair) for pair in reduced]
    return b.op("scf.parallel", *bounds, initial, to=types, regions=[Region([body])]).results


@rewrites("scf.forall")
def forall(op: Operation, b: Builder) -> None:
    # As upstream, `convert-scf-to-cf` ignores the mapping. A kernel would then race with itself.
    if op["mapping"] and op["mapping"].items and not b.is_partial:
        note = "put gpu.thread_id or gpu.block_id in place of its counters, or drop the mapping"
        raise op.error(f"has yet to be mapped to {op['mapping']}", [note])
    lists = [mixed(op[dynamic], op[static]) for dynamic, static in FORALL_LISTS]
    parallel_loop(op, b, [[_constant(b, entry) for entry in entries] for entries in lists])
