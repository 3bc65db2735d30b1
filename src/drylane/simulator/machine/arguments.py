"""The arguments of a kernel of which only the code object's metadata is known."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from drylane.objects.loader import LoadedKernel
from drylane.objects.metadata import Slot
from drylane.objects.signature import Parameter
from drylane.simulator.host.arguments import Pointer, fitted
from drylane.simulator.host.arrays import as_array, described
from drylane.support.diagnostics import DrylaneError, listed

_POINTER_BYTES, _LDS_ALIGNMENT = 8, 16
_MOST_KERNARG_BYTES = 1 << 20
FLOAT_BITS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
_FLOATS = ("half", "float", "double")
_OPENCL_TYPE = re.compile(rf"u?(char|short|int|long|{'|'.join(_FLOATS)})(2|3|4|8|16)?")


def explicit_slots(kernel: LoadedKernel) -> list[Slot]:
    return [slot for slot in kernel.info.arguments if not slot.hidden] if kernel.info else []


def kernarg_bytes(kernel: LoadedKernel, slots: Sequence[Slot]) -> int:
    stated = kernel.descriptor.kernarg_size, kernel.info.kernarg_size if kernel.info else 0
    size = max(*stated, *(slot.offset + slot.size for slot in slots))
    if (most := max(size, sum(slot.size for slot in slots))) > _MOST_KERNARG_BYTES:
        raise DrylaneError(f"the kernel's arguments take {most} bytes, which no runtime allows")
    return size


def _is_array(value: Any) -> bool:
    """An array of rank 0, or of structs, is a value."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0 and not value.dtype.fields
    return hasattr(value, "__dlpack__") and not isinstance(value, np.generic)


class BoundArguments:
    """`layout` has the hidden arguments too. `lds` is what OpenCL's `__local` pointers add.

    `parameters` tell which values are floats, where more than the metadata is known.
    """

    def __init__(
        self,
        kernel: LoadedKernel,
        values: Sequence[Any],
        names: Sequence[str] = (),
        parameters: Sequence[Parameter] = (),
    ) -> None:
        self.layout = kernel.info.arguments if kernel.info else _laid_out(values)
        kernarg_bytes(kernel, self.layout)  # before a value is widened to its slot
        self.slots: list[Pointer | bytes] = []
        self.lds = 0
        self._fixed_lds = kernel.descriptor.group_segment_fixed_size
        explicit = [slot for slot in self.layout if not slot.hidden]
        if len(values) != len(explicit):
            count = f"{len(explicit)} argument{'s' * (len(explicit) != 1)}"
            notes = [f"they are {listed(map(spelled, explicit))}"] if explicit else []
            raise DrylaneError(
                f"kernel {kernel.name} takes {count}, but got {len(values)}", notes=notes
            )
        for number, (slot, value) in enumerate(zip(explicit, values, strict=True)):
            name = names[number] if number < len(names) else slot.name
            label = f"argument {number}" + (f" ({name})" if name else "")
            try:
                typed = _typed(value, parameters[number]) if number < len(parameters) else value
                self.slots.append(self._bound(slot, typed, label))
            except ValueError as error:
                message = f"{label} of {kernel.name} must be {error}, but got {described(value)}"
                raise DrylaneError(message) from None

    def _bound(self, slot: Slot, value: Any, label: str) -> Pointer | bytes:
        if slot.kind == "dynamic_shared_pointer" or slot.address_space == "local":
            if not isinstance(value, int | np.integer) or not 0 <= value < 1 << 30:
                raise ValueError("the number of bytes of LDS that it points to")
            start = self._fixed_lds + self.lds
            start += -start % _LDS_ALIGNMENT
            self.lds = start + int(value) - self._fixed_lds
            return fitted(start, slot.size)
        if slot.kind != "by_value" and isinstance(value, np.ndarray) and value.dtype != np.uint64:
            return Pointer(label, as_array(value))
        if slot.size == _POINTER_BYTES and _is_array(value):
            return Pointer(label, as_array(value))
        if slot.kind != "by_value" and not isinstance(value, int | np.integer | np.ndarray | None):
            raise ValueError("an array, an address, or None")
        if slot.kind == "by_value" and (typed := _OPENCL_TYPE.fullmatch(slot.type_name)):
            return _of_type(value, typed[1] in _FLOATS, int(typed[2] or 1), slot)
        return fitted(0 if value is None else value, slot.size)


def _typed(value: Any, parameter: Parameter) -> Any:
    """By its size alone, 2 would be an integer."""
    if (
        parameter.element in FLOAT_BITS
        and parameter.kind == "scalar"
        and isinstance(value, int | float)
    ):
        return parameter.number_bits(value).to_bytes(FLOAT_BITS[parameter.element] // 8, "little")
    return value


def _of_type(value: Any, is_float: bool, count: int, slot: Slot) -> bytes:
    """Where the type is known, 2 may be a float, and a vector a sequence."""
    room = 4 if count == 3 else count
    numbers = value if isinstance(value, list | tuple) else [value]
    try:
        if len(numbers) != count or not all(isinstance(each, int | float) for each in numbers):
            return fitted(0 if value is None else value, slot.size)
        if not is_float and any(isinstance(each, float) for each in numbers):
            raise ValueError
        parts = (fitted(float(each) if is_float else each, slot.size // room) for each in numbers)
        return b"".join(parts).ljust(slot.size, b"\0")
    except (ValueError, OverflowError):
        raise ValueError(f"a value of type {slot.type_name}") from None


def spelled(slot: Slot) -> str:
    kind = f"{slot.size} bytes" if slot.kind == "by_value" else "a pointer"
    return f"{slot.name} ({kind})" if slot.name else kind


def _laid_out(values: Sequence[Any]) -> list[Slot]:
    """Without metadata: as a C struct of them, in which a Python number has 32 bits."""
    slots, end = [], 0
    for value in values:
        if value is None or _is_array(value):
            size = _POINTER_BYTES
        else:
            size = len(value) if isinstance(value, bytes) else getattr(value, "nbytes", 4)
        end += -end % max(1, min(size & -size, _POINTER_BYTES))
        slots.append(Slot(name="", offset=end, size=size, kind="by_value", address_space=""))
        end += size
    return slots
