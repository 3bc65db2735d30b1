"""Blocks that jump anywhere: out of several loops at once, and into the middle of others."""

from ..generating import recipe
from ..program import Node
from ..values import Type
from .pieces import let

I32 = Type("i32")
_STATE = "$T, i32, i32"
"""The value, the bits that choose the way, and how many jumps back are left."""


def _new_value(g, type, n):
    """Most of these cost no instruction, and LLVM moves such values about the most."""
    name = "arith.addf" if type.is_float else g.pick(("arith.addi", "arith.xori"))
    ways = [f"$y{n} = {name} $v{n}, $a : $T", f"$y{n} = llvm.bitcast $v{n} : $T to $T"]
    if type.count:
        ways.append(
            f"$e{n} = vector.extract $v{n}[1] : {type.element} from $T; "
            f"$y{n} = vector.insert $e{n}, $a[0] : {type.element} into $T"
        )
    elif type.bits < 32 and not type.is_float:
        ways += [f"$y{n} = arith.trunci $i{n} : i32 to $T"] * 2
    elif type.element == "f32":
        ways += [f"$y{n} = arith.bitcast $s{n} : i32 to f32"] * 2
    return g.pick(ways)


def _block(g, type, n, count, loops):
    targets = [
        g.rng.randrange(count) if g.chance(loops) else g.rng.randint(n + 1, count)
        for _ in range(g.pick((1, 2, 2, 2, 3, 4)))
    ]
    lines = [
        f"^b{n}($v{n}: $T, $h{n}: i32, $f{n}: i32):",
        f"$m{n} = arith.constant {g.rng.randrange(3, 99, 2)} : i32",
        f"$p{n} = arith.muli $h{n}, $m{n} : i32",
        f"$i{n} = arith.addi $p{n}, $m{n} : i32",
        f"$s{n} = arith.shrui $i{n}, $k : i32",
        _new_value(g, type, n),
    ]
    fuel = f"$f{n}"
    if min(targets) <= n:
        fuel = f"$l{n}"
        lines += [
            f"{fuel} = arith.subi $f{n}, $o : i32",
            f"$d{n} = arith.cmpi slt, {fuel}, $o : i32",
            f"cf.cond_br $d{n}, ^b{count}($y{n}, $i{n}, {fuel} : {_STATE}), ^on{n}",
            f"^on{n}:",
        ]
    values = (f"$y{n}", f"$y{n}", f"$v{n}", "$a")
    first, *others = (f"^b{to}({g.pick(values)}, $i{n}, {fuel} : {_STATE})" for to in targets)
    cases = "".join(f", {case}: {to}" for case, to in enumerate(others))
    return [
        *lines,
        f"$n{n} = arith.constant {len(targets)} : i32",
        f"$w{n} = arith.remui {g.pick((f'$s{n}', f'$s{n}', '$b'))}, $n{n} : i32",
        f"cf.switch $w{n} : i32, [default: {first}{cases}]",
    ]


@recipe(lambda type: type.bits > 1, 0.5)
def graph(g, type):
    count, loops = g.rng.randint(2, 8), g.pick((0, 0.2, 0.6, 1))
    lines = [let("o", I32, 1), let("k", I32, 3), let("t", I32, 15)]
    lines += [
        "$a = llvm.bitcast $1 : $T to $T",
        "$b = llvm.bitcast $3 : i32 to i32",
        "$u = arith.andi $4, $t : i32",
        "$x = llvm.bitcast $0 : $T to $T",
        "$g = llvm.bitcast $2 : i32 to i32",
        "$r = scf.execute_region -> $T {",
        f"cf.br ^b0($x, $g, $u : {_STATE})",
        *(line for n in range(count) for line in _block(g, type, n, count, loops)),
        f"^b{count}($z: $T, $h: i32, $f: i32):",
        "scf.yield $z : $T",
        "}",
    ]
    g.spend(4)
    operands = g.value(type), g.operand(type), g.value(I32), g.value(I32), g.value(I32)
    return Node(type, "; ".join(lines), operands)
