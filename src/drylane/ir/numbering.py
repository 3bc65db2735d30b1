"""Names the values of a module as upstream's printer does, so that CHECK lines carry over."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.ir.dominance import shrink

if TYPE_CHECKING:
    from drylane.ir.core import Operation, Region, Value


class _Counters:
    """A region goes on from where the whole of the region around it ends."""

    __slots__ = ("argument", "clash", "value")

    def __init__(self, outer: _Counters | None = None) -> None:
        self.value: int = outer.value if outer else 0
        self.argument: int = outer.argument if outer else 0
        self.clash: int = outer.clash if outer else 0


class Numbering:
    """`names` has each value's, and `heads` what stands before the `=` of each op."""

    def __init__(self, generic: bool) -> None:
        self.names: dict[Value, str] = {}
        self.heads: dict[Operation, str] = {}
        self._generic = generic
        self._taken: dict[str, None] = {}
        self._counters = _Counters()

    def add(self, op: Operation) -> None:
        """Name the results of `op`, and all that is inside it."""
        self._name_results(op, self._counters)
        self._name_regions([op], self._counters)

    def _name_regions(self, ops: list[Operation], outer: _Counters) -> None:
        # The generic form has no number twice, and gives the lowest ones to the last region.
        for region in reversed([region for op in ops for region in op.regions]):
            self._name_region(region, outer if self._generic else _Counters(outer))

    def _name_region(self, region: Region, counters: _Counters) -> None:
        taken = len(self._taken)
        for block in region.blocks:
            for argument in block.arguments:
                if block is region.blocks[0]:
                    self.names[argument] = f"%arg{counters.argument}"
                    counters.argument += 1
                else:
                    self.names[argument] = self._fresh("", counters)
            for op in block.ops:
                self._name_results(op, counters)
        self._name_regions([op for b in region.blocks for op in b.ops if op.regions], counters)
        shrink(self._taken, taken)

    def _name_results(self, op: Operation, counters: _Counters) -> None:
        if not op.results:
            return
        heads, start = [], 0
        for stem, count in [("", len(op.results))] if self._generic else _groups(op):
            if count:
                name = self._fresh(stem, counters)
                for i, result in enumerate(op.results[start : start + count]):
                    self.names[result] = f"{name}#{i}" if count > 1 else name
                heads.append(f"{name}:{count}" if count > 1 else name)
                start += count
        self.heads[op] = ", ".join(heads)

    def _fresh(self, stem: str, counters: _Counters) -> str:
        if not stem:
            counters.value += 1
            return f"%{counters.value - 1}"
        name = stem
        while name in self._taken:
            name = f"{stem}_{counters.clash}"
            counters.clash += 1
        self._taken[name] = None
        return f"%{name}"


def _groups(op: Operation) -> list[tuple[str, int]]:
    spec, count = op.spec, len(op.results)
    if callable(spec.names):
        return spec.names(op)
    if not spec.names and len(spec.results) == count > 1:
        return [(slot.name, 1) for slot in spec.results]
    return [(spec.names, count)]
