"""Accesses in which each lane has its own elements or length: masked ones, and copies."""

from __future__ import annotations

import numpy as np

from drylane.ir.types import Type
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.masks import ALL, both
from drylane.simulator.source.encoding import from_bytes, to_bytes, zero
from drylane.simulator.source.ops.pointers import PointerAccess, advanced
from drylane.simulator.source.sites import OpSite, Step, models
from drylane.simulator.source.values import Held, choose, data_of, move, undefined

_LONGEST_COPY = 1 << 24
_COPY_CHUNK = 256


class _Masked:
    """Where the elements of a masked access lie, and which of them take part."""

    def __init__(self, site: OpSite, type: Type, pointer: int) -> None:
        self._site = site
        self.target = PointerAccess(site, pointer)
        self.type = type
        if self.type.width % 8:
            raise site.unmodelled(f"on elements of {self.type.width} bits")
        self._size = self.type.width // 8
        self._kind = site.name.removeprefix("llvm.masked.")

    def locate(self, pointer: Held, enabled: Held) -> tuple[Held, int, Array, Array]:
        """The pointers, the bytes at each, their mask, and the mask of the elements."""
        state, size = self._site.state, self._size
        enabled = state.require_defined(self._site, enabled, state.mask, "is used as a mask")
        if self._kind in ("gather", "scatter"):
            return pointer, size, both(state.mask, enabled), enabled
        if enabled.all():
            return pointer, size * self.type.count, state.mask, ALL
        if self._kind in ("load", "store"):
            first = enabled[..., :1]
            if (enabled == first).all():
                return pointer, size * self.type.count, both(state.mask, first), first
            positions = np.arange(self.type.count)
        else:  # expandload and compressstore leave no gaps
            positions = enabled.cumsum(2) - enabled
        return advanced(pointer, positions * size), size, both(state.mask, enabled), enabled


@models("llvm.masked.", "load gather expandload")
def masked_load(site: OpSite) -> Step:
    site.declare_access()
    masked, missing = _Masked(site, site.type, 0), zero(site.type)
    if site.state.sanitize:
        missing = undefined(missing, site)

    def step(pointer: Held, enabled: Held, otherwise: Held = missing) -> Held:
        pointer, size, mask, enabled = masked.locate(pointer, enabled)
        loaded = from_bytes(masked.target.load(pointer, size, mask), site.type)
        return choose(enabled, loaded, otherwise)

    return step


@models("llvm.masked.", "store scatter compressstore")
def masked_store(site: OpSite) -> Step:
    site.declare_access(site.operands[1], site.operands[0])
    masked = _Masked(site, site.operands[0].type, 1)

    def step(value: Held, pointer: Held, enabled: Held) -> None:
        pointer, _, mask, _ = masked.locate(pointer, enabled)
        masked.target.store(pointer, to_bytes(value, masked.type), mask)

    return step


@models("llvm.", "memcpy memmove memset memcpy.inline memset.inline")
def copy(site: OpSite) -> Step:
    """In chunks, so that a long one needs little memory. memmove reads all before it writes."""
    site.declare_access(site.operands[0])
    state, destination = site.state, PointerAccess(site, 0)
    source = None if "memset" in site.name else PointerAccess(site, 1)
    is_plain = site.operands[0].type is site.operands[1].type and site.operands[0].type.width <= 64
    may_overlap = "memcpy" in site.name and is_plain
    promises = (site.op.props.get("arg_attrs") or ())[: 1 + bool(source)]
    alignments = [getattr(each.entries.get("llvm.align"), "value", 1) for each in promises]
    site.alignment = min(*alignments, _COPY_CHUNK) if alignments else 1

    def step(to: Held, origin: Held, length: Held, *_: Held) -> None:
        length = state.require_defined(site, length, state.mask, "is the length of a copy")
        length = length.astype(np.uint64) * state.mask
        longest = int(length.max())
        if longest > _LONGEST_COPY:
            raise site.unmodelled(f"of {longest} bytes a lane")
        if may_overlap:
            a, b = data_of(to), data_of(origin)
            overlaps = (a != b) & (np.minimum(a - b, b - a) < length)
            state.report_broken(site, overlaps, "this memcpy's source and destination overlap")
        unit = 1 if (length % 4).any() else 4
        chunk = max(longest, 1) if "memmove" in site.name else _COPY_CHUNK
        for start in range(0, longest, chunk):
            offsets = np.arange(start, min(start + chunk, longest), unit).reshape(1, 1, -1)
            mask = offsets < length
            if source:
                octets = source.load(advanced(origin, offsets), unit, mask)
            else:
                octets = move(lambda x, n=offsets.size * unit: x.repeat(n, 2), origin)
            destination.store(advanced(to, offsets), octets, mask)

    return step
