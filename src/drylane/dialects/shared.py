"""Syntax, properties and checks that several dialects use."""

from __future__ import annotations

from drylane.ir.core import Value
from drylane.ir.props import Enum, Flags, Int
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import DYNAMIC, I64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from drylane.ir.core import Operation
    from drylane.ir.names import Use
    from drylane.ir.parser import Draft, Parser
    from drylane.ir.printer import Printer
    from drylane.ir.types import Type

FAST_MATH_FLAGS = "reassoc nnan ninf nsz arcp contract afn"
FAST_MATH = Flags(FAST_MATH_FLAGS, "#arith.fastmath<{}>", every="fast", separator=",")
ALIGNMENT = Int(I64, None, among=[1 << shift for shift in range(33)])
ATOMIC_KIND = Enum(
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu "
    "mulf muli ori xori",
    I64,
)


def element_of(name: str) -> Callable[[dict[str, Any]], Type]:
    """For `derive`: the element type of another operand or result."""
    return lambda known: known[name].element


def indices_problem(op: Operation, memref: str = "memref", indices: str = "indices") -> str | None:
    expected, found = op[memref].type.rank, len(op[indices])
    return None if expected == found else f"requires {expected} indices, but has {found}"


# A list of which some entries are constants, as in `[%i, 4]`, is held as the values and as the
# constants, with DYNAMIC for each value.


def mixed(values: Iterable[Value], constants: Iterable[int]) -> list[Value | int]:
    remaining = iter(values)
    return [next(remaining) if constant == DYNAMIC else constant for constant in constants]


def unmixed(entries: Sequence[Value | int]) -> tuple[list[Value], tuple[int, ...]]:
    values = [entry for entry in entries if isinstance(entry, Value)]
    return values, tuple([DYNAMIC if isinstance(entry, Value) else entry for entry in entries])


def mixed_problem(op: Operation, values: str, constants: str) -> str | None:
    expected, found = op[constants].count(DYNAMIC), len(op[values])
    if expected == found:
        return None
    return f"'{constants}' calls for {expected} values, but '{values}' has {found}"


def _mixed_list(opener: str, closer: str) -> Directive:
    def parse(parser: Parser, draft: Draft, values: str, constants: str) -> None:
        uses: list[Use] = []

        def entry() -> int:
            if parser.token[:1] != "%":
                return parser.element(I64)
            uses.append(parser.use())
            return DYNAMIC

        draft.props[constants] = tuple(parser.enclosed(opener, entry))
        draft.operands[values] = uses

    def spell(printer: Printer, op: Operation, values: str, constants: str) -> str:
        entries = mixed(op[values], op[constants])
        spelled = [printer.value(e) if isinstance(e, Value) else str(e) for e in entries]
        return opener + ", ".join(spelled) + closer

    return Directive(parse, spell, starts=lambda parser: parser.token == opener)


DIRECTIVES["mixed"] = _mixed_list("[", "]")
DIRECTIVES["mixed_in_parentheses"] = _mixed_list("(", ")")
