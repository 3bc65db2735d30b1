"""Lowers a module for the simulator, with what its checks need and plain lowering would lose."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from drylane.dialects.llvm_types import FAT_BUFFER
from drylane.ir.annotations import Key
from drylane.ir.core import Operation, Value
from drylane.lowering.builder import Builder, Rule
from drylane.lowering.folding import ALGEBRA, as_number, constant_of
from drylane.lowering.options import Options
from drylane.lowering.representation import Lowered
from drylane.target import Target

_SHIFTS = ("llvm.shl", "llvm.lshr", "llvm.ashr")
_ARITHMETIC = (
    *(f"arith.{name}" for name in ("addi", "subi", "muli", "shli", "shrui", "shrsi")),
    *(f"index.{name}" for name in ("shl", "shru", "shrs")),
    *("llvm.add", "llvm.sub", "llvm.mul", *_SHIFTS),
)
_MEMREF_AT = {
    **dict.fromkeys(("memref.load", "memref.generic_atomic_rmw"), 0),
    **dict.fromkeys(("vector.load", "vector.transfer_read"), 0),
    **dict.fromkeys(("memref.store", "memref.atomic_rmw"), 1),
    **dict.fromkeys(("vector.store", "vector.transfer_write"), 1),
}
"""For each access, which operand is its memref."""


class Span(NamedTuple):
    """The op's operands are an index, the size of its dimension, and the memref's base.

    `extent` elements from that index on must lie in the dimension.
    """

    memref: str
    dimension: int
    extent: int


SPAN: Key[Span] = Key()


class CheckedBuilder(Builder):
    def __init__(
        self,
        module: Operation,
        target: Target,
        options: Options,
        find_rule: Callable[[str], Rule | None],
    ) -> None:
        def with_spans(name: str) -> Rule | None:
            rule = find_rule(name)
            return partial(_access, rule) if rule and name in _MEMREF_AT else rule

        super().__init__(module, target, options, with_spans)

    def binary(self, name: str, x: Value, y: Value | int, flags: tuple[str, ...] = ()) -> Value:
        """Constants that make poison are not folded."""
        if self.current.name in _ARITHMETIC and isinstance(y, Value) and _spoil(name, x, y, flags):
            return self.emit(name, (x, y), x.type, overflowFlags=flags)
        return super().binary(name, x, y, flags)


def _spoil(name: str, x: Value, y: Value, flags: tuple[str, ...]) -> bool:
    left, right, type = constant_of(x), constant_of(y), x.type
    if left is None or right is None:
        return False
    if name in _SHIFTS and as_number(right, type, False) >= type.width:
        return True
    for is_signed in (flag == "nsw" for flag in flags):
        exact = ALGEBRA[name].evaluate(*(as_number(n, type, is_signed) for n in (left, right))) or 0
        if (exact + (is_signed << type.width - 1)) >> type.width:
            return True
    return False


def _access(rule: Rule, op: Operation, b: Builder) -> Lowered | tuple[Lowered, ...] | None:
    """The spans follow the access, so that one which leaves its allocation is reported as that."""
    result, source = rule(op, b), op.operands[_MEMREF_AT[op.name]]
    memref = b.memref(source)
    if memref.space >= FAT_BUFFER:  # kernels mask lanes with indices out of range
        return result
    is_whole = b.function.name == "gpu.func" and source in b.function.body.arguments
    for dimension, extent in _extents(op, source):
        if not dimension and is_whole and not memref.type.layout:
            continue  # its ends are those of the allocation
        index, size = b[op["indices"][dimension]], memref.sizes[dimension]
        if (key := (SPAN, index, size, extent)) not in b.known:
            b.known[key] = b.effect("drylane.span", (index, size, memref.base))
            b.annotate(SPAN, Span(source.name or "the memref", dimension, extent))
    return result


def _extents(op: Operation, source: Value) -> Iterator[tuple[int, int]]:
    """Each dimension in which the op promises to stay, and how many elements it takes there."""
    type, rank = source.type, source.type.rank
    moved = (op.results or op.operands)[0].type
    extents = dict.fromkeys(range(rank), 1)
    if "transfer" in op.name:
        if op["mask"]:
            return
        for axis, dimension in enumerate(op["permutation_map"].positions):
            if dimension is not None:
                extents[dimension] = moved.shape[axis] * op["in_bounds"][axis]
    elif op.name.startswith("vector.") and not type.element.is_vector:
        extents.update(zip(reversed(range(rank)), reversed(moved.shape), strict=False))
        if rank > 1 and not type.layout:  # type: ignore[attr-defined]
            extents[rank - 1] = 1  # upstream lets a row run on into the next
    yield from ((dimension, extent) for dimension, extent in extents.items() if extent)
