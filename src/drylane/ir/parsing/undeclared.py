"""Reads ops that have no declaration, and passes over host code that cannot be read.

Their custom syntax is unknown, so the brackets and the layout must tell where each ends.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from drylane.ir.annotations import PARSE_ERROR, VERBATIM
from drylane.ir.core import Block, Operation, Region
from drylane.ir.literals.scanner import ANY_STRING
from drylane.ir.parsing.names import ANY_TYPE
from drylane.ir.registry import op_names, unknown_op
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.ir.parsing.parser import Argument, Draft, Head, Parser
    from drylane.ir.types import Type

_FOR_A_GPU = r"gpu\.launch|(?:gpu|rocdl)\.kernel|amdgpu_kernelcc"
_NAME = r"%[\w$.-]++"
_OP = r'"?[a-z]\w*+\.[a-z]'
_starts_anywhere = re.compile(
    rf"{_NAME}(?::\d++)?\s*+=\s*+{_OP}|(?:return|module)\s", re.ASCII
).match
_defines_alias = re.compile(r"[#!][\w$.]++\s*+=|\{-#", re.ASCII).match
_holds_kernel = re.compile(r"(?:gpu\.(?:launch|launch_func|module)|stream\.executable)\s")


def undeclared_op(parser: Parser, head: Head, draft: Draft, result_count: int) -> Operation:
    """Read what follows the op's name, if the parser's options keep such an op."""
    name, dialect = head.name, head.name.partition(".")[0]
    is_carried = dialect in parser.carried
    is_kept = is_carried or parser.unknown_ops == "skip"
    is_foreign = parser.unknown_ops == "generic" and not _is_ours(dialect)
    if head.is_generic and (is_kept or is_foreign):
        return parser.generic_form(name, draft)
    location = parser.location(head.position)
    if not is_kept or "." not in name:
        raise unknown_op(name, location)
    parser.skipped_results += max(result_count, 0)
    if parser.skipped_results > 100 + len(parser.text) // 8:  # more than the file could ever use
        raise parser.error(f"'{name}' op cannot have {result_count} results", head.position)
    types = [ANY_TYPE] * result_count
    if is_carried:
        return _carried_op(parser, head, draft, types)
    return Operation(name, (), types, loc=location, regions=_skip(parser, draft))


@cache
def _is_ours(dialect: str) -> bool:
    return bool(op_names(dialect))


def _skip(parser: Parser, draft: Draft) -> list[Region]:
    """Go on to the next op. A region with a kernel in it is read all the same, and returned."""
    regions = []
    header = parser.start
    while parser.token and parser.token not in ("}", "loc") and not _at_next(parser):
        opened = parser.start
        if parser.token not in ("(", "[", "{"):
            if parser.token == '"':
                raise parser.error("this string is never closed")
            parser.advance()
            continue
        inside = parser.bracketed_text(angles=False)
        if _holds_kernel.search(inside) and _is_region(parser, opened):
            # Whatever the op names that is not yet defined, it can only be declaring.
            names = dict.fromkeys(re.findall(_NAME, parser.text[header:opened], re.ASCII))
            defined = parser.names.values
            arguments = [((name, header), ANY_TYPE) for name in names if name not in defined]
            parser.seek(opened)
            regions.append(parser.region(draft, arguments))
            header = parser.start
    return regions


def _carried_op(parser: Parser, head: Head, draft: Draft, types: list[Type]) -> Operation:
    """The op with its operands, and the text around them in the annotation `verbatim`."""
    name, position, defined = head.name, head.position, parser.names.values
    _skip(parser, draft)
    text = parser.aliases.expand(parser.text[head.end : parser.previous_end])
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
    op = Operation(name, operands, types, loc=parser.location(position))
    op.annotate(VERBATIM, [*pieces, text[done:]])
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
    op.annotate(PARSE_ERROR, error)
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
