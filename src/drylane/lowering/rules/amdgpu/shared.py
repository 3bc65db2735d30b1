"""What several families of amdgpu ops need."""

from __future__ import annotations

from collections.abc import Mapping

from drylane.ir.core import Operation, Value
from drylane.ir.types import I32, vector
from drylane.lowering import bits, control, memory
from drylane.lowering.builder import Builder
from drylane.lowering.representation import MemRef
from drylane.target.bitfields import BitFields


def require_chip(b: Builder) -> None:
    """For an op that every chip has, but in a form of its own."""
    if not b.has_chip:
        message = f"'{b.current.name}' depends on the chip, and {{chip}} is none"
        raise b.refusal(message, ["name one, as in chipset=gfx942"])


def bounded(op: Operation, name: str, limit: int) -> int:
    """A property that goes into a field of an instruction, where more would spill into the next."""
    value: int = op[name]
    if not 0 <= value < limit:
        raise op.error(f"attribute '{name}' must be from 0 to {limit - 1}, but is {value}")
    return value


def element_address(op: Operation, b: Builder, memref: str, indices: str) -> Value:
    named = op.spec.group(op)
    view, given = b.memref(named[memref][0]), b.each(named[indices])
    if len(given) != view.type.rank:
        raise op.error(f"needs {view.type.rank} indices into {view.type}, not {len(given)}")
    return byte_address(b, view, memory.position(b, view, given))


def byte_address(b: Builder, memref: MemRef, position: Value) -> Value:
    """The address of an element, which must start a byte even if it is smaller than one."""
    control.ensure(
        b,
        memory.starts_a_byte(b, memref, position),
        f"needs an address, and starts inside a byte of {memref.type}",
        "start at an element that starts a byte",
    )
    return memory.address_at(b, memref, position)


def descriptor_words(
    b: Builder, fields: BitFields, count: int, values: Mapping[str, Value]
) -> Value:
    """A vector of `count` i32 with the values in their fields. Each is cut to its field's width."""
    words = [b.i32(0)] * count
    for name, value in values.items():
        number = bits.to_integer(b, value)
        for word, shift, place, width in fields.pieces(name):
            if place < number.type.width:
                piece = b.resize(b.lshr(number, place), I32)
                if shift + width < 32 and place + width < number.type.width:
                    piece = b.and_(piece, (1 << width) - 1)
                words[word] = b.or_(words[word], b.shl(piece, shift))
    packed = b.poison(vector(count, I32))
    for position, word_value in enumerate(words):
        packed = b.insert(packed, word_value, position)
    return packed
