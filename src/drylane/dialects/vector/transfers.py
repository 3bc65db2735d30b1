"""`vector.transfer_read` and `vector.transfer_write`."""

from drylane.dialects.shared import indices_problem
from drylane.dialects.vector.checks import row_bits, type_problem
from drylane.dialects.vector.memory import moved_type, tensor_result_problem
from drylane.ir.affine import AffineMap
from drylane.ir.core import Operation
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import ArrayOf, Bool, Prop
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I1, MemRefType, TensorType, Type, vector


def mask_axes(map: AffineMap) -> list[int]:
    """The vector's dimension for each of the mask's, which come in the order of the memref's."""
    pairs = [(along, axis) for axis, along in enumerate(map.positions) if along is not None]
    return [axis for _, axis in sorted(pairs)]


def mask_type(moved: Type, map: AffineMap) -> Type:
    return vector(tuple([moved.shape[axis] for axis in mask_axes(map)]) or (1,), I1)


def _minor_identity(base: Type, moved: Type) -> AffineMap | None:
    """The map that goes without saying: the vector lies along the last dimensions."""
    rank = moved.rank - base.element.rank
    if not 0 <= rank <= base.rank:
        return None
    return AffineMap.selecting(base.rank, range(base.rank - rank, base.rank))


def _parse_tail(parser: Parser, draft: Draft, first: str, second: str) -> None:
    """The attributes and the two types, from which the rest follows."""
    if parser.token == "{":
        parser.attributes(draft)
    parser.expect(":")
    start, types, props = parser.start, draft.types, draft.props
    types[first] = [parser.type()]
    parser.expect(",")
    types[second] = [parser.type()]
    base, moved = types["base"][0], types[second if first == "base" else first][0]

    def error(message: str) -> Exception:
        return parser.error(f"'{draft.spec.name}' op {message}", start)

    if not isinstance(base, MemRefType | TensorType):
        raise error(f"needs a memref or a tensor of known rank, not {base}")
    if not moved.is_vector:
        raise error(f"moves a vector, not {moved}")
    map = props.setdefault("permutation_map", _minor_identity(base, moved))
    if map is None:
        raise error(f"needs a permutation_map to move {moved} through {base}")
    props.setdefault("in_bounds", (False,) * len(map.results))
    if problem := _rank_problem(base, moved, map):
        raise error(problem)
    if draft.operands.get("mask"):
        types["mask"] = [mask_type(moved, map)]
    if first == "base":
        types["padding"] = [base.element]
    elif isinstance(base, TensorType):
        types["result"] = [base]


def _spell_tail(printer: Printer, op: Operation, first: str, second: str) -> str:
    hidden = [] if any(op["in_bounds"]) else ["in_bounds"]
    if op["permutation_map"] == _minor_identity(op["base"].type, moved_type(op)):
        hidden.append("permutation_map")
    return f"{printer.attributes(op, hidden)} : {op[first].type}, {op[second].type}".lstrip()


def _rank_problem(base: Type, moved: Type, map: AffineMap) -> str | None:
    if len(map.results) != moved.rank - base.element.rank:
        return "needs a result in its permutation_map for each dimension of the vector"
    return None


def _map_problem(op: Operation, base: Type, map: AffineMap) -> str | None:
    if map.symbols:
        return "has symbols in its permutation_map"
    if map.dimensions != base.rank:
        return "needs an input in its permutation_map for each dimension of the base"
    used = [along for along in map.positions if along is not None]
    if len(used) + map.results.count(0) != len(map.results):
        return "takes only dimensions and 0 as results of its permutation_map"
    if len(set(used)) != len(used):
        return "names a dimension twice in its permutation_map"
    if len(op["in_bounds"]) != len(map.results):
        return "needs an entry of in_bounds for each result of its permutation_map"
    return None


def _transfer_problem(op: Operation) -> str | None:
    base, moved, map = op["base"].type, moved_type(op), op["permutation_map"]
    if problem := (
        indices_problem(op, "base")
        or _rank_problem(base, moved, map)
        or _map_problem(op, base, map)
    ):
        return problem
    if row_bits(moved) % row_bits(base.element):
        return "needs rows that hold a whole number of the base's elements"
    if op["mask"] is None:
        return None
    if base.element.is_vector:
        return "takes no mask on a memref of vectors"
    return type_problem("the mask", mask_type(moved, map), op["mask"].type)


def _read_problem(op: Operation) -> str | None:
    element = op["base"].type.element
    return _transfer_problem(op) or type_problem("the padding", element, op["padding"].type)


def _write_problem(op: Operation) -> str | None:
    if 0 in op["permutation_map"].results:
        return "cannot broadcast: its permutation_map has a 0"
    return _transfer_problem(op) or tensor_result_problem(op)


DIRECTIVES["transfer_tail"] = Directive(_parse_tail, _spell_tail)
_PROPS = {"permutation_map": Prop(AffineMap), "in_bounds": ArrayOf(Bool())}

declare(
    "vector.transfer_read",
    "base: memref|tensor, indices*: index, padding, mask?: mask -> vector: vector",
    "$base[$indices], $padding{, $mask}? @transfer_tail($base, $vector)",
    props=_PROPS,
    verify=_read_problem,
    effect="read",
    summary="Reads a vector along any dimensions, with padding where it is masked or outside.",
)
declare(
    "vector.transfer_write",
    "valueToStore: vector, base: memref|tensor, indices*: index, mask?: mask -> result?: tensor",
    "$valueToStore, $base[$indices]{, $mask}? @transfer_tail($valueToStore, $base)",
    props=_PROPS,
    verify=_write_problem,
    summary="Writes a vector along any dimensions, but not where it is masked or outside.",
)
