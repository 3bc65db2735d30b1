"""Atomics whose results no order changes."""

from ..generating import recipe
from ..program import LOCAL, SHARED, Node, at
from ..values import ROW
from .pieces import let

_SPACES = ("%results", LOCAL, 1), ("%lds", 0, 3), ("%stack", 0, 5)
_COMMUTING = "add", "sub", "_and", "_or", "_xor", "max", "min", "umax", "umin"
_OTHERS = "xchg", "nand", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"
_SCOPES = "", 'syncscope("agent") ', 'syncscope("workgroup") '


@recipe(lambda type: str(type) in ("i8", "i16", "i32", "i64"), 0.5)
def update_of_own_memory(g, type):
    base, start, space = g.pick(_SPACES)
    pointer = f"!llvm.ptr<{space}>"
    lines = [at(base, start + g.rng.randrange(0, 8, type.bits // 8), space)]
    if g.chance(0.3):
        lines += [f"$q = llvm.addrspacecast $p : {pointer} to !llvm.ptr"]
    place, pointer = ("$q", "!llvm.ptr") if lines[1:] else ("$p", pointer)
    name = g.pick(_COMMUTING + _OTHERS)
    old, new = g.pick((("$o", "$r"), ("$r", "$n")))
    ordering = g.pick(_SCOPES) + g.pick(("monotonic", "seq_cst"))
    lines += [
        f"llvm.store $0, {place} : $T, {pointer}",
        f"{old} = llvm.atomicrmw {name} {place}, $1 {ordering} : {pointer}, $T",
        f"{new} = llvm.load {place} : {pointer} -> $T",
    ]
    return Node(type, "; ".join(lines), (g.operand(type), g.operand(type)))


@recipe(lambda type: str(type) in ("i32", "i64"), 0.4)
def update_by_all_lanes(g, type):
    """LLVM combines a wave's values first. Each operation has a place of its own."""
    name = g.pick(_COMMUTING)
    offset = _COMMUTING.index(name) * ROW + SHARED + type.bits // 4
    lines = [
        at("%out", offset),
        f'$o = llvm.atomicrmw {name} $p, $0 syncscope("agent") monotonic : !llvm.ptr<1>, $T',
        let("z", type, 0),
        "$r = arith.ori $0, $z : $T",
    ]
    return Node(type, "; ".join(lines), (g.operand(type),))
