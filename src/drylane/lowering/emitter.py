"""Appends llvm ops to a block, folds what it can, and reuses those that are already there.

Where an `int` is taken for an operand, it is a constant of the other operand's type.

A constant belongs to no block: it is reached through the `op` of its value. Translation spells it
where it is used, and `finishing.place_constants` puts it just before its first use for printing.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from drylane.dialects.llvm_types import PointerType
from drylane.ir.annotations import Key, T
from drylane.ir.attributes import Attribute, DenseAttr, FloatAttr, IntegerAttr, wrap
from drylane.ir.core import EMPTY, Block, Operation, Region, Value
from drylane.ir.dominance import shrink
from drylane.ir.registry import SPECS, find_spec
from drylane.ir.spec import SEGMENTS
from drylane.ir.types import I1, I32, FloatType, Type, integer, vector
from drylane.lowering.folding import (
    ALGEBRA,
    INSERTS_SEARCHED,
    Constant,
    as_number,
    constant_of,
    trace_element,
)
from drylane.support.diagnostics import UNKNOWN_LOCATION

NSW = ("nsw",)
_WITH_FLAGS: dict[tuple[str, ...], Mapping[str, object]] = {
    flags: {"overflowFlags": flags} if flags else EMPTY
    for flags in ((), NSW, ("nuw",), ("nsw", "nuw"))
}


def _binary(name: str) -> Callable[..., Value]:
    def method(self: Emitter, x: Value, y: Value | int, flags: tuple[str, ...] = ()) -> Value:
        return self.binary(name, x, y, flags)

    return method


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
    def __init__(self, index_bits: int = 64) -> None:
        self.loc = UNKNOWN_LOCATION
        self.region = Region([Block()])
        self.ops = self.region.blocks[0].ops
        """The ops of the current block."""
        self.known: dict[Any, Any] = {}
        """Values that dominate the current place, by what they compute. Rules may add their own."""
        self._constants: dict[tuple[Type, Any], Constant] = {}
        self.index_type = integer(index_bits)
        self.index_zero, self.index_one = self.index(0), self.index(1)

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

    def index(self, value: int) -> Value:
        type = self.index_type
        return self._constants.get((type, value)) or self.const_bits(type, value)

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

    # Integers, and vectors of them

    def binary(self, name: str, x: Value, y: Value | int, flags: tuple[str, ...] = ()) -> Value:
        """One of the ops of `ALGEBRA`. `flags` are its overflow flags."""
        key = name, x, y, flags
        value: Value | None = self.known.get(key)
        if value is not None:
            return value
        type = x.type
        if isinstance(y, int):
            y = self._constants.get((type, y)) or self.const_bits(type, y)
        if x.__class__ is Constant or y.__class__ is Constant:
            algebra = ALGEBRA[name]
            if x.__class__ is Constant and algebra.commutes:
                x, y = y, x
            if y.__class__ is Constant and (right := y.value).__class__ is int:
                if x.__class__ is Constant:
                    value = None if (n := algebra.fold(x, y)) is None else self.const_bits(type, n)
                elif right == algebra.identity:
                    return x
                elif right == algebra.absorbing:
                    return y
            value = value or self.known.get((name, x, y, flags))
        if value is None:
            op = Operation(name, (x, y), (type,), _WITH_FLAGS[flags], self.loc)
            self.ops.append(op)
            value = self.known[name, x, y, flags] = op.results[0]
        self.known[key] = value
        return value

    add, sub, mul = _binary("llvm.add"), _binary("llvm.sub"), _binary("llvm.mul")
    and_, or_, xor = _binary("llvm.and"), _binary("llvm.or"), _binary("llvm.xor")
    shl, lshr, ashr = _binary("llvm.shl"), _binary("llvm.lshr"), _binary("llvm.ashr")
    udiv, urem = _binary("llvm.udiv"), _binary("llvm.urem")
    sdiv, srem = _binary("llvm.sdiv"), _binary("llvm.srem")
    smin, smax = _binary("llvm.intr.smin"), _binary("llvm.intr.smax")
    umin = _binary("llvm.intr.umin")

    def icmp(self, predicate: str, x: Value, y: Value | int) -> Value:
        if isinstance(y, int):
            y = self.const_bits(x.type, y)
        type = x.type.with_element(I1)
        if (left := constant_of(x)) is not None and (right := constant_of(y)) is not None:
            signed, compare = predicate[0] == "s", getattr(operator, predicate[-2:])
            holds = compare(as_number(left, x.type, signed), as_number(right, x.type, signed))
            return self.const_bits(type, int(holds))
        return self.pure(("llvm.icmp", predicate, x, y), (x, y), type, {"predicate": predicate})

    def select(self, condition: Value, x: Value, y: Value) -> Value:
        known = constant_of(condition)
        if known is not None or x is y:
            return y if known == 0 else x
        return self.pure(("llvm.select", condition, x, y), (condition, x, y), x.type)

    # Casts

    def cast(self, name: str, value: Value, type: Type) -> Value:
        return value if value.type is type else self.pure((name, value, type), (value,), type)

    def resize(self, value: Value, type: Type, signed: bool = False) -> Value:
        """Truncate or extend an integer, or a vector of them."""
        source = value.type
        if source is type:
            return value
        if isinstance(value, Constant) and (held := value.value) is not None:
            numbers = (held,) if isinstance(held, int) else held
            return self.const_bits(type, [as_number(n, source, signed) for n in numbers])
        if type.width > source.width:
            return self.cast("llvm.sext" if signed else "llvm.zext", value, type)
        if (op := value.op) and op.name in ("llvm.sext", "llvm.zext"):
            return self.resize(op.operands[0], type, op.name == "llvm.sext")
        return self.cast("llvm.trunc", value, type)

    def bitcast(self, value: Value, type: Type) -> Value:
        if value.type is type:
            return value
        if (op := value.op) and op.name == "llvm.bitcast":
            value = op.operands[0]
        known = constant_of(value)
        if known is not None and (not known or type.width == value.type.width):
            return self.const_bits(type, known & (1 << type.width) - 1)
        if op and op.name == "llvm.mlir.poison":
            return self.poison(type)
        return self.cast("llvm.bitcast", value, type)

    # Vectors

    def extract(self, source: Value, position: Value | int) -> Value:
        index = position if isinstance(position, int) else constant_of(position)
        element = source.type.element
        if index is not None and 0 <= index < source.type.count:
            source, index = trace_element(source, index)
            if index is None:
                return source
            if isinstance(source, Constant) and (held := source.value) is not None:
                return self.const_bits(element, held if isinstance(held, int) else held[index])
            position = index
        if isinstance(position, int):
            position = self.i32(position)
        return self.pure(("llvm.extractelement", source, position), (source, position), element)

    def insert(self, into: Value, element: Value, position: Value | int) -> Value:
        operands = into, element, self.i32(position) if isinstance(position, int) else position
        return self.pure(("llvm.insertelement", *operands), operands, into.type)

    def shuffle(self, x: Value, y: Value | None, mask: Sequence[int]) -> Value:
        """Elements of `x` followed by `y`, by position; -1 is poison."""
        mask, count = tuple(mask), x.type.count
        type = vector(len(mask), x.type.element)
        if len(mask) == count and mask == tuple(range(count)):
            return x
        if isinstance(x, Constant) and x.value is not None and max(mask) < count:
            held = x.value
            return self.const_bits(type, held if isinstance(held, int) else [held[i] for i in mask])
        y = y or self.poison(x.type)
        return self.pure(("llvm.shufflevector", x, y, mask), (x, y), type, {"mask": mask})

    def splat(self, element: Value, count: int) -> Value:
        type = vector(count, element.type)
        if (known := constant_of(element)) is not None:
            return self.const_bits(type, known)
        return self.shuffle(self.insert(self.poison(type), element, 0), None, (0,) * count)

    def elements(self, value: Value) -> list[Value]:
        """Of a vector; a scalar is its own one element."""
        if not value.type.is_vector:
            return [value]
        return [self.extract(value, i) for i in range(value.type.count)]

    def from_elements(self, elements: Sequence[Value]) -> Value:
        type = vector(len(elements), elements[0].type)
        known = [number for e in elements if (number := constant_of(e)) is not None]
        if len(known) == len(elements):
            return self.const_bits(type, known)
        result = self.poison(type)
        for i, element in enumerate(elements):
            result = self.insert(result, element, i)
        return result

    def per_element(self, compute: Callable[..., Value], *values: Value) -> Value:
        """Apply a function of scalars to scalars, or to each element of vectors."""
        if not values[0].type.is_vector:
            return compute(*values)
        return self.from_elements(list(map(compute, *map(self.elements, values))))

    # Arrays and structs

    def extract_value(self, aggregate: Value, position: tuple[int, ...], type: Type) -> Value:
        source = aggregate
        for _ in range(INSERTS_SEARCHED):
            op = source.op
            if not op or op.name != "llvm.insertvalue" or len(op["position"]) != len(position):
                break
            if op["position"] == position:
                return op.operands[1]
            source = op.operands[0]
        return self.emit("llvm.extractvalue", (aggregate,), type, position=position)

    def insert_value(self, aggregate: Value, value: Value, position: tuple[int, ...]) -> Value:
        return self.emit("llvm.insertvalue", (aggregate, value), aggregate.type, position=position)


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
