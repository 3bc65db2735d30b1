"""Turns the Python values of `Kernel.pack` into the compiled kernel's arguments."""

import operator
import re
from collections.abc import Sequence
from math import prod
from typing import Any

from drylane.objects.metadata import Slot
from drylane.objects.signature import Parameter, Signature, row_bytes
from drylane.support.diagnostics import DrylaneError
from drylane.target import Chip
from drylane.target.descriptor import layout_of

_DESCRIPTOR_BYTES = 16
_RESOURCE = "global_buffer", _DESCRIPTOR_BYTES
_BUFFER = re.compile(r"(?:fat_raw_buffer>|buffer_rsrc>|ptr<[78]|, [78])>$")
_ON_CHIP = {"local": "LDS", "region": "GDS", "private": "private memory"}


def pack(signature: Signature, slots: list[Slot], chip: Chip, arguments: Sequence[Any]) -> bytes:
    if len(arguments) != len(signature.parameters):
        counts = f"{len(signature.parameters)} arguments, but got {len(arguments)}"
        raise DrylaneError(f"kernel @{signature.name} takes {counts}")
    packed, rest = bytearray(), iter(slots)
    for i, (parameter, value) in enumerate(zip(signature.parameters, arguments, strict=True)):
        own = [next(rest) for _ in range(parameter.slot_count)]
        what = f"argument {i} of @{signature.name} ({parameter.type})"
        if place := _ON_CHIP.get(own[0].address_space):
            raise DrylaneError(
                f"{what} is in {place}, for which the host has no address",
                notes=[
                    "allocate it in the kernel; gpu.dynamic_shared_memory is sized by the launch"
                ],
            )
        try:
            for slot, number in zip(own, _numbers(parameter, own[0], chip, value), strict=True):
                if not -(1 << 8 * slot.size - 1) <= number < 1 << 8 * slot.size:
                    raise ValueError(f"within what {8 * slot.size} bits can hold")
                packed += bytes(slot.offset - len(packed))
                packed += number.to_bytes(slot.size, "little", signed=number < 0)
        except ValueError as error:
            raise DrylaneError(f"{what} must be {error}, but got {value!r:.80}") from None
    return bytes(packed)


def _numbers(parameter: Parameter, slot: Slot, chip: Chip, value: Any) -> list[int]:
    """The bits of each slot. `slot` is the first."""
    if parameter.kind == "scalar":
        return [parameter.number_bits(value)]
    is_buffer = _BUFFER.search(parameter.type) or (slot.kind, slot.size) == _RESOURCE
    if slot.kind == "by_value" and not is_buffer:  # `byref`: what it points to is in the segment
        return [_from_bytes(value, slot.size)]
    shift = 32 * (slot.size > _DESCRIPTOR_BYTES)  # a fat pointer starts with an offset
    if is_buffer and isinstance(value, bytes):
        base = _from_bytes(value, _DESCRIPTOR_BYTES) << shift
        return parameter.memref_slots(base, *_layout(parameter, None, None))
    base, shape, strides = _describe(parameter, value)
    if parameter.kind == "pointer":
        sizes, steps = shape or [], strides or _dense(shape or [])
    else:
        sizes, steps = _layout(parameter, shape, strides)
    if is_buffer:
        base = _descriptor(chip, base, _extent(parameter, value, sizes, steps)) << shift
    return parameter.memref_slots(base, sizes, steps)


def _from_bytes(value: Any, size: int) -> int:
    try:
        data = memoryview(value).tobytes()
    except TypeError:
        data = None
    if data is None or len(data) != size:
        raise ValueError(f"{size} bytes")
    return int.from_bytes(data, "little")


def _extent(parameter: Parameter, value: Any, sizes: list[int], strides: list[int]) -> int:
    """The bytes from the address to the end of the last element."""
    if parameter.kind == "pointer" and not sizes and not hasattr(value, "data_ptr"):
        raise ValueError("a tensor, (address, [bytes]) or the 16 bytes of a descriptor")
    if min(strides, default=0) < 0:
        raise ValueError("without negative strides, since a buffer starts at its address")
    last = (parameter.offset or 0) + sum((n - 1) * s for n, s in zip(sizes, strides, strict=True))
    count = 0 if 0 in sizes else last + 1
    if parameter.kind == "pointer":
        return count * int(value.element_size() if hasattr(value, "data_ptr") else 1)
    if not parameter.element_shape and 1 < parameter.element_bits < 8:  # packed
        return -(-count * parameter.element_bits // 8)
    return count * prod(parameter.element_shape[:-1]) * row_bytes(parameter)


def _descriptor(chip: Chip, address: int, size: int) -> int:
    """A raw buffer with a range check."""
    layout = layout_of(chip)
    if address > layout.fields.largest("base") or size > layout.max_num_records:
        raise ValueError(f"small enough for a buffer descriptor of {chip.name}")
    return layout.operands.pack(base=address, num_records=size, flags=layout.raw_flags())


def _layout(
    parameter: Parameter, shape: list[int] | None, strides: list[int] | None
) -> tuple[list[int], list[int]]:
    if not parameter.shape:
        return [], []
    sizes = _agreed("shape", parameter.shape, shape)
    if strides is None and None in parameter.strides:
        strides = _dense(sizes)
    elif strides is not None and len(strides) == len(sizes):  # no step is taken along a size of 1
        steps = zip(strides, parameter.strides, sizes, strict=True)
        strides = [given if static is None or size > 1 else static for given, static, size in steps]
    return sizes, _agreed("strides", parameter.strides, strides)


def _dense(sizes: list[int]) -> list[int]:
    return [prod(sizes[i + 1 :]) for i in range(len(sizes))]


def _describe(parameter: Parameter, value: Any) -> tuple[int, list[int] | None, list[int] | None]:
    """The address, and the shape and the strides in elements where they are given."""
    if hasattr(value, "data_ptr"):  # a PyTorch tensor
        is_plain = parameter.shape and not parameter.element_shape and parameter.element_bits >= 8
        size = row_bytes(parameter)
        if is_plain and hasattr(value, "element_size") and value.element_size() != size:
            raise ValueError(f"a tensor with {size} bytes to an element")
        value = value.data_ptr(), value.shape, value.stride()
    address, *layout = value if isinstance(value, tuple) and 1 < len(value) < 4 else (value,)
    try:
        address = operator.index(address)
        shape, strides, *_ = [[*map(operator.index, sizes)] for sizes in layout] + [None, None]
    except TypeError:
        raise ValueError("an address, (address, shape[, strides]) or a tensor") from None
    if not 0 <= address < 1 << 64:
        raise ValueError("an address of 64 bits")
    if min(shape or [0]) < 0:
        raise ValueError("without negative sizes")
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
