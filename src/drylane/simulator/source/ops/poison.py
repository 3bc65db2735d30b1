"""The operands for which an op has no result, by its definition or by its flags."""

from __future__ import annotations

import operator
from collections.abc import Callable
from itertools import product

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import signed, wrapped
from drylane.simulator.host.masks import both
from drylane.simulator.source.sites import OpSite, Step
from drylane.simulator.source.values import Held, data_of

Test = Callable[..., Array]
"""From the width, the result and the operands to the elements that are poison."""


def _is_least(width: int, x: Array) -> Array:
    return x == 1 << width - 1


def _is_negative(width: int, x: Array) -> Array:
    return x >= 1 << width - 1


def _product_wraps(r: Array, a: Array, b: Array) -> Array:
    return (b != 0) & (r // np.where(b == 0, 1, b) != a)


def _signed_product_wraps(width: int, r: Array, a: Array, b: Array) -> Array:
    negates_least = _is_least(width, a) & (signed(b, width) == -1)
    return _product_wraps(*(signed(x, width) for x in (r, a, b))) | negates_least


def _shifts_sign_out(width: int, r: Array, a: Array, b: Array) -> Array:
    return signed(r, width) >> signed(b % width, width) != signed(a, width)


_BY_ZERO: tuple[str, Test] = "divides by zero", lambda width, r, a, b: b == 0
_BY_MINUS_ONE: tuple[str, Test] = (
    "divides the least integer by -1",
    lambda width, r, a, b: _is_least(width, a) & (b == (1 << width) - 1),
)
_TOO_FAR: tuple[str, Test] = "shifts by {width} bits or more", lambda width, r, a, b: b >= width
_ALWAYS = {
    **{name: [_BY_ZERO] for name in ("udiv", "urem")},
    **{name: [_BY_ZERO, _BY_MINUS_ONE] for name in ("sdiv", "srem")},
    **{name: [_TOO_FAR] for name in ("shl", "lshr", "ashr", "sshl.sat", "ushl.sat")},
}
_FLAGGED: dict[tuple[str, str], Test] = {
    ("add", "nuw"): lambda width, r, a, b: r < a,
    ("add", "nsw"): lambda width, r, a, b: _is_negative(width, (r ^ a) & (r ^ b)),
    ("sub", "nuw"): lambda width, r, a, b: a < b,
    ("sub", "nsw"): lambda width, r, a, b: _is_negative(width, (a ^ b) & (a ^ r)),
    ("mul", "nuw"): lambda width, r, a, b: _product_wraps(r, a, b),
    ("mul", "nsw"): _signed_product_wraps,
    ("shl", "nuw"): lambda width, r, a, b: r >> b % width != a,
    ("shl", "nsw"): _shifts_sign_out,
    ("udiv", "exact"): lambda width, r, a, b: r * b != a,
    ("sdiv", "exact"): lambda width, r, a, b: wrapped(r * b, max(width, 2)) != a,
    ("lshr", "exact"): lambda width, r, a, b: r << b % width != a,
    ("ashr", "exact"): lambda width, r, a, b: wrapped(r << b % width, max(width, 2)) != a,
    ("or", "disjoint"): lambda width, r, a, b: a & b != 0,
    ("zext", "nneg"): lambda width, r, a: _is_negative(width, a),
    ("uitofp", "nneg"): lambda width, r, a: _is_negative(width, a),
    ("abs", "is_int_min_poison"): lambda width, r, a, _: _is_least(width, a),
    ("ctlz", "is_zero_poison"): lambda width, r, a, _: a == 0,
    ("cttz", "is_zero_poison"): lambda width, r, a, _: a == 0,
}
_UNIT_FLAGS = {"isExact": "exact", "isDisjoint": "disjoint", "nonNeg": "nneg"}
_LAST_OPERAND = {"abs": "is_int_min_poison", "ctlz": "is_zero_poison", "cttz": "is_zero_poison"}
_FINITE = [
    ("nnan", "a NaN meets the fast-math flag 'nnan'", np.isnan),
    ("ninf", "an infinity meets the fast-math flag 'ninf'", np.isinf),
]
_CONTAGIOUS = ("llvm.fadd", "llvm.fsub", "llvm.fmul", "llvm.fma", "llvm.fmuladd")
"""Their result is finite only if their operands are."""
_GROWTH = {"add": operator.add, "mul": operator.mul}


def _tests(site: OpSite, name: str) -> list[tuple[str, Test]]:
    props, width = site.op.props, site.operands[0].type.width
    tests = _ALWAYS.get(name, [])
    if tests and (known := site.constant(1)) is not None:
        is_harmless = known < width if tests == [_TOO_FAR] else 0 < known < (1 << width) - 1
        tests = [] if is_harmless else tests
    flags = [*props.get("overflowFlags", ()), *(f for p, f in _UNIT_FLAGS.items() if props.get(p))]
    if name in _LAST_OPERAND and site.constant(1):
        flags.append(_LAST_OPERAND[name])
    narrow = site.type.width
    known_tests = _FLAGGED | {
        ("trunc", "nuw"): lambda width, r, a: a >> narrow != 0,
        ("trunc", "nsw"): lambda width, r, a: signed(r, narrow) != signed(a, width),
    }
    return tests + [(f"breaks its promise '{flag}'", known_tests[name, flag]) for flag in flags]


def with_finite_floats(site: OpSite, step: Step, is_traced: bool) -> Step:
    """`step`, with a note where `nnan` or `ninf` is untrue of its result or of an operand.

    The source then fixes no bit of that result, which a traced run must know.
    """
    state, flags = site.state, site.op.props.get("fastmathFlags") or ()
    tests = [(why, test) for flag, why, test in _FINITE if flag in flags or "fast" in flags]
    values = [site.op.results[0], *site.operands] if tests and site.op.results else []
    places = [n for n, value in enumerate(values) if value.type.element.is_float]
    if not state.sanitize or not places or not site.type.width:
        return step
    places = [0] if site.name == "llvm.select" else places  # what it leaves out does not count
    telling = [0] if site.name in _CONTAGIOUS else places

    def checked(*operands: Held) -> Held:
        held = result, *_ = step(*operands), *operands
        if all(np.isfinite(data_of(held[n])).all() for n in telling):
            return result
        for (why, test), n in product(tests, places):
            where = test(data_of(held[n]))
            if where.shape[2] != site.type.count:  # a reduction
                where = where.any(2, keepdims=True)
            if both(state.mask, where).any():
                state.journal.note(site, f"{why}, so the compiled code may give anything there")
                result = state.unknown_where(site, result, where) if is_traced else result
        return result

    return checked


def _most(x: Array) -> int:
    return int(x.item() if x.size == 1 else np.maximum.reduce(x, None))


def with_poison(site: OpSite, step: Step) -> Step:
    """`step`, whose result is marked where the op has none."""
    name, state = site.name.removeprefix("llvm."), site.state
    if not state.sanitize or not (tests := _tests(site, name)):
        return step
    width = site.operands[0].type.width
    grow, limit = _GROWTH.get(name), 1 << width - 1

    def checked(*values: Held) -> Held:
        result = step(*values)
        arrays = [*map(data_of, (result, *values))]
        if grow and grow(_most(arrays[1]), _most(arrays[2])) < limit:  # as nearly all indices are
            return result
        arrays = [x.view(np.uint8) if x.dtype == bool else x for x in arrays]
        for why, test in tests:
            result = state.unknown_where(
                site, result, test(width, *arrays), why.format(width=width)
            )
        return result

    return checked
