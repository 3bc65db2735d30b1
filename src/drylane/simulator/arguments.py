"""From the caller's arrays and numbers to the arguments of the lowered kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import ml_dtypes
import numpy as np

from drylane.abi import Parameter, Signature
from drylane.diagnostics import DrylaneError, listed
from drylane.simulator.encoding import regrouped
from drylane.simulator.launch import Pointer
from drylane.simulator.values import Array


def dtypes_for(parameter: Parameter) -> list[np.dtype[Any]]:
    return element_dtypes(parameter.element, parameter.element_bits)


def element_dtypes(element: str, bits: int) -> list[np.dtype[Any]]:
    """What an array of such elements may be, the natural choice first."""
    size = _power_of_two(-(-bits // 8))
    if element[0] in "fbt":
        own = getattr(ml_dtypes, _float_name(element), None)
        names: list[Any] = [own, f"u{size}"] if bits >= 8 else [own]
        if element in ("f16", "f32", "f64"):
            names = [f"f{size}"]
    elif bits == 1:
        names = ["bool", "u1", "i1"]
    elif bits < 8:
        names = [getattr(ml_dtypes, f"{sign}int{bits}", None) for sign in ("", "u")]
    else:
        names = [f"i{size}", f"u{size}"][:: -1 if element[0] == "u" else 1]
    return [np.dtype(name) for name in names if name and size <= 8] or [np.dtype(f"V{size}")]


def _float_name(element: str) -> str:
    return "bfloat16" if element == "bf16" else f"float{element[1]}_{element[2:].lower()}"


def _power_of_two(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()


def takes_any_array(parameter: Parameter) -> bool:
    return parameter.kind == "pointer" or (parameter.kind == "memref" and not parameter.shape)


def spell_shape(shape: Sequence[int | None]) -> str:
    return str(tuple(shape)).replace("None", "?")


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
                    self._bind(labels[number], parameter, _as_array(value))
            except ValueError as error:
                what = f"argument {number} of @{signature.name} ({parameter.type})"
                raise DrylaneError(f"{what} must be {error}, but got {_described(value)}") from None

    def write_back(self) -> None:
        for copy in self._copies:
            copy()

    def _bind(self, label: str, parameter: Parameter, array: Array) -> None:
        sizes: Sequence[int] = ()
        strides: Sequence[int] = ()
        pitch, given = _pitch_bits(parameter), array
        if takes_any_array(parameter):
            if not (array.flags.c_contiguous or array.flags.f_contiguous):
                raise ValueError("a contiguous array")
        elif parameter.element_bits % 8 and parameter.element_bits != 1:
            array, sizes = self._packed(parameter, array)
            strides = _filled(parameter.strides, sizes)
        else:
            _check(parameter, array)
            sizes = array.shape[: len(parameter.shape)]
            array, strides = self._laid_out(label, parameter, array, pitch // 8)
        pointer = Pointer(
            label, self._shared(label, given, array), -((parameter.offset or 0) * pitch // 8)
        )
        numbers = parameter.memref_slots(0, sizes, strides)[2:]
        self.slots += [pointer] * (1 + parameter.is_expanded)
        self.slots += [number.to_bytes(8, "little", signed=True) for number in numbers]

    def _shared(self, label: str, given: Array, used: Array) -> Array:
        """Arguments that are one array get one copy. Any other overlap a copy would lose."""
        for other_label, other, other_used in self._bound:
            if (used is given and other_used is other) or not _overlap(given, other):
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

    def _laid_out(
        self, label: str, parameter: Parameter, array: Array, pitch: int
    ) -> tuple[Array, list[int]]:
        """The array, or a copy of it that has the strides which the type demands."""
        rank, inner = len(parameter.shape), _element_strides(parameter, array.itemsize)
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

    def _packed(self, parameter: Parameter, array: Array) -> tuple[Array, Sequence[int]]:
        """Elements below a byte come packed in uint8, or one to a byte in ml_dtypes' types."""
        bits, static = parameter.element_bits, (*parameter.shape, *parameter.element_shape)
        if array.dtype == np.uint8 and array.ndim:
            shape = (*array.shape[:-1], array.shape[-1] * 8 // bits)
            if None not in static and array.size == -(-prod(static) * bits // 8):  # type: ignore[arg-type]
                shape = static
            if not array.flags.c_contiguous or not _fits(static, shape):
                raise ValueError(f"a contiguous array that packs the shape {spell_shape(static)}")
            return array, shape[: len(parameter.shape)]
        _check(parameter, array)
        sizes = array.shape[: len(parameter.shape)]
        if _filled(parameter.strides, sizes) != _filled([None] * len(sizes), sizes):
            raise ValueError("packed in a uint8 array, since its type has gaps")
        codes = np.ascontiguousarray(array).view(np.uint8).reshape(1, 1, -1) & (1 << bits) - 1
        packed = regrouped(codes, bits, 8, -(-array.size * bits // 8))[0, 0].copy()

        def unpacked() -> Array:
            codes = regrouped(packed[None, None], 8, bits, array.size)
            return np.ascontiguousarray(codes).view(array.dtype).reshape(array.shape)

        self._keep_in_step(array, packed, unpacked)
        return packed, sizes

    def _keep_in_step(self, array: Array, copy: Array, contents: Callable[[], Array]) -> None:
        copy.flags.writeable = array.flags.writeable
        before = copy.tobytes()

        def write_back() -> None:
            if copy.tobytes() != before:  # another argument may have changed the same memory
                array[...] = contents()

        self._copies.append(write_back)


def _overlap(a: Array, b: Array) -> bool:
    try:
        return bool(np.shares_memory(a, b, max_work=100_000))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def _scalar(parameter: Parameter, value: Any) -> bytes:
    if isinstance(value, np.ndarray | np.generic):
        if value.ndim and not parameter.element_shape:
            raise ValueError("a number")
        value = value.ravel().tolist() if parameter.element_shape else value.item()
    size = -(-parameter.element_bits * prod(parameter.element_shape) // 8)
    return parameter.number_bits(value).to_bytes(size, "little")


def _as_array(value: Any) -> Array:
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        from drylane.simulator.dlpack import from_dlpack

        return from_dlpack(value)
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise ValueError("a NumPy array of numbers or a DLPack tensor")
    return np.asarray(value)


def _described(value: Any) -> str:
    if hasattr(value, "shape") and hasattr(value, "dtype") and not isinstance(value, np.generic):
        gaps = isinstance(value, np.ndarray) and not value.flags.forc
        kind = "a non-contiguous array" if gaps else "an array"
        return f"{kind} of {value.dtype} and shape {spell_shape(tuple(value.shape))}"
    return f"{value!r:.60}"


def _fits(static: Sequence[int | None], shape: Sequence[int]) -> bool:
    pairs = zip(static, shape, strict=False)
    return len(static) == len(shape) and all(want in (None, have) for want, have in pairs)


def _check(parameter: Parameter, array: Array) -> None:
    dtypes, static = dtypes_for(parameter), (*parameter.shape, *parameter.element_shape)
    if array.dtype not in dtypes or not _fits(static, array.shape):
        raise ValueError(f"an array of {dtypes[0]} and shape {spell_shape(static)}")


def _element_strides(parameter: Parameter, size: int) -> list[int]:
    """In bytes, within a vector element. Each of its rows is padded to a power of two."""
    strides = []
    for count in reversed(parameter.element_shape):
        strides.append(size)
        size = size * count if len(strides) > 1 else _power_of_two(size * count)
    return strides[::-1]


def _pitch_bits(parameter: Parameter) -> int:
    bits, shape = parameter.element_bits, parameter.element_shape or (1,)
    if 1 < bits < 8 and not parameter.element_shape:
        return bits
    return 8 * _power_of_two(-(-bits * shape[-1] // 8)) * prod(shape[:-1])


def _filled(static: Sequence[int | None], sizes: Sequence[int]) -> list[int]:
    """Strides, where each one that the type leaves open steps over all that is settled."""
    pairs = list(zip(static, sizes, strict=True))
    step = max([1, *(abs(stride) * size for stride, size in pairs if stride is not None)])
    strides = []
    for stride, size in reversed(pairs):
        strides.append(step if stride is None else stride)
        step *= size if stride is None else 1
    return strides[::-1]
