"""Reads affine expressions, maps and sets."""

from __future__ import annotations

from drylane import limits
from drylane.ir.affine import OPERATORS, AffineMap, IntegerSet, uses_dimension

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from drylane.ir.affine import Expr
    from drylane.ir.scanner import Scanner

_PRODUCTS = frozenset(("*", "floordiv", "ceildiv", "mod"))
_LIMIT = 1 << 63


def affine_map(scanner: Scanner) -> AffineMap:
    dimensions, symbols, parser = _inputs(scanner)
    scanner.expect("->")
    return AffineMap(dimensions, symbols, scanner.enclosed("(", parser.expression))


def integer_set(scanner: Scanner) -> IntegerSet:
    dimensions, symbols, parser = _inputs(scanner)
    scanner.expect(":")
    return IntegerSet(dimensions, symbols, scanner.enclosed("(", parser.constraint))


def _inputs(scanner: Scanner) -> tuple[int, int, ExpressionParser]:
    start = scanner.start
    dimensions = scanner.enclosed("(", scanner.keyword)
    symbols = scanner.enclosed("[", scanner.keyword) if scanner.token == "[" else []
    names: dict[str, Expr] = {name: ("d", i) for i, name in enumerate(dimensions)}
    names.update({name: ("s", i) for i, name in enumerate(symbols)})
    if len(names) < len(dimensions) + len(symbols):
        raise scanner.error("a dimension or symbol is named twice", start)

    def variable() -> Expr:
        if scanner.token not in names:
            raise scanner.expected("a number, or one of the map's dimensions and symbols")
        return names[scanner.advance()]

    return len(dimensions), len(symbols), ExpressionParser(scanner, variable)


class ExpressionParser:
    """`variable` reads a dimension or a symbol: a name in a map, an SSA value in a subscript."""

    def __init__(self, scanner: Scanner, variable: Callable[[], Expr]) -> None:
        self._scanner = scanner
        self._variable = variable
        self._operators = 0

    def expression(self) -> Expr:
        self._operators = 0
        return self._sum()

    def constraint(self) -> tuple[Expr, str]:
        scanner = self._scanner
        left = self.expression()
        if scanner.token not in ("<", ">", "="):
            raise scanner.expected("'>=', '<=' or '=='")
        relation = scanner.advance()
        scanner.expect("=")
        right = self.expression()
        if relation == "<":
            left, right = right, left
        difference = left if right == 0 else self._combine("+", left, self._negate(right))
        return difference, "==" if relation == "=" else ">="

    def _sum(self) -> Expr:
        scanner = self._scanner
        total = self._product()
        while scanner.token == "+" or scanner.token == "-":
            negated = scanner.advance() == "-"
            term = self._product()
            total = self._combine("+", total, self._negate(term) if negated else term)
        return total

    def _product(self) -> Expr:
        scanner = self._scanner
        left = self._factor()
        while scanner.token in _PRODUCTS:
            position = scanner.start
            kind = scanner.advance()
            right = self._factor()
            if uses_dimension(right) and (kind != "*" or uses_dimension(left)):
                which = "one operand" if kind == "*" else "the right operand"
                message = f"non-affine expression: {which} of '{kind}' must be free of dimensions"
                raise scanner.error(message, position)
            left = self._combine(kind, left, right)
        return left

    def _factor(self) -> Expr:
        scanner = self._scanner
        token = scanner.token
        if "0" <= token[:1] <= "9":
            position = scanner.start
            if (value := scanner.integer()) >= _LIMIT:
                raise scanner.error("the constant is too large for an index", position)
            return value
        if token != "(" and token != "-":
            return self._variable()
        scanner.nest()
        scanner.advance()
        inner = self._sum() if token == "(" else self._negate(self._factor())
        if token == "(":
            scanner.expect(")")
        scanner.depth -= 1
        return inner

    def _negate(self, expr: Expr) -> Expr:
        return self._combine("*", expr, -1)

    def _combine(self, kind: str, left: Expr, right: Expr) -> Expr:
        if isinstance(left, int) and isinstance(right, int) and (kind in "+*" or right > 0):
            folded = OPERATORS[kind](left, right)
            if -_LIMIT < folded < _LIMIT:
                return folded
        self._operators += 1
        if self._operators > limits.AFFINE_OPERATORS:
            message = (
                f"the expression has more than the limit of {limits.AFFINE_OPERATORS} operators"
            )
            raise self._scanner.error(message)
        return kind, left, right
