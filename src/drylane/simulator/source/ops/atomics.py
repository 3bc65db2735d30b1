"""Atomics. Lanes take effect in the order of their workgroups and threads.

`Memory.update` sorts the lanes by address and calls `apply(memory, starts, *operands)`. `memory`
has a row of bytes for each address, to be changed in place, and `starts` the first lane of each.
The operands and the result, which is what each lane found, have a row for each lane.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import isqrt
from typing import Any

import numpy as np

from drylane.ir.core import Value
from drylane.ir.types import Type
from drylane.lowering.annotations import KEPT_BITS
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import SIGNED
from drylane.simulator.source.encoding import from_bytes, to_bytes
from drylane.simulator.source.ops.buffers import BUFFER_PREFIX, BufferAccess
from drylane.simulator.source.ops.floating import EXACT
from drylane.simulator.source.ops.modes import atomic_adder
from drylane.simulator.source.ops.pointers import PointerAccess
from drylane.simulator.source.sites import OpSite, Step, models, models_matching
from drylane.simulator.source.values import Held, compute, data_of, dtype_of

_UPDATES: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "nand": lambda old, x: ~(old & x),
    **dict.fromkeys(("max", "umax"), np.maximum),
    **dict.fromkeys(("min", "umin"), np.minimum),
    "fadd": np.add,
    "fsub": np.subtract,
    "fmax": np.fmax,
    "fmin": np.fmin,
    "fmaximum": np.maximum,
    "fminimum": np.minimum,
    "uinc_wrap": lambda old, x: np.where(old >= x, 0, old + 1),
    "udec_wrap": lambda old, x: np.where((old == 0) | (old > x), x, old - 1),
    "usub_cond": lambda old, x: np.where(old >= x, old - x, old),
    "usub_sat": lambda old, x: np.where(old >= x, old - x, 0),
}
_EXTREMES = {"fmax": "maxnum", "fmin": "minnum", "fmaximum": "maximum", "fminimum": "minimum"}
_COARSE = 2.0**-100
"""No sum of f32 numbers that are this large is subnormal."""
_BUFFER_NAMES = {
    "swap": "xchg", "smax": "max", "smin": "min", "inc": "uinc_wrap", "dec": "udec_wrap",
    "cond.sub.u32": "usub_cond", "sub.clamp.u32": "usub_sat",
}  # fmt: skip


def _combine(
    update: Callable[[Array, Array], Array],
    dtype: np.dtype[Any],
    memory: Array,
    starts: Array,
    operands: Array,
) -> Array:
    """Busy addresses are taken one at a time, and the others all together, a lane at a time."""
    current, operands = memory.view(dtype), operands.view(dtype)
    found = np.empty_like(operands)
    counts = np.diff(starts, append=len(operands))
    if isinstance(update, np.ufunc):
        for busy in np.flatnonzero(counts > isqrt(len(operands))):
            queue = slice(starts[busy], starts[busy] + counts[busy])
            values = update.accumulate(np.vstack([current[busy], operands[queue]]), dtype=dtype)
            found[queue], current[busy], counts[busy] = values[:-1], values[-1], 0
    places = np.arange(len(starts))
    for turn in range(counts.max()):
        places = places[counts[places] > turn]
        lanes = starts[places] + turn
        found[lanes] = current[places]
        current[places] = update(current[places], operands[lanes])
    return found.view(np.uint8)


def _add_floats(add: Step, memory: Array, starts: Array, operands: Array) -> Array:
    """`add` cannot take a busy address at once, and differs from NumPy only near subnormals."""
    sizes = abs(np.concatenate([memory, operands]).view(np.float32))
    is_tiny = ((sizes > 0) & (sizes < _COARSE)).any()
    return _combine(add if is_tiny else np.add, np.dtype(np.float32), memory, starts, operands)


def _keep_extreme(
    name: str, dtype: np.dtype[Any], memory: Array, starts: Array, operands: Array
) -> Array:
    """NumPy's functions take a busy address at once, but do not put -0 below +0."""
    values = np.concatenate([memory, operands]).view(dtype)
    signs = np.signbit(values[values == 0])
    update = EXACT[_EXTREMES[name]] if signs.any() and not signs.all() else _UPDATES[name]
    return _combine(update, dtype, memory, starts, operands)


def _exchange(memory: Array, starts: Array, operands: Array) -> Array:
    found = np.roll(operands, 1, 0)
    found[starts] = memory
    memory[:] = operands[np.append(starts[1:], len(operands)) - 1]
    return found


def _compare_and_swap(memory: Array, starts: Array, new: Array, expected: Array) -> Array:
    """Each round settles, at each address, the lanes up to the next one that changes it."""
    word = f"V{memory.shape[1]}" if memory.shape[1] > 8 else f"u{memory.shape[1]}"
    current, new, expected = (x.view(word)[:, 0] for x in (memory, new, expected))
    found = np.empty_like(new)
    lanes = np.arange(len(new))
    places = np.searchsorted(starts, lanes, "right") - 1
    while len(lanes):
        seen = found[lanes] = current[places]
        wins = np.flatnonzero((seen == expected[lanes]) & (seen != new[lanes]))
        wins = wins[np.diff(places[wins], prepend=-1) != 0]
        current[places[wins]] = new[lanes[wins]]
        winners = np.full(len(starts), len(new))
        winners[places[wins]] = lanes[wins]
        later = lanes > winners[places]
        lanes, places = lanes[later], places[later]
    return found[:, None].view(np.uint8)


def _applier(site: OpSite, name: str, type: Type) -> Step:
    site.update = name
    if name == "xchg":
        return _exchange
    if name not in _UPDATES or type.width > 64:
        raise site.unmodelled(f"on {type}")
    dtype = SIGNED[type.width // 8] if name in ("max", "min") else dtype_of(type)
    apply = partial(_combine, _UPDATES[name], dtype)
    if name in _EXTREMES:
        apply = partial(_keep_extreme, name, dtype)
    if (name, type.text) == ("fadd", "f32"):
        apply = partial(_add_floats, atomic_adder(site))
    if name in ("fadd", "fsub"):
        return site.noting("float atomics were added in lane order; the chip's order varies", apply)
    return apply


@models("llvm.", "atomicrmw")
def read_modify_write(site: OpSite) -> Step:
    site.declare_access(*site.operands, atomic=True)
    access, type = PointerAccess(site, 0), site.type
    apply = _applier(site, site.op["bin_op"].lstrip("_"), type)

    def step(pointer: Held, x: Held) -> Held:
        return from_bytes(access.update(pointer, [to_bytes(x, type)], apply), type)

    kept = site.op.annotation(KEPT_BITS)
    return _storing_part(site, kept, step) if kept and site.state.sanitize else step


def _storing_part(site: OpSite, kept: Value, step: Step) -> Step:
    """Stores to one byte may come in any order, but those to one element of it race."""
    store, space = OpSite(site.memory, site.op, site.name, site.operands), site.space(0)
    store.declare_access()
    site.operands.append(kept)

    def stored(pointer: Held, x: Held, kept: Held) -> Held:
        site.memory.store_part(store, space, *map(data_of, (pointer, x, kept)))
        return step(pointer, x)

    return stored


@models("llvm.", "cmpxchg")
def compare_and_swap(site: OpSite) -> Step:
    site.declare_access(site.operands[0], site.operands[2], atomic=True)
    site.expected = site.operands[1]
    access, type = PointerAccess(site, 0), site.expected.type

    def step(pointer: Held, expected: Held, new: Held) -> Held:
        operands = [to_bytes(new, type), to_bytes(expected, type)]
        found = from_bytes(access.update(pointer, operands, _compare_and_swap), type)
        return found, compute(np.equal, found, expected)

    return step


@models_matching(BUFFER_PREFIX + r"buffer\.atomic\.([a-z]+|cond\.sub\.u32|sub\.clamp\.u32)")
def buffer_atomic(site: OpSite, kind: str, name: str) -> Step:
    count = 2 if name == "cmpswap" else 1
    site.declare_access(site.operands[count], site.operands[0], atomic=True)
    buffer, type = BufferAccess(site), site.operands[0].type
    if name == "cmpswap":
        site.expected = site.operands[1]
        apply: Step = _compare_and_swap
    else:
        apply = _applier(site, _BUFFER_NAMES.get(name, name), type)
    buffer.take_operands(count, kind == "struct")

    def step(*values: Held) -> Held:
        operands = [to_bytes(value, type) for value in values[:count]]
        return from_bytes(buffer.update(buffer.place(*values[count:]), operands, apply), type)

    return step
