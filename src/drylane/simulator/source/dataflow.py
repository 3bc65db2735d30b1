"""What can be told about a kernel's use of memory before it runs."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import dropwhile

from drylane.dialects.llvm_types import LDS, PRIVATE, PointerType
from drylane.ir.core import Value
from drylane.simulator.source.code import Code
from drylane.simulator.source.loops import Loop, enclosing
from drylane.simulator.source.ops.constants import CONSTANTS
from drylane.simulator.source.segments import Function, Segment
from drylane.simulator.source.sites import OpSite


class Dataflow:
    """Also settles which sites count as atomic, and which of those a wave acts on.

    written    Every value that a written address or a stored value may come from. An argument
               that is not among them needs no check for races.
    invariant  The same for the addresses of the loads that promise to be invariant.
    polling    The loops that may be waiting for another wave.
    retries    Whether a compare-and-swap is repeated until it wins, as in an emulated atomic.
    splits     Whether memory may be touched between a barrier's signal and its wait.
    """

    def __init__(self, code: Code) -> None:
        segments = [segment for function in code.functions for segment in function.segments]
        self._sites = [site for each in segments for site, _ in each.sites]
        accesses = [site for site in self._sites if site.accesses_memory]
        self._sources: dict[Value, list[Value]] = {}
        """What each value is computed from."""
        self._conditions: list[tuple[Value, Loop | None]] = []
        """Of the branches, each with its loop."""
        self._loop_of: dict[OpSite, Loop | None] = {}
        """For each compare-and-swap."""
        for function in code.functions:
            self._link(function)
        self._loads = {site.op.result: site for site in accesses if site.op.results}
        self._sources.update((value, []) for value in self._loads)  # a load is not from its address
        self.written = self._origins(value for site in accesses for value in site.written)
        self.invariant = self._origins(site.operands[0] for site in accesses if site.is_invariant)
        guesses = {site: found for site in accesses if (found := self._guesses(site))}
        self.retries = bool(guesses)
        updates = []
        for site, loads in guesses.items():
            for load in loads:  # a first guess may be stale at no cost, so its load is no race
                load.is_atomic = True
            if not any(load.may_poll for load in loads if load is not site):  # a lock would poll
                updates.append(site)
        self._check_allocas(segments, accesses)
        self.splits = any(map(_splits, segments))
        self.polling = _polling_loops(code, self._watchers(updates, accesses))

    def stores_only_approximations(self, pointers: list[Value], arguments: Iterable[Value]) -> bool:
        """Through these of the pointer `arguments`, constants and atomics aside."""
        users: dict[Value, list[Value]] = {}
        for value, sources in self._sources.items():
            for source in sources:
                users.setdefault(source, []).append(value)
        seeds = [
            result
            for site in self._sites
            if site.is_approximate or site.sums_floats or site.may_be_rewritten
            for result in site.op.results
        ]
        if seeds:  # they may pass through LDS and private memory
            outside = _closure(arguments, users)
            seeds += [v for v, site in self._loads.items() if outside.isdisjoint(site.operands[:1])]
        approximate, reached = _closure(seeds, users), _closure(pointers, users)
        return all(
            value in approximate or (value.op and value.op.name in CONSTANTS)
            for site in self._sites
            if site.written and site.written[0] in reached and not site.is_atomic
            for value in site.written[-1:]
        )

    def _link(self, function: Function) -> None:
        """Enter the sources of its values, through block arguments and calls too."""
        sources = self._sources
        for segment in function.segments:
            for site, _ in segment.sites:
                sources.update((result, site.operands) for result in site.op.results)
                if site.expected:
                    self._loop_of[site] = segment.loop
            pairs = [zip(edge.received, edge.passed, strict=False) for edge in segment.edges]
            if callee := segment.callee:
                pairs.append(zip(callee.op.body.arguments, segment.exit_operands, strict=False))
                returns = [s for s in callee.segments if not s.edges]
                for result in segment.edges[0].received:
                    sources[result] = [value for s in returns for value in s.exit_operands]
            elif len(segment.edges) > 1:
                self._conditions.append((segment.exit_operands[0], segment.loop))
            for pair in pairs:
                for received, passed in pair:
                    sources.setdefault(received, []).append(passed)

    def _origins(self, values: Iterable[Value]) -> set[Value]:
        """The values, and all that they are computed from."""
        return _closure(values, self._sources)

    def _check_allocas(self, segments: list[Segment], accesses: list[OpSite]) -> None:
        """An alloca gets the same memory at each turn, so no pointer to it may outlive the turn."""
        for segment in segments:
            allocas = [site for site, _ in segment.sites if site.name == "llvm.alloca"]
            if allocas and segment.loop:
                kept = [
                    value for loop in enclosing(segment.loop) for value in loop.header.arguments
                ]
                kept += [value for site in accesses for value in site.written[1:]]
                lasting = self._origins(kept)
                for site in allocas:
                    if site.op.result in lasting:
                        raise site.unmodelled("in a loop, where a later turn may use its memory")

    def _guesses(self, site: OpSite) -> list[OpSite]:
        """For a compare-and-swap in a loop: the reads of its place that say what it expects."""
        if not site.expected or not self._loop_of[site]:
            return []
        loads = [self._loads[v] for v in self._origins([site.expected]) if v in self._loads]
        return [load for load in loads if _place(load) == _place(site)]

    def _watchers(self, updates: list[OpSite], accesses: list[OpSite]) -> set[OpSite]:
        """The atomic and volatile reads that a wave acts on. Only such an atomic orders accesses.

        A counter that every wave bumps would otherwise hide a race in one order of the waves.
        The branch by which one of `updates`, the emulated atomics, tries again does not count.
        """
        retry_loops = {self._loop_of[site] for site in updates}
        shared = [value for site in accesses if _is_local_store(site) for value in site.written[1:]]
        decisions = [value for value, loop in self._conditions if loop not in retry_loops]
        deciding = self._origins([*decisions, *shared])
        watchers = set()
        for value, site in self._loads.items():
            is_explicit = site.acquires and not site.written
            if is_explicit or (site.may_poll and value in deciding):
                site.is_acted_on = site.is_atomic
                watchers.add(site)
        return watchers


def _closure(values: Iterable[Value], edges: dict[Value, list[Value]]) -> set[Value]:
    found = set(values)
    pending = list(found)
    while pending:
        fresh = [value for value in edges.get(pending.pop(), ()) if value not in found]
        found.update(fresh)
        pending += fresh
    return found


def _place(site: OpSite) -> list[Value]:
    """The pointer, or the descriptor and the offset."""
    first = site.operands.index(site.written[0]) if site.written else 0
    return site.operands[first : first + 1 + (".buffer." in site.name)]


def _is_local_store(site: OpSite) -> bool:
    type = site.written[0].type if site.written and not site.is_atomic else None
    return isinstance(type, PointerType) and type.space in (LDS, PRIVATE)


def _splits(segment: Segment) -> bool:
    """Whether it signals a barrier, and then touches memory or does not end in the wait."""
    sites = [site for site, _ in segment.sites]
    after = list(dropwhile(lambda site: ".barrier.signal" not in site.name, sites))
    return bool(after) and (not after[-1].may_block or any(site.accesses_memory for site in after))


def _polling_loops(code: Code, watchers: set[OpSite]) -> set[Loop]:
    """The loops around a watcher, or around a call that may lead to one."""
    loops: set[Loop] = set()
    watching: set[Function] = set()
    changed = bool(watchers)
    while changed:
        before = len(watching)
        for function in code.functions:
            for segment in function.segments:
                if segment.callee in watching or any(s in watchers for s, _ in segment.sites):
                    watching.add(function)
                    loops.update(enclosing(segment.loop))
        changed = len(watching) > before
    return loops
