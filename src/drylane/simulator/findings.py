"""What a run reports."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from drylane.diagnostics import Diagnostic, listed
from drylane.ir.core import Operation

if TYPE_CHECKING:
    from drylane.simulator.regions import Region
    from drylane.simulator.values import Array

_LISTED_LINES = 5


@dataclass(frozen=True)
class Finding:
    """One fault, however often it happened. The details are those of the first time.

    `kind` is race, out-of-bounds, uninitialized, descriptor or divergent-barrier. `lanes` are
    positions in the workgroup, x fastest. `offset` counts bytes from the start of `buffer`.
    """

    kind: str
    lines: tuple[int, ...]
    message: str
    workgroup: tuple[int, int, int]
    lanes: tuple[int, ...]
    buffer: str | None = None
    offset: int | None = None
    _shown: tuple[tuple[int, str], ...] = field(default=(), repr=False, compare=False)

    def __str__(self) -> str:
        shown = dict(self._shown)
        more = [line for line in self.lines if line not in shown]
        return "\n".join([*shown.values(), *[f"note: and on {spell_lines(more)}"] * bool(more)])


@dataclass(frozen=True)
class Report:
    """`notes` says what was approximated or is disputed, and `output` is what printf wrote."""

    findings: list[Finding]
    notes: list[str]
    output: str

    def __str__(self) -> str:
        lines = [*map(str, self.findings), *(f"note: {note}" for note in self.notes)]
        return "\n".join(lines) or "no findings"


class Origin(NamedTuple):
    """A load of memory that was never written: where each lane read, and which lanes it hit."""

    region: Region
    offsets: Array
    lanes: Array


class Journal:
    """Collects findings and notes. Findings of one kind and buffer that share a line are one."""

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
        alike = [f for f in self.findings if (f.kind, f.buffer) == (kind, buffer)]
        if same := [finding for finding in alike if set(lines).intersection(finding.lines)]:
            every = sorted({*lines, *(line for finding in same for line in finding.lines)})
            self.findings[self.findings.index(same[0])] = replace(same[0], lines=tuple(every))
            self.findings = [finding for finding in self.findings if finding not in same[1:]]
            return
        others = {op.loc.line: op.loc for op in ops[1:] if op.loc.line != ops[0].loc.line}
        shown = [Diagnostic(message, ops[0].loc, severity=kind)]
        shown += [Diagnostic("and here", loc, severity="note") for loc in others.values()]
        text = tuple((diagnostic.line, str(diagnostic)) for diagnostic in shown)
        self.findings.append(
            Finding(kind, lines, message, workgroup, tuple(lanes), buffer, offset, text)
        )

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


def spell_lines(numbers: Iterable[int]) -> str:
    lines = list(map(str, numbers))
    if len(lines) > _LISTED_LINES + 1:
        lines[_LISTED_LINES:] = [f"{len(lines) - _LISTED_LINES} more"]
    return f"line{'s' * (len(lines) > 1)} {listed(lines)}"


def spell_lanes(lanes: Sequence[int]) -> str:
    """`lane 3`, or `lanes 0-3, 8 and 10`."""
    runs: list[list[int]] = []
    for lane in lanes:
        if runs and runs[-1][1] == lane - 1:
            runs[-1][1] = lane
        else:
            runs.append([lane, lane])
    spelled = [f"{low}-{high}" if high > low else str(low) for low, high in runs]
    if len(runs) > 4:
        spelled[3:] = [f"{sum(high - low + 1 for low, high in runs[3:])} more"]
    return f"lane{'s' * (len(lanes) > 1)} {listed(spelled)}"
