"""Runs a few lines of vector ops in a kernel of one thread, and compares them with NumPy."""

import re

import ml_dtypes
import numpy as np
import pytest
from hypothesis import strategies as st

import drylane

from support import kernels

CHIPS = ("gfx942", "gfx1100")
_ELEMENTS = {
    np.dtype(bool): "i1",
    np.dtype(np.int64): "index",
    np.dtype(ml_dtypes.bfloat16): "bf16",
    np.dtype(ml_dtypes.float8_e4m3fn): "f8E4M3FN",
}
KINDS = [
    *[("add", dtype, np.add) for dtype in (np.float32, np.int32)],
    *[("mul", dtype, np.multiply) for dtype in (np.float64, np.int32)],
    ("minui", np.uint32, np.minimum),
    ("maxui", np.uint8, np.maximum),
    ("minsi", np.int16, np.minimum),
    ("maxsi", np.int32, np.maximum),
    ("and", np.int32, np.bitwise_and),
    ("or", np.int8, np.bitwise_or),
    ("xor", np.int32, np.bitwise_xor),
    ("minnumf", np.float32, np.fmin),
    ("maxnumf", np.float16, np.fmax),
    ("minimumf", np.float32, np.minimum),
    ("maximumf", np.float64, np.maximum),
]
"""Each way to combine values, with a type to try it on, and NumPy's function for it."""
shapes = st.lists(st.integers(1, 4), max_size=3).map(tuple)
nd_shapes = shapes.filter(len)


class Memory:
    """A memref argument, and what it must hold afterwards."""

    def __init__(self, array, after=None, type=None):
        self.array = array
        self.after = array.copy() if after is None else after
        self.type = type or shaped("memref", array)


def element_of(array):
    dtype = array.dtype
    return _ELEMENTS.get(dtype) or f"{'f' if dtype.kind == 'f' else 'i'}{8 * dtype.itemsize}"


def shaped(kind, array):
    return f"{kind}<{''.join(f'{size}x' for size in array.shape)}{element_of(array)}>"


def type_of(value):
    """An array is a vector, even without dimensions. A NumPy scalar is a scalar."""
    if isinstance(value, Memory):
        return value.type
    return shaped("vector", value) if isinstance(value, np.ndarray) else element_of(value)


def numbered(shape, dtype=np.float32, start=1):
    return np.arange(start, start + np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def small(shape, dtype, seed=0):
    """Whole numbers whose products are exact too, or wrap."""
    return np.asarray(np.random.default_rng(seed).choice([-2, -1, 1, 2], shape)).astype(dtype)


def bits(shape, seed=0):
    return np.asarray(np.random.default_rng(seed).random(shape) < 0.6)


def spelled(numbers):
    return f"[{', '.join(map(str, numbers))}]"


def kernel_and_arguments(lines, want, values):
    """`%name` is one of `values`, `$name` its type, and `%r` the result. An `int` is an index."""
    values = {n: np.int64(v) if isinstance(v, int) else v for n, v in values.items()}
    results = {} if want is None else {"r": want}
    parameters, arguments, before, after = [], [], [], []
    for name, value in (values | results).items():
        if isinstance(value, Memory):
            parameters.append(f"%{name}: {value.type}")
            arguments.append(value.array)
            continue
        array = np.array(value, order="C")
        memref, place = shaped("memref", array), f"%{name}_in{spelled(['%c0'] * array.ndim)}"
        dialect, types = (
            ("vector", f"{memref}, ${name}") if type_of(value)[0] == "v" else ("memref", memref)
        )
        parameters.append(f"%{name}_in: {memref}")
        if name in results:
            arguments.append(np.full_like(array, 77))
            after.append(f"{dialect}.store %r, {place} : {types}")
        else:
            arguments.append(array)
            before.append(f"%{name} = {dialect}.load {place} : {types}")
    body = "\n".join(["%c0 = arith.constant 0 : index", *before, lines, *after])
    body = re.sub(r"\$(\w+)", lambda found: type_of((values | results)[found[1]]), body)
    return kernels.kernel(", ".join(parameters), body), arguments


def simulate(lines, want=None, /, **values):
    """Check the result `%r` against `want`, and each `Memory`. Return the kernel's text."""
    text, arguments = kernel_and_arguments(lines, want, values)
    kernels.simulate(text, *arguments, chipset=CHIPS[0])
    if want is not None:
        assert_same(arguments[-1], want, text)
    for value in values.values():
        if isinstance(value, Memory):
            assert_same(value.array, value.after, text)
    return text


def check(lines, want=None, /, **values):
    """The same, and it compiles for a CDNA and an RDNA chip."""
    text = simulate(lines, want, **values)
    for chip in CHIPS:
        kernels.assert_compiles(text, chip)


def refusal(lines, want=None, /, **values):
    with pytest.raises(drylane.DrylaneError) as caught:
        drylane.compile(kernel_and_arguments(lines, want, values)[0], chipset=CHIPS[0])
    return str(caught.value)


def assert_same(got, want, text):
    wide = np.float64 if element_of(got)[0] in "fb" else got.dtype
    np.testing.assert_array_equal(got.astype(wide), np.asarray(want).astype(wide), text)
