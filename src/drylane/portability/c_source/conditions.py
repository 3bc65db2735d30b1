"""The value of an `#if` expression whose macros are expanded."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from drylane.support import limits

_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]{0,19})([ulz]*)")
_ESCAPES = {"\\n": 10, "\\t": 9, "\\r": 13, "\\0": 0, "\\\\": 92, "\\'": 39}
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_WORDS = {"and": "&&", "or": "||", "not": "!", "not_eq": "!=", "true": "1"}
_COMPARISONS: dict[str, Callable[[int, int], object]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "<=": operator.le,
    ">=": operator.ge, "&&": lambda a, b: a and b, "||": lambda a, b: a or b,
}  # fmt: skip


def _quotient(a: int, b: int) -> int:
    """Rounded toward zero. Division by zero gives 0, since it may be in an arm not taken."""
    return b and abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_, "^": operator.xor, "&": operator.and_, "+": operator.add,
    "-": operator.sub, "*": operator.mul, "/": _quotient, "%": lambda a, b: a - _quotient(a, b) * b,
    "<<": lambda a, b: a << b % 64, ">>": lambda a, b: a >> b % 64,
}  # fmt: skip
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": operator.pos, "~": operator.inv}


class Undecidable(Exception):
    """Its argument says what is wrong with the expression."""


class _Value(NamedTuple):
    number: int
    unsigned: bool = False


def _wrapped(number: int, unsigned: bool) -> _Value:
    bias = 0 if unsigned else 1 << 63
    return _Value((number + bias) % (1 << 64) - bias, unsigned)


def evaluate(words: list[str], ask: Callable[[str, str], int]) -> int:
    """`ask(name, argument)` answers for `defined`, `__has_builtin` and their like."""
    reader = _Reader(words, ask)
    value = reader.conditional(0)
    reader.expect("")
    return value.number


class _Reader:
    def __init__(self, words: list[str], ask: Callable[[str, str], int]) -> None:
        self._ahead = ["", *reversed(words)]
        self._ask = ask

    def expect(self, word: str) -> None:
        if (found := self._take()) != word:
            raise Undecidable(f"unexpected '{found}'" if found else "it ends too soon")

    def conditional(self, depth: int) -> _Value:
        value = self._binary(1, depth)
        if self._ahead[-1] != "?":
            return value
        self._take()
        first = self.conditional(depth + 1)
        self.expect(":")
        second = self.conditional(depth + 1)
        chosen = first if value.number else second
        return _wrapped(chosen.number, first.unsigned or second.unsigned)

    def _take(self) -> str:
        return self._ahead.pop() if self._ahead[-1] else ""

    def _binary(self, lowest: int, depth: int) -> _Value:
        left = self._operand(depth + 1)
        while _PRECEDENCE.get(sign := _WORDS.get(self._ahead[-1], self._ahead[-1]), 0) >= lowest:
            self._take()
            right = self._binary(_PRECEDENCE[sign] + 1, depth + 1)
            unsigned = left.unsigned or (right.unsigned and sign not in ("<<", ">>"))
            a, b = _wrapped(left.number, unsigned).number, _wrapped(right.number, unsigned).number
            if sign in _COMPARISONS:
                left = _Value(int(bool(_COMPARISONS[sign](a, b))))
            else:
                left = _wrapped(_ARITHMETIC[sign](a, b), unsigned)
        return left

    def _operand(self, depth: int) -> _Value:
        if depth > limits.NESTING:
            raise Undecidable(f"it nests deeper than the limit of {limits.NESTING}")
        word = self._take()
        word = _WORDS.get(word, word)
        if word == "(":
            value = self.conditional(depth)
            self.expect(")")
            return value
        if word == "!":
            return _Value(int(not self._operand(depth + 1).number))
        if word in _UNARY:
            value = self._operand(depth + 1)
            return _wrapped(_UNARY[word](value.number), value.unsigned)
        if not word.isidentifier():
            return _literal(word)
        if self._ahead[-1] == "(":
            return _Value(self._ask(word, self._argument()))
        return _Value(self._ask(word, self._take()) if word == "defined" else 0)

    def _argument(self) -> str:
        words, depth = [self._take()], 1
        while depth:
            if not (word := self._take()):
                raise Undecidable("it ends too soon")
            depth += (word == "(") - (word == ")")
            words.append(word)
        return "".join(words[1:-1])


def _literal(word: str) -> _Value:
    if character := re.fullmatch(r"\w*'(\\?.)'", word):
        return _Value(_ESCAPES.get(character[1], ord(character[1][-1])))
    match = _INTEGER.fullmatch(word.lower().replace("'", ""))
    if not match:
        raise Undecidable(f"unexpected '{word[:40]}'" if word else "it ends too soon")
    digits = match[1]
    number = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    return _wrapped(number, "u" in match[2] or number >= 1 << 63)
