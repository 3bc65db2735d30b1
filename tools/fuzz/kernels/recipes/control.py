"""Selects, and branches and loops in which the lanes part."""

from ..generating import anything, recipe
from ..program import Node
from ..values import Type
from . import floats, integers
from .pieces import compared, let, op, selected

I1, I32 = Type("i1"), Type("i32")


@recipe(anything, 2)
def choice(g, type):
    return selected(g.value(g.pick((I1, type.of(1)))), g.operand(type), g.operand(type))


@recipe(lambda type: type.bits > 1, 2.5)
def choice_of_the_compared(g, type):
    left, right = g.value(type), g.pick((g.constant, g.operand))(type)
    predicate = g.pick((floats if type.is_float else integers).PREDICATES)
    arms = g.rng.sample((left, right, g.operand(type)), 2)
    if type.is_float:
        arms = [op("arith.negf", arm) if g.chance(0.15) else arm for arm in arms]
    return selected(compared(predicate, left, right), *arms)


@recipe(anything)
def branch(g, type):
    text = "$r = scf.if $0 -> $T {; scf.yield $1 : $T; } else {; scf.yield $2 : $T; }"
    return Node(type, text, (g.value(I1), g.value(type), g.operand(type)))


@recipe(anything, 0.4)
def short_circuit(g, type):
    """The optimiser gives both tests one `else`."""
    test = "$t = scf.if $0 -> i1 {; scf.yield $1 : i1; } else {; scf.yield $f : i1; }"
    arms = "$r = scf.if $t -> $T {; scf.yield $2 : $T; } else {; scf.yield $3 : $T; }"
    text = f"{let('f', I1, g.rng.getrandbits(1))}; {test}; {arms}"
    return Node(type, text, (g.value(I1), g.value(I1), g.value(type), g.value(type)))


@recipe(anything, 0.3)
def switch(g, type):
    start = (
        f"{let('m', I32, 3)}; $k = arith.andi $0, $m : i32; $i = arith.index_cast $k : i32 to index"
    )
    cases = "case 0 {; scf.yield $1 : $T; }; case 2 {; scf.yield $2 : $T; }"
    text = f"{start}; $r = scf.index_switch $i -> $T; {cases}; default {{; scf.yield $3 : $T; }}"
    return Node(type, text, (g.value(I32), g.value(type), g.operand(type), g.operand(type)))


@recipe(anything, 0.4)
def call(g, type):
    """Of a function that is not inlined, and chooses between its arguments."""
    name = f"@KERNEL_choose_{type.count}x{type.element}"
    text = f"$r = func.call {name}($0, $1, $2) : (i1, $T, $T) -> $T"
    return Node(type, text, (g.value(I1), g.value(type), g.operand(type)))


def _carried(g, type):
    """Outside its loop, it is the first value."""
    first = g.operand(type)
    return first, g.remember(Node(type, "$r = llvm.bitcast $0 : $T to $T", (first,)))


def _next(g, carried):
    name = "arith.addf" if carried.type.is_float else g.pick(("arith.addi", "arith.xori"))
    g.spend(2)
    return op(name, carried, g.value(carried.type)) if g.chance(0.5) else g.value(carried.type)


@recipe(anything, 0.6)
def counted_loop(g, type):
    count, (first, carried) = g.operand(I32), _carried(g, type)
    lines = [let("z", I32, 0), let("o", I32, 1), let("m", I32, 3), "$n = arith.andi $0, $m : i32"]
    lines += ["$r = scf.for $i = $z to $n step $o iter_args($c = $1) -> $T : i32 {"]
    text = "; ".join([*lines, "scf.yield $2 : $T", "}"])
    return Node(type, text, (count, first, _next(g, carried)), carried)


@recipe(anything, 0.6)
def loop_with_an_exit(g, type):
    first, carried = _carried(g, type)
    lines = [let("z", I32, 0), let("o", I32, 1), let("m", I32, g.pick((3, 5, 37)))]
    lines += [
        "$r, $e = scf.while ($c = $0, $i = $z) : ($T, i32) -> ($T, i32) {",
        "$l = arith.cmpi ult, $i, $m : i32",
        "$g = arith.andi $l, $2 : i1",
        "scf.condition($g) $1, $i : $T, i32",
        "} do {",
        "^next($d: $T, $j: i32):",
        "$k = arith.addi $j, $o : i32",
        "scf.yield $d, $k : $T, i32",
        "}",
    ]
    return Node(type, "; ".join(lines), (first, _next(g, carried), g.value(I1)), carried)
