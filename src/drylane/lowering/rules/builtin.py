"""The builtin dialect: the casts that a partial lowering leaves."""

from __future__ import annotations

from drylane.ir.core import Operation, types_of
from drylane.ir.types import spell
from drylane.lowering.builder import Builder
from drylane.lowering.representation import Lowered
from drylane.lowering.rules import lowers


@lowers("builtin.unrealized_conversion_cast")
def cast(op: Operation, b: Builder) -> Lowered:
    if len(op.results) == 1:
        type, parts = op.result.type, b.parts(op.operands)
        if types_of(parts) == b.types.part_types(type):
            return b.types.from_parts(type, parts)
        if len(op.operands) == 1:
            source = op.operands[0]
            packed = b.types.pack(source.type, b.lowered(source))
            if packed.type is b.types.packed_type(type):
                return b.types.unpack(type, packed)
            if packed.type.is_integer and type.is_index:  # lowered with another index width
                return b.resize(packed, b.index_type, signed=True)
            if source.type.is_index and type.is_integer:
                return b.resize(packed, b.type(type), signed=True)
    given, wanted = spell(types_of(op.operands)), spell(types_of(op.results))
    raise op.error(f"cannot be resolved: ({given}) and ({wanted}) do not lower to the same thing")
