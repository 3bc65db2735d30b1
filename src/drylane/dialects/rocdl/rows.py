"""What the rows of the rocdl dialect are written with."""

from functools import partial

from drylane.dialects.intrinsics import declare_intrinsics
from drylane.dialects.llvm.props import ALIAS_ANALYSIS
from drylane.ir.core import Operation
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import Bool, Int
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I16, I32

# An op whose result depends on other lanes is not `pure`: under another mask it gives another.
row = partial(declare_intrinsics, "rocdl.")
pure = partial(row, effect="none")

BIT, SHORT, WORD = Bool(), Int(I16), Int(I32)


def access(names: str, signature: str, syntax: str, immediates: str = "", **details: str) -> None:
    """Ops that access memory. Their `immediates` are all of type i32."""
    props = {**dict.fromkeys(immediates.split(), WORD), **ALIAS_ANALYSIS}
    row(names, signature, syntax, props=props, **details)


def each(pattern: str, *choices: str) -> str:
    """`pattern` with every combination of the words of `choices` for its `{}`s."""
    names = [pattern]
    for words in choices:
        names = [name.replace("{}", word, 1) for name in names for word in words.split()]
    return " ".join(names)


def _bare(kind: str) -> Directive:
    """An operand's or a result's `!llvm.KIND<...>`, which upstream prints from its `<` on."""
    prefix = f"!llvm.{kind}"

    def parse(parser: Parser, draft: Draft, name: str) -> None:
        from drylane.dialects.llvm.type_readers import READERS

        draft.types[name] = [READERS[kind](parser) if parser.token == "<" else parser.type()]

    def spell(printer: Printer, op: Operation, name: str) -> str:
        return str(op[name].type).removeprefix(prefix) or prefix

    return Directive(parse, spell)


DIRECTIVES["bare_pointer"] = _bare("ptr")
DIRECTIVES["bare_struct"] = _bare("struct")
