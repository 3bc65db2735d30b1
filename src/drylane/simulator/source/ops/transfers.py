"""Loads that go straight to LDS, and loads that transpose."""

from __future__ import annotations

import numpy as np

from drylane.dialects.llvm_types import LDS
from drylane.simulator.checks.waits import ASYNC_COPIES, LOADS_TO_LDS
from drylane.simulator.host.arrays import Array
from drylane.simulator.source.addresses import MASKED_LDS
from drylane.simulator.source.encoding import from_bytes, recast, replaced, stored_size
from drylane.simulator.source.ops.buffers import BUFFER_PREFIX, BufferAccess
from drylane.simulator.source.ops.lanes import from_first
from drylane.simulator.source.ops.pointers import PointerAccess, advanced
from drylane.simulator.source.sites import OpSite, Step, models, models_matching
from drylane.simulator.source.values import Held, data_of, move

_PITCHES = {1: 4, 2: 4, 4: 4, 12: 16, 16: 16}
"""By the bytes that a lane loads: how far apart in LDS the lanes' pieces lie."""
_NOWHERE = (MASKED_LDS, 0xFFFFFFFF)
"""The chip drops an asynchronous load outside LDS, and kernels mask lanes with these addresses."""


def _offset(site: OpSite, position: int) -> int:
    """An instruction's offset, which is signed."""
    return (site.immediate(position) + (1 << 31)) % (1 << 32) - (1 << 31)


def _to_lds(site: OpSite, size: int, offset: int) -> Step:
    """Each wave writes one run, from the address that its first lane has."""
    state = site.state
    if size not in _PITCHES:
        raise site.unmodelled(f"of {size} bytes")
    places = state.geometry.lanes.astype(int) * _PITCHES[size] + offset

    def write(start: Held, octets: Held) -> None:
        if size < 4:
            octets = replaced(np.zeros((1, 1, 4), np.uint8), 0, octets)
        address = advanced(from_first(state, start), places)
        site.memory.store(site, LDS, address, octets, state.mask)

    return write


@models("llvm.amdgcn.", "load.to.lds global.load.lds")
def load_to_lds(site: OpSite) -> Step:
    site.declare_access(site.operands[1])
    size, offset, source = site.immediate(2), _offset(site, 3), PointerAccess(site, 0)
    write = _to_lds(site, size, offset)

    def step(pointer: Held, start: Held, *_: Held) -> None:
        write(start, source.load(advanced(pointer, offset), size, site.state.mask))

    return site.issuing(LOADS_TO_LDS, step)


@models_matching(BUFFER_PREFIX + r"buffer\.load\.lds")
def buffer_load_to_lds(site: OpSite, kind: str) -> Step:
    site.declare_access(site.operands[1])
    size, offset, buffer = site.immediate(2), _offset(site, -2), BufferAccess(site)
    write = _to_lds(site, size, offset)
    buffer.take_operands(0, kind == "struct", gap=2)

    def step(start: Held, _: Held, *where: Held) -> None:
        place = buffer.place(*where)
        place = place._replace(offset=advanced(place.offset, offset) & 0xFFFFFFFF)
        write(start, buffer.load(place, size, site.state.mask))

    return site.issuing(LOADS_TO_LDS, step)


@models_matching(r"llvm\.amdgcn\.global\.(load\.async\.to|store\.async\.from)\.lds\.b(8|32|64|128)")
def copy_async(site: OpSite, direction: str, bits: str) -> Step:
    loads, offset, state = direction.startswith("load"), _offset(site, 2), site.state
    site.operands = site.operands[:2] if loads else site.operands[1::-1]
    site.declare_access(site.operands[1])
    source, destination = PointerAccess(site, 0), PointerAccess(site, 1)

    def step(origin: Held, to: Held) -> None:
        mask = state.mask & ~np.isin(data_of(to), _NOWHERE) if loads else state.mask
        octets = source.load(advanced(origin, offset), int(bits) // 8, mask)
        destination.store(advanced(to, offset), octets, mask)

    return site.issuing(ASYNC_COPIES, step)


# The bits of an element, and how many lanes exchange with each other.
_TRANSPOSES = {
    "ds.read.tr16.b64": (16, 16),
    "ds.read.tr8.b64": (8, 16),
    "ds.read.tr6.b96": (6, 16),
    "ds.read.tr4.b64": (4, 16),
    "ds.load.tr16.b128": (16, 8),
    "ds.load.tr8.b64": (8, 8),
    "global.load.tr.b128": (16, 8),
    "global.load.tr.b64": (8, 8),
}


@models("llvm.amdgcn.", " ".join(_TRANSPOSES))
def load_transposed(site: OpSite) -> Step:
    """What a group of lanes loads, taken in order, is rows with one element for each of them."""
    site.declare_access()
    state, source, size = site.state, PointerAccess(site, 0), stored_size(site.type)
    bits, group = _TRANSPOSES[site.name.removeprefix("llvm.amdgcn.")]
    count, width = size * 8 // bits, state.geometry.width
    if size * 8 != int(site.name.rpartition(".b")[2]):
        raise site.unmodelled(f"giving {site.type}")
    if site.name.endswith("global.load.tr.b64") and not state.target.has("wmma-128b-insts"):
        raise site.unmodelled(f"on {state.target.chip.name}")
    lanes: Array | slice = slice(None)
    if site.name.endswith("ds.load.tr8.b64"):  # each group is two fours of lanes, eight apart
        lanes = np.arange(width).reshape(-1, 2, 2, 4).swapaxes(1, 2).ravel()

    def transposed(x: Array) -> Array:
        loaded = np.broadcast_to(x, (len(x), width, count))[:, lanes]
        rows = loaded.reshape(len(x), -1, count, group)
        return rows.swapaxes(2, 3).reshape(len(x), width, count)

    def step(pointer: Held) -> Held:
        elements = recast(source.load(pointer, size, state.mask), 8, bits, count)
        result = from_bytes(recast(move(transposed, elements), bits, 8, size), site.type)
        in_part = state.geometry.partial_waves(state.mask)
        return state.unknown_where(site, result, in_part, "transposes in only part of a wave")

    if site.name.endswith("tr16.b64"):
        return step
    text = f"the manuals do not give the whole layout of {site.name}; a plain transpose was assumed"
    return site.noting(text, step)
