"""What a kernel takes, as plain data, and how Python values become its arguments' bytes."""

from __future__ import annotations

import operator

from drylane.diagnostics import DrylaneError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from drylane.ir.affine import Expr

DEFAULT_WORKGROUP_LIMIT = 256
"""The most threads in a workgroup that a kernel is compiled for, unless it says otherwise."""
_POINTER_BYTES = 8


class _Plain:
    __slots__: tuple[str, ...] = ()

    def __init__(self, **fields: Any) -> None:
        for name in self.__slots__:
            setattr(self, name, fields[name])

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.fields() == other.fields()

    def __repr__(self) -> str:
        fields = ", ".join([f"{name}={value!r}" for name, value in self.fields().items()])
        return f"{type(self).__name__}({fields})"


class Parameter(_Plain):
    """One argument of the kernel as the source has it. In a memref's layout, None is `?`."""

    __slots__ = (
        "element",
        "element_bits",
        "element_shape",
        "is_expanded",
        "kind",
        "offset",
        "shape",
        "strides",
        "type",
    )

    kind: str
    """`memref`, `pointer` or `scalar`. A vector that is passed by value is a `scalar` too."""
    type: str
    """The MLIR type."""
    element: str
    """The type of one number in it, such as `f16`; empty for a pointer."""
    element_bits: int
    element_shape: tuple[int, ...]
    """The shape of the vectors that a memref holds, or of a vector that is passed by value."""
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
        count = 1
        for size in self.element_shape:
            count *= size
        if not hasattr(value, "__len__") or len(value) != count:
            raise ValueError(f"{count} numbers")
        return sum(self._one_number(item) << i * self.element_bits for i, item in enumerate(value))

    def _one_number(self, value: Any) -> int:
        from drylane.ir.floats import FORMATS

        is_float, bits = self.element in FORMATS, self.element_bits
        try:
            if isinstance(value, str | bytes):
                raise TypeError
            if is_float:
                return FORMATS[self.element].encode(float(value))
            number = operator.index(value)
        except (TypeError, OverflowError):
            raise ValueError("a number" if is_float else "an integer") from None
        if not -(1 << bits - 1) <= number < 1 << bits:
            raise ValueError(f"an integer of {bits} bits")
        return number & (1 << bits) - 1


class Signature(_Plain):
    """A kernel's parameters, and what the file says of its launch."""

    __slots__ = ("block", "dynamic_lds", "grid", "known_block", "known_grid", "name", "parameters")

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
        return self.fields() | {"parameters": [parameter.fields() for parameter in self.parameters]}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Signature:
        return cls(**plain | {"parameters": tuple(Parameter(**p) for p in plain["parameters"])})

    def slot_values(self, arguments: Sequence[Any]) -> list[int]:
        """Each argument of the compiled kernel as an integer, from those of `Kernel.pack`."""
        if len(arguments) != len(self.parameters):
            counts = f"{len(self.parameters)} arguments, but got {len(arguments)}"
            raise DrylaneError(f"kernel @{self.name} takes {counts}")
        slots: list[int] = []
        for i, (parameter, value) in enumerate(zip(self.parameters, arguments, strict=True)):
            try:
                if parameter.kind == "scalar":
                    slots.append(parameter.number_bits(value))
                else:
                    slots += _buffer_slots(parameter, value)
            except ValueError as error:
                what = f"argument {i} of @{self.name} ({parameter.type})"
                raise DrylaneError(f"{what} must be {error}, but got {value!r:.80}") from None
        return slots


def _buffer_slots(parameter: Parameter, value: Any) -> list[int]:
    address, shape, strides = _describe(value)
    if parameter.kind == "pointer" or not parameter.shape:
        return parameter.memref_slots(address, (), ())
    sizes = _agreed("shape", parameter.shape, shape)
    if strides is None and None in parameter.strides:
        strides = [1]
        for size in reversed(sizes[1:]):
            strides.insert(0, strides[0] * size)
    elif strides is not None and len(strides) == len(sizes):  # no step is taken along a size of 1
        steps = zip(strides, parameter.strides, sizes, strict=True)
        strides = [given if static is None or size > 1 else static for given, static, size in steps]
    return parameter.memref_slots(address, sizes, _agreed("strides", parameter.strides, strides))


def _describe(value: Any) -> tuple[int, Sequence[int] | None, Sequence[int] | None]:
    """The address, and the shape and the strides in elements where they are given."""
    if hasattr(value, "data_ptr"):  # a PyTorch tensor
        value = value.data_ptr(), value.shape, value.stride()
    address, *layout = value if isinstance(value, tuple) and 1 < len(value) < 4 else (value,)
    try:
        address = operator.index(address)
        shape, strides, *_ = [[*map(operator.index, sizes)] for sizes in layout] + [None, None]
    except TypeError:
        raise ValueError("an address, (address, shape[, strides]) or a tensor") from None
    if not 0 <= address < 1 << 8 * _POINTER_BYTES:
        raise ValueError("an address of 64 bits")
    return address, shape, strides


def _agreed(what: str, static: Sequence[int | None], given: Sequence[int] | None) -> list[int]:
    if given is None:
        if None in static:
            raise ValueError(f"given with its {what}, as (address, shape[, strides])")
        return [size for size in static if size is not None]
    pairs = zip(static, given, strict=False)
    if len(static) != len(given) or any(known not in (None, size) for known, size in pairs):
        raise ValueError(f"of {what} [{', '.join('?' if n is None else str(n) for n in static)}]")
    return list(given)
