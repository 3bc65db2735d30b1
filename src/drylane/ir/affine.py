"""Affine maps and integer sets.

An expression is an `int`, `("d", position)`, `("s", position)`, or `(operator, left, right)` with
one of `+`, `*`, `floordiv`, `ceildiv` and `mod`. As in MLIR, `a - b` is `a + b * -1`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from drylane.ir.attributes import Attribute
from drylane.ir.runtime import building_ir
from drylane.ir.types import DYNAMIC, row_major_strides

Expr: TypeAlias = "int | tuple[Any, ...]"

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": operator.mod,
}


class AffineMap(Attribute):
    __slots__ = ("dimensions", "results", "symbols")

    def __init__(self, dimensions: int, symbols: int, results: Iterable[Expr]) -> None:
        self.dimensions = dimensions
        self.symbols = symbols
        self.results = tuple(results)

    @classmethod
    def selecting(cls, dimensions: int, positions: Iterable[int]) -> AffineMap:
        """The map whose results are the dimensions at `positions`."""
        return cls(dimensions, 0, [("d", position) for position in positions])

    @property
    def inputs(self) -> int:
        return self.dimensions + self.symbols

    @property
    def positions(self) -> tuple[int | None, ...]:
        """For each result, the dimension that it is, or None if it is anything else."""
        return tuple(e[1] if isinstance(e, tuple) and e[0] == "d" else None for e in self.results)

    @property
    def is_identity(self) -> bool:
        return self.positions == tuple(range(self.dimensions)) and not self.symbols

    @property
    @building_ir()
    def text(self) -> str:
        results = ", ".join([spell_expr(result) for result in self.results])
        return f"affine_map<{_spell_inputs(self.dimensions, self.symbols)} -> ({results})>"

    def strides_and_offset(self, shape: Sequence[int]) -> tuple[tuple[int, ...], int] | None:
        if self.is_identity:
            return row_major_strides(shape), 0
        terms: dict[int | None, int] = {}
        if len(self.results) != 1 or not _collect_terms(self.results[0], 1, terms):
            return None
        return tuple(terms.get(d, 0) for d in range(self.dimensions)), terms.get(None, 0)


class IntegerSet(Attribute):
    """Each constraint is an expression with `==` or `>=`, against zero."""

    __slots__ = ("constraints", "dimensions", "symbols")

    def __init__(
        self, dimensions: int, symbols: int, constraints: Iterable[tuple[Expr, str]]
    ) -> None:
        self.dimensions = dimensions
        self.symbols = symbols
        self.constraints = tuple(constraints)

    @property
    def inputs(self) -> int:
        return self.dimensions + self.symbols

    @property
    @building_ir()
    def text(self) -> str:
        rows = ", ".join([f"{spell_expr(e)} {relation} 0" for e, relation in self.constraints])
        return f"affine_set<{_spell_inputs(self.dimensions, self.symbols)} : ({rows})>"


def evaluate(expr: Expr, inputs: Mapping[str, Sequence[Any]]) -> int:
    """`inputs` has the dimensions under `d` and the symbols under `s`."""
    if isinstance(expr, int):
        return expr
    if len(expr) == 2:
        return operator.index(inputs[expr[0]][expr[1]])
    return OPERATORS[expr[0]](evaluate(expr[1], inputs), evaluate(expr[2], inputs))


def uses_dimension(expr: Expr) -> bool:
    if isinstance(expr, int):
        return False
    return bool(expr[0] == "d") if len(expr) == 2 else any(map(uses_dimension, expr[1:]))


def spell_expr(expr: Expr, name: Callable[[str, int], str] = "{}{}".format) -> str:
    """`name` spells a dimension or a symbol, given `d` or `s` and its position."""

    def operand(expr: Expr) -> str:
        text = spell_expr(expr, name)
        return text if isinstance(expr, int) or len(expr) == 2 else f"({text})"

    def term(expr: Expr) -> str:
        is_sum = isinstance(expr, tuple) and expr[0] == "+"
        return operand(expr) if is_sum else spell_expr(expr, name)

    if isinstance(expr, int):
        return str(expr)
    if len(expr) == 2:
        return name(*expr)
    kind, left, right = expr
    if kind != "+":
        return f"{operand(left)} {kind} {operand(right)}"
    if isinstance(right, int) and right < 0:
        return f"{spell_expr(left, name)} - {-right}"
    if isinstance(right, tuple) and right[0] == "*" and right[2] == -1:
        return f"{spell_expr(left, name)} - {term(right[1])}"
    return f"{spell_expr(left, name)} + {term(right)}"


def _spell_inputs(dimensions: int, symbols: int) -> str:
    text = f"({', '.join([f'd{i}' for i in range(dimensions)])})"
    return f"{text}[{', '.join([f's{i}' for i in range(symbols)])}]" if symbols else text


def _collect_terms(expr: Expr, factor: int, terms: dict[int | None, int]) -> bool:
    """Add `factor * expr` to the coefficients by dimension; False if it is not linear in them."""

    def add(key: int | None, amount: int) -> bool:
        before = terms.get(key, 0)
        terms[key] = DYNAMIC if DYNAMIC in (before, amount) else before + amount
        return True

    def scaled(by: Expr) -> int:
        return factor * by if isinstance(by, int) and factor != DYNAMIC else DYNAMIC

    if isinstance(expr, int) or not uses_dimension(expr):
        return add(None, scaled(expr))
    if expr[0] == "d":
        return add(expr[1], factor)
    kind, left, right = expr
    if kind == "+":
        return _collect_terms(left, factor, terms) and _collect_terms(right, factor, terms)
    if uses_dimension(right):
        left, right = right, left
    return kind == "*" and _collect_terms(left, scaled(right), terms)
