"""Other releases' spellings of memref ops."""

from math import prod

from drylane.dialects.memref.reshapes import REASSOCIATION
from drylane.ir.attributes import IntegerAttr
from drylane.ir.core import Operation
from drylane.ir.parsing.spellings import Fields, other_spelling
from drylane.ir.props import Enum
from drylane.ir.spec import build
from drylane.ir.types import DYNAMIC, I64, INDEX


def _groups_problem(op: Operation) -> str | None:
    shape, groups = op.result.type.shape, op.props["reassociation"]
    if groups and [j for group in groups for j in group] != [*range(len(shape))]:
        return "has groups that do not cover its result"
    if any([shape[j] for j in group].count(DYNAMIC) > 1 for group in groups):
        return "needs an output_shape"
    return None


@other_spelling(
    "memref.expand_shape",
    "src: memref -> result: memref",
    "$src $reassociation attr-dict : type($src) into type($result)",
    props=REASSOCIATION,
    verify=_groups_problem,
)
def _expand_without_shape(op: Operation, old: Fields) -> list[Operation]:
    source, type, groups = old["src"], op.result.type, old["reassociation"]
    ops: list[Operation] = []
    sizes = []
    for i, group in enumerate(groups):
        if DYNAMIC in (shape := [type.shape[j] for j in group]):
            which, rest = (
                build("arith.constant", to=INDEX, value=IntegerAttr(number, INDEX))
                for number in (i, prod(size for size in shape if size != DYNAMIC))
            )
            whole = build("memref.dim", source, which.result)
            ops += which, rest, whole, build("arith.divui", whole.result, rest.result)
            sizes.append(ops[-1].result)
    details = {"reassociation": groups, "static_output_shape": type.shape}
    return [*ops, build(op.name, source, sizes, to=type, **details)]


@other_spelling(
    "memref.atomic_rmw",
    "value, memref: memref, indices*: index -> result",
    "$kind $value, $memref[$indices] attr-dict : (type($value), type($memref)) -> type($result)",
    props={"kind": Enum("maxf minf", I64)},  # until MLIR 17; both keep a NaN
)
def _extreme_of_floats(op: Operation, old: Fields) -> list[Operation]:
    kind = f"{old['kind'][:3]}imumf"
    return [build(op.name, old["value"], old["memref"], old["indices"], kind=kind)]
