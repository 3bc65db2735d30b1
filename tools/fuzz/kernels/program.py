"""A kernel as a graph of small pieces of MLIR.

A piece is well defined whatever its operands are, since it has its own guards. So any node may
stand in for another of its type, and that is all that the reducer needs to know.
"""

import re
from dataclasses import dataclass

from .values import BLOCK, FIELD, LANES, LOADED, ROW, Type

RESULTS = 6
"""A row of the output has a field for each, one for the lane's own use, and one for atomics."""
LOCAL = FIELD * RESULTS
SHARED = LOCAL + FIELD


@dataclass(eq=False, frozen=True)
class Node:
    """`text` has lines that end in `;`. `$r` is the result, `$T` its type, `$0` an operand, and
    `$a` a temporary. An operand is computed just before its first use, so maybe within a region.

    Within the first region, `$c` stands in for the node `carried`.
    """

    type: Type
    text: str
    operands: tuple["Node", ...] = ()
    carried: "Node | None" = None


def at(base, offset, space=1, result="$p"):
    pointer = f"!llvm.ptr<{space}>"
    index = ", i32" if isinstance(offset, str) else ""
    return f"{result} = llvm.getelementptr {base}[{offset}] : ({pointer}{index}) -> {pointer}, i8"


def load(type, place=0, row="%row"):
    """From the input. `place` counts elements."""
    if type.element not in LOADED or type.total_bits > 8 * FIELD:
        return None
    offset = place % (8 * FIELD // type.bits - (type.count or 1) + 1) * type.bits // 8
    access = f"$r = llvm.load $p {{alignment = {min(offset & -offset or 16, 16)}}}"
    start = FIELD * LOADED.index(type.element)
    return Node(type, f"{at(row, start + offset)}; {access} : !llvm.ptr<1> -> $T")


def constant(type, *values):
    return Node(type, f"$r = arith.constant {type.literal(*values)}")


def stored_type(type):
    return type if type.element in LOADED else type.of(max(1 << (type.bits - 1).bit_length(), 8))


def _store(node, slot):
    wide = stored_type(node.type)
    extend = "" if wide == node.type else f"$w = arith.extui $0 : $T to {wide}; "
    store = f"llvm.store {'$w' if extend else '$0'}, $p {{alignment = 16}} : {wide}, !llvm.ptr<1>"
    return Node(node.type, f"{extend}{at('%results', FIELD * slot)}; {store}", (node,))


def _row(name, base, index, size=ROW, space=1):
    pointer = f"!llvm.ptr<{space}>"
    types = f"({pointer}, i32) -> {pointer}, !llvm.array<{size} x i8>"
    return f"{name} = llvm.getelementptr inbounds {base}[{index}] : {types}"


# A kernel gets those lines that it needs.
_PROLOGUE = [
    "%thread = rocdl.workitem.id.x : i32",
    "%group = rocdl.workgroup.id.x : i32",
    f"%block = arith.constant {BLOCK} : i32",
    "%first = arith.muli %group, %block : i32",
    "%lane = arith.addi %first, %thread : i32",
    _row("%row", "%in", "%lane"),
    _row("%common", "%in", "%group"),
    _row("%results", "%out", "%lane"),
    "%tile = llvm.mlir.addressof @KERNEL_lds : !llvm.ptr<3>",
    _row("%lds", "%tile", "%thread", FIELD, 3),
    "%one = arith.constant 1 : i32",
    f"%stack = llvm.alloca %one x !llvm.array<{FIELD // 4} x i32> {{alignment = 16}}"
    " : (i32) -> !llvm.ptr<5>",
]
WORDS = f"memref<{LANES}xi32>"
SCALARS = {"i8": "%byte", "i16": "%short", "i32": "%int", "i64": "%long", "f32": "%float"}
_PARAMETERS = ", ".join(
    [
        "%in: !llvm.ptr<1> {llvm.noalias}",
        "%out: !llvm.ptr<1> {llvm.noalias}",
        f"%words: {WORDS}",
        *(f"{name}: {type}" for type, name in SCALARS.items()),
    ]
)
_LDS = (
    "llvm.mlir.global internal @KERNEL_lds() {addr_space = 3 : i32, alignment = 16}"
    f" : !llvm.array<{BLOCK * FIELD} x i8>\n"
)
_FUNCTION = """func.func private @KERNEL_choose_{name}(%c: i1, %x: {type}, %y: {type}) -> {type}
    attributes {{no_inline}} {{
  cf.cond_br %c, ^yes, ^no
^yes:
  return %x : {type}
^no:
  return %y : {type}
}}
"""
_HOLE = re.compile(r"\$(\w)")


class _Printer:
    def __init__(self):
        self.lines, self._scopes, self._count = [], [{}], 0

    def name(self, node):
        for scope in self._scopes:
            if node in scope:
                return scope[node]
        self._count += 1
        own = f"%v{self._count}"

        def fill(hole):
            if hole[1].isdigit():
                return self.name(node.operands[int(hole[1])])
            return {"r": own, "T": str(node.type)}.get(hole[1], own + hole[1])

        carried = {node.carried: own + "c"}
        for line in node.text.split("; "):
            if line[0] == "}":
                self._scopes.pop()
            text = _HOLE.sub(fill, line)
            self.lines.append("  " * len(self._scopes) + text)
            if line[-1] == "{":
                self._scopes.append(carried)
                carried = {}
        self._scopes[-1][node] = own
        return own


def kernel_text(results, name):
    printer = _Printer()
    for slot, node in enumerate(results):
        printer.name(node)
        printer.name(_store(node, slot))
    body = "\n".join(printer.lines)
    for line in reversed(_PROLOGUE):
        if re.search(line.partition(" ")[0] + r"\b", body):
            body = f"  {line}\n{body}"
    size = f"known_block_size = array<i32: {BLOCK}, 1, 1>"
    head = f"gpu.func @KERNEL({_PARAMETERS}) kernel attributes {{{size}}}"
    called = dict(re.findall(r"@KERNEL_choose_(\w+).* -> (.*)", body))
    before = [_LDS] * ("%tile" in body)
    before += [_FUNCTION.format(name=name, type=type) for name, type in called.items()]
    text = f"{''.join(before)}{head} {{\n{body}\n  gpu.return\n}}\n"
    return text.replace("KERNEL", name)


def module_text(kernels):
    return f"gpu.module @kernels {{\n{''.join(kernels)}}}\n"
