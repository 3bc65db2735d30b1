"""Float arithmetic and comparisons in every type, against NumPy and ml_dtypes."""

import operator

import ml_dtypes
import numpy as np
import pytest

from support.arith import (
    FLOATS,
    SMALL_FLOATS,
    all_pairs,
    as_type,
    assert_same_floats,
    edge_floats,
    every_value,
    exact,
    random_floats,
    rounded,
    run_op,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def maximum(a, b):
    """With -0 below +0, which NumPy does not promise."""
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


BINARY = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": operator.truediv,
    "arith.remf": np.fmod,
    "arith.maximumf": maximum,
    "arith.minimumf": lambda a, b: -maximum(-a, -b),
    "math.copysign": np.copysign,
}
UNARY = {
    "arith.negf": operator.neg,
    "math.absf": abs,
    "math.floor": np.floor,
    "math.ceil": np.ceil,
    "math.trunc": np.trunc,
    "math.roundeven": np.rint,
    "math.round": lambda a: np.copysign(np.trunc(abs(a)) + (abs(a) % 1 >= 0.5), a),
    "math.sqrt": np.sqrt,
}
ORDERED = {"eq": operator.eq, "gt": operator.gt, "ge": operator.ge, "lt": operator.lt}
ORDERED |= {"le": operator.le, "ne": lambda a, b: (a < b) | (a > b)}
USUAL = ["f4E2M1FN", "f8E4M3FN", "f8E5M2FNUZ", "f8E8M0FNU", "bf16", "f16", "f32", "f64"]
TYPES = [
    pytest.param(type, marks=() if type in USUAL else pytest.mark.exhaustive) for type in FLOATS
]


def operands(type):
    """All pairs of a small type; the edges and random ones of the others."""
    if type in SMALL_FLOATS:
        return all_pairs(every_value(type))
    a, b = all_pairs(edge_floats(type))
    near = as_type(np.random.default_rng(0).normal(0, 9, (2, 500)), type)
    return [
        np.concatenate([e, n, random_floats(type, 500, i)])
        for i, e, n in zip((1, 2), (a, b), near, strict=True)
    ]


def check_values(name, type, arrays, expected, **options):
    """What has no value in the type, such as 0 / 0 in fp4, is left out."""
    expected = exact(expected)
    wanted = as_type(expected, type)
    keep = np.isnan(exact(wanted)) | ~np.isnan(expected)
    arrays = [array[keep] for array in arrays]
    text = f"{name} {', '.join(['%a', '%b', '%c'][: len(arrays)])} : {{0}}"
    found = run_op(text, f"{type} " * len(arrays) + f"-> {type}", *arrays, **options)
    assert_same_floats(found, wanted[keep], *arrays)


@pytest.mark.parametrize("type", TYPES)
def test_binary(type):
    a, b = operands(type)
    for name, reference in BINARY.items():
        keep = ~np.isnan(exact(b)) if name == "math.copysign" else slice(None)
        x, y = a[keep], b[keep]
        check_values(name, type, (x, y), reference(exact(x), exact(y)), shape=(2, 2))


@pytest.mark.parametrize("type", TYPES)
def test_unary(type):
    a = operands(type)[1]
    for name, reference in UNARY.items():
        check_values(name, type, (a,), reference(exact(a)))


@pytest.mark.parametrize("type", ["f8E4M3FN", "bf16", "f16", "f32", "f64"])
def test_maxnum_and_minnum_pass_over_nan(type):
    a, b = all_pairs(edge_floats(type))
    for name, reference in (("maxnumf", np.fmax), ("minnumf", np.fmin)):
        found = run_op(f"arith.{name} %a, %b : {{0}}", f"{type} {type} -> {type}", a, b)
        np.testing.assert_array_equal(exact(found), reference(exact(a), exact(b)))


@pytest.mark.parametrize("type", ["f4E2M1FN", "f8E4M3FNUZ", "bf16", "f32"])
def test_comparisons(type):
    a, b = all_pairs(edge_floats(type))
    x, y = exact(a), exact(b)
    unordered = np.isnan(x) | np.isnan(y)
    expected = {"uno": unordered, "ord": ~unordered, "true": True, "false": False}
    for name, holds in ORDERED.items():
        expected |= {f"o{name}": holds(x, y), f"u{name}": holds(x, y) | unordered}
    for predicate, holds in expected.items():
        text = f"arith.cmpf {predicate}, %a, %b : {{0}}"
        assert np.all(run_op(text, f"{type} {type} -> i1", a, b, shape=(3,)) == holds), predicate


@pytest.mark.parametrize("type", TYPES)
def test_classification(type):
    a = every_value(type) if type in SMALL_FLOATS else edge_floats(type)
    x, smallest = exact(a), float(ml_dtypes.finfo(FLOATS[type]).smallest_normal)
    expected = {"isnan": np.isnan(x), "isinf": np.isinf(x), "isfinite": np.isfinite(x)}
    expected["isnormal"] = np.isfinite(x) & (abs(x) >= smallest)
    for name, holds in expected.items():
        assert np.all(run_op(f"math.{name} %a : {{0}}", f"{type} -> i1", a) == holds), name


@pytest.mark.parametrize("type", ["f8E5M2", "f16", "f32"])
def test_clamp(type):
    a = edge_floats(type)
    low, high = (as_type(np.full(len(a), bound), type) for bound in (-1, 2))
    found = run_op("math.clampf %a to [%b, %c] : {0}", f"{type} " * 3 + f"-> {type}", a, low, high)
    assert_same_floats(found, np.clip(exact(a), -1, 2), a)


@pytest.mark.parametrize(
    ("type", "chip"),
    [("bf16", "gfx950"), ("f16", "gfx700"), ("f16", "gfx942"), ("f8E5M2", "gfx950")],
)
def test_fma_rounds_once(type, chip):
    """A product that is a tie, and an addend that f32 would lose, is what a second rounding shows in."""
    rng, info = np.random.default_rng(0), ml_dtypes.finfo(FLOATS[type])
    a, b = as_type(rng.integers(-255, 256, (2, 20000)) / [[1], [4]], type)
    tiny = max(float(info.smallest_subnormal), 2.0**-30)
    c = as_type(rng.choice([tiny, -tiny, 0, 1, np.inf], len(a)), type)
    expected = rounded(exact(a) * exact(b) + exact(c), type)  # the f64 arithmetic is exact
    check_values("math.fma", type, (a, b, c), expected, chip=chip, shape=(2,))


@pytest.mark.parametrize("type", FLOATS)
def test_constants(type):
    text = "arith.constant dense<[1.0, 0.5, 2.0, 4.0]> : {1}"
    assert exact(run_op(text, f"i8 -> {type}", [0] * 4, shape=(4,))).tolist() == [1, 0.5, 2, 4]
    assert exact(run_op("arith.constant 4.0 : {1}", f"i8 -> {type}", [0])).tolist() == [4]


@pytest.mark.parametrize("name", ["arith.maximumf", "arith.minimumf"])
@pytest.mark.parametrize("bound", ["0.0", "-0.0", "1.5", "-1.5"])
def test_extremes_against_a_constant(name, bound):
    a = edge_floats("f32")
    found = run_op(f"%k = arith.constant {bound} : f32\n{name} %k, %a : f32", "f32 -> f32", a)
    assert_same_floats(found, BINARY[name](exact(a), float(bound)), a)
