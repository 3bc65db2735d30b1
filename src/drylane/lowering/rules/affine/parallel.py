"""`affine.parallel` to `scf.parallel`."""

from collections.abc import Sequence

from drylane.dialects.affine_parallel import bound_operands, in_groups
from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder
from drylane.lowering.rules import rewrites
from drylane.lowering.rules.affine import apply_map, fold
from drylane.lowering.rules.scf import index_constant
from drylane.lowering.rules.scf.parallel import parallel_loop


@rewrites("affine.parallel")
def parallel(op: Operation, b: Builder) -> Sequence[Value]:
    bounds = []
    for side, combiner in (("lower", "arith.maxsi"), ("upper", "arith.minsi")):
        values = apply_map(b, op[f"{side}BoundsMap"], bound_operands(op, side))
        bounds.append([fold(b, combiner, group) for group in in_groups(op, side, values)])
    return parallel_loop(
        op, b, [*bounds, [index_constant(b, step) for step in op["steps"]]], op["reductions"]
    )
