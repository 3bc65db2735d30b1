"""What the loops and conditionals of scf and affine have in common."""

from collections.abc import Sequence

from drylane.ir.affine import AffineMap, spell_expr
from drylane.ir.core import Operation, Value, types_of
from drylane.ir.parsing.names import Use
from drylane.ir.parsing.parser import Argument, Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import INDEX, Type, spell
from drylane.ir.verifier import mismatch


def parse_assignments(parser: Parser, draft: Draft, operand: str) -> list[Use]:
    """`(%a = %x, %b = %y)`. The right sides become `operand`; return the left."""

    def assignment() -> tuple[Use, Use]:
        name = parser.use()
        parser.expect("=")
        return name, parser.use()

    pairs = parser.enclosed("(", assignment)
    draft.operands[operand] = [value for _, value in pairs]
    return [name for name, _ in pairs]


def spell_assignments(printer: Printer, names: Sequence[Value], values: Sequence[Value]) -> str:
    pairs = zip(names, values, strict=True)
    return f"({', '.join([f'{printer.value(a)} = {printer.value(x)}' for a, x in pairs])})"


def parse_iter_args(parser: Parser, draft: Draft, operand: str) -> list[Argument]:
    """The optional `iter_args(%a = %x) -> (f32)`."""
    if not parser.accept("iter_args"):
        return []
    names = parse_assignments(parser, draft, operand)
    start = parser.start
    parser.expect("->")
    types = draft.types[operand] = draft.types["results"] = parser.result_types()
    if len(names) != len(types):
        raise parser.error(
            f"the loop carries {len(names)} values, but has {len(types)} types", start
        )
    return list(zip(names, types, strict=True))


def spell_iter_args(printer: Printer, op: Operation, initial: Sequence[Value]) -> str:
    if not initial:
        return ""
    assignments = spell_assignments(printer, op.body.arguments[1:], initial)
    return f" iter_args{assignments} -> ({spell(types_of(initial))})"


def spell_exprs(printer: Printer, map: AffineMap, operands: Sequence[Value]) -> list[str]:
    """The results of a map, each with its operands in place."""

    def name(kind: str, position: int) -> str:
        if kind == "d":
            return printer.value(operands[position])
        return f"symbol({printer.value(operands[map.dimensions + position])})"

    return [spell_expr(result, name) for result in map.results]


def parse_body(parser: Parser, draft: Draft, counters: Sequence[Use]) -> None:
    """The region of a loop over several counters."""
    draft.regions["region"] = [parser.region(draft, [(name, INDEX) for name in counters])]


def spell_body(printer: Printer, op: Operation) -> str:
    """The first region, whose arguments the loop's header has declared."""
    return printer.region(op, op.regions[0], entry_arguments=False)


def counters_problem(op: Operation, count: int) -> str | None:
    return mismatch("the arguments of its body", [INDEX] * count, types_of(op.body.arguments))


def loop_problem(op: Operation, counter: Type, initial: Sequence[Value]) -> str | None:
    if not op.regions[0].blocks:
        return "needs a body"
    carried = types_of(initial)
    return (
        mismatch("the results", carried, types_of(op.results))
        or mismatch("the arguments of its body", [counter, *carried], types_of(op.body.arguments))
        or mismatch("what its body yields", carried, types_of(op.body.ops[-1].operands))
    )


def alternatives_problem(op: Operation, all_needed: bool = False) -> str | None:
    """Of an op that runs one of its regions. Unless `all_needed`, an `else` may be empty."""
    for i, region in enumerate(op.regions):
        if not region.blocks:
            if i and not all_needed and not op.results:
                continue
            return "has results, so it needs an else" if i else "needs a block"
        block = region.blocks[0]
        if block.arguments:
            return f"takes no block arguments in region #{i}"
        yielded = types_of(block.ops[-1].operands)
        if problem := mismatch(f"what region #{i} yields", types_of(op.results), yielded):
            return problem
    return None


DIRECTIVES["arrow_types"] = Directive(
    lambda parser, draft: parser.distribute(draft, "results", parser.optional_result_types()),
    lambda printer, op: f"-> ({spell(types_of(op.results))})" if op.results else "",
)
