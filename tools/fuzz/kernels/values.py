"""Types, their edge values, and the input of the kernels."""

import math
from functools import cache
from typing import NamedTuple

import ml_dtypes
import numpy as np

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
LOADED = ("i8", "i16", "i32", "i64", *FLOATS)
"""A lane's row of the input has a field for each."""
FIELD = 32  # bytes
ROW = FIELD * len(LOADED)
BLOCK, GRID = 64, 24
LANES = BLOCK * GRID


class Type(NamedTuple):
    element: str
    count: int = 0
    """0 for a scalar."""

    def __str__(self):
        return f"vector<{self.count}x{self.element}>" if self.count else self.element

    @property
    def bits(self):
        return int(self.element.lstrip("ibf"))

    @property
    def total_bits(self):
        return self.bits * (self.count or 1)

    @property
    def is_float(self):
        return self.element in FLOATS

    def of(self, element):
        """The same shape. A number is the width of an integer."""
        return Type(f"i{element}" if isinstance(element, int) else element, self.count)

    def literal(self, *values):
        """An attribute, from the bits of all elements or of each."""
        digits = [value % (1 << self.bits) for value in values]
        spelled = [f"0x{d:0{self.bits // 4}X}" if self.is_float else str(d) for d in digits]
        if not self.count:
            return f"{spelled[0]} : {self}"
        return (
            f"dense<{spelled[0] if len(values) == 1 else '[' + ', '.join(spelled) + ']'}> : {self}"
        )


def bits_of(element, number):
    with np.errstate(all="ignore"):
        return int.from_bytes(np.array(number).astype(FLOATS[element]).tobytes(), "little")


@cache
def _float_edges(element):
    info = ml_dtypes.finfo(FLOATS[element])
    sizes = [0, 0, 0, 1, 1, 0.5, 2, 4, 3, 1.5, 2.5, 255, 1000, 65504, 65520, 2**24, 2**31, 2**32]
    sizes += [math.inf, math.inf, math.nan, math.nan, 1 / (2 * math.pi), 1 - float(info.epsneg)]
    sizes += map(float, (info.max, info.tiny, info.smallest_subnormal, info.eps))
    return [bits_of(element, sign * float(size)) for size in sizes for sign in (1, -1)]


def _float(rng, element):
    """Never a signalling NaN, for which LLVM allows several results."""
    info, kind = ml_dtypes.finfo(FLOATS[element]), rng.random()
    if kind < 0.5:
        return rng.choice(_float_edges(element))
    bias = info.maxexp - 1
    exponent = bias + rng.randint(-14, 15) if kind < 0.85 else rng.randrange(2 * bias + 1)
    fraction = rng.getrandbits(info.nmant)
    if rng.random() < 0.5:  # beside a tie of a narrower type
        cut = max(info.nmant - rng.choice((7, 10, 23, rng.randrange(info.nmant))), 1)
        fraction = ((fraction >> cut << cut | 1 << cut - 1) + rng.randint(-1, 1)) % (
            1 << info.nmant
        )
    return rng.getrandbits(1) << info.bits - 1 | exponent << info.nmant | fraction


def width(rng, bits):
    """Up to `bits`, and mostly one at which an instruction's operands end."""
    usual = [
        each for each in (1, 7, 8, 8, 15, 16, 16, 23, 24, 24, 25, 31, 32, 33, 48) if each < bits
    ]
    return rng.choice(usual) if usual and rng.random() < 0.75 else rng.randint(1, bits)


def _integer(rng, bits):
    kind = rng.random()
    if kind < 0.2:
        return rng.choice((0, 0, 1, -1, -1, 2, 3, 1 << bits - 1, rng.randint(-17, 65)))
    if kind < 0.45:
        return rng.choice((1, 1, -1)) * (1 << width(rng, bits)) + rng.choice((-1, -1, 0, 0, 1))
    if kind < 0.6:
        return int.from_bytes(bytes(rng.choices((0, 0, 0, 255, 255, 255, 128, 127, 1), k=16)))
    if kind < 0.8:
        return rng.choice((1, 1, -1)) * rng.getrandbits(width(rng, bits)) << rng.choice((0, 0, 8))
    return rng.getrandbits(bits)


def edge_value(rng, type):
    """The bits of one element."""
    value = _float(rng, type.element) if type.is_float else _integer(rng, type.bits)
    return value % (1 << type.bits)


def input_rows(rng):
    fields, draw = [], np.random.default_rng(rng.getrandbits(32))
    for type in map(Type, LOADED):
        some = np.array([edge_value(rng, type) for _ in range(3000)], f"u{type.bits // 8}")
        fields.append(draw.choice(some, (LANES, FIELD // some.itemsize)).view(np.uint8))
    return np.hstack(fields)
