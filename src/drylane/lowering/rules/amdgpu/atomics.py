"""Raw buffer atomics: the instruction where the chip has it, and a loop elsewhere."""

from __future__ import annotations

from collections.abc import Sequence

from drylane.dialects.llvm_types import struct
from drylane.ir.core import Operation, Value
from drylane.ir.types import I1, integer
from drylane.llvmir.spelling import TYPES
from drylane.lowering import bits, control, memory
from drylane.lowering.annotations import ATOMIC
from drylane.lowering.builder import Builder
from drylane.lowering.rules import lowers
from drylane.lowering.rules.amdgpu.addressing import Access
from drylane.target import intrinsics

PREFIX = "amdgpu.raw_buffer_atomic_"
# Like the instruction, the loop for fmax passes over a NaN.
_FLOAT_OPS = {"fadd": "llvm.fadd", "fmax": "llvm.intr.maxnum"}


def native_requirement(op: Operation) -> str:
    """What a chip needs to do an fadd, fmax, smax or umin in one instruction."""
    name = f"{intrinsics.PREFIX}raw.ptr.buffer.atomic.{op.name.removeprefix(PREFIX)}"
    return intrinsics.requirement(name, TYPES[op["value"].type], used=False) or ""


def _access(op: Operation, b: Builder) -> Access:
    access = Access(op, b)
    if access.element_bits < 8:
        raise op.error(f"needs elements of whole bytes, not those of {access.memref.type}")
    return access


@lowers(*[PREFIX + kind for kind in ("fadd", "fmax", "smax", "umin")])
def update(op: Operation, b: Builder) -> None:
    access, value = _access(op, b), b[op.operands[0]]
    kind, needs = op.name.removeprefix(PREFIX), native_requirement(op)
    if b.has(needs):
        access.emit(f"atomic.{kind}", value)
        return
    b.emulated("a compare-and-swap loop", needs)
    word = integer(value.type.bits)

    def attempt(carried: Sequence[Value]) -> tuple[Value, list[Value]]:
        [expected] = carried
        new = b.emit(_FLOAT_OPS[kind], (value, b.bitcast(expected, value.type)), value.type)
        found = access.emit("atomic.cmpswap", b.bitcast(new, word), expected, to=word)
        return b.icmp("ne", found, expected), [found]

    # Out of range the load and the swap both give 0, so the loop ends at once.
    first = access.emit("load", to=word)
    b.annotate(ATOMIC, True)
    control.do_while(b, [first], attempt)


@lowers(PREFIX + "cmpswap")
def compare_and_swap(op: Operation, b: Builder) -> Value:
    access = _access(op, b)
    type = access.type
    if type.bits not in (8, 16, 32, 64) or type.width != access.element_bits:
        raise op.error(f"swaps 8, 16, 32 or 64 bits, and cannot swap {op.result.type}")
    new, expected = (bits.to_integer(b, b[value]) for value in op.operands[:2])
    if type.bits >= 32:
        return bits.from_integer(b, access.emit("atomic.cmpswap", new, expected, to=new.type), type)

    def swap(position: Value) -> list[Value]:
        pair = b.emit(
            "llvm.cmpxchg",
            (memory.address_at(b, access.memref, position), expected, new),
            struct((new.type, I1)),
            success_ordering="monotonic",
            failure_ordering="monotonic",
            syncscope="agent",
        )
        return [b.extract_value(pair, (0,), new.type)]

    b.emulated("a loop on the dword around the value, since no chip swaps less")
    return b.bitcast(access.if_in_range(b.i32(0), swap, [b.zero(new.type)])[0], type)
