"""The tokens of a statement, and the constant expressions made of them."""

from __future__ import annotations

import operator
import re
import struct
from collections.abc import Callable, Iterable

from drylane.support import limits

_TOKEN = re.compile(
    r"""\s*(
        0[xX][0-9a-fA-F]*+\.?[0-9a-fA-F]*+[pP][-+]?\d+
      | (?:\d+\.\d*|\.\d++(?![\w$.?@](?<![eE])))(?:[eE][-+]?\d+)? | \d+[eE][-+]?\d+
      | (?:0[xX][0-9a-fA-F]+|0[bB][01]+|\d+)[uU]?[lL]{0,2}
      | [\w.][\w$.?@]*
      | '(?:[^\\']|\\.)' | "(?:[^\\"]|\\.)*+"?
      | <<|>>|<=|>=|<>|==|!=|&&|\|\|
      | \S
    )""",
    re.VERBOSE | re.ASCII,
)
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d*)[uU]?[lL]{0,2}", re.ASCII)
_REAL = re.compile(r"0[xX][0-9a-fA-F.]+[pP][-+]?\d+|(?=.*[.eE])(\d++\.?\d*+|\.\d++)([eE][-+]?\d+)?")
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "f": "\f", "r": "\r"}
_WIDTH = 64


class Refusal(Exception):
    """Why a statement cannot be assembled. `at` is an offset in its line."""

    def __init__(self, message: str, at: int = 0, notes: Iterable[str] = ()) -> None:
        self.message = message
        self.at = at
        self.notes = notes


class Unresolved(Refusal):
    """A statement that rests on a symbol with no value."""


def _wrapped(value: int) -> int:
    return (value + (1 << _WIDTH - 1)) % (1 << _WIDTH) - (1 << _WIDTH - 1)


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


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
_FUNCTIONS: dict[str, Callable[[int, int], int]] = {"max": max, "or": operator.or_}


def is_name(token: str) -> bool:
    first = token[:1]
    return (
        (first.isalpha() and first.isascii())
        or first == "_"
        or (first == "." and not is_real(token))
    )


def is_symbol(token: str) -> bool:
    """A name, or any text in double quotes."""
    return is_name(token) or (len(token) > 2 and token[0] == token[-1] == '"')


def is_real(token: str) -> bool:
    return bool(_REAL.fullmatch(token)) and token.isascii()


def real_value(token: str) -> float:
    try:
        return float.fromhex(token) if token[1:2] in ("x", "X") else float(token)
    except (OverflowError, ValueError):
        return float("inf")


class Symbols(dict[str, "int | str | None"]):
    """A value, an expression that still waits for one of its symbols, or None if unknowable."""

    def __init__(self) -> None:
        super().__init__()
        self.on_change: Callable[[], None] | None = None

    def __setitem__(self, name: str, value: int | str | None) -> None:
        super().__setitem__(name, value)
        if self.on_change:
            self.on_change()


class Tokens:
    """A cursor over `text` from offset `start`. The token after the last is ""."""

    def __init__(self, text: str, start: int, symbols: Symbols, depth: int = 0) -> None:
        text = text.rstrip()
        matches = list(_TOKEN.finditer(text, start))
        self._tokens = [match[1] for match in matches] + ["", ""]
        self._offsets = [match.start(1) for match in matches] + [max(start, len(text))]
        self._next = 0
        self._depth = depth
        self.symbols = symbols

    @property
    def at(self) -> int:
        return self._offsets[self._next]

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[self._next + ahead]

    def take(self) -> str:
        token = self._tokens[self._next]
        self._next += bool(token)
        return token

    def accept(self, token: str) -> bool:
        found = self._tokens[self._next] == token
        self._next += found
        return found

    def expect(self, token: str) -> None:
        if self.peek() != token:
            raise self.unexpected(f"'{token}'" if token else "the end of the line")
        self.take()

    def unexpected(self, wanted: str) -> Refusal:
        token = self.peek()
        found = f"'{token[:40]}'" if token else "the end of the line"
        return Refusal(f"expected {wanted}, found {found}", self.at)

    def expression(self, min_precedence: int = 1) -> int:
        value = self._term()
        while (rule := _BINARY.get(self.peek())) and rule[0] >= min_precedence:
            at = self.at
            self.take()
            try:
                value = _wrapped(rule[1](value, self._nested(self.expression, rule[0] + 1)))
            except ZeroDivisionError:
                raise Refusal("division by zero", at) from None
        return value

    def _nested(self, read: Callable[..., int], *arguments: object) -> int:
        if self._depth >= limits.NESTING:
            message = f"the expression is nested deeper than the limit of {limits.NESTING}"
            raise Refusal(message, self.at)
        self._depth += 1
        value = read(*arguments)
        self._depth -= 1
        return value

    def _term(self) -> int:
        token, at = self.peek(), self.at
        if token in _UNARY:
            self.take()
            return _wrapped(_UNARY[token](self._nested(self._term)))
        if token in ("(", "["):
            self.take()
            value = self._nested(self.expression)
            self.expect(")" if token == "(" else "]")
        elif token in _FUNCTIONS and self.peek(1) == "(":
            self._next += 2
            value = self._nested(self.expression)
            while self.accept(","):
                value = _FUNCTIONS[token](value, self._nested(self.expression))
            self.expect(")")
        elif is_symbol(token):
            value = self._nested(self._symbol, self.take().strip('"'), at)
        elif token[:1].isdigit() or is_real(token) or (token[:1] == "'" and len(token) > 1):
            value = _literal(self.take(), at)
        else:
            raise self.unexpected("a number, a symbol or '('")
        return value

    def _symbol(self, name: str, at: int) -> int:
        value = self.symbols.get(name)
        if isinstance(value, str):
            # While it is worked out it has no value, so that a cycle ends here.
            pending, self.symbols[name] = value, None
            try:
                value = Tokens(pending, 0, self.symbols, self._depth + 1).expression()
            except Refusal:
                value = None
            self.symbols[name] = pending if value is None else value
        if value is None:
            raise Unresolved(f"symbol '{name[:100]}' has no value here", at)
        return value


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
        return _wrapped(value)
    if is_real(token):  # within an expression, a real stands for its bits
        return int.from_bytes(struct.pack("<d", real_value(token)), "little", signed=True)
    raise Refusal(f"'{token[:40]}' is not a number", at)
