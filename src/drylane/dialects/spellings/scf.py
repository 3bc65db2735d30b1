"""Until MLIR 17, `scf.parallel` ended in `scf.yield`, and had an `scf.reduce` for each result."""

from drylane.ir.core import Block, Operation
from drylane.ir.parsing.spellings import Fields, other_spelling
from drylane.ir.spec import build


@other_spelling(
    "scf.reduce",
    "value",
    "($value) : type($value) $reduction",
    regions="reduction",
    traits="single_block",
    ends_with="scf.reduce.return",
)
def _one_reduction(op: Operation, old: Fields) -> list[Operation]:
    return [build(op.name, op.operands, regions=op.regions)]


def merge_reductions(body: Block) -> None:
    """This is no `other_spelling`, since reading nested loops twice each would take too long."""
    *ops, end = body.ops
    steps = [op for op in ops if op.name == "scf.reduce"]
    values = [value for op in steps for value in op.operands]
    regions = [region for op in steps for region in op.regions]
    merged = build("scf.reduce", values, loc=end.loc, regions=regions)
    body.ops = [*(op for op in ops if op.name != "scf.reduce"), merged]
