"""The least, the greatest and the median of floats. -0 counts as less than +0."""

from __future__ import annotations

from functools import partial

from drylane.simulator.machine.instructions.alu.formats import raw
from drylane.simulator.machine.instructions.alu.translating import instruction
from drylane.simulator.machine.jit.values import Bool, Float, select

_extreme = partial(instruction, widens=False, rounds=False)


def _quiet(x: Float) -> Float:
    return (raw(x) | 1 << x.fraction_bits - 1).view(type(x))


def _signals(x: Float) -> Bool:
    return x.is_nan() & ~raw(x).bit(x.fraction_bits - 1)


def pick(a: Float, b: Float, *, which: str, ieee: int) -> Float:
    """`minimum` and `maximum` pass on any NaN; `min` and `max` only one that signals, if `ieee`."""
    is_least = which.startswith("min")
    of_equals = (raw(a) | raw(b) if is_least else raw(a) & raw(b)).view(type(a))
    chosen = select(a == b, of_equals, select(a < b if is_least else a > b, a, b))
    if which.endswith("imum"):
        return select(a.is_nan(), _quiet(a), select(b.is_nan(), _quiet(b), chosen))
    chosen = select(b.is_nan(), select(a.is_nan(), _quiet(a), a), chosen)
    return (
        select(_signals(a), _quiet(a), select(_signals(b), _quiet(b), chosen)) if ieee else chosen
    )


def pick_twice(a: Float, b: Float, c: Float, *, first: str, then: str, ieee: int) -> Float:
    return pick(pick(a, b, which=first, ieee=ieee), c, which=then, ieee=ieee)


for _one, _other in (
    ("min", "max"),
    ("max", "min"),
    ("minimum", "maximum"),
    ("maximum", "minimum"),
):
    _types = "{,num_}{f16,bf16,f32,f64}"
    _extreme(f"{{s,v,v_pk}}_{_one}_{_types}", which=_one)(pick)
    _extreme(f"{{v,v_pk}}_{_one}3_{_types}", first=_one, then=_one)(pick_twice)
    _extreme(f"v_{_one}{_other}_{_types}", first=_one, then=_other)(pick_twice)


@_extreme("v_med3_{,num_}{f16,f32}")
def median(a: Float, b: Float, c: Float, *, ieee: int) -> Float:
    """With a NaN it is the least."""
    least, greatest = (partial(pick, which=which, ieee=0) for which in ("min", "max"))
    middle = greatest(least(a, b), least(greatest(a, b), c))
    with_nan = pick_twice(a, b, c, first="min", then="min", ieee=ieee)
    return select(a.is_nan() | b.is_nan() | c.is_nan(), with_nan, middle)
