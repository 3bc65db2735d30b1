"""Integer arithmetic. Where the result is `poison`, its bits are some fixed value."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import regrouped, signed, wrapped
from drylane.simulator.source.ops.poison import with_poison
from drylane.simulator.source.sites import OpSite, Step, models, models_matching
from drylane.simulator.source.values import (
    Held,
    Partial,
    compute,
    data_of,
    unknown_bits,
    with_unknown,
)

_Arithmetic = Callable[..., Array]
"""Takes the width, and then the operands. The result is cut to the width afterwards."""


def _quotient(width: int, a: Array, b: Array) -> Array:
    """Signed, and rounded towards zero."""
    a, b = signed(a, width), signed(_divisor(b), width)
    floor = a // b
    return floor + ((floor < 0) & (floor * b != a))


def _divisor(b: Array) -> Array:
    """Python's integers raise on a division by zero. NumPy's give 0."""
    return np.where(b == 0, 1, b) if b.dtype == object else b


def _shift_amount(width: int, count: Array) -> Array:
    """A shift as the chip takes it, by the low bits of the count."""
    return count & width - 1 if width & width - 1 == 0 else count % width


def _bits_of(width: int, x: Array) -> Array:
    return regrouped(x, width, 1, x.shape[-1] * width).reshape(*x.shape, width)


def _population(width: int, x: Array) -> Array:
    return _bits_of(width, x).sum(-1) if x.dtype == object else np.bitwise_count(x)


def _leading_zeros(width: int, x: Array, *_: Array) -> Array:
    for step in range((width - 1).bit_length()):
        x = x | x >> (1 << step)
    return width - _population(width, x)


def _reversed(unit: int, width: int, x: Array) -> Array:
    count = x.shape[-1]
    units = regrouped(x, width, unit, count * width // unit).reshape(*x.shape, -1)
    return regrouped(units[..., ::-1].reshape(*x.shape[:2], -1), unit, width, count)


def _funnel(width: int, high: Array, low: Array, left: Array) -> Array:
    """`left` is from 0 to the width."""
    return np.where(
        left == 0, high, np.where(left == width, low, high << left | low >> width - left)
    )


def _widened(width: int, x: Array, is_signed: bool) -> Array:
    """In a type where a sum or a product cannot overflow."""
    x = signed(x, width) if is_signed else x
    return x.astype(np.int64 if width < 32 else object)


def _range(width: int, is_signed: bool) -> tuple[int, int]:
    return (-(1 << width - 1), (1 << width - 1) - 1) if is_signed else (0, (1 << width) - 1)


def _on_signed(function: Callable[..., Array]) -> _Arithmetic:
    return lambda width, *operands: function(*(signed(x, width) for x in operands))


def _bit_field(is_signed: bool, width: int, x: Array, offset: Array, length: Array) -> Array:
    offset, length = (
        _shift_amount(width, offset).astype(x.dtype),
        _shift_amount(width, length).astype(x.dtype),
    )
    spare = width - np.minimum(length, width - offset)
    field = x >> offset << spare
    moved = signed(field) >> signed(spare) if is_signed else field >> spare
    return np.where(length == 0, 0, moved)


def _permute_bytes(width: int, high: Array, low: Array, selectors: Array) -> Array:
    """Selectors 0 to 7 pick a byte, 8 to 11 the sign of a 16-bit half, 12 zero, the rest 0xFF."""
    pair = high.astype(np.uint64) << 32 | low
    result: Array = np.zeros_like(pair)
    for shift in range(0, 32, 8):
        selector = (selectors >> shift & 255).astype(np.uint64)
        sign = (pair >> (selector & 3) * 16 + 15 & 1) * 255
        special = np.where(selector < 12, sign, (selector > 12) * np.uint64(255))
        result = result | np.where(selector < 8, pair >> (selector & 7) * 8 & 255, special) << shift
    return result


def next_random(seed: Array) -> Array:
    """One step of the chip's 32-bit linear feedback shift register."""
    return seed << 1 ^ (seed >> 31) * 197


_UFUNCS = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply,
    "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
    "umin": np.minimum, "umax": np.maximum,
}  # fmt: skip
_ARITHMETIC: dict[str, _Arithmetic] = {
    **{name: lambda width, a, b, ufunc=ufunc: ufunc(a, b) for name, ufunc in _UFUNCS.items()},
    "udiv": lambda width, a, b: a // _divisor(b),
    "urem": lambda width, a, b: a - a // _divisor(b) * b,
    "sdiv": _quotient,
    "srem": lambda width, a, b: a - wrapped(_quotient(width, a, b), max(width, 8)) * b,
    "shl": lambda width, a, b: a << _shift_amount(width, b),
    "lshr": lambda width, a, b: a >> _shift_amount(width, b),
    "ashr": lambda width, a, b: signed(a, width) >> _as_count(_shift_amount(width, b)),
    "smin": _on_signed(np.minimum),
    "smax": _on_signed(np.maximum),
    "abs": lambda width, x, *_: abs(signed(x, width)),
    "ctpop": _population,
    "ctlz": _leading_zeros,
    "cttz": lambda width, x, *_: _population(width, wrapped(~x & x - 1, width)),
    "bitreverse": partial(_reversed, 1),
    "bswap": partial(_reversed, 8),
    "fshl": lambda width, a, b, count: _funnel(width, a, b, count % width),
    "fshr": lambda width, a, b, count: _funnel(width, a, b, width - count % width),
    "scmp": _on_signed(lambda a, b: (a > b).astype(np.int64) - (a < b)),
    "ucmp": lambda width, a, b: (a > b).astype(np.int64) - (a < b),
    "amdgcn.ubfe": partial(_bit_field, False),
    "amdgcn.sbfe": partial(_bit_field, True),
    "amdgcn.perm": _permute_bytes,
    "amdgcn.alignbyte": lambda width, a, b, count: _funnel(width, a, b, 32 - count % 4 * 8),
    "amdgcn.prng.b32": lambda width, x: next_random(x),
}


def _as_count(count: Array) -> Array:
    """NumPy shifts a signed number only by a signed count."""
    return count if count.dtype == object else signed(count)


def integer_function(name: str, width: int, result_width: int = 0) -> Callable[..., Array]:
    """The op or intrinsic of this name as a function of its operands alone."""
    if name in _UFUNCS and width in (8, 16, 32, 64):
        return _UFUNCS[name]
    if width == 1 and name in ("and", "or", "xor"):
        return _UFUNCS[name]
    function, result_width = _ARITHMETIC[name], result_width or width
    if width == 1:
        return lambda *xs: wrapped(function(1, *(x.view(np.uint8) for x in xs)), result_width)
    return lambda *operands: wrapped(function(width, *operands), result_width)


@models("llvm.", " ".join(_ARITHMETIC))
def arithmetic(site: OpSite) -> Step:
    return with_poison(site, _arithmetic(site))


def _arithmetic(site: OpSite) -> Step:
    name, width = site.name.removeprefix("llvm."), site.operands[0].type.width
    function = integer_function(name, width, site.type.width)
    if name in ("udiv", "sdiv", "urem", "srem") and not site.constant(1):
        return partial(_dividing, site, function)
    if not site.state.sanitize:
        return function
    if name not in _UNKNOWN_BITS or (width == 1 and name not in ("and", "or", "xor")):
        return partial(compute, function)
    rule = _UNKNOWN_BITS[name]

    def step(a: Held, b: Held) -> Held:
        if type(a) is not Partial and type(b) is not Partial:
            return function(a, b)
        unknown = rule(function, data_of(a), data_of(b), unknown_bits(a), unknown_bits(b))
        unknown = unknown if width == 1 else wrapped(unknown, width)
        return with_unknown(function(data_of(a), data_of(b)), unknown, (a, b))

    return step


def _dividing(site: OpSite, divide: Callable[..., Array], a: Held, b: Held) -> Held:
    text = "an integer was divided by zero, which has no defined result"
    state, is_zero = site.state, (data_of(b) | unknown_bits(b)) == 0
    state.note_if(site, is_zero, text)
    if state.suspects:
        text = "the compiler takes a divisor to be nonzero even in an unused result, but it is 0"
        state.report_broken(site, data_of(b) == 0, text, state.suspects)
    return compute(divide, a, b)


def _carried(_: _Arithmetic, a: Array, b: Array, x: Array, y: Array) -> Array:
    """A carry may reach every bit above the lowest unknown one."""
    return x | y | -(x | y)


def _shifted(shift: _Arithmetic, a: Array, b: Array, x: Array, y: Array) -> Array:
    return shift(x, b) | -(y != 0).astype(y.dtype)


# Which bits of the result are unknown: from the operation, its operands a and b, and their
# unknown bits x and y.
_UNKNOWN_BITS: dict[str, Callable[..., Array]] = {
    "and": lambda _, a, b, x, y: x & y | x & b | a & y,
    "or": lambda _, a, b, x, y: x & y | x & ~b | ~a & y,
    "xor": lambda _, a, b, x, y: x | y,
    "add": _carried,
    "sub": _carried,
    "mul": lambda _, a, b, x, y: _carried(_, a, b, x * ((b | y) != 0), y * ((a | x) != 0)),
    "shl": _shifted,
    "lshr": _shifted,
    "ashr": _shifted,
}
_COMPARISONS = {
    "eq": operator.eq, "ne": operator.ne,
    "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge,
}  # fmt: skip


@models("llvm.", "icmp")
def compare(site: OpSite) -> Step:
    predicate, width = site.op["predicate"], site.operands[0].type.width
    test = _COMPARISONS[predicate[-2:]]

    def step(a: Held, b: Held) -> Held:
        if type(a) is tuple:  # buffer pointers: by every part, or else by the offset
            if predicate not in ("eq", "ne"):
                return compute(lambda x, y: test(signed(x), signed(y)), a[-1], b[-1])
            join = np.logical_and if predicate == "eq" else np.logical_or
            return reduce(partial(compute, join), map(partial(compute, test), a, b))
        if predicate[0] == "s":
            return compute(lambda x, y: test(signed(x, width), signed(y, width)), a, b)
        return compute(test, a, b)

    return step


@models_matching(r"llvm\.([su])(add|sub|mul|shl)\.(sat|with\.overflow)")
def saturating_or_overflowing(site: OpSite, sign: str, name: str, outcome: str) -> Step:
    width, is_signed = site.operands[0].type.width, sign == "s"
    low, high = _range(width, is_signed)

    def function(a: Array, b: Array) -> Array | tuple[Array, Array]:
        if name == "shl":
            exact = _widened(width, a, is_signed) << _widened(width, b % width, False)
        else:
            exact = _UFUNCS[name](_widened(width, a, is_signed), _widened(width, b, is_signed))
        if outcome == "sat":
            return wrapped(np.minimum(np.maximum(exact, low), high), width)
        return wrapped(exact, width), (exact < low) | (exact > high)

    return with_poison(site, partial(compute, function))


@models_matching(r"llvm\.amdgcn\.(s|u|su)dot([248])")
def dot_product(site: OpSite, signs: str, count: str) -> Step:
    """With `su`, a flag before each vector says whether it is signed."""
    width = 32 // int(count)
    is_signed = [bool(site.immediate(i)) for i in (0, 2)] if signs == "su" else [signs == "s"] * 2
    clamps = site.immediate(-1)
    site.operands = [site.operands[i] for i in ((1, 3, 4) if signs == "su" else (0, 1, 2))]

    def function(a: Array, b: Array, c: Array) -> Array:
        parts = [regrouped(x, 8 * x.itemsize, width, int(count)) for x in (a, b)]
        a, b = (_widened(width, x, sign) for x, sign in zip(parts, is_signed, strict=True))
        total = (a * b).sum(-1, keepdims=True) + (c if signs == "u" else signed(c))
        return wrapped(total.clip(*_range(32, signs != "u")) if clamps else total, 32)

    return partial(compute, function)
