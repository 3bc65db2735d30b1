"""Runs a launch's workgroups, on several host threads where that cannot change the result.

Threads go ahead on the guess that no workgroup touches a byte that another writes. Each keeps its
footprints. If they did meet, or anything stopped one, the arrays are restored and one thread runs
the workgroups in order.
"""

from __future__ import annotations

from collections.abc import Callable
from threading import Event, Lock

import numpy as np

from drylane.codegen.pool import cores
from drylane.simulator.machine.job import Job
from drylane.simulator.machine.runner import BUDGET, LostReads, Originals, Runner, Stop

_WORTHWHILE = 8 * BUDGET
"""The fuel that must be left to spend, since threads take a few milliseconds to set up."""


def run(job: Job, runners: list[Runner], progress: Callable[[int, int], None] | None) -> None:
    """Leaves in `runners` those whose work counts."""
    for is_last_guess in (False, True, True):
        originals = Originals() if job.may_restart else None
        runners.clear()
        try:
            _run(job, runners, originals, progress)
            return
        except LostReads as lost:
            job.program.written.update(mapping.label for mapping in lost.args[0].mappings)
            job.may_restart = not is_last_guess
            if originals:
                originals.restore()


def _run(
    job: Job,
    runners: list[Runner],
    originals: Originals | None,
    progress: Callable[[int, int], None] | None,
) -> None:
    first, groups = Runner(job, originals), job.geometry.groups
    runners.append(first)
    worker, may_spread, spent = first.worker, cores() > 1, 0
    for _ in first.run(0, groups):
        spent += BUDGET
        started = worker.next_group
        if progress:
            progress(max(0, started - 1), groups)
        if may_spread and not first.is_interleaving and groups - started > 1:
            if spent * (groups - started) >= _WORTHWHILE * started:
                may_spread = worker.end_group < groups or _may_be_independent(job)
                worker.end_group = started if may_spread else groups
        elif may_spread:
            worker.end_group, may_spread = groups, False
    if worker.next_group == groups:
        return
    batch = max(1, worker.next_group * BUDGET // spent)
    if others := _Spread(job, first, batch, progress).run():
        runners += others
        return
    for _ in first.run(worker.next_group, groups):
        if progress:
            progress(worker.next_group - 1, groups)


def _may_be_independent(job: Job) -> bool:
    """Workgroups that use atomics nearly always meet."""
    plans = [each.plan for each in job.program.instructions if each.plan]
    shares = any(a.kind == "atomic" and a.space != "lds" for plan in plans for a in plan.accesses)
    shares = shares or any(plan.name == "ds_gws_barrier" for plan in plans)
    is_in_order = job.observation and job.observation.is_in_order
    return not shares and not job.on_sleep and not is_in_order


class _Spread:
    def __init__(
        self, job: Job, first: Runner, batch: int, progress: Callable[[int, int], None] | None
    ) -> None:
        self._job, self._first, self._batch, self._progress = job, first, batch, progress
        self._next = first.worker.next_group
        self._lock, self._given_up = Lock(), Event()
        self._originals = Originals()

    def run(self) -> list[Runner]:
        """Empty if it failed, and then the arrays are as they were."""
        from concurrent.futures import ThreadPoolExecutor

        count = min(cores(), -(-(self._job.geometry.groups - self._next) // self._batch))
        runners = [Runner(self._job, self._originals, self._first) for _ in range(count)]
        with ThreadPoolExecutor(count) as pool:
            try:
                others = [pool.submit(self._work, runner) for runner in runners[1:]]
                self._work(runners[0], self._progress)
                for other in others:
                    other.result()
            except BaseException:
                self._given_up.set()
                raise
        if not self._given_up.is_set() and not _have_met([self._first, *runners]):
            return runners
        self._originals.restore()
        return []

    def _work(self, runner: Runner, progress: Callable[[int, int], None] | None = None) -> None:
        groups = self._job.geometry.groups
        while True:
            with self._lock:
                first, self._next = self._next, min(self._next + self._batch, groups)
            if first == groups:
                return
            try:
                for _ in runner.run(first, min(first + self._batch, groups)):
                    if progress:
                        progress(first, groups)
                    if runner.is_interleaving:
                        self._given_up.set()
                    if self._given_up.is_set():
                        return
            except (Stop, LostReads):
                self._given_up.set()
                return


def _have_met(runners: list[Runner]) -> bool:
    for shadows in zip(*(runner.shadows for runner in runners), strict=True):
        written = [shadow.footprint(True) for shadow in shadows]
        if (some := next((each for each in written if each is not None), None)) is None:
            continue
        if shadows[0].has_lost_reads:  # the first kept no footprints either
            return True
        all_written, all_touched = np.zeros_like(some), np.zeros_like(some)
        for shadow, writes in zip(shadows, written, strict=True):
            for bits, clashing in ((shadow.footprint(False), all_written), (writes, all_touched)):
                if bits is not None and (bits & clashing).any():
                    return True
            for bits in (shadow.footprint(False), writes):
                if bits is not None:
                    all_touched |= bits
            if writes is not None:
                all_written |= writes
    return False
