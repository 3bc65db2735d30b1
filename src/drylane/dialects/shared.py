"""Syntax, properties and checks that several dialects use."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from drylane.ir.core import Operation, Value
from drylane.ir.parsing.names import Use
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Bool, Enum, Flags, Int
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import DYNAMIC, I1, I64, Type

INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
FAST_MATH_FLAGS = "reassoc nnan ninf nsz arcp contract afn"
FAST_MATH = Flags(FAST_MATH_FLAGS, "#arith.fastmath<{}>", every="fast", separator=",")
ALIGNMENT = Int(I64, None, among=[1 << shift for shift in range(33)])
ATOMIC_KIND = Enum(
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu "
    "mulf muli ori xori",
    I64,
)
PREFETCH_PROPS = {"isWrite": Bool(), "localityHint": Int(among=range(4)), "isDataCache": Bool()}
PREFETCH_SYNTAX = (
    "@write_or_read($isWrite), locality<$localityHint>, @data_or_instr($isDataCache)"
    " attr-dict : type($memref)"
)


def declare_terminator(name: str, traits: str = "", **details: Any) -> None:
    """An op that ends its block with any values, as a `yield` or a `return` does."""
    syntax = "attr-dict {$values : type($values)}?"
    declare(name, "values*", syntax, traits=f"terminator {traits}", **details)


def booleans_like(name: str) -> Callable[[dict[str, Any]], Type]:
    """For `derive`: an `i1` for each element of another operand."""
    return lambda known: known[name].with_element(I1)


def element_of(name: str) -> Callable[[dict[str, Any]], Type]:
    """For `derive`: the element type of another operand or result."""
    return lambda known: known[name].element


def indices_problem(op: Operation, memref: str = "memref", indices: str = "indices") -> str | None:
    expected, found = op[memref].type.rank, len(op[indices])
    return None if expected == found else f"requires {expected} indices, but has {found}"


def may_equal(first: Sequence[int], second: Sequence[int]) -> bool:
    """Whether two lists of sizes or strides agree wherever both are known."""
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or DYNAMIC in (a, b) for a, b in pairs)


# A list of which some entries are constants, as in `[%i, 4]`, is held as the values and as the
# constants, with a marker, as a rule DYNAMIC, for each value.


def mixed(
    values: Iterable[Value], constants: Iterable[int], marker: int = DYNAMIC
) -> list[Value | int]:
    remaining = iter(values)
    return [next(remaining) if constant == marker else constant for constant in constants]


def unmixed(entries: Sequence[Value | int]) -> tuple[list[Value], tuple[int, ...]]:
    values = [entry for entry in entries if isinstance(entry, Value)]
    return values, tuple([DYNAMIC if isinstance(entry, Value) else entry for entry in entries])


def mixed_problem(op: Operation, values: str, constants: str) -> str | None:
    expected, found = op[constants].count(DYNAMIC), len(op[values])
    if expected == found:
        return None
    return f"'{constants}' calls for {expected} values, but '{values}' has {found}"


def mixed_list(opener: str, closer: str, type: Type = I64, marker: int = DYNAMIC) -> Directive:
    """Its variables are the values and the constants, which have the given type."""

    def parse(parser: Parser, draft: Draft, values: str, constants: str) -> None:
        uses: list[Use] = []

        def entry() -> int:
            if parser.token[:1] != "%":
                return parser.element(type)
            uses.append(parser.use())
            return marker

        draft.props[constants] = tuple(parser.enclosed(opener, entry))
        draft.operands[values] = uses

    def spell(printer: Printer, op: Operation, values: str, constants: str) -> str:
        entries = mixed(op[values], op[constants], marker)
        spelled = [printer.value(e) if isinstance(e, Value) else str(e) for e in entries]
        return opener + ", ".join(spelled) + closer

    return Directive(parse, spell, starts=lambda parser: parser.token == opener)


def _choice(yes: str, no: str) -> Directive:
    """A boolean property that is spelled as one of two words."""

    def parse(parser: Parser, draft: Draft, name: str) -> None:
        if parser.token not in (yes, no):
            raise parser.expected(f"'{yes}' or '{no}'")
        draft.props[name] = parser.advance() == yes

    return Directive(parse, lambda printer, op, name: yes if op[name] else no)


DIRECTIVES["write_or_read"] = _choice("write", "read")
DIRECTIVES["data_or_instr"] = _choice("data", "instr")
DIRECTIVES["mixed"] = mixed_list("[", "]")
DIRECTIVES["mixed_in_parentheses"] = mixed_list("(", ")")
