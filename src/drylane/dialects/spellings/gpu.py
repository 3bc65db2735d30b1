"""Other releases' spellings of gpu ops."""

from drylane.dialects.spellings.shared import respelled
from drylane.ir.core import Operation
from drylane.ir.parsing.spellings import Fields, other_spelling
from drylane.ir.props import Enum, Str, Unit
from drylane.ir.spec import build

# It had no comma after the format.
other_spelling(
    "gpu.printf",
    "args*: any_int|index|float",
    "$format attr-dict {$args : type($args)}?",
    props={"format": Str()},
)(respelled)


_BY_TYPE = {"op": Enum("min max minf maxf", "#gpu<all_reduce_op {}>"), "uniform": Unit()}


@other_spelling(
    "gpu.all_reduce",
    "value -> result",
    "$op $value {uniform$uniform}? $body attr-dict : functional-type(operands, results)",
    props=_BY_TYPE,
    regions="body",
    traits="isolated",
)
@other_spelling(
    "gpu.subgroup_reduce",
    "value -> result",
    "$op $value {uniform$uniform}? attr-dict : functional-type(operands, results)",
    props=_BY_TYPE,
)
def _reduce_by_type(op: Operation, old: Fields) -> list[Operation]:
    kind = old["op"][:3] + ("numf" if op.result.type.element.is_float else "si")
    details = {"op": kind, "uniform": old["uniform"], "regions": op.regions}
    return [build(op.name, old["value"], to=op.result.type, **details)]
