"""Appends llvm ops to a block, and reuses those that are already there.

A constant belongs to no block: it is reached through the `op` of its value. Translation spells it
where it is used, and `finishing.place_constants` puts it just before its first use for printing.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.dialects.llvm_types import PointerType
from drylane.ir.annotations import Key, T
from drylane.ir.attributes import DenseAttr, FloatAttr, IntegerAttr, wrap
from drylane.ir.core import EMPTY, Block, Operation, Region, Value
from drylane.ir.dominance import shrink
from drylane.ir.registry import SPECS, find_spec
from drylane.ir.spec import SEGMENTS
from drylane.ir.types import I32, FloatType
from drylane.support.diagnostics import UNKNOWN_LOCATION

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from drylane.ir.attributes import Attribute
    from drylane.ir.types import Type


class Constant(Value):
    """`value` is an integer as `wrap` gives it or a float's bits; of a vector, the same for a splat
    and otherwise a tuple of them. It is None for poison, and for what has no number.
    """

    __slots__ = ("value",)

    def __init__(
        self,
        name: str,
        type: Type,
        value: int | tuple[int, ...] | None,
        props: Mapping[str, Any] = EMPTY,
    ) -> None:
        self.type = type
        self.value = value
        self.op = Operation(name, (), (), props)
        self.op.results = (self,)


def constant_of(value: Value) -> int | None:
    """The number in a scalar constant or a splat."""
    found = value.value if isinstance(value, Constant) else None
    return found if isinstance(found, int) else None


class Scope:
    """What is emitted inside is not reused after it. Wrap the code of each conditional block."""

    __slots__ = ("_size", "_table")

    def __init__(self, table: dict[Any, Any]) -> None:
        self._table = table

    def __enter__(self) -> None:
        self._size = len(self._table)

    def __exit__(self, *_: object) -> None:
        shrink(self._table, self._size)


class Emitter:
    def __init__(self) -> None:
        self.loc = UNKNOWN_LOCATION
        self.region = Region([Block()])
        self.ops = self.region.blocks[0].ops
        """The ops of the current block."""
        self.known: dict[Any, Any] = {}
        """Values that dominate the current place, by what they compute. Rules may add their own."""
        self._constants: dict[tuple[Type, Any], Constant] = {}

    # Ops

    def emit(self, name: str, operands: Sequence[Value], type: Type, **props: Any) -> Value:
        """An op with one result. Leave out the properties that have their default."""
        spec = SPECS.get(name) or find_spec(name)
        if spec.effect == "none":
            key = (name, type, *operands, *props.items()) if props else (name, type, *operands)
            return self.pure(key, operands, type, props or EMPTY)
        op = Operation(name, operands, (type,), props or EMPTY, self.loc)
        self.ops.append(op)
        return op.results[0]

    def pure(
        self,
        key: tuple[Any, ...],
        operands: Sequence[Value],
        type: Type,
        props: Mapping[str, Any] = EMPTY,
    ) -> Value:
        """An op without effects. `key` starts with its name, and tells it from all others."""
        value: Value | None = self.known.get(key)
        if value is None:
            op = Operation(key[0], operands, (type,), props, self.loc)
            self.ops.append(op)
            value = self.known[key] = op.results[0]
        return value

    def effect(self, name: str, operands: Sequence[Value] = (), **props: Any) -> Operation:
        """An op without results."""
        op = Operation(name, operands, (), props, self.loc)
        self.ops.append(op)
        return op

    def annotate(self, key: Key[T], value: T) -> None:
        """Annotate the op that was emitted last."""
        self.ops[-1].annotate(key, value)

    # Constants

    def const(self, type: Type, value: float | Sequence[float]) -> Value:
        """The number, a splat of it, or a vector of the numbers."""
        element = type.element
        if isinstance(element, FloatType):
            encode = element.format.encode
            is_one = isinstance(value, int | float)
            return self.const_bits(type, encode(value) if is_one else [*map(encode, value)])  # type: ignore[arg-type]
        return self.const_bits(type, value)  # type: ignore[arg-type]

    def const_bits(self, type: Type, bits: int | Sequence[int]) -> Value:
        """The same, where a float is given by its bits."""
        key = type, bits if isinstance(bits, int) else tuple(bits)
        constant = self._constants.get(key)
        if constant is None:
            attribute, held = _attribute(*key)
            made = Constant("llvm.mlir.constant", type, held, {"value": attribute})
            constant = self._constants[key] = self._constants.setdefault((type, held), made)
        return constant

    def i32(self, value: int) -> Value:
        return self._constants.get((I32, value)) or self.const_bits(I32, value)

    def zero(self, type: Type) -> Value:
        if type.width and not isinstance(type.element, PointerType):
            return self.const_bits(type, 0)
        return self._marker("llvm.mlir.zero", type)

    def poison(self, type: Type) -> Value:
        return self._marker("llvm.mlir.poison", type)

    def _marker(self, name: str, type: Type) -> Value:
        if (type, name) not in self._constants:
            self._constants[type, name] = Constant(name, type, None)
        return self._constants[type, name]

    # Blocks

    def scope(self) -> Scope:
        return Scope(self.known)

    def enter(self, block: Block) -> None:
        """Add `block` to the region, and go on in it."""
        self.region.blocks.append(block)
        self.ops = block.ops

    def branch(self, block: Block, values: Sequence[Value] = ()) -> None:
        self.effect("llvm.br", values).successors = (block,)

    def branch_if(
        self,
        condition: Value,
        then: Block,
        otherwise: Block,
        then_values: Sequence[Value] = (),
        otherwise_values: Sequence[Value] = (),
    ) -> None:
        operands = (condition, *then_values, *otherwise_values)
        segments: dict[str, Any] = {SEGMENTS: (1, len(then_values), len(otherwise_values))}
        self.effect("llvm.cond_br", operands, **segments).successors = (then, otherwise)


def _attribute(type: Type, bits: int | tuple[int, ...]) -> tuple[Attribute, int | tuple[int, ...]]:
    """The attribute of a constant, and its `Constant.value`."""
    element = type.element
    if type.is_vector:
        numbers = (bits,) if isinstance(bits, int) else bits
        dense = DenseAttr(
            type, numbers if element.is_float else [wrap(n, element) for n in numbers]
        )
        return dense, dense.values[0] if dense.is_splat else dense.values
    number = bits if isinstance(bits, int) else bits[0]
    if isinstance(type, FloatType):
        return FloatAttr(number, type), number
    attribute = IntegerAttr(number, type)
    return attribute, attribute.value
