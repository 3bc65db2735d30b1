"""The vector ops that do arithmetic: products, reductions and scans."""

from __future__ import annotations

from typing import Any

from drylane.dialects.shared import FAST_MATH
from drylane.dialects.vector.checks import element_problem, is_value, shaped, type_problem
from drylane.ir.affine import AffineMap
from drylane.ir.attributes import Attribute, DictAttr, StringAttr, spell_entries
from drylane.ir.core import Operation
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import ArrayOf, Bool, BracketedEnum, Enum, Int, Ints, Prop
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I64, Type, vector

INTEGER_KINDS = "minui minsi maxui maxsi and or xor"
FLOAT_KINDS = "minnumf maxnumf minimumf maximumf"
KINDS = f"add mul {INTEGER_KINDS} {FLOAT_KINDS}"
KIND_PATTERN = "#vector.kind<{}>"


class _IteratorType(Enum):
    """The custom form has strings, and the generic form attributes."""

    def read(self, attribute: Attribute) -> Any:
        if isinstance(attribute, StringAttr) and attribute.value in self.cases:
            return attribute.value
        return super().read(attribute)


def iteration_sizes(op: Operation) -> dict[int, int]:
    """The extent of each iterator of a `vector.contract`."""
    sizes: dict[int, int] = {}
    for map, operand in zip(op["indexing_maps"][:2], op.operands, strict=False):
        sizes.update(zip(map.positions, operand.type.shape, strict=True))
    return sizes


def _kind_problem(op: Operation) -> str | None:
    kind, element = op["kind"], op.result.type.element
    others = INTEGER_KINDS if element.is_float else FLOAT_KINDS
    if kind in others.split() or not (element.is_float or element.is_integer or element.is_index):
        return f"cannot reduce '{element}' by '{kind}'"
    return None


def _reduction_problem(op: Operation) -> str | None:
    source = op["vector"].type
    if source.rank > 1:
        return f"reduces one dimension, not {source.rank}; use vector.multi_reduction"
    return type_problem("the result", source.element, op.result.type) or _kind_problem(op)


def _multi_reduction_problem(op: Operation) -> str | None:
    source, axes = op["source"].type, op["reduction_dims"]
    if not all(0 <= axis < source.rank for axis in axes):
        return f"cannot reduce along {list(axes)}: the rank is {source.rank}"
    kept = [size for axis, size in enumerate(source.shape) if axis not in axes]
    expected = shaped(kept, source.element)
    return type_problem("the destination type", expected, op.result.type) or _kind_problem(op)


def _scan_problem(op: Operation) -> str | None:
    source, axis = op["source"].type, op["reduction_dim"]
    if not 0 <= axis < source.rank:
        return f"cannot scan along dimension {axis}: the rank is {source.rank}"
    expected = vector(source.shape[:axis] + source.shape[axis + 1 :], source.element)
    return type_problem("the initial value", expected, op["initial_value"].type) or _kind_problem(
        op
    )


def _outer_product(known: dict[str, Any]) -> Type:
    return vector(known["lhs"].shape + known["rhs"].shape, known["lhs"].element)


def _outer_product_problem(op: Operation) -> str | None:
    rhs = op["rhs"].type
    if rhs.is_vector and rhs.rank != 1:
        return "expected 1-d vector or scalar for operand #2"
    return element_problem(op, "lhs", "rhs") or _kind_problem(op)


def _contract_problem(op: Operation) -> str | None:
    maps, iterators, acc = op["indexing_maps"], op["iterator_types"], op["acc"].type
    if len(maps) != 3:
        return "needs three indexing maps: for lhs, rhs and acc"
    for i, (map, operand) in enumerate(zip(maps, op.operands, strict=True)):
        if map.symbols or map.dimensions != len(iterators):
            return f"needs {len(iterators)} dimensions, and no symbol, in indexing map {i}"
        if len(map.results) != operand.type.rank:
            return f"needs {operand.type.rank} results in indexing map {i}"
        if None in map.positions or len(set(map.positions)) != len(map.results):
            return f"needs distinct dimensions as the results of indexing map {i}"
    left, right, kept = (map.positions for map in maps)
    if not any(iterators[i] == "reduction" for i in {*left} & {*right}):
        return "has no reduction dimension that lhs and rhs share"
    sizes = iteration_sizes(op)
    if len(sizes) != len(iterators):
        return "has a dimension that neither lhs nor rhs uses"
    if tuple([sizes[i] for i in left]) != op["lhs"].type.shape:
        return "invalid contracting or batch dimension map: the operands differ in size there"
    if any(iterators[i] == "reduction" for i in kept) or not is_value(acc):
        return "has a reduction dimension in its accumulator"
    expected = shaped([sizes[i] for i in kept], acc.element)
    return (
        type_problem("the accumulator", expected, acc)
        or element_problem(op, "lhs", "rhs")
        or _kind_problem(op)
    )


def _parse_traits(parser: Parser, draft: Draft) -> None:
    start = parser.start
    traits = parser.attribute()
    if not isinstance(traits, DictAttr):
        raise parser.error("expected a dictionary with indexing_maps and iterator_types", start)
    parser.take_attributes(draft, traits.entries)


def _spell_traits(printer: Printer, op: Operation) -> str:
    maps = ", ".join([printer.alias(map) for map in op["indexing_maps"]])
    iterators = ", ".join([f'"{kind}"' for kind in op["iterator_types"]])
    kind = KIND_PATTERN.format(op["kind"])
    return spell_entries(
        {"indexing_maps": f"[{maps}]", "iterator_types": f"[{iterators}]", "kind": kind}
    )


DIRECTIVES["contraction_traits"] = Directive(
    _parse_traits, _spell_traits, hides="indexing_maps iterator_types kind"
)
_KIND = BracketedEnum(KINDS, KIND_PATTERN)
_KIND_OR_ADD = BracketedEnum(KINDS, KIND_PATTERN, "add")

declare(
    "vector.fma",
    "lhs: vector(float), rhs, acc -> result",
    "$lhs, $rhs, $acc attr-dict : type($lhs)",
    same="lhs rhs acc result",
    effect="none",
    summary="`lhs * rhs + acc`, rounded once.",
)
declare(
    "vector.reduction",
    "vector: vector, acc? -> dest",
    "$kind, $vector{, $acc}? {fastmath<$fastmath>}? attr-dict : type($vector) into type($dest)",
    props={"kind": _KIND, "fastmath": FAST_MATH},
    same="dest acc",
    verify=_reduction_problem,
    effect="none",
    summary="Combines the elements of a 1-D vector into a scalar.",
)
declare(
    "vector.multi_reduction",
    "source: nd_vector, acc -> dest",
    "$kind, $source, $acc attr-dict $reduction_dims : type($source) to type($dest)",
    props={"kind": _KIND, "reduction_dims": Ints()},
    same="dest acc",
    verify=_multi_reduction_problem,
    effect="none",
    summary="Combines the elements along some dimensions.",
)
declare(
    "vector.scan",
    "source: nd_vector, initial_value: vector -> dest, accumulated_value",
    "$kind, $source, $initial_value attr-dict : type($source), type($initial_value)",
    props={"kind": _KIND, "reduction_dim": Int(I64), "inclusive": Bool()},
    same="source dest; initial_value accumulated_value",
    verify=_scan_problem,
    effect="none",
    summary="The running combination along one dimension.",
)
declare(
    "vector.outerproduct",
    "lhs: vector(any, *), rhs, acc? -> result: nd_vector",
    "$lhs, $rhs{, $acc}? attr-dict : type($lhs), type($rhs)",
    props={"kind": _KIND_OR_ADD},
    same="result acc",
    derive={"result": _outer_product},
    verify=_outer_product_problem,
    effect="none",
    summary="Each element of one vector times another vector or a scalar, combined with `acc`.",
)
declare(
    "vector.contract",
    "lhs: nd_vector, rhs: nd_vector, acc -> result",
    "@contraction_traits() $lhs, $rhs, $acc attr-dict : type($lhs), type($rhs) into type($result)",
    props={
        "indexing_maps": ArrayOf(Prop(AffineMap)),
        "iterator_types": ArrayOf(_IteratorType("parallel reduction", "#vector.iterator_type<{}>")),
        "kind": _KIND_OR_ADD,
    },
    same="result acc",
    verify=_contract_problem,
    effect="none",
    summary="Sums products over the reduction dimensions, as in a matrix product.",
)
