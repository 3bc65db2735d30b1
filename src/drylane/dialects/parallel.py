"""`scf.forall` and `affine.parallel`: loops over several counters, in no set order."""

from __future__ import annotations

from itertools import accumulate, pairwise

from drylane.dialects import structured
from drylane.dialects.shared import ATOMIC_KIND, mixed_problem
from drylane.ir.affine import AffineMap
from drylane.ir.affine_parser import bound_groups
from drylane.ir.attributes import ArrayAttr, DenseAttr
from drylane.ir.core import types_of
from drylane.ir.props import ArrayOf, Int, Ints, Prop
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I32, I64, INDEX, spell, tensor
from drylane.ir.verifier import mismatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypeVar

    from drylane.ir.core import Operation, Value
    from drylane.ir.parser import Draft, Parser
    from drylane.ir.printer import Printer

    T = TypeVar("T")

FORALL_LISTS = [
    (f"dynamic{name}", f"static{name}") for name in ("LowerBound", "UpperBound", "Step")
]


def _parse_forall(parser: Parser, draft: Draft) -> None:
    counters = parser.enclosed("(", parser.use)
    if parser.token == "in":
        draft.props |= {
            "staticLowerBound": (0,) * len(counters),
            "staticStep": (1,) * len(counters),
        }
    keywords = (None, "in", None) if parser.token == "in" else ("=", "to", "step")
    for keyword, names in zip(keywords, FORALL_LISTS, strict=True):
        if keyword:
            parser.expect(keyword)
            DIRECTIVES["mixed_in_parentheses"].parse(parser, draft, *names)
    if parser.token == "shared_outs":
        note = "drylane starts from memrefs: bufferize first (mlir-opt --one-shot-bufferize)"
        raise parser.error("'scf.forall' op on tensors is not supported", notes=[note])
    draft.regions["region"] = [parser.region(draft, [(name, INDEX) for name in counters])]


def _spell_forall(printer: Printer, op: Operation) -> str:
    low, high, step = (
        DIRECTIVES["mixed_in_parentheses"].spell(printer, op, *names) for names in FORALL_LISTS
    )
    is_normal = set(op["staticLowerBound"]) <= {0} and set(op["staticStep"]) <= {1}
    bounds = f"in {high}" if is_normal else f"= {low} to {high} step {step}"
    body = printer.region(op, op.regions[0], entry_arguments=False)
    return f"({printer.values(op.body.arguments)}) {bounds} {body}"


def _forall_problem(op: Operation) -> str | None:
    rank = len(op["staticStep"])
    if not op.regions[0].blocks or any(len(op[static]) != rank for _, static in FORALL_LISTS):
        return "needs a body, and as many lower bounds and upper bounds as steps"
    if op["outputs"]:
        return "on tensors is not supported"
    if op["mapping"] and len(op["mapping"].items) not in (0, rank):
        return "mapping attribute size must match op rank"
    problems = (mixed_problem(op, *names) for names in FORALL_LISTS)
    return next(filter(None, problems), None) or mismatch(
        "the arguments of its body", [INDEX] * rank, types_of(op.body.arguments)
    )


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
    kinds = (
        parser.enclosed("(", lambda: ATOMIC_KIND.parse(parser)) if parser.accept("reduce") else ()
    )
    draft.props |= {"steps": tuple(steps or [1] * len(counters)), "reductions": tuple(kinds)}
    draft.types["results"] = structured.parse_arrow_types(parser)
    draft.regions["region"] = [parser.region(draft, [(name, INDEX) for name in counters])]


def _spell_bounds(printer: Printer, op: Operation, side: str, combiner: str) -> str:
    exprs = structured.spell_exprs(printer, op[f"{side}BoundsMap"], bound_operands(op, side))
    groups = in_groups(op, side, exprs)
    return ", ".join([f"{combiner}({', '.join(g)})" if len(g) > 1 else g[0] for g in groups])


def _spell_parallel(printer: Printer, op: Operation) -> str:
    low, high = (
        _spell_bounds(printer, op, "lower", "max"),
        _spell_bounds(printer, op, "upper", "min"),
    )
    header = f"({printer.values(op.body.arguments)}) = ({low}) to ({high})"
    if set(op["steps"]) - {1}:
        header += f" step ({', '.join(map(str, op['steps']))})"
    if op.results:
        kinds = ", ".join([f'"{kind}"' for kind in op["reductions"]])
        header += f" reduce ({kinds}) -> ({spell(types_of(op.results))})"
    return f"{header} {printer.region(op, op.regions[0], entry_arguments=False)}"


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
            return f"result type cannot match reduction attribute: {type} and {kind}"
    return mismatch(
        "the arguments of its body", [INDEX] * rank, types_of(op.body.arguments)
    ) or mismatch("what its body yields", results, types_of(op.body.ops[-1].operands))


DIRECTIVES["scf_forall"] = Directive(
    _parse_forall, _spell_forall, "staticLowerBound staticUpperBound staticStep"
)
DIRECTIVES["affine_parallel"] = Directive(
    _parse_parallel,
    _spell_parallel,
    "lowerBoundsMap lowerBoundsGroups upperBoundsMap upperBoundsGroups steps reductions",
)

declare(
    "scf.forall",
    "dynamicLowerBound*: index, dynamicUpperBound*: index, dynamicStep*: index, outputs*",
    "@scf_forall() attr-dict",
    props={**{static: Ints() for _, static in FORALL_LISTS}, "mapping": Prop(ArrayAttr, None)},
    regions="region",
    traits="single_block",
    ends_with="~scf.forall.in_parallel",
    verify=_forall_problem,
)
declare(
    "scf.forall.in_parallel",
    "",
    "$region attr-dict",
    regions="region",
    traits="terminator single_block no_terminator",
    parents="scf.forall",
    verify=lambda op: "on tensors is not supported" if op.walk()[1:] else None,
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
