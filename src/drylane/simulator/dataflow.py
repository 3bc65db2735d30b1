"""What can be told about a kernel's use of memory before it runs."""

from __future__ import annotations

from collections.abc import Iterable

from drylane.dialects.llvm_types import LDS, PRIVATE, PointerType
from drylane.ir.core import Value
from drylane.simulator.code import Code, Function
from drylane.simulator.flow import Loop, enclosing
from drylane.simulator.sites import Site


class Dataflow:
    """`written` has every value that a written address or a stored value may come from, so an
    argument outside it needs no check for races. `polling` has the loops that may be waiting for
    another wave, and `retries` is whether any repeats a compare-and-swap until it wins.
    """

    def __init__(self, code: Code, accesses: list[Site]) -> None:
        self._sources: dict[Value, list[Value]] = {}
        self._conditions: list[Value] = []
        for function in code.functions:
            self._link(function)
        for site in accesses:  # what is loaded does not come from its address
            self._sources.update((result, []) for result in site.op.results)
        self.written = self._origins(value for site in accesses for value in site.written)
        updates = [site for site in accesses if site.expected and self._is_guess(site.expected)]
        self.retries = bool(updates)
        self._mark_first_guesses(updates, accesses)
        self._mark_acquires(updates, accesses)
        self.polling = _polling_loops(code)

    def _link(self, function: Function) -> None:
        sources = self._sources
        for segment in function.segments:
            for site, _ in segment.sites:
                sources.update((result, list(site.operands)) for result in site.op.results)
            pairs = [zip(edge.received, edge.passed, strict=False) for edge in segment.edges]
            if callee := segment.callee:
                pairs.append(zip(callee.op.body.arguments, segment.exit_operands, strict=False))
                returns = [s for s in callee.segments if not s.edges]
                for result in segment.edges[0].received:
                    sources[result] = [value for s in returns for value in s.exit_operands]
            elif len(segment.edges) > 1:
                self._conditions += segment.exit_operands
            for pair in pairs:
                for received, passed in pair:
                    sources.setdefault(received, []).append(passed)

    def _origins(self, values: Iterable[Value]) -> set[Value]:
        found = set(values)
        pending = list(found)
        while pending:
            fresh = [value for value in self._sources.get(pending.pop(), ()) if value not in found]
            found.update(fresh)
            pending += fresh
        return found

    def _is_guess(self, expected: Value) -> bool:
        """A lock expects a value of its own choosing; an update expects what it last saw."""
        return any(self._sources.get(value) == [] and value.op and value.op.operands
                   for value in self._origins([expected]))  # fmt: skip

    def _mark_first_guesses(self, updates: list[Site], accesses: list[Site]) -> None:
        """A plain load that seeds a compare-and-swap on the same place may be stale at no cost."""
        loads = {site.op.results[0]: site for site in accesses if site.op.results}
        for update in updates:
            assert update.expected
            for value in self._origins([update.expected]) & loads.keys():
                if not loads[value].written and _place(loads[value]) == _place(update):
                    loads[value].is_atomic = True

    def _mark_acquires(self, updates: list[Site], accesses: list[Site]) -> None:
        """An atomic orders what follows only if the wave acts on what it read.

        A counter that every wave bumps would otherwise hide a race in one order of the waves.
        """
        shared = [value for site in accesses if _is_local_store(site) for value in site.written[1:]]
        deciding = self._origins([*self._conditions, *shared])
        for site in accesses:
            if site.polls and site.is_atomic and site.op.results and site not in updates:
                is_explicit = not site.written and site.op.props.get("ordering") in _ACQUIRING
                is_seed = bool(site.op.annotations.get("atomic"))
                site.acquires = is_explicit or (site.op.results[0] in deciding and not is_seed)


_ACQUIRING = ("acquire", "seq_cst")


def _place(site: Site) -> list[Value]:
    """The pointer, or the descriptor and the offset."""
    if site.written:
        return site.operands[site.operands.index(site.written[0]) :][: 1 + _is_buffer(site)]
    return site.operands[: 1 + _is_buffer(site)]


def _is_buffer(site: Site) -> bool:
    return ".buffer." in site.name


def _is_local_store(site: Site) -> bool:
    type = site.written[0].type if site.written and not site.is_atomic else None
    return isinstance(type, PointerType) and type.space in (LDS, PRIVATE)


def _polling_loops(code: Code) -> set[Loop]:
    loops: set[Loop] = set()
    functions: set[Function] = set()
    count = -1
    while count < len(functions):
        count = len(functions)
        for function in code.functions:
            for segment in function.segments:
                reads = any(site.polls and site.op.results for site, _ in segment.sites)
                if reads or segment.callee in functions:
                    functions.add(function)
                    loops.update(enclosing(segment.loop))
    return loops
