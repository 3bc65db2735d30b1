"""Finds the remainders in an affine sum, which MLIR's simplifier leaves as `x - x floordiv c * c`.

LLVM sees through that only if nothing is added in between. Otherwise it cannot tell that the sum is
small and not negative, and computes every address that depends on it in 64 bits.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from drylane.ir.affine import Expr


@lru_cache(1024)
def with_remainders(expr: Expr) -> Expr:
    """An equal expression. Only the outermost sum is searched."""
    terms = _terms(expr)
    found = False
    for term in [term for term in terms if term != 1 and term[0] == "floordiv"]:
        _, dividend, divisor = term
        if not _is_power_of_two(divisor) or terms[term] % divisor:
            continue
        factor = -terms[term] // divisor
        if factor == 1 and not isinstance(dividend, int) and len(dividend) == 2:
            continue  # a lane's row in a tile; as a remainder it costs tall tiles many registers
        parts = {part: count * factor for part, count in _terms(dividend).items()}
        if factor and all(terms.get(part) == count for part, count in parts.items() if part != 1):
            for part, count in parts.items():
                terms[part] = terms.get(part, 0) - count
            remainder = ("mod", dividend, divisor)
            terms[term], terms[remainder] = 0, terms.get(remainder, 0) + factor
            found = True
    return _sum(terms) if found else expr


def _is_power_of_two(divisor: Expr) -> bool:
    """Only then is a remainder a mask of bits. Any other costs a division of its own."""
    return isinstance(divisor, int) and divisor > 0 and not divisor & divisor - 1


def _terms(expr: Expr) -> dict[Any, int]:
    """The coefficient of each term. The constant is that of 1."""
    terms: dict[Any, int] = {}
    pending: list[tuple[Any, int]] = [(expr, 1)]
    while pending:
        term, factor = pending.pop()
        if term.__class__ is int:
            terms[1] = terms.get(1, 0) + term * factor
        elif term[0] == "+":
            pending += (term[2], factor), (term[1], factor)
        elif term[0] == "*" and term[2].__class__ is int:
            pending.append((term[1], factor * term[2]))
        else:
            terms[term] = terms.get(term, 0) + factor
    return terms


def _sum(terms: dict[Any, int]) -> Expr:
    constant = terms.pop(1, 0)
    total: Any = None
    for term, factor in terms.items():
        if factor:
            product = term if factor == 1 else ("*", term, factor)
            total = product if total is None else ("+", total, product)
    if total is None:
        return constant
    return ("+", total, constant) if constant else total
