"""`scf.parallel` and `scf.forall`: loops over several counters, in no set order."""

from drylane.dialects import structured
from drylane.dialects.shared import mixed_problem
from drylane.ir.attributes import ArrayAttr
from drylane.ir.core import Operation, types_of
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Ints, Prop
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import spell_results
from drylane.ir.verifier import first_problem, mismatch

FORALL_LISTS = [
    (f"dynamic{name}", f"static{name}") for name in ("LowerBound", "UpperBound", "Step")
]
"""The operands and the constants of a `forall`'s three lists."""
_LIST = DIRECTIVES["mixed_in_parentheses"]


def _parse_parallel(parser: Parser, draft: Draft) -> None:
    counters = parser.enclosed("(", parser.use)
    for keyword, name in (("=", "lowerBound"), ("to", "upperBound"), ("step", "step")):
        parser.expect(keyword)
        draft.operands[name] = parser.enclosed("(", parser.use)
    if parser.accept("init"):
        draft.operands["initVals"] = parser.enclosed("(", parser.use)
    draft.types["initVals"] = draft.types["results"] = parser.optional_result_types()
    structured.parse_body(parser, draft, counters)
    body = draft.regions["region"][0].blocks[-1]
    if body.ops[-1].name == "scf.yield" and not body.ops[-1].operands:
        from drylane.dialects.spellings.scf import merge_reductions

        merge_reductions(body)


def _spell_parallel(printer: Printer, op: Operation) -> str:
    counters = ", ".join(map(printer.value, op.body.arguments))
    low, high, step = (printer.values(op[name]) for name in ("lowerBound", "upperBound", "step"))
    header = f"({counters}) = ({low}) to ({high}) step ({step})"
    if op.results:
        header += f" init ({printer.values(op['initVals'])})"
        header += f" -> {spell_results(types_of(op.results))}"
    return f"{header} {structured.spell_body(printer, op)}"


def _parallel_problem(op: Operation) -> str | None:
    rank = len(op["step"])
    has_bounds = len(op["lowerBound"]) == len(op["upperBound"]) == rank
    if not (op.regions[0].blocks and rank and has_bounds):
        return "needs a body, and as many lower bounds and upper bounds as steps"
    results = types_of(op.results)
    return (
        structured.counters_problem(op, rank)
        or mismatch("the initial values", results, types_of(op["initVals"]))
        or mismatch("what it reduces", results, types_of(op.body.ops[-1].operands))
    )


def _parse_reductions(parser: Parser, draft: Draft) -> None:
    if parser.token == "{" and draft.operands.get("values"):
        draft.regions["reductions"] = parser.separated(lambda: parser.region(draft))


def _reduce_problem(op: Operation) -> str | None:
    if len(op.regions) != len(op.operands) or not all(region.blocks for region in op.regions):
        return "needs a region for each operand"
    for value, region in zip(op.operands, op.regions, strict=True):
        block = region.blocks[0]
        found = types_of([*block.arguments, *block.ops[-1].operands])
        if problem := mismatch("a reduction's arguments and result", [value.type] * 3, found):
            return problem
    return None


def _parse_forall(parser: Parser, draft: Draft) -> None:
    counters = parser.enclosed("(", parser.use)
    if parser.accept("in"):
        draft.props["staticLowerBound"] = (0,) * len(counters)
        draft.props["staticStep"] = (1,) * len(counters)
        _LIST.parse(parser, draft, "dynamicUpperBound", "staticUpperBound")
    else:
        for keyword, names in zip(("=", "to", "step"), FORALL_LISTS, strict=True):
            parser.expect(keyword)
            _LIST.parse(parser, draft, *names)
    if parser.token == "shared_outs":
        note = "drylane starts from memrefs: bufferize first (mlir-opt --one-shot-bufferize)"
        raise parser.error("'scf.forall' op on tensors is not supported", notes=[note])
    structured.parse_body(parser, draft, counters)


def _spell_forall(printer: Printer, op: Operation) -> str:
    low, high, step = (_LIST.spell(printer, op, *names) for names in FORALL_LISTS)
    is_normal = set(op["staticLowerBound"]) <= {0} and set(op["staticStep"]) <= {1}
    bounds = f"in {high}" if is_normal else f"= {low} to {high} step {step}"
    body = structured.spell_body(printer, op)
    return f"({printer.values(op.body.arguments)}) {bounds} {body}"


def _forall_problem(op: Operation) -> str | None:
    rank = len(op["staticStep"])
    if not op.regions[0].blocks or any(len(op[static]) != rank for _, static in FORALL_LISTS):
        return "needs a body, and as many lower bounds and upper bounds as steps"
    if op["outputs"]:
        return "on tensors is not supported"
    if op["mapping"] and len(op["mapping"].items) not in (0, rank):
        return "needs one entry of its mapping for each loop"
    problems = (mixed_problem(op, *names) for names in FORALL_LISTS)
    return first_problem(problems) or structured.counters_problem(op, rank)


DIRECTIVES["scf_parallel"] = Directive(_parse_parallel, _spell_parallel)
DIRECTIVES["scf_reductions"] = Directive(
    _parse_reductions,
    lambda printer, op: ", ".join([printer.region(op, region) for region in op.regions]),
)
DIRECTIVES["scf_forall"] = Directive(
    _parse_forall, _spell_forall, hides="staticLowerBound staticUpperBound staticStep"
)

declare(
    "scf.parallel",
    "lowerBound*: index, upperBound*: index, step*: index, initVals* -> results*",
    "@scf_parallel() attr-dict",
    regions="region",
    traits="single_block",
    ends_with="~scf.reduce",
    verify=_parallel_problem,
)
declare(
    "scf.reduce",
    "values*",
    "{($values : type($values))}? @scf_reductions() attr-dict",
    regions="reductions*",
    traits="terminator single_block",
    parents="scf.parallel",
    ends_with="scf.reduce.return",
    verify=_reduce_problem,
)
declare(
    "scf.reduce.return",
    "value",
    "$value attr-dict : type($value)",
    traits="terminator",
    parents="scf.reduce",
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
