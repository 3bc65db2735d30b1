"""The assembler's expressions: 64-bit integers, symbols, and the GNU assembler's operators."""

from __future__ import annotations

import operator
import re
import struct
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple, TypeAlias

from drylane.isa.lexer import Refusal, Tokens, is_real, is_symbol, real_value
from drylane.support import limits


class Symbol(NamedTuple):
    name: str
    """Also `.` for the present place, and `1f` or `1b` for a numbered label."""
    specifier: str = ""
    """What follows the first `@`, such as `rel32@lo`."""
    at: int = 0


class Operation(NamedTuple):
    """A unary or binary operator, or a function such as `max`."""

    operator: str
    operands: tuple[Expression, ...]
    at: int = 0


Expression: TypeAlias = "int | Symbol | Operation"
Symbols: TypeAlias = Callable[[str], "int | None"]
"""Gives a symbol's value, or None if it is relocatable or has none yet."""
Functions: TypeAlias = Mapping[str, Callable[..., int]]


class Unresolved(Refusal):
    """A number was needed, but a symbol has no value."""


_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d*)[uU]?[lL]{0,2}", re.ASCII)
_NUMBERED_LABEL = re.compile(r"\d+[bf]", re.ASCII)
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "f": "\f", "r": "\r"}
_WIDTH = 64


def no_symbols(name: str) -> None:
    return None


def wrapped(value: int) -> int:
    return (value + (1 << _WIDTH - 1)) % (1 << _WIDTH) - (1 << _WIDTH - 1)


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


def _aligned(value: int, step: int) -> int:
    return -(-value // step) * step


def _comparison(test: Callable[[int, int], bool]) -> Callable[[int, int], int]:
    return lambda left, right: -test(left, right)


# As in the GNU assembler: a true comparison is -1, and `|` binds more tightly than `+`.
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda left, right: int(bool(left or right))),
    "&&": (2, lambda left, right: int(bool(left and right))),
    "==": (3, _comparison(operator.eq)),
    "!=": (3, _comparison(operator.ne)),
    "<>": (3, _comparison(operator.ne)),
    "<": (3, _comparison(operator.lt)),
    "<=": (3, _comparison(operator.le)),
    ">": (3, _comparison(operator.gt)),
    ">=": (3, _comparison(operator.ge)),
    "+": (4, operator.add),
    "-": (4, operator.sub),
    "|": (5, operator.or_),
    "!": (5, lambda left, right: left | ~right),
    "^": (5, operator.xor),
    "&": (5, operator.and_),
    "*": (6, operator.mul),
    "/": (6, _quotient),
    "%": (6, lambda left, right: left - right * _quotient(left, right)),
    "<<": (6, lambda left, right: left << right % _WIDTH),
    ">>": (6, lambda left, right: left % (1 << _WIDTH) >> right % _WIDTH),
}
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": lambda value: int(not value),
}
FUNCTIONS: Functions = {
    "max": lambda *values: max(values),
    "or": lambda *values: reduce(operator.or_, values),
    "alignto": _aligned,
}
CHIP_FUNCTIONS = ("extrasgprs", "totalnumvgprs", "instprefsize", "occupancy")
"""These are parsed, but have a value only where the caller gives `functions` with them."""
PRIMARY = 7
"""A `min_precedence` that no binary operator has."""


def parse(tokens: Tokens, symbols: Symbols = no_symbols, min_precedence: int = 1) -> Expression:
    """Read an expression. What has a value already is folded, so an absolute one is an int."""
    return _binary(tokens, symbols, min_precedence, 0)


def parse_absolute(tokens: Tokens, symbols: Symbols) -> int:
    found = parse(tokens, symbols)
    return found if isinstance(found, int) else evaluate(found, symbols)


def fold(expression: Expression, symbols: Symbols, functions: Functions = FUNCTIONS) -> Expression:
    """The expression with the values that its symbols have now."""
    if isinstance(expression, int):
        return expression
    if isinstance(expression, Symbol):
        value = None if expression.specifier else symbols(expression.name)
        return expression if value is None else value
    operands = tuple([fold(operand, symbols, functions) for operand in expression.operands])
    return _applied(expression.operator, operands, expression.at, functions)


def evaluate(expression: Expression, symbols: Symbols, functions: Functions = FUNCTIONS) -> int:
    """Raises `Unresolved` at the first symbol that has no value."""
    folded = fold(expression, symbols, functions)
    if isinstance(folded, int):
        return folded
    for symbol in symbols_in(folded):
        raise Unresolved(f"symbol '{symbol.name[:100]}' has no value here", symbol.at)
    raise Unresolved("the expression has no value here", folded.at)


def symbols_in(expression: Expression) -> Iterator[Symbol]:
    if isinstance(expression, Symbol):
        yield expression
    elif isinstance(expression, Operation):
        for operand in expression.operands:
            yield from symbols_in(operand)


def text_of(expression: Expression) -> str:
    """As LLVM prints it: no spaces, and parentheses only around what binds less tightly."""
    if isinstance(expression, int):
        return str(expression)
    if isinstance(expression, Symbol):
        return expression.name + "@" * bool(expression.specifier) + expression.specifier
    name, operands = expression.operator, expression.operands
    if name.isalpha():
        return f"{name}({', '.join(map(text_of, operands))})"
    if len(operands) == 1:
        return name + _operand_text(operands[0], PRIMARY)
    left, right = operands
    precedence = _BINARY[name][0]
    if name == "+" and isinstance(right, int) and right < 0:
        name = ""
    return _operand_text(left, precedence) + name + _operand_text(right, precedence + 1)


def _operand_text(operand: Expression, precedence: int) -> str:
    match operand:
        case Operation(name, (_, _)) if _BINARY.get(name, (PRIMARY,))[0] < precedence:
            return f"({text_of(operand)})"
    return text_of(operand)


def _applied(
    name: str, operands: tuple[Expression, ...], at: int, functions: Functions = FUNCTIONS
) -> Expression:
    function: Callable[..., int] | None
    if name.isalpha():
        function = functions.get(name)
    else:
        function = _UNARY[name] if len(operands) == 1 else _BINARY[name][1]
    values = [operand for operand in operands if isinstance(operand, int)]
    if not function or len(values) < len(operands):
        return Operation(name, operands, at)
    try:
        return wrapped(function(*values))
    except ZeroDivisionError:
        raise Refusal("division by zero", at) from None
    except TypeError:
        raise Refusal(f"{name} does not take {len(operands)} arguments", at) from None


def _binary(tokens: Tokens, symbols: Symbols, min_precedence: int, depth: int) -> Expression:
    left = _term(tokens, symbols, depth)
    while (rule := _BINARY.get(tokens.peek())) and rule[0] >= min_precedence:
        at = tokens.at
        name = tokens.take()
        left = _applied(name, (left, _binary(tokens, symbols, rule[0] + 1, depth + 1)), at)
        depth += not isinstance(left, int)  # a chain that stays a tree is as deep as it is long
    return left


def _term(tokens: Tokens, symbols: Symbols, depth: int) -> Expression:
    token, at = tokens.peek(), tokens.at
    if depth >= limits.NESTING:
        raise Refusal(f"the expression is nested deeper than the limit of {limits.NESTING}", at)
    if token in _UNARY:
        tokens.take()
        return _applied(token, (_term(tokens, symbols, depth + 1),), at)
    if token in ("(", "["):
        tokens.take()
        inner = _binary(tokens, symbols, 1, depth + 1)
        tokens.expect(")" if token == "(" else "]")
        return inner
    if (token in FUNCTIONS or token in CHIP_FUNCTIONS) and tokens.peek(1) == "(":
        tokens.position += 2
        operands = [_binary(tokens, symbols, 1, depth + 1)]
        while tokens.accept(","):
            operands.append(_binary(tokens, symbols, 1, depth + 1))
        tokens.expect(")")
        return _applied(token, tuple(operands), at)
    if is_symbol(token) or _NUMBERED_LABEL.fullmatch(token):
        return fold(_symbol(tokens), symbols)
    if token[:1].isdigit() or is_real(token) or (token[:1] == "'" and len(token) > 1):
        return _literal(tokens.take(), at)
    raise tokens.unexpected("a number, a symbol or '('")


def _symbol(tokens: Tokens) -> Symbol:
    at = tokens.at
    token = tokens.take()
    if token[0] == '"':
        return Symbol(token[1:-1], tokens.take().lower() if tokens.accept("@") else "", at)
    name, _, specifier = token.partition("@")
    return Symbol(name, specifier.lower(), at)


def _literal(token: str, at: int) -> int:
    if token[0] == "'":
        return ord(_ESCAPES.get(token[2], token[2]) if token[1] == "\\" else token[1])
    if match := _INTEGER.fullmatch(token):
        digits = match[1]
        base = 10 if digits[0] != "0" else 8 if digits.isdigit() else 0
        # Python itself refuses a very long decimal.
        value = int(digits, base) if len(digits) < 1000 else 1 << _WIDTH
        if value >> _WIDTH:
            raise Refusal(f"the number does not fit {_WIDTH} bits", at)
        return wrapped(value)
    if is_real(token):  # within an expression, a real stands for its bits
        return int.from_bytes(struct.pack("<d", real_value(token)), "little", signed=True)
    raise Refusal(f"'{token[:40]}' is not a number", at)
