"""Lowered values with Python's operators, so that numerical code reads like its formulas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from drylane.ir.core import Value
from drylane.ir.types import F32, I1, I32, FloatType, Type, integer
from drylane.lowering.builder import Builder

Operand: TypeAlias = "Expr | float"
"""A Python number takes the type of the expression that it meets."""


class Expr:
    """A scalar or a row. Integers compare as signed, and `>>` shifts in zeros.

    Floats compare as ordered, so `~(x < y)` differs from `x >= y` by holding for NaN.
    """

    __slots__ = ("b", "value")

    def __init__(self, b: Builder, value: Value) -> None:
        self.b = b
        self.value = value

    @property
    def element(self) -> Type:
        return self.value.type.element

    def lift(self, other: Operand) -> Expr:
        if isinstance(other, Expr):
            return other
        return Expr(self.b, self.b.const(self.value.type, other))

    def op(self, name: str, *others: Operand, **props: Any) -> Expr:
        """`llvm.NAME` of this expression and the others, with a result of its type."""
        operands = [self.value, *[self.lift(other).value for other in others]]
        return Expr(self.b, self.b.emit(f"llvm.{name}", operands, self.value.type, **props))

    def _binary(self, of_integers: str, of_floats: str, other: Operand) -> Expr:
        if self.element.is_float:
            return self.op(of_floats, other)
        return Expr(
            self.b, self.b.binary(f"llvm.{of_integers}", self.value, self.lift(other).value)
        )

    def _compare(self, of_integers: str, of_floats: str, other: Operand) -> Expr:
        b, operands = self.b, (self.value, self.lift(other).value)
        if not self.element.is_float:
            return Expr(b, b.icmp(of_integers, *operands))
        type = self.value.type.with_element(I1)
        return Expr(b, b.emit("llvm.fcmp", operands, type, predicate=of_floats))

    # Arithmetic

    def __add__(self, other: Operand) -> Expr:
        return self._binary("add", "fadd", other)

    def __sub__(self, other: Operand) -> Expr:
        return self._binary("sub", "fsub", other)

    def __rsub__(self, other: float) -> Expr:
        return self.lift(other) - self

    def __mul__(self, other: Operand) -> Expr:
        return self._binary("mul", "fmul", other)

    def __truediv__(self, other: Operand) -> Expr:
        return self.op("fdiv", other)

    def __neg__(self) -> Expr:
        return self.op("fneg") if self.element.is_float else 0 - self

    def __abs__(self) -> Expr:
        return self.op("intr.fabs")

    def min(self, other: Operand) -> Expr:
        """Of floats, the one that is not NaN."""
        return self._binary("intr.smin", "intr.minnum", other)

    def max(self, other: Operand) -> Expr:
        return self._binary("intr.smax", "intr.maxnum", other)

    def clamp(self, low: float, high: float) -> Expr:
        """NaN gives `low`."""
        return self.max(low).min(high)

    def fma(self, factor: Operand, addend: Operand) -> Expr:
        return self.op("intr.fma", factor, addend)

    def polynomial(self, coefficients: Sequence[float]) -> Expr:
        """By Horner's rule; the constant coefficient comes first."""
        result = self.lift(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            result = result.fma(self, coefficient)
        return result

    def rounded(self) -> Expr:
        return self.op("intr.roundeven")

    def ldexp(self, exponent: Expr) -> Expr:
        """By the element, since the op takes no vector of exponents."""
        b = self.b

        def scaled(x: Value, power: Value) -> Value:
            return b.emit("llvm.intr.ldexp", (x, power), x.type)

        return Expr(b, b.per_element(scaled, self.value, exponent.value))

    def with_sign_of(self, other: Expr) -> Expr:
        return self.op("intr.copysign", other)

    # Bits

    def __and__(self, other: Operand) -> Expr:
        return self._binary("and", "", other)

    def __or__(self, other: Operand) -> Expr:
        return self._binary("or", "", other)

    def __xor__(self, other: Operand) -> Expr:
        return self._binary("xor", "", other)

    def __invert__(self) -> Expr:
        return self ^ -1

    def __lshift__(self, other: Operand) -> Expr:
        return self._binary("shl", "", other)

    def __rshift__(self, other: Operand) -> Expr:
        return self._binary("lshr", "", other)

    def shift_signed(self, other: Operand) -> Expr:
        return self._binary("ashr", "", other)

    # Conditions

    def __lt__(self, other: Operand) -> Expr:
        return self._compare("slt", "olt", other)

    def __gt__(self, other: Operand) -> Expr:
        return self._compare("sgt", "ogt", other)

    def __ge__(self, other: Operand) -> Expr:
        return self._compare("sge", "oge", other)

    def equals(self, other: Operand) -> Expr:
        return self._compare("eq", "oeq", other)

    def differs(self, other: Operand) -> Expr:
        return self._compare("ne", "one", other)

    def is_nan(self, *other: Expr) -> Expr:
        """Whether this is NaN, or the other if one is given."""
        return self._compare("", "uno", other[0] if other else self)

    def where(self, condition: Expr, other: Operand) -> Expr:
        """`other` where the condition holds, and this elsewhere."""
        return Expr(self.b, self.b.select(condition.value, self.lift(other).value, self.value))

    def __bool__(self) -> bool:
        raise TypeError("an expression has no value until the kernel runs; use `where`")

    # Casts

    @property
    def bits(self) -> Expr:
        return self.viewed_as(integer(self.element.width))

    def viewed_as(self, element: Type) -> Expr:
        return Expr(self.b, self.b.bitcast(self.value, self.value.type.with_element(element)))

    def resized(self, element: Type, signed: bool = False) -> Expr:
        return Expr(
            self.b, self.b.resize(self.value, self.value.type.with_element(element), signed)
        )

    def to_float(self, element: FloatType = F32, signed: bool = True) -> Expr:
        return self.cast("sitofp" if signed else "uitofp", element)

    def to_integer(self) -> Expr:
        return self.cast("fptosi", I32)

    def cast(self, name: str, element: Type) -> Expr:
        type = self.value.type.with_element(element)
        return Expr(self.b, self.b.cast(f"llvm.{name}", self.value, type))
