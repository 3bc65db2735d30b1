"""The index dialect."""

from drylane.dialects.arith import ONE_INDEX
from drylane.dialects.shared import INTEGER_PREDICATES
from drylane.ir.core import Operation
from drylane.ir.props import Bool, Enum, Int
from drylane.ir.spec import declare
from drylane.ir.types import INDEX

AS_ARITH = {
    "index.add": "arith.addi",
    "index.sub": "arith.subi",
    "index.mul": "arith.muli",
    "index.divs": "arith.divsi",
    "index.divu": "arith.divui",
    "index.ceildivs": "arith.ceildivsi",
    "index.ceildivu": "arith.ceildivui",
    "index.floordivs": "arith.floordivsi",
    "index.rems": "arith.remsi",
    "index.remu": "arith.remui",
    "index.maxs": "arith.maxsi",
    "index.maxu": "arith.maxui",
    "index.mins": "arith.minsi",
    "index.minu": "arith.minui",
    "index.shl": "arith.shli",
    "index.shrs": "arith.shrsi",
    "index.shru": "arith.shrui",
    "index.and": "arith.andi",
    "index.or": "arith.ori",
    "index.xor": "arith.xori",
}
"""The binary ops, each with the arith op that means the same."""


for _name in AS_ARITH:
    declare(_name, "lhs: index, rhs: index -> result: index", "$lhs, $rhs attr-dict", effect="none")
for _name in ("index.casts", "index.castu"):
    declare(
        _name,
        "input: any_int|index -> output: any_int|index",
        "$input attr-dict : type($input) to type($output)",
        verify=ONE_INDEX,
        effect="none",
    )
declare(
    "index.cmp",
    "lhs: index, rhs: index -> result: i1",
    "$pred($lhs, $rhs) attr-dict",
    props={"pred": Enum(INTEGER_PREDICATES, "#index<cmp_predicate {}>")},
    effect="none",
)


def _constant_name(op: Operation) -> list[tuple[str, int]]:
    value = op["value"]
    return [(f"idx{value}" if op.result.type is INDEX else "true" if value else "false", 1)]


declare("index.sizeof", "-> result: index", "attr-dict", effect="none")
for _name, _type, _value in (("constant", "index", Int(INDEX)), ("bool.constant", "i1", Bool())):
    declare(
        f"index.{_name}",
        f"-> result: {_type}",
        "attr-dict $value",
        props={"value": _value},
        names=_constant_name,
        effect="none",
    )
