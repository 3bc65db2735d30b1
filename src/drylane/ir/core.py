"""Values, operations, blocks and regions.

There are no use lists and no parent pointers: every stage walks the IR from the top, once.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from drylane.ir.declaration import EMPTY as EMPTY
from drylane.ir.registry import find_spec
from drylane.ir.runtime import building_ir
from drylane.ir.types import types_of as types_of
from drylane.support.diagnostics import UNKNOWN_LOCATION, DrylaneError, Location

if TYPE_CHECKING:
    from drylane.ir.annotations import Key, T
    from drylane.ir.attributes import Attribute
    from drylane.ir.declaration import OpSpec
    from drylane.ir.types import Type

_NO_ANNOTATIONS: Mapping[Key[Any], Any] = MappingProxyType({})
_allocate = object.__new__


class Value:
    """The result of `op`, or a block argument if `op` is None.

    `name` is what the source calls it, such as `%tile` or `%0#1`, or None if it was not read from
    text. The printer numbers values afresh, as upstream's does.
    """

    __slots__ = ("name", "op", "type")

    def __init__(self, type: Type, op: Operation | None = None) -> None:
        self.type = type
        self.op = op
        self.name: str | None = None

    def __repr__(self) -> str:
        return f"<{self.name or (self.op.name if self.op else 'argument')} : {self.type}>"


class Operation:
    """An operation of any dialect.

    `props` has the attributes that the op declares, as plain Python values and without those at
    their default. `attrs` has the others, as `Attribute`s. Ops share these mappings, so replace
    one, or assign through `op[name]`.
    """

    __slots__ = (
        "annotations",
        "attrs",
        "loc",
        "name",
        "operands",
        "props",
        "regions",
        "results",
        "successors",
    )

    def __init__(
        self,
        name: str,
        operands: Sequence[Value] = (),
        types: Sequence[Type] = (),
        props: Mapping[str, Any] = EMPTY,
        loc: Location = UNKNOWN_LOCATION,
        attrs: Mapping[str, Attribute] = EMPTY,
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
    ) -> None:
        self.name = name
        self.operands = operands
        self.props = props
        self.loc = loc
        self.attrs = attrs
        self.regions = regions
        self.successors = successors
        self.annotations: Mapping[Key[Any], Any] = _NO_ANNOTATIONS
        self.results: Sequence[Value]
        if len(types) == 1:  # nearly always, and each call made here adds a third to an op's cost
            result = _allocate(Value)
            result.type = types[0]
            result.op = self
            result.name = None
            self.results = (result,)
        else:
            self.results = [Value(type, self) for type in types] if types else ()

    @property
    def spec(self) -> OpSpec:
        return find_spec(self.name)

    @property
    def result(self) -> Value:
        return self.results[0]

    @property
    def body(self) -> Block:
        """The entry block of the first region."""
        return self.regions[0].blocks[0]

    def __getitem__(self, name: str) -> Any:
        """The property, operand or result of that name.

        A variadic operand gives a sequence, and an optional one that is absent gives None.
        """
        props = self.props
        return props[name] if name in props else find_spec(self.name).lookup(self, name)

    def __setitem__(self, name: str, value: Any) -> None:
        self.props = self.spec.without_defaults({**self.props, name: value})

    def annotation(self, key: Key[T]) -> T | None:
        return self.annotations.get(key)

    def annotate(self, key: Key[T], value: T) -> None:
        self.annotations = {**self.annotations, key: value}

    def edges(self) -> list[tuple[Block, Sequence[Value]]]:
        """Each successor, with the values that its arguments get."""
        return self.spec.edges(self)

    def walk(self) -> list[Operation]:
        """This op and every op inside it, in the order of the text."""
        found = [self]
        for region in self.regions:
            for block in region.blocks:
                for op in block.ops:
                    if op.regions:
                        found += op.walk()
                    else:
                        found.append(op)
        return found

    def replace_uses(self, replacements: Mapping[Value, Value]) -> None:
        """Change the operands of this op and of every op inside it."""
        for op in self.walk():
            op.operands = [replacements.get(value, value) for value in op.operands]

    def like(
        self,
        operands: Sequence[Value],
        types: Sequence[Type] | None = None,
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
    ) -> Operation:
        """A new op with this one's name, attributes and location."""
        if types is None:
            types = [result.type for result in self.results]
        op = Operation(
            self.name, operands, types, self.props, self.loc, self.attrs, regions, successors
        )
        op.annotations = self.annotations
        return op

    @building_ir()
    def clone(self, mapping: dict[Value, Value] | None = None) -> Operation:
        """A deep copy. `mapping` replaces values from outside, and gains those of the copy."""
        mapping = {} if mapping is None else mapping
        copy = _copy(self, mapping, {})
        copy.replace_uses(mapping)
        return copy

    def error(self, message: str, notes: Iterable[str] = ()) -> DrylaneError:
        return DrylaneError(f"'{self.name}' op {message}", self.loc, notes)

    def __str__(self) -> str:
        from drylane.ir.printer import print_ir

        return print_ir(self)

    def __repr__(self) -> str:
        return f"<{self.name} at {self.loc}>"


class Block:
    __slots__ = ("arguments", "ops")

    def __init__(self, types: Iterable[Type] = (), ops: Iterable[Operation] = ()) -> None:
        self.arguments = [Value(type) for type in types]
        self.ops = list(ops)

    @property
    def successors(self) -> Sequence[Block]:
        return self.ops[-1].successors if self.ops else ()


class Region:
    __slots__ = ("blocks",)

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks = list(blocks)


def _copy(op: Operation, values: dict[Value, Value], blocks: dict[Block, Block]) -> Operation:
    """Copy the structure. Operands stay the old ones, since a use may precede its definition."""
    for region in op.regions:
        for block in region.blocks:
            blocks[block] = Block(types_of(block.arguments))
            _pair(values, block.arguments, blocks[block].arguments)
        for block in region.blocks:
            blocks[block].ops = [_copy(inner, values, blocks) for inner in block.ops]
    regions = [Region(blocks[block] for block in region.blocks) for region in op.regions]
    copy = op.like(op.operands, None, regions, [blocks.get(to, to) for to in op.successors])
    _pair(values, op.results, copy.results)
    return copy


def _pair(values: dict[Value, Value], originals: Sequence[Value], copies: Sequence[Value]) -> None:
    for original, copy in zip(originals, copies, strict=True):
        values[original], copy.name = copy, original.name
