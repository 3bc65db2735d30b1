"""What each lane-wise instruction gives, in Python's own arithmetic.

A row is a pattern of LLVM's names, the types of the result and of the sources, and a function of
the sources' values. `c` is a carry or condition, `u8*4` a list, and `lane` the lane's number. A
result `+c` is a pair, and `+z` sets SCC unless it is 0. A function may ask for the pattern's groups
as `g`, and for the `chip`. The first row that matches holds.
"""

import math
import operator
from fractions import Fraction
from functools import cache, partial, reduce

import mpmath
import numpy as np

from support.alu.numbers import (
    exact,
    flushed,
    ladder,
    rounded,
    saturated,
    value_of,
    width,
)

INT, FLOAT, WIDE, SMALL = r"([iu]\d+)", "(b?f16|f32|f64)", "(b?f16|f32)", "([fb]p?f?[468])"
BITOP = 0xCA ^ 0x18
LOGIC = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: ~a | ~b,
    "nor": lambda a, b: ~a & ~b,
    "xnor": lambda a, b: a ^ ~b,
    "andn1": lambda a, b: b - (a & b),
    "andn2": lambda a, b: a - (a & b),
    "orn1": lambda a, b: ~(a - (a & b)),
    "orn2": lambda a, b: ~(b - (a & b)),
}
_ORDERS = {
    "f": "", "lt": "<", "eq": "=", "le": "<=", "gt": ">", "lg": "<>", "ne": "<>", "ge": ">=",
    "o": "<=>", "u": "?", "nge": "<?", "nlg": "=?", "ngt": "<=?", "nle": ">?", "neq": "<>?",
    "nlt": ">=?", "t": "<=>?", "tru": "<=>?",
}  # fmt: skip
_PICK = {"min": min, "max": max}


def _digits(value, type):
    """The lowest first."""
    return f"{value % (1 << width(type)):0{width(type)}b}"[::-1]


def _number(digits):
    return int("".join(digits)[::-1] or "0", 2)


def _carrying(total, type="u32"):
    return total, saturated(total, type) != total


def _field(value, offset, size, type):
    bits = (value >> offset) % (1 << size)
    return bits - (1 << size) if type[0] == "i" and size and bits >> size - 1 else bits


def _first_unlike_sign(value, g):
    digits = _digits(value, g[0])[::-1]
    return digits.find("0" if value < 0 else "1")


def _permuted(high, low, selectors):
    data = (high << 32 | low).to_bytes(8, "little")
    choices = [*data, *(255 * (byte > 127) for byte in data[1::2]), 0]
    return [choices[each] if each < 13 else 255 for each in selectors]


def _differences(a, b, masked=False):
    return sum(abs(x - y) for x, y in zip(a, b, strict=False) if y or not masked)


def _truth(a, b, c, g):
    places = zip(*(_digits(x, g[0]) for x in (a, b, c)), strict=True)
    return _number(str(BITOP >> int("".join(each), 2) & 1) for each in places)


def _quads(mask, type):
    return ["01"["1" in _digits(mask, type)[n : n + 4]] for n in range(0, width(type), 4)]


def _looked_up(high, low, indices, g):
    bits = int(g[0])
    table = high << (32 if bits == 4 else 64) | low
    return [(table >> bits * index) % (1 << bits) for index in indices]


def next_seed(seed):
    return seed * 2 % 2**32 ^ (0xC5 if seed >= 2**31 else 0)


def _extreme(which, *values):
    numbers = [x for x in values if x == x]
    if not numbers or (which.endswith("imum") and len(numbers) < len(values)):
        return math.nan
    return _PICK[which[:3]](numbers, key=lambda x: (x, math.copysign(1, x)))


def _median(*values):
    if any(x != x for x in values):
        return _extreme("min", *values)
    return sorted(values, key=lambda x: (x, math.copysign(1, x)))[1]


def _numpy(function):
    def quietly(*values):
        with np.errstate(all="ignore"):
            return float(function(*map(np.float64, values)))

    return quietly


def _flushing(function, type):
    def wrapped(*values):
        return flushed(rounded(function(*(flushed(x, type) for x in values)), type), type)

    return wrapped


_add, _multiply = exact(operator.add), exact(operator.mul)
_fma = exact(lambda a, b, c: a * b + c)
_FUNCTIONS = {
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsq": lambda x: 1 / np.sqrt(x),
    "exp": np.exp2,
    "log": np.log2,
}


def _mad(a, b, c, g):
    return _flushing(_add, g[0])(_flushing(_multiply, g[0])(a, b), c)


def _legacy(function, a, b, c, zero):
    is_absorbed = 0 in (flushed(a, "f32"), flushed(b, "f32"))
    return flushed(c, "f32") + zero if is_absorbed else function(a, b, c)


def _transcendental(x, g):
    function = _numpy(_FUNCTIONS[g[0]])
    return _flushing(function, "f32")(x) if g[1] == "f32" else function(x)


def _of_turns(x, g):
    if not math.isfinite(x) or (x == 0 and g[0] == "sin"):
        return x * 0
    return float({"sin": mpmath.sinpi, "cos": mpmath.cospi}[g[0]](2 * mpmath.mpf(x)))


def _fraction(x, g):
    if not math.isfinite(x):
        return math.nan
    part = rounded(Fraction(x) % 1, g[0])
    return part if part < 1 else 1 - 2.0 ** -{"f16": 11, "f32": 24, "f64": 53}[g[0]]


def _ldexp(x, exponent):
    if x == 0 or not math.isfinite(x):
        return x
    return Fraction(x) * Fraction(2) ** max(-3000, min(3000, exponent))


def _class(x, mask, g):
    if x != x:
        return mask >> 1 & 1
    rank = 3 if math.isinf(x) else 0 if x == 0 else 1 if flushed(x, g[0]) == 0 else 2
    return mask >> (6 + rank if math.copysign(1, x) > 0 else 5 - rank) & 1


def _cube(x, y, z, g):
    x, y, z = (flushed(each, "f32") for each in (x, y, z))
    if abs(z) >= abs(x) and abs(z) >= abs(y):
        found = 4 + (z < 0), -x if z < 0 else x, -y, 2 * z
    elif abs(y) >= abs(x):
        found = 2 + (y < 0), x, -z if y < 0 else z, 2 * y
    else:
        found = int(x < 0), z if x < 0 else -z, -y, 2 * x
    return found[("id", "sc", "tc", "ma").index(g[0])]


@cache
def _two_over_pi():
    with mpmath.workprec(1400):
        return f"{int(mpmath.ldexp(2 / mpmath.pi, 1201)):01201b}".ljust(3000, "0")


def _trig_preop(bits, segment):
    exponent = bits >> 52 & 2047
    start = segment % 32 * 53 + max(0, exponent - 1077)
    digits = int(_two_over_pi()[start : start + 53], 2)
    return digits * Fraction(2) ** (128 * (exponent >= 1968) - start - 53)


def _dot(a, b, total, types=()):
    """The sources and the result that have `types` are flushed."""
    if types:
        a, b = ([flushed(x, types[1]) for x in each] for each in (a, b))
        return flushed(rounded(_dot(a, b, flushed(total, types[0])), types[0]), types[0])
    return sum((x * y for x, y in zip(a, b, strict=True)), total)


def _toward_zero(x):
    if not math.isfinite(x):
        return x
    near = min(rounded(abs(x), "f16"), 65504)
    return math.copysign(
        near if near <= abs(x) else np.nextafter(np.float16(near), np.float16(0)), x
    )


def _normalized(x, type):
    largest = saturated(1 << 20, type)
    return 0 if x != x else round(max(-(type == "i16"), min(1, x)) * largest)


def _nearest(x):
    return round(x) if math.isfinite(x) else x


def _scale(bits):
    exponent = bits >> 23 & 255
    return math.nan if exponent == 255 else 2.0 ** (exponent - 127)


def _randomly(x, seed, type):
    """Up with a chance that is its place between its neighbours."""
    values = ladder(type)
    if not abs(x) < values[-1]:
        return x
    below = np.searchsorted(values, abs(x), "right") - 1
    place = (Fraction(abs(x)) - Fraction(values[below])) / Fraction(
        values[below + 1] - values[below]
    )
    unused = (
        9
        + {"f16": 10, "bf16": 7, "fp8": 3, "bf8": 2, "fp6": 3, "bf6": 2, "fp4": 1}[type.rstrip("z")]
    )
    return math.copysign(
        values[below + (place + Fraction(seed >> unused << unused, 2**32) >= 1)], x
    )


def _each_randomly(values, seed, type):
    seeds = [seed]
    for _ in values:
        seeds.append(next_seed(seeds[-1]))
    return [_randomly(x, each, type) for x, each in zip(values, seeds, strict=False)]


def on_chip(type, chip):
    return type + "z" if type in ("fp8", "bf8") and chip == "gfx942" else type


# fmt: off
ROWS = [
    # Moves and choices
    (r"(?:[sv]_mov|v_accvgpr_\w+)_(b\d+)", r"\1 \1", lambda a: a),
    (r"(?:s_sext|v_cvt)_[iu]32_([iu](?:8|16))", r"i32 \1", lambda a: a),
    (r"s_movk_i32", "i32 i16", lambda a: a),
    (r"s_c(?:select|mov)_(b\d+)", r"\1 \1 \1 c", lambda a, b, c: a if c else b),
    (r"s_cmovk_i32", "i32 i16 i32 c", lambda a, b, c: a if c else b),
    (r"v_cndmask_(b\d+)", r"\1 \1 \1 c", lambda a, b, c: b if c else a),
    # Integer sums and products
    (r"s_add_([iu]32)|v_add_co_(u32)", r"\1\2+c \1\2 \1\2", lambda a, b, *, g: _carrying(a + b, g[0] or g[1])),
    (r"s_sub_([iu]32)|v_sub_co_(u32)", r"\1\2+c \1\2 \1\2", lambda a, b, *, g: _carrying(a - b, g[0] or g[1])),
    (r"v_subrev_co_u32", "u32+c u32 u32", lambda a, b: _carrying(b - a)),
    (r"s_addk_i32", "i32+c i16 i32", lambda a, b: _carrying(a + b, "i32")),
    (r"[sv]_addc_u32", "u32+c u32 u32 c", lambda a, b, c: _carrying(a + b + c)),
    (r"[sv]_subb_u32", "u32+c u32 u32 c", lambda a, b, c: _carrying(a - b - c)),
    (r"v_subbrev_u32", "u32+c u32 u32 c", lambda a, b, c: _carrying(b - a - c)),
    (rf"[sv]_add_(?:nc_)?{INT}", r"\1 \1 \1", operator.add),
    (rf"[sv]_sub_(?:nc_)?{INT}", r"\1 \1 \1", operator.sub),
    (rf"v_subrev_{INT}", r"\1 \1 \1", lambda a, b: b - a),
    (r"s_abs_i32", "i32+z i32", abs),
    (r"s_absdiff_i32", "i32+z i32 i32", lambda a, b: abs(value_of((a - b) % 2**32, "i32"))),
    (r"v_add3_u32", "u32 u32 u32 u32", lambda a, b, c: a + b + c),
    (r"v_xad_u32", "u32 u32 u32 u32", lambda a, b, c: (a ^ b) + c),
    (r"v_lshl_add_u32", "u32 u32 u32 u32", lambda a, n, c: a * 2 ** (n % 32) + c),
    (r"v_lshl_add_u64", "u64 u64 u2 u64", lambda a, n, c: a * 2**n + c),
    (r"v_add_lshl_u32", "u32 u32 u32 u32", lambda a, b, n: (a + b) * 2 ** (n % 32)),
    (r"s_lshl(\d)_add_u32", "u32+c u32 u32", lambda a, b, *, g: _carrying(a * 2 ** int(g[0]) + b)),
    (r"s_mulk_i32", "i32 i16 i32", operator.mul),
    (r"v_mul_(.)32_.24", r"\g<1>32 \g<1>24 \g<1>24", operator.mul),
    (rf"[sv]_mul_(?:lo_)?{INT}", r"\1 \1 \1", operator.mul),
    (rf"[sv]_mul_hi_(?:.32_)?{INT}", r"u32 \1 \1", lambda a, b: a * b >> 32),
    (r"v_mad_(.64)_(.32)", r"\1+c \2 \2 \1", lambda a, b, c: (a * b + c, a * b + c >> 64 & 1)),
    (rf"v_mad_(?:nc_)?{INT}_{INT}", r"\1 \2 \2 \1", lambda a, b, c: a * b + c),
    (rf"v_mad_{INT}", r"\1 \1 \1 \1", lambda a, b, c: a * b + c),
    (rf"s_min_{INT}", r"\1+c \1 \1", lambda a, b: (min(a, b), a < b)),
    (rf"s_max_{INT}", r"\1+c \1 \1", lambda a, b: (max(a, b), a >= b)),
    (rf"v_(min|max)_{INT}", r"\2 \2 \2", lambda *x, g: _PICK[g[0]](x)),
    (rf"v_(min|max)3_{INT}", r"\2 \2 \2 \2", lambda *x, g: _PICK[g[0]](x)),
    (rf"v_(min|max)(min|max)_{INT}", r"\3 \3 \3 \3", lambda a, b, c, *, g: _PICK[g[1]](_PICK[g[0]](a, b), c)),
    (rf"v_add_(min|max)_{INT}", r"\2 \2 \2 \2", lambda a, b, c, *, g: _PICK[g[0]](rounded(a + b, g[1]), c)),
    (rf"v_med3_{INT}", r"\1 \1 \1 \1", lambda *x: sorted(x)[1]),
    (r"v_sad_u32", "u32 u32 u32 u32", lambda a, b, c: abs(a - b) + c),
    (r"v_sad_u16", "u32 u16*2 u16*2 u32", lambda a, b, c: _differences(a, b) + c),
    (r"v_(m?)sad_u8", "u32 u8*4 u8*4 u32", lambda a, b, c, *, g: _differences(a, b, g[0]) + c),
    (r"v_sad_hi_u8", "u32 u8*4 u8*4 u32", lambda a, b, c: _differences(a, b) * 65536 + c),
    (r"v_(m?)qsad_(?:pk_)?(u\d+)_u8", r"\2*4 u8*8 u8*4 \2*4", lambda a, b, c, *, g: [_differences(a[n:], b, g[0]) + c[n] for n in range(4)]),
    (r"v_lerp_u8", "u8*4 u8*4 u8*4 u8*4", lambda *x: [(a + b + c % 2) // 2 for a, b, c in zip(*x, strict=True)]),
    (r"v_dot(\d)c?_[iu]32_i?([iu]\d+)", r"u32 \2*\1 \2*\1 u32", _dot),
    # Bits
    (rf"s_({'|'.join(LOGIC)})_(b\d+)", r"\2+z \2 \2", lambda a, b, *, g: LOGIC[g[0]](a, b)),
    (rf"v_({'|'.join(LOGIC)})_(b\d+)", r"\2 \2 \2", lambda a, b, *, g: LOGIC[g[0]](a, b)),
    (r"s_not_(b\d+)", r"\1+z \1", operator.invert),
    (r"v_not_(b\d+)", r"\1 \1", operator.invert),
    (r"v_(x?or)3_b32", "b32 b32 b32 b32", lambda *x, g: reduce(LOGIC[g[0]], x)),
    (r"v_and_or_b32", "b32 b32 b32 b32", lambda a, b, c: a & b | c),
    (r"v_bfi_b32", "b32 b32 b32 b32", lambda a, b, c: c ^ a & (b ^ c)),
    (r"v_bitop3_(b\d+)", r"\1 \1 \1 \1", lambda *x, g: _truth(*x, g)),
    (r"s_lshl_(b\d+)", r"\1+z \1 u32", lambda a, n, *, g: a << n % width(g[0])),
    (r"s_[la]shr_(.\d+)", r"\1+z \1 u32", lambda a, n, *, g: a >> n % width(g[0])),
    (r"v_lshlrev_(b\d+)", r"\1 u16 \1", lambda n, a, *, g: a << n % width(g[0])),
    (r"v_[la]shrrev_(.\d+)", r"\1 u16 \1", lambda n, a, *, g: a >> n % width(g[0])),
    (r"v_lshl_or_b32", "b32 b32 u32 b32", lambda a, n, c: a << n % 32 | c),
    (r"v_alignbit_b32", "b32 b32 b32 u16", lambda a, b, n: (a << 32 | b) >> n % 32),
    (r"v_alignbyte_b32", "b32 b32 b32 u16", lambda a, b, n: (a << 32 | b) >> n % 4 * 8),
    (rf"v_bfe_{INT}", r"\1 \1 u32 u32", lambda a, n, size, *, g: _field(a, n % 32, size % 32, g[0])),
    (rf"s_bfe_{INT}", r"\1+z \1 u16*2", lambda a, n, *, g: _field(a, n[0] % width(g[0]), n[1] % 128, g[0])),
    (r"[sv]_bfm_(b\d+)", r"\1 u32 u32", lambda size, n, *, g: _number("0" * (n % width(g[0])) + "1" * (size % width(g[0])))),
    (r"s_bitset0_(b\d+)", r"\1 u32 \1", lambda n, a, *, g: a & ~(1 << n % width(g[0]))),
    (r"s_bitset1_(b\d+)", r"\1 u32 \1", lambda n, a, *, g: a | 1 << n % width(g[0])),
    (r"[sv]_bf?rev_(b\d+)", r"\1 \1", lambda a, *, g: int(_digits(a, g[0]), 2)),
    (r"s_bcnt([01])_i32_(b\d+)", r"i32+z \2", lambda a, *, g: _digits(a, g[1]).count(g[0])),
    (r"v_bcnt_u32_b32", "u32 b32 u32", lambda a, b: a.bit_count() + b),
    (r"v_mbcnt_lo_u32_b32", "u32 b32 u32 lane", lambda a, b, lane: _digits(a, "b32")[:lane].count("1") + b),
    (r"v_mbcnt_hi_u32_b32", "u32 b32 u32 lane", lambda a, b, lane: _digits(a << 32, "b64")[:lane].count("1") + b),
    (r"s_ff([01])_i32_(b\d+)", r"i32 \2", lambda a, *, g: _digits(a, g[1]).find(g[0])),
    (r"v_ffbl_b32", "i32 b32", lambda a: _digits(a, "b32").find("1")),
    (r"(?:s_flbit(?:_i32)?|v_ffbh)_(.\d+)", r"i32 \1", lambda a, *, g: _first_unlike_sign(a, g)),
    (r"s_wqm_(b\d+)", r"\1+z \1", lambda a, *, g: _number(4 * each for each in _quads(a, g[0]))),
    (r"s_quadmask_(b\d+)", r"\1+z \1", lambda a, *, g: _number(_quads(a, g[0]))),
    (r"s_bitreplicate_b64_b32", "b64 b32", lambda a: _number(2 * each for each in _digits(a, "b32"))),
    (r"s_pack_(.)(.)_b32_b16", "b16*2 b16*2 b16*2", lambda a, b, *, g: [a[g[0] == "h"], b[g[1] == "h"]]),
    (r"v_perm_b32", "b8*4 b32 b32 b8*4", _permuted),
    (r"v_perm_pk16_b(4)_u4", "b4*16 b32 b32 u4*16", lambda *x, g: _looked_up(*x, g)),
    (r"v_perm_pk16_b(6)_u4", "b6*16 b32 b64 u4*16", lambda *x, g: _looked_up(*x, g)),
    (r"v_perm_pk16_b(8)_u4", "b8*16 b64 b64 u4*16", lambda *x, g: _looked_up(*x, g)),
    (r"v_prng_b32", "b32 b32", next_seed),
    # Comparisons
    (r"v_cmpx?_class_(f\d+)", r"c \1 u10", lambda x, mask, *, g: _class(x, mask, g)),
    (r"s_bitcmp([01])_(b\d+)", r"c \2 u32", lambda a, n, *, g: _digits(a, g[1])[n % width(g[1])] == g[0]),
    (r"s_cmpk_(\w+)_(.)32", r"c \g<2>32 \g<2>16", lambda a, b, *, g: "<=>"[(a > b) + (a >= b)] in _ORDERS[g[0]]),
    (r"[sv]_cmpx?_(\w+)_(.\d+)", r"c \2 \2", lambda a, b, *, g: ("<" if a < b else "=" if a == b else ">" if a > b else "?") in _ORDERS[g[0]]),
    # Floats
    (rf"[sv]_add_{FLOAT}", r"\1 \1 \1", _add),
    (rf"[sv]_sub_{FLOAT}", r"\1 \1 \1", exact(operator.sub)),
    (rf"v_subrev_{FLOAT}", r"\1 \1 \1", exact(lambda a, b: b - a)),
    (rf"[sv]_mul_{FLOAT}", r"\1 \1 \1", _multiply),
    (rf"[sv]_fma(?:c|ak|mk)?_{FLOAT}", r"\1 \1 \1 \1", _fma),
    (r"v_fma_mix_f32(?:_bf16)?", "f32 f32 f32 f32", _fma),
    (r"v_fma_mixlo_(b?f16)", r"\1 f32 f32 f32", _fma),
    (r"v_fma_mixhi_(b?f16)", r"\1*2 f32 f32 f32", lambda *x: [0.0, _fma(*x)]),
    (r"v_ma(?:d|c|dak|dmk|d_mix)_(f\d+)", r"\1 \1 \1 \1", lambda *x, g: _mad(*x, g)),
    (r"v_mad_mixlo_f16", "f16 f32 f32 f32", lambda *x: flushed(rounded(_mad(*x, ["f32"]), "f16"), "f16")),
    (r"v_mad_mixhi_f16", "f16*2 f32 f32 f32", lambda *x: [0.0, flushed(rounded(_mad(*x, ["f32"]), "f16"), "f16")]),
    (r"v_mul_legacy_f32", "f32 f32 f32", lambda a, b: _multiply(a, b) if a and b else 0.0),
    (r"v_fmac?_legacy_f32", "f32 f32 f32 f32", lambda *x: _legacy(_flushing(_fma, "f32"), *x, -0.0)),
    (r"v_ma[dc]_legacy_f32", "f32 f32 f32 f32", lambda *x: _legacy(partial(_mad, g=["f32"]), *x, 0.0)),
    (r"v_mullit_f32", "f32 f32 f32 f32", lambda a, b, c: (_multiply(a, b) if a and b else 0.0) if c > 0 and b > -3.4028234e38 else -3.4028235e38),
    (rf"[sv]_(min|max|minimum|maximum)_(?:num_)?{FLOAT}", r"\2 \2 \2", lambda *x, g: _extreme(g[0], *x)),
    (rf"v_(min|max|minimum|maximum)3_(?:num_)?{FLOAT}", r"\2 \2 \2 \2", lambda *x, g: _extreme(g[0], *x)),
    (rf"v_(m..(?:imum)?)(m..(?:imum)?)_(?:num_)?{FLOAT}", r"\3 \3 \3 \3", lambda a, b, c, *, g: _extreme(g[1], _extreme(g[0], a, b), c)),
    (rf"v_med3_(?:num_)?{FLOAT}", r"\1 \1 \1 \1", _median),
    (rf"[sv]_(floor|ceil|trunc|rndne)_{FLOAT}", r"\2 \2", lambda x, *, g: float(getattr(np, g[0].replace("rndne", "rint"))(x))),
    (rf"v_fract_{FLOAT}", r"\1 \1", lambda x, *, g: _fraction(x, g)),
    (rf"v_frexp_mant_{FLOAT}", r"\1 \1", lambda x: math.frexp(x)[0]),
    (rf"v_frexp_exp_{INT}_{FLOAT}", r"\1 \2", lambda x: math.frexp(x)[1]),
    (r"v_ldexp_f16", "f16 f16 i16", _ldexp),
    (rf"v_ldexp_{FLOAT}", r"\1 \1 i32", _ldexp),
    (r"v_cube(..)_f32", "f32 f32 f32 f32", lambda *x, g: _cube(*x, g)),
    (rf"v_(?:s_)?(rcp|sqrt|rsq|exp|log)_(?:iflag_|legacy_)?{FLOAT}", r"\2 \2", lambda x, *, g: _transcendental(x, g)),
    (rf"v_(sin|cos)_{FLOAT}", r"\2 \2", lambda x, *, g: _of_turns(x, g)),
    (rf"v_tanh_{FLOAT}", r"\1 \1", math.tanh),
    (r"v_trig_preop_f64", "f64 b64 u32", _trig_preop),
    (r"v_dot2c?_f32_(b?f16)", r"f32 \1*2 \1*2 f32", lambda *x, g, chip: _dot(*x, ("f32", g[0]) * (chip in ("gfx90a", "gfx942", "gfx950")))),
    (r"v_dot2_f16_f16", "f16 f16*2 f16*2 f16", _dot),
    (r"v_dot2_bf16_bf16", "bf16 bf16*2 bf16*2 bf16", lambda *x: _dot(*x, ("bf16", "bf16"))),
    (r"v_dot4_f32_(...)_(...)", r"f32 \1*4 \2*4 f32", _dot),
    # Conversions
    (rf"[sv]_cvt_{INT}_{FLOAT}", r"\1 \2", lambda x, *, g: saturated(x, g[0])),
    (rf"[sv]_cvt_{FLOAT}_([iuf]\d+|bf16|fp8|bf8)", r"\1 \2", lambda x: x),
    (r"s_cvt_hi_f32_f16", "f32 f16*2", lambda x: x[1]),
    (r"v_cvt_f32_ubyte(\d)", "f32 u8*4", lambda x, *, g: x[int(g[0])]),
    (r"v_cvt_(flr|rpi)_i32_f32", "i32 f32", lambda x, *, g: saturated(np.floor(x + (g[0] == "rpi") / 2), "i32")),
    (r"v_cvt_off_f32_i4", "f32 i4", lambda x: x / 16),
    (r"v_cvt_norm_(.16)_f16", r"\1 f16", lambda x, *, g: _normalized(x, g[0])),
    (r"v_cvt_pknorm_(.16)_(f\d+)", r"\1*2 \2 \2", lambda *x, g: [_normalized(each, g[0]) for each in x]),
    (r"[sv]_cvt_pk_?rtz_f16_f32", "f16*2 f32 f32", lambda *x: list(map(_toward_zero, x))),
    (r"v_cvt_pk_([iu]16)_(.32)", r"\1*2 \2 \2", lambda *x, g: [saturated(each, g[0]) for each in x]),
    (r"v_cvt_pk(?:accum)?_u8_f32", "u8*4 f32 u32 u8*4", lambda x, n, old: [*old[: n % 4], saturated(_nearest(x), "u8"), *old[n % 4 + 1 :]]),
    (r"v_cvt_pk_(\w+)_(f32)|v_pack_b32_(f16)", r"\1\3*2 \2\3 \2\3", lambda *x: x),
    (r"v_cvt_pk_([a-z]+\d+)_([a-z]+\d+)", r"\1*2 \2*2", lambda x: x),
    (r"v_sat_pk_u8_i16", "u8*2 i16*2", lambda x: [saturated(each, "u8") for each in x]),
    (r"v_sat_pk4_(.4)_(.8)", r"\1*4 \2*4", lambda x, *, g: [saturated(each, g[0]) for each in x]),
    (r"v_ashr_pk_(.8)_i32", r"\1*2 i32 i32 u32", lambda a, b, n, *, g: [saturated(x >> n % 32, g[0]) for x in (a, b)]),
    (r"v_cvt_sr_pk_(b?f16)_f32", r"\1*2 f32 f32 u32", lambda a, b, seed, *, g: _each_randomly([a, b], seed, g[0])),
    (rf"v_cvt_sr_(\w+)_{WIDE}", r"\1 \2 u32", lambda x, seed, *, g, chip: _randomly(x, seed, on_chip(g[0], chip))),
    (rf"v_cvt_scalef32_{WIDE}_{SMALL}", r"\1 \2 scale", lambda x, s: x * _scale(s)),
    (rf"v_cvt_scalef32_pk(\d*)_{WIDE}_{SMALL}", r"\2*\1 \3*\1 scale", lambda x, s: [each * _scale(s) for each in x]),
    (rf"v_cvt_scalef32_pk_{SMALL}_f32", r"\1*2 f32 f32 scale", lambda a, b, s: [a / _scale(s), b / _scale(s)]),
    (rf"v_cvt_scalef32_pk(\d*)_{SMALL}_{WIDE}", r"\2*\1 \3*\1 scale", lambda x, s: [each / _scale(s) for each in x]),
    (rf"v_cvt_scalef32_2xpk16_{SMALL}_f32", r"\1*32 f32*16 f32*16 scale", lambda a, b, s: [(a, b)[n % 2][n // 2] / _scale(s) for n in range(32)]),
    (rf"v_cvt_scalef32_sr_{SMALL}_{WIDE}", r"\1 \2 u32 scale", lambda x, seed, s, *, g: _randomly(x / _scale(s), seed, g[0])),
    (rf"v_cvt_scalef32_sr_pk(\d*)_{SMALL}_{WIDE}", r"\2*\1 \3*\1 u32 scale", lambda x, seed, s, *, g: _each_randomly([each / _scale(s) for each in x], seed, g[1])),
]
# fmt: on
