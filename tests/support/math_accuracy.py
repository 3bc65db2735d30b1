"""Measures the built-in math functions in the simulator.

The reference is NumPy in f64, which is 2^29 times finer than f32. The chips' exp2, log2, rcp and
rsq may be 1 ULP off, so each function runs with those rounded down, up and to nearest.
"""

import contextlib
import math
from unittest import mock

import ml_dtypes
import numpy as np

from drylane.simulator.source.ops import floating

from support.arith import (
    FLOATS,
    all_pairs,
    as_type,
    edge_floats,
    every_value,
    exact,
    random_floats,
    rounded,
    run_op,
)

# op: (the reference, OpenCL's bound for f32 in ULP)
FUNCTIONS = {
    "exp": (np.exp, 3),
    "exp2": (np.exp2, 3),
    "expm1": (np.expm1, 3),
    "log": (np.log, 3),
    "log2": (np.log2, 3),
    "log10": (np.log10, 3),
    "log1p": (np.log1p, 2),
    "sqrt": (np.sqrt, 3),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 2),
    "sin": (np.sin, 4),
    "cos": (np.cos, 4),
    "tan": (np.tan, 5),
    "tanh": (np.tanh, 5),
    "erf": (np.vectorize(math.erf, [float]), 16),
    "atan": (np.arctan, 5),
    "atan2": (np.arctan2, 6),
    "powf": (np.power, 16),
    "fpowi": (np.power, 16),
}
INSTRUCTION_ROUNDINGS = ("downward", "upward", "to_nearest_even")


def run_function(name, type, *arrays, **options):
    if name == "fpowi":
        text, signature = "math.fpowi %a, %b : {0}, {1}", f"{type} i32 -> {type}"
    else:
        text = f"math.{name} {', '.join(['%a', '%b'][: len(arrays)])} : {{0}}"
        signature = f"{type} " * len(arrays) + f"-> {type}"
    return run_op(text, signature, *arrays, **options)


@contextlib.contextmanager
def instructions_rounding(mode):
    def skewed(table, *names):
        true = {name: table[name] for name in names}
        skew = {name: lambda x, f=f: exact(rounded(f(x), "f32", mode)) for name, f in true.items()}
        return mock.patch.dict(table, skew)

    with (
        skewed(floating.INSTRUCTIONS, "exp2", "rcp", "rsq"),
        skewed(floating.TRANSCENDENTAL, "exp2", "log2"),
    ):
        yield


def ulp_errors(found, expected, type):
    """Infinite where only one is NaN or the signs differ. Infinity is one step past the largest."""
    info, found = ml_dtypes.finfo(FLOATS[type]), exact(found)
    top = np.ldexp(1.0, info.maxexp)
    x, y = found.clip(-top, top), expected.clip(-top, top)
    size = abs(y).clip(float(info.smallest_normal), float(info.max))
    errors = abs(x - y) / np.ldexp(1.0, np.frexp(size)[1] - 1 - info.nmant)
    errors[np.signbit(x) != np.signbit(y)] = np.inf
    return np.where(
        np.isnan(x) | np.isnan(y), np.where(np.isnan(x) & np.isnan(y), 0, np.inf), errors
    )


def near_right_angles():
    """For each exponent, f32s that are closest to a multiple of pi/2, by continued fractions."""
    import mpmath

    found = []
    with mpmath.workprec(400):
        for last_place in range(-23, 105):
            rest, before, denominator = mpmath.frac(mpmath.ldexp(2 / mpmath.pi, last_place)), 0, 1
            while denominator < 1 << 24:
                found += [math.ldexp(k * denominator, last_place) for k in (1, 2, 3)]
                whole = int(1 / rest)
                rest, before, denominator = (
                    1 / rest - whole,
                    denominator,
                    whole * denominator + before,
                )
    return as_type(found, "f32")


def arguments(name, type, count):
    rng = np.random.default_rng(0)

    def spread(seed):
        """Half are any bits, and half are of the sizes that kernels mostly have."""
        usual = rng.uniform(-1, 1, count // 2) * rng.choice([1, 2, 4, 12, 110], count // 2)
        return np.concatenate([random_floats(type, count // 2, seed), as_type(usual, type)])

    x = spread(1) if type == "f32" else every_value(type)
    if name not in ("atan2", "powf", "fpowi"):
        hard = [near_right_angles()] if name in ("sin", "cos", "tan") and type == "f32" else []
        return [np.concatenate([x, edge_floats(type), *hard])]
    x = np.resize(x, max(count, len(x)))
    if name == "atan2":
        y = np.resize(spread(2), len(x))
    else:  # mostly such that the power is neither zero nor infinite, nor NaN for a negative base
        y = rng.uniform(-1.2, 1, len(x)) * ml_dtypes.finfo(FLOATS[type]).maxexp
        y = np.nan_to_num(y / np.log2(abs(exact(x))))
        y = as_type(np.where((exact(x) < 0) & (rng.random(len(x)) < 0.9), np.rint(y), y), type)
    x, y = (np.concatenate(pair) for pair in zip((x, y), all_pairs(edge_floats(type)), strict=True))
    return [
        x,
        np.nan_to_num(exact(y)).clip(-(2**31), 2**31 - 1).astype("i8") if name == "fpowi" else y,
    ]


def worst_error(name, type, count, roundings=INSTRUCTION_ROUNDINGS):
    """The largest error in ULP, and the arguments that give it."""
    with np.errstate(all="ignore"):
        arrays, worst = arguments(name, type, count), (0.0, [])
        # Widening leaves NaNs signalling, for which NumPy's power(x, 0) is not 1.
        expected = FUNCTIONS[name][0](*[exact(array) * 1.0 for array in arrays])
        for mode in roundings:
            with instructions_rounding(mode):
                errors = ulp_errors(run_function(name, type, *arrays), expected, type)
            at = errors.argmax()
            worst = max(worst, (float(errors[at]), [float(array[at]) for array in arrays]))
    return worst
