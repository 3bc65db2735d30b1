"""Reads affine maps, sets and subscripts.

A generated kernel has hundreds of maps, so each is cut into tokens in one step, which is quicker
than the scanner is. Their positions are looked for only when one is needed.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from drylane.ir.affine import OPERATORS, AffineMap, IntegerSet, uses_dimension
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from drylane.ir.affine import Expr
    from drylane.ir.literals.scanner import Scanner
    from drylane.ir.parsing.names import Use

    T = TypeVar("T")

# Up to the closing bracket. No map has a brace, so a broken one ends with its function at most.
_MAP_EXTENT = r"(?:[^-/>{}]++|->|>=|//.*|[-/])*+.?"
_SUBSCRIPTS_EXTENT = r"(?:[^]/{}]++|//.*|/)*+.?"
_TOKEN = re.compile(r"\w++|->|[<>=]=|%[\w$.#-]++|//.*+|\S", re.ASCII)
_PRODUCTS = frozenset(("*", "floordiv", "ceildiv", "mod"))
_LIMIT = 1 << 63
_LONGEST_NUMBER = 40


def affine_map(scanner: Scanner) -> AffineMap:
    """`(d0)[s0] -> (d0 + s0)`."""
    parser = _parser_for(scanner, _MAP_EXTENT)
    dimensions, symbols = parser.inputs()
    parser.expect("->")
    results = parser.enclosed("()", parser.expression)
    parser.finish()
    return AffineMap(dimensions, symbols, results)


def integer_set(scanner: Scanner) -> IntegerSet:
    """`(d0)[s0] : (d0 >= s0)`."""
    parser = _parser_for(scanner, _MAP_EXTENT)
    dimensions, symbols = parser.inputs()
    parser.expect(":")
    constraints = parser.enclosed("()", parser.constraint)
    parser.finish()
    return IntegerSet(dimensions, symbols, constraints)


def subscripts(scanner: Scanner) -> tuple[AffineMap, list[Use]]:
    """`[%i + 1, symbol(%n) * 2]`: a map, written with its operands in place."""
    parser = _parser_for(scanner, _SUBSCRIPTS_EXTENT)
    dimensions, symbols = parser.operands()
    results = parser.enclosed("[]", parser.expression)
    parser.finish()
    return AffineMap(len(dimensions), len(symbols), results), dimensions + symbols


def bound_groups(scanner: Scanner, combiner: str) -> tuple[AffineMap, list[Use], list[int]]:
    """`(0, max(%i, 4))`: the same, and how many of the map's results each entry has."""
    if scanner.token != "(":
        raise scanner.expected("'('")
    start = scanner.start
    scanner.bracketed_text(angles=False)
    parser = _Parser(scanner, start, scanner.previous_end)
    dimensions, symbols = parser.operands()
    groups = parser.enclosed("()", lambda: parser.group(combiner))
    results = [expr for group in groups for expr in group]
    map = AffineMap(len(dimensions), len(symbols), results)
    return map, dimensions + symbols, [len(group) for group in groups]


def _parser_for(scanner: Scanner, extent: str) -> _Parser:
    found = re.compile(extent).match(scanner.text, scanner.start)
    return _Parser(scanner, scanner.start, found.end() if found else scanner.start)


class _Parser:
    def __init__(self, scanner: Scanner, start: int, end: int) -> None:
        self._scanner = scanner
        self._start, self._end = start, end
        tokens = _TOKEN.findall(scanner.text, start, end)
        has_comment = scanner.text.find("//", start, end) >= 0
        self._tokens: list[str] = [t for t in tokens if t[:2] != "//"] if has_comment else tokens
        self._tokens.append("")
        self._next = 0
        self._variables: dict[str, Expr] = {}
        self._operators = 0

    def expect(self, token: str) -> None:
        if self._tokens[self._next] != token:
            raise self._expected(f"'{token}'")
        self._next += 1

    def enclosed(self, brackets: str, item: Callable[[], T]) -> list[T]:
        self.expect(brackets[0])
        items = [] if self._tokens[self._next] == brackets[1] else [item()]
        while items and self._tokens[self._next] == ",":
            self._next += 1
            items.append(item())
        self.expect(brackets[1])
        return items

    def finish(self) -> None:
        """Move the scanner past what has been read."""
        if self._tokens[self._next :] == [">", ""]:  # as a rule, so that no position is needed
            self._scanner.seek(self._end - 1)
        else:
            self._scanner.seek(self._positions()[self._next - 1] + 1)

    def inputs(self) -> tuple[int, int]:
        dimensions = self.enclosed("()", self._name)
        symbols = self.enclosed("[]", self._name) if self._tokens[self._next] == "[" else []
        for kind, names in (("d", dimensions), ("s", symbols)):
            self._variables |= {name: (kind, i) for i, name in enumerate(names)}
        if len(self._variables) < len(dimensions) + len(symbols):
            raise self._error("a dimension or symbol is named twice", 0)
        return len(dimensions), len(symbols)

    def operands(self) -> tuple[list[Use], list[Use]]:
        """Make each `%value` a dimension, and each `symbol(%value)` a symbol."""
        found: dict[str, list[Use]] = {"d": [], "s": []}
        tokens = self._tokens
        for i, position in enumerate(self._positions()):
            if tokens[i][0] == "%":
                use = tokens[i], position
                kind = "s" if tokens[max(i - 2, 0) : i + 2] == ["symbol", "(", use[0], ")"] else "d"
                tokens[i] = kind + use[0]  # a value may serve as both kinds
                if tokens[i] not in self._variables:
                    self._variables[tokens[i]] = kind, len(found[kind])
                    found[kind].append(use)
        return found["d"], found["s"]

    def expression(self) -> Expr:
        self._operators = 0
        return self._sum(self._scanner.depth)

    def group(self, combiner: str) -> list[Expr]:
        if self._tokens[self._next] != combiner:
            return [self.expression()]
        self._next += 1
        return self.enclosed("()", self.expression)

    def constraint(self) -> tuple[Expr, str]:
        left = self.expression()
        relation = self._tokens[self._next]
        if relation not in (">=", "<=", "=="):
            raise self._expected("'>=', '<=' or '=='")
        self._next += 1
        right = self.expression()
        if relation == "<=":
            left, right, relation = right, left, ">="
        if right != 0:
            left = self._combine("+", left, self._combine("*", right, -1))
        return left, relation

    def _sum(self, depth: int) -> Expr:
        tokens = self._tokens
        total: Expr | None = None
        sign = "+"
        while True:
            term = self._factor(depth)
            while (kind := tokens[self._next]) in _PRODUCTS:
                at = self._next
                self._next += 1
                right = self._factor(depth)
                if right.__class__ is not int and uses_dimension(right):
                    self._check_affine(kind, term, at)
                term = self._combine(kind, term, right)
            if sign == "-":
                term = self._combine("*", term, -1)
            total = term if total is None else self._combine("+", total, term)
            if kind != "+" and kind != "-":
                return total
            sign = kind
            self._next += 1

    def _factor(self, depth: int) -> Expr:
        token = self._tokens[self._next]
        if token in self._variables:
            self._next += 1
            return self._variables[token]
        if "0" <= token[:1] <= "9":
            return self._number(token)
        is_symbol = token == "symbol" and self._tokens[self._next + 1] == "("
        if token != "(" and token != "-" and not is_symbol:
            raise self._expected("a number, a dimension or a symbol")
        if depth >= limits.NESTING:
            raise self._scanner.too_deep(self._positions()[self._next])
        self._next += 1 + is_symbol
        if token == "-":
            return self._combine("*", self._factor(depth + 1), -1)
        inner = self._sum(depth + 1)
        self.expect(")")
        return inner

    def _number(self, token: str) -> int:
        try:
            value = int(token[:_LONGEST_NUMBER], 16 if token[:2] == "0x" else 10)
        except ValueError:
            raise self._expected("a number") from None
        if value >= _LIMIT or len(token) > _LONGEST_NUMBER:
            raise self._error("the constant is too large for an index")
        self._next += 1
        return value

    def _name(self) -> str:
        if not self._tokens[self._next].isidentifier():
            raise self._expected("a name")
        self._next += 1
        return self._tokens[self._next - 1]

    def _combine(self, kind: str, left: Expr, right: Expr) -> Expr:
        if isinstance(left, int) and isinstance(right, int) and (kind in ("+", "*") or right > 0):
            folded = OPERATORS[kind](left, right)
            if -_LIMIT < folded < _LIMIT:
                return folded
        self._operators += 1
        if self._operators > limits.AFFINE_OPERATORS:
            raise self._error(
                f"the expression has more than {limits.AFFINE_OPERATORS} operators, the limit"
            )
        return kind, left, right

    def _check_affine(self, kind: str, left: Expr, at: int) -> None:
        """The right operand has a dimension in it."""
        if kind != "*" or uses_dimension(left):
            which = "one operand" if kind == "*" else "the right operand"
            raise self._error(
                f"this is not affine: {which} of '{kind}' must be free of dimensions", at
            )

    def _positions(self) -> list[int]:
        found = _TOKEN.finditer(self._scanner.text, self._start, self._end)
        return [token.start() for token in found if token[0][:2] != "//"]

    def _error(self, message: str, at: int | None = None) -> DrylaneError:
        """At the token of that number, by default the next."""
        positions = [*self._positions(), self._end]
        return self._scanner.error(message, positions[self._next if at is None else at])

    def _expected(self, what: str) -> DrylaneError:
        token = self._tokens[self._next][:40]
        return self._error(
            f"expected {what}, found {repr(token) if token else 'the end of the map'}"
        )
