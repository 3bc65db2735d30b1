"""Asks whether the reads that race are ones that only the compiler made.

LLVM widens a load over bytes that the source never reads, and moves a load of a fixed place in LDS
out of its branch. If all races may be of those kinds, the launch runs again, and those loads give
undefined values for the bytes that raced. The races are harmless if no such value is used.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from drylane.simulator.machine.events import Kind
from drylane.simulator.machine.idioms.speculation import AROUND, has_fixed_address, is_read
from drylane.simulator.machine.job import Job
from drylane.simulator.machine.program import Program
from drylane.simulator.machine.runner import LostReads, Originals, Runner, Stop
from drylane.simulator.machine.state import LDS_NUMBER


def unused_reads(job: Job, runners: list[Runner]) -> set[int]:
    """Their sites. Either every race of the launch has one, or there are none."""
    events = [event for runner in runners for event in runner.events()]
    suspects = {_suspect(job.program, event) for event in events if event.kind == Kind.RACE}
    sites = {site for site in suspects if site is not None}
    originals = [runner.originals for runner in runners if runner.originals]
    if not sites or None in suspects or len(originals) < len(runners):
        return set()
    known, runner = {_key(event) for event in events}, Runner(job, None, suspects=sites)
    with _restored(originals):
        try:
            for _ in runner.run(0, job.geometry.groups):
                if _has_news(runner, known):
                    return set()
        except (Stop, LostReads):
            return set()
    return sites


def _suspect(program: Program, race: Any) -> int | None:
    for site, other in ((race.site, race.other), (race.other, race.site)):
        [load], [write] = (program.plans(each, each + 1) for each in (site, other))
        access = load.accesses[0]
        if any(each.kind != "load" for each in load.accesses):
            continue
        is_wider = write.accesses[-1].size < access.size
        before, after = program.plans(site - AROUND, site), program.plans(site + 1, site + AROUND)
        is_moved = race.region == LDS_NUMBER and has_fixed_address(before, load)
        if (is_wider or is_moved) and is_read(load, after):
            return int(site)
    return None


def _key(event: Any) -> tuple[int, int, int]:
    return event.kind, event.site, event.other


def _has_news(runner: Runner, known: set[tuple[int, int, int]]) -> bool:
    """The suspects' reads are not checked, so races that they hid come to light too."""
    events = (each for each in runner.events() if each.kind in (Kind.UNDEFINED, Kind.RACE))
    return any(_key(event) not in known for event in events)


@contextmanager
def _restored(originals: list[Originals]) -> Iterator[None]:
    """Meanwhile the arrays are as they were before the launch."""
    results = [(array, array.copy()) for each in {*originals} for array in each.arrays()]
    for each in reversed(originals):
        each.restore()
    try:
        yield
    finally:
        for array, result in results:
            array[...] = result
