"""Vectors taken apart and put together."""

from ..generating import anything, integers, recipe
from ..program import Node
from ..values import FIELD, LOADED, Type
from .pieces import cast, element, let


def _vector_of(g, type):
    counts = [count for count in (2, 2, 3, 4, 4, 8) if count * type.bits <= 8 * FIELD]
    return Type(type.element, g.pick(counts))


def elements(type):
    return type.element in LOADED and not type.count


def vectors(type):
    return type.count > 0


def _index(vector, operand):
    """Lines that give `$i`."""
    mask = let("m", Type("i32"), (1 << vector.count.bit_length() - 1) - 1)
    return f"{mask}; $i = arith.andi {operand}, $m : i32"


@recipe(elements, 2)
def extracted(g, type):
    vector = g.value(_vector_of(g, type))
    if g.chance(0.75):
        return element(vector, g.rng.randrange(vector.type.count))
    text = f"{_index(vector.type, '$1')}; $r = llvm.extractelement $0[$i : i32] : {vector.type}"
    return Node(type, text, (vector, g.value(Type("i32"))))


@recipe(vectors, 2)
def inserted(g, type):
    operands = g.operand(type), g.operand(Type(type.element))
    if g.chance(0.7):
        place = g.rng.randrange(type.count)
        return Node(type, f"$r = vector.insert $1, $0[{place}] : {type.element} into $T", operands)
    text = f"{_index(type, '$2')}; $r = llvm.insertelement $1, $0[$i : i32] : $T"
    return Node(type, text, (*operands, g.value(Type("i32"))))


@recipe(vectors, 3)
def assembled(g, type):
    some = tuple(g.operand(Type(type.element)) for _ in range(min(type.count, g.rng.randint(1, 4))))
    holes = ", ".join(f"${i % len(some)}" for i in range(type.count))
    return Node(type, f"$r = vector.from_elements {holes} : $T", some)


@recipe(vectors, 3)
def shuffled(g, type):
    source = _vector_of(g, type)
    mask = g.rng.choices(range(2 * source.count), k=type.count)
    text = f"$r = vector.shuffle $0, $1 {mask} : {source}, {source}"
    return Node(type, text, (g.value(source), g.operand(source)))


@recipe(lambda type: integers(type) and type.total_bits % 16 == 0, 2)
def regrouped(g, type):
    bits = g.pick((8, 16, 32, 64))
    count, rest = divmod(type.total_bits, bits)
    source = Type(f"i{bits}", count if count > 1 else 0)
    return (
        not rest and count <= 8 and source != type and cast("llvm.bitcast", g.value(source), type)
    )


@recipe(elements, 0.7)
def reduced(g, type):
    kinds = ["add", "mul", "and", "or", "xor", "minsi", "maxsi", "minui", "maxui"]
    kind = g.pick(("minnumf", "maxnumf", "minimumf", "maximumf") if type.is_float else kinds)
    source = _vector_of(g, type)
    return Node(type, f"$r = vector.reduction <{kind}>, $0 : {source} into $T", (g.value(source),))


@recipe(anything, 0.01)
def frozen(g, type):
    return Node(type, "$r = llvm.freeze $0 : $T", (g.value(type),))
