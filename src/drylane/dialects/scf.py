"""The scf dialect, but for its parallel loops."""

from drylane.dialects import structured
from drylane.dialects.shared import declare_terminator
from drylane.ir.core import Operation, types_of
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Ints, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import INDEX, function
from drylane.ir.verifier import first_problem, mismatch


def _parse_for(parser: Parser, draft: Draft) -> None:
    counter = parser.use()
    for keyword, name in (("=", "lowerBound"), ("to", "upperBound"), ("step", "step")):
        parser.expect(keyword)
        draft.operands[name] = [parser.use()]
    carried = structured.parse_iter_args(parser, draft, "initArgs")
    type = parser.type() if parser.accept(":") else INDEX
    draft.types["lowerBound"] = [type]
    draft.regions["region"] = [parser.region(draft, [(counter, type), *carried])]


def _spell_for(printer: Printer, op: Operation) -> str:
    counter = op.body.arguments[0]
    low, high, step = map(printer.value, op.operands[:3])
    header = f"{printer.value(counter)} = {low} to {high} step {step}"
    header += structured.spell_iter_args(printer, op, op["initArgs"])
    header += "" if counter.type is INDEX else f" : {counter.type}"
    return f"{header} {structured.spell_body(printer, op)}"


def _parse_while(parser: Parser, draft: Draft) -> None:
    names = structured.parse_assignments(parser, draft, "inits") if parser.token == "(" else []
    parser.expect(":")
    type = parser.function_type()
    parser.distribute(draft, "operands", type.inputs)
    draft.types["results"] = type.results
    draft.regions["before"] = [parser.region(draft, list(zip(names, type.inputs, strict=True)))]


def _spell_while(printer: Printer, op: Operation) -> str:
    inits = structured.spell_assignments(printer, op.body.arguments, op.operands)
    type = function(types_of(op.operands), types_of(op.results))
    before = structured.spell_body(printer, op)
    return f"{inits} : {type} {before}" if op.operands else f": {type} {before}"


def _while_problem(op: Operation) -> str | None:
    if not all(region.blocks for region in op.regions):
        return "needs a block in both regions"
    before, after = (region.blocks[0] for region in op.regions)
    if (before.ops[-1].name, after.ops[-1].name) != ("scf.condition", "scf.yield"):
        return "expects its regions to end with 'scf.condition' and 'scf.yield'"
    inits, results = types_of(op.operands), types_of(op.results)
    return (
        mismatch("the arguments of 'before'", inits, types_of(before.arguments))
        or mismatch("what 'scf.condition' passes", results, types_of(before.ops[-1]["args"]))
        or mismatch("the arguments of 'after'", results, types_of(after.arguments))
        or mismatch("what 'after' yields", inits, types_of(after.ops[-1].operands))
    )


def _parse_cases(parser: Parser, draft: Draft) -> None:
    cases, regions = [], []
    while parser.accept("case"):
        cases.append(parser.element(INDEX))
        regions.append(parser.region(draft))
    draft.props["cases"] = tuple(cases)
    draft.regions["caseRegions"] = regions


def _spell_cases(printer: Printer, op: Operation) -> str:
    cases = zip(op["cases"], op.regions[1:], strict=True)
    lines = [f"case {value} {printer.region(op, region)}" for value, region in cases]
    return printer.newline.join(["", *lines, ""])


def _switch_problem(op: Operation) -> str | None:
    if len(op["cases"]) != len(op.regions) - 1:
        return f"needs a region for each of its {len(op['cases'])} cases, not {len(op.regions) - 1}"
    if len(set(op["cases"])) < len(op["cases"]):
        return "has duplicate case values"
    return structured.alternatives_problem(op, all_needed=True)


def _execute_problem(op: Operation) -> str | None:
    if not op.regions[0].blocks or op.body.arguments:
        return "needs a block, without arguments"
    ends = [block.ops[-1] for block in op.regions[0].blocks if block.ops[-1].name == "scf.yield"]
    results = types_of(op.results)
    return first_problem(mismatch("what it yields", results, types_of(e.operands)) for e in ends)


DIRECTIVES["scf_for"] = Directive(_parse_for, _spell_for)
DIRECTIVES["scf_while"] = Directive(_parse_while, _spell_while)
DIRECTIVES["scf_cases"] = Directive(_parse_cases, _spell_cases, hides="cases")

declare(
    "scf.for",
    "lowerBound: int|index, upperBound, step, initArgs* -> results*",
    "{unsigned$unsignedCmp}? @scf_for() attr-dict",
    props={"unsignedCmp": Unit()},
    same="lowerBound upperBound step",
    regions="region",
    traits="single_block",
    ends_with="~scf.yield",
    verify=lambda op: structured.loop_problem(op, op.operands[0].type, op["initArgs"]),
)
declare(
    "scf.if",
    "condition: i1 -> results*",
    "$condition @arrow_types() $thenRegion {else $elseRegion}? attr-dict",
    regions="thenRegion elseRegion",
    traits="single_block",
    ends_with="~scf.yield",
    verify=structured.alternatives_problem,
)
declare(
    "scf.while",
    "inits* -> results*",
    "@scf_while() do $after attr-dict-with-keyword",
    regions="before after",
    traits="single_block",
    verify=_while_problem,
)
declare(
    "scf.condition",
    "condition: i1, args*",
    "($condition) attr-dict {$args : type($args)}?",
    traits="terminator",
    parents="scf.while",
)
declare(
    "scf.index_switch",
    "arg: index -> results*",
    "$arg attr-dict {-> type($results)}?@scf_cases()default $defaultRegion",
    props={"cases": Ints()},
    regions="defaultRegion caseRegions*",
    traits="single_block",
    ends_with="~scf.yield",
    verify=_switch_problem,
)
declare(
    "scf.execute_region",
    "-> results*",
    "@arrow_types() {no_inline$no_inline}? $region attr-dict",
    props={"no_inline": Unit()},
    regions="region",
    verify=_execute_problem,
)
declare_terminator(
    "scf.yield", parents="scf.execute_region scf.for scf.if scf.index_switch scf.while"
)
