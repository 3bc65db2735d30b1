"""Floating-point arithmetic, LLVM's math intrinsics, the chip's, and the ocml library."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from drylane.dialects.llvm.values import member_type
from drylane.ir.floats import FORMATS
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import as_bits, signed, wrapped
from drylane.simulator.source.floats import as_f64, flushed, fma, rounded
from drylane.simulator.source.ops.modes import DOT_FLUSHES, flushing, in_float_mode
from drylane.simulator.source.sites import OpSite, Step, models, models_matching
from drylane.simulator.source.values import compute, dtype_of

Elementwise = Callable[..., Array]


def _sign_bit(x: Array) -> int:
    return 1 << 8 * int(x.itemsize) - 1


def _magnitude(x: Array) -> Array:
    """The bits without the sign."""
    return as_bits(x) & _sign_bit(x) - 1


def _copy_sign(x: Array, y: Array) -> Array:
    return (_magnitude(x) | as_bits(y) & _sign_bit(y)).view(x.dtype)


def _extreme(is_max: bool, ignores_nan: bool, a: Array, b: Array) -> Array:
    """Of the two zeros, -0 is the lesser."""
    x, y = as_bits(a), as_bits(b)
    wins = (a > b if is_max else a < b) | np.isnan(b if ignores_nan else a)
    return np.where(a == b, x & y if is_max else x | y, np.where(wins, x, y)).view(a.dtype)


def _round_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _median(a: Array, b: Array, c: Array) -> Array:
    low, high = EXACT["minnum"], EXACT["maxnum"]
    has_nan = np.isnan(a) | np.isnan(b) | np.isnan(c)
    return np.where(has_nan, low(low(a, b), c), high(low(a, b), low(high(a, b), c)))


def _in_double(function: Elementwise) -> Elementwise:
    def narrowed(*operands: Array) -> Array:
        wide = [signed(x) if x.dtype.kind == "u" else as_f64(x) for x in operands]
        return rounded(function(*wide), operands[0].dtype)

    return narrowed


def _from_math(function: Callable[[float], float]) -> Elementwise:
    """For what NumPy lacks."""

    def total(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.inf
        except ValueError:
            return math.inf if function is math.lgamma or x == 0 else math.nan

    return np.vectorize(total, [float])


EXACT: dict[str, Elementwise] = {
    "fadd": np.add,
    "fsub": np.subtract,
    "fmul": np.multiply,
    "fdiv": np.divide,
    "frem": _in_double(np.fmod),
    "fneg": lambda x: (as_bits(x) ^ _sign_bit(x)).view(x.dtype),
    "fabs": lambda x: _magnitude(x).view(x.dtype),
    "copysign": _copy_sign,
    "fma": fma,
    "fmuladd": fma,
    "minnum": partial(_extreme, False, True),
    "maxnum": partial(_extreme, True, True),
    "minimumnum": partial(_extreme, False, True),
    "maximumnum": partial(_extreme, True, True),
    "minimum": partial(_extreme, False, False),
    "maximum": partial(_extreme, True, False),
    "sqrt": _in_double(np.sqrt),
    "floor": _in_double(np.floor),
    "ceil": _in_double(np.ceil),
    "trunc": _in_double(np.trunc),
    "round": _in_double(_round_away),
    **dict.fromkeys(("roundeven", "rint", "nearbyint"), _in_double(np.rint)),
    "ldexp": _in_double(lambda x, n: np.ldexp(x, n.astype(np.int64).clip(-9999, 9999).astype("i"))),
    "canonicalize": lambda x: x,
    "amdgcn.fmed3": _median,
}
_IN_NUMPY = """
    exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh cbrt hypot
    asin acos atan atan2 asinh acosh atanh pow
"""
TRANSCENDENTAL: dict[str, Elementwise] = {
    **{name: getattr(np, name) for name in _IN_NUMPY.split()},
    "exp10": lambda x: 10.0**x,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "powi": lambda x, n: x ** as_f64(n),
    "erf": _from_math(math.erf),
    "erfc": _from_math(math.erfc),
    "tgamma": _from_math(math.gamma),
    "lgamma": _from_math(math.lgamma),
}
INSTRUCTIONS: dict[str, Elementwise] = {
    "exp2": np.exp2,
    "log": np.log2,
    "rcp": np.reciprocal,
    "rsq": TRANSCENDENTAL["rsqrt"],
    "sqrt": np.sqrt,
    "tanh": np.tanh,
    "sin": lambda turns: np.sin(2 * np.pi * (turns - np.rint(turns))),
    "cos": lambda turns: np.cos(2 * np.pi * (turns - np.rint(turns))),
}
"""The chip's approximations, as functions of f64. A test may put a less exact one in."""
_FLUSHING = ("exp2", "log", "rcp", "rsq", "sqrt")
_ONLY_SIGNS = ("llvm.fneg", "llvm.fabs", "llvm.copysign")
_OCML_NAMES = {"fmod": "frem", "fmin": "minnum", "fmax": "maxnum", "pown": "powi"}


@models("llvm.", " ".join(EXACT))
def exact(site: OpSite) -> Step:
    dtype_of(site.type)  # refuses f80 and f128
    function = EXACT[site.name.removeprefix("llvm.")]
    return partial(compute, function) if site.name in _ONLY_SIGNS else in_float_mode(site, function)


def _library(site: OpSite, name: str) -> Step:
    text = f"{site.name} was computed by NumPy in f64; the chip's last bits may differ"
    return site.noting(text, partial(compute, _in_double(TRANSCENDENTAL[name])))


@models("llvm.", " ".join(TRANSCENDENTAL))
def transcendental(site: OpSite) -> Step:
    return _library(site, site.name.removeprefix("llvm."))


@models("llvm.", "sincos")
def sine_and_cosine(site: OpSite) -> Step:
    sine, cosine = _library(site, "sin"), _library(site, "cos")
    return lambda x: (sine(x), cosine(x))


@models_matching(r"__ocml_(?:native_)?([a-z0-9]+)_f(?:16|32|64)")
def ocml(site: OpSite, name: str) -> Step:
    name = _OCML_NAMES.get(name, name)
    if name in EXACT:
        return partial(compute, EXACT[name])
    if name in ("isnan", "isinf", "isfinite"):
        return partial(compute, lambda x: wrapped(getattr(np, name)(x), site.type.width))
    if name not in TRANSCENDENTAL:
        raise site.unmodelled()
    return _library(site, name)


@models("llvm.amdgcn.", " ".join(INSTRUCTIONS))
def instruction(site: OpSite) -> Step:
    name = site.name.removeprefix("llvm.amdgcn.")
    function = _in_double(INSTRUCTIONS[name])
    text = f"{site.name} was correctly rounded; the chip's instruction is less exact"
    if name in _FLUSHING and site.type.text == "f32":
        return site.noting(text, partial(compute, lambda x: flushed(function(flushed(x)))))
    return site.noting(text, partial(compute, function))


@models("llvm.", "frexp amdgcn.frexp.mant amdgcn.frexp.exp")
def fraction_and_exponent(site: OpSite) -> Step:
    exponent_type = member_type(site.type, [1]) if site.name == "llvm.frexp" else site.type

    def function(x: Array) -> Array | tuple[Array, Array]:
        fraction, exponent = np.frexp(as_f64(x))
        pair = rounded(fraction, x.dtype), wrapped(exponent * np.isfinite(x), exponent_type.width)
        return pair if site.name == "llvm.frexp" else pair[site.name.endswith("exp")]

    return partial(compute, function)


@models("llvm.", "lrint llrint lround llround")
def round_to_integer(site: OpSite) -> Step:
    to_whole = np.rint if site.name.endswith("rint") else _round_away
    return partial(
        compute, lambda x: wrapped(to_whole(as_f64(x)).astype(np.int64), site.type.width)
    )


@models("llvm.amdgcn.", "fdot2 fdot2.f16.f16 fdot2.bf16.bf16 fdot2.f32.bf16 fdot2c.f32.bf16")
def dot_product(site: OpSite) -> Step:
    clamps = len(site.operands) > 3 and site.immediate(3)
    del site.operands[3:]

    def function(a: Array, b: Array, c: Array) -> Array:
        total = (as_f64(a) * as_f64(b)).sum(-1, keepdims=True) + as_f64(c)
        return rounded(total.clip(0, 1) if clamps else total, c.dtype)

    text = "a dot product was rounded once; the chip's last bit may differ"
    flushes = site.state.target.has(DOT_FLUSHES) or site.name.endswith("bf16.bf16")
    dtypes = [
        dtype_of(value.type) for value in site.operands if flushes and value.type.element.is_float
    ]
    return site.noting(text, partial(compute, flushing(function, dtypes)))


_ORDERED: dict[str, Elementwise] = {
    "eq": operator.eq, "gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le,
    "ne": lambda a, b: (a < b) | (a > b),
}  # fmt: skip
_OPPOSITE = {"eq": "ne", "ne": "eq", "gt": "le", "le": "gt", "ge": "lt", "lt": "ge"}
_PREDICATES: dict[str, Elementwise] = {
    **{f"o{name}": test for name, test in _ORDERED.items()},
    **{f"u{name}": lambda a, b, o=other: ~_ORDERED[o](a, b) for name, other in _OPPOSITE.items()},
    "ord": lambda a, b: ~(np.isnan(a) | np.isnan(b)),
    "uno": lambda a, b: np.isnan(a) | np.isnan(b),
    "_true": lambda a, b: np.ones((1, 1, a.shape[2]), bool),
    "_false": lambda a, b: np.zeros((1, 1, a.shape[2]), bool),
}


@models("llvm.", "fcmp")
def compare(site: OpSite) -> Step:
    return in_float_mode(site, _PREDICATES[site.op["predicate"]])


@models("llvm.", "is.fpclass amdgcn.class")
def classify(site: OpSite) -> Step:
    """Bits 0 and 1 ask for signalling and quiet NaN, and 2 to 9 run from -inf to +inf."""
    format = FORMATS[site.operands[0].type.element.text]
    infinity = format.largest + 1

    def function(x: Array, classes: Array) -> Array:
        size = _magnitude(x)
        is_normal = size >> format.fraction_bits > 0
        rank = (size > 0).astype(np.uint32) + is_normal + (size == infinity)  # 0 for a zero
        number = np.where(as_bits(x) >= _sign_bit(x), 5 - rank, 6 + rank)
        return classes >> np.where(size > infinity, size >= format.nan, number) & 1 == 1

    return partial(compute, function)
