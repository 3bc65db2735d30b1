"""Atomic updates of memref elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from drylane.dialects import llvm_types as llvm
from drylane.ir.attributes import UNIT
from drylane.ir.core import Operation, Value
from drylane.ir.types import I1, Type, integer
from drylane.lowering import control, memory
from drylane.lowering.annotations import ATOMIC
from drylane.lowering.builder import Builder
from drylane.lowering.combining import arith_name
from drylane.lowering.rules import lowers

_OPERATIONS = {
    "addf": "fadd", "addi": "add", "andi": "_and", "ori": "_or", "xori": "_xor", "assign": "xchg",
    "maxs": "max", "maxu": "umax", "mins": "min", "minu": "umin",
    "maxnumf": "fmax", "minnumf": "fmin", "maximumf": "fmaximum", "minimumf": "fminimum",
}  # fmt: skip

# What the instruction of a float atomic needs: in LDS, in global memory, and there with no result.
_PACKED_F16 = "atomic-buffer-global-pk-add-f16"
_FLOAT_INSTRUCTIONS = {
    ("fadd", "f32"): ("gfx8-insts", "atomic-fadd-rtn-insts", "atomic-fadd-no-rtn-insts"),
    ("fadd", "f64"): ("gfx90a-insts|gfx1250-insts",) * 3,
    ("fadd", "vector<2xf16>"): (
        "atomic-ds-pk-add-16-insts",
        f"{_PACKED_F16}-insts",
        f"{_PACKED_F16}-insts|{_PACKED_F16}-no-rtn-insts",
    ),
    ("fadd", "vector<2xbf16>"): (
        "atomic-ds-pk-add-16-insts",
        *["atomic-global-pk-add-bf16-inst"] * 2,
    ),
    **{
        (operation, type): ("", *[f"atomic-fmin-fmax-global-{type}"] * 2)
        for operation in ("fmax", "fmin")
        for type in ("f32", "f64")
    },
}
# What `unsafe_fp_atomics` promises: the memory is coarse-grained and the device's own, and a
# subnormal f32 may be flushed.
_PROMISES = dict.fromkeys(
    ("rocdl.no_fine_grained_memory", "rocdl.no_remote_memory", "rocdl.ignore_denormal_mode"), UNIT
)
_OVER_PCIE = ("add", "xchg")
"""Without promises, LLVM takes any other atomic to be one that the bus may not carry."""
_ANY_MEMORY = "emulated-system-scope-atomics"
_LOOP = "a compare-and-swap loop"


def _check_updatable(op: Operation, b: Builder) -> None:
    type = op.result.type
    if type.bits not in (8, 16, 32, 64) or type.width < 8 or type.rank > 1:
        raise op.error(f"cannot update {type} atomically", ["an atomic has 8, 16, 32 or 64 bits"])
    memory.check_writable(b, b.memref(op["memref"]))


def _pointer(op: Operation, b: Builder) -> Value:
    return memory.address(b, b.memref(op["memref"]), b.each(op["indices"]))


def _swap_until_unchanged(op: Operation, b: Builder, update: Callable[[Value], Value]) -> Value:
    """`update` takes the old element and returns the new, both as source values."""
    pointer, type = _pointer(op, b), b.type(op.result.type)
    word = integer(type.bits)

    def attempt(carried: Sequence[Value]) -> tuple[Value, list[Value]]:
        new = b[update(b.source(op.result.type, b.bitcast(carried[0], type)))]
        outcome = memory.atomic(
            b,
            "llvm.cmpxchg",
            (pointer, carried[0], b.bitcast(new, word)),
            llvm.struct([word, I1]),
            success_ordering="acq_rel",
            failure_ordering="monotonic",
        )
        return b.xor(b.extract_value(outcome, (1,), I1), 1), [b.extract_value(outcome, (0,), word)]

    first = b.emit("llvm.load", (pointer,), word, alignment=word.width // 8)
    b.annotate(ATOMIC, True)
    return b.bitcast(control.do_while(b, [first], attempt)[0], type)


def _has_atomicrmw(kind: str, type: Type) -> bool:
    """`type` is the lowered one, in which a small float is an integer."""
    operation = _OPERATIONS.get(kind)
    if operation is None:
        return False
    return type.element.is_float if operation.startswith("f") else type.is_integer


def _record_loop_in_llvm(op: Operation, b: Builder, operation: str) -> None:
    """Say so if LLVM will make a loop of the `atomicrmw`."""
    type, space = op.result.type, memory.origin_space(b.memref(op["memref"]).base)
    is_float, needs = operation.startswith("f"), ""
    if space == llvm.PRIVATE:
        return
    if forms := _FLOAT_INSTRUCTIONS.get((operation, type.text)):
        in_lds, with_result, without_result = forms
        needs = (
            in_lds if space == llvm.LDS else with_result if b.is_used(op.result) else without_result
        )
    elif is_float or (type.bits < 32):
        b.emulated(_LOOP)
        return
    is_promised = is_float and b.options.unsafe_fp_atomics
    if not b.has(needs):
        b.emulated(_LOOP, needs)
    elif not (space == llvm.LDS or is_promised or operation in _OVER_PCIE or b.has(_ANY_MEMORY)):
        b.emulated(_LOOP + ", unless unsafe_fp_atomics is set" * is_float)


@lowers("memref.atomic_rmw")
def update(op: Operation, b: Builder) -> Value:
    kind, type, value = op["kind"], op.result.type, b[op["value"]]
    _check_updatable(op, b)
    if kind == "assign":
        value = b.bitcast(value, integer(type.bits))
    if not _has_atomicrmw(kind, value.type):
        b.emulated(_LOOP)
        name = arith_name(kind, type.element)
        return _swap_until_unchanged(op, b, lambda old: b.op(name, old, op["value"]).result)
    operands, operation = (_pointer(op, b), value), _OPERATIONS[kind]
    _record_loop_in_llvm(op, b, operation)
    old = memory.atomic(
        b, "llvm.atomicrmw", operands, value.type, bin_op=operation, ordering="acq_rel"
    )
    if b.options.unsafe_fp_atomics and type.element.is_float:
        b.ops[-1].attrs = _PROMISES
    return b.bitcast(old, b.type(type))


@lowers("memref.generic_atomic_rmw")
def generic_update(op: Operation, b: Builder) -> Value:
    _check_updatable(op, b)
    return _swap_until_unchanged(op, b, lambda old: b.inline(op.body, [old])[0])
