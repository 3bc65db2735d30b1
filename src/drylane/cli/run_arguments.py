"""The arguments of `drylane run`: files, numbers, and arrays that are made to fit."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from math import prod
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from drylane.ir.floats import FORMATS
from drylane.objects.signature import Parameter, Signature
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.elements import dtypes_for, element_dtypes, takes_any_array
from drylane.support.diagnostics import DrylaneError, listed
from drylane.support.files import start_of

_MADE = re.compile(r"(zeros|random)(?::(\d{1,12}(?:x\d{1,12})*))?(?::(\w+))?")
_MEMBER = re.compile(r"(.*\.npz):(.+)", re.DOTALL | re.IGNORECASE)
_RANDOM_INTEGERS = 100
_UNREADABLE = (
    OSError, ValueError, EOFError, RuntimeError, SyntaxError, TypeError, OverflowError,
    TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def path_in(text: str) -> str:
    """The file that an argument names, if it names one."""
    match = _MEMBER.fullmatch(text)
    return match[1] if match else text


def read(texts: Sequence[str], signature: Signature, seed: int) -> list[Any]:
    """A value for each parameter. One .npz file may give several."""
    given: list[Any] = []
    for text in texts:
        is_file = not _MADE.fullmatch(text) and _numbers(text) is None
        given += _load(text) if is_file else [text]
    if len(given) != len(signature.parameters):
        return given  # the run says what is expected
    arguments = []
    for number, (value, parameter) in enumerate(zip(given, signature.parameters, strict=True)):
        if not isinstance(value, str):
            arguments.append(_typed(value, parameter))
        elif made := _MADE.fullmatch(value):
            random = np.random.default_rng([seed % (1 << 64), number])
            try:
                arguments.append(_make(parameter, random, *made.groups()))
            except ValueError as error:
                what = f"argument {number} ({parameter.type})"
                raise DrylaneError(f"cannot make '{value}' for {what}: {error}") from None
        else:
            arguments.append(_numbers(value))
    return arguments


def archive(arguments: Sequence[Any]) -> bytes:
    """An .npz file. Types that NumPy cannot name are stored as unsigned integers."""
    arrays = {}
    for number, array in enumerate(map(np.asarray, arguments)):
        is_foreign = array.dtype.isbuiltin == 2  # one that ml_dtypes has added
        arrays[f"arg{number}"] = array.view(f"u{array.itemsize}") if is_foreign else array
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def _numbers(text: str) -> Any:
    """A number, a list of several, or None if the text is neither."""

    def number(word: str) -> float:
        if word in ("true", "false"):
            return word == "true"
        try:
            return int(word, 0 if "x" in word.lower() else 10)
        except ValueError:
            return float(word)

    try:
        numbers = [number(word.strip()) for word in text.split(",")]
    except ValueError:
        return None
    return numbers if len(numbers) > 1 else numbers[0]


def _load(text: str) -> list[Array]:
    path, member = match.groups() if (match := _MEMBER.fullmatch(text)) else (text, None)
    try:
        with open(path, "rb") as file:
            magic = file.read(2)
            file.seek(0)
            if magic == b"\x93N" and not member:
                return [_whole_array(file)]
            if magic != b"PK":
                raise ValueError(f"it is {'not' if member else 'neither an .npy nor'} an .npz file")
            archive = zipfile.ZipFile(file)
            found = {name.removesuffix(".npy"): name for name in archive.namelist()}
            count = sum(bool(re.fullmatch(r"arg\d+", name)) for name in found)
            names = [member] if member else [f"arg{i}" for i in range(max(count, 1))]
            if missing := [name for name in names if name not in found]:
                raise ValueError(f"it has no array {missing[0]}, but {listed(found)}")
            return [_whole_array(archive.open(found[name])) for name in names]
    except _UNREADABLE as error:
        reason = getattr(error, "strerror", None) or error
        note = "an argument is an .npy file, FILE.npz:NAME, a number, zeros or random"
        raise DrylaneError(f"cannot read the array: {reason}", start_of(path), [note]) from None


def _whole_array(file: IO[bytes]) -> Array:
    array = np.lib.format.read_array(file)
    if file.read(1):
        raise ValueError(
            f"bytes are left over after its {array.size} elements of {array.dtype}; it may hold"
            " several arrays, or have been copied as text"
        )
    return array


def _typed(array: Array, parameter: Parameter) -> Any:
    """NumPy saves ml_dtypes' arrays without their type, and some machines in another byte order.

    It saves a Python number in 64 bits, whatever the kernel takes.
    """
    is_number = array.shape == () and array.dtype.kind in "if" and array.itemsize == 8
    if is_number and parameter.kind == "scalar" and not parameter.element:
        return array.item()
    if array.dtype.kind == "V" and not array.dtype.fields and parameter.element:
        dtype = dtypes_for(parameter)[0]
        return array.view(dtype) if dtype.itemsize == array.itemsize else array
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def _make(
    parameter: Parameter, random: np.random.Generator, how: str, sizes: str | None, name: str | None
) -> Array:
    """Random floats lie between -1 and 1, and integers below 100."""
    is_open = takes_any_array(parameter)
    static = (*parameter.shape, *parameter.element_shape)
    if not sizes and (None in static or parameter.kind == "pointer"):
        raise ValueError(f"give its shape, as in {how}:{'x'.join(['64'] * (len(static) or 1))}")
    shape = tuple(map(int, sizes.split("x"))) if sizes else tuple(size or 0 for size in static)
    element = name or parameter.element or ("i8" if how == "zeros" else "")
    if integer := re.fullmatch(r"[su]?i([1-9]\d?\d?)|index", element):
        bits = int(integer[1] or 64)
    elif element in FORMATS:
        bits = FORMATS[element].width
    else:
        raise ValueError(f"give the type of its elements, as in {how}:{sizes or 64}:f32")
    dtype = element_dtypes(element, bits)[0]
    is_packed = 1 < bits < 8 and (is_open or (None not in static and not parameter.element_shape))
    if is_packed:
        shape, dtype = (-(-prod(shape) * bits // 8),), np.dtype(np.uint8)
    if how == "zeros":
        values = np.zeros(shape, dtype)
    elif element in FORMATS and not is_packed:
        values = np.asarray(random.uniform(-1, 1, shape)).astype(dtype)
    else:
        end = 256 if is_packed else min(_RANDOM_INTEGERS, 1 << bits)
        values = np.asarray(random.integers(0, end, shape)).astype(dtype)
    strides = parameter.strides
    is_column_major = 1 < values.ndim == len(strides) and strides[0] == 1 and strides[-1] != 1
    return np.asfortranarray(values) if is_column_major else values
