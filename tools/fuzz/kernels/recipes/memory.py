"""Loads and stores that neighbour or overlap each other. Each lane has memory of its own."""

from ..generating import recipe
from ..program import LOCAL, WORDS, Node, at, load
from ..values import FIELD, Type
from .pieces import let, op

I32 = Type("i32")
_SPACES = ("%results", LOCAL, 1), ("%lds", 0, 3), ("%stack", 0, 5)
_STORED = [
    Type(*each)
    for each in (
        ("i8",),
        ("i16",),
        ("i32",),
        ("i32",),
        ("i64",),
        ("i16", 2),
        ("i8", 4),
        ("i32", 2),
        ("i32", 3),
    )
]


def _place(g, type, memory, index):
    """Lines that give `$p`, and its alignment."""
    base, start, space = memory
    size = type.total_bits // 8
    step = g.pick((1, *[type.bits // 8] * 5))
    if size <= FIELD // 2 and g.chance(0.25):
        offset = g.rng.randrange(0, FIELD // 2 - size + 1, step)
        lines = f"{let('m', I32, FIELD // 2 - step)}; $i = arith.andi {index}, $m : i32"
        return f"{lines}; {at(base, '$i', space, '$q')}; {at('$q', start + offset, space)}", step
    offset = g.rng.randrange(0, min(FIELD - size, 12) + 1, step)
    return at(base, start + offset, space), min(offset & -offset or 16, 16)


@recipe(lambda type: type.element in ("i8", "i16", "i32", "i64") and type.total_bits <= 128, 1.5)
def through_memory(g, type):
    """The stores' values are operands of one node, so that none can come without the first."""
    base, _start, space = memory = g.pick(_SPACES)
    pointer, whole = f"!llvm.ptr<{space}>", Type("i32", FIELD // 4)
    operands, lines = [g.value(I32), load(whole)], []

    def add(text):
        own = "ABCDEFGHIJKLMNOPQRSUVWXYZ"[4 * len(lines) :]
        for old, new in zip("pqmi", own, strict=False):
            text = text.replace(f"${old}", f"${new}")
        lines.append(text)

    if space != 1:
        add(f"llvm.store $1, {base} {{alignment = 16}} : {whole}, {pointer}")
    for stored in g.rng.choices([type, g.pick(_STORED), g.pick(_STORED)], k=g.rng.randint(1, 4)):
        place, alignment = _place(g, stored, memory, "$0")
        store = f"llvm.store ${len(operands)}, $p {{alignment = {alignment}}}"
        add(f"{place}; {store} : {stored}, {pointer}")
        operands.append(g.operand(stored))
    place, alignment = _place(g, type, memory, "$0")
    add(f"{place}; $r = llvm.load $p {{alignment = {alignment}}} : {pointer} -> $T")
    g.spend(2)
    return Node(type, "; ".join(lines), tuple(operands))


@recipe(lambda type: type == I32, 0.7)
def halo(g, type):
    """Neighbours in a buffer, of which the first and last lanes' are out of range."""
    index, first = g.pick(("%lane", "%lane", "%thread")), g.rng.randint(-3, 1)

    def neighbour(offset):
        access = f"amdgpu.raw_buffer_load {{boundsCheck = true}} %words[$i] : {WORDS}, i32 -> $T"
        return Node(
            type, f"{let('o', I32, offset)}; $i = arith.addi {index}, $o : i32; $r = {access}"
        )

    total = neighbour(first)
    for step in range(1, g.rng.randint(2, 4)):
        total = op(g.pick(("arith.addi", "arith.xori")), total, neighbour(first + step))
    return total
