"""Passes over host code that cannot be read, going by its brackets and its layout."""

from __future__ import annotations

import re

from drylane.diagnostics import DrylaneError
from drylane.ir.core import Block, Operation, Region
from drylane.ir.names import ANY_TYPE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Sequence

    from drylane.ir.parser import Argument, Draft, Parser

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
    while parser.token and parser.token != "}" and not _at_next(parser):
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
