"""The tensor data mover, which copies a tile between global memory and LDS for a whole wave."""

from __future__ import annotations

from math import prod

import numpy as np

from drylane.dialects.llvm_types import GLOBAL, LDS
from drylane.simulator.checks.waits import TENSOR_COPIES
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.masks import for_pieces
from drylane.simulator.source.ops.lanes import from_first
from drylane.simulator.source.sites import OpSite, Step, models_matching
from drylane.simulator.source.values import Held, choose
from drylane.target import tensor_descriptor as tdm

Fields = dict[str, Array]

_GROUPS = (tdm.ADDRESSES, tdm.SHAPE, tdm.FOURTH_DIMENSION, tdm.FIFTH_DIMENSION)
_RANK = 5
_PIECES = 32
"""The elements that each lane moves at a time, which bounds the size of the arrays."""
_LARGEST_TILE = 1 << 20
"""In elements. No LDS holds as many."""
_UNMODELLED = {
    "gather": "in gather mode",
    "iterate": "that iterates",
    "signal_barrier": "that signals a barrier",
    "workgroup_mask": "for several workgroups of a cluster",
}


@models_matching(r"llvm\.amdgcn\.tensor\.(load\.to|store\.from)\.lds(?:\.d2)?")
def copy_tile(site: OpSite, direction: str) -> Step:
    """The wave's lanes, idle ones too, take the elements in turn."""
    state, geometry = site.state, site.state.geometry
    site.operands = site.operands[:-1]  # without the cache policy
    site.declare_access(site.operands[0])
    move = _load if direction == "load.to" else _store

    def step(*groups: Held) -> None:
        fields = _fields(site, groups)
        waves = geometry.lanes_of(geometry.waves_in(state.mask)) & (fields["count"] != 0)
        for name, what in _UNMODELLED.items():
            if (waves & (fields[name] != 0)).any():
                raise site.unmodelled(what)
        extents = [fields["tile0"], *(np.maximum(fields[f"tile{i}"], 1) for i in range(1, _RANK))]
        counts = prod(extent.astype(float) for extent in extents) * waves
        if counts.max() > _LARGEST_TILE:
            raise site.op.error(f"has a tile of {counts.max():.0f} elements, which no LDS holds")
        for log2_bytes in np.unique(fields["log2_bytes"]).tolist():
            own_counts = counts * (fields["log2_bytes"] == log2_bytes)
            total = int(own_counts.max())
            for first in range(0, total, geometry.wave * _PIECES):
                starts = np.arange(
                    first, min(first + geometry.wave * _PIECES, total), geometry.wave
                )
                numbers = (geometry.lanes + starts).astype(np.uint64)
                move(site, fields, numbers, numbers < own_counts, 1 << log2_bytes)

    return site.issuing(TENSOR_COPIES, step)


def _fields(site: OpSite, groups: tuple[Held, ...]) -> Fields:
    """Of each wave's descriptor. A group that is left out is all zeros."""
    state, zeros = site.state, np.zeros((1, 1, 4), np.uint32)
    fields: Fields = {}
    for layout, group in zip(_GROUPS, (*groups, zeros, zeros), strict=False):
        held = from_first(state, group)
        data = state.require_defined(site, held, state.mask, "is used as a descriptor")
        words = np.split(data, data.shape[2], 2)
        fields |= {name: layout.extract(name, words) for name in layout.spans}
    return fields


def _in_tensor(fields: Fields, numbers: Array, size: int) -> tuple[Array, Array]:
    """The address of each element of the tile, and whether it lies inside the tensor."""
    rest, offsets = np.divmod(numbers, np.maximum(fields["tile0"], 1))
    inside = offsets < fields["size0"]
    for i in range(1, _RANK):
        if (extent := fields[f"tile{i}"]).any():  # 0 for a dimension that the tile lacks
            rest, index = np.divmod(rest, np.maximum(extent, 1))
            offsets = offsets + index * fields[f"stride{i - 1}"]
            inside = inside & ((index < fields[f"size{i}"]) | (extent == 0))
    return fields["global_address"] + offsets * size, inside


def _load(site: OpSite, fields: Fields, numbers: Array, mask: Array, size: int) -> None:
    """What lies outside the tensor is zero."""
    memory = site.memory
    address, inside = _in_tensor(fields, numbers, size)
    octets = memory.load(site, GLOBAL, address, size, mask & inside)
    zeros = np.zeros((1, 1, numbers.shape[2] * size), np.uint8)
    octets = choose(for_pieces(inside, size), octets, zeros)
    interval, gap = 8 << fields["pad_interval"], 4 * (fields["pad_amount"] + 1) * fields["pad"]
    places = fields["lds_address"] + numbers * size + numbers * size // interval * gap
    memory.store(site, LDS, places.astype(np.uint32), octets, mask)


def _store(site: OpSite, fields: Fields, numbers: Array, mask: Array, size: int) -> None:
    """Padding is ignored, and what lies outside the tensor is dropped."""
    memory = site.memory
    address, inside = _in_tensor(fields, numbers, size)
    places = (fields["lds_address"] + numbers * size).astype(np.uint32)
    octets = memory.load(site, LDS, places, size, mask & inside)
    memory.store(site, GLOBAL, address, octets, mask & inside)
