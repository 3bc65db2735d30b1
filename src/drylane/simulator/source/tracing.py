"""What a run wrote, and how much of that the source fixes: for a comparison with machine code.

A traced run takes whatever the compiler or the chip may choose as unknown, and follows it as it
does uninitialised bits, through global memory too. Its findings only say that it is inconclusive.
With `noise`, roundings and the bits of NaNs are changed instead.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from drylane.dialects.llvm_types import LDS, PRIVATE, PointerType
from drylane.simulator.checks.accesses import (
    ATOMIC_WRITE,
    WRITE,
    Access,
    AccessSite,
    Buffer,
    cell_indices,
)
from drylane.simulator.checks.exchanges import Exchanges
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array, Span, overlapping
from drylane.simulator.host.bits import as_bits
from drylane.simulator.host.masks import ALL, active_entries, for_pieces
from drylane.simulator.source.memory import Memory
from drylane.simulator.source.noise import Noise
from drylane.simulator.source.regions import Region
from drylane.simulator.source.sites import OpSite, Step
from drylane.simulator.source.values import Held, data_of

_COMMUTING = {
    "add": "sum", "sub": "sum", "and": "bits", "or": "bits",
    **{name: name for name in ("xor", "max", "min", "umax", "umin", "fmax", "fmin")},
}  # fmt: skip
"""Atomics of one family leave the same value in any order. `bits` is a store of part of a byte."""
_FLOAT_SUMS = ("fadd", "fsub")
_ADDRESS = "llvm.ptrtoint"
_CONVERSION = "amdgcn.cvt."
_FENCES = ("llvm.fence", "llvm.amdgcn.s.barrier.signal")


class Trial(NamedTuple):
    """`suspects` gets the races within waves, and the divisions by zero."""

    suspects: Journal
    noise: Noise | None = None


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
    """`written` is by the labels of the arguments."""

    def __init__(self, memory: Memory, regions: dict[Span, Region], trial: Trial) -> None:
        self._memory, self._noise = memory, trial.noise
        memory.state.suspects = trial.suspects
        self._families: dict[Buffer, set[str | None]] = {}
        """Of the atomics on each buffer that is no argument."""
        self._shaken_sums: set[AccessSite] = set()
        self.written: dict[str, Written] = {}
        self._exchanges = Exchanges(memory.state.order, memory.sites, trial.suspects)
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
        is_mixed = any(len(families - {None}) > 1 for families in self._families.values())
        return not is_mixed and not self._memory.state.journal.report().findings

    def _family(self, site: AccessSite) -> str | None:
        return "float sum" if site in self._shaken_sums else _COMMUTING.get(site.update)

    def _record(self, access: Access) -> None:
        written = self.written.get(access.buffer.label)
        if written and access.kind in (WRITE, ATOMIC_WRITE):
            places = cell_indices(access.offsets, access.size, 1)
            (places,) = active_entries(for_pieces(access.mask, access.size), places)
            if family := self._family(access.site):
                others = [0] + [
                    s.is_atomic and self._family(s) != family for s in self._memory.sites
                ]
                written.loose[places[np.array(others, bool)[written.writers[places]]]] = 0xFF
            written.writers[places] = access.site.number + 1
        elif access.kind == ATOMIC_WRITE:
            self._families.setdefault(access.buffer, set()).add(self._family(access.site))

    def traced(self, site: OpSite, step: Step) -> Step:
        """`step`, with all that the source leaves open marked as unknown."""
        state, name, noise = site.state, site.name, self._noise
        if name == "llvm.freeze":
            return lambda value: value
        step = self._with_open_stores(site, step)
        is_fence = name in _FENCES or site.may_block or site.acquires or site.releases
        is_loose = site.is_approximate or site.may_be_rewritten
        if not (is_fence or is_loose or site.is_atomic or site.sums_floats or _is_open(site)):
            return step
        if noise and site.sums_floats:
            site.errors = noise.source()
        elif noise and is_loose and _only_rounds(site):
            step, is_loose = noise.shaking(site, step), False
        is_loose |= is_fence or site.is_atomic or name == _ADDRESS

        def marking(*values: Held) -> Held:
            result = step(*values)
            if is_fence:
                self._exchanges.fence(state.mask)
            if not site.op.results:
                return None
            if is_loose or type(result) is tuple:
                return state.unknown_where(site, result, ALL)
            result = state.unknown_where(site, result, _loose_floats(name, result, values, noise))
            return noise.with_other_nans(result) if noise else result

        return marking

    def _with_open_stores(self, site: OpSite, step: Step) -> Step:
        """Some atomics leave what their order decides, and a pointer is not the chip's."""
        change: Step = partial(site.state.unknown_where, site, where=ALL)
        if self._noise and site.update in _FLOAT_SUMS and site.written[1].type.width >= 32:
            self._shaken_sums.add(site)
            change = self._noise.shaker()
        elif site.is_atomic:
            if not site.written or site.update in _COMMUTING:
                return step
        elif not _stores_a_pointer(site):
            return step
        at = 2 if site.name == "llvm.cmpxchg" else site.operands.index(site.written[1])
        return lambda *values: step(*values[:at], change(values[at]), *values[at + 1 :])


def _is_open(site: OpSite) -> bool:
    """Whether it may make a NaN or an address."""
    return site.is_float_arithmetic or _CONVERSION in site.name or site.name == _ADDRESS


def _stores_a_pointer(site: OpSite) -> bool:
    is_pointer = site.name == "llvm.store" and isinstance(site.written[1].type.element, PointerType)
    return is_pointer and site.space(1) not in (LDS, PRIVATE)


def _only_rounds(site: OpSite) -> bool:
    """Whether it is arithmetic on floats, and no guess at what an instruction does."""
    is_arithmetic = not site.accesses_memory and _CONVERSION not in site.name
    return is_arithmetic and any(value.type.element.is_float for value in site.operands)


def _loose_floats(name: str, result: Held, operands: Sequence[Held], noise: Noise | None) -> Array:
    """The bits of a NaN are the chip's choice, and so is the lesser of two zeros."""
    data = data_of(result)
    if _CONVERSION in name:  # small floats are packed in integers
        nans = [(x != x).any(-1, keepdims=True) for x in map(data_of, operands)]
        return reduce(or_, nans, data != data)
    loose = ~ALL if noise else data != data
    if name not in ("llvm.minnum", "llvm.maxnum"):
        return loose
    a, b = map(data_of, operands)
    return loose | ((a == b) & (as_bits(a) != as_bits(b)))
