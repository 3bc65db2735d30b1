"""What a run wrote, and how much of that the source fixes: for a comparison with machine code.

A traced run takes whatever the compiler or the chip may choose as unknown, and follows it as it
does uninitialised bits, through global memory too. Its findings only say that it is inconclusive.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from drylane.dialects.llvm_types import LDS, PRIVATE, PointerType
from drylane.ir.core import Value
from drylane.simulator.checks.accesses import ATOMIC_WRITE, WRITE, Access, AccessSite, cell_indices
from drylane.simulator.checks.exchanges import Exchanges
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array, Span, overlapping
from drylane.simulator.host.bits import as_bits
from drylane.simulator.host.masks import ALL, active_entries, for_pieces
from drylane.simulator.source.memory import Memory
from drylane.simulator.source.regions import Region
from drylane.simulator.source.sites import OpSite, Step
from drylane.simulator.source.values import Held, data_of

_COMMUTING = {
    "add": "sum", "sub": "sum", "and": "bits", "or": "bits",
    **{name: name for name in ("xor", "max", "min", "umax", "umin", "fmax", "fmin")},
}  # fmt: skip
"""Atomics of one family leave the same value in any order. `bits` is a store of part of a byte."""
_LOOSE = ("llvm.fmuladd", "llvm.ptrtoint")
"""One may or may not be fused, and the other gives an address."""
_CONVERSION = "amdgcn.cvt."
_FENCES = ("llvm.fence", "llvm.amdgcn.s.barrier.signal")


class Written:
    """For each byte of an argument's `Span`."""

    def __init__(self, sites: Sequence[AccessSite], writers: Array, loose: Array) -> None:
        self._sites = sites
        self.writers = writers
        """1 + the number of the site that wrote it last, or 0."""
        self.loose = loose
        """The bits that the source does not fix."""

    def site_at(self, offset: int) -> Site | None:
        return self._sites[self.writers[offset] - 1] if self.writers[offset] else None


class Trace:
    """`written` is by the labels of the arguments. `exchanges` gets the races within waves."""

    def __init__(self, memory: Memory, regions: dict[Span, Region], exchanges: Journal) -> None:
        self._memory = memory
        memory.state.is_traced = True
        self.written: dict[str, Written] = {}
        self._exchanges = Exchanges(memory.state.order, memory.sites, exchanges)
        variables = [r for r in memory.state.globals.values() if r.data is not None]
        for region in variables:
            region.unknown = np.zeros(region.size, np.uint8)
        for cluster in overlapping(regions):
            starts = [span.address - cluster[0].address for span in cluster]
            size = max(start + span.size for start, span in zip(starts, cluster, strict=True))
            writers, loose = np.zeros(size, np.int32), np.zeros(size, np.uint8)
            for start, span in zip(starts, cluster, strict=True):
                own, region = slice(start, start + span.size), regions[span]
                region.unknown = loose[own]
                self.written[region.label] = Written(memory.sites, writers[own], loose[own])
        memory.observers += [self._record, self._exchanges]

    @property
    def is_conclusive(self) -> bool:
        """Not if a branch or an address was not fixed, or if the run has a fault."""
        return not self._memory.state.journal.report().findings

    def _record(self, access: Access) -> None:
        written = self.written.get(access.buffer.label)
        if written and access.kind in (WRITE, ATOMIC_WRITE):
            places = cell_indices(access.offsets, access.size, 1)
            (places,) = active_entries(for_pieces(access.mask, access.size), places)
            if family := _COMMUTING.get(access.site.update):
                others = [0] + [
                    s.is_atomic and _COMMUTING.get(s.update) != family for s in self._memory.sites
                ]
                written.loose[places[np.array(others, bool)[written.writers[places]]]] = 0xFF
            written.writers[places] = access.site.number + 1

    def traced(self, site: OpSite, step: Step) -> Step:
        """`step`, with all that the source leaves open marked as unknown."""
        state, name = site.state, site.name
        if name == "llvm.freeze":
            return lambda value: value
        if site.is_atomic and site.written and site.update not in _COMMUTING:
            step = _storing_unknown(site, step, site.written[1])
        elif name == "llvm.store" and isinstance(site.operands[0].type.element, PointerType):
            step = (
                step
                if site.space(1) in (LDS, PRIVATE)
                else _storing_unknown(site, step, site.operands[0])
            )
        is_fence = name in _FENCES or site.may_block or site.acquires or site.releases
        is_loose = site.is_approximate or site.is_atomic or name in _LOOSE
        is_loose |= bool(site.op.props.get("fastmathFlags"))

        def marking(*values: Held) -> Held:
            result = step(*values)
            if is_fence:
                self._exchanges.fence(state.mask)
            if not site.op.results:
                return None
            is_all = is_loose or is_fence
            return state.unknown_where(
                site, result, ALL if is_all else _loose_floats(name, result, values)
            )

        makes_nans = site.is_float_arithmetic or _CONVERSION in name
        return marking if is_fence or is_loose or makes_nans else step


def _storing_unknown(site: OpSite, step: Step, stored: Value) -> Step:
    position = 2 if site.name == "llvm.cmpxchg" else site.operands.index(stored)

    def storing(*values: Held) -> Held:
        unknown = site.state.unknown_where(site, values[position], ALL)
        return step(*values[:position], unknown, *values[position + 1 :])

    return storing


def _loose_floats(name: str, result: Held, operands: Sequence[Held]) -> Array:
    """The bits of a NaN are the chip's choice, and so is the lesser of two zeros."""
    data = data_of(result)
    if _CONVERSION in name:  # small floats are packed in integers
        nans = [(x != x).any(-1, keepdims=True) for x in map(data_of, operands)]
        return reduce(or_, nans, data != data)
    if name not in ("llvm.minnum", "llvm.maxnum"):
        return data != data
    a, b = map(data_of, operands)
    return (data != data) | ((a == b) & (as_bits(a) != as_bits(b)))
