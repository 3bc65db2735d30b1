"""Integers: known bits, bytes and half-words, products, division, shifts and carries."""

from functools import reduce

from ..generating import flags, integers, recipe
from ..program import Node, constant
from ..values import Type, edge_value, width
from .pieces import cast, compared, element, intrinsic, let, op, resized, selected, shifted

PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
_LOGIC = "arith.andi", "arith.ori", "arith.xori"
_EXTREMES = "arith.minsi", "arith.maxsi", "arith.minui", "arith.maxui"
_SUMS = "arith.addi", "arith.subi"
_SHIFTS = "shli", "shrui", "shrsi"
I32 = Type("i32")


def words(type):
    return type.element in ("i16", "i32", "i64")


def narrow(g, type, bits=None, is_signed=None):
    """A value of which LLVM knows that it has few bits."""
    bits = min(bits or width(g.rng, type.bits), type.bits)
    is_signed = g.chance(0.4) if is_signed is None else is_signed
    if bits in (8, 16, 32) and g.chance(0.5):
        return resized(g.value(type.of(bits)), type, is_signed)
    value, spare = g.value(type), type.bits - bits
    if g.chance(0.5):
        return shifted("shrsi" if is_signed else "shrui", value, spare)
    if is_signed:
        return shifted("shrsi", shifted("shli", value, spare), spare)
    return op("arith.andi", value, constant(type, (1 << bits) - 1))


recipe(integers, 2)(narrow)


@recipe(integers, 4)
def arithmetic(g, type):
    operands = g.value(type), g.operand(type)
    return op(g.pick((*_SUMS, *_SUMS, "arith.muli", *_LOGIC)), *g.rng.sample(operands, 2))


@recipe(lambda type: not type.is_float, 2)
def logic(g, type):
    """Of few values, each of them used several times."""
    terms = [g.value(type), g.value(type), g.pick((g.operand, g.value))(type)]
    for _ in range(g.rng.randint(2, 5)):
        other = constant(type, -1) if g.chance(0.15) else g.pick(terms)
        terms.append(op(g.pick(_LOGIC), *g.rng.sample((g.pick(terms[-2:]), other), 2)))
    return terms[-1]


@recipe(integers, 3)
def shift(g, type):
    count = g.pick((width(g.rng, type.bits), 8 * g.rng.randrange(8), type.bits - 1)) % type.bits
    return shifted(g.pick(_SHIFTS), g.value(type), count)


@recipe(lambda type: type == I32, 0.5)
def thread_bits(g, type):
    thread = Node(type, "$r = llvm.bitcast %thread : $T to $T")
    return op("arith.andi", thread, shifted("shli", g.value(type), g.rng.randint(4, 6)))


@recipe(integers, 1.5)
def variable_shift(g, type):
    top = 1 << type.bits.bit_length() - 1
    mask, least = g.pick(
        ((top - 1, 0), (top - 1, 0), (top // 2 - 1, 0), (top - 1, top // 2), (top - 8, 0))
    )
    count = f"{let('m', type, mask)}; $n = arith.andi $1, $m : $T; {let('l', type, least)}"
    count += "; $k = arith.ori $n, $l : $T"
    text = f"{count}; $r = arith.{g.pick(_SHIFTS)} $0, $k : $T"
    return Node(type, text, (g.operand(type), g.value(type)))


@recipe(integers, 3)
def resize(g, type):
    source = type.of(1) if g.chance(0.15) else g.integer_like(type)
    return source != type and resized(g.value(source), type, g.chance(0.5))


@recipe(integers, 1.5)
def extremes(g, type):
    value = g.value(type)
    for _ in range(g.rng.randint(1, 3)):
        value = op(g.pick(_EXTREMES), value, g.pick((g.constant, g.value))(type))
    return value


@recipe(lambda type: type.element in ("i8", "i16", "i32"))
def saturated(g, type):
    wide, half = (
        type.of(type.bits * g.pick((2, 2, 4)) if type.bits < 32 else 64),
        1 << type.bits - 1,
    )
    value = g.value(wide)
    low, high = g.pick(((-half, half - 1), (0, 2 * half - 1)))
    for name, bound in g.rng.sample((("arith.maxsi", low), ("arith.minsi", high)), 2):
        value = op(name, value, constant(wide, bound))
    return resized(value, type)


@recipe(integers, 1.5)
def counted(g, type):
    name = g.pick(("math.ctlz", "math.cttz", "math.ctpop", "bitreverse", "bswap", "abs"))
    value = g.value(type)
    if name == "abs":
        return op("arith.maxsi", value, op("arith.subi", constant(type, 0), value))
    if name == "bitreverse" or name == "bswap":
        return type.bits % 16 == 0 and intrinsic(name, type, value)
    if g.chance(0.6):
        return op(name, value)
    is_zero = compared(g.pick(("eq", "eq", "ne")), value, constant(type, g.pick((0, 0, -1))))
    return selected(
        is_zero, *g.rng.sample((constant(type, g.pick((-1, type.bits))), op(name, value)), 2)
    )


@recipe(integers)
def funnel(g, type):
    high = g.value(type)
    low = high if g.chance(0.3) else g.operand(type)
    count = g.pick((constant(type, width(g.rng, type.bits)), g.operand(type)))
    return intrinsic(g.pick(("fshl", "fshr")), type, high, low, count)


@recipe(integers)
def saturating(g, type):
    name = g.pick(("sadd", "uadd", "ssub", "usub"))
    return intrinsic(f"{name}.sat", type, g.value(type), g.operand(type))


@recipe(integers, 2)
def product(g, type):
    bits, is_signed = g.pick((None, 8, 16, 24, 24, 32)), g.pick((None, False, True))
    left = narrow(g, type, bits, is_signed)
    value = op(
        "arith.muli", left, g.constant(type) if g.chance(0.25) else narrow(g, type, bits, is_signed)
    )
    if g.chance(0.3):
        return shifted(
            g.pick(_SHIFTS[1:]), value, g.pick((type.bits // 2, width(g.rng, type.bits - 1)))
        )
    return op(g.pick(_SUMS), value, g.pick((left, g.operand(type)))) if g.chance(0.6) else value


@recipe(words, 0.7)
def high_product(g, type):
    name = g.pick(("mului", "mulsi"))
    operands = [g.pick((g.operand, lambda type: narrow(g, type)))(type) for _ in range(2)]
    return Node(type, f"$l, $r = arith.{name}_extended $0, $1 : $T", tuple(operands))


@recipe(lambda type: integers(type) and type.total_bits <= 64, 1.5)
def quotient(g, type):
    name = g.pick(("divui", "remui", "divsi", "remsi"))
    bits, is_signed = g.pick((None, width(g.rng, type.bits))), g.chance(0.8) == ("si" in name)
    top = narrow(g, type, bits, is_signed) if g.chance(0.8) else g.operand(type)
    if g.chance(0.35):
        divisor = edge_value(g.rng, type)
        text = f"{let('d', type, divisor)}; $r = arith.{name} $0, $d : $T"
        return 0 < divisor < (1 << type.bits) - 1 and Node(type, text, (top,))
    g.spend(type.total_bits // 8)
    flag = type.of(1)
    lines = [let("z", type, 0), let("o", type, 1), "$b = arith.cmpi eq, $1, $z : $T"]
    if "si" in name:
        lines += [let("m", type, 1 << type.bits - 1), let("n", type, -1)]
        lines += ["$e = arith.cmpi eq, $0, $m : $T", "$f = arith.cmpi eq, $1, $n : $T"]
        lines += [f"$g = arith.andi $e, $f : {flag}", f"$h = arith.ori $b, $g : {flag}"]
    lines += [f"$d = arith.select {'$h' if 'si' in name else '$b'}, $o, $1 : {flag}, $T"]
    text = "; ".join([*lines, f"$r = arith.{name} $0, $d : $T"])
    return Node(type, text, (top, narrow(g, type, bits, is_signed)))


def _part(g, source, bits, type, is_signed):
    """A byte or a half-word of `source`, in one of the ways to write that."""
    index = g.rng.randrange(source.type.total_bits // bits)
    if source.type.count or g.chance(0.2):
        parts = Type(f"i{bits}", source.type.total_bits // bits)
        whole = source if source.type == parts else cast("llvm.bitcast", source, parts)
        return resized(element(whole, index), type, is_signed)
    moved = shifted(g.pick(_SHIFTS[1:]), source, index * bits + g.pick((0,) * 9 + (bits - 1,)))
    if is_signed or g.chance(0.4):
        return resized(resized(moved, Type(f"i{bits}")), type, is_signed)
    return op("arith.andi", resized(moved, type), constant(type, (1 << bits) - 1))


def _source(g):
    return g.value(
        g.pick((I32, I32, I32, Type("i8", 4), Type("i16", 2), Type("i64"), Type("i8", 8)))
    )


@recipe(lambda type: words(type) and not type.count, 2.5)
def packed(g, type):
    bits = 8 if type.bits == 16 else 16 if type.bits == 64 else g.pick((8, 8, 16))
    sources, parts = [_source(g) for _ in range(g.rng.randint(1, 2))], []
    if g.chance(0.3):
        sources.append(narrow(g, I32, g.pick((8, 16, 24)), is_signed=True))
    for place in range(0, type.bits, bits):
        if g.chance(0.9) or not parts:
            part = _part(g, g.pick(sources), bits, type, g.chance(0.1))
            parts.append(shifted("shli", part, place) if place else part)
    g.spend(2)
    g.rng.shuffle(parts)
    return reduce(lambda a, b: op("arith.ori" if g.chance(0.9) else "arith.addi", a, b), parts)


@recipe(words, 2)
def masked_bytes(g, type):
    def term():
        value = g.value(type)
        if g.chance(0.7):
            value = shifted(g.pick(_SHIFTS), value, g.rng.randrange(0, type.bits, 8))
        mask = int.from_bytes(bytes(g.rng.choices((0, 255), k=8)))
        return (
            op(g.pick(("arith.andi",) * 4 + _LOGIC), value, constant(type, mask))
            if g.chance(0.7)
            else value
        )

    return op(g.pick(("arith.ori",) * 4 + _LOGIC + _SUMS), term(), term())


@recipe(lambda type: words(type) and not type.count)
def dot_product(g, type):
    bits, is_signed, sources = g.pick((8, 8, 8, 16)), g.chance(0.5), (_source(g), _source(g))
    total = g.operand(type) if g.chance(0.5) else None
    for _ in range(g.rng.randint(2, 4)):
        factors = (_part(g, each, bits, type, is_signed ^ g.chance(0.05)) for each in sources)
        term = op("arith.muli", *factors)
        if g.chance(0.15):
            term = op(g.pick(_LOGIC), term, g.operand(type))
        total = op("arith.addi", *g.rng.sample((total, term), 2)) if total else term
        g.spend(1)
    return total


def _overflows(name, left, right):
    pair = f"!llvm.struct<({left.type}, {left.type.of(1)})>"
    call = f'$s = "llvm.intr.{name}.with.overflow"($0, $1) : ({left.type}, {left.type}) -> {pair}'
    return Node(left.type.of(1), f"{call}; $r = llvm.extractvalue $s[1] : {pair}", (left, right))


@recipe(integers, 1.5)
def carries(g, type):
    value, name = g.value(type), g.pick(("add", "sub"))
    flag = g.value(type.of(1))
    for _ in range(g.rng.randint(1, 3)):
        other = resized(flag, type, g.chance(0.3)) if g.chance(0.6) else g.operand(type)
        flag = _overflows(f"u{name}", value, other) if g.chance(0.6) else flag
        value = op(f"arith.{name}i" if g.chance(0.8) else g.pick(_SUMS), value, other)
    return op(g.pick((*_SUMS, "arith.xori")), value, resized(flag, type, g.chance(0.3)))


@recipe(flags)
def overflow(g, type):
    source, name = g.integer_like(type), g.pick(("uadd", "usub", "sadd", "ssub", "umul", "smul"))
    return source.bits <= 64 and _overflows(name, g.value(source), g.operand(source))


@recipe(flags, 5)
def comparison(g, type):
    source = g.integer_like(type)
    return compared(g.pick(PREDICATES), g.value(source), g.pick((g.constant, g.operand))(source))


@recipe(flags)
def bit_test(g, type):
    source = g.integer_like(type)
    bit = constant(source, 1 << g.rng.randrange(source.bits))
    value = op("arith.andi", g.value(source), bit)
    return compared(g.pick(("eq", "ne")), value, g.pick((bit, constant(source, 0))))


@recipe(lambda type: type == I32, 0.7)
def instruction(g, type):
    name = g.pick(("ubfe", "sbfe", "perm", "alignbyte"))
    if "bfe" in name:
        offset = g.rng.randrange(32)
        field = (
            f"{let('o', type, offset)}; {let('w', type, g.rng.randint(1, min(32 - offset, 31)))}"
        )
        call = f'$r = llvm.call_intrinsic "llvm.amdgcn.{name}"($0, $o, $w) : ($T, $T, $T) -> $T'
        return Node(type, f"{field}; {call}", (g.value(type),))
    selectors = constant(type, int.from_bytes(bytes(g.rng.choices(range(14), k=4))))
    last = selectors if name == "perm" else constant(type, g.rng.randrange(4))
    return intrinsic(f"amdgcn.{name}", type, g.value(type), g.operand(type), last)
