"""What a run reports, and how its messages spell lines and lanes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

import numpy as np

from drylane.simulator.checks.answers import Watch, Writer
from drylane.simulator.checks.sites import Site
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.geometry import Geometry, Triple
from drylane.simulator.host.masks import first_lane
from drylane.support.diagnostics import Diagnostic, listed, printable

_LISTED_LINES = 5
_LISTED_RUNS = 3


class Culprits(NamedTuple):
    """The lanes of one workgroup that are at fault. `first` picks one of them out of an array."""

    workgroup: Triple
    lanes: list[int]
    first: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{spell_lanes(self.lanes)} of workgroup {self.workgroup}"

    @classmethod
    def among(cls, mask: Array, geometry: Geometry, first_group: int) -> Culprits:
        """The lanes of the mask in the first workgroup that has any."""
        first = first_lane(mask)
        threads = np.broadcast_to(mask[first[0]].any(-1), geometry.width)[: prod(geometry.block)]
        workgroup = geometry.group_id(first_group + first[0])
        return cls(workgroup, np.flatnonzero(threads).tolist(), first)


@dataclass(frozen=True, repr=False)
class Finding:
    """One fault, however often it happened. The details are those of the first time.

    `lanes` are positions in the workgroup, x fastest. `offset` counts bytes from the start of
    `buffer`. In machine code, it shows at `instruction`, which lies at `address`.
    """

    kind: str
    lines: tuple[int, ...]
    message: str
    workgroup: tuple[int, int, int]
    lanes: tuple[int, ...]
    buffer: str | None = None
    offset: int | None = None
    instruction: str | None = None
    address: int | None = None
    diagnostics: tuple[Diagnostic, ...] = field(default=(), compare=False)
    """One for each line that `str` quotes."""

    def __str__(self) -> str:
        shown = {diagnostic.line for diagnostic in self.diagnostics}
        more = [line for line in self.lines if line not in shown]
        rest = [f"note: and on {spell_lines(more)}"] if more else []
        return "\n".join([*map(str, self.diagnostics), *rest])

    def __repr__(self) -> str:
        return f"<Finding {str(self).partition(chr(10))[0]}>"


@dataclass(frozen=True, repr=False)
class Report:
    """`notes` says what was approximated or is disputed, and `output` is what printf wrote.

    The rest answers the options `watch`, `who` and `first_nan`.
    """

    findings: list[Finding]
    notes: list[str]
    output: str
    watches: list[Watch] = field(default_factory=list)
    writers: list[Writer] = field(default_factory=list)
    first_nan: Finding | None = None

    @property
    def answers(self) -> list[Watch | Writer | Finding]:
        return [*self.watches, *self.writers, *filter(None, [self.first_nan])]

    def __str__(self) -> str:
        lines = [*map(str, self.answers + self.findings)]
        lines += [printable(f"note: {note}") for note in self.notes]
        return "\n".join(lines) or "no findings"

    __repr__ = __str__  # which is what pytest shows of a failed assertion's message


def lines_of(sites: Iterable[Site]) -> tuple[int, ...]:
    return tuple(sorted({site.location.line for site in sites if site.location}))


def spell_sites(sites: Collection[Site]) -> str:
    """By their lines, or else by the first address."""
    lines = lines_of(sites)
    return spell_lines(lines) if lines else str(min(sites, key=lambda site: site.address or 0))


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
