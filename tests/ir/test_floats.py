"""The float formats, against ml_dtypes and NumPy."""

import ml_dtypes
import numpy as np
import pytest

from drylane.ir import parse_attribute
from drylane.ir.attributes import FloatAttr
from drylane.ir.floats import FORMATS
from drylane.ir.types import FLOATS

DTYPES = {"bf16": ml_dtypes.bfloat16, "f16": np.float16} | {
    name: getattr(ml_dtypes, f"float{name[1]}_{name[2:].lower()}")
    for name, format in FORMATS.items()
    if format.width <= 8
}
pytestmark = [
    pytest.mark.parametrize("name", DTYPES),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def patterns(name):
    """All of a small format, and a spread of a 16-bit one."""
    width = FORMATS[name].width
    return np.arange(0, 1 << width, 1 if width <= 8 else 61, np.uint8 if width <= 8 else np.uint16)


def test_bits_decode(name):
    ours = np.array([FORMATS[name].decode(int(bits)) for bits in patterns(name)])
    theirs = patterns(name).view(DTYPES[name]).astype(np.float64)
    np.testing.assert_array_equal(ours, theirs)
    assert (np.signbit(ours) == np.signbit(theirs))[~np.isnan(ours)].all()


def test_numbers_round_to_nearest_and_ties_to_even(name):
    format = FORMATS[name]
    low, high = ((patterns(name) + step).view(DTYPES[name]).astype(np.float64) for step in (0, 1))
    shares = (0, 0.25, 0.5, 0.75) if format.fraction_bits else (0, 0.25, 0.75)  # E8M0 has no even
    values = np.concatenate([low + (high - low) * share for share in shares] + [low * 4, low / 8])
    values = values[np.isfinite(values)].astype(np.float32)
    if not format.sign_bit:  # ml_dtypes rounds float32's subnormals up
        values = values[values >= np.finfo(np.float32).tiny]
    ours = [format.decode(format.encode(float(value))) for value in values]
    np.testing.assert_array_equal(ours, values.astype(DTYPES[name]).astype(np.float64))


def test_what_is_printed_reads_back_as_the_same_bits(name):
    for bits in patterns(name).tolist():
        assert parse_attribute(FloatAttr(bits, FLOATS[name]).text).bits == bits
