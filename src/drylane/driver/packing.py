"""Turns the Python values of `Kernel.pack` into the compiled kernel's arguments."""

import operator
from collections.abc import Sequence
from typing import Any

from drylane.objects.signature import Parameter, Signature
from drylane.support.diagnostics import DrylaneError


def slot_values(signature: Signature, arguments: Sequence[Any]) -> list[int]:
    """Each argument of the compiled kernel as an integer, from those of `Kernel.pack`."""
    if len(arguments) != len(signature.parameters):
        counts = f"{len(signature.parameters)} arguments, but got {len(arguments)}"
        raise DrylaneError(f"kernel @{signature.name} takes {counts}")
    slots: list[int] = []
    for i, (parameter, value) in enumerate(zip(signature.parameters, arguments, strict=True)):
        try:
            if parameter.kind == "scalar":
                slots.append(parameter.number_bits(value))
            else:
                slots += _buffer_slots(parameter, value)
        except ValueError as error:
            what = f"argument {i} of @{signature.name} ({parameter.type})"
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
    if not 0 <= address < 1 << 64:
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
