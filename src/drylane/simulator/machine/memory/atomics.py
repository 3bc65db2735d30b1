"""Atomics. The lanes take their turns from the lowest up."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from drylane.simulator.machine.jit.control import Variable, set_bits, when
from drylane.simulator.machine.jit.memory import load, store
from drylane.simulator.machine.jit.values import (
    F16,
    F32,
    F64,
    I32,
    I64,
    U16,
    U32,
    U64,
    UNSIGNED,
    Bool,
    Float,
    Int,
    maximum,
    minimum,
    select,
)
from drylane.simulator.machine.memory.resolving import byte_mask, copy_present, report_stray
from drylane.simulator.machine.memory.runs import region_of
from drylane.simulator.machine.state import Wave, handler

_PENDING_BITS = 29
"""The manual does not say how the width is chosen. This is the one that Triton's code counts on."""


def _signed(pick: Callable[[Any, Any], Int]) -> Callable[[Int, Int, Int], Int]:
    def update(old: Int, data: Int, _: Int) -> Int:
        kind = I32 if old.bits == 32 else I64
        return pick(old.view(kind), data.view(kind)).view(type(old))

    return update


def _float(bits: Int) -> Float:
    return bits.view(F32) if bits.bits == 32 else bits.view(F64)


def _extreme(old: Int, data: Int, is_max: bool) -> Int:
    """A number beats a NaN, and +0 is above -0."""
    a, b = _float(old), _float(data)
    tie = old & data if is_max else old | data
    return select(a == b, tie, select(((b > a) if is_max else (b < a)) | a.is_nan(), data, old))


def _flushed(bits: Int) -> Int:
    return select(bits & 0x7F800000 == 0, bits & 0x80000000, bits)


def _add_floats(old: Int, data: Int) -> Int:
    return (_float(old) + _float(data)).view(type(old))


def _add_bf16(old: Int, data: Int, _: Int) -> Int:
    a, b = ((each.view(U16).to(U32) << 16).view(F32) for each in (old, data))
    total = (a.to(F64) + b.to(F64)).rounded_to_odd()
    bits = total.view(U32)
    rounded = select(total.is_nan(), bits | 1 << 22, bits + 0x7FFF + bits.field(16))
    return (rounded >> 16).to(U16).view(U32).lane(0)


def _arrive(old: Int, data: Int, _: Int) -> Int:
    """Below the phase is how many more must arrive, less 1. Bits 32 to 47 start that afresh."""
    state = old - data & 0xFFFFFFFF
    afresh = state >> _PENDING_BITS << _PENDING_BITS | old.field(32, 16)
    return old >> 32 << 32 | select(state.bit(_PENDING_BITS - 1), afresh, state)


UPDATES: dict[str, Callable[[Any, Any, Any], Int]] = {
    "swap": lambda old, data, _: data,
    "cmpswap": lambda old, data, expected: select(old == expected, data, old),
    "fcmpswap": lambda old, data, expected: select(_float(old) == _float(expected), data, old),
    "add": lambda old, data, _: old + data,
    "sub": lambda old, data, _: old - data,
    "rsub": lambda old, data, _: data - old,
    "sub_clamp": lambda old, data, _: select(old < data, 0, old - data),
    "cond_sub": lambda old, data, _: select(old < data, old, old - data),
    "wrap": lambda old, data, addend: select(old < data, old + addend, old - data),
    "smin": _signed(minimum),
    "smax": _signed(maximum),
    "umin": lambda old, data, _: minimum(old, data),
    "umax": lambda old, data, _: maximum(old, data),
    "and": lambda old, data, _: old & data,
    "or": lambda old, data, _: old | data,
    "xor": lambda old, data, _: old ^ data,
    "mskor": lambda old, mask, data: old & ~mask | data,
    "inc": lambda old, data, _: select(old >= data, 0, old + 1),
    "dec": lambda old, data, _: select((old == 0) | (old > data), data, old - 1),
    "fadd": lambda old, data, _: _add_floats(old, data),
    "fadd_flushing": lambda old, data, _: _flushed(_add_floats(_flushed(old), _flushed(data))),
    "fmin": lambda old, data, _: _extreme(old, data, False),
    "fmax": lambda old, data, _: _extreme(old, data, True),
    "pk_add_f16": lambda old, data, _: (old.view(F16) + data.view(F16)).view(U32).lane(0),
    "pk_add_bf16": _add_bf16,
    "arrive": _arrive,
}
"""From the value in memory and the two operands to the new value."""


@handler
def update(
    wave: Wave, result: U64, first: U64, second: U64, *, operation: str, size: int, is_scalar: bool
) -> None:
    """A lane that is out of range gets 0. A scalar atomic is that of lane 0, on SGPRs."""
    access, kind = wave.access, UNSIGNED[8 * size]
    whole = access.lanes & ~access.partial
    has_changed = Variable(Bool(False))

    def place(slot: U64, lane: U64) -> U64:
        return wave.scalars.place(slot) if is_scalar else wave.row(slot).place(lane)

    def operand(slot: U64, lane: U64) -> Int:
        low = load(U32, place(slot, lane)).to(kind)
        return low if size == 4 else low | load(U32, place(slot + 1, lane)).to(kind) << 32

    for lane in set_bits(U64(1) if is_scalar else wave.exec):
        # The lanes that take no part work on a place of their own.
        spare = access.staged.address
        store(spare, kind(0))
        host = select(whole.bit(lane), access.hosts[lane], spare)
        is_narrow = access.widened.bit(lane)
        with when(is_narrow, rarely=True):
            copy_present(wave, lane, spare, access.hosts[lane])
        old = load(kind, host)
        new = UPDATES[operation](old, operand(first, lane), operand(second, lane))
        store(host, new)
        with when(is_narrow, rarely=True):
            region = region_of(wave, lane)
            copy_present(wave, lane, access.hosts[lane], spare)
            has_strayed = new.to(U64) & ~byte_mask(access.present[lane]) != 0
            with when(has_strayed):
                report_stray(
                    wave, region, access.hosts[lane] - region.host, U64(1) << lane, U64(size)
                )
        has_changed.value |= (new != old) & (whole.bit(lane) | is_narrow)
        for dword in range(size // 4):
            store(place(result + dword, lane), (old >> 32 * dword).to(U32))
    wave.worker.changes += has_changed.value.to(U64)
