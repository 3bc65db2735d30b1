"""Gathers the answers to one launch's questions, as a simulator comes by them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import prod

import numpy as np

from drylane.objects.signature import Signature
from drylane.simulator.checks.answers import Watch, Writer
from drylane.simulator.checks.findings import Culprits, Finding, Report
from drylane.simulator.checks.journal import Journal
from drylane.simulator.checks.sites import Site
from drylane.simulator.debugging.questions import Questions
from drylane.simulator.host.arguments import Pointer
from drylane.simulator.host.arrays import Array
from drylane.simulator.host.geometry import Geometry
from drylane.simulator.host.sizes import chosen_workgroups
from drylane.support.diagnostics import DrylaneError

FROM_FINITE, FROM_INFINITY = range(2)
"""How a NaN or an infinity was made. The second is told only if the first never happened."""
_MOST_TURNS = 1 << 14
_MOST_WATCHED_ELEMENTS = 1 << 24


class Series:
    """The turns of one watched value so far."""

    def __init__(self, site: Site, name: str, type: str, lanes: int) -> None:
        self.site, self.name, self.type = site, name, type
        self.turns = np.zeros(lanes, int)
        self.entries: list[tuple[Array, Array, Array, Array]] = []
        """Each has turns, lanes, their values, and which of those are undefined."""


class Inquiry:
    """`group` is the watched workgroup's number in the launch."""

    def __init__(
        self,
        questions: Questions,
        slots: Sequence[Pointer | bytes],
        signature: Signature,
        geometry: Geometry,
    ) -> None:
        self.questions, self.geometry = questions, geometry
        self.elements = questions.elements(slots, signature)
        self.lanes = np.array(questions.chosen_lanes(prod(geometry.block)), int)
        self.group = 0 if questions.workgroup is None else self._number_of_workgroup()
        self.nans: dict[int, Finding] = {}
        self.is_cut_short = False
        self._series: list[Series] = []
        self._room = _MOST_WATCHED_ELEMENTS
        self._writers = [Writer(each.label, each.position) for each in self.elements]

    def _number_of_workgroup(self) -> int:
        grid, chosen = self.geometry.grid, self.geometry.chosen
        [(x, y, z)] = chosen_workgroups([self.questions.workgroup or 0], grid)
        if chosen is None:
            return x + grid[0] * (y + grid[1] * z)
        if [x, y, z] not in chosen.tolist():
            raise DrylaneError(f"the watched workgroup {(x, y, z)} is not among those that run")
        return int(chosen.tolist().index([x, y, z]))

    def new_series(self, site: Site, name: str, type: str) -> Series:
        self._series.append(Series(site, name, type, len(self.lanes)))
        return self._series[-1]

    def add_turn(self, series: Series, is_active: Array, values: Array, undefined: Array) -> None:
        """Each has a row for each of the watched lanes."""
        if not len(lanes := np.flatnonzero(is_active)):
            return
        turns = series.turns[lanes]
        self._room -= values.size * int(turns.max() == series.turns.max())
        if self._room < 0 or turns.max() >= _MOST_TURNS:
            self.is_cut_short = True
            return
        series.entries.append((turns, lanes, values[lanes], undefined[lanes]))
        series.turns[lanes] += 1

    def add_writes(self, element: int, count: int, site: Site, group: int, lane: int) -> None:
        """The rest tells of the last of them."""
        writer, who = self._writers[element], Culprits(self.geometry.group_id(group), [lane])
        count += writer.writes
        message = f"{list(writer.index)} of {writer.buffer} was written by {who}"
        message += f", in the last of {count:,} writes" * (count > 1)
        line, shown = (
            site.location.line if site.location else None,
            str(_finding("who", site, message, who)),
        )
        details = line, who.workgroup, lane, site.instruction, site.address, shown
        self._writers[element] = Writer(writer.buffer, writer.index, count, *details)

    def add_nan(self, how: int, site: Site, what: str, who: Culprits) -> None:
        self.nans[how] = _finding("first-nan", site, f"{what}, in {who}", who)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """An error that ends the run, such as a failed assertion, gets the answers so far."""
        try:
            yield
        except DrylaneError as error:
            answers = self.answered(Report([], [], "")).answers
            error.diagnostics[0].notes += tuple(n for a in answers for n in str(a).split("\n"))
            raise

    def answered(self, report: Report) -> Report:
        watches = [self._watch(series) for series in self._series if series.entries]
        notes = list(report.notes)
        if self.questions.watch and not watches:
            workgroup = self.geometry.group_id(self.group)
            notes.append(f"no watched lane of workgroup {workgroup} came to a watched line")
        if self.is_cut_short:
            notes.append(
                "the watch left out later turns, to save memory; watch fewer lines or lanes"
            )
        if self.questions.first_nan and not self.nans:
            notes.append("no operation made a NaN or an infinity")
        first = self.nans[min(self.nans)] if self.nans else None
        return replace(report, notes=notes, watches=watches, writers=self._writers, first_nan=first)

    def _watch(self, series: Series) -> Watch:
        site, example = series.site, series.entries[0][2]
        shape = series.turns.max(), len(self.lanes), *example.shape[1:]
        data, mask = np.zeros(shape, example.dtype), np.ones(shape, bool)
        for turns, lanes, values, undefined in series.entries:
            data[turns, lanes], mask[turns, lanes] = values, undefined
        return Watch(
            site.location.file if site.location else None,
            site.location.line if site.location else None,
            series.name,
            series.type,
            self.geometry.group_id(self.group),
            tuple(self.lanes.tolist()),
            np.ma.MaskedArray(
                data,
                mask,
                fill_value=data.dtype.type(0) if data.dtype != object else 0,
                shrink=False,
            ),
            site.instruction,
            site.address,
        )


def _finding(kind: str, site: Site, message: str, who: Culprits) -> Finding:
    journal = Journal()
    journal.add(kind, [site], message, who)
    return journal.report().findings[0]
