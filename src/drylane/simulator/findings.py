"""What a run reports, and how its messages spell lines and lanes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from drylane.support.diagnostics import listed, printable

_LISTED_LINES = 5
_LISTED_RUNS = 3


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
    """The lines that `str` quotes, each with its diagnostic."""

    def __str__(self) -> str:
        shown = dict(self._shown)
        more = [line for line in self.lines if line not in shown]
        rest = [f"note: and on {spell_lines(more)}"] if more else []
        return "\n".join([*shown.values(), *rest])


@dataclass(frozen=True)
class Report:
    """`notes` says what was approximated or is disputed, and `output` is what printf wrote."""

    findings: list[Finding]
    notes: list[str]
    output: str

    def __str__(self) -> str:
        lines = [*map(str, self.findings), *(printable(f"note: {note}") for note in self.notes)]
        return "\n".join(lines) or "no findings"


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
    if len(runs) > _LISTED_RUNS + 1:
        more = sum(high - low + 1 for low, high in runs[_LISTED_RUNS:])
        spelled[_LISTED_RUNS:] = [f"{more} more"]
    return f"lane{'s' * (len(lanes) > 1)} {listed(spelled)}"
