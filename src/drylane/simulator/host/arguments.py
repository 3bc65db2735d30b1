"""From the caller's arrays and numbers to the arguments of the lowered kernel."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import prod
from typing import Any, NamedTuple

import numpy as np

from drylane.objects.signature import Parameter, Signature, row_bytes
from drylane.simulator.host.arrays import Array, as_array, described, overlap, spell_shape
from drylane.simulator.host.bits import UNSIGNED, regrouped, signed
from drylane.simulator.host.elements import dtypes_for, takes_any_array
from drylane.support.diagnostics import DrylaneError, listed


class Pointer(NamedTuple):
    """An argument that points `offset` bytes after element 0 of an array."""

    label: str
    array: Array
    offset: int = 0


class Binding:
    """`slots` go to the kernel. An array that had to be copied is updated by `write_back`."""

    def __init__(self, signature: Signature, arguments: Sequence[Any], labels: list[str]) -> None:
        self.slots: list[Pointer | bytes] = []
        self.notes: list[str] = []
        self._copies: list[Callable[[], None]] = []
        self._bound: list[tuple[str, Array, Array]] = []
        """The label, the caller's array, and that or its copy."""
        parameters = signature.parameters
        if len(arguments) != len(parameters):
            counts = f"{len(parameters)} argument{'s' * (len(parameters) != 1)}"
            notes = [f"they are {listed(p.type for p in parameters)}"] if parameters else []
            message = f"kernel @{signature.name} takes {counts}, but got {len(arguments)}"
            raise DrylaneError(message, notes=notes)
        for number, (parameter, value) in enumerate(zip(parameters, arguments, strict=True)):
            try:
                if parameter.kind == "scalar":
                    self.slots.append(_scalar(parameter, value))
                else:
                    self._bind(labels[number], parameter, as_array(value))
            except ValueError as error:
                what = f"argument {number} of @{signature.name} ({parameter.type})"
                raise DrylaneError(f"{what} must be {error}, but got {described(value)}") from None

    def write_back(self) -> None:
        for copy in reversed(self._copies):  # one may be the copy of a copy
            copy()

    def _bind(self, label: str, parameter: Parameter, given: Array) -> None:
        sizes: Sequence[int] = ()
        strides: Sequence[int] = ()
        array, pitch = given, _pitch_bits(parameter)
        if takes_any_array(parameter):
            if not given.flags.forc:
                raise ValueError("a contiguous array")
            _check_pointee(parameter, given)
        elif pitch % 8:
            array, sizes = self._packed_elements(parameter, given)
            strides = _filled(parameter.strides, sizes)
        else:
            if parameter.element_shape and parameter.element_bits != _item_bits(parameter):
                array = self._packed_vectors(parameter, given)
            else:
                _check(parameter, given)
            sizes = array.shape[: len(parameter.shape)]
            array, strides = self._laid_out(label, parameter, array)
        base = -((parameter.offset or 0) * pitch // 8)  # the kernel adds the offset again
        pointer = Pointer(label, self._shared(label, given, array), base)
        self.slots += [pointer, pointer] if parameter.is_expanded else [pointer]
        numbers = parameter.memref_slots(0, sizes, strides)[2:]
        self.slots += [number.to_bytes(8, "little", signed=True) for number in numbers]

    def _shared(self, label: str, given: Array, used: Array) -> Array:
        """Arguments that are one array get one copy. Any other overlap a copy would lose."""
        for other_label, other, other_used in self._bound:
            if (used is given and other_used is other) or not overlap(given, other):
                continue
            if given.__array_interface__ == other.__array_interface__ and (
                (used.shape, used.strides) == (other_used.shape, other_used.strides)
            ):
                used = other_used
            elif given.flags.writeable or other.flags.writeable:
                raise DrylaneError(
                    f"{label} overlaps {other_label}, but one of them is not laid out as its type"
                    " says, and a copy of it would not overlap",
                    notes=["pass separate arrays, or give the memref a strided<[?, ...]> layout"],
                )
        self._bound.append((label, given, used))
        return used

    def _laid_out(self, label: str, parameter: Parameter, array: Array) -> tuple[Array, list[int]]:
        """The array, or a copy that has the strides which the type demands; and those strides."""
        rank, pitch = len(parameter.shape), _pitch_bits(parameter) // 8
        inner = _element_strides(parameter, array.itemsize)
        is_dense = "strided<" not in parameter.type and "affine_map<" not in parameter.type
        fixed = _filled([None] * rank, array.shape[:rank]) if is_dense else parameter.strides
        steps = zip(fixed, array.strides, strict=False)
        strides = [step // pitch if static is None else static for static, step in steps]
        wanted = [stride * pitch for stride in strides] + inner
        sized = zip(array.shape, array.strides, wanted, strict=True)
        if not array.size or all(size == 1 or have == want for size, have, want in sized):
            return array, strides
        strides = _filled(fixed, array.shape[:rank])
        wanted = [stride * pitch for stride in strides] + inner
        reach = [(size - 1) * step for size, step in zip(array.shape, wanted, strict=True)]
        memory = np.zeros(sum(map(abs, reach)) + array.itemsize, np.uint8)
        start = -sum(distance for distance in reach if distance < 0)
        copy: Array = np.ndarray(array.shape, array.dtype, memory, start, wanted)
        copy[...] = array
        self._keep_in_step(array, copy, lambda: copy)
        self.notes.append(
            f"{label} has the strides {spell_shape(array.strides)} in bytes where its type means"
            f" {spell_shape(wanted)}, so a copy was used; a launch on a GPU would not do that"
        )
        return copy, strides

    def _packed_elements(self, parameter: Parameter, array: Array) -> tuple[Array, Sequence[int]]:
        """The bytes and the sizes of a memref of elements below a byte."""
        bits, static = parameter.element_bits, parameter.shape
        if array.dtype == np.uint8 and array.ndim:
            shape = (*array.shape[:-1], array.shape[-1] * 8 // bits)
            known = tuple(size for size in static if size is not None)
            if known == static and array.size == -(-prod(known) * bits // 8):
                shape = known
            if not array.flags.c_contiguous or not _fits(static, shape):
                raise ValueError(f"a contiguous array that packs the shape {spell_shape(static)}")
            return array, shape
        _check(parameter, array)
        if _filled(parameter.strides, array.shape) != _filled([None] * array.ndim, array.shape):
            raise ValueError("packed in a uint8 array, since its type has gaps")
        return self._packed(array, array.size, bits, -(-array.size * bits // 8)), array.shape

    def _packed_vectors(self, parameter: Parameter, array: Array) -> Array:
        """Vectors whose numbers are narrower than NumPy's, with each row as its bytes."""
        *rows, length = parameter.element_shape
        size = row_bytes(parameter)
        is_mask = parameter.element_bits == 1 and array.shape[-1:] == (length,)
        if array.dtype == np.uint8 and not is_mask:  # packed already
            static = (*parameter.shape, *rows, size)
            known = [count for count in static if count is not None]
            if len(known) == len(static) and array.size == prod(known) and array.flags.c_contiguous:
                return array.reshape(known)
            if not _fits(static, array.shape):
                raise ValueError(f"packed in a uint8 array of shape {spell_shape(static)}")
            return array
        _check(parameter, array)
        packed = self._packed(array, length, parameter.element_bits, size)
        return packed.reshape(*array.shape[:-1], size)

    def _packed(self, array: Array, length: int, bits: int, size: int) -> Array:
        """A copy in which every `length` elements of `bits` bits lie in `size` bytes."""
        if not array.size:
            return np.zeros((0, size), np.uint8)
        codes = np.ascontiguousarray(array).view(UNSIGNED[array.itemsize]).reshape(-1, length)
        packed = regrouped(codes & (1 << bits) - 1, bits, 8, size).copy()

        def unpacked() -> Array:
            codes = regrouped(packed, 8, bits, length)
            if array.dtype.kind == "i" and bits > 8:
                codes = signed(codes, bits)
            return np.ascontiguousarray(codes).view(array.dtype).reshape(array.shape)

        self._keep_in_step(array, packed, unpacked)
        return packed

    def _keep_in_step(self, array: Array, copy: Array, contents: Callable[[], Array]) -> None:
        """If the kernel changes the copy, `write_back` puts `contents()` in the array."""
        copy.flags.writeable = array.flags.writeable
        before = copy.tobytes()

        def write_back() -> None:
            if copy.tobytes() != before:  # another argument may have changed the same memory
                array[...] = contents()

        self._copies.append(write_back)


def fitted(value: Any, size: int) -> bytes:
    """A value for an argument of which only the size is known. May raise `ValueError`."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tobytes()
    elif isinstance(value, int) and -(1 << 8 * size) <= 2 * value < 2 << 8 * size:
        value = value.to_bytes(size, "little", signed=value < 0)
    elif isinstance(value, float) and size in (2, 4, 8):
        with suppress(OverflowError):
            value = struct.pack(f"<{'efd'[size // 4]}", value)
    if not isinstance(value, bytes | bytearray) or len(value) != size:
        raise ValueError(f"a value that fits {size} byte{'s' * (size != 1)}")
    return bytes(value)


def _scalar(parameter: Parameter, value: Any) -> bytes:
    if isinstance(value, np.ndarray) and parameter.type.startswith(("!llvm.struct", "!llvm.array")):
        value = value.tobytes()
    elif isinstance(value, np.ndarray | np.generic):
        if value.ndim and not parameter.element_shape:
            raise ValueError("a number")
        value = value.ravel().tolist() if parameter.element_shape else value.item()
    size = row_bytes(parameter) * prod(parameter.element_shape[:-1])
    return parameter.number_bits(value).to_bytes(size, "little")


def _fits(static: Sequence[int | None], shape: Sequence[int]) -> bool:
    pairs = zip(static, shape, strict=False)
    return len(static) == len(shape) and all(want in (None, have) for want, have in pairs)


def _check(parameter: Parameter, array: Array) -> None:
    dtypes, static = dtypes_for(parameter), (*parameter.shape, *parameter.element_shape)
    if array.dtype not in dtypes or not _fits(static, array.shape):
        raise ValueError(f"an array of {dtypes[0]} and shape {spell_shape(static)}")


def _check_pointee(parameter: Parameter, array: Array) -> None:
    """Bytes may stand for any elements, and any elements for bytes."""
    if parameter.element in ("", "i8") or (array.dtype.kind == "V" and not array.dtype.isbuiltin):
        return
    dtypes = dtypes_for(parameter)
    if array.dtype not in (*dtypes, np.uint8, np.int8):
        raise ValueError(f"an array of {dtypes[0]}")


def _item_bits(parameter: Parameter) -> int:
    """What one number takes in the caller's array."""
    return 8 * dtypes_for(parameter)[0].itemsize


def _element_strides(parameter: Parameter, item_size: int) -> list[int]:
    """In bytes, within an element that is a vector."""
    shape = parameter.element_shape
    rows = [row_bytes(parameter) * prod(shape[axis + 1 : -1]) for axis in range(len(shape) - 1)]
    return [*rows, item_size] if shape else []


def _pitch_bits(parameter: Parameter) -> int:
    """From one element of a memref to the next."""
    if 1 < parameter.element_bits < 8 and not parameter.element_shape:
        return parameter.element_bits
    return 8 * row_bytes(parameter) * prod(parameter.element_shape[:-1])


def _filled(static: Sequence[int | None], sizes: Sequence[int]) -> list[int]:
    """Strides, where each one that the type leaves open steps over all that is settled."""
    pairs = list(zip(static, sizes, strict=True))
    step = max([1, *(abs(stride) * size for stride, size in pairs if stride is not None)])
    strides = []
    for stride, size in reversed(pairs):
        strides.append(step if stride is None else stride)
        step *= size if stride is None else 1
    return strides[::-1]
