"""`Profile`: what a launch's machine code did, by instruction, by line and in total."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from drylane.profiler.causes import RowFinder, add_causes
from drylane.profiler.layouts import lanes_of
from drylane.profiler.measurement import Measurement
from drylane.profiler.records import BankPicture, Cause, Instruction, Line
from drylane.simulator.checks.findings import Report
from drylane.simulator.machine.observers.counting import banking_of
from drylane.support.diagnostics import Source

FORMAT = 1
"""The version of the JSON."""


class Profile:
    """Exact counts, and no prediction of time. docs/profiler.md says what each count means.

    `report` is what `run` would have returned. Lines and causes are worked out on first use.
    """

    def __init__(
        self, measured: Measurement, report: Report, find_rows: RowFinder = lambda _: None
    ) -> None:
        self._measured, self._find_rows = measured, find_rows
        self.report = report
        self.kernel, self.chipset = measured.kernel.name, measured.target.chip.name
        self.occupancy = measured.occupancy()
        geometry, info = measured.geometry, measured.kernel.info
        sums = {name: int(column.sum()) for name, column in measured.columns.items()}
        moved = sums["bytes_read"] + sums["bytes_written"]
        self.totals: dict[str, Any] = {
            "workgroups": geometry.groups,
            "waves": geometry.groups * geometry.waves,
            **sums,
            "flops_per_byte": sums["flops"] / moved if moved else 0.0,
            "vgprs": info.vgprs if info else measured.kernel.descriptor.vgprs,
            "vgpr_spills": info.vgpr_spills if info else 0,
            "sgpr_spills": info.sgpr_spills if info else 0,
            "lds_size": measured.lds_bytes,
            "waves_per_simd": self.occupancy.waves,
        }

    @cached_property
    def notes(self) -> list[str]:
        """What the counts leave out, and which rest on an inferred or a disputed rule."""
        launch = [note for note in self.report.notes if note.startswith("no grid")]
        return [*launch, *self._measured.notes()]

    @cached_property
    def instructions(self) -> list[Instruction]:
        """By address, with those that no wave reached."""
        measured, found = self._measured, dict[int, Instruction]()
        rows = np.array(list(measured.columns.values())).T.tolist()
        for site, (address, _, plan, _) in enumerate(measured.instructions):
            counts = dict(zip(measured.columns, rows[site], strict=True))
            if address in found:  # it ran under several modes
                found[address].counts = _summed([found[address].counts, counts])
            elif plan:
                at, text = measured.sites[site].location, measured.sites[site].instruction or ""
                file, line = (at.file, at.line) if at else (None, None)
                found[address] = Instruction(file, line, text, counts, address)
        sampled = [each for each in measured.traffic("lds_accesses") if each.recorded]
        for each in sorted(sampled, key=lambda each: each.recorded[0].cost):
            banking = banking_of(each.plan, each.access)
            offsets = [None if n < 0 else n for n in each.recorded[0].addresses.tolist()]
            picture = BankPicture(banking.banks, each.access.size, lanes_of(banking), offsets)
            found[measured.instructions[each.site].address].picture = picture
        return [found[address] for address in sorted(found)]

    @cached_property
    def lines(self) -> list[Line]:
        """Those that ran, the costliest first."""
        measured, groups = self._measured, dict[tuple[Any, ...], list[Instruction]]()
        for each in self.instructions:
            key = each.file, each.line, "" if each.file else each.text.split()[0]
            groups.setdefault(key, []).append(each)
        lines, by_address = list[Line](), dict[int, Line]()
        for (file, number, mnemonic), members in groups.items():
            counts = _summed([each.counts for each in members])
            lines.append(Line(file, number, mnemonic, counts, members))
            by_address |= dict.fromkeys([each.address for each in members], lines[-1])
        line_of = {}
        for site, each_site in enumerate(measured.instructions):
            if line := by_address.get(each_site.address):
                line_of[site] = line
                if at := measured.sites[site].location:
                    line.text = at.source.line_text(at.line).strip()
        add_causes(measured, line_of, self._find_rows)
        return sorted((line for line in lines if line.cost), key=lambda line: -line.cost)

    @property
    def causes(self) -> list[tuple[Line, Cause]]:
        """The most wasteful first."""
        pairs = [(line, cause) for line in self.lines for cause in line.causes]
        return sorted(pairs, key=lambda pair: -pair[1].waste)

    @property
    def _sources(self) -> dict[str, Source]:
        """The whole text of a file where the launch had it, and otherwise one of its lines."""
        sites = self._measured.sites
        places = (sites[site].location for site in range(len(self._measured.instructions)))
        return {at.file: at.source for at in places if at}

    def as_json(self) -> dict[str, Any]:
        """What `--json` prints. Outside `totals`, a count of 0 is left out."""

        def entry(each: Line | Instruction) -> dict[str, Any]:
            counts = {name: count for name, count in each.counts.items() if count}
            return {"file": each.file, "line": each.line, "text": each.text, "counts": counts}

        return {
            "format": FORMAT,
            "kernel": self.kernel,
            "chipset": self.chipset,
            "totals": self.totals,
            "occupancy": self.occupancy._asdict(),
            "notes": self.notes,
            "lines": [
                entry(line) | {"cost": line.cost, "causes": [c._asdict() for c in line.causes]}
                for line in self.lines
            ],
            "instructions": [{"address": i.address, **entry(i)} for i in self.instructions],
        }

    def html(self) -> str:
        """One self-contained page."""
        from drylane.profiler.page import page

        return page(self.as_json(), self.lines, self.instructions, self._sources)

    def __str__(self) -> str:
        from drylane.profiler.summary import summary

        return summary(self.as_json())

    __repr__ = __str__  # which is what pytest shows of a failed assertion's message


def _summed(counts: list[dict[str, int]]) -> dict[str, int]:
    return {name: sum(each[name] for each in counts) for name in counts[0]}
