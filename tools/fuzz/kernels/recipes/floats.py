"""Floats whose result is fixed to the last bit. The sign and payload of a NaN never show."""

import math

from ..generating import flags, floats, integers, recipe
from ..program import Node, constant
from ..values import FLOATS, Type, bits_of
from .integers import narrow
from .pieces import cast, compared, intrinsic, let, op, selected

PREDICATES = ["ord", "uno", *(a + b for a in "ou" for b in ("eq", "ne", "gt", "ge", "lt", "le"))]
_EXTREMES = "arith.minnumf", "arith.maxnumf", "arith.minimumf", "arith.maximumf"
_SUMS = "arith.addf", "arith.subf"


def number(type, value):
    return constant(type, bits_of(type.element, value))


def converted(value, type):
    if value.type == type:
        return value
    if value.type.bits == type.bits:
        return converted(converted(value, type.of("f32")), type)
    return cast("arith.extf" if value.type.bits < type.bits else "arith.truncf", value, type)


def _unless_nan(type, value, replacement):
    """Lines that give `$n`."""
    test = f"$u = arith.cmpf uno, {value}, {value} : {type}"
    other = let("q", type, bits_of(type.element, replacement))
    return f"{test}; {other}; $n = arith.select $u, $q, {value} : {type.of(1)}, {type}"


def modified(g, type):
    """An operand, with what an instruction's modifiers can do to it."""
    value = g.operand(type)
    value = op("math.absf", value) if g.chance(0.15) else value
    return op("arith.negf", value) if g.chance(0.2) else value


@recipe(floats, 5)
def float_arithmetic(g, type):
    operands = g.value(type), modified(g, type)
    return op(g.pick((*_SUMS, "arith.mulf")), *g.rng.sample(operands, 2))


@recipe(floats, 1.5)
def fused(g, type):
    return op("math.fma", g.value(type), modified(g, type), modified(g, type))


@recipe(floats, 2)
def signs(g, type):
    value, kind = g.value(type), g.rng.randrange(4)
    if kind == 0:
        return op("arith.subf", number(type, g.pick((0.0, -0.0))), value)
    if kind < 3:
        return op(g.pick(("arith.negf", "arith.negf", "math.absf")), value)
    word, sign = type.of(type.bits), 1 << type.bits - 1
    name, mask = g.pick((("xori", sign), ("ori", sign), ("andi", sign - 1)))
    text = f"$b = arith.bitcast $0 : $T to {word}; {let('m', word, mask)}"
    text += f"; $s = arith.{name} $b, $m : {word}; $r = arith.bitcast $s : {word} to $T"
    return Node(type, text, (value,))


@recipe(floats)
def copied_sign(g, type):
    source = g.float_like(type)
    if not source.is_float or (source.bits == type.bits and source != type):
        return None
    text, sign = _unless_nan(source, "$1", -1.0), "$n"
    if source != type:
        name = "extf" if source.bits < type.bits else "truncf"
        text, sign = f"{text}; $s = arith.{name} $n : {source} to $T", "$s"
    return Node(
        type, f"{text}; $r = math.copysign $0, {sign} : $T", (g.operand(type), g.value(source))
    )


@recipe(floats, 3)
def float_extremes(g, type):
    value, names = g.value(type), g.pick((_EXTREMES, _EXTREMES[:2], _EXTREMES[2:]))
    for _ in range(g.rng.randint(1, 3)):
        value = op(g.pick(names), value, modified(g, type))
    return value


@recipe(floats, 1.5)
def clamped(g, type):
    low, high = g.pick(((0.0, 1.0), (0.0, 1.0), (-0.0, 1.0), (-1.0, 0.0), (2.0, 4.0), (-7.0, 9.0)))
    value, names = g.value(type), g.pick((_EXTREMES[:2], _EXTREMES[2:]))
    for name, bound in g.rng.sample(list(zip(names, (high, low), strict=True)), 2):
        value = op(name, value, number(type, bound))
    return value


@recipe(floats, 3)
def precision(g, type):
    source = g.float_like(type)
    return source != type and converted(g.value(source), type)


@recipe(floats, 1.5)
def mixed_precision(g, type):
    wide, name = type.of("f32"), g.pick(("math.fma", "arith.mulf", *_SUMS))
    kinds = g.rng.choices(("f16", "f16", "f32", "bf16"), k=3 if name == "math.fma" else 2)
    return converted(op(name, *(converted(modified(g, type.of(k)), wide) for k in kinds)), type)


@recipe(floats)
def rounded(g, type):
    return op("math." + g.pick(("floor", "ceil", "trunc", "round", "roundeven")), g.value(type))


@recipe(floats, 0.4)
def fraction(g, type):
    value = g.value(type)
    below_one = constant(type, bits_of(type.element, 1.0) - 1)
    rest = op(g.pick(_EXTREMES[::2]), op("arith.subf", value, op("math.floor", value)), below_one)
    return selected(compared("uno", value, value), value, rest) if g.chance(0.7) else rest


@recipe(floats, 0.7)
def scaled(g, type):
    if g.chance(0.4):
        return intrinsic("ldexp", type, g.value(type), narrow(g, type.of(32)))
    sign = g.pick((1, -1))
    factors = [number(type, sign * 2.0 ** g.rng.randint(-20, 20)) for _ in range(2)]
    return op("arith.mulf", g.value(type), selected(g.value(type.of(1)), *factors))


@recipe(lambda type: type.is_float and type.count <= 2, 0.6)
def float_quotient(g, type):
    g.spend(2)
    if g.chance(0.25):
        return op("math.sqrt", g.value(type))
    return op("arith.divf", *g.rng.sample((g.value(type), modified(g, type)), 2))


@recipe(floats, 1.5)
def from_integer(g, type):
    source = g.integer_like(type)
    value = narrow(g, source) if g.chance(0.5) else g.value(source)
    return source.bits <= 64 and cast(g.pick(("arith.sitofp", "arith.uitofp")), value, type)


@recipe(lambda type: integers(type) and type.bits <= 64, 1.5)
def to_integer(g, type):
    source, sign = g.float_like(type), g.pick("su")
    if g.chance(0.3):
        return intrinsic(f"fpto{sign}i.sat", type, g.value(source))
    limit = 2.0 ** (type.bits - (sign == "s"))
    low, high = (bits_of(source.element, x) for x in (-limit if sign == "s" else -1.0, limit))
    flag = type.of(1)
    lines = [let("l", source, low), let("h", source, high), let("z", source, 0)]
    lines += [f"$a = arith.cmpf ogt, $0, $l : {source}", f"$b = arith.cmpf olt, $0, $h : {source}"]
    lines += [
        f"$i = arith.andi $a, $b : {flag}",
        f"$s = arith.select $i, $0, $z : {flag}, {source}",
    ]
    return Node(
        type, "; ".join([*lines, f"$r = arith.fpto{sign}i $s : {source} to $T"]), (g.value(source),)
    )


@recipe(lambda type: type.is_float and type.total_bits in (16, 32, 64), 0.7)
def from_bits(g, type):
    source = Type(f"i{type.total_bits}")
    text = f"$b = llvm.bitcast $0 : {source} to $T; {_unless_nan(type, '$b', math.nan)}"
    return Node(type, f"{text}; $r = llvm.bitcast $n : $T to $T", (g.value(source),))


@recipe(lambda type: integers(type) and type.total_bits in (16, 32, 64), 0.7)
def to_bits(g, type):
    source = Type(g.pick(list(FLOATS)))
    if source.bits > type.total_bits:
        return None
    source = source._replace(count=type.total_bits // source.bits * (type.total_bits > source.bits))
    text = f"{_unless_nan(source, '$0', 3.0)}; $r = llvm.bitcast $n : {source} to $T"
    return Node(type, text, (g.value(source),))


@recipe(flags, 3)
def float_comparison(g, type):
    source = g.float_like(type)
    return compared(g.pick(PREDICATES), g.value(source), modified(g, source))


@recipe(flags)
def classified(g, type):
    source = g.float_like(type)
    value = g.value(source)

    def test():
        if g.chance(0.4):
            classes = g.rng.getrandbits(8) << 2 | g.pick((0, 3))
            text = f'$r = "llvm.intr.is.fpclass"($0) <{{bit = {classes} : i32}}> : ({source}) -> $T'
            return Node(type, text, (value,))
        left = op("math.absf", value) if g.chance(0.5) else value
        right = g.pick((left, number(source, g.pick((math.inf, math.inf, -math.inf, 0.0)))))
        return compared(g.pick(PREDICATES), left, right)

    return op(g.pick(("arith.andi", "arith.ori", "arith.xori")), test(), test())
