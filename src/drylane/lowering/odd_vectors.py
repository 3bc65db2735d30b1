"""Replaces vectors such as `vector<3xi24>`, `vector<4xi6>` and `vector<1xi16>` after the walk.

LLVM 22's back end aborts or hangs on many of them: when it splits one into registers, and when one
lives across blocks. It also gives the wrong bits when it casts a constant of fp6 to bytes or words.
So such a vector becomes one integer of all its bits, first element lowest, which is also how it
lies in memory. An op on its elements becomes an op on each.
"""

from __future__ import annotations

from drylane.dialects.gpu.kernels import is_kernel
from drylane.dialects.llvm_types import llvm_function, size_and_alignment
from drylane.ir.attributes import ArrayAttr, StringAttr
from drylane.ir.core import Block, Operation, Region, Value, types_of
from drylane.ir.dominance import in_dominator_scopes
from drylane.ir.types import I1, I32, Type, integer, vector
from drylane.lowering.emitter import Emitter
from drylane.lowering.folding import Constant, constant_of

_MOVES = (
    *("llvm.load", "llvm.store", "llvm.br", "llvm.cond_br", "llvm.switch"),
    *("llvm.bitcast", "llvm.and", "llvm.or", "llvm.xor"),
)
"""The ops that take the integer as they would the vector."""
_ONLY_MOVES = (*_MOVES, "llvm.insertelement", "llvm.shufflevector")
_NO_VECTORIZING = StringAttr("noimplicitfloat")
"""The function attribute that keeps LLVM from making such vectors again."""


def replace_odd_vectors(module: Operation) -> None:
    for function in module.body.ops:
        if function.name == "llvm.func" and (odd := _odd_types(function)):
            _Replacer(odd, is_kernel(function)).replace_in(function.regions[0])
            old, inputs = function["function_type"], types_of(function.body.arguments)
            function["function_type"] = llvm_function(old.result, inputs, old.is_variadic)
            if any(map(_aborts, odd)):
                given = function["passthrough"].items if function["passthrough"] else ()
                function["passthrough"] = ArrayAttr((*given, _NO_VECTORIZING))


def _odd_types(function: Operation) -> set[Type]:
    ops = function.walk()
    types = {value.type for op in ops for value in op.operands}
    odd = set(filter(_is_odd, types))
    # Vectors of i2 and i4 do no harm as long as they are only moved, as fp4 mostly is.
    if narrow := {type for type in types if type.is_vector and type.width in (2, 4)}:
        computing = (op for op in ops if op.name not in _ONLY_MOVES and _is_elementwise(op))
        odd |= narrow.intersection(op.result.type for op in computing)
    return odd


def _is_odd(type: Type) -> bool:
    is_integers = type.is_vector and type.element.is_integer
    return is_integers and (type.width.bit_count() > 1 or type.count == 1)


def _aborts(type: Type) -> bool:
    """Whole dwords of a power of two of small elements, such as 32 of fp6, can be moved."""
    is_whole = type.width < 8 and type.count.bit_count() == 1 and type.bits % 32 == 0
    return type.width.bit_count() > 1 and not is_whole


def _slot_type(type: Type) -> Type:
    """As large and as aligned as a kernel's argument, whose own elements LLVM would not mask."""
    size = size_and_alignment(type)[0]
    return integer(8 * size) if size <= 8 else vector((size // 4,), I32)


def _is_elementwise(op: Operation) -> bool:
    if op.spec.effect != "none" or len(op.results) != 1 or op.name == "llvm.extractvalue":
        return False
    return op.result.type.is_vector and any(value.type.is_vector for value in op.operands)


class _Replacer(Emitter):
    def __init__(self, odd: set[Type], is_kernel: bool) -> None:
        super().__init__()
        self._odd, self._is_kernel = odd, is_kernel
        self._replaced: dict[Value, Value] = {}
        """What a value has become; for an odd vector, that is its integer."""
        self._elements: dict[Value, list[Value]] = {}
        """For an odd vector that was made element by element, and is packed only when needed."""

    def replace_in(self, region: Region) -> None:
        for block in in_dominator_scopes(region, self.known):
            ops, block.ops = block.ops, []
            self.ops = block.ops
            self._replace_arguments(block, is_entry=block is region.blocks[0])
            for op in ops:
                self.loc = op.loc
                self._replace_op(op)

    def _replace_arguments(self, block: Block, is_entry: bool) -> None:
        for i, argument in enumerate(block.arguments):
            if argument.type in self._odd and is_entry and self._is_kernel:
                block.arguments[i] = slot = Value(_slot_type(argument.type))
                bits = self.bitcast(slot, integer(slot.type.bits))
                self._replaced[argument] = self.resize(bits, self._packed_type(argument.type))
            elif argument.type in self._odd and is_entry:  # the function keeps its type
                self._replaced[argument] = self.bitcast(argument, self._packed_type(argument.type))
            elif argument.type in self._odd:
                block.arguments[i] = self._replaced[argument] = Value(
                    self._packed_type(argument.type)
                )

    def _replace_op(self, op: Operation) -> None:
        if self._odd.isdisjoint(types_of([*op.operands, *op.results])):
            op.operands = [self._whole(value) for value in op.operands]
            self.ops.append(op)
        elif op.name in _MOVES or (op.name == "llvm.select" and op.operands[0].type is I1):
            self._copy(op, [self._whole(value) for value in op.operands], packs_results=True)
        elif op.name == "llvm.extractelement":
            self._replaced[op.result] = self._extract(op)
        elif op.name == "llvm.insertelement":
            self._elements[op.result] = self._insert(op)
        elif op.name == "llvm.shufflevector":
            both = [element for value in op.operands for element in self._each(value)]
            self._define(op.result, [both[i] for i in op["mask"]])  # any will do for -1
        elif _is_elementwise(op):
            self._apply_to_each(op)
        else:  # a call, say, which needs the vector itself
            operands = [self.cast("llvm.bitcast", self._whole(v), v.type) for v in op.operands]
            self._copy(op, operands, packs_results=False)

    def _copy(self, op: Operation, operands: list[Value], packs_results: bool) -> None:
        types = [self._packed_type(v.type) if packs_results else v.type for v in op.results]
        new = op.like(operands, types, successors=op.successors)
        self.ops.append(new)
        for old, result in zip(op.results, new.results, strict=True):
            self._replaced[old] = self.cast("llvm.bitcast", result, self._packed_type(old.type))

    def _extract(self, op: Operation) -> Value:
        elements, position = self._each(op.operands[0]), self._position(op)
        found = elements[0]
        for i, element in enumerate(elements):
            found = self.select(self.icmp("eq", position, i), element, found)
        return found

    def _insert(self, op: Operation) -> list[Value]:
        elements, new = self._each(op.operands[0]), self._whole(op.operands[1])
        position = self._position(op)
        if (at := constant_of(position)) is not None:
            return [new if i == at else old for i, old in enumerate(elements)]
        return [self.select(self.icmp("eq", position, i), new, x) for i, x in enumerate(elements)]

    def _position(self, op: Operation) -> Value:
        return self.resize(self._whole(op.operands[-1]), I32)

    def _apply_to_each(self, op: Operation) -> None:
        type = op.result.type
        columns = [
            self._each(value) if value.type.is_vector else [self._whole(value)] * type.count
            for value in op.operands
        ]
        scalar_ops = [op.like(row, [type.element]) for row in zip(*columns, strict=True)]
        self.ops += scalar_ops
        self._define(op.result, [scalar_op.result for scalar_op in scalar_ops])

    def _define(self, vector: Value, elements: list[Value]) -> None:
        if vector.type in self._odd:
            self._elements[vector] = elements
        else:
            self._replaced[vector] = self.from_elements(elements)

    def _packed_type(self, type: Type) -> Type:
        return integer(type.bits) if type in self._odd else type

    def _whole(self, value: Value) -> Value:
        """What any value has become."""
        if value in self._replaced or value.type not in self._odd:
            return self._replaced.get(value, value)
        type = self._packed_type(value.type)
        packed = self.zero(type)
        for i, element in enumerate(self._each(value)):
            if constant_of(element) is None and element.type is not type:  # lest poison spread
                element = self.emit("llvm.freeze", (element,), element.type)
            packed = self.or_(packed, self.shl(self.resize(element, type), i * value.type.width))
        return packed

    def _each(self, vector: Value) -> list[Value]:
        """The elements of any vector."""
        type = vector.type
        if type not in self._odd:
            return self.elements(self._whole(vector))
        if isinstance(vector, Constant):
            return self.elements(self.zero(type) if vector.value is None else vector)
        if vector in self._elements:
            return self._elements[vector]
        shifted = [self.lshr(self._replaced[vector], i * type.width) for i in range(type.count)]
        return [self.resize(bits, type.element) for bits in shifted]
