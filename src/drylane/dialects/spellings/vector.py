"""Other releases' spellings of the vector dialect."""

from collections.abc import Callable

from drylane.dialects.shared import element_of, unmixed
from drylane.dialects.spellings.shared import respelled, todays_op
from drylane.dialects.vector.combining import KIND_PATTERN, KINDS
from drylane.dialects.vector.shapes import interleaved, part_at
from drylane.ir.core import Operation, Value
from drylane.ir.parsing.spellings import Fields, other_spelling
from drylane.ir.props import ArrayOf, Bool, BracketedEnum, Int, Ints, Prop
from drylane.ir.registry import find_spec
from drylane.ir.spec import SEGMENTS, build
from drylane.ir.types import I32, I64, INDEX

_RENAMED_KINDS = {"minf": "minnumf", "maxf": "maxnumf"}
_NUMBERS = ArrayOf(Int(I64))


@other_spelling(
    "vector.splat",
    "input -> aggregate: vector",
    "$input attr-dict : type($aggregate)",
    derive={"input": element_of("aggregate")},
)
def _splat(op: Operation, old: Fields) -> list[Operation]:
    return [build("vector.broadcast", old["input"], to=op.result.type)]


def _at_position(name: str, operands: list[Value], op: Operation, old: Fields) -> list[Operation]:
    """Today's `extract` or `insert`, whose position is an index and not any integer."""
    ops = []
    position = old["position"]
    if position and position.type is not INDEX:
        ops.append(build("arith.index_cast", position, to=INDEX))
        position = ops[0].result
    values, constants = unmixed([position] if position else [])
    return [*ops, build(name, *operands, values, to=op.result.type, static_position=constants)]


@other_spelling(
    "vector.extractelement",
    "vector: vector, position?: int|index -> result",
    "$vector[{$position : type($position)}?] attr-dict : type($vector)",
    derive={"result": element_of("vector")},
)
def _extract_element(op: Operation, old: Fields) -> list[Operation]:
    return _at_position("vector.extract", [old["vector"]], op, old)


@other_spelling(
    "vector.insertelement",
    "source, dest: vector, position?: int|index -> result",
    "$source, $dest[{$position : type($position)}?] attr-dict : type($result)",
    same="result dest",
    derive={"source": element_of("dest")},
)
def _insert_element(op: Operation, old: Fields) -> list[Operation]:
    return _at_position("vector.insert", [old["source"], old["dest"]], op, old)


def _constant_position(op: Operation, old: Fields) -> list[Operation]:
    return [todays_op(op, op.operands, {"static_position": old["position"]})]


# Up to release 17 the position was constant, and `extract` did not spell its result's type.
for _position in (_NUMBERS, ArrayOf(Int(I32)), Ints()):
    other_spelling(
        "vector.extract",
        "vector: vector -> result",
        "$vector$position attr-dict : type($vector)",
        props={"position": _position},
        derive={"result": lambda known: part_at(known["vector"], known["position"])},
    )(_constant_position)
    other_spelling(
        "vector.insert",
        "source, dest: vector -> result",
        "$source, $dest $position attr-dict : type($source) into type($dest)",
        props={"position": _position},
        same="dest result",
    )(_constant_position)


other_spelling(
    "vector.interleave",
    "lhs: vector, rhs -> result",
    "$lhs, $rhs attr-dict : type($lhs)",
    same="lhs rhs",
    derive={"result": lambda known: interleaved(known["lhs"])},
)(respelled)


def _with_other_props(
    name: str, others: dict[str, Prop], updated: Callable[[Fields], Fields] = lambda old: {}
) -> None:
    """The op as it is today but for some properties, to which `updated` gives today's values."""
    spec = find_spec(name)
    props = {key: kind for key, kind in spec.props.items() if key != SEGMENTS} | others
    same = ";".join(" ".join(names) for names in spec.same)

    @other_spelling(
        name, spec.signature, spec.syntax_text, props=props, same=same, derive=spec.derive
    )
    def upgrade(op: Operation, old: Fields) -> list[Operation]:
        return [todays_op(op, op.operands, old | updated(old))]


def _renamed_kind(old: Fields) -> Fields:
    return {"kind": _RENAMED_KINDS.get(old["kind"], old["kind"])}


_OLD_KIND = BracketedEnum(" ".join([KINDS, *_RENAMED_KINDS]), KIND_PATTERN)
for _name in ("reduction", "multi_reduction", "scan", "outerproduct", "contract"):
    _with_other_props(f"vector.{_name}", {"kind": _OLD_KIND}, _renamed_kind)

# The generic form once had array attributes where it now has dense arrays.
_with_other_props(
    "vector.multi_reduction", {"kind": _OLD_KIND, "reduction_dims": _NUMBERS}, _renamed_kind
)
_with_other_props("vector.shuffle", {"mask": _NUMBERS})
_with_other_props("vector.constant_mask", {"mask_dim_sizes": _NUMBERS})
_with_other_props(
    "vector.transpose",
    {"permutation": Ints(I64, None), "transp": _NUMBERS},
    lambda old: {"permutation": old["transp"]},
)


def _unstated_bounds(old: Fields) -> Fields:
    unknown = (False,) * len(old["permutation_map"].results)
    return {"in_bounds": unknown} if old["in_bounds"] is None else {}


for _name in ("transfer_read", "transfer_write"):
    _with_other_props(f"vector.{_name}", {"in_bounds": ArrayOf(Bool(), None)}, _unstated_bounds)
