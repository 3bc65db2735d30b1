"""What the `%values` and `^blocks` of the text refer to, while it is being read."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

from drylane.ir.core import Block, Value
from drylane.ir.dominance import shrink
from drylane.ir.types import opaque
from drylane.support.diagnostics import nearest

if TYPE_CHECKING:
    from drylane.ir.core import Operation, Region
    from drylane.ir.literals.scanner import Scanner
    from drylane.ir.types import Type

Use: TypeAlias = "tuple[str, int]"
"""A value's name, and its position in the text."""

ANY_TYPE = opaque("!drylane.unknown")
"""The type of a skipped op's result, until a use says what it is."""
_MOST_TO_SEARCH = 5000
"""Among more names than this, looking for the one that was meant takes too long."""


class _Frame:
    """An open region: its blocks, and what to restore when it closes."""

    __slots__ = ("awaited_blocks", "blocks", "outer", "value_count")

    def __init__(
        self, value_count: int, outer: tuple[dict[str, Value], dict[str, tuple[Value, int]]] | None
    ) -> None:
        self.value_count = value_count
        self.outer = outer
        self.blocks: dict[str, Block] = {}
        self.awaited_blocks: dict[str, int] = {}


class Names:
    """The values and blocks in scope. A use may come before its definition."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._frames = [_Frame(0, None)]
        self.values: dict[str, Value] = {}
        self.awaited: dict[str, tuple[Value, int]] = {}
        """Values that were used before their definition, with the position of the first use."""
        self.may_break_dominance = False
        """False as long as the order of the text proves that each definition precedes its uses."""

    def resolve(self, use: Use, type: Type) -> Value:
        name, position = use
        value = self.values.get(name) or self.values.get(name := name.removesuffix("#0"))
        if value is None:
            self.may_break_dominance = True
            value = self.awaited.setdefault(name, (Value(type), position))[0]
        if value.type is ANY_TYPE:
            value.type = type
        elif value.type is not type:
            raise self._scanner.error(
                f"'{name}' has type '{value.type}', but is used as '{type}'",
                position,
            )
        return value

    def define(self, use: Use, value: Value) -> Value:
        """Give `value` the name. If uses came first, return the value that they already hold."""
        name, position = use
        if name in self.values:
            raise self._scanner.error(f"the value '{name}' is defined twice", position)
        if name in self.awaited:
            awaited, _ = self.awaited.pop(name)
            if value.type not in (awaited.type, ANY_TYPE):
                message = f"'{name}' is defined as '{value.type}', but used as '{awaited.type}'"
                raise self._scanner.error(message, position)
            awaited.op, value = value.op, awaited
        self.values[name], value.name = value, name
        return value

    def define_results(self, names: list[tuple[Use, int]], op: Operation, position: int) -> None:
        if not names:
            return
        count = sum([count for _, count in names])
        if count != len(op.results) or any(count < 1 for _, count in names):
            message = f"'{op.name}' op defines {len(op.results)} results, but {count} are named"
            raise self._scanner.error(message, position)
        uses = [
            (f"{name}#{i}" if i else name, start)
            for (name, start), count in names
            for i in range(count)
        ]
        op.results = list(map(self.define, uses, op.results))

    def use_block(self, name: str, position: int) -> Block:
        frame = self._frames[-1]
        if name not in frame.blocks:
            frame.blocks[name] = Block()
            frame.awaited_blocks[name] = position
        return frame.blocks[name]

    def define_block(self, name: str, position: int) -> Block:
        block = self.use_block(name, position)
        if self._frames[-1].awaited_blocks.pop(name, None) is None:
            raise self._scanner.error(f"the block '{name}' is defined twice", position)
        return block

    def enter_region(self, isolated: bool) -> None:
        outer = (self.values, self.awaited) if isolated else None
        self._frames.append(_Frame(len(self.values), outer))
        if isolated:
            self.values, self.awaited = {}, {}

    def leave_region(self, region: Region) -> None:
        frame = self._frames[-1]
        self._check_blocks(frame)
        self.may_break_dominance |= len(region.blocks) > 1
        if frame.outer:
            self._check_values()
            self.values, self.awaited = frame.outer
        else:
            shrink(self.values, frame.value_count)
        self._frames.pop()

    def open_regions(self) -> int:
        return len(self._frames)

    def abandon_regions(self, count: int) -> None:
        """After an error, leave all but the first `count`. The next one must be isolated."""
        while len(self._frames) > count:
            if outer := self._frames.pop().outer:
                self.values, self.awaited = outer

    def finish(self) -> None:
        self._check_blocks(self._frames[0])
        self._check_values()

    def _check_blocks(self, frame: _Frame) -> None:
        if frame.awaited_blocks:
            name, position = next(iter(frame.awaited_blocks.items()))
            raise self._scanner.error(f"this region has no block '{name}'", position)

    def _check_values(self) -> None:
        if self.awaited:
            name, (_, position) = next(iter(self.awaited.items()))
            notes = nearest(name, self.values) if len(self.values) < _MOST_TO_SEARCH else []
            raise self._scanner.error(f"the value '{name}' is not defined here", position, notes)
