"""The cf dialect."""

from drylane.ir.attributes import DenseAttr, wrap
from drylane.ir.core import Operation
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Ints, Prop, Str
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I32, Type, vector


def case_values(op: Operation) -> tuple[int, ...]:
    """Of a `cf.switch` or an `llvm.switch`."""
    return op["case_values"].elements if op["case_values"] else ()


def parse_cases(parser: Parser, draft: Draft, type: Type, first: bool = False) -> None:
    """Each `, 1: ^block`. With `first`, one that has no comma before it is next."""
    if not type.is_integer:
        raise parser.error(
            f"'{draft.spec.name}' op needs an integer to switch on, not {type}", draft.position
        )
    values, sizes = [], []
    while first or parser.accept(","):
        first = False
        values.append(wrap(parser.integer(), type))
        parser.expect(":")
        sizes.append(parser.successor(draft, "caseOperands"))
    draft.props["case_operand_segments"] = tuple(sizes)
    if values:
        draft.props["case_values"] = DenseAttr(vector(len(values), type), values)


def spell_cases(printer: Printer, op: Operation) -> str:
    cases = zip(case_values(op), op.edges()[1:], strict=True)
    lines = [f",{printer.newline}  {value}: {printer.successor(*edge)}" for value, edge in cases]
    return "".join(lines) + printer.newline


def switch_problem(op: Operation) -> str | None:
    values, cases = op["case_values"], len(op.successors) - 1
    type = op.operands[0].type
    if values and values.type.element is not type:
        return f"switches on {type}, but its cases are {values.type.element}"
    if (count := values.type.count if values else 0) != cases:
        return f"has {count} values for {cases} cases"
    return None


def weights_problem(op: Operation) -> str | None:
    weights = op["branch_weights"]
    if weights and len(weights) != len(op.successors):
        return "needs one branch weight for each successor"
    return None


DIRECTIVES["cf_cases"] = Directive(
    lambda parser, draft: parse_cases(parser, draft, draft.types["flag"][0]),
    spell_cases,
    hides="case_values case_operand_segments",
)

declare(
    "cf.br",
    "destOperands*",
    "$dest attr-dict",
    successors="dest(destOperands)",
    traits="terminator",
)
declare(
    "cf.cond_br",
    "condition: i1, trueDestOperands*, falseDestOperands*",
    "$condition {weights($branch_weights)}?, $trueDest, $falseDest attr-dict",
    props={"branch_weights": Ints(I32, None)},
    successors="trueDest(trueDestOperands), falseDest(falseDestOperands)",
    traits="terminator",
    verify=weights_problem,
)
declare(
    "cf.switch",
    "flag: any_int, defaultOperands*, caseOperands*",
    "$flag : type($flag), [ default: $default@cf_cases()] attr-dict",
    props={"case_values": Prop(DenseAttr, None), "case_operand_segments": Ints(I32)},
    successors="default(defaultOperands), cases(caseOperands / case_operand_segments)",
    traits="terminator",
    verify=switch_problem,
)
declare("cf.assert", "arg: i1", "$arg, $msg attr-dict", props={"msg": Str()})
