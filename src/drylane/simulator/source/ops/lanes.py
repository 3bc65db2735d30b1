"""Exchange between the lanes of a wave."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from drylane.simulator.host.arrays import Array
from drylane.simulator.host.bits import regrouped
from drylane.simulator.host.masks import ALL, both
from drylane.simulator.source.sites import OpSite, Step, models
from drylane.simulator.source.state import State
from drylane.simulator.source.values import (
    Held,
    choose,
    compute,
    data_of,
    depending_on,
    move,
    with_unknown,
    zero_outside,
)

_PREFIX = "llvm.amdgcn."


def from_lanes(state: State, value: Held, sources: Array) -> Held:
    """What lane `sources` of its own wave has, for each lane."""
    geometry = state.geometry
    threads = (geometry.threads & -geometry.wave) + (sources & geometry.wave - 1).astype(np.intp)

    def fetch(x: Array) -> Array:
        if x.shape[1] == 1:
            return x
        if len(threads) == 1:
            return x.take(threads[0, :, 0], 1)
        return np.take_along_axis(x, threads, 1)

    return move(fetch, value)


def _is_active(state: State, sources: Array) -> Array:
    return ALL if state.mask is ALL else from_lanes(state, state.mask, sources)


def _from_active(state: State, value: Held, sources: Array) -> Held:
    """As `from_lanes`, but an idle lane gives 0."""
    return zero_outside(_is_active(state, sources), from_lanes(state, value, sources))


def from_first(state: State, value: Held) -> Held:
    """What the first active lane of each wave has."""
    geometry = state.geometry
    if type(value) is np.ndarray and value.shape[1] == 1:
        return value
    first = geometry.by_wave(state.mask).argmax(2)
    return from_lanes(state, value, geometry.lanes_of(first))


def _lane_numbers(site: OpSite) -> Array:
    return site.state.geometry.lanes.astype(np.intp)


@models(_PREFIX, "readfirstlane")
def read_first_lane(site: OpSite) -> Step:
    return partial(from_first, site.state)


@models(_PREFIX, "readlane")
def read_lane(site: OpSite) -> Step:
    state = site.state

    def step(value: Held, lane: Held) -> Held:
        lane = from_first(state, lane)
        sources = data_of(lane)
        found = depending_on(lane, from_lanes(state, value, sources))
        why = "reads a lane that is not active"
        return state.unknown_where(site, found, ~_is_active(state, sources), why)

    return step


@models(_PREFIX, "writelane")
def write_lane(site: OpSite) -> Step:
    state, lanes = site.state, _lane_numbers(site)

    def step(value: Held, lane: Held, old: Held) -> Held:
        chosen = data_of(from_first(state, lane)) % state.geometry.wave == lanes
        return choose(chosen, from_first(state, value), old)

    return step


def _crossbar(site: OpSite, addresses: Array) -> Array:
    """The lane that a byte address names. Some chips stay within each half of a wave64."""
    span = site.state.geometry.wave if site.state.target.has("bpermute-spans-wave64") else 32
    return _lane_numbers(site) & -span | (addresses >> 2 & span - 1).astype(np.intp)


@models(_PREFIX, "ds.bpermute ds.bpermute.fi.b32")
def pull(site: OpSite) -> Step:
    fetch = from_lanes if ".fi." in site.name else _from_active

    def step(address: Held, value: Held) -> Held:
        return depending_on(address, fetch(site.state, value, _crossbar(site, data_of(address))))

    return step


@models(_PREFIX, "ds.permute")
def push(site: OpSite) -> Step:
    """Of lanes that send to one, the highest wins."""
    state, geometry = site.state, site.state.geometry

    def step(address: Held, value: Held) -> Held:
        address = state.require_defined(site, address, state.mask, "is used as an address")
        targets = (geometry.threads & -geometry.wave) + _crossbar(site, address)
        targets, mask = np.broadcast_arrays(targets, state.mask)
        groups, threads, _ = np.nonzero(mask)
        sources = np.full(mask.shape, -1)
        sources[groups, targets[mask], 0] = threads
        return zero_outside(sources >= 0, from_lanes(state, value, sources))

    return step


@models(_PREFIX, "ds.swizzle")
def swizzle(site: OpSite) -> Step:
    pattern, lanes = site.immediate(1) & 0xFFFF, _lane_numbers(site)
    kept = pattern & 31  # the bits of its own number that a lane keeps
    if pattern >= 0xE000:  # for an FFT: the others are reversed
        mirrored = sum((lanes >> bit & 1) << 4 - bit for bit in range(5))
        sources = mirrored >> kept.bit_count() | lanes & kept
    elif pattern >= 0xC000:  # a rotation, by bits 5 to 9 in the direction of bit 10
        rotation = (pattern >> 5 & 31) * (-1 if pattern & 1 << 10 else 1)
        sources = lanes & kept | lanes + rotation & ~kept
    elif pattern >= 0x8000:
        sources = _in_quads(lanes, pattern)
    else:  # masks for and, or and xor, of five bits each
        sources = (lanes & kept | pattern >> 5) ^ pattern >> 10
    sources = lanes & 32 | sources & 31
    return lambda value, _: _from_active(site.state, value, sources)


def _in_quads(lanes: Array, selectors: int) -> Array:
    return lanes & ~3 | selectors >> 2 * (lanes & 3) & 3


def _in_row(lanes: Array, position: Array) -> Array:
    return np.where((position >= 0) & (position < 16), lanes & ~15 | position, -1)


# By the first dpp_ctrl of a range: its length, and the source of each lane (-1 for none) from the
# lane, the control's place in the range and the wave size.
_DPP: dict[int, tuple[int, Callable[[Array, int, int], Array]]] = {
    0x000: (256, lambda lanes, n, wave: _in_quads(lanes, n)),
    0x101: (15, lambda lanes, n, wave: _in_row(lanes, lanes % 16 + n + 1)),  # row_shl
    0x111: (15, lambda lanes, n, wave: _in_row(lanes, lanes % 16 - n - 1)),  # row_shr
    0x121: (15, lambda lanes, n, wave: _in_row(lanes, (lanes - n - 1) % 16)),  # row_ror
    0x130: (1, lambda lanes, n, wave: np.where(lanes + 1 < wave, lanes + 1, -1)),  # wave_shl
    0x134: (1, lambda lanes, n, wave: (lanes + 1) % wave),  # wave_rol
    0x138: (1, lambda lanes, n, wave: lanes - 1),  # wave_shr
    0x13C: (1, lambda lanes, n, wave: (lanes - 1) % wave),  # wave_ror
    0x140: (1, lambda lanes, n, wave: lanes ^ 15),  # row_mirror
    0x141: (1, lambda lanes, n, wave: lanes ^ 7),  # row_half_mirror
    0x142: (1, lambda lanes, n, wave: (lanes & ~15) - 1),  # row_bcast:15
    0x143: (1, lambda lanes, n, wave: np.where(lanes < 32, -1, 31)),  # row_bcast:31
    0x150: (16, lambda lanes, n, wave: lanes & ~15 | n),  # row_share, row_newbcast
    0x160: (16, lambda lanes, n, wave: lanes ^ n),  # row_xmask
}


@models(_PREFIX, "update.dpp mov.dpp")
def dpp(site: OpSite) -> Step:
    """A lane with no source keeps `old`, or gets 0 under bound_ctrl."""
    control, rows, banks, bound = map(site.immediate, range(-4, 0))
    state, lanes = site.state, _lane_numbers(site)
    first = max(start for start in _DPP if start <= control)
    if control - first >= _DPP[first][0]:
        raise site.unmodelled(f"with the control {control:#x}")
    sources = _DPP[first][1](lanes, control - first, state.geometry.wave)
    enabled = (rows >> lanes // 16) & (banks >> lanes // 4 % 4) & 1 == 1
    site.operands = [site.operands[0], site.operands[-5]]  # in mov.dpp, the value is `old` too

    def step(old: Held, value: Held) -> Held:
        valid = both(_is_active(state, sources), sources >= 0)
        moved = from_lanes(state, value, sources)
        if bound:
            return choose(enabled, zero_outside(valid, moved), old)
        return choose(enabled & valid, moved, old)

    return step


@models(_PREFIX, "mov.dpp8")
def dpp8(site: OpSite) -> Step:
    lanes = _lane_numbers(site)
    sources = lanes & ~7 | site.immediate(1) >> 3 * (lanes & 7) & 7
    return lambda value, _: _from_active(site.state, value, sources)


@models(_PREFIX, "permlane16 permlanex16 permlane16.var permlanex16.var")
def permute_rows(site: OpSite) -> Step:
    state, lanes = site.state, _lane_numbers(site)
    fetches_inactive, bound = site.immediate(-2), site.immediate(-1)
    row = lanes & ~15 ^ 16 * ("x16" in site.name)
    del site.operands[-2:]

    def step(old: Held, value: Held, *selectors: Held) -> Held:
        position = data_of(selectors[0])
        if len(selectors) == 2:
            low, high = (data_of(from_first(state, word)) for word in selectors)
            position = np.where(lanes & 8, high, low) >> 4 * (lanes & 7)
        sources = row | position & 15
        moved = from_lanes(state, value, sources)
        valid = ALL if fetches_inactive else _is_active(state, sources)
        return zero_outside(valid, moved) if bound else choose(valid, moved, old)

    return step


@models(_PREFIX, "permlane64")
def swap_halves(site: OpSite) -> Step:
    sources = _lane_numbers(site) ^ 32
    return lambda value: from_lanes(site.state, value, sources)


@models(_PREFIX, "permlane16.swap permlane32.swap")
def swap_rows(site: OpSite) -> Step:
    """The odd rows of the first operand change places with the even rows of the second."""
    state, lanes = site.state, _lane_numbers(site)
    fetches_inactive = site.immediate(2) or state.target.has("gfx1250-insts")
    bound = site.immediate(3)
    row = 16 if "16" in site.name else 32
    is_odd, sources = lanes & row != 0, lanes ^ row

    def step(first: Held, second: Held, *_: Held) -> Held:
        valid = _is_active(state, sources)

        def received(own: Held, other: Held, receives: Array) -> Held:
            moved = from_lanes(state, other, sources)
            if fetches_inactive:  # LLVM keeps no value in the register of an idle lane
                why = "reads a lane that is not active"
                return choose(receives, state.unknown_where(site, moved, ~valid, why), own)
            moved = zero_outside(valid, moved)
            return choose(receives if bound else both(valid, receives), moved, own)

        return received(first, second, is_odd), received(second, first, ~is_odd)

    return step


@models(_PREFIX, "ballot")
def ballot(site: OpSite) -> Step:
    state, geometry = site.state, site.state.geometry

    def gathered(flags: Array) -> Array:
        bits = geometry.by_wave(both(state.mask, flags))[..., 0]
        return geometry.lanes_of(regrouped(bits, 1, site.type.width, 1))

    return partial(move, gathered)


@models(_PREFIX, "inverse.ballot")
def inverse_ballot(site: OpSite) -> Step:
    lanes = site.state.geometry.lanes
    return lambda bits: move(lambda x: x >> lanes & 1 == 1, from_first(site.state, bits))


@models(_PREFIX, "mbcnt.lo mbcnt.hi")
def count_lower_lanes(site: OpSite) -> Step:
    below = (1 << site.state.geometry.lanes.astype(np.uint64)) - 1
    below = (below >> 32 if site.name.endswith("hi") else below).astype(np.uint32)

    def step(bits: Held, start: Held) -> Held:
        mine = move(lambda x: x & below, bits)
        return compute(lambda x, y: y + np.bitwise_count(x), mine, start)

    return step


_WAVE_REDUCTIONS = {
    "add": np.add, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
    "umin": np.minimum, "umax": np.maximum, "min": np.minimum, "max": np.maximum,
}  # fmt: skip


@models(_PREFIX + "wave.reduce.", " ".join(_WAVE_REDUCTIONS))
def wave_reduce(site: OpSite) -> Step:
    state, geometry = site.state, site.state.geometry
    name = site.name.rpartition(".")[2]
    bias = (name in ("min", "max")) << site.type.width - 1  # orders signed values as unsigned
    neutral = (1 << site.type.width) - 1 if name in ("and", "umin", "min") else 0

    def over_wave(ufunc: np.ufunc, x: Array, other: int) -> Array:
        waves = geometry.by_wave(np.where(state.mask, x, other))
        return geometry.lanes_of(ufunc.reduce(waves, 2, x.dtype))

    def step(value: Held, *_: Held) -> Held:
        total = over_wave(_WAVE_REDUCTIONS[name], data_of(value) ^ bias, neutral) ^ bias
        if type(value) is np.ndarray:
            return total
        return with_unknown(total, over_wave(np.bitwise_or, value.unknown, 0), [value])

    return step
