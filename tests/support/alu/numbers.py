"""Number formats as Python's integers, floats and fractions. ml_dtypes lists the small floats."""

import math
import struct
from bisect import bisect_left
from fractions import Fraction
from functools import cache

import ml_dtypes
import numpy as np

_SMALL = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp8": ml_dtypes.float8_e4m3fn,
    "bf8": ml_dtypes.float8_e5m2,
    "fp8z": ml_dtypes.float8_e4m3fnuz,
    "bf8z": ml_dtypes.float8_e5m2fnuz,
    "fp6": ml_dtypes.float6_e2m3fn,
    "bf6": ml_dtypes.float6_e3m2fn,
    "fp4": ml_dtypes.float4_e2m1fn,
}
DTYPES = _SMALL | {"f32": np.float32, "f64": np.float64}
_STRUCTS = {"f32": "<f", "f64": "<d"}


@cache
def width(type):
    return int(type.strip("bfipuz"))


@cache
def every_value(type):
    codes = np.arange(1 << width(type), dtype=np.uint16 if width(type) == 16 else np.uint8)
    with np.errstate(invalid="ignore"):
        return codes.view(_SMALL[type]).astype(np.float64).tolist()


@cache
def ladder(type):
    """The finite values from 0 up, and the one that would come next."""
    values = [x for x in every_value(type)[: 1 << width(type) - 1] if math.isfinite(x)]
    return [*values, 2 * values[-1] - values[-2]]


def value_of(bits, type):
    if type in _SMALL:
        return every_value(type)[bits]
    if type in _STRUCTS:
        return struct.unpack(_STRUCTS[type], bits.to_bytes(width(type) // 8, "little"))[0]
    return bits - (bits >> width(type) - 1 << width(type)) if type[0] == "i" else bits


def _cast(x, type):
    with np.errstate(all="ignore"):
        return int.from_bytes(np.array(x).astype(DTYPES[type]).tobytes(), "little")


def as_float(x):
    try:
        return float(x)
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def bits_of(x, type):
    """An integer wraps. A float, an integer or a fraction rounds once, to the nearest float."""
    if type not in DTYPES:
        return int(x) % (1 << width(type))
    near = as_float(x)
    if type == "f64" or not math.isfinite(near) or near == 0:
        return _cast(near, type)
    if type == "f32":
        is_even = struct.pack("<d", near)[0] % 2 == 0
        odd = math.nextafter(near, math.inf if x > near else -math.inf)
        return _cast(odd if near != x and is_even else near, type)
    values = ladder(type)
    above = min(bisect_left(values, abs(x)), len(values) - 1)
    middle = (values[above - 1] + values[above]) / 2
    code = above - (abs(x) < middle or (abs(x) == middle and above % 2))
    if code == len(values) - 1:
        return _cast(math.copysign(math.inf, near), type)
    is_negative = near < 0 and (code or not type.endswith("z"))
    return code | bool(is_negative) << width(type) - 1


def rounded(x, type):
    return value_of(bits_of(x, type), type)


def exact(function):
    """In fractions, but for what is not finite and for the sign of a zero."""

    def exactly(*values):
        with np.errstate(all="ignore"):
            plain = float(function(*map(np.float64, values)))
        if not all(map(math.isfinite, values)):
            limits = (math.copysign(1, x) if x and math.isfinite(x) else x for x in values)
            with np.errstate(all="ignore"):
                return float(function(*map(np.float64, limits)))
        return function(*map(Fraction, values)) or (plain if plain == 0 else 0.0)

    return exactly


def limits(type):
    low = -(1 << width(type) - 1) if type[0] == "i" else 0
    return low, low + (1 << width(type)) - 1


def saturated(x, type):
    low, high = limits(type)
    return 0 if x != x else int(max(low, min(high, x)))


def flushed(x, type):
    return math.copysign(0, x) if abs(x) < float(ml_dtypes.finfo(DTYPES[type]).tiny) else x


@cache
def _edges(type):
    bits = width(type)
    if type not in DTYPES:
        corners = [1 << n for n in (7, 15, 23, 31, 63) if n < bits]
        values = [0, 1, 2, 3, 4, 5, 8, 12, 16, 31, 32, 33, 63, 64, -1, -2, 0x80004, 0x200000]
        return [bits_of(x, type) for x in (*values, *corners, *(x - 1 for x in corners))]
    info = ml_dtypes.finfo(DTYPES[type])
    sizes = [0, 0.25, 0.5, 1, 1 + float(info.eps), 1.5, 2.5, 6, 255.5, 448, 464, 2.0**31, math.inf]
    sizes += map(float, (info.max, info.tiny, info.smallest_subnormal, 1e-10))
    return [_cast(x, type) for size in sizes for x in (size, -size)] + [_cast(math.nan, type)] * 4


def sample(random, type):
    """The bits of an edge value, of an everyday one, or of any but a NaN that signals."""
    kind = random.random()
    if kind < 0.4 and width(type) > 8:
        return random.choice(_edges(type))
    if kind < 0.8 and type in DTYPES:
        return _cast(random.gauss(0, 4), type)
    if kind < 0.6:
        return bits_of(random.randint(-40, 70), type)
    bits = random.getrandbits(width(type))
    return _cast(math.nan, type) if math.isnan(value_of(bits, type)) else bits
