"""`affine.parallel`: a loop over several counters, in no set order."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, TypeVar

from drylane.dialects import structured
from drylane.dialects.shared import ATOMIC_KIND
from drylane.ir.affine import AffineMap
from drylane.ir.attributes import DenseAttr
from drylane.ir.core import Operation, Value, types_of
from drylane.ir.literals.affine_parser import bound_groups
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import ArrayOf, Int, Prop
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I32, I64, spell, tensor
from drylane.ir.verifier import mismatch

if TYPE_CHECKING:
    T = TypeVar("T")


def in_groups(op: Operation, side: str, items: Sequence[T]) -> list[Sequence[T]]:
    """One item for each result of an `affine.parallel`'s bounds, split by the counter."""
    ends = accumulate(op[f"{side}BoundsGroups"].elements, initial=0)
    return [items[start:end] for start, end in pairwise(ends)]


def bound_operands(op: Operation, side: str) -> Sequence[Value]:
    split = op["lowerBoundsMap"].inputs
    return op.operands[:split] if side == "lower" else op.operands[split:]


def _parse_parallel(parser: Parser, draft: Draft) -> None:
    counters = parser.enclosed("(", parser.use)
    for keyword, side, combiner in (("=", "lower", "max"), ("to", "upper", "min")):
        parser.expect(keyword)
        draft.props[f"{side}BoundsMap"], uses, sizes = bound_groups(parser, combiner)
        draft.props[f"{side}BoundsGroups"] = DenseAttr(tensor((len(sizes),), I32), sizes)
        draft.operands.setdefault("mapOperands", []).extend(uses)
    steps = parser.enclosed("(", lambda: parser.element(I64)) if parser.accept("step") else None
    kinds = []
    if parser.accept("reduce"):
        kinds = parser.enclosed("(", lambda: ATOMIC_KIND.parse(parser))
    draft.props |= {"steps": tuple(steps or [1] * len(counters)), "reductions": tuple(kinds)}
    draft.types["results"] = parser.optional_result_types()
    structured.parse_body(parser, draft, counters)


def _spell_bounds(printer: Printer, op: Operation, side: str, combiner: str) -> str:
    exprs = structured.spell_exprs(printer, op[f"{side}BoundsMap"], bound_operands(op, side))
    groups = in_groups(op, side, exprs)
    return ", ".join([f"{combiner}({', '.join(g)})" if len(g) > 1 else g[0] for g in groups])


def _spell_parallel(printer: Printer, op: Operation) -> str:
    low = _spell_bounds(printer, op, "lower", "max")
    high = _spell_bounds(printer, op, "upper", "min")
    header = f"({printer.values(op.body.arguments)}) = ({low}) to ({high})"
    if set(op["steps"]) - {1}:
        header += f" step ({', '.join(map(str, op['steps']))})"
    if op.results:
        kinds = ", ".join([f'"{kind}"' for kind in op["reductions"]])
        header += f" reduce ({kinds}) -> ({spell(types_of(op.results))})"
    return f"{header} {structured.spell_body(printer, op)}"


def _parallel_problem(op: Operation) -> str | None:
    rank, results = len(op["steps"]), types_of(op.results)
    for side in ("lower", "upper"):
        groups = op[f"{side}BoundsGroups"]
        if groups.type is not tensor((rank,), I32) or min(groups.values, default=1) < 1:
            return f"needs a {side} bound for each of its {rank} steps"
        if sum(groups.elements) != len(op[f"{side}BoundsMap"].results):
            return f"has a map of {side} bounds that does not fit their groups"
    if len(op.operands) != op["lowerBoundsMap"].inputs + op["upperBoundsMap"].inputs:
        return "needs an operand for each input of its maps"
    if not op.regions[0].blocks or len(op["reductions"]) != len(results):
        return "needs a body, and a reduction for each result"
    for kind, type in zip(op["reductions"], results, strict=True):
        if kind == "assign" or not (type.is_float if kind[-1] == "f" else type.is_integer):
            return f"cannot reduce {type} by {kind}"
    yielded = types_of(op.body.ops[-1].operands)
    problem = structured.counters_problem(op, rank)
    return problem or mismatch("what its body yields", results, yielded)


DIRECTIVES["affine_parallel"] = Directive(
    _parse_parallel,
    _spell_parallel,
    hides="lowerBoundsMap lowerBoundsGroups upperBoundsMap upperBoundsGroups steps reductions",
)

declare(
    "affine.parallel",
    "mapOperands*: index -> results*",
    "@affine_parallel() attr-dict",
    props={
        "reductions": ArrayOf(ATOMIC_KIND),
        "lowerBoundsMap": Prop(AffineMap),
        "lowerBoundsGroups": Prop(DenseAttr),
        "upperBoundsMap": Prop(AffineMap),
        "upperBoundsGroups": Prop(DenseAttr),
        "steps": ArrayOf(Int(I64, among=range(1, 1 << 63))),
    },
    regions="region",
    traits="single_block",
    ends_with="~affine.yield",
    verify=_parallel_problem,
)
