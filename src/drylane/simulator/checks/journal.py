"""Collects what a run finds, and folds the repeats."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from drylane.simulator.checks.findings import Culprits, Finding, Report, lines_of, spell_sites
from drylane.simulator.checks.sites import Site
from drylane.support.diagnostics import Diagnostic, DrylaneError


class NotModelled(DrylaneError):
    """One simulator lacks something, so the other may have to run alone."""


class Journal:
    """Also notes and printed text. Findings of one kind and buffer that share a line are one."""

    def __init__(self) -> None:
        self.output: list[str] = []
        self._entries: list[tuple[Finding, set[object]]] = []
        """Each with the places of its sites."""
        self._met: set[tuple[str, str | None, frozenset[object]]] = set()
        self._notes: dict[str, set[Site]] = {}

    def has(self, kind: str, sites: Iterable[Site], buffer: str | None = None) -> bool:
        return (kind, buffer, frozenset(site.place for site in sites)) in self._met

    def add(
        self,
        kind: str,
        sites: Sequence[Site],
        message: str,
        who: Culprits,
        buffer: str | None = None,
        offset: int | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        """The fault shows at `sites[0]`, and the others have a part in it."""
        if self.has(kind, sites, buffer):
            return
        site, places = sites[0], {site.place: site for site in sites}
        self._met.add((kind, buffer, frozenset(places)))
        shown = [_shown(site, kind, message, notes)]
        shown += [_shown(other, "note", "and here") for other in [*places.values()][1:]]
        details = who.workgroup, tuple(who.lanes), buffer, offset, site.instruction, site.address
        self._fold(Finding(kind, lines_of(sites), message, *details, tuple(shown)), set(places))

    def _fold(self, new: Finding, places: set[object]) -> None:
        """Findings that share a place with it become one, with the details of the first."""
        self._entries.append((new, places))
        related = [
            i
            for i, (finding, known) in enumerate(self._entries)
            if (finding.kind, finding.buffer) == (new.kind, new.buffer) and known & places
        ]
        first, known = self._entries[related[0]]
        for i in related[:0:-1]:
            other, more = self._entries.pop(i)
            first, known = (
                replace(first, lines=tuple(sorted({*first.lines, *other.lines}))),
                known | more,
            )
        self._entries[related[0]] = first, known

    def note(self, site: Site, text: str) -> None:
        self._notes.setdefault(text, set()).add(site)

    def explain(self, error: DrylaneError) -> None:
        """Give the error that ends a run what was found before it."""
        error.diagnostics[0].notes += tuple(
            f"before that, {f.kind}{f' on line {f.lines[-1]}' if f.lines else ''}: {f.message}"
            for f, _ in self._entries
        )

    def report(self) -> Report:
        notes = [f"{text} ({spell_sites(sites)})" for text, sites in self._notes.items()]
        # A read that races may have come first only in this run's order of the waves.
        racing = {(f.buffer, p) for f, places in self._entries if f.kind == "race" for p in places}
        findings = [
            f
            for f, places in self._entries
            if f.kind != "uninitialized" or racing.isdisjoint((f.buffer, p) for p in places)
        ]
        return Report(findings, notes, "".join(self.output))


def _shown(site: Site, kind: str, message: str, notes: Iterable[str] = ()) -> Diagnostic:
    notes = [*(f"in a macro that is used at {use}" for use in site.used_at), *notes]
    if site.instruction:
        notes = [f"at address {site.address or 0:#x}: {site.instruction}", *notes]
    return Diagnostic(message, site.location, notes, kind)
