"""Collects what a run finds, and folds the repeats."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from drylane.ir.core import Operation
from drylane.simulator.findings import Finding, Report, spell_lines
from drylane.support.diagnostics import Diagnostic


class Journal:
    """Also notes and printed text. Findings of one kind and buffer that share a line are one."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.output: list[str] = []
        self._met: set[tuple[str, tuple[int, ...]]] = set()
        self._notes: dict[str, set[Operation]] = {}

    def has(self, kind: str, ops: Iterable[Operation]) -> bool:
        return (kind, lines_of(ops)) in self._met

    def add(
        self,
        kind: str,
        ops: Sequence[Operation],
        message: str,
        workgroup: tuple[int, int, int],
        lanes: Iterable[int],
        buffer: str | None = None,
        offset: int | None = None,
    ) -> None:
        """The fault shows at `ops[0]`, and the others have a part in it."""
        if self.has(kind, ops):
            return
        lines = lines_of(ops)
        self._met.add((kind, lines))
        if self._fold(kind, buffer, set(lines)):
            return
        others = {op.loc.line: op.loc for op in ops[1:] if op.loc.line != ops[0].loc.line}
        shown = [Diagnostic(message, ops[0].loc, severity=kind)]
        shown += [Diagnostic("and here", loc, severity="note") for loc in others.values()]
        text = tuple((diagnostic.line, str(diagnostic)) for diagnostic in shown)
        self.findings.append(
            Finding(kind, lines, message, workgroup, tuple(lanes), buffer, offset, text)
        )

    def _fold(self, kind: str, buffer: str | None, lines: set[int]) -> bool:
        """Merge the lines and all findings that share one into the first of those, if any."""
        related = [
            finding
            for finding in self.findings
            if (finding.kind, finding.buffer) == (kind, buffer) and lines & set(finding.lines)
        ]
        if not related:
            return False
        first, *others = related
        merged = tuple(sorted(lines.union(*(finding.lines for finding in related))))
        self.findings[self.findings.index(first)] = replace(first, lines=merged)
        self.findings = [finding for finding in self.findings if finding not in others]
        return True

    def note(self, op: Operation, text: str) -> None:
        self._notes.setdefault(text, set()).add(op)

    def report(self) -> Report:
        notes = [f"{text} ({spell_lines(lines_of(ops))})" for text, ops in self._notes.items()]
        # A read that races may have come first only in this run's order of the waves.
        racing = {(f.buffer, line) for f in self.findings if f.kind == "race" for line in f.lines}
        findings = [
            f
            for f in self.findings
            if f.kind != "uninitialized" or racing.isdisjoint((f.buffer, n) for n in f.lines)
        ]
        return Report(findings, notes, "".join(self.output))


def lines_of(ops: Iterable[Operation]) -> tuple[int, ...]:
    return tuple(sorted({op.loc.line for op in ops}))
