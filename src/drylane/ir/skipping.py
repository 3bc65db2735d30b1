"""Passes over host code that cannot be read, going by its brackets and its layout."""

from __future__ import annotations

import re

from drylane.diagnostics import DrylaneError
from drylane.ir.core import Block, Operation, Region
from drylane.ir.names import ANY_TYPE
from drylane.ir.parser import Draft
from drylane.ir.scanner import ANY_STRING
from drylane.ir.spec import UNDECLARED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Mapping, Sequence

    from drylane.ir.core import Value
    from drylane.ir.parser import Argument, Parser

_FOR_A_GPU = r"gpu\.launch|(?:gpu|rocdl)\.kernel|amdgpu_kernelcc"
_NAME = r"%[\w$.-]++"
_OP = r'"?[a-z]\w*+\.[a-z]'
_starts_anywhere = re.compile(
    rf"{_NAME}(?::\d++)?\s*+=\s*+{_OP}|(?:return|module)\s", re.ASCII
).match
_defines_alias = re.compile(r"[#!][\w$.]++\s*+=|\{-#", re.ASCII).match
_holds_kernel = re.compile(r"(?:gpu\.(?:launch|launch_func|module)|stream\.executable)\s")


def skip_op(parser: Parser, draft: Draft, defined: Container[str]) -> list[Region]:
    """Go on to the next op. A region with a kernel in it is read all the same, and returned."""
    regions = []
    header = parser.start
    while parser.token and parser.token not in ("}", "loc") and not _at_next(parser):
        opened = parser.start
        if parser.token not in ("(", "[", "{"):
            if parser.token == '"':
                raise parser.error("this string is never closed")
            parser.advance()
        elif _holds_kernel.search(parser.bracketed_text(angles=False)) and _is_region(
            parser, opened
        ):
            # Whatever the op names that is not yet defined, it can only be declaring.
            names = dict.fromkeys(re.findall(_NAME, parser.text[header:opened], re.ASCII))
            arguments = [((name, header), ANY_TYPE) for name in names if name not in defined]
            parser.seek(opened)
            regions.append(parser.region(draft, arguments))
            header = parser.start
    return regions


def carry_op(
    parser: Parser, name: str, position: int, result_count: int, defined: Mapping[str, Value]
) -> Operation:
    """The op with its operands, and the text around them in the annotation `verbatim`."""
    start = parser.previous_end
    skip_op(parser, Draft(UNDECLARED, position), defined)
    text = parser.expand_aliases(parser.text[start : parser.previous_end])
    pieces, operands, done = [], [], 0
    for found in re.finditer(rf"{ANY_STRING}|//.*|({_NAME}(?:#\d++)?|\^)", text, re.ASCII):
        if found[1]:
            if (value := defined.get(found[1].removesuffix("#0"))) is None:
                message = f"'{name}' is of a dialect that drylane lacks, and names '{found[1]}'"
                note = "in the generic form it passes through: mlir-opt --mlir-print-op-generic"
                raise parser.error(f"{message}, which is not defined before it", position, [note])
            pieces.append(text[done : found.start()])
            operands.append(value)
            done = found.end()
    op = Operation(name, operands, [ANY_TYPE] * result_count, loc=parser.location(position))
    op.annotations = {"verbatim": [*pieces, text[done:]]}
    return op


def unread_body(
    parser: Parser, draft: Draft, opened: int, arguments: Sequence[Argument], error: DrylaneError
) -> Region:
    """A function's body, as one op whose annotation `error` is raised if anything needs it.

    It is raised at once if the function is a kernel or launches one.
    """
    parser.seek(opened)
    try:
        parser.bracketed_text(angles=False)
    except DrylaneError:
        raise error from None
    if re.search(_FOR_A_GPU, parser.text[draft.position : parser.previous_end]):
        raise error
    op = Operation("drylane.unread", loc=parser.location(opened))
    op.annotations = {"error": error}
    return Region([Block([type for _, type in arguments], [op])])


def _at_next(parser: Parser) -> bool:
    text, start = parser.text, parser.start
    return bool(
        parser.at_next_op()
        or _starts_anywhere(text, start)
        or _holds_kernel.match(text, start)
        or (text[start - 1] == "\n" and _defines_alias(text, start))
    )


def _is_region(parser: Parser, opened: int) -> bool:
    """As opposed to a dictionary, whose strings may hold anything."""
    is_dictionary = re.compile(r'\{\s*+(?:[\w$.]++|"[^"]*+")\s*+[=,}]').match(parser.text, opened)
    return parser.text[opened] == "{" and not is_dictionary
