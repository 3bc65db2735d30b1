"""What a kernel takes, as plain data: the part of a compile that outlives the IR."""

from __future__ import annotations

import math
import operator
from types import SimpleNamespace
from typing import TYPE_CHECKING

from drylane.support.diagnostics import DrylaneError

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from drylane.ir.affine import Expr
    from drylane.ir.floats import FloatFormat

DEFAULT_WORKGROUP_LIMIT = 256
"""The most threads in a workgroup that a kernel is compiled for, unless it says otherwise."""


class Parameter(SimpleNamespace):
    """One argument of the kernel as the source has it. In a memref's layout, None is `?`."""

    kind: str
    """`memref`, `pointer` or `scalar`. A vector or a struct passed by value is a `scalar` too."""
    type: str
    """The MLIR type."""
    element: str
    """The type of one number in it, such as `f16`; empty for a pointer."""
    element_bits: int
    element_shape: tuple[int, ...]
    """The shape of the vectors that a memref holds, or of a vector that is passed by value.

    A struct or an array counts as a column of its bytes.
    """
    shape: tuple[int | None, ...]
    strides: tuple[int | None, ...]
    offset: int | None
    is_expanded: bool
    """Whether a memref is passed as upstream's descriptor, and not as one pointer."""

    @property
    def slot_count(self) -> int:
        """How many arguments of the compiled kernel it becomes."""
        return 3 + 2 * len(self.shape) if self.is_expanded else 1

    def memref_slots(self, base: int, shape: Sequence[int], strides: Sequence[int]) -> list[int]:
        """Those arguments, for a memref at `base`. A static offset is counted from there."""
        return [base, base, self.offset or 0, *shape, *strides] if self.is_expanded else [base]

    def number_bits(self, value: Any) -> int:
        """The bits of a scalar, or of a vector given as a flat sequence. May raise `ValueError`."""
        if not self.element_shape:
            return self._one_number(value)
        count = math.prod(self.element_shape)
        if not hasattr(value, "__len__") or len(value) != count:
            raise ValueError(f"{count} {'bytes' if self.type.startswith('!') else 'numbers'}")
        length, row_bits = self.element_shape[-1], 8 * row_bytes(self)
        return sum(
            self._one_number(item) << i // length * row_bits + i % length * self.element_bits
            for i, item in enumerate(value)
        )

    def _one_number(self, value: Any) -> int:
        from drylane.ir.floats import FORMATS

        element, bits = self.element, self.element_bits
        if not element:  # only the size is known, as in assembly
            raw = value.tobytes() if hasattr(value, "tobytes") else value
            if isinstance(raw, bytes) and 8 * len(raw) == bits:
                return int.from_bytes(raw, "little")
            element = f"f{bits}" if isinstance(value, float) else "i"
        is_float = element in FORMATS
        try:
            if isinstance(value, str | bytes):
                raise TypeError
            if is_float:
                return self._float_bits(FORMATS[element], float(value))
            number = operator.index(value)
        except (TypeError, OverflowError):
            raise ValueError("a number" if is_float else "an integer") from None
        if not -(1 << bits - 1) <= number < 1 << bits:
            raise ValueError(f"an integer of {bits} bits")
        return number & (1 << bits) - 1

    def _float_bits(self, format: FloatFormat, value: float) -> int:
        bits = format.encode(value)
        stored, top = format.decode(bits), format.decode(format.largest)
        half_step = (top - format.decode(format.largest - 1)) / 2
        if math.isfinite(value):  # some formats saturate, and have no infinity to show it by
            fits = math.isfinite(stored) and abs(value) - top <= half_step
        else:
            fits = repr(stored) == repr(value)
        if not fits:
            raise ValueError(f"a number that fits {self.element}")
        return bits


def row_bytes(parameter: Parameter) -> int:
    """What one number, or one row of a vector, takes in memory: LLVM pads it to a power of two."""
    length = parameter.element_shape[-1] if parameter.element_shape else 1
    return 1 << (-(-length * parameter.element_bits // 8) - 1).bit_length()


class Signature(SimpleNamespace):
    """A kernel's parameters, and what the file says of its launch."""

    name: str
    parameters: tuple[Parameter, ...]
    known_block: tuple[int, ...] | None
    """The workgroup size that the code was compiled for. No other will do."""
    known_grid: tuple[int, ...] | None
    block: tuple[int, ...] | None
    """The workgroup size that the file launches it with."""
    grid: tuple[Expr, ...] | None
    """Likewise the number of workgroups, as affine expressions in which symbol i is argument i."""
    dynamic_lds: int

    def grid_for(self, arguments: Sequence[Any]) -> tuple[int, ...] | None:
        from drylane.ir.affine import evaluate

        try:
            return tuple(evaluate(expr, {"s": arguments}) for expr in self.grid or ()) or None
        except (ZeroDivisionError, TypeError, IndexError):
            raise DrylaneError(
                f"the grid of @{self.name} has no value for these arguments"
            ) from None

    def to_plain(self) -> dict[str, Any]:
        return vars(self) | {"parameters": [vars(parameter) for parameter in self.parameters]}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Signature:
        return cls(**plain | {"parameters": tuple(Parameter(**p) for p in plain["parameters"])})
