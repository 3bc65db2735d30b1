"""llvm's scalar and vector ops, against Python's integers and fractions."""

import itertools
import math
import operator
import random
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from support.simulator import each_lane, intrinsic, ints, kernel, run_clean

LANES = 256
FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def signed(x, w):
    return x - (x >> w - 1 << w)


def clamp(x, w, is_signed):
    low, high = (-(1 << w - 1), (1 << w - 1) - 1) if is_signed else (0, (1 << w) - 1)
    return max(low, min(high, x))


def quotient(a, b, w):
    return math.trunc(Fraction(signed(a, w), signed(b, w)))


def bits(x, w):
    return f"{x:0{w}b}"


# None stands for poison.
INTEGER_OPS = {
    "add": lambda a, b, w: a + b,
    "sub": lambda a, b, w: a - b,
    "mul": lambda a, b, w: a * b,
    "xor": lambda a, b, w: a ^ b,
    "and": lambda a, b, w: a & b,
    "or": lambda a, b, w: a | b,
    "udiv": lambda a, b, w: a // b if b else None,
    "urem": lambda a, b, w: a % b if b else None,
    "sdiv": lambda a, b, w: quotient(a, b, w) if b else None,
    "srem": lambda a, b, w: signed(a, w) - quotient(a, b, w) * signed(b, w) if b else None,
    "shl": lambda a, b, w: a << b if b < w else None,
    "lshr": lambda a, b, w: a >> b if b < w else None,
    "ashr": lambda a, b, w: signed(a, w) >> b if b < w else None,
    "intr.smin": lambda a, b, w: min(signed(a, w), signed(b, w)),
    "intr.smax": lambda a, b, w: max(signed(a, w), signed(b, w)),
    "intr.umin": lambda a, b, w: min(a, b),
    "intr.umax": lambda a, b, w: max(a, b),
    "intr.sadd.sat": lambda a, b, w: clamp(signed(a, w) + signed(b, w), w, True),
    "intr.ssub.sat": lambda a, b, w: clamp(signed(a, w) - signed(b, w), w, True),
    "intr.uadd.sat": lambda a, b, w: clamp(a + b, w, False),
    "intr.usub.sat": lambda a, b, w: clamp(a - b, w, False),
    "intr.sshl.sat": lambda a, b, w: clamp(signed(a, w) << b, w, True) if b < w else None,
    "intr.ushl.sat": lambda a, b, w: clamp(a << b, w, False) if b < w else None,
    "intr.fshl": lambda a, b, w: (a << w | b) << b % w >> w,
    "intr.fshr": lambda a, b, w: (a << w | b) >> b % w,
    "intr.abs": lambda a, b, w: abs(signed(a, w)),
    "intr.ctpop": lambda a, b, w: a.bit_count(),
    "intr.ctlz": lambda a, b, w: w - a.bit_length(),
    "intr.cttz": lambda a, b, w: w - len(bits(a, w).rstrip("0")),
    "intr.bitreverse": lambda a, b, w: int(bits(a, w)[::-1], 2),
}  # fmt: skip
COMPARISONS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def integer_pairs(w):
    rng = random.Random(w)
    edges = [x % (1 << w) for x in (0, 1, 2, w - 1, -1, -2, 1 << w - 1, (1 << w - 1) - 1)]
    pairs = list(itertools.product(edges, edges))
    while len(pairs) < LANES:
        pairs.append((rng.getrandbits(w), rng.choice([rng.getrandbits(w), rng.randrange(w)])))
    return pairs


def as_rows(numbers, w):
    size = -(-w // 8)
    return np.array([list(x.to_bytes(size, "little")) for x in numbers], np.uint8)


def as_numbers(rows):
    return [int.from_bytes(row.tobytes(), "little") for row in rows]


def check_integers(w, cases):
    """Each case is lines that make `%x` of some width, and what it must be. One kernel has all."""
    pairs = integer_pairs(w)
    type, lines = f"!llvm.array<{len(cases)} x i128>", []
    for n, (text, width, _) in enumerate(cases):
        lines.append(text.replace("%x", f"%x{n}"))
        wide = f"%x{n}" if width == 128 else f"%z{n}"
        lines += [f"{wide} = llvm.zext %x{n} : i{width} to i128"] * (width < 128)
        lines.append(f"%r{n + 1} = llvm.insertvalue {wide}, %r{n}[{n}] : {type}")
    text = "\n".join(
        [f"%r0 = llvm.mlir.poison : {type}", *lines, f"%r = llvm.freeze %r{len(cases)} : {type}"]
    )
    inputs = [(f"i{w}", as_rows(column, w)) for column in zip(*pairs, strict=True)]
    rows = each_lane(text, inputs, (type, 16 * len(cases))).reshape(LANES, -1, 16)
    for n, (text, width, reference) in enumerate(cases):
        for pair, found in zip(pairs, as_numbers(rows[:, n]), strict=True):
            want = reference(*pair, w)
            assert want is None or found == want % (1 << width), (text, pair)


def spelled(name, t):
    if not name.startswith("intr"):
        return f"%x = llvm.{name} %a, %b : {t}"
    flag = {"abs": "is_int_min_poison", "ctlz": "is_zero_poison", "cttz": "is_zero_poison"}.get(
        name[5:]
    )
    count = 3 if "fsh" in name else 1 if flag or name[5:] in ("ctpop", "bitreverse", "bswap") else 2
    props = f"<{{{flag} = false}}>" if flag else ""
    return f'%x = "llvm.{name}"({", ".join(["%a", "%b", "%b"][:count])}) {props} : ({", ".join([t] * count)}) -> {t}'


@pytest.mark.parametrize("w", [1, 4, 8, 16, 24, 32, 48, 64, 96, 128])
def test_integer_ops(w):
    t = f"i{w}"
    cases = [(spelled(name, t), w, reference) for name, reference in INTEGER_OPS.items()]
    if w % 16 == 0:
        cases.append(
            (spelled("intr.bswap", t), w, lambda a, b, w: int.from_bytes(a.to_bytes(w // 8)[::-1]))
        )
    for name, test in COMPARISONS.items():
        cases.append((f'%x = llvm.icmp "u{name}" %a, %b : {t}', 1, lambda a, b, w, f=test: f(a, b)))
        cases.append(
            (
                f'%x = llvm.icmp "s{name}" %a, %b : {t}',
                1,
                lambda a, b, w, f=test: f(signed(a, w), signed(b, w)),
            )
        )
    for other in {1, 7, 32, 64, 128} - {w}:
        cast = "sext" if other > w else "trunc"
        cases.append(
            (f"%x = llvm.{cast} %a : {t} to i{other}", other, lambda a, b, w: signed(a, w))
        )
    for sign, name in itertools.product("su", ("add", "sub", "mul")):
        pair = f"!llvm.struct<({t}, i1)>"
        text = f'%xp = "llvm.intr.{sign}{name}.with.overflow"(%a, %b) : ({t}, {t}) -> {pair}\n%x = llvm.extractvalue %xp[1] : {pair}'

        def overflows(a, b, w, is_signed=sign == "s", name=name):
            exact = getattr(operator, name)(*(signed(x, w) if is_signed else x for x in (a, b)))
            return clamp(exact, w, is_signed) != exact

        cases.append((text, 1, overflows))
    check_integers(w, cases)


def test_the_chips_integer_instructions():
    def dot(a, b, w):
        pairs = zip(a.to_bytes(4), b.to_bytes(4), strict=True)
        return signed(a, 32) + sum(signed(x, 8) * signed(y, 8) for x, y in pairs)

    check_integers(32, [
        ("%x = " + intrinsic("amdgcn.ubfe", ["%a", "%i5", "%i9"]), 32, lambda a, b, w: a >> 5 & 511),
        ("%x = " + intrinsic("amdgcn.sbfe", ["%a", "%i5", "%i9"]), 32, lambda a, b, w: signed(a >> 5 & 511, 9)),
        ("%x = " + intrinsic("amdgcn.alignbyte", ["%a", "%b", "%i3"]), 32, lambda a, b, w: (a << 32 | b) >> 24),
        ("%x = " + intrinsic("amdgcn.perm", ["%a", "%b", f"%i{0x0D0C0601}"]), 32, lambda a, b, w: 0xFF000000 | a >> 8 & 0xFF00 | b >> 8 & 255),
        ("%x = " + intrinsic("amdgcn.sdot4", ["%a", "%b", "%a", "%false"]), 32, dot),
        ("%x = " + intrinsic("amdgcn.sdot4", ["%a", "%b", "%a", "%true"]), 32, lambda a, b, w: clamp(dot(a, b, w), 32, True)),
    ])  # fmt: skip


def nearest(exact, name):
    """A fraction rounded to the type, to even."""
    info = ml_dtypes.finfo(FLOATS[name])
    if not exact:
        return 0.0
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    result = round(exact / step) * step
    return (
        float(result)
        if abs(result) <= Fraction(float(info.max))
        else math.copysign(math.inf, -1 if exact < 0 else 1)
    )


def floats_in(rows, name):
    return rows.view(FLOATS[name]).astype(float).ravel().tolist()


@pytest.mark.parametrize("name", FLOATS)
def test_fma_rounds_once(name):
    dtype, rng = FLOATS[name], np.random.default_rng(0)
    info = ml_dtypes.finfo(dtype)
    a, b, c = rng.uniform(-2, 2, (3, 1024)).astype(dtype)
    c[:256] = -(a * b)[:256]
    # A product that falls halfway between two values, and an addend far below both.
    half = (info.nmant + 1) // 2
    a[256:512] = 1 + 2.0**-half * (2 * rng.integers(0, 4, 256) + 1)
    b[256:512] = 1 + 2.0 ** (half - info.nmant - 1)
    c[256:512] = rng.choice([-1, 1], 256) * float(info.smallest_normal)
    a[512:600] *= dtype(info.smallest_normal)
    c[512:600] *= dtype(info.smallest_normal)
    a[600:700], c[600:700] = info.max, -info.max
    text = f"%r = llvm.intr.fma(%a, %b, %c) : ({name}, {name}, {name}) -> {name}"
    found = floats_in(each_lane(text, [(name, x) for x in (a, b, c)], (name, a.itemsize)), name)
    exact = [[Fraction(float(x)) for x in column] for column in (a, b, c)]
    assert found == [nearest(x * y + z, name) for x, y, z in zip(*exact, strict=True)]


@pytest.mark.parametrize("name", FLOATS)
@pytest.mark.parametrize("w", [32, 64, 128])
def test_integers_become_floats_in_one_rounding(name, w):
    precision = ml_dtypes.finfo(FLOATS[name]).nmant + 1
    tie = 1 << w - 2 | 1 << max(w - 2 - precision, 0)
    numbers = [tie, tie + 1, tie - 1, *(a for a, _ in integer_pairs(w)[3:])]
    size = np.dtype(FLOATS[name]).itemsize
    for op, read in (("uitofp", lambda x: x), ("sitofp", lambda x: signed(x, w))):
        rows = each_lane(
            f"%r = llvm.{op} %a : i{w} to {name}", [(f"i{w}", as_rows(numbers, w))], (name, size)
        )
        assert floats_in(rows, name) == [nearest(Fraction(read(x)), name) for x in numbers]


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_doubles_narrow_in_one_rounding(name):
    step = 2.0 ** -ml_dtypes.finfo(FLOATS[name]).nmant
    x = np.array(
        [
            s * (1 + step * (n + 0.5) + e)
            for s in (1, -1)
            for n in (0, 1)
            for e in (-(2**-40), 0, 2**-40)
        ]
    )
    rows = each_lane(f"%r = llvm.fptrunc %a : f64 to {name}", [("f64", x)], (name, 2))
    assert floats_in(rows, name) == [nearest(Fraction(v), name) for v in x]


@pytest.mark.parametrize(
    ("op", "w"), [("fptosi", 8), ("fptosi", 64), ("fptoui", 32), ("fptoui", 64), ("fptosi", 128)]
)
def test_floats_truncate_to_integers(op, w):
    x = np.array(
        [
            0.9,
            1.5,
            100.99,
            2.0 ** (w - 2),
            *([-0.9, -127.5] if op == "fptosi" else [1.5 * 2.0 ** (w - 1)]),
        ]
    )
    rows = each_lane(f"%r = llvm.{op} %a : f64 to i{w}", [("f64", x)], (f"i{w}", w // 8))
    assert as_numbers(rows) == [int(v) % (1 << w) for v in x]


SPECIAL = [0.0, -0.0, 1.5, -2.5, 0.5, math.inf, -math.inf, math.nan]


def least(a, b):
    return min(a, b, key=lambda x: (x, math.copysign(1, x)))


def whole(function):
    return lambda a, b: math.copysign(function(a), a) if math.isfinite(a) else a


FLOAT_OPS = {
    "minnum(%a, %b)": lambda a, b: b if a != a else a if b != b else least(a, b),
    "maximum(%a, %b)": lambda a, b: math.nan if a != a or b != b else -least(-a, -b),
    "copysign(%a, %b)": math.copysign,
    "round(%a)": whole(lambda a: math.floor(abs(a) + 0.5)),
    "roundeven(%a)": whole(round),
    "trunc(%a)": whole(math.trunc),
    "floor(%a)": whole(math.floor),
}


@pytest.mark.parametrize("name", FLOATS)
def test_zeros_infinities_and_nans(name):
    pairs = list(itertools.product(SPECIAL, SPECIAL))
    inputs = [(name, np.array(column, FLOATS[name])) for column in zip(*pairs, strict=True)]
    for call, reference in FLOAT_OPS.items():
        text = f"%r = llvm.intr.{call} : ({', '.join([name] * call.count('%'))}) -> {name}"
        found = floats_in(each_lane(text, inputs, (name, inputs[0][1].itemsize)), name)
        assert list(map(repr, found)) == [repr(reference(a, b)) for a, b in pairs], call
    for kind, (predicate, test) in itertools.product(
        "ou", {**COMPARISONS, "eq": operator.eq, "ne": operator.ne}.items()
    ):
        rows = each_lane(f'%r = llvm.fcmp "{kind}{predicate}" %a, %b : {name}', inputs, ("i1", 1))
        assert rows.ravel().tolist() == [
            kind == "u" if a != a or b != b else test(a, b) for a, b in pairs
        ]


def test_float_classes():
    codes = [
        0x7F800001,
        0x7FC00000,
        0xFF800000,
        0xBF800000,
        0x80000001,
        0x80000000,
        0,
        1,
        0x3F800000,
        0x7F800000,
    ]
    for bit in range(10):
        text = f'%r = "llvm.intr.is.fpclass"(%a) <{{bit = {1 << bit} : i32}}> : (f32) -> i1'
        rows = each_lane(text, [("f32", np.array(codes, np.uint32))], ("i1", 1))
        assert np.flatnonzero(rows).tolist() == [bit]


def test_the_chips_approximations_flush_subnormals_and_say_so():
    x = np.array([3, -130, 0.5, 1e-40], np.float32)
    body = "%x = memref.load %v[%t]\n%y = rocdl.exp2 %x f32 -> f32\nmemref.store %y, %v[%t]"
    report = run_clean(kernel("%v: memref<4xf32>", body), x, block=4)
    assert x.tolist() == [8, 0, np.float32(2**0.5), 1]
    assert "llvm.amdgcn.exp2 was correctly rounded" in report.notes[0]


def test_library_math_is_noted():
    x = np.linspace(-2, 2, 8)
    body = "%x = memref.load %v[%t]\n%y = math.erf %x : f64\nmemref.store %y, %v[%t]"
    want = list(map(math.erf, x))
    report = run_clean(kernel("%v: memref<8xf64>", body), x, block=8)
    assert x.tolist() == want
    assert "__ocml_erf_f64" in report.notes[0]


def test_division_by_zero_is_noted_only_in_a_lane_that_runs():
    body = "%on = arith.cmpi uge, %ti, %from : i32\nscf.if %on {\n%q = arith.divui %i8, %ti : i32\nmemref.store %q, %out[%t]\n}"
    text = kernel("%out: memref<64xi32>, %from: i32", body)
    assert not run_clean(text, ints(64), 1).notes
    assert (
        "divided by zero" in run_clean(text, ints(64), 0, sanitize=False, level="source").notes[0]
    )


def test_vectors_by_positions_that_differ_between_lanes():
    data, at = np.arange(32, dtype=np.int16).reshape(8, 4), np.arange(8, dtype=np.int32) % 4
    text = """%e = llvm.extractelement %a[%b : i32] : vector<4xi16>
        %twice = llvm.add %e, %e : i16
        %v = llvm.insertelement %twice, %a[%b : i32] : vector<4xi16>
        %r = llvm.shufflevector %v, %a [3, 2, 1, 0, 5] : vector<4xi16>"""
    rows = each_lane(text, [("vector<4xi16>", data), ("i32", at)], ("vector<5xi16>", 10))
    want = np.hstack([(data * (1 + np.eye(4, dtype=int)[at]))[:, ::-1], data[:, 1:2]])
    np.testing.assert_array_equal(rows.view(np.int16), want)


def test_a_float_reduction_goes_in_order():
    data = np.array([[1e8, 1, -1e8, 1]], np.float32)
    text = '%r = "llvm.intr.vector.reduce.fadd"(%f0, %a) <{fastmathFlags = #llvm.fastmath<none>}> : (f32, vector<4xf32>) -> f32'
    assert floats_in(each_lane(text, [("vector<4xf32>", data)], ("f32", 4)), "f32") == [1]


def test_bitcasts_pack_small_elements_low_bits_first():
    text = """%v = llvm.bitcast %a : i24 to vector<4xi6>
        %w = llvm.shufflevector %v, %v [3, 2, 1, 0] : vector<4xi6>
        %r = llvm.bitcast %w : vector<4xi6> to vector<6xi4>"""
    rows = each_lane(text, [("i24", as_rows([0o01234567], 24))], ("vector<6xi4>", 3))
    assert as_numbers(rows) == [0o67452301]
