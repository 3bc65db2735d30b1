"""Typed values. Each is a scalar, or a vector of `width` lanes; the two mix as in NumPy.

Nothing here is undefined: a shift takes its count modulo the width, as the GPU does, and a float
that becomes an integer saturates. Only a division by zero is left to the caller.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import ClassVar, Self, TypeVar

from drylane.simulator.machine.jit.text import current, do, emit

V = TypeVar("V", bound="Value")
N = TypeVar("N", bound="Number")


class Value:
    __slots__ = ("ref", "width")
    bits: ClassVar[int]
    element: ClassVar[str]

    def __init__(self, constant: float) -> None:
        self.ref = self._literal(constant)
        self.width = 0

    @classmethod
    def _literal(cls, constant: float) -> str:
        return str(int(constant) % (1 << cls.bits))

    @classmethod
    def named(cls, ref: str, width: int = 0) -> Self:
        value = cls.__new__(cls)
        value.ref, value.width = ref, width
        return value

    @classmethod
    def of(cls, value: Self | float) -> Self:
        if isinstance(value, cls):
            return value
        if isinstance(value, Value):
            raise TypeError(f"expected {cls.__name__}, but got {type(value).__name__}")
        return cls(value)

    @classmethod
    def vector(cls, constants: Sequence[float]) -> Self:
        listed = ", ".join(f"{cls.element} {cls._literal(constant)}" for constant in constants)
        return cls.named(f"<{listed}>", len(constants))

    @classmethod
    def spelled(cls, width: int) -> str:
        return f"<{width} x {cls.element}>" if width else cls.element

    @property
    def typed(self) -> str:
        return f"{self.spelled(self.width)} {self.ref}"

    def __bool__(self) -> bool:
        raise TypeError("a native value is not known while tracing: use `when` or `select`")

    def splat(self, width: int) -> Self:
        if self.width == width:
            return self
        if self.width:
            raise TypeError(f"a vector of {self.width} meets one of {width}")
        if not self.ref.startswith("%"):
            return self.named(f"splat ({self.typed})", width)
        one = emit(f"insertelement {self.spelled(1)} poison, {self.typed}, i32 0")
        return self.named(one, 1).shuffle([0] * width)

    def view(self, kind: type[V]) -> V:
        """The same bits as another type. In a vector, the count of lanes follows from the sizes."""
        width = (self.width or 1) * self.bits // kind.bits
        width = 0 if width == 1 and not self.width else width
        if self.element == kind.element:
            return kind.named(self.ref, width)
        return kind.named(emit(f"bitcast {self.typed} to {kind.spelled(width)}"), width)

    def lane(self, index: Int | int) -> Self:
        at = f"i32 {index}" if isinstance(index, int) else (index & self.width - 1).typed
        return self.named(emit(f"extractelement {self.typed}, {at}"))

    def with_lane(self, index: int, value: Self) -> Self:
        text = f"insertelement {self.typed}, {value.typed}, i32 {index}"
        return self.named(emit(text), self.width)

    def shuffle(self, indices: Sequence[int], other: Self | None = None) -> Self:
        """The lanes of `other` follow those of this one."""
        second = other.typed if other is not None else f"{self.spelled(self.width)} poison"
        text = f"shufflevector {self.typed}, {second}, {U32.vector(indices).typed}"
        return self.named(emit(text), len(indices))

    def _with(self, other: Self | float) -> tuple[Self, Self]:
        other = self.of(other)
        width = self.width or other.width
        return self.splat(width), other.splat(width)

    def _binary(self, operation: str, other: Self | float) -> Self:
        left, right = self._with(other)
        return self.named(emit(f"{operation} {left.typed}, {right.ref}"), left.width)

    def _compare(self, test: str, other: Self | float) -> Bool:
        left, right = self._with(other)
        return Bool.named(emit(f"{test} {left.typed}, {right.ref}"), left.width)

    def _cast(self, operation: str, kind: type[V]) -> V:
        text = f"{operation} {self.typed} to {kind.spelled(self.width)}"
        return kind.named(emit(text), self.width)

    def intrinsic(self, name: str, *others: Self | float, flags: str = "") -> Self:
        """`llvm.NAME` where the operands and the result have one type."""
        values = [self, *map(self.of, others)]
        width = max(value.width for value in values)
        arguments = [value.splat(width).typed for value in values] + ([flags] if flags else [])
        return self.named(call(f"llvm.{name}", self.spelled(width), arguments), width)

    def reduced(self, operation: str) -> Self:
        """`llvm.vector.reduce.OPERATION` of the lanes."""
        return self.named(call(f"llvm.vector.reduce.{operation}", self.element, [self.typed]))


def call(name: str, result: str, arguments: Sequence[str]) -> str:
    """Each argument is a type and a value. LLVM declares its own intrinsics by their calls."""
    text = f"call {result} @{name}({', '.join(arguments)})"
    if not name.startswith("llvm."):
        types = ", ".join(argument.rpartition(" ")[0] for argument in arguments)
        current().declarations[name] = f"declare {result} @{name}({types})"
    if result != "void":
        return emit(text)
    do(text)
    return ""


class Bool(Value):
    __slots__ = ()
    bits, element = 1, "i1"

    def __and__(self, other: Bool | bool) -> Bool:
        return self._binary("and", other)

    def __or__(self, other: Bool | bool) -> Bool:
        return self._binary("or", other)

    def __xor__(self, other: Bool | bool) -> Bool:
        return self._binary("xor", other)

    def __invert__(self) -> Bool:
        return self ^ True

    def to(self, kind: type[N]) -> N:
        return self._cast("uitofp" if issubclass(kind, Float) else "zext", kind)

    def mask(self) -> U64:
        """A bit for each lane."""
        packed = emit(f"bitcast {self.typed} to i{self.width}")
        return U64.named(
            packed if self.width == 64 else emit(f"zext i{self.width} {packed} to i64")
        )

    def any(self) -> Bool:
        return self.reduced("or") if self.width else self

    def all(self) -> Bool:
        return self.reduced("and") if self.width else self


class Number(Value):
    __slots__ = ()
    _operations: ClassVar[tuple[str, str, str]]
    _tests: ClassVar[tuple[str, str, str, str]]

    def __add__(self, other: Self | float) -> Self:
        return self._binary(self._operations[0], other)

    def __sub__(self, other: Self | float) -> Self:
        return self._binary(self._operations[1], other)

    def __rsub__(self, other: float) -> Self:
        return self.of(other) - self

    def __mul__(self, other: Self | float) -> Self:
        return self._binary(self._operations[2], other)

    def __radd__(self, other: float) -> Self:
        return self + other

    def __rmul__(self, other: float) -> Self:
        return self * other

    def __eq__(self, other: Self | float) -> Bool:  # type: ignore[override]
        return self._compare(self._tests[0], other)

    def __ne__(self, other: Self | float) -> Bool:  # type: ignore[override]
        """True of a NaN."""
        return self._compare(self._tests[1], other)

    def __lt__(self, other: Self | float) -> Bool:
        return self._compare(self._tests[2], other)

    def __le__(self, other: Self | float) -> Bool:
        return self._compare(self._tests[3], other)

    def __gt__(self, other: Self | float) -> Bool:
        return self.of(other) < self

    def __ge__(self, other: Self | float) -> Bool:
        return self.of(other) <= self

    def to(self, kind: type[N]) -> N:
        """The same value as another type: an integer wraps, and a float rounds."""
        raise NotImplementedError


class Int(Number):
    __slots__ = ()
    signed: ClassVar[bool] = False
    _operations = "add", "sub", "mul"
    _tests = "icmp eq", "icmp ne", "icmp ult", "icmp ule"

    @classmethod
    def limits(cls) -> tuple[int, int]:
        low = -(1 << cls.bits - 1) if cls.signed else 0
        return low, low + (1 << cls.bits) - 1

    def __and__(self, other: Self | int) -> Self:
        return self._binary("and", other)

    def __or__(self, other: Self | int) -> Self:
        return self._binary("or", other)

    def __xor__(self, other: Self | int) -> Self:
        return self._binary("xor", other)

    def __invert__(self) -> Self:
        return self ^ -1

    def __neg__(self) -> Self:
        return 0 - self

    def __abs__(self) -> Self:
        return self.intrinsic("abs", flags="i1 false")

    def __floordiv__(self, other: Self | int) -> Self:
        """Toward zero."""
        return self._binary("sdiv" if self.signed else "udiv", other)

    def __mod__(self, other: Self | int) -> Self:
        return self._binary("srem" if self.signed else "urem", other)

    def _count(self, count: Int | int) -> Self | int:
        if isinstance(count, int):
            return count % self.bits
        return count.to(type(self)) & self.bits - 1

    def __lshift__(self, count: Int | int) -> Self:
        return self._binary("shl", self._count(count))

    def __rshift__(self, count: Int | int) -> Self:
        return self._binary("ashr" if self.signed else "lshr", self._count(count))

    def field(self, low: int, width: int = 1) -> Self:
        return self >> low & (1 << width) - 1

    def bit(self, place: Int | int) -> Bool:
        return (self >> place & 1) != 0

    def count_ones(self) -> Self:
        return self.intrinsic("ctpop")

    def leading_zeros(self) -> Self:
        return self.intrinsic("ctlz", flags="i1 false")

    def trailing_zeros(self) -> Self:
        return self.intrinsic("cttz", flags="i1 false")

    def to(self, kind: type[N]) -> N:
        if issubclass(kind, Float):
            return self._cast("sitofp" if self.signed else "uitofp", kind)
        if kind.bits == self.bits:
            return self.view(kind)
        wider = "sext" if self.signed else "zext"
        return self._cast("trunc" if kind.bits < self.bits else wider, kind)


class Signed(Int):
    __slots__ = ()
    signed = True
    _tests = "icmp eq", "icmp ne", "icmp slt", "icmp sle"


class Float(Number):
    """IEEE arithmetic with subnormals, rounded to nearest."""

    __slots__ = ()
    fraction_bits: ClassVar[int]
    _format: ClassVar[str]
    _operations = "fadd", "fsub", "fmul"
    _tests = "fcmp oeq", "fcmp une", "fcmp olt", "fcmp ole"

    @classmethod
    def _literal(cls, constant: float) -> str:
        (rounded,) = struct.unpack(cls._format, struct.pack(cls._format, constant))
        return "0x" + struct.pack(">d", rounded).hex()

    def __truediv__(self, other: Self | float) -> Self:
        return self._binary("fdiv", other)

    def __rtruediv__(self, other: float) -> Self:
        return self.of(other) / self

    def __neg__(self) -> Self:
        return self.named(emit(f"fneg {self.typed}"), self.width)

    def __abs__(self) -> Self:
        return self.intrinsic("fabs")

    def is_nan(self) -> Bool:
        return self._compare("fcmp uno", self)

    def to(self, kind: type[N]) -> N:
        """To an integer it rounds toward zero and saturates, and NaN gives 0."""
        if issubclass(kind, Int):
            return self._saturated(kind)
        if kind.bits == self.bits:
            return self.view(kind)
        if self.bits == 64 and kind.bits == 16:  # few hosts have an instruction for it
            return self.view(F64).rounded_to_odd().to(kind)
        return self._cast("fptrunc" if kind.bits < self.bits else "fpext", kind)

    def _saturated(self, kind: type[I]) -> I:
        # LLVM's own saturating conversion takes the lanes one at a time.
        value = self.to(F32) if self.bits < 32 else self
        low, high = kind.limits()
        below, above = value <= low, value >= high + 1
        inside = select(below | above | value.is_nan(), 0, value)
        exact = inside._cast("fptosi" if kind.signed else "fptoui", kind)
        return select(below, low, select(above, high, exact))


I = TypeVar("I", bound=Int)  # noqa: E741


class U8(Int):
    bits, element = 8, "i8"


class U16(Int):
    bits, element = 16, "i16"


class U32(Int):
    bits, element = 32, "i32"


class U64(Int):
    bits, element = 64, "i64"


class I8(Signed):
    bits, element = 8, "i8"


class I16(Signed):
    bits, element = 16, "i16"


class I32(Signed):
    bits, element = 32, "i32"


class I64(Signed):
    bits, element = 64, "i64"


class F16(Float):
    bits, element, fraction_bits, _format = 16, "half", 10, "e"


class F32(Float):
    bits, element, fraction_bits, _format = 32, "float", 23, "f"


class F64(Float):
    bits, element, fraction_bits, _format = 64, "double", 52, "d"

    def rounded_to_odd(self) -> F32:
        """An f32 that rounds to any narrower format as this value would."""
        near = self.to(F32)
        back = near.to(F64)
        toward_zero = near.view(U32) - (abs(back) > abs(self)).to(U32)
        is_exact = (back == self) | self.is_nan()
        return select(is_exact, near, (toward_zero | 1).view(F32))


UNSIGNED: dict[int, type[Int]] = {8: U8, 16: U16, 32: U32, 64: U64}


def select(condition: Bool, chosen: V | float, other: V | float) -> V:
    """One of the two must be a native value, which gives the type."""
    example = chosen if isinstance(chosen, Value) else other
    if not isinstance(example, Value):
        raise TypeError("select needs a native value")
    first, second = example.of(chosen), example.of(other)
    width = condition.width or first.width or second.width
    text = f"select {condition.typed}, {first.splat(width).typed}, {second.splat(width).typed}"
    return example.named(emit(text), width)


def blended(condition: Bool, new: U32, old: U32) -> U32:
    """A `select` for storing over `old`, which LLVM would make a masked store.

    With AVX2 alone that takes AMD's processors eight times as long.
    """
    return select(condition, new, old).view(F32).intrinsic("arithmetic.fence").view(U32)


def minimum(a: I, b: I | int) -> I:
    return a.intrinsic("smin" if a.signed else "umin", b)


def maximum(a: I, b: I | int) -> I:
    return a.intrinsic("smax" if a.signed else "umax", b)


def concatenated(parts: Sequence[V]) -> V:
    """Vectors of one width, and a power of two of them."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    low, high = concatenated(parts[:half]), concatenated(parts[half:])
    return low.shuffle(range(2 * low.width), high)


def bits_of(mask: U64, width: int) -> Bool:
    """The lowest `width` bits, each as a lane."""
    if width == current().chunk == 8:  # without mask registers, this form is the quick one
        return (mask.to(U32) & U32.vector([1 << lane for lane in range(width)])) != 0
    low = mask.ref if width == 64 else emit(f"trunc {mask.typed} to i{width}")
    return Bool.named(emit(f"bitcast i{width} {low} to {Bool.spelled(width)}"), width)
