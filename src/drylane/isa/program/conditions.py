"""`.if` and its kin."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

from drylane.isa.lexer import Refusal, Tokens
from drylane.isa.program.symbols import SymbolTable, symbol_name
from drylane.isa.program.text import Frame, Misplaced, Place, string_value

_SIGNS: dict[str, Callable[[int, int], bool]] = {
    ".if": operator.ne,
    ".elseif": operator.ne,
    ".ifne": operator.ne,
    ".ifeq": operator.eq,
    ".iflt": operator.lt,
    ".ifle": operator.le,
    ".ifgt": operator.gt,
    ".ifge": operator.ge,
}
_NEGATIONS = {
    ".ifndef": ".ifdef",
    ".ifnotdef": ".ifdef",
    ".ifnb": ".ifb",
    ".ifnc": ".ifc",
    ".ifnes": ".ifeqs",
}
_BRANCHES = (".elseif", ".else", ".endif")
CONDITIONALS = frozenset([*_SIGNS, *_NEGATIONS, *_NEGATIONS.values(), *_BRANCHES])
CONDITIONAL = re.compile(rf"\s*+\.({'|'.join(n[1:] for n in CONDITIONALS)})(?![\w$.?@])", re.I)


def follow(name: str, place: Place, start: int, symbols: SymbolTable) -> None:
    """Act on a conditional directive: move the frame to the next line that is to be assembled."""
    frame = place.frame
    if name not in _BRANCHES:
        frame.conditions.append((place, False))
        _choose_branch(name, place, start, symbols)
    elif not frame.conditions:
        raise Refusal(f"this {name} has no .if", start - len(name))
    elif name == ".endif":
        frame.conditions.pop()
    elif frame.conditions[-1][1]:
        raise Refusal(f"this {name} follows an .else", start - len(name))
    else:
        _skip_to_end(frame)


def _choose_branch(name: str, place: Place, start: int, symbols: SymbolTable) -> None:
    frame = place.frame
    while name not in (".else", ".endif", ""):
        try:
            if _holds(name, place.code, start, symbols):
                return
        except Refusal as refusal:
            _skip_to_end(frame)  # neither branch, so that one mistake gives one error
            raise Misplaced(refusal, place) from None
        name, start = _skip_branch(frame)
        place = Place(frame, frame.next - 1, frame.lines[frame.next - 1])
    if name == ".else":
        frame.conditions[-1] = frame.conditions[-1][0], True
    elif name:
        frame.conditions.pop()


def _skip_to_end(frame: Frame) -> None:
    while (name := _skip_branch(frame)[0]) not in (".endif", ""):
        pass
    if name:
        frame.conditions.pop()


def _skip_branch(frame: Frame) -> tuple[str, int]:
    """Move past the directive that ends this branch. Give its name, and where that ends."""
    depth, lines = 0, frame.lines
    for row in range(frame.next, len(lines)):
        if match := CONDITIONAL.match(lines[row]):
            name = "." + match[1].lower()
            if not depth and name in _BRANCHES:
                frame.next = row + 1
                return name, match.end()
            depth += (name not in _BRANCHES) - (name == ".endif")
    frame.next = len(lines)
    return "", 0


def _holds(name: str, code: str, start: int, symbols: SymbolTable) -> bool:
    if name in _NEGATIONS:
        return not _holds(_NEGATIONS[name], code, start, symbols)
    if name == ".ifb":
        return not code[start:].strip()
    if name == ".ifc":
        left, comma, right = code[start:].partition(",")
        if not comma:
            raise Refusal("expected ',' between the two texts", len(code.rstrip()))
        return left.strip() == right.strip()
    tokens = Tokens(code, start)
    if name == ".ifdef":
        result = symbols.is_defined(symbol_name(tokens))
    elif name == ".ifeqs":
        first = string_value(tokens)
        tokens.expect(",")
        result = first == string_value(tokens)
    else:
        result = _SIGNS[name](symbols.absolute(tokens), 0)
    tokens.expect("")
    return result
